//! Reads the sockets for the engine, between ticks.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};

use super::address::as_v4;
use super::datagrams::{BATCH, ReceiveBatch, SendBatch};
use super::sockets::{DISCOVERY, FIRST_STREAM, LISTENER, SystemIo, UDP, WAKER};
use crate::Game;
use crate::engine::{Engine, Route, StreamId};
use crate::rates::LogLimit;

/// How often a stream or the listener is read in one turn.
const MAX_READS: usize = 64;
/// The batches of datagrams that one turn may read however few clients there are.
const MIN_BATCHES: usize = 8;
/// More datagrams a second than a client sends. A turn reads this many for each client before it
/// gives way to the tick, so a late tick does not starve input, and a flood does not starve ticks.
const DATAGRAMS_PER_SECOND: f64 = 40.0;
const BUFFER_SIZE: usize = 4096;

pub(super) struct Reader {
    poll: Poll,
    events: Events,
    /// The sockets that may have more to read. The poll tells of each only once.
    ready: BTreeSet<Token>,
    /// Whether the last accept failed. The poll does not tell when one would work again.
    must_retry_accept: bool,
    accept_log: LogLimit,
    next_stream: usize,
    incoming: ReceiveBatch,
    buffer: Box<[u8]>,
}

impl Reader {
    pub(super) fn new(poll: Poll) -> Self {
        Self {
            poll,
            events: Events::with_capacity(1024),
            ready: BTreeSet::new(),
            must_retry_accept: false,
            accept_log: LogLimit::default(),
            next_stream: FIRST_STREAM,
            incoming: ReceiveBatch::new(),
            buffer: vec![0; BUFFER_SIZE].into(),
        }
    }

    pub(super) fn has_more(&self) -> bool {
        !self.ready.is_empty()
    }

    /// Waits for at most `most`, and notes every socket that has become ready.
    pub(super) fn wait(&mut self, mut most: Duration) -> io::Result<()> {
        loop {
            match self.poll.poll(&mut self.events, Some(most)) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
                Ok(()) => {
                    let before = self.ready.len();
                    let tokens = self.events.iter().map(|event| event.token());
                    self.ready.extend(tokens.filter(|&token| token != WAKER));
                    if self.events.iter().count() < self.events.capacity()
                        || self.ready.len() == before
                    {
                        return Ok(());
                    }
                }
            }
            most = Duration::ZERO;
        }
    }

    /// Gives every socket that is ready one turn. `unread_for` is the time since the last turn.
    pub(super) fn read<G: Game>(
        &mut self,
        engine: &mut Engine<G>,
        io: &mut SystemIo,
        start: Instant,
        unread_for: Duration,
    ) {
        let expected =
            engine.stats.clients as f64 * DATAGRAMS_PER_SECOND * unread_for.as_secs_f64();
        let batches = MIN_BATCHES + expected as usize / BATCH;
        for token in std::mem::take(&mut self.ready) {
            engine.set_time(start.elapsed());
            let has_more = match token {
                UDP => repeat(batches, || self.read_datagrams(engine, io)),
                DISCOVERY => self.answer_searches(engine, io),
                LISTENER => repeat(MAX_READS, || self.accept(engine, io, start)),
                Token(id) => repeat(MAX_READS, || self.read_stream(StreamId(id), engine, io)),
            };
            if has_more {
                self.ready.insert(token);
            }
        }
    }

    /// Does what is due once a tick.
    pub(super) fn tick(&mut self, now: Duration) {
        if self.must_retry_accept {
            self.must_retry_accept = false;
            self.ready.insert(LISTENER);
        }
        if let Some(count) = self.accept_log.take_left_out(now) {
            tracing::warn!(count, "still cannot accept connections");
        }
    }

    /// Reads one batch, and returns whether there may be more.
    #[inline]
    fn read_datagrams<G: Game>(&mut self, engine: &mut Engine<G>, io: &mut SystemIo) -> bool {
        let has_more = self.incoming.receive(&io.sockets.udp);
        engine.receive_batch(&mut Vec::from_iter(self.incoming.datagrams()), io);
        has_more
    }

    /// Reads once, and returns whether there may be more.
    fn read_stream<G: Game>(
        &mut self,
        id: StreamId,
        engine: &mut Engine<G>,
        io: &mut SystemIo,
    ) -> bool {
        let Some(route) = io.streams.route(id) else { return false };
        io.streams.send(id, &[]);
        match io.streams.read(id, &mut self.buffer) {
            Ok(Some(length)) => {
                engine.receive(route, &mut self.buffer[..length], io);
                true
            }
            Ok(None) => false,
            Err(error) => {
                engine.stream_ended(route, error.kind(), io);
                false
            }
        }
    }

    /// Answers one batch, and returns whether there may be more.
    fn answer_searches<G: Game>(&mut self, engine: &mut Engine<G>, io: &SystemIo) -> bool {
        let Some(socket) = &io.sockets.discovery else { return false };
        let has_more = self.incoming.receive(socket);
        let mut answers = SendBatch::default();
        for (route, query) in self.incoming.datagrams() {
            if let Some(answer) = engine.answer_search(route, query, io.sockets.address.port()) {
                answers.push(socket, route, &answer);
            }
        }
        answers.flush(socket);
        has_more
    }

    /// Accepts one stream, and returns whether there may be more.
    fn accept<G: Game>(
        &mut self,
        engine: &mut Engine<G>,
        io: &mut SystemIo,
        start: Instant,
    ) -> bool {
        let Some(listener) = &io.sockets.listener else { return false };
        let added = match listener.accept() {
            Ok((socket, from)) => self.add_stream(socket, from, engine, io),
            Err(error) => Err(error),
        };
        match added {
            Ok(()) => true,
            Err(error) if error.kind() == ErrorKind::WouldBlock => false,
            Err(error) => {
                if self.accept_log.allows(start.elapsed()) {
                    tracing::warn!(%error, "cannot accept a connection");
                }
                self.must_retry_accept = true;
                false
            }
        }
    }

    fn add_stream<G: Game>(
        &mut self,
        mut socket: TcpStream,
        from: SocketAddr,
        engine: &mut Engine<G>,
        io: &mut SystemIo,
    ) -> io::Result<()> {
        let Some(address) = as_v4(from) else { return Ok(()) };
        let id = StreamId(self.next_stream);
        self.next_stream += 1;
        let local = as_v4(socket.local_addr()?).map(|local| *local.ip());
        let route = Route { address, local, stream: Some(id) };
        self.poll.registry().register(&mut socket, Token(id.0), Interest::READABLE)?;
        if engine.accept_stream(id, route) {
            super::streams::tune(&socket, engine.config().timeout);
            io.streams.insert(id, socket, route);
        }
        Ok(())
    }
}

/// Calls `read` while it says that there may be more, at most `max_times`. Returns whether there
/// still may be.
#[inline]
fn repeat(max_times: usize, mut read: impl FnMut() -> bool) -> bool {
    for _ in 0..max_times {
        if !read() {
            return false;
        }
    }
    true
}
