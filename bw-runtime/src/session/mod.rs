//! A whole client as one state machine, with no socket and no clock.
//!
//! A [`Connection`](crate::Connection) is a [`Session`] with real sockets. Use a session directly
//! to bring your own: each frame, call [`Session::begin_frame`], [`Session::receive`] for all that
//! has arrived, [`Session::end_frame`] and [`Session::transmit`].
//!
//! ```
//! # bw_runtime::bw_entities!("doc-res");
//! use std::time::Duration;
//! use bw_runtime::session::{Output, Session};
//! use bw_runtime::{Config, login::PrivateKey};
//!
//! let mut session = Session::new(Entities, Config::new(PrivateKey::generate().public_key()));
//! session.log_on("127.0.0.1", "alice", "wonderland")?;
//! session.begin_frame(Duration::ZERO, Duration::ZERO);
//! session.end_frame(&mut ())?;
//!
//! let mut sent = Vec::new();
//! session.transmit(|output| {
//!     if let Output::Send { bytes, .. } = output {
//!         sent.push(bytes.len());
//!     }
//! });
//! assert_eq!(sent, [273]);
//! # Ok::<(), bw_runtime::Error>(())
//! ```

mod config;
mod link;
mod logging_on;
mod output;
mod receiving;
mod sending;

use std::net::{Ipv4Addr, SocketAddrV4};
use std::time::Duration;
use std::{fmt, io};

use bstr::BString;
pub use config::Config;
pub use output::{JobId, LinkId, Output};

use self::link::Link;
#[cfg(feature = "swarm")]
pub(crate) use self::logging_on::split_address;
use crate::login::{Attempts, LogOnError, Login, Secrets, SystemSecrets};
use crate::mercury::{Blowfish, LinkStats, Transport};
use crate::protocol::{ClientMessage, Resolver};
use crate::schema::Schema;
use crate::world::Reach;
use crate::{Error, Event, Handler, LogOffReason, Traffic, World};

/// How long a link that is no longer wanted may take to deliver its last words.
const LINGER: Duration = Duration::from_secs(2);
/// How long a log-off may take while the server is still heard.
const MAX_LOG_OFF: Duration = Duration::from_secs(10);

/// Where a session stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// There is no session.
    Offline,
    /// A login is under way.
    LoggingOn,
    /// The session is up.
    Online,
    /// The session is moving to another BaseApp. Entities stay, and calls are refused.
    Switching,
    /// The server is being told that this client is leaving.
    LoggingOff,
}

/// The deadlines in it are set by the first frame that sees them.
enum Stage {
    Offline,
    Resolving { login: Login, address: String, job: JobId, deadline: Option<Duration> },
    LoginApp { login: Login, job: Option<JobId>, last_error: Option<io::ErrorKind> },
    BaseApp { attempts: Attempts, address: SocketAddrV4, login_key: u32, purpose: Purpose },
    Online { session_key: u32 },
    LoggingOff { since: Option<Duration> },
    Cancelled,
}

enum Purpose {
    LogOn { message: BString },
    Switch { resets: bool },
}

/// A client: login, channel and [`World`]. See the [module](self).
pub struct Session<S: Schema> {
    world: World<S>,
    resolver: Resolver,
    config: Config,
    secrets: Box<dyn Secrets>,
    stage: Stage,
    now: Duration,
    login_app: SocketAddrV4,
    cipher_key: [u8; 16],
    link: Option<Box<Link>>,
    /// Links to close once they have delivered everything, or at the given time.
    retired: Vec<(Box<Link>, Duration)>,
    job: Option<Output<'static>>,
    last_id: u32,
    next_send: Duration,
    failure: Option<Error>,
    /// Those of the last link to a BaseApp, after it has gone.
    final_stats: LinkStats,
    /// Whether the last session ended with calls that had not arrived.
    has_lost_calls: bool,
}

impl<S: Schema> Session<S> {
    /// A session that is offline.
    pub fn new(schema: S, config: Config) -> Self {
        Self::with_secrets(schema, config, SystemSecrets)
    }

