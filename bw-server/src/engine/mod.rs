//! The whole server as one state machine.
//!
//! Sockets, and work that outlasts a call, are behind [`Io`]. The time and the [secrets](SecretSource) are arguments.
//! No hash map's order decides anything, so the same input gives the same output.
//!
//! These parts stand alone. They do not know [`Engine`], and their methods take what they need:
//!
//! | File | Job |
//! | --- | --- |
//! | `login_app`, `attempts`, `pending_streams`, `web_clients` | A login up to its password check: limits, challenges and replies |
//! | `checker`, `login_key`, `guesses` | RSA and the password, off the tick thread |
//! | `pending_logins` | Logins that have been let in, their keys, and who is online |
//! | `peers`, `dispatch` | Each session's channel, and the way from its bundles to the game |
//! | `updates` | Each tick's packets to all clients, on several threads |
//! | `condemned` | The channels of sessions that have ended |
//!
//! `receiving`, `admission` and `sessions` are the methods of `Engine` that put them together.

mod admission;
mod attempts;
mod checker;
mod clock;
mod condemned;
mod dispatch;
mod guesses;
mod io;
mod load;
mod login_app;
mod login_key;
mod panics;
mod peers;
mod pending_logins;
mod pending_streams;
mod receiving;
mod route;
mod secrets;
mod sessions;
mod stats;
mod updates;
mod web_clients;

use std::ops::Range;
use std::time::Duration;

pub(crate) use self::checker::{AccountJob, LoginChecker};
pub(crate) use self::io::{Held, Io, JobResult, Outlet, StorageJob};
#[cfg(feature = "extensions")]
pub(crate) use self::panics::recover;
pub(crate) use self::pending_streams::MAX_PENDING_STREAMS;
pub(crate) use self::route::{Route, StreamId};
pub(crate) use self::secrets::SecretSource;
pub use self::stats::ServerStats;
pub(crate) use self::web_clients::Site;

use self::clock::Clock;
use self::condemned::CondemnedChannels;
use self::load::Load;
use self::login_app::LoginApp;
use self::panics::catch_panic;
pub(crate) use self::peers::Peers;
use self::pending_logins::PendingLogins;
use self::updates::Updater;
use crate::rates::LogLimit;
use crate::{Config, Departure, Game, SaveError, ServerError, World};

/// How long a server that is stopping waits for the callbacks of its look-ups.
const LAST_LOOKUPS: Duration = Duration::from_secs(5);

pub(crate) struct Engine<G> {
    pub(crate) game: G,
    pub(crate) world: World,
    /// The counts that the engine keeps itself. [`Self::stats`] adds those of its parts.
    pub(crate) stats: ServerStats,
    config: Config,
    clock: Clock,
    secrets: Box<dyn SecretSource>,
    login_app: LoginApp,
    pending_logins: PendingLogins,
    peers: Peers,
    updater: Updater,
    condemned: CondemnedChannels,
    /// When it was told to stop, if it has been.
    stopped_at: Option<Duration>,
    load: Load,
    panic_log: LogLimit,
}

impl<G: Game> Engine<G> {
    /// `key_size` is the length of an RSA block, if logins are encrypted.
    pub(crate) fn start(
        mut config: Config,
        mut world: World,
        mut game: G,
        key_size: Option<usize>,
        secrets: Box<dyn SecretSource>,
    ) -> Result<Self, ServerError> {
        config.limits.max_call = config.longest_call();
        game.on_start(&mut world).map_err(ServerError::Game)?;
        Ok(Self {
            game,
            world,
            stats: ServerStats::default(),
            login_app: LoginApp::new(config.clone(), key_size),
            config,
            clock: Clock::default(),
            secrets,
            pending_logins: PendingLogins::default(),
            peers: Peers::default(),
            updater: Updater::default(),
            condemned: CondemnedChannels::default(),
            stopped_at: None,
            load: Load::default(),
            panic_log: LogLimit::default(),
        })
    }

    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    pub(crate) fn set_time(&mut self, now: Duration) {
        self.clock.now = now;
    }

    /// The sockets are about to be read. Returns how long ago they last were.
    pub(crate) fn begin_reading(&mut self, now: Duration) -> Duration {
        self.clock.begin_reading(now, self.config.tick())
    }

    pub(crate) fn stats(&self) -> ServerStats {
        ServerStats {
            refused_logins: self.login_app.refusals(),
            panics: self.world.panics,
            is_overloaded: self.world.is_overloaded,
            ..self.stats
        }
    }

