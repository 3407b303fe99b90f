//! A connection, and the world that it keeps.

use std::cell::{Cell, RefCell, RefMut};
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use bw_runtime::dynamic::Embedded;
use bw_runtime::schema::Schema;
use bw_runtime::{Connection, EntityId, Event, Status, World, from_fn};

use crate::config::{BwConfig, duration};
use crate::error::{BwResult, Failure, bad_argument, guard};
use crate::event::{self, BwEventCallback};
use crate::names::{self, TypeNames};
use crate::pointers::{required, string, text};

/// A connection to a server, and all that it knows of the game.
pub struct BwClient {
    connection: RefCell<Connection<Embedded>>,
    /// An update has the connection to itself, and lends the world to each callback through this.
    lent_world: Cell<Option<NonNull<World<Embedded>>>>,
    /// The connection's status, for callbacks.
    status: Cell<Status>,
    wants_log_off: Cell<bool>,
    pub(crate) names: Vec<TypeNames>,
}

impl BwClient {
    pub(crate) fn connection(&self) -> Result<RefMut<'_, Connection<Embedded>>, Failure> {
        self.connection.try_borrow_mut().map_err(|_| busy())
    }

    pub(crate) fn with_world(
        &self,
        read: impl FnOnce(&World<Embedded>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        match self.lent_world.get() {
            // SAFETY: It is set only while the callback that was lent this world is running.
            Some(world) => read(unsafe { world.as_ref() }),
            None => read(self.connection.try_borrow().map_err(|_| busy())?.world()),
        }
    }

    fn lend(&self, world: &World<Embedded>, run: impl FnOnce()) {
        self.lent_world.set(Some(world.into()));
        run();
        self.lent_world.set(None);
    }
}

fn busy() -> Failure {
    BwResult::BW_ERROR_BUSY.because("this function cannot be called from a callback")
}

/// Where a session stands.
#[repr(C)]
pub enum BwStatus {
    /// There is no session.
    BW_STATUS_OFFLINE,
    /// A login is under way.
    BW_STATUS_LOGGING_ON,
    /// The session is up.
    BW_STATUS_ONLINE,
    /// The session is moving to another BaseApp. Entities stay, and calls are refused.
    BW_STATUS_SWITCHING,
    /// The server is being told that this client is leaving.
    BW_STATUS_LOGGING_OFF,
}

/// A client at one moment.
#[repr(C)]
pub struct BwClientInfo {
    /// Where its session stands.
    pub status: BwStatus,
    /// The entity that it plays, or 0.
    pub player: i32,
    /// The space that the player is in, or 0.
    pub space: i32,
    /// The sum of every update's `dt`.
    pub client_time: f64,
    /// The server's game time in seconds, estimated between ticks.
    pub server_time: f64,
}

/// What has crossed the link to the BaseApp.
#[repr(C)]
pub struct BwStats {
    /// The smoothed round trip in seconds, or 0 if none has been timed.
    pub round_trip: f64,
    /// The share of our packets that were lost, from 0 to 1.
    pub loss_out: f32,
    /// The share of the server's packets that were lost or late, from 0 to 1.
    pub loss_in: f32,
    /// Bytes sent, without IP headers.
    pub bytes_sent: u64,
    /// Bytes received, without IP headers.
    pub bytes_received: u64,
}

/// Makes a client that is offline. It is yours, to give to `bw_client_free`.
///
/// All of `config` is copied. Any thread may call this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_client_new(
    config: Option<&BwConfig>,
    client: Option<&mut MaybeUninit<*mut BwClient>>,
) -> BwResult {
    guard(|| {
        let out = required(client, "client")?;
        // SAFETY: The header requires valid pointers.
        let (schema, config) = unsafe { required(config, "config")?.read() }?;
        let names = names::of(schema.info());
        let connection = Connection::new(schema, config).map_err(bw_runtime::Error::Io)?;
        out.write(Box::into_raw(Box::new(BwClient {
            connection: connection.into(),
            lent_world: None.into(),
            status: Status::Offline.into(),
            wants_log_off: false.into(),
            names,
        })));
        Ok(())
    })
}

/// Takes a client back, and tells its server without waiting. NULL is ignored.
///
/// Every pointer that came from it ends here. On the client's thread, and not from a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_client_free(client: *mut BwClient) -> BwResult {
    guard(|| {
        // SAFETY: It is NULL or came from `bw_client_new`.
        if let Some(alive) = unsafe { client.as_ref() } {
            drop(alive.connection()?);
            // SAFETY: It is the caller's to give, and no update or query is using it.
            drop(unsafe { Box::from_raw(client) });
        }
        Ok(())
    })
}

/// Starts to log on. The outcome comes as an event in a later update.
///
/// `address` is a host name or an IPv4 address, with a port unless that is 20013. The strings are
/// copied. On the client's thread, and not from a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_client_log_on(
    client: Option<&BwClient>,
    address: *const c_char,
    user: *const c_char,
    password: *const c_char,
) -> BwResult {
    guard(|| {
        // SAFETY: The header requires strings that end in a zero.
        let (address, user, password) = unsafe {
            (text(address, "address")?, string(user, "user")?, string(password, "password")?)
        };
        let mut connection = required(client, "client")?.connection()?;
        let started = connection.log_on(address, user.to_bytes(), password.to_bytes());
        Ok(started.map_err(bw_runtime::Error::LogOn)?)
    })
}

