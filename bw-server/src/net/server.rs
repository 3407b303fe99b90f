use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::net::SocketAddrV4;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use bw_runtime::PublicKey;
use mio::{Events, Interest, Poll, Token, Waker};

use super::datagrams::{Incoming, Outgoing};
use super::sockets::{DISCOVERY, FIRST_STREAM, LISTENER, Outside, Sockets, UDP, WAKER, as_v4};
use super::streams::Streams;
use super::workers::Workers;
use crate::backend::Vault;
use crate::engine::{Checker, Engine, Route, StreamId};
use crate::{Backend, Config, Definitions, Game, ServerError, ServerStats, World};

/// How much one socket is read before the others, and the clock, get their turn.
const READS_IN_A_TURN: usize = 64;
const BATCHES_IN_A_TURN: usize = 8;
/// With this many clients, datagrams are left to gather for a moment. Being woken for each would
/// cost more than reading it, and no answer leaves before the tick anyway.
const CROWD: usize = 100;
const NAP: Duration = Duration::from_millis(4);
const BUFFER_SIZE: usize = 4096;

/// A game on real sockets. See the [crate](crate) for an example.
///
/// Dropping it stops it, as [`Self::stop`] does.
pub struct Server<G: Game> {
    /// It is gone only once the server has stopped.
    engine: Option<Engine<G>>,
    outside: Outside,
    public_key: PublicKey,
    poll: Poll,
    events: Events,
    waker: Arc<Waker>,
    /// The sockets that may have more to read. The poll tells of each only once.
    ready: VecDeque<Token>,
    next_stream: usize,
    incoming: Incoming,
    buffer: Box<[u8]>,
    start: Instant,
    next_tick: Duration,
}

impl<G: Game> Server<G> {
    /// Starts the game, and then listens. Nothing is handled until it is run or polled.
    pub fn bind(
        config: Config,
        backend: Backend,
        definitions: Definitions,
        game: G,
    ) -> Result<Self, ServerError> {
        let Backend { key, authenticator, storage } = backend;
        let (public_key, mut vault) = (key.public_key(), Vault::new(storage));
        let saves = vault.load("").map_err(ServerError::Storage)?;
        let (digest, admits_guests, address) =
            (definitions.client.digest, config.guests, config.address);
        let mut engine = Engine::start(config, definitions, game, Some(key.block_size()), saves)?;

        let checker = Checker { key: Some(key), authenticator, digest, admits_guests };
        let opened = Poll::new().and_then(|poll| {
            let waker = Arc::new(Waker::new(poll.registry(), WAKER)?);
            let sockets = Sockets::bind(engine.config(), poll.registry())?;
            let workers = Workers::start(checker, vault, waker.clone())?;
            Ok((
                poll,
                waker,
                Outside {
                    sockets,
                    datagrams: Outgoing::default(),
                    streams: Streams::default(),
                    workers,
                },
            ))
        });
        let (poll, waker, outside) = opened.map_err(|error| {
            engine.game.on_stop(&mut engine.world);
            ServerError::Io(format!("cannot listen on {address}"), error)
        })?;
        tracing::info!(address = %outside.sockets.address, "listening");
        Ok(Self {
            engine: Some(engine),
            outside,
            public_key,
            poll,
            events: Events::with_capacity(1024),
            waker,
            ready: VecDeque::new(),
            next_stream: FIRST_STREAM,
            incoming: Incoming::new(),
            buffer: vec![0; BUFFER_SIZE].into(),
            start: Instant::now(),
            next_tick: Duration::ZERO,
        })
    }

    /// Where it listens, with the port that the system chose if the setting was 0.
    pub fn address(&self) -> SocketAddrV4 {
        self.outside.sockets.address
    }

    /// The key that clients need.
    pub fn public_key(&self) -> PublicKey {
        self.public_key.clone()
    }

    /// The counts so far.
    pub fn stats(&self) -> ServerStats {
        self.engine.as_ref().map(|engine| engine.stats).unwrap_or_default()
    }

    /// The game and its world, between polls.
    pub fn game(&mut self) -> (&mut G, &mut World) {
        let engine = self.engine.as_mut().expect("a server that has not stopped");
        (&mut engine.game, &mut engine.world)
    }

