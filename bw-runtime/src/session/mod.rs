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
#[cfg(feature = "swarm")]
mod prefetching;
mod receiving;
mod sending;

use std::net::{Ipv4Addr, SocketAddrV4};
use std::time::Duration;
use std::{fmt, io};

use bstr::BString;
pub use config::Config;
pub use output::{JobId, LinkId, Output};

use self::link::Link;
use crate::login::{Attempts, LogOnError, Login, Secrets, SystemSecrets};
use crate::mercury::{Blowfish, Channel, LinkStats};
use crate::protocol::{ClientMessage, Resolver};
use crate::schema::Schema;
use crate::world::Connectivity;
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
enum SessionState {
    Offline,
    Resolving { login: Box<Login>, job: JobId, deadline: Option<Duration> },
    LoginApp { login: Box<Login>, job: Option<JobId>, last_error: Option<io::ErrorKind> },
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
    state: SessionState,
    now: Duration,
    /// The address that was given to `log_on`.
    server_name: String,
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
    final_stats: Option<Box<LinkStats>>,
    /// Whether the last session ended with calls that had not arrived.
    has_lost_calls: bool,
}

impl<S: Schema> Session<S> {
    /// A session that is offline.
    pub fn new(schema: S, config: Config) -> Self {
        Self::with_secrets(schema, config, SystemSecrets)
    }

    /// A session that is offline, and takes its random numbers from `secrets`.
    pub fn with_secrets(schema: S, config: Config, secrets: impl Secrets + 'static) -> Self {
        let resolver = Resolver::new(&schema.info().constants);
        let mut world = World::with_limits(schema, config.limits);
        world.outbox_mut().traffic = config.counts_traffic.then(Traffic::default);
        Self {
            world,
            resolver,
            config,
            secrets: Box::new(secrets),
            state: SessionState::Offline,
            now: Duration::ZERO,
            server_name: String::new(),
            login_app: SocketAddrV4::new(Ipv4Addr::UNSPECIFIED, 0),
            cipher_key: [0; 16],
            link: None,
            retired: Vec::new(),
            job: None,
            last_id: 0,
            next_send: Duration::ZERO,
            failure: None,
            final_stats: None,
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
        match self.state {
            SessionState::Offline => Status::Offline,
            SessionState::Online { .. } => Status::Online,
            SessionState::BaseApp { purpose: Purpose::Switch { .. }, .. } => Status::Switching,
            SessionState::LoggingOff { .. } | SessionState::Cancelled => Status::LoggingOff,
            SessionState::Resolving { .. }
            | SessionState::LoginApp { .. }
            | SessionState::BaseApp { .. } => Status::LoggingOn,
        }
    }

    /// What has crossed the link to the present BaseApp, or to the last one.
    pub fn stats(&self) -> LinkStats {
        let last = || self.final_stats.as_deref().copied().unwrap_or_default();
        self.channel().map_or_else(last, Channel::stats)
    }

    /// How long the BaseApp has been silent, once it has been heard.
    pub fn silence(&self) -> Option<Duration> {
        Some(self.now.saturating_sub(self.channel()?.last_heard()?))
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
        match self.state {
            SessionState::Offline | SessionState::LoggingOff { .. } | SessionState::Cancelled => {}
            SessionState::Online { .. } => {
                self.world.queue_moves(&mut self.resolver, false);
                self.world.outbox_mut().message(ClientMessage::Disconnect { reason: 0 });
                self.send_bundle();
                self.world.outbox_mut().connectivity = Connectivity::Offline;
                self.state = SessionState::LoggingOff { since: None };
            }
            SessionState::BaseApp { purpose: Purpose::Switch { .. }, .. } => {
                self.retire_link(Duration::ZERO);
                self.state = SessionState::LoggingOff { since: None };
            }
            _ => {
                self.retire_link(Duration::ZERO);
                self.state = SessionState::Cancelled;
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
        match &mut self.state {
            SessionState::Offline => {}
            SessionState::Online { .. } => {
                if self.silence_deadline().is_some_and(|deadline| now >= deadline) {
                    self.end(LogOffReason::TimedOut, handler);
                } else if self.stall_deadline().is_some_and(|deadline| now >= deadline) {
                    self.end(LogOffReason::Stalled, handler);
                } else if let Err(error) = self.world.work.check() {
                    self.end(LogOffReason::Protocol(error), handler);
                }
            }
            SessionState::LoggingOff { since } => {
                let since = *since.get_or_insert(now);
                if now >= self.log_off_deadline(since) {
                    self.end(LogOffReason::Unconfirmed, handler);
                }
            }
            SessionState::Cancelled => self.fail(LogOnError::Cancelled, handler),
            _ => {
                if let Err(error) = self.poll_login() {
                    self.fail(error, handler);
                }
            }
        }
        self.world.end_frame(handler);
        self.failure.take().map_or(Ok(()), Err)
    }

    /// The latest time at which the next frame should run, if nothing arrives before.
    pub fn deadline(&self) -> Option<Duration> {
        let state = match &self.state {
            _ if self.job.is_some() || self.failure.is_some() => Some(Duration::ZERO),
            SessionState::Offline => None,
            SessionState::Resolving { deadline, .. } => Some(deadline.unwrap_or_default()),
            SessionState::LoggingOff { since } => {
                Some(since.map_or(Duration::ZERO, |since| self.log_off_deadline(since)))
            }
            SessionState::LoginApp { login, .. } => Some(login.deadline()),
            SessionState::BaseApp { attempts, .. } => Some(attempts.deadline()),
            SessionState::Online { .. } => {
                self.silence_deadline().into_iter().chain(self.stall_deadline()).min()
            }
            SessionState::Cancelled => Some(Duration::ZERO),
        };
        state.into_iter().chain(self.send_deadline()).min()
    }

    /// The channel of the present link.
    #[inline]
    pub(crate) fn channel(&self) -> Option<&Channel> {
        self.link.as_ref()?.channel.as_ref()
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
        let is_stream = self.config.transport.is_stream();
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

    fn cipher(&self) -> Blowfish {
        Blowfish::new(&self.cipher_key).expect("16 bytes are a valid key")
    }

    fn next_id(&mut self) -> u32 {
        self.last_id = self.last_id.wrapping_add(1);
        self.last_id
    }

    fn retire_link(&mut self, linger: Duration) {
        if let Some(channel) = self.channel() {
            self.final_stats = Some(Box::new(channel.stats()));
        }
        // Only the latest lingers, or a server that switches without end would use up the sockets.
        if !linger.is_zero() {
            for (_, deadline) in &mut self.retired {
                *deadline = self.now;
            }
        }
        if let Some(link) = self.link.take() {
            self.retired.push((link, self.now + linger));
        }
    }

    fn go_offline(&mut self) {
        self.retire_link(Duration::ZERO);
        self.state = SessionState::Offline;
        self.job = None;
        self.cipher_key = [0; 16];
        let outbox = self.world.outbox_mut();
        outbox.connectivity = Connectivity::Offline;
        outbox.clear();
        self.world.downloads.clear();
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
