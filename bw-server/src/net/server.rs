use std::net::SocketAddrV4;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use bw_runtime::PublicKey;
use bw_runtime::login::SystemSecrets;
use mio::{Poll, Waker};

use super::datagrams::SendBatch;
#[cfg(not(feature = "admin"))]
use super::no_admin::Admin;
use super::reader::Reader;
use super::sockets::{Sockets, SystemIo, WAKER};
use super::streams::Streams;
use super::workers::Workers;
#[cfg(feature = "admin")]
use crate::admin::Admin;
use crate::backend::BufferedStorage;
use crate::engine::{Engine, JobResult, LoginChecker, SecretSource};
use crate::{Backend, Config, Definitions, Game, ServerError, ServerStats, StopSignal, World};

/// With this many clients, datagrams are left to gather for a moment. Being woken for each would
/// cost more than reading it, and no answer leaves before the tick anyway.
const MIN_CLIENTS_TO_BATCH: usize = 100;
const BATCH_DELAY: Duration = Duration::from_millis(4);

/// What the tick thread spends its time on.
#[derive(Clone, Copy)]
pub(crate) enum Work {
    /// Reading the sockets, with the handlers of the calls that have come.
    Reading,
    /// Controllers and `on_tick`.
    Game,
    /// Updating clients, and saving.
    Sending,
}

/// A game on real sockets. See the [crate](crate) for an example.
///
/// Dropping it stops it, as [`Self::stop`] does.
pub struct Server<G: Game> {
    /// It is gone only once the server has stopped.
    engine: Option<Engine<G>>,
    io: SystemIo,
    public_key: PublicKey,
    reader: Reader,
    waker: Arc<Waker>,
    start: Instant,
    next_tick: Duration,
    admin: Admin,
}

impl<G: Game> Server<G> {
    /// Checks and migrates the saves, starts the game, and then listens. Nothing is handled until it is run or polled.
    pub fn bind(
        config: Config,
        backend: Backend,
        definitions: Definitions,
        game: G,
    ) -> Result<Self, ServerError> {
        Admin::prepare(&config);
        let Backend { key, authenticator, mut storage } = backend;
        let public_key = key.public_key();
        let address = config.address;
        let key_size = key.block_size();
        let checker =
            LoginChecker::new(Some(key), authenticator, definitions.client.digest, &config);
        let secrets = Box::new(SystemSecrets);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let world = World::open(definitions, &config, &mut *storage, &game.migrations(), now)?;
        let mut engine = Engine::start(config, world, game, Some(key_size), secrets)?;
        let folder = storage.folder().map(PathBuf::from);
        let storage = BufferedStorage::new(storage);

        let opened = listen(engine.config(), checker, storage)
            .map_err(ServerError::io(format!("cannot listen on {address}")))
            .and_then(|(poll, waker, io)| {
                Ok((Admin::start(engine.config(), folder, &waker)?, poll, waker, io))
            });
        let (admin, poll, waker, io) = match opened {
            Ok(opened) => opened,
            Err(error) => {
                engine.game.on_stop(&mut engine.world);
                return Err(error);
            }
        };
        tracing::info!(address = %io.sockets.address, "listening");
        Ok(Self {
            engine: Some(engine),
            io,
            public_key,
            reader: Reader::new(poll),
            waker,
            start: Instant::now(),
            next_tick: Duration::ZERO,
            admin,
        })
    }

    /// Where it listens, with the port that the system chose if the setting was 0.
    pub fn address(&self) -> SocketAddrV4 {
        self.io.sockets.address
    }

    /// The address of the [admin page](Config::admin), if that is on. [`Self::run`] and
    /// [`Self::spawn`] print it.
    pub fn admin_url(&self) -> Option<&str> {
        self.admin.url()
    }

    /// The key that clients need.
    pub fn public_key(&self) -> PublicKey {
        self.public_key.clone()
    }

    /// The counts so far.
    pub fn stats(&self) -> ServerStats {
        self.engine.as_ref().map(Engine::stats).unwrap_or_default()
    }

    /// The game and its world, between polls.
    pub fn game(&mut self) -> (&mut G, &mut World) {
        let engine = self.engine.as_mut().expect("a server that has not stopped");
        (&mut engine.game, &mut engine.world)
    }

    /// Runs until Ctrl-C or another [signal to stop](StopSignal), then [stops](Self::stop).
    pub fn run(self) -> Result<G, ServerError> {
        let waker = self.waker.clone();
        let signal = StopSignal::catch_with(move || {
            waker.wake().ok();
        })?;
        self.run_until(|| signal.is_requested())
    }

    /// Runs on a thread of its own, until it is stopped.
    pub fn spawn(self) -> Result<Running<G>, ServerError>
    where
        G: Send + 'static,
    {
        let address = self.address();
        let public_key = self.public_key();
        let waker = self.waker.clone();
        let is_stopping = Arc::new(AtomicBool::new(false));
        let flag = is_stopping.clone();
        let thread = std::thread::Builder::new()
            .name("bw-server".into())
            .spawn(move || self.run_until(|| flag.load(Ordering::Relaxed)));
        let thread = Some(thread.map_err(ServerError::io("cannot start a thread"))?);
        Ok(Running { address, public_key, is_stopping, waker, thread })
    }

