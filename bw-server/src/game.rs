//! What a game implements, and what it is told.

use std::any::Any;
use std::error::Error;
use std::marker::PhantomData;
use std::net::SocketAddrV4;
use std::{fmt, io};

use bw_runtime::login::LoginStatus;
use bw_runtime::protocol::Side;
use bw_runtime::stream::{DecodeError, Reader};
use bw_runtime::{BStr, EntityId, Motion};

use crate::{ClientId, EntityKind, SaveId, World};

/// Any error of a game's own.
pub type GameError = Box<dyn Error + Send + Sync>;

/// A game's rules. All of them run on the tick thread, one at a time.
///
/// A panic in a method that is about one client drops that client, and the server goes on. Every
/// panic is logged, and counted in [`ServerStats::panics`](crate::ServerStats::panics).
pub trait Game {
    /// The server is about to take its first login. After an error it does not start.
    fn on_start(&mut self, _world: &mut World) -> Result<(), GameError> {
        Ok(())
    }

    /// The last word on a login whose password has been checked.
    fn admit(&mut self, _world: &mut World, _applicant: &mut Applicant<'_>) -> Result<(), Refusal> {
        Ok(())
    }

    /// A client is ready for its player: create one and [give it the client].
    /// After an error the client is dropped.
    ///
    /// [give it the client]: crate::EntityMut::give_client
    fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError>;

    /// A client has made a call that it may make. Pass it to the generated `server::dispatch`.
    /// A client whose arguments cannot be read is dropped.
    fn on_call(&mut self, world: &mut World, request: &Request<'_>) -> Result<(), DecodeError>;

    /// Whether a client may move an entity that it controls. If not, it is put back.
    fn allows_move(&mut self, _world: &World, _entity: EntityId, _motion: &Motion) -> bool {
        true
    }

    /// Runs once a tick, before clients are told what has changed.
    fn on_tick(&mut self, _world: &mut World) {}

    /// A client that had connected is gone. After this, every entity that has been its player or
    /// was loaded for it is saved and destroyed, unless it is
    /// [released](crate::EntityMut::release).
    fn on_disconnect(&mut self, _world: &mut World, _client: ClientId, _reason: &Departure) {}

    /// This save, and all that were made before it, will survive a crash.
    fn on_saved(&mut self, _world: &mut World, _save: SaveId) {}

    /// The server is stopping. Its clients are gone, and the last save is still to come.
    fn on_stop(&mut self, _world: &mut World) {}
}

/// Someone who is logging in.
pub struct Applicant<'a> {
    /// The account's name.
    pub name: &'a str,
    /// The password that was given.
    pub password: &'a BStr,
    /// Where the login came from.
    pub address: SocketAddrV4,
    /// Whether there is no such account.
    pub is_guest: bool,
    /// Anything that the game wants to [find again](crate::ClientRef::attachment) on the client.
    pub attachment: Option<Box<dyn Any + Send>>,
}

/// A login's refusal, as the client is told it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The reason as a number.
    pub status: LoginStatus,
    /// Words for the user. They travel in the clear, and at most 200 bytes of them.
    pub message: String,
}

impl Refusal {
    /// A refusal for a reason of the game's own.
    pub fn because(message: impl Into<String>) -> Self {
        Self { status: LoginStatus::CUSTOM_DEFINED_ERROR, message: message.into() }
    }
}

impl From<LoginStatus> for Refusal {
    fn from(status: LoginStatus) -> Self {
        Self { status, message: String::new() }
    }
}

/// Why a client is gone.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Departure {
    /// It logged off, or closed its stream.
    LoggedOff,
    /// It was silent for the time-out.
    TimedOut,
    /// Its stream was reset, or failed in this way.
    Lost(io::ErrorKind),
    /// It was heard, but a packet did not get through to it for the time-out. Its path may carry
    /// less than the [MTU](crate::Config::mtu).
    Stalled,
    /// Its account has logged in again, and the new session takes over.
    Replaced,
    /// The game [disconnected](World::disconnect) it, or destroyed its player.
    Dismissed,
    /// It did not take what it was sent fast enough.
    TooSlow,
    /// It sent more than its limits allow, or made the server send more.
    Flooding,
    /// It sent something that no client sends. The text says what.
    Broken(String),
    /// The game failed or panicked on its account. The text says how.
    GameFailed(String),
    /// The server is stopping.
    Shutdown,
}

impl Departure {
    /// Whether the client, the game or the operator chose it.
    pub fn is_orderly(&self) -> bool {
        matches!(self, Self::LoggedOff | Self::Replaced | Self::Dismissed | Self::Shutdown)
    }
}

impl fmt::Display for Departure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::LoggedOff => "logged off",
            Self::TimedOut => "timed out",
            Self::Lost(kind) => return write!(f, "lost its connection: {kind}"),
            Self::Stalled => "a packet did not get through; the path's MTU may be too small",
            Self::Replaced => "logged in again",
            Self::Dismissed => "dismissed by the game",
            Self::TooSlow => "fell too far behind",
            Self::Flooding => "sent too much",
            Self::Broken(what) => return write!(f, "broke the protocol: {what}"),
            Self::GameFailed(how) => return write!(f, "the game failed: {}", how.escape_debug()),
            Self::Shutdown => "the server is stopping",
        })
    }
}

/// A call that has passed the server's checks, with its arguments still as bytes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Request<'a> {
    /// Who made it.
    pub client: ClientId,
    /// That client's player.
    pub caller: EntityId,
    /// The entity whose method it is: the caller, or one in its view.
    pub target: EntityId,
    /// The target's place in [`Definitions::kinds`](crate::Definitions::kinds).
    pub kind: usize,
    /// Which half of the target it is for.
    pub side: Side,
    /// The method's exposed index.
    pub index: usize,
    /// The arguments.
    pub args: &'a [u8],
}

impl<'a> Request<'a> {
    /// A reader of the arguments.
    pub fn reader(&self) -> Reader<'a> {
        Reader::new(self.args)
    }
}

/// What the handler of an exposed method of a `T` is given.
pub struct Call<'a, T> {
    /// The world.
    pub world: &'a mut World,
    /// Who made the call.
    pub client: ClientId,
    /// That client's player.
    pub caller: EntityId,
    /// The entity whose method it is.
    pub target: EntityId,
    kind: PhantomData<T>,
}

impl<'a, T: EntityKind> Call<'a, T> {
    #[doc(hidden)]
    pub fn new(
        world: &'a mut World,
        &Request { client, caller, target, .. }: &Request<'_>,
    ) -> Self {
        Self { world, client, caller, target, kind: PhantomData }
    }

    /// The target's properties.
    ///
    /// # Panics
    ///
    /// If the handler has destroyed the target.
    pub fn props(&self) -> &T {
        self.world.get(self.target).expect("the target has been destroyed")
    }

    /// The target, to change or to call its clients.
    ///
    /// # Panics
    ///
    /// If the handler has destroyed the target.
    pub fn entity(&mut self) -> T::Mut<'_> {
        self.world.get_mut::<T>(self.target).expect("the target has been destroyed")
    }
}
