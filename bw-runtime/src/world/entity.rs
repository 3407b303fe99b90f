//! Handles to entities.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::mailbox::{HasBase, HasCell};
use super::outbox::Command;
use super::record::{Presence, Record};
use super::{Mailbox, World};
use crate::filter::{Filter, Frame, Sample};
use crate::protocol::Side;
use crate::schema::{EntityType, Schema, TypeInfo};
use crate::stream::Value;
use crate::{Direction, EntityId, Pose, SendError, SpaceId, Vector3};

/// An entity of any type. It is a cheap copy, and borrows only the [`World`].
pub struct AnyEntity<'w, S: Schema> {
    world: &'w World<S>,
    pub(super) record: &'w Record<S>,
}

impl<'w, S: Schema> AnyEntity<'w, S> {
    #[inline]
    pub(super) fn new(world: &'w World<S>, record: &'w Record<S>) -> Self {
        Self { world, record }
    }

    /// Its id.
    #[inline]
    pub fn id(self) -> EntityId {
        self.record.id
    }

    /// The world that it belongs to.
    #[inline]
    pub fn world(self) -> &'w World<S> {
        self.world
    }

    /// Its type's name, id and members.
    #[inline]
    pub fn type_info(self) -> &'w TypeInfo {
        self.world.type_info(self.record.type_id)
    }

    /// This entity with its type's own properties and mailboxes, if it is a `T`.
    #[inline]
    pub fn downcast<T: EntityType<Schema = S>>(self) -> Option<Entity<'w, T>> {
        T::of(&self.record.properties).map(|props| Entity { any: self, props })
    }

    /// Its properties, in the schema's form for any type.
    pub fn properties(self) -> &'w S::Properties {
        &self.record.properties
    }

    /// A copy of the property that has this name in the definitions.
    pub fn value(self, name: &str) -> Option<Value> {
        let members = &self.type_info().properties;
        self.value_at(members.iter().position(|member| &*member.name == name)?)
    }

    /// A copy of the property with this client index.
    pub fn value_at(self, index: usize) -> Option<Value> {
        self.world.schema.property(&self.record.properties, index).map(|part| part.to_value())
    }

    /// A copy of all its properties as a dict: the base's, then the cell's, as they are declared.
    pub fn values(self) -> Value {
        let info = self.type_info();
        let indices = info.base_properties.iter().chain(&*info.cell_properties);
        let field =
            |index: usize| Some((info.properties[index].name.clone(), self.value_at(index)?));
        Value::Dict(indices.filter_map(|&index| field(index.into())).collect())
    }

    /// Whether this client plays it.
    #[inline]
    pub fn is_player(self) -> bool {
        self.id() == self.world.player
    }

    /// Whether it has a place, is not blocked, and its vehicle, if any, is in the world too.
    pub fn is_in_world(self) -> bool {
        self.record.presence == Presence::InWorld
    }

    /// Whether this client decides how it moves.
    pub fn is_controlled(self) -> bool {
        self.record.is_controlled
    }

    /// Whether the server is streaming its moves.
    pub fn is_volatile(self) -> bool {
        self.record.is_volatile
    }

    /// The space that it is in.
    pub fn space(self) -> SpaceId {
        self.record.output().frame.space
    }

    /// The entity that it rides.
    pub fn vehicle(self) -> Option<EntityId> {
        Some(self.placement().0.vehicle).filter(|&vehicle| vehicle != EntityId::NONE)
    }

    /// Where to show it, in its space's coordinates.
    #[inline]
    pub fn pose(self) -> Pose {
        let (frame, pose) = self.placement();
        self.world.environment().world_pose(frame, pose)
    }

    /// The position of its [pose](Self::pose).
    #[inline]
    pub fn position(self) -> Vector3 {
        self.pose().position
    }

    /// The direction of its [pose](Self::pose).
    pub fn direction(self) -> Direction {
        self.pose().direction
    }

    /// Its pose relative to its vehicle, or to its space if it has none.
    pub fn local_pose(self) -> Pose {
        self.placement().1
    }

    /// Its filter's speed and heading in metres a second, or zero without a filter.
    pub fn velocity(self) -> Vector3 {
        self.record.output().velocity
    }

    /// The last move that it was given, before any smoothing.
    pub fn latest_sample(self) -> Sample {
        self.record.latest()
    }

    /// Moves an entity that this client controls: to a [`Pose`] off any vehicle, or as a
    /// [`Motion`] says. The server gets the latest move with each regular send.
    pub fn move_to(self, motion: impl Into<Motion>) -> Result<(), SendError> {
        let id = self.id();
        let motion = motion.into();
        if !self.is_controlled() {
            return Err(SendError::NotControlled);
        }
        let can_ride =
            motion.vehicle != id && (id.is_client_only() || !motion.vehicle.is_client_only());
        if !(can_ride && motion.pose.is_possible()) {
            return Err(SendError::BadMove);
        }
        self.world.outbox().set_own_move(id, motion);
        Ok(())
    }

    /// Gives it another filter, or none, until it leaves the area of interest.
    pub fn set_filter(self, filter: Option<Box<dyn Filter>>) {
        self.world.outbox().command(Command::SetFilter(self.id(), filter));
    }

    /// Keeps it out of the world, while its model loads for instance.
    ///
    /// This works only during [`Event::EnterAoi`](crate::Event::EnterAoi). The entity enters in the
    /// first update after the last copy of the blocker is dropped. Until then its methods are not
    /// called, and its properties change without events.
    pub fn block_entry(self) -> EntryBlocker {
        let token = self.world.outbox().blocker(self.id());
        EntryBlocker { _token: token }
    }

    /// The mailbox of its base or its cell, which calls methods by their index.
    #[inline]
    pub fn mailbox(self, side: Side) -> Mailbox<'w, S> {
        Mailbox::new(self, side)
    }

    /// A move that this client has just made counts at once, before the world has applied it.
    #[inline]
    fn placement(self) -> (Frame, Pose) {
        let output = self.record.output();
        match self.is_controlled().then(|| self.world.outbox().unapplied(self.id())).flatten() {
            Some(Motion { vehicle, pose, .. }) => (Frame { vehicle, ..output.frame }, pose),
            None => (output.frame, output.pose),
        }
    }
}

