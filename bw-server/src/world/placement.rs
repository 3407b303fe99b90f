//! Changes to spaces and to where entities are, with what their clients must be sent.

use bw_runtime::protocol::ServerMessage;
use bw_runtime::stream::Rest;
use bw_runtime::{Motion, Pose, SpaceId};

use super::World;
use super::recorders::Happening;
use super::spaces::{DELETE_KEY, FIRST_PRIVATE_KEY};

impl World {
    /// Makes an empty space. Entities in different spaces never see each other.
    pub fn create_space(&mut self) -> SpaceId {
        self.add_space(None)
    }

    /// The space with this name, which is made if there is none. A name lets a
    /// [saved place](crate::EntityMut::place_as_saved) find its space after a restart.
    pub fn named_space(&mut self, name: &str) -> SpaceId {
        self.spaces.named(name).unwrap_or_else(|| self.add_space(Some(name)))
    }

    /// Adds an entry to a space's data, which every player in it gets, and returns the entry's id.
    ///
    /// Keys 0 to 2 are the time of day and scenery, 256 to 16383 are the game's own, and higher
    /// ones never leave the server.
    ///
    /// # Panics
    ///
    /// If there is no such space.
    pub fn add_space_data(&mut self, space: SpaceId, key: u16, value: impl AsRef<[u8]>) -> u64 {
        assert!(self.spaces.get(space).is_some(), "there is no space {space}");
        let value = value.as_ref().to_vec();
        let entry = self.spaces.next_entry();
        self.at_commit(move |world| {
            world.spaces.add_data(space, entry, key, &value);
            if key < FIRST_PRIVATE_KEY {
                world.send_space_data(space, entry, key, &value);
            }
        });
        entry
    }

    /// Deletes an entry that [`Self::add_space_data`] made.
    pub fn remove_space_data(&mut self, space: SpaceId, entry: u64) {
        self.at_commit(move |world| {
            if world.spaces.remove_data(space, entry).is_some_and(|key| key < FIRST_PRIVATE_KEY) {
                world.send_space_data(space, entry, DELETE_KEY, &[]);
            }
        });
    }

    pub(super) fn place(&mut self, slot: usize, space: SpaceId, pose: Pose) {
        // A transaction may have destroyed the space since it asked for this.
        if self.spaces.get(space).is_none() {
            return;
        }
        if self.entities.headers[slot].space == space {
            self.teleport(slot, pose.into());
            return;
        }
        self.leave_space(slot);
        self.spaces.enter(slot, space, pose, &mut self.entities, &self.definitions);
        self.record(slot, Happening::Entered);

        let Some(id) = self.entities.record(slot).client else { return };
        if self.clients.with_cell(Some(id)).is_none() {
            self.send_cell_player(id);
            return;
        }
        self.force_position(slot);
        if let Some(client) = self.clients.get_mut(id) {
            client.outbox.messages(self.tick, self.spaces.data_messages(space));
            client.witness.leave_all(&mut self.entities, client.outbox.bundle_for(self.tick));
        }
    }

    pub(super) fn unplace(&mut self, slot: usize) {
        self.leave_space(slot);
        if let Some(client) = self.clients.with_cell(self.entities.record(slot).client) {
            client.take_cell_away(&mut self.entities, self.tick);
        }
    }

    #[inline]
    pub(super) fn move_entity(&mut self, slot: usize, motion: Motion) {
        self.spaces.move_entity(slot, motion, &mut self.entities, &self.definitions);
    }

    /// Moves an entity, and tells a client that controls it.
    pub(super) fn move_overruling(&mut self, slot: usize, motion: Motion) {
        self.move_entity(slot, motion);
        if self.entities.headers[slot].controller.is_some_and(|id| self.clients.get(id).is_some()) {
            self.force_position(slot);
        }
    }

    pub(super) fn teleport(&mut self, slot: usize, motion: Motion) {
        self.move_entity(slot, motion);
        let header = &mut self.entities.headers[slot];
        header.teleported_at = header.next_event();
        self.force_position(slot);
    }

    fn leave_space(&mut self, slot: usize) {
        let header = &self.entities.headers[slot];
        if header.space == SpaceId::NONE {
            return;
        }
        for passenger in self.spaces.passengers_of(header.id, &self.entities) {
            self.teleport(passenger, self.entities.world_pose(passenger).into());
            self.record(passenger, Happening::Alighted);
        }
        self.note_place(slot);
        self.record(slot, Happening::Leaving);
        self.spaces.leave(slot, &mut self.entities, &self.definitions);
    }

    fn add_space(&mut self, name: Option<&str>) -> SpaceId {
        let space = self.spaces.create(name);
        self.on_rollback(move |world| world.spaces.remove(space));
        space
    }

    /// Sends an entry to every player in its space.
    fn send_space_data(&mut self, space: SpaceId, entry: u64, key: u16, value: &[u8]) {
        self.recorders.space_data(space, entry, key, value);
        let message = ServerMessage::SpaceData { space, entry, key, value: Rest(value) };
        for slot in self.spaces.entities_in(space) {
            if let Some(client) = self.clients.with_cell(self.entities.record(slot).client) {
                client.outbox.message(self.tick, message);
            }
        }
    }
}