    #[cfg(feature = "admin")]
    pub(crate) fn live(&mut self) -> crate::admin::Live<'_> {
        crate::admin::Live {
            stats: self.stats(),
            world: &mut self.world,
            peers: &self.peers,
            config: &self.config,
        }
    }

    pub(crate) fn finish_job(&mut self, result: JobResult, io: &mut impl Io) {
        match result {
            JobResult::Checked(result) => self.on_login_checked(*result, io),
            JobResult::SignedUp(account, outcome) => self.on_signed_up(account, outcome, io),
            JobResult::Found(lookup, saves) => {
                let saves = saves.map_err(|error| SaveError::Storage(error.to_string()));
                self.world.answer_lookup(lookup, saves);
                self.run_callbacks();
                self.world.saves.cache.end_lookup(lookup);
            }
            JobResult::Removed(account, keys) => self.world.saves.forget_account(&account, &keys),
            JobResult::Loaded(account, saves) => self.on_saves_loaded(&account, saves, io),
            JobResult::Stored(save) => {
                self.world.saves.last_stored = save;
                self.run_game(|game, world| game.on_saved(world, save));
            }
        }
    }

    /// Runs the game for one tick and updates every client. Then game time moves on by `ticks`,
    /// which is more than one if the server has fallen behind.
    pub(crate) fn tick(&mut self, ticks: u32, io: &mut impl Io) {
        self.begin_tick(ticks);
        self.end_tick(ticks, io);
    }

    /// The game's half of a tick.
    pub(crate) fn begin_tick(&mut self, ticks: u32) {
        let now = self.clock.now;
        self.stats.late_ticks += u64::from(ticks - 1);
        self.world.is_overloaded = self.load.update(now, self.stats.late_ticks);
        if !self.is_stopping() {
            self.world.step_controllers();
            self.run_callbacks();
            self.world.step_triggers();
            self.run_callbacks();
            self.run_game(|game, world| game.on_tick(world));
        }
    }

    /// The half of a tick that updates clients and saves.
    pub(crate) fn end_tick(&mut self, ticks: u32, io: &mut impl Io) {
        let now = self.clock.now;
        self.end_leaving_sessions(io);
        self.updater.run(&mut self.world, &mut self.peers, now, &self.config, io);
        self.world.advance(ticks);
        self.end_leaving_sessions(io);
        self.condemned.poll(now, io);
        self.login_app.streams.close_expired(now, io);

        // What falls to a tick that is skipped is done now, or it might never be.
        let due = self.stats.ticks..self.stats.ticks + u64::from(ticks);
        if due.contains(&due.start.next_multiple_of(self.config.tick_rate.into())) {
            self.each_second();
        }
        self.save_shares(due);
        self.submit_saves_and_lookups(io);
        for job in self.world.background_jobs.drain(..) {
            io.run_in_background(job);
        }
        self.stats.ticks += u64::from(ticks);
    }

    /// Logs everyone off and saves everything. Tick on while it [is closing](Self::is_closing).
    pub(crate) fn stop(&mut self, io: &mut impl Io) {
        if self.is_stopping() {
            return;
        }
        self.stopped_at = Some(self.clock.now);
        for client in self.peers.clients() {
            self.world.clients.disconnect(client, Departure::Shutdown);
        }
        self.end_leaving_sessions(io);
        self.condemned.hurry(self.clock.now);
        self.run_game(|game, world| game.on_stop(world));
        self.world.stop_all_recordings();
        self.world.recorders.finish_files();
        self.save_all(io);
    }

    /// A look-up's callback may still have to deliver what a player has paid for.
    pub(crate) fn is_closing(&self) -> bool {
        let is_patient = self.stopped_at.is_none_or(|at| self.clock.now < at + LAST_LOOKUPS);
        !self.condemned.is_empty() || (self.world.saves.cache.pending_lookups() > 0 && is_patient)
    }

    pub(crate) fn save_all(&mut self, io: &mut impl Io) {
        self.world.save_share(0, 1);
        self.submit_saves_and_lookups(io);
    }

    fn is_stopping(&self) -> bool {
        self.stopped_at.is_some()
    }

    fn each_second(&mut self) {
        self.login_app.expire(&self.clock);
        for user in self.pending_logins.expired(self.clock.now) {
            self.cancel_login(&user);
        }
        if let Some(count) = self.panic_log.take_left_out(self.clock.now) {
            tracing::error!(count, in_all = self.world.panics, "the game keeps panicking");
        }
    }

    /// Each tick saves a share of the entities, so that no one tick has to save them all.
    fn save_shares(&mut self, ticks: Range<u64>) {
        let rounds = (self.config.save_interval.div_duration_f64(self.config.tick()) as u64).max(1);
        for tick in ticks.take(rounds as usize) {
            self.world.save_share((tick % rounds) as usize, rounds as usize);
        }
    }

    fn submit_saves_and_lookups(&mut self, io: &mut impl Io) {
        self.submit_saves(io);
        for (id, lookup) in self.world.lookups.drain(..) {
            io.use_storage(StorageJob::Find(id, lookup));
        }
    }

    fn submit_saves(&mut self, io: &mut impl Io) {
        self.world.save_urgent();
        if let Some((last, saves)) = self.world.saves.take_unwritten() {
            io.use_storage(StorageJob::Store(last, saves));
        }
    }

    /// Those that become due meanwhile wait, so that callbacks cannot keep a tick from ending.
    fn run_callbacks(&mut self) {
        for _ in 0..self.world.due_callbacks() {
            self.run_game(G::run_callback);
        }
    }

    /// Runs a part of the game that no one client is to blame for.
    fn run_game(&mut self, run: impl FnOnce(&mut G, &mut World)) {
        if let Err(message) = catch_panic(&mut self.world, |world| run(&mut self.game, world))
            && self.panic_log.allows(self.clock.now)
        {
            tracing::error!(reason = ?message, "the game panicked");
        }
    }
}