    /// Runs until Ctrl-C or a request to terminate, then [stops](Self::stop).
    pub fn run(self) -> Result<G, ServerError> {
        let (is_stopping, waker) = (Arc::new(AtomicBool::new(false)), self.waker.clone());
        let flag = is_stopping.clone();
        let handler = ctrlc::set_handler(move || request_stop(&flag, &waker));
        handler.map_err(|error| {
            ServerError::Io("cannot catch Ctrl-C".into(), io::Error::other(error))
        })?;
        self.run_until(&is_stopping)
    }

    /// Runs on a thread of its own, until it is stopped.
    pub fn spawn(self) -> Result<Running<G>, ServerError>
    where
        G: Send + 'static,
    {
        let (address, public_key, waker) = (self.address(), self.public_key(), self.waker.clone());
        let is_stopping = Arc::new(AtomicBool::new(false));
        let flag = is_stopping.clone();
        let thread = std::thread::Builder::new()
            .name("bw-server".into())
            .spawn(move || self.run_until(&flag));
        let thread = Some(thread.map_err(ServerError::io("cannot start a thread"))?);
        Ok(Running { address, public_key, is_stopping, waker, thread })
    }

    /// Waits for at most `most`, handles what has arrived and runs the tick if it is due. It is for
    /// a program with a loop of its own.
    pub fn poll(&mut self, most: Duration) -> Result<(), ServerError> {
        let until_tick = self.next_tick.saturating_sub(self.start.elapsed());
        let wait = if self.ready.is_empty() { most.min(until_tick) } else { Duration::ZERO };
        let nap = if self.stats().clients >= CROWD { wait.min(NAP) } else { Duration::ZERO };
        std::thread::sleep(nap);
        match self.poll.poll(&mut self.events, Some(wait - nap)) {
            Err(error) if error.kind() != ErrorKind::Interrupted => {
                return Err(ServerError::Io("cannot poll".into(), error));
            }
            _ => {}
        }
        for event in self.events.iter().filter(|event| event.token() != WAKER) {
            if !self.ready.contains(&event.token()) {
                self.ready.push_back(event.token());
            }
        }
        let Some(mut engine) = self.engine.take() else { return Ok(()) };
        self.take_turns(&mut engine);
        self.tick_if_due(&mut engine);
        self.outside.flush();
        self.engine = Some(engine);
        Ok(())
    }

    /// Logs every client off, saves, and gives the game back. An error means that saves were lost.
    pub fn stop(mut self) -> Result<G, ServerError> {
        self.shut_down().map(|game| game.expect("a server that has not stopped"))
    }

    fn run_until(mut self, is_stopping: &AtomicBool) -> Result<G, ServerError> {
        while !is_stopping.load(Ordering::Relaxed) {
            self.poll(Duration::MAX)?;
        }
        self.stop()
    }

    fn shut_down(&mut self) -> Result<Option<G>, ServerError> {
        if let Some(engine) = &mut self.engine {
            engine.stop(&mut self.outside);
            self.outside.flush();
        }
        while self.engine.as_ref().is_some_and(Engine::is_closing)
            && self.poll(Duration::MAX).is_ok()
        {}
        let (saved, mut engine) = (self.outside.workers.finish(), self.engine.take());
        while let (Some(engine), Ok(done)) = (&mut engine, self.outside.workers.done.try_recv()) {
            engine.finish(done, &mut self.outside);
        }
        saved.map(|()| engine.map(|engine| engine.game)).map_err(ServerError::Storage)
    }

    fn take_turns(&mut self, engine: &mut Engine<G>) {
        engine.set_time(self.start.elapsed());
        for _ in 0..READS_IN_A_TURN {
            let Ok(done) = self.outside.workers.done.try_recv() else { break };
            engine.finish(done, &mut self.outside);
            self.waker.wake().ok();
        }
        for _ in 0..self.ready.len() {
            let Some(token) = self.ready.pop_front() else { break };
            let reads = if token == UDP { BATCHES_IN_A_TURN } else { READS_IN_A_TURN };
            if (0..reads).all(|_| self.read(token, engine)) {
                self.ready.push_back(token);
            }
            if self.start.elapsed() >= self.next_tick {
                break;
            }
        }
    }

