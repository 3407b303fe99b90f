//! Creating, loading, finding and destroying entities.

use bw_runtime::{EntityId, SpaceId, Vector3};

use super::World;
use super::client_id::ClientId;
use super::editor::Editor;
use super::entity::{EntityMut, EntityRef};
use super::saves::SaveError;
use crate::backend::{SERVER_ACCOUNT, Save};
use crate::{EntityKind, State};

impl World {
    /// Makes an entity, which is nowhere until it is [placed](EntityMut::place).
    ///
    /// # Panics
    ///
    /// If a property takes more than 16 MiB. So does any change that would make it, and then
    /// nothing is changed.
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
        EntityMut::new(self, slot)
    }

    /// Makes an entity from the save called `name`, or from `fresh` alone if there is none yet.
    ///
    /// From then on its `Persistent` properties are saved under that name: at intervals, when it
    /// is destroyed, and when the server stops. Properties that the save lacks are as in `fresh`.
    /// Each account has its own saves, and so has the server, for `None`. A guest's entity is
    /// never saved. An entity that is loaded for a client is destroyed when that client leaves,
    /// unless it is [released](EntityMut::release).
    pub fn load<T: EntityKind>(
        &mut self,
        owner: Option<ClientId>,
        name: &str,
        fresh: T,
    ) -> Result<T::Mut<'_>, SaveError> {
        Ok(Editor::new(self.load_any(owner, name, Box::new(fresh))?).into())
    }

    /// Makes an entity whose type is known only at run time from the save called `name`, or from
    /// `state` alone if there is none yet. [`Self::load`] says when it is saved and destroyed.
    pub fn load_any(
        &mut self,
        owner: Option<ClientId>,
        name: &str,
        state: Box<dyn State>,
    ) -> Result<EntityMut<'_>, SaveError> {
        let slot = match self.account_of(owner)?.map(str::to_owned) {
            Some(account) => {
                self.saves.load(account, name, state, &mut self.entities, &self.definitions)?
            }
            None => self.entities.insert(state, &self.definitions),
        };
        // Left behind by a handler that fails, it would keep its save from every later login.
        if let Some(client) = owner.and_then(|id| self.clients.get_mut(id)) {
            client.own(slot, &mut self.entities);
        }
        Ok(EntityMut::new(self, slot))
    }

    /// The saves of a client's account, or for `None` of the server, as they were last made.
    pub fn saves(&self, owner: Option<ClientId>) -> impl Iterator<Item = &Save> {
        let account = self.account_of(owner).ok().flatten();
        account.into_iter().flat_map(|account| self.saves.of_account(account))
    }

    /// Saves an entity if it is bound to a save, and ends it. Calls that it has made are still
    /// delivered. A client whose player it is gets disconnected.
    pub fn destroy(&mut self, id: impl Into<EntityId>) {
        if let Some(slot) = self.entities.find(id.into()) {
            self.clients.disconnect_player(slot, &mut self.entities);
            self.unplace(slot);
            self.saves.unbind(slot, &mut self.entities, &self.definitions);
            self.entities.remove(slot);
        }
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
        Some(EntityRef::new(self, self.entities.find(id.into())?))
    }

    /// An entity of any type, to move or to give to a client.
    pub fn entity_mut(&mut self, id: impl Into<EntityId>) -> Option<EntityMut<'_>> {
        let slot = self.entities.find(id.into())?;
        Some(EntityMut::new(self, slot))
    }

    /// Every entity.
    pub fn entities(&self) -> impl Iterator<Item = EntityRef<'_>> {
        self.entities.live().map(|slot| EntityRef::new(self, slot))
    }

    /// Every entity that is a `T`, with its properties.
    pub fn of<T: State>(&self) -> impl Iterator<Item = (EntityRef<'_>, &T)> {
        self.entities().filter_map(|entity| Some((entity, entity.props()?)))
    }

    /// The entities within `radius` of a point, by level distance.
    pub fn near(&self, space: SpaceId, point: Vector3, radius: f32) -> Vec<EntityRef<'_>> {
        let mut found = Vec::new();
        if let Some(space) = self.spaces.get(space) {
            space.grid.visit(point, radius, |slot| {
                if self.entities.headers[slot].distance_squared(point) <= radius * radius {
                    found.push(EntityRef::new(self, slot));
                }
            });
        }
        found.sort_unstable_by_key(|entity| entity.id());
        found
    }

    /// Ends a space. Players in it are left nowhere, and all other entities in it are destroyed.
    pub fn destroy_space(&mut self, space: SpaceId) {
        for slot in self.spaces.entities_in(space) {
            match self.entities.record(slot).client {
                Some(_) => self.unplace(slot),
                None => self.destroy(self.entities.headers[slot].id),
            }
        }
        self.spaces.remove(space);
    }

    /// The account that holds an owner's saves. A guest has none.
    fn account_of(&self, owner: Option<ClientId>) -> Result<Option<&str>, SaveError> {
        let Some(id) = owner else { return Ok(Some(SERVER_ACCOUNT)) };
        let identity = &self.clients.get(id).ok_or(SaveError::NoClient)?.identity;
        Ok(if identity.is_guest { None } else { Some(&identity.name) })
    }
}
