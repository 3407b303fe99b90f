//! Changes to spaces and to where entities are, with what their clients must be sent.

use bw_runtime::protocol::ServerMessage;
use bw_runtime::stream::Rest;
use bw_runtime::{Motion, Pose, SpaceId};

use super::World;
use super::spaces::FIRST_PRIVATE_KEY;

/// The key that tells a client to delete an entry of space data.
const DELETE_KEY: u16 = 0xFFFF;

impl World {
    /// Makes an empty space. Entities in different spaces never see each other.
    pub fn create_space(&mut self) -> SpaceId {
        self.spaces.create()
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
        let value = value.as_ref();
        let entry = self.spaces.add_data(space, key, value);
        if key < FIRST_PRIVATE_KEY {
            let message = ServerMessage::SpaceData { space, entry, key, value: Rest(value) };
            self.broadcast(space, message);
        }
        entry
    }

    /// Deletes an entry that [`Self::add_space_data`] made.
    pub fn remove_space_data(&mut self, space: SpaceId, entry: u64) {
        let Some(key) = self.spaces.remove_data(space, entry) else { return };
        if key < FIRST_PRIVATE_KEY {
            let value = Rest(&[][..]);
            self.broadcast(
                space,
                ServerMessage::SpaceData { space, entry, key: DELETE_KEY, value },
            );
        }
    }

    pub(super) fn place(&mut self, slot: usize, space: SpaceId, pose: Pose) {
        assert!(pose.is_possible(), "an entity cannot be at {pose:?}");
        assert!(self.spaces.get(space).is_some(), "there is no space {space}");
        if self.entities.headers[slot].space == space {
            self.teleport(slot, pose.into());
            return;
        }
        self.leave_space(slot);
        self.spaces.enter(slot, space, pose, &mut self.entities, &self.definitions);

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

    pub(super) fn teleport(&mut self, slot: usize, motion: Motion) {
        self.move_entity(slot, motion);
        let header = &mut self.entities.headers[slot];
        header.teleports = header.teleports.wrapping_add(1);
        self.force_position(slot);
    }

    fn leave_space(&mut self, slot: usize) {
        let header = &self.entities.headers[slot];
        if header.space == SpaceId::NONE {
            return;
        }
        for passenger in self.spaces.passengers_of(header.id, &self.entities) {
            self.teleport(passenger, self.entities.world_pose(passenger).into());
        }
        self.spaces.leave(slot, &mut self.entities, &self.definitions);
    }

    /// Sends a message to every player in a space.
    fn broadcast(&mut self, space: SpaceId, message: ServerMessage<'_>) {
        for slot in self.spaces.entities_in(space) {
            if let Some(client) = self.clients.with_cell(self.entities.record(slot).client) {
                client.outbox.message(self.tick, message);
            }
        }
    }
}
