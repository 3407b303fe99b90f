//! Thousands of clients on a few threads, for bots and load tests.
//!
//! Each thread has one poll for all its bots. Logins are ramped up, the swarm stays for a time, and
//! a [`Report`] says how it went. Use it only on a server that is yours to load.
//!
//! ```no_run
//! # bw_runtime::bw_entities!("doc-res");
//! use bw_runtime::swarm::{Plan, Swarm};
//! use bw_runtime::{Config, Context, PublicKey};
//!
//! struct Greeter;
//!
//! impl AvatarStub for Greeter {
//!     fn on_enter_world(&mut self, cx: &mut Context<'_, Avatar>) {
//!         cx.cell().say("hello").ok();
//!     }
//! }
//!
//! let config = Config::new(PublicKey::from_file("loginapp.pubkey")?);
//! let bot = |_number| EntityFactory::new().avatar(|_| Greeter).build();
//! let report = Swarm::start(Entities, config, Plan::new("localhost", 500), bot)?.wait();
//! println!("{} logged on, {} dropped", report.logged_on, report.dropped);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrivals;
mod member;
mod pace;
mod ramp;
mod report;
mod worker;

use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use bstr::BString;

use self::pace::Pace;
pub use self::report::Report;
use self::worker::Worker;
use crate::login::split_address;
use crate::schema::Schema;
use crate::{Config, Handler, Stubs, World};

/// Descriptors for all that is not a bot.
const SPARE_DESCRIPTORS: usize = 64;

/// Why a bot gives up. Bots whose errors read alike are counted together.
pub type BotError = Box<dyn std::error::Error + Send + Sync>;

/// The behaviour of one client: a [`Handler`] that also acts of its own accord.
///
/// Its events may be held until its next tick. To time one, use [`World::client_time`], which in a
/// handler is when the event's datagram arrived.
pub trait Bot<S: Schema>: Handler<S> {
    /// Sets the world up before the login. It has no [smoothing](World::set_smoothing) to begin with.
    fn prepare(&mut self, _world: &mut World<S>) {}

    /// Runs once a [tick](Plan::tick) while it is online. After an error it logs off, and has failed.
    fn tick(&mut self, _world: &World<S>, _dt: Duration) -> Result<(), BotError> {
        Ok(())
    }
}

impl<S: Schema> Bot<S> for () {}
impl<S: Schema> Bot<S> for Stubs<S> {}

/// How many bots there are, where they go, and for how long.
#[derive(Clone)]
pub struct Plan {
    /// The LoginApp's host, with a port unless that is 20013.
    pub address: String,
    /// How many bots log on.
    pub count: usize,
    /// Names are this and a number from 1: `bot`.
    pub user_prefix: String,
    /// The password of them all: none.
    pub password: BString,
    /// The most logins that start in a second: 200.
    pub logins_per_second: f64,
    /// The most logins that are under way at once: 32. There are fewer while the server answers
    /// late or says that it limits the rate, and logins that fail for those reasons are tried
    /// again.
    pub logins_at_once: usize,
    /// How long they stay once the last login has ended: 10 s.
    pub duration: Duration,
    /// The time between one bot's sends: 100 ms. The bots take turns within it.
    pub tick: Duration,
    /// How many threads share the bots: one for each 5,000, up to the number of cores.
    pub threads: usize,
}

impl Plan {
    /// The defaults.
    pub fn new(address: impl Into<String>, count: usize) -> Self {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Self {
            address: address.into(),
            count,
            user_prefix: "bot".into(),
            password: BString::default(),
            logins_per_second: 200.0,
            logins_at_once: 32,
            duration: Duration::from_secs(10),
            tick: Duration::from_millis(100),
            threads: count.div_ceil(5000).clamp(1, cores),
        }
    }
}

/// Bots that are running. See the [module](self). Dropping it logs them off, without waiting.
pub struct Swarm {
    pace: Arc<Pace>,
    threads: Vec<(JoinHandle<()>, Arc<Mutex<Report>>)>,
}

impl Swarm {
    /// Starts to log the bots on. `make` is given each bot's number, from 1, on that bot's thread.
    ///
    /// It raises the process's limit of open files as far as it needs to, and fails if it may not.
    pub fn start<S: Schema + Clone, B: Bot<S>>(
        schema: S,
        config: Config,
        mut plan: Plan,
        make: impl Fn(usize) -> B + Send + Sync + 'static,
    ) -> io::Result<Self> {
        if !(plan.logins_per_second > 0.0 && plan.logins_at_once > 0 && !plan.tick.is_zero()) {
            return Err(io::Error::other("the rate of logins and the tick must be above 0"));
        }
        plan.threads = plan.threads.clamp(1, plan.count.max(1));
        reserve_descriptors(&plan)?;
        let (host, port) = split_address(&plan.address).map_err(io::Error::other)?;
        let named = |error| io::Error::other(format!("cannot find {host:?}: {error}"));
        plan.address = super::jobs::resolve(host, port).map_err(named)?.to_string();

        let pace = Arc::new(Pace::new(plan));
        let make = Arc::new(make);
        let mut swarm = Self { pace, threads: Vec::new() };
        for index in 0..swarm.pace.plan.threads {
            let worker = Worker::new(schema.clone(), config.clone(), swarm.pace.clone(), index)?;
            let make = make.clone();
            let report = worker.published();
            let thread =
                thread::Builder::new().name("bw-swarm".into()).spawn(move || worker.run(&*make))?;
            swarm.threads.push((thread, report));
        }
        Ok(swarm)
    }

    /// How it has gone, up to half a second ago.
    pub fn report(&self) -> Report {
        let mut report = self.pace.report();
        for (_, part) in &self.threads {
            report.add(&part.lock().unwrap_or_else(PoisonError::into_inner));
        }
        report
    }

    /// Starts no more logins and logs every bot off, before the time is up.
    pub fn stop(&self) {
        self.pace.stop();
    }

    /// Whether every bot has logged off.
    pub fn is_finished(&self) -> bool {
        self.threads.iter().all(|(thread, _)| thread.is_finished())
    }

    /// Waits for the end. A bot's panic stops the whole swarm, and is passed on here.
    pub fn wait(mut self) -> Report {
        let mut parts = Vec::new();
        for (thread, part) in self.threads.drain(..) {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            parts.push(part);
        }
        let mut report = self.pace.report();
        for part in parts {
            report.add(&part.lock().unwrap_or_else(PoisonError::into_inner));
        }
        report
    }
}

impl Drop for Swarm {
    fn drop(&mut self) {
        self.stop();
    }
}

/// A bot has one socket, and a second while it logs on.
fn reserve_descriptors(plan: &Plan) -> io::Result<()> {
    let besides = plan.logins_at_once.min(plan.count) + 2 * plan.threads + SPARE_DESCRIPTORS;
    let needed = plan.count.saturating_add(besides) as u64;
    match rlimit::increase_nofile_limit(needed)? {
        allowed if allowed < needed => Err(io::Error::other(format!(
            "{} bots need {needed} file descriptors, and the limit is {allowed}: raise the hard \
             limit with `ulimit -n {needed}` as root or in /etc/security/limits.conf, or run fewer bots",
            plan.count
        ))),
        _ => Ok(()),
    }
}