impl<S: Schema> Clone for AnyEntity<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Schema> Copy for AnyEntity<'_, S> {}

/// Shows the type and the id: `Monster 2401`.
impl<S: Schema> fmt::Display for AnyEntity<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{} {}", self.type_info().name, self.id()))
    }
}

impl<S: Schema> fmt::Debug for AnyEntity<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} at {} {}", self.position(), self.values())
    }
}

/// An entity of type `T`. It has all the methods of [`AnyEntity`] too.
///
/// ```
/// # bw_runtime::bw_entities!("doc-res");
/// # let world = bw_runtime::World::new(Entities);
/// for monster in world.of::<Monster>() {
///     if monster.props().health > 0 && monster.position().length() < 3.0 {
///         monster.cell().strike(3)?;
///     }
/// }
/// # Ok::<(), bw_runtime::SendError>(())
/// ```
pub struct Entity<'w, T: EntityType> {
    any: AnyEntity<'w, T::Schema>,
    props: &'w T,
}

impl<'w, T: EntityType> Entity<'w, T> {
    /// Its properties.
    #[inline]
    pub fn props(self) -> &'w T {
        self.props
    }

    /// The exposed methods of its base. Only the player's can be called.
    #[inline]
    pub fn base(self) -> T::Base<'w>
    where
        T: HasBase,
    {
        self.any.mailbox(Side::Base).into()
    }

    /// The exposed methods of its cell.
    #[inline]
    pub fn cell(self) -> T::Cell<'w>
    where
        T: HasCell,
    {
        self.any.mailbox(Side::Cell).into()
    }
}

impl<'w, T: EntityType> Deref for Entity<'w, T> {
    type Target = AnyEntity<'w, T::Schema>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.any
    }
}

impl<T: EntityType> Clone for Entity<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: EntityType> Copy for Entity<'_, T> {}

impl<T: EntityType> fmt::Display for Entity<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.any.fmt(f)
    }
}

impl<T: EntityType> fmt::Debug for Entity<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.any.fmt(f)
    }
}

/// A move that this client makes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Motion {
    /// The new pose, relative to the vehicle.
    pub pose: Pose,
    /// The entity to ride, or [`EntityId::NONE`].
    pub vehicle: EntityId,
    /// Whether the server may leave out the height when it tells other clients. They must then
    /// know the terrain.
    pub on_ground: bool,
}

impl From<Pose> for Motion {
    fn from(pose: Pose) -> Self {
        Self { pose, ..Self::default() }
    }
}

/// Holds an entity out of the world for as long as any copy lives. See [`AnyEntity::block_entry`].
#[derive(Clone, Debug)]
#[must_use = "the entity enters as soon as this is dropped"]
pub struct EntryBlocker {
    _token: Arc<()>,
}