    /// Waits for at most `most`, handles what has arrived and runs the tick if it is due. It is for
    /// a program with a loop of its own, which can use a [`StopSignal`] to know when to stop.
    pub fn poll(&mut self, most: Duration) -> Result<(), ServerError> {
        let until_tick = self.next_tick.saturating_sub(self.start.elapsed());
        let mut wait = if self.reader.has_more() { Duration::ZERO } else { most.min(until_tick) };
        if self.stats().clients >= MIN_CLIENTS_TO_BATCH {
            let delay = wait.min(BATCH_DELAY);
            std::thread::sleep(delay);
            wait -= delay;
        }
        self.reader.wait(wait).map_err(ServerError::io("cannot poll"))?;

        let Some(mut engine) = self.engine.take() else { return Ok(()) };
        let woken = Instant::now();
        let unread_for = engine.begin_reading(woken - self.start);
        self.finish_jobs(&mut engine);
        self.reader.read(&mut engine, &mut self.io, self.start, unread_for);
        self.admin.note(Work::Reading, woken);
        self.tick_if_due(&mut engine);
        self.io.flush();
        self.admin.answer(&mut engine);
        self.engine = Some(engine);
        Ok(())
    }

    /// Logs every client off, saves, and gives the game back. An error means that saves were lost.
    pub fn stop(mut self) -> Result<G, ServerError> {
        self.shut_down().map(|game| game.expect("a server that has not stopped"))
    }

    fn run_until(mut self, is_stopping: impl Fn() -> bool) -> Result<G, ServerError> {
        if let Some(url) = self.admin_url() {
            println!("the admin page is at {url}");
        }
        while !is_stopping() {
            self.poll(Duration::MAX)?;
        }
        self.stop()
    }

    fn shut_down(&mut self) -> Result<Option<G>, ServerError> {
        if let Some(engine) = &mut self.engine {
            engine.stop(&mut self.io);
            self.io.flush();
        }
        while self.engine.as_ref().is_some_and(Engine::is_closing) {
            if self.poll(Duration::MAX).is_err() {
                break;
            }
        }
        if let Some(engine) = &mut self.engine {
            engine.save_all(&mut self.io);
        }
        self.admin.stop();
        let saved = self.io.workers.finish();
        let mut game = None;
        if let Some(mut engine) = self.engine.take() {
            // Nothing more can be saved, so no look-up's callback may run.
            let results = Vec::from_iter(self.io.workers.results.try_iter());
            for result in results.into_iter().filter(|it| matches!(it, JobResult::Stored(_))) {
                engine.finish_job(result, &mut self.io);
            }
            game = Some(engine.game);
        }
        saved.map_err(ServerError::Storage)?;
        Ok(game)
    }

    fn finish_jobs(&mut self, engine: &mut Engine<G>) {
        let results = Vec::from_iter(self.io.workers.results.try_iter());
        for result in results {
            engine.finish_job(result, &mut self.io);
        }
    }

    fn tick_if_due(&mut self, engine: &mut Engine<G>) {
        let now = self.start.elapsed();
        let length = engine.config().tick();
        let Some(overdue) = now.checked_sub(self.next_tick) else { return };
        // Ticks that were missed are skipped, so that game time keeps to real time.
        let ticks = 1 + overdue.div_duration_f64(length) as u32;
        engine.set_time(now);
        engine.begin_tick(ticks);
        self.admin.note(Work::Game, self.start + now);
        let sending = Instant::now();
        engine.end_tick(ticks, &mut self.io);
        self.io.flush();
        self.admin.note(Work::Sending, sending);
        self.admin.end_tick(engine);
        self.next_tick += length * ticks;
        if self.start.elapsed() > self.next_tick {
            engine.stats.late_ticks += 1;
        }
        self.reader.tick(now);
    }
}

impl<G: Game> Drop for Server<G> {
    fn drop(&mut self) {
        if let Err(error) = self.shut_down() {
            tracing::error!(%error, "saves were lost");
        }
    }
}

impl SecretSource for SystemSecrets {
    fn next_u64(&mut self) -> u64 {
        u64::from_le_bytes(Self::bytes())
    }
}

/// Opens the sockets and starts the worker threads.
fn listen(
    config: &Config,
    checker: LoginChecker,
    storage: BufferedStorage,
) -> std::io::Result<(Poll, Arc<Waker>, SystemIo)> {
    let poll = Poll::new()?;
    let waker = Arc::new(Waker::new(poll.registry(), WAKER)?);
    let io = SystemIo {
        sockets: Sockets::bind(config, poll.registry())?,
        datagrams: SendBatch::default(),
        streams: Streams::new(poll.registry().try_clone()?),
        workers: Workers::start(checker, storage, waker.clone())?,
    };
    Ok((poll, waker, io))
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
        if let Some(thread) = self.thread.take()
            && let Ok(Err(error)) = thread.join()
        {
            tracing::error!(%error, "the server failed");
        }
    }
}

fn request_stop(is_stopping: &AtomicBool, waker: &Waker) {
    is_stopping.store(true, Ordering::Relaxed);
    waker.wake().ok();
}
