//! Handles to an entity of any type.

use std::any::Any;
use std::fmt;

use bw_runtime::{EntityId, Motion, Pose, SpaceId, Vector3};

use super::World;
use super::client_id::ClientId;
use super::entities::{Header, Record};
use crate::{Kind, State};

/// An entity, to look at.
#[derive(Clone, Copy)]
pub struct EntityRef<'w> {
    world: &'w World,
    slot: usize,
}

impl<'w> EntityRef<'w> {
    pub(super) fn new(world: &'w World, slot: usize) -> Self {
        Self { world, slot }
    }

    /// Its id.
    pub fn id(self) -> EntityId {
        self.header().id
    }

    /// Its type.
    pub fn kind(self) -> &'w Kind {
        self.header().kind(&self.world.definitions)
    }

    /// Its properties, if it is a `T`.
    pub fn props<T: State>(self) -> Option<&'w T> {
        (&*self.world.entities.record(self.slot).state as &dyn Any).downcast_ref()
    }

    /// The space that it is in.
    pub fn space(self) -> Option<SpaceId> {
        Some(self.header().space).filter(|&space| space != SpaceId::NONE)
    }

    /// Where it is, in its space's coordinates.
    pub fn pose(self) -> Pose {
        self.world.entities.world_pose(self.slot)
    }

    /// The position of its [pose](Self::pose).
    pub fn position(self) -> Vector3 {
        self.pose().position
    }

    /// Its pose on its vehicle, the vehicle, and whether it is on the ground.
    pub fn motion(self) -> Motion {
        self.header().motion()
    }

    /// The client that plays it.
    pub fn client(self) -> Option<ClientId> {
        self.world.entities.record(self.slot).client
    }

    /// The client that moves it.
    pub fn controller(self) -> Option<ClientId> {
        self.header().controller.filter(|&client| self.world.clients.get(client).is_some())
    }

    pub(super) fn record(self) -> &'w Record {
        self.world.entities.record(self.slot)
    }

    pub(super) fn header(self) -> &'w Header {
        &self.world.entities.headers[self.slot]
    }
}

impl fmt::Debug for EntityRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind().name, self.id())
    }
}

/// An entity, to move or to give to a client. A generated `Mut` has these methods too.
pub struct EntityMut<'w> {
    pub(super) world: &'w mut World,
    pub(super) slot: usize,
}

impl<'w> EntityMut<'w> {
    pub(super) fn new(world: &'w mut World, slot: usize) -> Self {
        Self { world, slot }
    }

    /// This entity, to look at.
    pub fn view(&self) -> EntityRef<'_> {
        EntityRef::new(self.world, self.slot)
    }

    /// Its id.
    pub fn id(&self) -> EntityId {
        self.view().id()
    }

    /// Where it is, in its space's coordinates.
    pub fn pose(&self) -> Pose {
        self.view().pose()
    }

    /// Puts it in a space, or takes it to another.
    ///
    /// # Panics
    ///
    /// If there is no such space, or the pose is not [possible](Pose::is_possible).
    pub fn place(&mut self, space: SpaceId, pose: Pose) -> &mut Self {
        assert!(pose.is_possible(), "an entity cannot be at {pose:?}");
        assert!(self.world.spaces.get(space).is_some(), "there is no space {space}");
        self.apply(move |world, slot| world.place(slot, space, pose))
    }

    /// Takes it out of its space. Its client, if it has one, keeps only its base.
    pub fn unplace(&mut self) -> &mut Self {
        self.apply(World::unplace)
    }

    /// Moves it smoothly: to a [`Pose`] off any vehicle, or as a [`Motion`] says. A client that
    /// controls it is overruled.
    ///
    /// # Panics
    ///
    /// If it is in no space, the pose is not possible, or the vehicle is not in its space.
    pub fn move_to(&mut self, motion: impl Into<Motion>) -> &mut Self {
        self.make_move(motion.into(), World::move_overruling)
    }

    /// Moves it within its space, so that clients show it there at once. A client that controls it
    /// is overruled.
    ///
    /// # Panics
    ///
    /// If it is in no space, the pose is not possible, or the vehicle is not in its space.
    pub fn teleport(&mut self, motion: impl Into<Motion>) -> &mut Self {
        self.make_move(motion.into(), World::teleport)
    }

    /// Makes it a client's player, and lets that client move it.
    ///
    /// The client's previous player stays, with no client, until the client leaves. A client that
    /// played this entity until now is disconnected. If `client` is gone, nothing happens.
    ///
    /// # Panics
    ///
    /// If its type is for the server only.
    pub fn give_client(&mut self, client: ClientId) -> &mut Self {
        let kind = self.view().kind();
        assert!(kind.type_id.is_some(), "no client can play a {}", kind.name);
        self.apply(move |world, slot| world.give_client(slot, client))
    }

    /// Keeps it alive when its client leaves. Otherwise an entity is destroyed with the client that
    /// has played it, or for which it was loaded.
    pub fn release(&mut self) -> &mut Self {
        self.apply(|world, slot| world.entities.record_mut(slot).owner = None)
    }

    /// Says which client moves it, whenever that client can see it. With `None` the server does.
    pub fn control_by(&mut self, client: Option<ClientId>) -> &mut Self {
        self.apply(move |world, slot| world.set_controller(slot, client))
    }

    /// Has the client that plays it see another entity of its space, however far away that is. This
    /// is the only way to see a type that has `IsManualAoI`.
    pub fn add_to_aoi(&mut self, other: impl Into<EntityId>) -> &mut Self {
        let other = other.into();
        self.apply(move |world, slot| {
            world.manual_aois.entry(slot).or_default().insert(other);
        })
    }

    /// Undoes [`Self::add_to_aoi`].
    pub fn remove_from_aoi(&mut self, other: impl Into<EntityId>) -> &mut Self {
        let other = other.into();
        self.apply(move |world, slot| {
            world.manual_aois.entry(slot).or_default().remove(&other);
        })
    }

    /// In a transaction, the space that it will be in is known only at the commit. A move that
    /// cannot be made then is left out.
    #[track_caller]
    #[inline]
    fn make_move(&mut self, motion: Motion, make: fn(&mut World, usize, Motion)) -> &mut Self {
        let can_move = move |world: &World, slot: usize| {
            world.entities.headers[slot].space != SpaceId::NONE
                && world.entities.can_move(slot, &motion)
        };
        let is_possible = match self.world.journal {
            None => can_move(self.world, self.slot),
            Some(_) => motion.pose.is_possible(),
        };
        assert!(is_possible, "{:?} cannot make the move {motion:?}", self.view());
        self.apply(move |world, slot| {
            if can_move(world, slot) {
                make(world, slot, motion);
            }
        })
    }
}
