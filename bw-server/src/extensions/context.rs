//! All that a component can reach.

use std::any::Any;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;

use bw_runtime::SpaceId;

use super::extension::{Home, Part};
use super::manifest::Entry;
use super::registry::Body;
use super::users::Users;
use super::{Room, User, Variables};
use crate::engine::recover;
use crate::{ClientId, GameError, World};

/// What a component has asked for, to be done once it has returned.
#[derive(Clone, Copy)]
pub(super) enum Order {
    SendOut(SpaceId, ClientId),
    Close(SpaceId),
}

/// What the components of all extensions share.
#[derive(Default)]
pub(super) struct Commons {
    pub(super) users: Users,
    pub(super) orders: RefCell<VecDeque<Order>>,
}

/// What a component is given: the world, its variables, and its own extension's objects.
pub struct Context<'a> {
    /// The world.
    pub world: &'a mut World,
    pub(super) commons: &'a Commons,
    pub(super) home: &'a Home,
    pub(super) entry: &'a Entry,
    /// The components of its extension that started before it.
    pub(super) elders: &'a mut [Part],
    pub(super) room: Option<&'a Room>,
}

impl<'a> Context<'a> {
    /// The name of its extension.
    pub fn extension(&self) -> &'a str {
        &self.home.name
    }

    /// The folder of its extension. Any change in there reloads the extension.
    pub fn folder(&self) -> &'a Path {
        &self.home.folder
    }

    /// Its handle.
    pub fn handle(&self) -> &'a str {
        &self.entry.handle
    }

    /// Its variables, and those of its extension that it does not give another value.
    pub fn variables(&self) -> &'a Variables {
        &self.entry.variables
    }

    /// A connected client's user.
    pub fn user(&self, client: ClientId) -> Option<&'a User> {
        self.commons.users.connected.get(&client)
    }

    /// Its room, if it is a room's plug-in.
    pub fn room(&self) -> Option<&'a Room> {
        self.room
    }

    /// Makes a client leave its room, once this call has returned.
    pub fn send_out(&mut self, client: ClientId) {
        self.commons
            .orders
            .borrow_mut()
            .extend(self.room.map(|it| Order::SendOut(it.space(), client)));
    }

    /// Closes its room, once this call has returned.
    pub fn close_room(&mut self) {
        self.commons.orders.borrow_mut().extend(self.room.map(|it| Order::Close(it.space())));
    }

    /// Acquires an object from the factory with this handle, lends it to `work`, and releases it.
    /// Only its own extension's factories can be named.
    pub fn with_object<T: Any, R>(
        &mut self,
        handle: &str,
        work: impl FnOnce(&mut T) -> R,
    ) -> Result<R, GameError> {
        let part = self.elders.iter_mut().find(|part| part.entry.handle == handle);
        let Some(Part { body: Body::Factory(factory), .. }) = part else {
            return Err(format!("no factory {handle:?} of its extension has started").into());
        };
        let mut object = factory.acquire_any(self.world)?;
        let outcome = catch_unwind(AssertUnwindSafe(|| object.downcast_mut().map(work)));
        factory.release_any(self.world, object);
        let outcome = outcome.unwrap_or_else(|panic| resume_unwind(panic));
        outcome.ok_or_else(|| {
            format!("the factory {handle:?} makes no {}", std::any::type_name::<T>()).into()
        })
    }

    /// Runs a component's code. An error or a panic comes back with its extension and its handle.
    pub(super) fn attempt<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, GameError>,
    ) -> Result<T, GameError> {
        let outcome = catch_unwind(AssertUnwindSafe(|| work(self)));
        let outcome = outcome.unwrap_or_else(|panic| {
            Err(format!("it panicked: {}", recover(self.world, &*panic)).into())
        });
        outcome.map_err(|error| {
            format!(
                "extension {:?}, {:?} {:?}: {error}",
                self.extension(),
                self.entry.role,
                self.handle()
            )
            .into()
        })
    }

    /// The same where nobody can be given the error. Returns whether all went well.
    pub(super) fn attempt_or_log(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<(), GameError>,
    ) -> bool {
        self.attempt(work)
            .inspect_err(|error| tracing::error!(%error, "a component failed"))
            .is_ok()
    }
}
