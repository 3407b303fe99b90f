//! Carries out what one session asks for, on a poll that may be shared.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use mio::{Registry, Token, Waker};

use super::jobs::{Finished, Job, resolve};
use super::socket::Socket;
use crate::schema::Schema;
use crate::session::{LinkId, Output, Session};
use crate::{BadLink, Handler, LinkSimulator};

pub(super) const BUFFER_SIZE: usize = 8192;
/// A flood must not keep a frame from ending. The rest is read in the next.
const MAX_READS: usize = 1024;

/// How a driver's sockets and threads wake its poll.
#[derive(Clone, Copy)]
pub(super) struct Wiring<'a> {
    pub(super) registry: &'a Registry,
    pub(super) token: Token,
    pub(super) waker: &'a Arc<Waker>,
}

enum Trouble {
    OpenFailed(io::Error),
    Closed(io::Error),
}

#[derive(Default)]
pub(super) struct Driver {
    sockets: Vec<(LinkId, Socket)>,
    job: Option<Job>,
    /// What went wrong while writing, for the next frame to report.
    troubles: Vec<(LinkId, Trouble)>,
    /// Whether a socket was left with more to read, of which the poll will say nothing.
    has_more: bool,
    /// Inward, then outward.
    bad_link: Option<Box<[LinkSimulator<LinkId>; 2]>>,
}

impl Driver {
    pub(super) fn simulate(&mut self, conditions: BadLink) {
        let outward = BadLink { seed: !conditions.seed, ..conditions };
        let fresh = || Box::new([conditions, outward].map(LinkSimulator::new));
        let links = self.bad_link.get_or_insert_with(fresh);
        links.iter_mut().zip([conditions, outward]).for_each(|(link, it)| link.set(it));
    }

    #[cfg(feature = "swarm")]
    pub(super) fn prefetch(&self) {
        crate::prefetch::prefetch(&*self.sockets);
    }

    /// When the driver itself next has something to do.
    pub(super) fn deadline(&self) -> Option<Duration> {
        let at_once = (self.has_more || !self.troubles.is_empty()).then_some(Duration::ZERO);
        let links = self.bad_link.iter().flat_map(|links| links.iter());
        links.filter_map(LinkSimulator::deadline).chain(at_once).min()
    }

    /// Gives the session all that has come for it.
    pub(super) fn read<S: Schema>(
        &mut self,
        now: Duration,
        session: &mut Session<S>,
        buffer: &mut [u8],
        handler: &mut impl Handler<S>,
    ) {
        for (link, trouble) in self.troubles.drain(..) {
            match trouble {
                Trouble::OpenFailed(error) => session.open_failed(link, &error, handler),
                Trouble::Closed(error) => session.closed(link, &error, handler),
            }
        }
        match self.job.as_ref().and_then(Job::take) {
            Some(Finished::Resolved(job, result)) => session.resolved(job, result, handler),
            Some(Finished::Solved(job, result)) => session.solved(job, result, handler),
            None => {}
        }

        self.has_more = false;
        for (link, socket) in &mut self.sockets {
            let is_udp = socket.is_udp();
            self.has_more |= (0..MAX_READS).all(|_| match socket.receive(buffer) {
                Ok(None) => false,
                Ok(Some(length)) => {
                    match self.bad_link.as_deref_mut().filter(|_| is_udp) {
                        Some([inward, _]) => inward.push(now, *link, &buffer[..length]),
                        None => session.receive(*link, &mut buffer[..length], handler),
                    }
                    true
                }
                Err(error) => {
                    session.closed(*link, &error, handler);
                    is_udp
                }
            });
        }
        while let Some((link, mut datagram)) = self.bad_link.as_mut().and_then(|it| it[0].pop(now))
        {
            session.receive(link, &mut datagram, handler);
        }
    }

    /// Does all that the session asks for.
    pub(super) fn write<S: Schema>(
        &mut self,
        now: Duration,
        session: &mut Session<S>,
        wiring: Wiring<'_>,
    ) {
        for (link, socket) in &mut self.sockets {
            match socket.flush() {
                Ok(is_backlogged) => session.set_backlogged(*link, is_backlogged),
                Err(error) => self.troubles.push((*link, Trouble::Closed(error))),
            }
        }
        session.transmit(|output| self.carry_out(now, output, wiring));
        while let Some((link, datagram)) = self.bad_link.as_mut().and_then(|it| it[1].pop(now)) {
            self.send(link, &datagram);
        }
    }

    fn carry_out(&mut self, now: Duration, output: Output<'_>, wiring: Wiring<'_>) {
        match output {
            Output::Open { link, address, transport } => {
                match Socket::open(address, transport, wiring.registry, wiring.token) {
                    Ok(socket) => self.sockets.push((link, socket)),
                    Err(error) => self.troubles.push((link, Trouble::OpenFailed(error))),
                }
            }
            Output::Send { link, bytes } => match self.bad_link.as_deref_mut() {
                Some([_, outward]) if self.sockets.iter().all(|(_, it)| it.is_udp()) => {
                    outward.push(now, link, bytes);
                }
                _ => self.send(link, bytes),
            },
            Output::Close { link } => self.sockets.retain(|(other, _)| *other != link),
            Output::Resolve { job, host, port } => {
                let work = move || Finished::Resolved(job, resolve(&host, port));
                self.job =
                    Some(Job::start(wiring.waker, work, |e| Finished::Resolved(job, Err(e))));
            }
            Output::Solve { job, puzzle } => {
                let work = move || Finished::Solved(job, puzzle.solve());
                let failed = |error: io::Error| Finished::Solved(job, Err(error.to_string()));
                self.job = Some(Job::start(wiring.waker, work, failed));
            }
        }
    }

    fn send(&mut self, link: LinkId, bytes: &[u8]) {
        let socket = self.sockets.iter_mut().find(|(other, _)| *other == link);
        if let Some(Err(error)) = socket.map(|(_, socket)| socket.send(bytes)) {
            self.troubles.push((link, Trouble::Closed(error)));
        }
    }
}
