#![doc = include_str!("../README.md")]

mod components;
mod frame;
mod messages;
mod update;

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_state::app::{AppExtStates, StatesPlugin};
use bevy_state::state::States;
use bevy_time::TimePlugin;
use bw_runtime::support::Generated;
use bw_runtime::{Config, Connection, EntityId, Status};

pub use self::components::{BwEntity, Controlled, OnGround, Player, Props};
pub use self::frame::{to_bevy, to_bigworld, to_pose, to_transform};
pub use self::messages::{ClientCall, SessionEvent};
use self::update::Spawned;

/// Keeps a game's entities in the app. `S` is the `Entities` of `bw_entities!`.
///
/// Add it after Bevy's own plugins. It adds those for time and states if they are missing.
pub struct BigWorldPlugin<S>(PhantomData<S>);

impl<S> Default for BigWorldPlugin<S> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<S: Generated> Plugin for BigWorldPlugin<S> {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<StatesPlugin>() {
            app.add_plugins(StatesPlugin);
        }
        if !app.is_plugin_added::<TimePlugin>() {
            app.add_plugins(TimePlugin);
        }
        app.init_state::<ConnectionState>()
            .init_resource::<Spawned>()
            .add_message::<ClientCall<S>>()
            .add_message::<SessionEvent>()
            .add_systems(PreUpdate, update::run::<S>.in_set(BigWorldSystems));
    }
}

/// The plugin's system, in `PreUpdate`. It sends the last frame's moves and applies what has arrived.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct BigWorldSystems;

/// Where the session stands.
#[derive(States, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ConnectionState {
    /// There is no session.
    #[default]
    Offline,
    /// A login is under way.
    LoggingOn,
    /// The session is up. It stays so during a move to another BaseApp, when calls are refused.
    Online,
    /// The server is being told that this client is leaving.
    LoggingOff,
}

impl From<Status> for ConnectionState {
    fn from(status: Status) -> Self {
        match status {
            Status::Offline => Self::Offline,
            Status::LoggingOn => Self::LoggingOn,
            Status::Online | Status::Switching => Self::Online,
            Status::LoggingOff => Self::LoggingOff,
        }
    }
}

/// The [`Connection`], as a resource. Insert one to connect, and remove it to despawn its entities.
///
/// A shared `Res` is enough to call a mailbox, so any system can, in parallel with others.
#[derive(Resource)]
pub struct BigWorld<S: Generated> {
    connection: Connection<S>,
    /// Whether the plugin has yet to see it. Bevy does not tell a replaced resource from a changed one.
    is_new: bool,
}

impl<S: Generated> BigWorld<S> {
    /// A client that is offline.
    pub fn new(schema: S, config: Config) -> std::io::Result<Self> {
        Ok(Self { connection: Connection::new(schema, config)?, is_new: true })
    }
}

impl<S: Generated> Deref for BigWorld<S> {
    type Target = Connection<S>;

    fn deref(&self) -> &Connection<S> {
        &self.connection
    }
}

impl<S: Generated> DerefMut for BigWorld<S> {
    fn deref_mut(&mut self) -> &mut Connection<S> {
        &mut self.connection
    }
}

/// Finds Bevy's entity for an id of the server's, such as a method's argument.
#[derive(bevy_ecs::system::SystemParam)]
pub struct BwEntities<'w>(Res<'w, Spawned>);

impl BwEntities<'_> {
    /// The entity with this id, if it is in the world or is the player.
    pub fn get(&self, id: impl Into<EntityId>) -> Option<Entity> {
        self.0.get(id.into())
    }
}
