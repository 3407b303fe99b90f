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
pub(super) struct Registration<'a> {
    pub(super) registry: &'a Registry,
    pub(super) token: Token,
    pub(super) waker: &'a Arc<Waker>,
}

enum SocketError {
    OpenFailed(io::Error),
    Closed(io::Error),
}

#[derive(Default)]
pub(super) struct Driver {
    sockets: Vec<(LinkId, Socket)>,
    job: Option<Job>,
    /// What went wrong while writing, for the next frame to report.
    errors: Vec<(LinkId, SocketError)>,
    /// Whether a socket was left with more to read, of which the poll will say nothing.
    has_more: bool,
    bad_link: Option<Box<SimulatedLink>>,
}

struct SimulatedLink {
    inward: LinkSimulator<LinkId>,
    outward: LinkSimulator<LinkId>,
}

impl Driver {
    pub(super) fn simulate(&mut self, inward: BadLink) {
        let outward = BadLink { seed: !inward.seed, ..inward };
        match &mut self.bad_link {
            Some(link) => {
                link.inward.set(inward);
                link.outward.set(outward);
            }
            None => {
                let inward = LinkSimulator::new(inward);
                let outward = LinkSimulator::new(outward);
                self.bad_link = Some(Box::new(SimulatedLink { inward, outward }));
            }
        }
    }

    /// When the driver itself next has something to do.
    pub(super) fn deadline(&self) -> Option<Duration> {
        let at_once = (self.has_more || !self.errors.is_empty()).then_some(Duration::ZERO);
        let links = self.bad_link.iter().flat_map(|link| [&link.inward, &link.outward]);
        links.filter_map(LinkSimulator::deadline).chain(at_once).min()
    }

    /// Its only socket, if that is for datagrams.
    #[cfg(feature = "swarm")]
    #[inline]
    pub(super) fn udp_socket(&mut self) -> Option<(LinkId, &mut mio::net::UdpSocket)> {
        match &mut self.sockets[..] {
            [(link, Socket::Udp(socket))] => Some((*link, socket)),
            _ => None,
        }
    }

    #[cfg(feature = "swarm")]
    #[inline]
    pub(super) fn prefetch(&self) {
        crate::prefetch::prefetch(&self.sockets[..]);
    }

    /// Gives the session all that has come for it.
    pub(super) fn read<S: Schema>(
        &mut self,
        now: Duration,
        session: &mut Session<S>,
        buffer: &mut [u8],
        handler: &mut impl Handler<S>,
    ) {
        for (link, error) in self.errors.drain(..) {
            match error {
                SocketError::OpenFailed(error) => session.open_failed(link, &error, handler),
                SocketError::Closed(error) => session.closed(link, &error, handler),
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
            let mut reads = 0;
            while reads < MAX_READS {
                match socket.receive(buffer) {
                    Ok(None) => break,
                    Ok(Some(length)) => match &mut self.bad_link {
                        Some(bad_link) if is_udp => {
                            bad_link.inward.push(now, *link, &buffer[..length])
                        }
                        _ => session.receive(*link, &mut buffer[..length], handler),
                    },
                    Err(error) => {
                        session.closed(*link, &error, handler);
                        // A UDP socket goes on working after it has reported an error.
                        if !is_udp {
                            break;
                        }
                    }
                }
                reads += 1;
            }
            self.has_more |= reads == MAX_READS;
        }
        while let Some((link, mut datagram)) =
            self.bad_link.as_mut().and_then(|it| it.inward.pop(now))
        {
            session.receive(link, &mut datagram, handler);
        }
    }

    /// Does all that the session asks for.
    pub(super) fn write<S: Schema>(
        &mut self,
        now: Duration,
        session: &mut Session<S>,
        registration: Registration<'_>,
    ) {
        for (link, socket) in &mut self.sockets {
            match socket.flush() {
                Ok(is_backlogged) => session.set_backlogged(*link, is_backlogged),
                Err(error) => self.errors.push((*link, SocketError::Closed(error))),
            }
        }
        session.transmit(|output| self.perform(now, output, registration));
        while let Some((link, datagram)) = self.bad_link.as_mut().and_then(|it| it.outward.pop(now))
        {
            self.send(link, &datagram);
        }
        for (link, socket) in &mut self.sockets {
            if let Err(error) = socket.update_interest(registration.registry, registration.token) {
                self.errors.push((*link, SocketError::Closed(error)));
            }
        }
    }

    fn perform(&mut self, now: Duration, output: Output<'_>, registration: Registration<'_>) {
        match output {
            Output::Open { link, address, transport } => {
                match Socket::open(address, transport, registration.registry, registration.token) {
                    Ok(socket) => {
                        self.sockets.reserve_exact(1);
                        self.sockets.push((link, socket));
                    }
                    Err(error) => self.errors.push((link, SocketError::OpenFailed(error))),
                }
            }
            Output::Connect { link, .. } => {
                let error = io::Error::other(
                    "the hosted transport needs a `Session` with a host of your own",
                );
                self.errors.push((link, SocketError::OpenFailed(error)));
            }
            Output::Send { link, bytes } => match self.bad_link.as_deref_mut() {
                Some(bad_link) if self.sockets.iter().all(|(_, it)| it.is_udp()) => {
                    bad_link.outward.push(now, link, bytes);
                }
                _ => self.send(link, bytes),
            },
            Output::Close { link } => self.sockets.retain(|(other, _)| *other != link),
            Output::Resolve { job, host, port } => {
                let work = move || Finished::Resolved(job, resolve(&host, port));
                self.job =
                    Some(Job::start(registration.waker, work, |e| Finished::Resolved(job, Err(e))));
            }
            Output::Solve { job, puzzle } => {
                let work = move || Finished::Solved(job, puzzle.solve());
                let failed = |error: io::Error| Finished::Solved(job, Err(error.to_string()));
                self.job = Some(Job::start(registration.waker, work, failed));
            }
        }
    }

    fn send(&mut self, link: LinkId, bytes: &[u8]) {
        if let Some((_, socket)) = self.sockets.iter_mut().find(|(other, _)| *other == link)
            && let Err(error) = socket.send(bytes)
        {
            self.errors.push((link, SocketError::Closed(error)));
        }
    }
}