    fn tick_if_due(&mut self, engine: &mut Engine<G>) {
        let (now, length) = (self.start.elapsed(), engine.config().tick());
        let Some(overdue) = now.checked_sub(self.next_tick) else { return };
        // Ticks that were missed are skipped, so that game time keeps to real time.
        let ticks = 1 + overdue.div_duration_f64(length) as u32;
        engine.set_time(now);
        engine.tick(ticks, &mut self.outside);
        self.next_tick += length * ticks;
        engine.stats.late_ticks += u64::from(self.start.elapsed() > self.next_tick);
        // A listener that failed for want of descriptors gives no second event.
        if self.outside.sockets.listener.is_some() && !self.ready.contains(&LISTENER) {
            self.ready.push_back(LISTENER);
        }
    }

    /// Reads a socket once, and returns whether it may have more.
    #[inline]
    fn read(&mut self, token: Token, engine: &mut Engine<G>) -> bool {
        let Self { outside, buffer, .. } = self;
        match token {
            UDP => {
                let has_more = self.incoming.receive(&outside.sockets.udp);
                for (address, datagram) in self.incoming.datagrams() {
                    engine.receive(Route { address, stream: None }, datagram, outside);
                }
                has_more
            }
            LISTENER => self.accept(engine).is_some(),
            DISCOVERY => self.answer_search(engine).is_some(),
            Token(stream) => {
                let Some(route) = outside.streams.route(StreamId(stream)) else { return false };
                outside.streams.send(StreamId(stream), &[]);
                let read = outside.streams.read(StreamId(stream), buffer);
                match read {
                    Ok(Some(length)) => engine.receive(route, &mut buffer[..length], outside),
                    Ok(None) => {}
                    Err(_) => engine.stream_ended(route, outside),
                }
                matches!(read, Ok(Some(_)))
            }
        }
    }

    fn answer_search(&mut self, engine: &mut Engine<G>) -> Option<()> {
        let Sockets { discovery, address, .. } = &self.outside.sockets;
        let socket = discovery.as_ref()?;
        let (length, from) = socket.recv_from(&mut self.buffer).ok()?;
        if let Some(answer) =
            engine.answer_search(as_v4(from)?, &self.buffer[..length], address.port())
        {
            socket.send_to(&answer, from).ok();
        }
        Some(())
    }

    fn accept(&mut self, engine: &mut Engine<G>) -> Option<()> {
        let (mut socket, from) = self.outside.sockets.listener.as_ref()?.accept().ok()?;
        let (stream, address) = (StreamId(self.next_stream), as_v4(from)?);
        self.next_stream += 1;
        let interest = Interest::READABLE | Interest::WRITABLE;
        if self.poll.registry().register(&mut socket, Token(stream.0), interest).is_ok()
            && engine.open_stream(stream, address)
        {
            super::streams::tune(&socket, engine.config().timeout);
            self.outside.streams.insert(stream, socket, address);
        }
        Some(())
    }
}

impl<G: Game> Drop for Server<G> {
    fn drop(&mut self) {
        if let Err(error) = self.shut_down() {
            tracing::error!(%error, "saves were lost");
        }
    }
}

/// A [`Server`] on its own thread. Dropping this stops it.
pub struct Running<G> {
    address: SocketAddrV4,
    public_key: PublicKey,
    is_stopping: Arc<AtomicBool>,
    waker: Arc<Waker>,
    thread: Option<JoinHandle<Result<G, ServerError>>>,
}

impl<G> Running<G> {
    /// Where it listens.
    pub fn address(&self) -> SocketAddrV4 {
        self.address
    }

    /// The key that clients need.
    pub fn public_key(&self) -> PublicKey {
        self.public_key.clone()
    }

    /// Does what [`Server::stop`] does, and waits for it.
    pub fn stop(mut self) -> Result<G, ServerError> {
        request_stop(&self.is_stopping, &self.waker);
        let thread = self.thread.take().expect("a thread that has not been joined");
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl<G> Drop for Running<G> {
    fn drop(&mut self) {
        request_stop(&self.is_stopping, &self.waker);
        if let Some(Ok(Err(error))) = self.thread.take().map(JoinHandle::join) {
            tracing::error!(%error, "the server failed");
        }
    }
}

fn request_stop(is_stopping: &AtomicBool, waker: &Waker) {
    is_stopping.store(true, Ordering::Relaxed);
    waker.wake().ok();
}
