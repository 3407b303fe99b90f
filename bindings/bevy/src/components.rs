//! What the plugin puts on entities.

use std::ops::Deref;

use bevy_ecs::prelude::*;
use bw_runtime::EntityId;

/// An entity of the server's. It is spawned while it is in the world or is the player, and has a
/// `Transform` while it is in the world.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct BwEntity(pub EntityId);

/// The properties of an entity of type `T`. Filter by `Changed<Props<T>>` to hear of changes.
#[derive(Component, Clone, Debug)]
pub struct Props<T: Send + Sync + 'static>(pub(crate) T);

impl<T: Send + Sync + 'static> Deref for Props<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Marks the entity that this client plays.
#[derive(Component, Clone, Copy, Debug)]
pub struct Player;

/// Marks an entity that this client moves. Change its `Transform`, and the server is told.
#[derive(Component, Clone, Copy, Debug)]
pub struct Controlled;

/// Put it on a controlled entity to let the server leave out its height for other clients, which
/// must then know the terrain.
#[derive(Component, Clone, Copy, Debug)]
pub struct OnGround;
