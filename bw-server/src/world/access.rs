//! Creating, finding and destroying entities.

use bw_runtime::{EntityId, SpaceId, Vector3};

use super::World;
use super::editor::Editor;
use super::entity::{EntityMut, EntityRef};
use super::untyped::Lifecycle;
use crate::{EntityKind, State};

impl World {
    /// Makes an entity, which is nowhere until it is [placed](EntityMut::place).
    ///
    /// # Panics
    ///
    /// If a property takes more than 16 MiB. A later change that would make one that large panics
    /// too, and changes nothing.
    pub fn create<T: EntityKind>(&mut self, properties: T) -> T::Mut<'_> {
        Editor::new(self.create_any(Box::new(properties))).into()
    }

    /// Makes an entity whose type is known only at run time. It is nowhere until it is
    /// [placed](EntityMut::place).
    ///
    /// # Panics
    ///
    /// If a property takes more than 16 MiB.
    pub fn create_any(&mut self, state: Box<dyn State>) -> EntityMut<'_> {
        let slot = self.entities.insert(state, &self.definitions);
        self.on_rollback(move |world| world.entities.remove(slot));
        self.observe(Lifecycle::Created(self.entities.headers[slot].id));
        EntityMut::new(self, slot)
    }

    /// Saves an entity if it is bound to a save, and ends it. Calls that it has made are still
    /// delivered. A client whose player it is gets disconnected.
    pub fn destroy(&mut self, id: impl Into<EntityId>) {
        let id = id.into();
        if self.slot_of(id).is_some() {
            self.observe_destruction(id);
            self.destroy_unobserved(id);
        }
    }

    pub(super) fn destroy_unobserved(&mut self, id: EntityId) {
        let Some(slot) = self.slot_of(id) else { return };
        self.entities.record_mut(slot).is_doomed = true;
        self.on_rollback(move |world| world.entities.record_mut(slot).is_doomed = false);
        EntityMut::new(self, slot).apply(Self::remove_entity);
    }

    /// An entity's properties, if it is a `T`.
    pub fn get<T: State>(&self, id: impl Into<EntityId>) -> Option<&T> {
        self.entity(id)?.props()
    }

    /// An entity with its setters and mailboxes, if it is a `T`.
    pub fn get_mut<T: EntityKind>(&mut self, id: impl Into<EntityId>) -> Option<T::Mut<'_>> {
        let id = id.into();
        self.get::<T>(id)?;
        Some(Editor::new(self.entity_mut(id)?).into())
    }

    /// An entity of any type.
    pub fn entity(&self, id: impl Into<EntityId>) -> Option<EntityRef<'_>> {
        Some(EntityRef::new(self, self.slot_of(id.into())?))
    }

    /// An entity of any type, to move or to give to a client.
    pub fn entity_mut(&mut self, id: impl Into<EntityId>) -> Option<EntityMut<'_>> {
        let slot = self.slot_of(id.into())?;
        Some(EntityMut::new(self, slot))
    }

    /// Every entity.
    pub fn entities(&self) -> impl Iterator<Item = EntityRef<'_>> {
        self.entities
            .live()
            .filter(|&slot| self.is_usable(slot))
            .map(|slot| EntityRef::new(self, slot))
    }

    /// Every entity that is a `T`, with its properties.
    pub fn of<T: State>(&self) -> impl Iterator<Item = (EntityRef<'_>, &T)> {
        self.entities().filter_map(|entity| Some((entity, entity.props()?)))
    }

    /// The entities within `radius` of a point, ignoring height.
    pub fn near(&self, space: SpaceId, point: Vector3, radius: f32) -> Vec<EntityRef<'_>> {
        let mut found = Vec::new();
        if let Some(space) = self.spaces.get(space) {
            space.grid.visit(point, radius, |slot| {
                if self.entities.headers[slot].distance_squared(point) <= radius * radius
                    && self.is_usable(slot)
                {
                    found.push(EntityRef::new(self, slot));
                }
            });
        }
        found.sort_unstable_by_key(|entity| entity.id());
        found
    }

    /// Ends a space. Players in it are left nowhere, and all other entities in it are destroyed.
    pub fn destroy_space(&mut self, space: SpaceId) {
        if self.observer.is_some() {
            let entities =
                self.spaces.entities_in(space).into_iter().map(|slot| EntityRef::new(self, slot));
            for id in Vec::from_iter(entities.filter(|it| it.client().is_none()).map(|it| it.id()))
            {
                self.destroy(id);
            }
        }
        self.at_commit(move |world| {
            world.recorders.stop(space, &world.entities);
            for slot in world.spaces.entities_in(space) {
                match world.entities.record(slot).client {
                    Some(_) => world.unplace(slot),
                    None => world.remove_entity(slot),
                }
            }
            world.spaces.remove(space);
        });
    }

    /// The slot of an entity that the game may still use.
    #[inline]
    fn slot_of(&self, id: EntityId) -> Option<usize> {
        self.entities.find(id).filter(|&slot| self.is_usable(slot))
    }

    #[inline]
    fn is_usable(&self, slot: usize) -> bool {
        self.journal.is_none() || !self.entities.record(slot).is_doomed
    }

    fn remove_entity(&mut self, slot: usize) {
        self.clients.disconnect_player(slot, &mut self.entities);
        self.unplace(slot);
        self.save(slot);
        self.saves.unbind(slot);
        self.controllers.remove_all_of(slot);
        self.groups.remove_entity(self.entities.headers[slot].id);
        self.speed_limits.remove(&slot);
        self.manual_aois.remove(&slot);
        self.entities.remove(slot);
    }
}
