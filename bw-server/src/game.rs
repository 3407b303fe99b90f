//! What a game implements, and what it is told.

use std::any::Any;
use std::marker::PhantomData;
use std::net::SocketAddrV4;

use bw_runtime::stream::DecodeError;
use bw_runtime::{BStr, EntityId, Motion};

use crate::{
    ClientId, Departure, EntityKind, GameError, Migrations, Refusal, Request, SaveId, World,
};

/// A game's rules. All of them run on the tick thread, one at a time.
///
/// A panic in a method that is about one client drops that client, and the server goes on. Every
/// panic is logged, and counted in [`ServerStats::panics`](crate::ServerStats::panics).
///
/// The [crate](crate) has an example.
pub trait Game {
    /// The changes to the definitions that its saves cannot follow by themselves. The server asks
    /// once, before [`Self::on_start`].
    fn migrations(&self) -> Migrations {
        Migrations::new()
    }

    /// The server is about to take its first login. After an error it does not start.
    fn on_start(&mut self, _world: &mut World) -> Result<(), GameError> {
        Ok(())
    }

    /// Decides whether to let in a login whose password has been checked.
    fn admit(&mut self, _world: &mut World, _applicant: &mut Applicant<'_>) -> Result<(), Refusal> {
        Ok(())
    }

    /// A client is ready for its player: create one and [give it the client].
    /// After an error the client is dropped.
    ///
    /// [give it the client]: crate::EntityMut::give_client
    fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError>;

    /// A client has called an exposed method that it is allowed to call. Pass it to the generated `server::dispatch`.
    /// A client whose arguments cannot be read is dropped.
    fn on_call(&mut self, world: &mut World, request: &Request<'_>) -> Result<(), DecodeError>;

    /// Whether a client may move an entity that it controls. If not, it is put back.
    fn allows_move(&mut self, _world: &World, _entity: EntityId, _motion: &Motion) -> bool {
        true
    }

    /// Runs once a tick, after the callbacks of timers, moves and triggers, and before clients are told what has changed.
    fn on_tick(&mut self, _world: &mut World) {}

    /// A client that had connected is gone. After this, every entity that has been its player or
    /// was loaded for it is saved and destroyed, unless it is
    /// [released](crate::EntityMut::release) or [lingers](crate::EntityMut::linger).
    fn on_disconnect(&mut self, _world: &mut World, _client: ClientId, _reason: &Departure) {}

    /// This save, and all that were made before it, will survive a crash.
    fn on_saved(&mut self, _world: &mut World, _save: SaveId) {}

    /// The server is stopping. Its clients are gone, and the last save is still to come.
    fn on_stop(&mut self, _world: &mut World) {}

    /// Runs the next controller's callback, for the wrappers that have work to do around it.
    #[doc(hidden)]
    fn run_callback(&mut self, world: &mut World) {
        world.run_callback();
    }
}

/// Someone who is logging in.
pub struct Applicant<'a> {
    /// The account's name.
    pub name: &'a str,
    /// The password that was given.
    pub password: &'a BStr,
    /// Where the login came from.
    pub address: SocketAddrV4,
    /// Whether it has no account, and is not signing up for one.
    pub is_guest: bool,
    /// Anything that the game wants to [find again](crate::ClientRef::attachment) on the client.
    pub attachment: Option<Box<dyn Any + Send>>,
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

/// What the handler of a request is given.
pub fn new_call<'a, T>(world: &'a mut World, request: &Request<'_>) -> Call<'a, T> {
    let Request { client, caller, target, .. } = *request;
    Call { world, client, caller, target, kind: PhantomData }
}

impl<T: EntityKind> Call<'_, T> {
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
