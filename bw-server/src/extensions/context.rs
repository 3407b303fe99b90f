//! All that a component can reach.

use std::any::{Any, type_name};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;

use bw_runtime::SpaceId;

use super::declaration::Declaration;
use super::room::Room;
use super::user::{User, Users};
use super::variables::Variables;
use crate::engine::recover;
use crate::modules::Module;
use crate::{ClientId, GameError, World};

/// What a component has asked for, to be done once it has returned.
#[derive(Clone, Copy)]
pub(super) enum RoomCommand {
    SendOut(SpaceId, ClientId),
    Close(SpaceId),
}

/// What the components of all extensions share.
#[derive(Default)]
pub(super) struct Shared {
    pub(super) users: Users,
    pub(super) room_commands: RefCell<VecDeque<RoomCommand>>,
}

/// An object factory, with the type of its objects erased.
pub(super) trait AnyFactory {
    fn acquire_any(&mut self, world: &mut World) -> Result<Box<dyn Any>, GameError>;
    fn release_any(&mut self, world: &mut World, object: Box<dyn Any>);
}

/// Components among which a factory can be found by its handle.
pub(super) trait Factories {
    fn find(&mut self, handle: &str) -> Option<&mut dyn AnyFactory>;
}

/// What a component is given: the world, its variables, and its own extension's objects.
pub struct Context<'a> {
    /// The world.
    pub world: &'a mut World,
    pub(super) shared: &'a Shared,
    pub(super) extension: &'a str,
    pub(super) folder: &'a Path,
    pub(super) declaration: &'a Declaration,
    /// The components of its extension that started before it.
    pub(super) factories: &'a mut dyn Factories,
    pub(super) room: Option<&'a Room>,
}

impl<'a> Context<'a> {
    /// The name of its extension.
    pub fn extension(&self) -> &'a str {
        self.extension
    }

    /// The folder of its extension. Any change in there reloads the extension.
    pub fn folder(&self) -> &'a Path {
        self.folder
    }

    /// Its handle.
    pub fn handle(&self) -> &'a str {
        &self.declaration.handle
    }

    /// Its variables, and those of its extension that it does not give another value.
    pub fn variables(&self) -> &'a Variables {
        &self.declaration.variables
    }

    /// A connected client's user.
    pub fn user(&self, client: ClientId) -> Option<&'a User> {
        self.shared.users.connected.get(&client)
    }

    /// Its room, if it is a room's plug-in.
    pub fn room(&self) -> Option<&'a Room> {
        self.room
    }

    /// Makes a client leave its room, once this call has returned.
    pub fn send_out(&mut self, client: ClientId) {
        if let Some(room) = self.room {
            self.shared
                .room_commands
                .borrow_mut()
                .push_back(RoomCommand::SendOut(room.space, client));
        }
    }

    /// Closes its room, once this call has returned.
    pub fn close_room(&mut self) {
        if let Some(room) = self.room {
            self.shared.room_commands.borrow_mut().push_back(RoomCommand::Close(room.space));
        }
    }

    /// Acquires an object from the factory with this handle, lends it to `work`, and releases it.
    /// Only its own extension's factories can be named.
    pub fn with_object<T: Any, R>(
        &mut self,
        handle: &str,
        work: impl FnOnce(&mut T) -> R,
    ) -> Result<R, GameError> {
        let Some(factory) = self.factories.find(handle) else {
            return Err(format!("no factory {handle:?} of its extension has started").into());
        };
        let mut object = factory.acquire_any(self.world)?;
        let outcome = catch_unwind(AssertUnwindSafe(|| object.downcast_mut().map(work)));
        factory.release_any(self.world, object);
        match outcome {
            Ok(Some(result)) => Ok(result),
            Ok(None) => Err(format!("the factory {handle:?} makes no {}", type_name::<T>()).into()),
            Err(panic) => resume_unwind(panic),
        }
    }

    /// Runs a component's code. An error or a panic comes back with its extension and its handle.
    pub(super) fn run<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, GameError>,
    ) -> Result<T, GameError> {
        let cause = match catch_unwind(AssertUnwindSafe(|| work(self))) {
            Ok(Ok(result)) => return Ok(result),
            Ok(Err(error)) => error.to_string(),
            Err(panic) => format!("it panicked: {}", recover(self.world, &*panic)),
        };
        let Declaration { role, handle, .. } = self.declaration;
        Err(format!("extension {:?}, {role:?} {handle:?}: {cause}", self.extension).into())
    }

    /// Runs a component's code, and logs an error or a panic. Returns whether all went well.
    pub(super) fn run_or_log(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<(), GameError>,
    ) -> bool {
        let Err(error) = self.run(work) else { return true };
        tracing::error!(%error, "a component failed");
        self.world.modules.note_error(Module::Extension(self.extension.into()), error.to_string());
        false
    }
}
