//! The whole server as one state machine. Sockets, threads and the clock are behind [`Io`].

mod admission;
mod checker;
mod gate;
mod guesses;
mod links;
mod load;
mod peers;
mod rates;

use std::any::Any;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use bw_runtime::mercury::Channel;
use foldhash::HashMap;

#[cfg(feature = "sqlite")]
pub(crate) use self::checker::MAX_CREDENTIAL;
pub(crate) use self::checker::is_valid_name;
pub(crate) use self::checker::{Checked, Checker, LoginJob, Verdict};
use self::gate::Gate;
pub(crate) use self::links::MAX_STRANGERS;
use self::links::Stranger;
use self::load::Load;
use self::peers::Peer;
pub(crate) use self::rates::LogLimit;
use self::rates::Outage;
use crate::{
    ClientId, Config, Definitions, Departure, Game, GameError, Save, SaveId, ServerError, World,
};

/// One TCP connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StreamId(pub(crate) usize);

/// How to reach someone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Route {
    pub(crate) address: SocketAddrV4,
    /// The server's own address that they use, where the system tells it.
    pub(crate) local: Option<Ipv4Addr>,
    pub(crate) stream: Option<StreamId>,
}

/// What the engine needs done.
pub(crate) trait Io {
    fn send(&mut self, route: Route, bytes: &[u8]);
    fn close(&mut self, stream: StreamId);
    fn is_backlogged(&self, stream: StreamId) -> bool;
    /// The address at which a peer reaches this server.
    fn own_address(&self, route: Route) -> SocketAddrV4;
    /// Starts a check off the tick thread, unless too many are waiting.
    fn check(&mut self, job: LoginJob) -> bool;
    fn use_storage(&mut self, job: StorageJob);
}

/// These are done in order, so a load sees every earlier save.
pub(crate) enum StorageJob {
    Load(Arc<str>),
    Store(SaveId, Vec<Save>),
}

/// Work that has come back from another thread.
pub(crate) enum Done {
    Checked(Box<Verdict>),
    Loaded(Arc<str>, Result<Vec<Save>, GameError>),
    Stored(SaveId),
}

/// Counts since a server started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServerStats {
    /// Clients that are logged in now.
    pub clients: usize,
    /// Sessions that have begun.
    pub logins: u64,
    /// Logins that were refused.
    pub refused_logins: u64,
    /// Sessions whose end was not [orderly](Departure::is_orderly).
    pub dropped: u64,
    /// Ticks that were due.
    pub ticks: u64,
    /// Those of them that had not ended when the next was due.
    pub late_ticks: u64,
    /// Calls that were passed to the game.
    pub calls: u64,
    /// Calls and moves that were not allowed, or came too late.
    pub refused: u64,
    /// Panics in the game's code.
    pub panics: u64,
    /// Whether so many ticks are late that distant entities' moves are being left out.
    pub is_overloaded: bool,
}

pub(crate) struct Engine<G> {
    pub(crate) game: G,
    pub(crate) world: World,
    pub(crate) stats: ServerStats,
    config: Config,
    now: Duration,
    gate: Gate,
    /// By client slot.
    peers: Vec<Option<Box<Peer>>>,
    routes: HashMap<Route, ClientId>,
    /// Streams that have not logged in.
    strangers: HashMap<StreamId, Stranger>,
    /// Links of ended sessions, kept until their last words have arrived or the time given.
    closing: HashMap<Route, (Channel, Duration)>,
    is_stopping: bool,
    /// When the sockets were last read.
    last_read: Duration,
    /// The server's own last pause.
    pause: Outage,
    load: Load,
    panic_log: LogLimit,
}

