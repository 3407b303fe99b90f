//! Loading, saving and deleting entities.

use std::time::Duration;

use bw_runtime::Pose;

use super::World;
use super::client_id::ClientId;
use super::editor::Editor;
use super::entity::EntityMut;
use super::saves::{SaveError, SaveKey, Source};
use super::untyped::Lifecycle;
use crate::backend::{SERVER_ACCOUNT, Save, SaveId};
use crate::saves::RESERVED;
use crate::{EntityKind, State};

impl World {
    /// Makes an entity from the save called `name`, or from `fresh` alone if there is none yet.
    ///
    /// From then on its `Persistent` properties are saved under that name: at intervals, when it is
    /// destroyed, and when the server stops. Properties that the save lacks are as in `fresh`. If
    /// one of those is `Unique` and its value is taken, the result is [`SaveError::Duplicate`].
    ///
    /// Each account has its own saves. Give `None` as the client to use the server's own. A guest's
    /// entity is never saved. An entity that is loaded for a client is destroyed when that client
    /// leaves, unless it is [released](EntityMut::release) or [lingers](EntityMut::linger).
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
        let key = self.save_key(owner, name)?;
        let slot = match key.as_ref().and_then(|key| self.saves.holder(key)) {
            Some(slot) if self.take_over(slot, state.kind()) => slot,
            Some(_) => return Err(SaveError::InUse(name.into())),
            None => {
                let stored = key.as_ref().and_then(|key| self.saves.cache.get(key));
                let slot = self.bind(Source { key, stored, is_offline: false }, state)?;
                self.observe(Lifecycle::Created(self.entities.headers[slot].id));
                slot
            }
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
        let saves = account.into_iter().flat_map(|account| self.saves.cache.of_account(account));
        saves.filter(|save| !save.kind.starts_with(RESERVED))
    }

    /// Deletes a save of a client's account, or for `None` of the server, and frees its `Unique`
    /// values. If it is loaded, that entity is [destroyed](Self::destroy).
    pub fn delete_save(&mut self, owner: Option<ClientId>, name: &str) -> Result<(), SaveError> {
        let key = self.save_key(owner, name)?.ok_or(SaveError::NotFound)?;
        let stored = self.saves.cache.get(&key);
        self.delete(key, stored)
    }

    pub(super) fn bind(
        &mut self,
        source: Source,
        state: Box<dyn State>,
    ) -> Result<usize, SaveError> {
        let slot = self.saves.load(source, state, &mut self.entities, &self.definitions)?;
        self.on_rollback(move |world| {
            world.saves.forget(slot);
            world.entities.remove(slot);
        });
        self.save_at_commit(slot);
        Ok(slot)
    }

    pub(super) fn delete(
        &mut self,
        key: SaveKey,
        stored: Option<std::sync::Arc<Save>>,
    ) -> Result<(), SaveError> {
        if !self.saves.has_index {
            return Err(SaveError::no_index());
        }
        let holder = self.saves.holder(&key);
        if holder.is_none() && stored.is_none() {
            return Err(SaveError::NotFound);
        }
        let deletion = self.saves.delete(key, stored);
        self.on_rollback(|world| world.saves.undo_deletion(deletion));
        if let Some(slot) = holder {
            self.destroy(self.entities.headers[slot].id);
        }
        Ok(())
    }

    /// Writes what has changed in an entity, if it is bound to a save.
    pub(super) fn save(&mut self, slot: usize) {
        self.note_place(slot);
        self.saves.save(slot, &mut self.entities, &self.definitions);
    }

    /// Saves what has changed in one of `rounds` equal shares of the entities.
    pub(crate) fn save_share(&mut self, round: usize, rounds: usize) {
        for slot in (round..self.entities.headers.len()).step_by(rounds) {
            if self.entities.is_live(slot) {
                self.save(slot);
            }
        }
    }

    /// Makes the saves that cannot wait for their interval.
    pub(crate) fn save_urgent(&mut self) {
        let mut slots = std::mem::take(&mut self.saves.urgent);
        if !self.lookups.is_empty() {
            slots.append(&mut self.saves.misindexed);
        }
        for slot in slots {
            self.save(slot);
        }
    }

    /// A space with no name does not outlast the server, so the last place before it is kept.
    pub(super) fn note_place(&mut self, slot: usize) {
        if let Some(name) = self.spaces.name_of(self.entities.headers[slot].space)
            && self.saves.note_place(slot, name, self.entities.world_pose(slot))
        {
            self.entities.record_mut(slot).is_unsaved = true;
        }
    }

    /// Ends an entity's lingering, if it lingers and is of this kind.
    fn take_over(&mut self, slot: usize, kind: usize) -> bool {
        let record = self.entities.record_mut(slot);
        if record.is_doomed || record.state.kind() != kind {
            return false;
        }
        let Some(timer) = record.linger.take() else { return false };
        self.on_rollback(move |world| {
            let record = world.entities.record_mut(slot);
            record.linger = Some(timer);
            record.owner = None;
        });
        true
    }

    fn save_key(&self, owner: Option<ClientId>, name: &str) -> Result<Option<SaveKey>, SaveError> {
        let account = self.account_of(owner)?;
        Ok(account.map(|account| SaveKey { account: account.into(), name: name.into() }))
    }

    /// The account that holds an owner's saves. A guest has none.
    fn account_of(&self, owner: Option<ClientId>) -> Result<Option<&str>, SaveError> {
        let Some(id) = owner else { return Ok(Some(SERVER_ACCOUNT)) };
        let identity = &self.clients.get(id).ok_or(SaveError::NoClient)?.identity;
        Ok(if identity.is_guest { None } else { Some(&identity.name) })
    }
}

impl EntityMut<'_> {
    /// Saves it now rather than at the next interval, if it was [loaded](World::load).
    /// [`Game::on_saved`](crate::Game::on_saved) tells when that is done.
    pub fn save(&mut self) -> Option<SaveId> {
        let id = self.world.saves.next_id(self.slot);
        self.apply(World::save);
        id
    }

    /// Puts it where it was last saved, and saves its place from now on.
    ///
    /// A place is a pose in a [named space](World::named_space). If its save has no place, or no
    /// space has that name now, it goes to `pose` in the space called `space`. An entity that is in
    /// a space already stays where it is.
    ///
    /// # Panics
    ///
    /// If the pose is not [possible](Pose::is_possible).
    pub fn place_as_saved(&mut self, space: &str, pose: Pose) -> &mut Self {
        let saved = self.world.saves.keep_place(self.slot);
        if self.view().space().is_some() {
            return self;
        }
        match saved.and_then(|(name, pose)| Some((self.world.spaces.named(&name)?, pose))) {
            Some((space, pose)) => self.place(space, pose),
            None => {
                let space = self.world.named_space(space);
                self.place(space, pose)
            }
        }
    }

    /// Keeps it in the world for this long without its client, and then destroys it. Call this in
    /// [`Game::on_disconnect`](crate::Game::on_disconnect).
    ///
    /// If its owner logs in meanwhile, [`World::load`] gives this same entity.
    pub fn linger(&mut self, time: Duration) -> &mut Self {
        self.apply(move |world, slot| {
            let entity = world.entities.headers[slot].id;
            let timer = world.add_one_shot(Some(slot), move |world, timer, ()| {
                if world.entities.record(slot).linger == Some(timer) {
                    world.destroy(entity);
                }
            });
            world.schedule(timer, time, None);
            let record = world.entities.record_mut(slot);
            record.owner = None;
            record.linger = Some(timer);
        })
    }
}
