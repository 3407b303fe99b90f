//! [`Extensions`] itself. `plugins`, `streams`, `user_handlers` and `reloading` have its other methods.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use bw_runtime::SpaceId;

use super::components::AnyComponent;
use super::context::{Context, Shared};
use super::deployer::Deployer;
use super::extension::{Extension, Instance};
use super::registry::Registry;
use super::room::Room;
use super::scanner::Scanner;
use super::user::User;
use crate::watcher::Watcher;
use crate::{ClientId, World};

/// A game's extensions, rooms and users. The [module](super) has an example.
pub struct Extensions {
    pub(super) deployer: Deployer,
    pub(super) watcher: Watcher<Scanner>,
    /// By name, which is also the order in which they start and their handlers run.
    pub(super) extensions: BTreeMap<String, Extension>,
    pub(super) rooms: BTreeMap<SpaceId, OpenRoom>,
    pub(super) shared: Shared,
    /// What the host has yet to be told.
    pub(super) room_events: VecDeque<RoomEvent>,
}

pub(super) struct OpenRoom {
    pub(super) room: Room,
    pub(super) plugins: Vec<RoomPlugin>,
}

pub(super) struct RoomPlugin {
    /// The name of its extension.
    pub(super) extension: String,
    pub(super) instance: Instance,
}

pub(super) enum RoomEvent {
    Left(ClientId),
    /// The space ends only after the host has had its chance to move the players out of it.
    Closed(SpaceId),
}

impl Extensions {
    /// Each folder in `folder` will be one extension, named as that folder is. Nothing is read
    /// until the server starts.
    pub fn new(registry: Registry, folder: impl Into<PathBuf>) -> Self {
        let deployer = Deployer { root: folder.into(), registry };
        Self {
            watcher: Watcher::new(Scanner::new(deployer.clone())),
            deployer,
            extensions: BTreeMap::new(),
            rooms: BTreeMap::new(),
            shared: Shared::default(),
            room_events: VecDeque::new(),
        }
    }

    /// Whether the extension with this name is running.
    pub fn is_running(&self, name: &str) -> bool {
        self.extensions.get(name).is_some_and(Extension::is_running)
    }

    /// A connected client's user.
    pub fn user(&self, client: ClientId) -> Option<&User> {
        self.shared.users.connected.get(&client)
    }

    /// Every open room.
    pub fn rooms(&self) -> impl Iterator<Item = &Room> {
        self.rooms.values().map(|open| &open.room)
    }

    /// Visits the components of all extensions in order, until `visit` fails.
    pub(super) fn try_visit<E>(
        &mut self,
        world: &mut World,
        mut visit: impl FnMut(&mut AnyComponent, &mut Context<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        for extension in self.extensions.values_mut() {
            for index in 0..extension.component_count() {
                extension.with_component(index, world, &self.shared, &mut visit)?;
            }
        }
        Ok(())
    }

    /// Visits the components of all extensions in order.
    pub(super) fn visit(
        &mut self,
        world: &mut World,
        mut visit: impl FnMut(&mut AnyComponent, &mut Context<'_>),
    ) {
        for extension in self.extensions.values_mut() {
            for index in 0..extension.component_count() {
                extension.with_component(index, world, &self.shared, &mut visit);
            }
        }
    }
}