impl<G: Game> Engine<G> {
    /// `key_size` is the length of an RSA block, if logins are encrypted.
    pub(crate) fn start(
        mut config: Config,
        definitions: Definitions,
        mut game: G,
        key_size: Option<usize>,
        server_saves: Vec<Save>,
    ) -> Result<Self, ServerError> {
        config.check()?;
        config.limits.max_call = config.longest_call();
        let mut world = World::new(definitions, &config);
        world.fill_server_account(server_saves);
        game.on_start(&mut world).map_err(ServerError::Game)?;
        Ok(Self {
            game,
            world,
            stats: ServerStats::default(),
            config,
            now: Duration::ZERO,
            gate: Gate::new(key_size),
            peers: Vec::new(),
            routes: HashMap::default(),
            strangers: HashMap::default(),
            closing: HashMap::default(),
            is_stopping: false,
            last_read: Duration::ZERO,
            pause: Outage::default(),
            load: Load::default(),
            panic_log: LogLimit::default(),
        })
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    pub(crate) fn set_time(&mut self, now: Duration) {
        self.now = now;
    }

    /// The sockets are about to be read. Returns how long ago they last were.
    pub(crate) fn begin_reading(&mut self, now: Duration) -> Duration {
        self.now = now;
        self.pause.note(self.last_read, now, self.config.tick());
        now - std::mem::replace(&mut self.last_read, now)
    }

    pub(crate) fn stats(&self) -> ServerStats {
        let World { panics, is_overloaded, .. } = self.world;
        ServerStats { panics, is_overloaded, ..self.stats }
    }

    pub(crate) fn finish(&mut self, done: Done, io: &mut impl Io) {
        match done {
            Done::Checked(verdict) => self.checked(*verdict, io),
            Done::Loaded(account, saves) => self.loaded(&account, saves, io),
            Done::Stored(save) => self.run_game(|game, world| game.on_saved(world, save)),
        }
    }

    /// Runs the game for one tick and tells every client. Then game time moves on by `ticks`, which
    /// is more than one if the server has fallen behind.
    pub(crate) fn tick(&mut self, ticks: u32, io: &mut impl Io) {
        self.stats.late_ticks += u64::from(ticks - 1);
        self.world.is_overloaded = self.load.update(self.now, self.stats.late_ticks);
        if !self.is_stopping {
            self.run_game(|game, world| game.on_tick(world));
        }
        self.see_off(io);
        self.world.settle();
        self.serve_peers(io);
        self.world.advance(ticks);
        self.see_off(io);
        self.tend_links(io);
        // What falls to a tick that is skipped is done now, or it might never be.
        let due = self.stats.ticks..self.stats.ticks + u64::from(ticks);
        if due.contains(&due.start.next_multiple_of(self.config.tick_rate.into())) {
            self.expire_logins();
            if let Some(count) = self.panic_log.take_left_out(self.now) {
                tracing::error!(count, in_all = self.world.panics, "the game keeps panicking");
            }
        }
        // A share each tick, so that no one tick has to save everything.
        let rounds = (self.config.save_interval.div_duration_f64(self.config.tick()) as u64).max(1);
        for tick in due.take(rounds as usize) {
            self.world.save_share((tick % rounds) as usize, rounds as usize);
        }
        self.hand_over_saves(io);
        self.stats.ticks += u64::from(ticks);
    }

    /// Logs everyone off and saves everything. Tick on while it [is closing](Self::is_closing).
    pub(crate) fn stop(&mut self, io: &mut impl Io) {
        if std::mem::replace(&mut self.is_stopping, true) {
            return;
        }
        for peer in self.peers.iter().flatten() {
            self.world.dismiss(peer.client, Departure::Shutdown);
        }
        self.see_off(io);
        self.run_game(|game, world| game.on_stop(world));
        self.world.save_share(0, 1);
        self.hand_over_saves(io);
    }

    pub(crate) fn is_closing(&self) -> bool {
        !self.closing.is_empty()
    }

    fn hand_over_saves(&mut self, io: &mut impl Io) {
        if let Some((last, saves)) = self.world.take_saves() {
            io.use_storage(StorageJob::Store(last, saves));
        }
    }

    /// Runs a part of the game that no one client is to blame for.
    fn run_game(&mut self, run: impl FnOnce(&mut G, &mut World)) {
        if let Err(message) = guarded(&mut self.game, &mut self.world, run)
            && self.panic_log.allows(self.now)
        {
            tracing::error!(reason = ?message, "the game panicked");
        }
    }
}

/// Turns a panic of the game's into its message.
#[inline]
fn guarded<G, T>(
    game: &mut G,
    world: &mut World,
    run: impl FnOnce(&mut G, &mut World) -> T,
) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(|| run(game, world))).map_err(|panic| recover(world, &*panic))
}

/// Passes on what a game had changed when it panicked, and returns the panic's message.
pub(crate) fn recover(world: &mut World, panic: &(dyn Any + Send)) -> String {
    world.panics += 1;
    world.flush_part_changes();
    let message = panic.downcast_ref::<String>().map(String::as_str);
    message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic").into()
}
