//! The player's entity: its base, its cell, and their loss.

use super::members::read_plain;
use super::record::{Presence, Record};
use super::{Connectivity, World};
use crate::filter::Frame;
use crate::protocol::{ClientMessage, ProtocolError};
use crate::schema::{EntityType, Schema};
use crate::{EntityId, Event, Handler, Pose, SpaceId};

impl<S: Schema> World<S> {
    /// Destroys every entity and forgets the space's data. It is for use after a session has ended.
    pub fn clear(&mut self, handler: &mut impl Handler<S>) {
        self.remove_all(|_| true, handler);
        self.destroy_player(handler);
        self.forget_server();
    }

    /// Destroys the server's entities and forgets the space's data. Client-only entities stay.
    pub fn clear_server_entities(&mut self, handler: &mut impl Handler<S>) {
        self.remove_all(|id| !id.is_client_only(), handler);
        self.destroy_player(handler);
        self.forget_server();
    }

    /// Starts a game with no server: clears the world, and makes `player` entity 1 in `space`.
    ///
    /// Add entities with [`Self::spawn`] and space data with [`Self::apply`]. Calls to the server
    /// give [`SendError::Offline`](crate::SendError::Offline).
    pub fn play_offline<T: EntityType<Schema = S>>(
        &mut self,
        player: T,
        space: SpaceId,
        pose: Pose,
        handler: &mut impl Handler<S>,
    ) {
        self.clear(handler);
        let slot = self.add_player(Record::new(EntityId(1), T::TYPE_ID, player.erase()), handler);
        self.give_cell(slot, Frame { space, vehicle: EntityId::NONE }, pose, handler);
    }

    pub(super) fn create_base_player(
        &mut self,
        id: EntityId,
        type_id: u16,
        plain: &[u8],
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        if self.player != EntityId::NONE {
            return Err(ProtocolError::Unexpected("a second player"));
        }
        self.check_new_id(id)?;
        self.charge_defaults(type_id)?;
        self.charge_memory(plain.len())?;
        let mut properties =
            self.schema.create(type_id).ok_or(ProtocolError::UnknownType(type_id))?;
        let indices = self.type_info(type_id).base_properties.iter();
        let mut memory_left = self.limits.max_stored;
        read_plain(&self.schema, type_id, &mut properties, indices, plain, &mut memory_left)?;
        self.work.earn_from_bytes(plain.len());
        self.charge_decoded(memory_left)?;
        self.add_player(Record::new(id, type_id, properties), handler);
        Ok(())
    }

    pub(super) fn create_cell_player(
        &mut self,
        (space, vehicle): (SpaceId, EntityId),
        pose: Pose,
        plain: &[u8],
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        let slot = self.records.find(self.player);
        let slot = slot.filter(|&slot| self.records[slot].presence == Presence::Nowhere);
        let slot = slot
            .ok_or(ProtocolError::Unexpected("a cell for a player that is missing or has one"))?;
        if let Err(error) = self.read_player(slot, false, plain) {
            self.emit(handler, slot, Event::PropertiesReset);
            return Err(error);
        }
        self.give_cell(slot, Frame { space, vehicle }, pose, handler);
        // A passenger that waits for its vehicle has had no event to tell of its cell's properties.
        if self.records[slot].presence == Presence::Waiting {
            self.emit(handler, slot, Event::PropertiesReset);
        }
        Ok(())
    }

    /// The server has lost the player's cell and gone back to a backup.
    pub(super) fn restore(
        &mut self,
        id: EntityId,
        (space, vehicle): (SpaceId, EntityId),
        pose: Pose,
        plain: &[u8],
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        let is_placed = self.player().is_some_and(|it| it.record.presence != Presence::Nowhere);
        if id != self.player || !is_placed {
            return Err(ProtocolError::Unexpected("a restore of an entity that is no cell player"));
        }
        self.check_room_to_answer()?;
        let slot = self.find(id)?;
        let frame = Frame { space, vehicle };
        if !self.records[slot].is_controlled {
            self.set_volatile(slot, false, handler);
            self.teleport(slot, frame, pose, handler);
        }
        self.remove_all_but_player(slot, handler);
        self.cache.reset();
        let slot = self.find(id)?;
        if self.records[slot].presence == Presence::Waiting {
            self.outbox_mut().forget_own_move(id);
            self.teleport(slot, frame, pose, handler);
        }
        // The server discards everything until it has this, even if the properties are unreadable.
        self.outbox_mut().urgent_message(ClientMessage::AckRestore { unused: 0 });
        let read = self.read_player(slot, true, plain);
        self.emit(handler, slot, Event::PropertiesReset);
        read
    }