/// Starts to log off, or cancels the login. Keep updating until the status is offline.
///
/// On the client's thread. From a callback, it takes effect when the update ends.
#[unsafe(no_mangle)]
pub extern "C" fn bw_client_log_off(client: Option<&BwClient>) -> BwResult {
    guard(|| {
        let client = required(client, "client")?;
        match client.connection() {
            Ok(mut connection) => connection.log_off(),
            Err(_) => client.wants_log_off.set(true),
        }
        Ok(())
    })
}

/// Runs one frame: takes what has arrived, moves entities on by `dt` seconds, and sends what is due.
/// It never blocks.
///
/// `callback` gets each event and `user`, and may be NULL. If the login has failed or the session
/// has been lost, that is an event and also this function's error, once. The client can then log on
/// again. On the client's thread, and not from a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_client_update(
    client: Option<&BwClient>,
    dt: f64,
    callback: BwEventCallback,
    user: *mut c_void,
) -> BwResult {
    guard(|| {
        let client = required(client, "client")?;
        let dt = duration(dt, "dt")?;
        let mut connection = client.connection()?;
        client.status.set(connection.status());
        let handle = |world: &World<Embedded>, id: EntityId, event: &Event<'_, Embedded>| {
            match event {
                Event::LoggedOn { .. } => client.status.set(Status::Online),
                Event::LogOnFailed(_) | Event::LoggedOff(_) => client.status.set(Status::Offline),
                _ => {}
            }
            let Some(callback) = callback else { return };
            event::convert(client, world, id, event, |event| {
                // SAFETY: The header requires a callback that takes these arguments and returns.
                client.lend(world, || unsafe { callback(user, event) });
            });
        };
        let outcome = connection.update(dt, &mut from_fn(handle));
        if client.wants_log_off.take() {
            connection.log_off();
        }
        Ok(outcome?)
    })
}

/// Sleeps until an update has something to do, or for `most` seconds. It is for a client that has
/// no frame rate of its own.
///
/// `dt` gets the seconds since the last update. On the client's thread, and not from a callback.
#[unsafe(no_mangle)]
pub extern "C" fn bw_client_wait(
    client: Option<&BwClient>,
    most: f64,
    dt: Option<&mut MaybeUninit<f64>>,
) -> BwResult {
    guard(|| {
        let out = required(dt, "dt")?;
        let waited = required(client, "client")?.connection()?.wait(duration(most, "most")?)?;
        out.write(waited.as_secs_f64());
        Ok(())
    })
}

/// Sends the queued calls and the latest moves now. On the client's thread, and not from a callback.
#[unsafe(no_mangle)]
pub extern "C" fn bw_client_flush(client: Option<&BwClient>) -> BwResult {
    guard(|| {
        required(client, "client")?.connection()?.flush();
        Ok(())
    })
}

/// Copies the client's status, player and times to `info`. On the client's thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_client_info(
    client: Option<&BwClient>,
    info: Option<&mut MaybeUninit<BwClientInfo>>,
) -> BwResult {
    guard(|| {
        let client = required(client, "client")?;
        let out = required(info, "info")?;
        let status =
            match client.connection.try_borrow().map_or(client.status.get(), |it| it.status()) {
                Status::Offline => BwStatus::BW_STATUS_OFFLINE,
                Status::LoggingOn => BwStatus::BW_STATUS_LOGGING_ON,
                Status::Online => BwStatus::BW_STATUS_ONLINE,
                Status::Switching => BwStatus::BW_STATUS_SWITCHING,
                Status::LoggingOff => BwStatus::BW_STATUS_LOGGING_OFF,
            };
        client.with_world(|world| {
            out.write(BwClientInfo {
                status,
                player: world.player().map_or(0, |player| player.id().0),
                space: world.space().0,
                client_time: world.client_time(),
                server_time: world.server_time(),
            });
            Ok(())
        })
    })
}

/// Copies the link's counts to `stats`. On the client's thread, and not from a callback.
#[unsafe(no_mangle)]
pub extern "C" fn bw_client_stats(
    client: Option<&BwClient>,
    stats: Option<&mut MaybeUninit<BwStats>>,
) -> BwResult {
    guard(|| {
        let link = required(client, "client")?.connection()?.stats();
        required(stats, "stats")?.write(BwStats {
            round_trip: link.round_trip.unwrap_or_default().as_secs_f64(),
            loss_out: link.loss_out(),
            loss_in: link.loss_in(),
            bytes_sent: link.bytes_sent,
            bytes_received: link.bytes_received,
        });
        Ok(())
    })
}

/// Copies the ids of the entities in the world to `ids`, in rising order, as far as `capacity` goes.
///
/// `count` gets how many there are in all. With a capacity of 0, `ids` may be NULL. On the client's
/// thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_client_entities(
    client: Option<&BwClient>,
    ids: *mut i32,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> BwResult {
    guard(|| {
        let out = required(count, "count")?;
        if ids.is_null() && capacity > 0 {
            return Err(bad_argument("`ids` is NULL"));
        }
        required(client, "client")?.with_world(|world| {
            for (at, entity) in world.entities().take(capacity).enumerate() {
                // SAFETY: The header requires room for `capacity` ids.
                unsafe { ids.add(at).write(entity.id().0) };
            }
            out.write(world.entities().count());
            Ok(())
        })
    })
}