    /// The same, with its random numbers from `secrets`.
    pub fn with_secrets(schema: S, config: Config, secrets: impl Secrets + 'static) -> Self {
        let resolver = Resolver::new(&schema.info().constants);
        let mut world = World::with_limits(schema, config.limits);
        world.outbox_mut().traffic = config.counts_traffic.then(Traffic::default);
        Self {
            world,
            resolver,
            config,
            secrets: Box::new(secrets),
            stage: Stage::Offline,
            now: Duration::ZERO,
            login_app: SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0),
            cipher_key: [0; 16],
            link: None,
            retired: Vec::new(),
            job: None,
            last_id: 0,
            next_send: Duration::ZERO,
            failure: None,
            final_stats: LinkStats::default(),
            has_lost_calls: false,
        }
    }

    /// The entities.
    pub fn world(&self) -> &World<S> {
        &self.world
    }

    /// The world, to set its terrain or smoothing, or to clear it.
    pub fn world_mut(&mut self) -> &mut World<S> {
        &mut self.world
    }

    /// Where the session stands.
    pub fn status(&self) -> Status {
        match self.stage {
            Stage::Offline => Status::Offline,
            Stage::Online { .. } => Status::Online,
            Stage::BaseApp { purpose: Purpose::Switch { .. }, .. } => Status::Switching,
            Stage::LoggingOff { .. } | Stage::Cancelled => Status::LoggingOff,
            Stage::Resolving { .. } | Stage::LoginApp { .. } | Stage::BaseApp { .. } => {
                Status::LoggingOn
            }
        }
    }

    /// What has crossed the link to the present BaseApp, or to the last one.
    pub fn stats(&self) -> LinkStats {
        let channel = self.link.as_ref().and_then(|link| link.channel.as_ref());
        channel.map_or(self.final_stats, |channel| channel.stats())
    }

    /// The counts by message, if [`Config::counts_traffic`] is on.
    pub fn traffic(&self) -> Option<Traffic> {
        self.world.outbox().traffic.clone()
    }

    /// Ends the session, or cancels the login. Queued calls and the last move are sent first.
    ///
    /// The session is over when the server has answered. If it falls silent for two seconds before
    /// it has even acknowledged the log-off, the session ends as [`LogOffReason::Unconfirmed`].
    pub fn log_off(&mut self) {
        match self.stage {
            Stage::Offline | Stage::LoggingOff { .. } | Stage::Cancelled => {}
            Stage::Online { .. } => {
                self.world.queue_moves(&mut self.resolver, false);
                self.world.outbox_mut().message(ClientMessage::Disconnect { reason: 0 });
                self.hand_over_bundle();
                self.world.outbox_mut().reach = Reach::Offline;
                self.stage = Stage::LoggingOff { since: None };
            }
            Stage::BaseApp { purpose: Purpose::Switch { .. }, .. } => {
                self.retire_link(Duration::ZERO);
                self.stage = Stage::LoggingOff { since: None };
            }
            _ => {
                self.retire_link(Duration::ZERO);
                self.stage = Stage::Cancelled;
                self.job = None;
            }
        }
    }

    /// Starts a frame.
    ///
    /// `now` is real time since any fixed moment, and drives resends and time-outs. `dt` is how far
    /// the game has advanced since the last frame, and drives filters.
    pub fn begin_frame(&mut self, now: Duration, dt: Duration) {
        self.now = self.now.max(now);
        self.resolver.limit_inflation(self.config.limits.max_stored);
        self.world.begin_frame(dt);
    }

    /// Ends a frame: runs timers and filters. If the login or the session has failed since the last
    /// frame, it says so, once.
    pub fn end_frame(&mut self, handler: &mut impl Handler<S>) -> Result<(), Error> {
        let now = self.now;
        match &mut self.stage {
            Stage::Offline => {}
            Stage::Online { .. } => {
                if self.silence_deadline().is_some_and(|deadline| now >= deadline) {
                    self.end(LogOffReason::TimedOut, handler);
                } else if self.stall_deadline().is_some_and(|deadline| now >= deadline) {
                    self.end(LogOffReason::Stalled, handler);
                } else if let Err(error) = self.world.check_work() {
                    self.end(LogOffReason::Protocol(error), handler);
                }
            }
            Stage::LoggingOff { since } => {
                let since = *since.get_or_insert(now);
                if now >= self.log_off_deadline(since) {
                    self.end(LogOffReason::Unconfirmed, handler);
                }
            }
            Stage::Cancelled => self.fail(LogOnError::Cancelled, handler),
            _ => self.poll_login().unwrap_or_else(|error| self.fail(error, handler)),
        }
        self.world.end_frame(handler);
        self.failure.take().map_or(Ok(()), Err)
    }

    /// The latest time at which the next frame should run, if nothing arrives before.
    pub fn deadline(&self) -> Option<Duration> {
        let stage = match &self.stage {
            _ if self.job.is_some() || self.failure.is_some() => Some(Duration::ZERO),
            Stage::Offline => None,
            Stage::Resolving { deadline, .. } => Some(deadline.unwrap_or_default()),
            Stage::LoggingOff { since } => {
                Some(since.map_or(Duration::ZERO, |since| self.log_off_deadline(since)))
            }
            Stage::LoginApp { login, .. } => Some(login.deadline()),
            Stage::BaseApp { attempts, .. } => Some(attempts.deadline()),
            Stage::Online { .. } => {
                self.silence_deadline().into_iter().chain(self.stall_deadline()).min()
            }
            Stage::Cancelled => Some(Duration::ZERO),
        };
        stage.into_iter().chain(self.send_deadline()).min()
    }

    /// Asks the processor for what a send will need, and with `receives` for what moves will too.
    #[cfg(feature = "swarm")]
    pub(crate) fn prefetch(&self, receives: bool) {
        self.link.iter().flat_map(|link| &link.channel).for_each(crate::mercury::Channel::prefetch);
        if receives {
            self.resolver.prefetch();
            self.world.prefetch();
        }
    }

    fn silence_deadline(&self) -> Option<Duration> {
        self.link.as_ref()?.last_heard()?.checked_add(self.config.timeout)
    }

    fn stall_deadline(&self) -> Option<Duration> {
        self.link.as_ref()?.stall_deadline(self.config.timeout)
    }

    /// When to stop waiting for the answer to a log-off that began at `since`.
    fn log_off_deadline(&self, since: Duration) -> Duration {
        let Some(link) = &self.link else { return since };
        let last_heard = link.last_heard().filter(|_| !link.is_acknowledged()).unwrap_or(since);
        (since.max(last_heard) + LINGER).min(since + MAX_LOG_OFF)
    }

    /// Why a session that is logging off is over, when `cause` ends it.
    fn log_off_outcome(&self, cause: LogOffReason) -> LogOffReason {
        let is_acknowledged = self.link.as_ref().is_some_and(|link| link.is_acknowledged());
        let is_stream = self.config.transport != Transport::Udp;
        match cause {
            LogOffReason::Dropped => cause,
            _ if is_acknowledged => LogOffReason::Requested,
            LogOffReason::ByServer | LogOffReason::Closed(io::ErrorKind::UnexpectedEof)
                if is_stream =>
            {
                LogOffReason::Requested
            }
            // The server's own log-off has crossed with ours.
            LogOffReason::ByServer => cause,
            _ => LogOffReason::Unconfirmed,
        }
    }

    /// How long the server has been silent, if there is a channel to it.
    #[cfg(feature = "swarm")]
    pub(crate) fn silence(&self) -> Option<Duration> {
        Some(self.now.saturating_sub(self.link.as_ref()?.last_heard()?))
    }

    fn cipher(&self) -> Blowfish {
        Blowfish::new(&self.cipher_key).expect("16 bytes are a valid key")
    }

    fn next_id(&mut self) -> u32 {
        self.last_id = self.last_id.wrapping_add(1);
        self.last_id
    }

    fn retire_link(&mut self, linger: Duration) {
        self.final_stats = self.stats();
        // Only the latest lingers, or a server that switches without end would use up the sockets.
        if !linger.is_zero() {
            self.retired.iter_mut().for_each(|(_, deadline)| *deadline = self.now);
        }
        self.retired.extend(self.link.take().map(|link| (link, self.now + linger)));
    }

    fn go_offline(&mut self) {
        self.retire_link(Duration::ZERO);
        self.stage = Stage::Offline;
        self.job = None;
        self.cipher_key = [0; 16];
        let outbox = self.world.outbox_mut();
        outbox.reach = Reach::Offline;
        outbox.clear();
        self.world.drop_downloads();
    }

    fn fail(&mut self, error: LogOnError, handler: &mut impl Handler<S>) {
        if self.status() == Status::Switching {
            return self.end(LogOffReason::SwitchFailed(error), handler);
        }
        tracing::info!(%error, "login failed");
        self.go_offline();
        self.world.announce(handler, Event::LogOnFailed(&error));
        self.failure = (error != LogOnError::Cancelled).then_some(Error::LogOn(error));
    }

    fn end(&mut self, mut reason: LogOffReason, handler: &mut impl Handler<S>) {
        if self.status() == Status::LoggingOff {
            reason = self.log_off_outcome(reason);
        }
        tracing::info!(%reason, "logged off");
        let has_lost_calls = reason != LogOffReason::Requested && self.has_undelivered_calls();
        // A server that still listens should not hold the account until its own time-out.
        if matches!(reason, LogOffReason::Protocol(_) | LogOffReason::TimedOut) {
            self.log_off();
        }
        self.has_lost_calls = has_lost_calls;
        self.go_offline();
        self.world.announce(handler, Event::LoggedOff(&reason));
        self.failure = (!reason.is_orderly()).then_some(Error::Disconnected(reason));
    }
}

impl<S: Schema> fmt::Debug for Session<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("status", &self.status()).finish_non_exhaustive()
    }
}