    pub(crate) fn reset(&mut self, keep_player: bool, handler: &mut impl Handler<S>) {
        let outbox = self.outbox_mut();
        outbox.urgent_message(ClientMessage::EnableEntities {});
        // A parting call of the old player would be run as a method of the new one.
        let connectivity = outbox.connectivity;
        if !keep_player && connectivity != Connectivity::Offline {
            outbox.connectivity = Connectivity::Switching;
        }
        self.enter_space(SpaceId::NONE);
        self.cache.reset();
        self.remove_all(|_| true, handler);
        if !keep_player {
            self.downloads.clear();
            self.destroy_player(handler);
        }
        self.outbox_mut().connectivity = connectivity;
        self.announce(handler, Event::EntitiesReset);
    }

    /// Lets a recording move the player, with no event: this client never controlled it.
    #[cfg(feature = "game-replay")]
    pub(crate) fn disown_player(&mut self) {
        if let Some(slot) = self.records.find(self.player) {
            self.records[slot].is_controlled = false;
        }
    }

    pub(crate) fn enter_space(&mut self, space: SpaceId) {
        if self.space != space {
            self.space = space;
            self.space_data.clear();
        }
    }

    fn add_player(&mut self, record: Record<S>, handler: &mut impl Handler<S>) -> usize {
        self.player = record.id;
        let slot = self.add(record, handler);
        self.emit(handler, slot, Event::BecomePlayer);
        slot
    }

    fn give_cell(&mut self, slot: usize, frame: Frame, pose: Pose, handler: &mut impl Handler<S>) {
        self.enter_space(frame.space);
        self.records[slot].is_controlled = true;
        self.place(slot, frame, pose, handler);
    }

    fn read_player(
        &mut self,
        slot: usize,
        with_base: bool,
        plain: &[u8],
    ) -> Result<(), ProtocolError> {
        self.charge_memory(plain.len())?;
        let record = &mut self.records[slot];
        let info = self.schema.info().get(record.type_id);
        let info = info.ok_or(ProtocolError::UnknownType(record.type_id))?;
        let indices =
            info.base_properties.iter().filter(|_| with_base).chain(&*info.cell_properties);
        let type_id = record.type_id;
        let properties = &mut record.properties;
        let mut memory_left = self.limits.max_stored;
        let read = read_plain(&self.schema, type_id, properties, indices, plain, &mut memory_left);
        self.work.earn_from_bytes(plain.len());
        self.charge_decoded(memory_left)?;
        Ok(read?)
    }

    /// Removes the blocked, then the waiting, then the rest. The player only loses its place.
    fn remove_all(&mut self, is_removed: impl Fn(EntityId) -> bool, handler: &mut impl Handler<S>) {
        let order = [Presence::Blocked, Presence::Waiting, Presence::InWorld];
        self.remove_each(self.in_order_of(order).collect(), is_removed, handler);
    }

    /// A restore goes the other way round, and starts with what the player rides.
    fn remove_all_but_player(&mut self, slot: usize, handler: &mut impl Handler<S>) {
        let player = &self.records[slot];
        let is_aboard = player.presence == Presence::InWorld && !player.is_stranded;
        let vehicle = self.records.find(player.output().frame.vehicle).filter(|_| is_aboard);
        let rest = self.in_order_of([Presence::InWorld, Presence::Blocked, Presence::Waiting]);
        let player = player.id;
        self.remove_each(vehicle.into_iter().chain(rest).collect(), |id| id != player, handler);
    }

    /// Waiting entities go by their vehicle's id, and others by their own.
    fn in_order_of(&self, order: [Presence; 3]) -> impl Iterator<Item = usize> {
        order.into_iter().flat_map(|presence| {
            let all = self.records.slots();
            let mut group: Vec<_> =
                all.filter(|&slot| self.records[slot].presence == presence).collect();
            if presence == Presence::Waiting {
                group.sort_by_key(|&slot| {
                    let record = &self.records[slot];
                    (record.output().frame.vehicle, self.passengers.boarding_number(record.id))
                });
            }
            group
        })
    }

    fn remove_each(
        &mut self,
        order: Vec<usize>,
        is_removed: impl Fn(EntityId) -> bool,
        handler: &mut impl Handler<S>,
    ) {
        for slot in order {
            if self.records[slot].presence != Presence::Destroyed
                && is_removed(self.records[slot].id)
            {
                self.remove(slot, &is_removed, handler);
            }
        }
        self.records.sweep();
        self.skipped.clear();
    }

    /// The player has lost its place by now.
    fn destroy_player(&mut self, handler: &mut impl Handler<S>) {
        let Some(slot) = self.records.find(self.player) else { return };
        self.emit(handler, slot, Event::BecomeNonPlayer);
        self.player = EntityId::NONE;
        self.destroy(slot, handler);
        self.records.remove(slot);
    }

    fn forget_server(&mut self) {
        self.enter_space(SpaceId::NONE);
        self.downloads.clear();
        self.cache.reset();
        self.clock.reset();
    }
}
