use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fmt, io};

use mio::{Events, Poll, Token, Waker};

use super::driver::{BUFFER_SIZE, Driver, Registration};
use crate::login::LogOnError;
use crate::mercury::LinkStats;
use crate::schema::Schema;
use crate::session::Session;
use crate::{BadLink, Config, Error, Handler, Status, Traffic, World};

/// A client of a BigWorld server.
///
/// It has no thread of its own: callbacks run inside [`Self::update`], which never blocks. Dropping
/// it tells the server, without waiting for an answer.
///
/// ```no_run
/// # bw_runtime::bw_entities!("doc-res");
/// use std::time::Duration;
/// use bw_runtime::{Config, Connection, PublicKey};
///
/// let key = PublicKey::from_file("loginapp.pubkey")?;
/// let mut connection = Connection::new(Entities, Config::new(key))?;
/// connection.log_on("localhost", "alice", "wonderland")?;
/// while connection.is_active() {
///     let dt = connection.wait(Duration::from_millis(100))?;
///     connection.update(dt, &mut ())?;
///     println!("{} entities", connection.world().entities().count());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Connection<S: Schema> {
    session: Session<S>,
    driver: Driver,
    poll: Poll,
    events: Events,
    waker: Arc<Waker>,
    buffer: Box<[u8]>,
    start: Instant,
    last_update: Duration,
}

impl<S: Schema> Connection<S> {
    /// A client that is offline.
    pub fn new(schema: S, config: Config) -> io::Result<Self> {
        let poll = Poll::new()?;
        Ok(Self {
            session: Session::new(schema, config),
            driver: Driver::default(),
            waker: Arc::new(Waker::new(poll.registry(), Token(1))?),
            poll,
            events: Events::with_capacity(8),
            buffer: vec![0; BUFFER_SIZE].into(),
            start: Instant::now(),
            last_update: Duration::ZERO,
        })
    }

    /// Starts to log on. `address` is a host name or an IPv4 address, with a port unless that is
    /// 20013. The outcome comes in a later update.
    pub fn log_on(
        &mut self,
        address: &str,
        user: impl AsRef<[u8]>,
        password: impl AsRef<[u8]>,
    ) -> Result<(), LogOnError> {
        self.session.log_on(address, user, password)
    }

    /// Starts to log off, or cancels the login. Keep updating while it [is active](Self::is_active).
    pub fn log_off(&mut self) {
        self.session.log_off();
    }

    /// Runs one frame: takes what has arrived, moves entities on by `dt`, and sends what is due.
    ///
    /// If the login has failed or the session has been lost, the handler is told and the error is
    /// returned, once. After that the connection is offline, and can log on again.
    pub fn update(&mut self, dt: Duration, handler: &mut impl Handler<S>) -> Result<(), Error> {
        let now = self.start.elapsed();
        self.last_update = now;
        self.session.begin_frame(now, dt);
        self.driver.read(now, &mut self.session, &mut self.buffer, handler);
        let outcome = self.session.end_frame(handler);
        self.write();
        outcome
    }

    /// Sleeps until there is something for [`Self::update`] to do, or for `most`. It is for a client
    /// that has no frame rate of its own.
    ///
    /// Returns the time since the last update, which is the next one's `dt`.
    pub fn wait(&mut self, most: Duration) -> Result<Duration, Error> {
        let deadline = self.session.deadline().into_iter().chain(self.driver.deadline()).min();
        let until_due = deadline.map_or(most, |due| due.saturating_sub(self.start.elapsed()));
        match self.poll.poll(&mut self.events, Some(most.min(until_due))) {
            Err(error) if error.kind() != io::ErrorKind::Interrupted => Err(error.into()),
            _ => Ok(self.start.elapsed() - self.last_update),
        }
    }

    /// Sends the queued calls and the latest moves now, without waiting for the regular send.
    pub fn flush(&mut self) {
        self.session.flush();
        self.write();
    }

    /// The entities.
    pub fn world(&self) -> &World<S> {
        self.session.world()
    }

    /// The world, to set its terrain or smoothing, or to clear it.
    pub fn world_mut(&mut self) -> &mut World<S> {
        self.session.world_mut()
    }

    /// Where the session stands.
    pub fn status(&self) -> Status {
        self.session.status()
    }

    /// Whether it is anything but [offline](Status::Offline), and so needs updating.
    pub fn is_active(&self) -> bool {
        self.status() != Status::Offline
    }

    /// Whether the link has fallen behind, so that calls and moves wait in a queue.
    pub fn is_congested(&self) -> bool {
        self.session.is_congested()
    }

    /// Whether a call has yet to reach the server. Once the session is over: whether one never did.
    pub fn has_undelivered_calls(&self) -> bool {
        self.session.has_undelivered_calls()
    }

    /// What has crossed the link to the present BaseApp, or to the last one.
    pub fn stats(&self) -> LinkStats {
        self.session.stats()
    }

    /// The counts by message, if [`Config::counts_traffic`] is on.
    pub fn traffic(&self) -> Option<Traffic> {
        self.session.traffic()
    }

    /// Makes UDP traffic suffer these conditions, in each direction. [`BadLink::default`] ends it.
    pub fn simulate(&mut self, conditions: BadLink) {
        self.driver.simulate(conditions);
    }

    /// A function that ends a [`Self::wait`] from another thread.
    pub fn waker(&self) -> impl Fn() + Clone + Send + Sync + use<S> {
        let waker = self.waker.clone();
        move || {
            waker.wake().ok();
        }
    }

    fn write(&mut self) {
        let registration =
            Registration { registry: self.poll.registry(), token: Token(0), waker: &self.waker };
        self.driver.write(self.start.elapsed(), &mut self.session, registration);
    }
}

impl<S: Schema> Drop for Connection<S> {
    fn drop(&mut self) {
        self.log_off();
        self.write();
    }
}

impl<S: Schema> fmt::Debug for Connection<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection").field("status", &self.status()).finish_non_exhaustive()
    }
}
