//! Entities entering and leaving, with their passengers, in BigWorld's order of callbacks.
//!
//! A server decides how deep vehicles are stacked, so nothing here recurses.

use std::sync::Weak;

use super::World;
use super::members::read_tagged;
use super::record::{Presence, Record};
use crate::filter::Frame;
use crate::protocol::{ClientMessage, ProtocolError};
use crate::schema::Schema;
use crate::stream::Rest;
use crate::{EntityId, Event, Handler, Limits, Pose};

enum Task {
    Begin(usize),
    Finish(usize),
}

impl<S: Schema> World<S> {
    pub(super) fn request_entity(&mut self, id: EntityId) -> Result<(), ProtocolError> {
        let stamps = self.cache.reserve(id);
        self.answer(ClientMessage::RequestEntity { id, stamps: Rest(&stamps) })
    }

    /// Queues a message that the server is owed, unless it has long stopped taking them.
    pub(super) fn answer(&mut self, message: ClientMessage<'_>) -> Result<(), ProtocolError> {
        self.check_room_to_answer()?;
        self.outbox_mut().message(message);
        Ok(())
    }

    pub(super) fn check_room_to_answer(&mut self) -> Result<(), ProtocolError> {
        let Limits { max_call, max_queue, max_entities, .. } = self.limits;
        let room = max_queue.max(max_call).saturating_add(max_entities.saturating_mul(32));
        if self.outbox_mut().bundle.len() > room {
            return Err(ProtocolError::OverLimit("requests whose answers it has not taken"));
        }
        Ok(())
    }

    pub(super) fn create_entity(
        &mut self,
        id: EntityId,
        type_id: u16,
        vehicle: EntityId,
        pose: Pose,
        tagged: &[u8],
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        self.check_new_id(id)?;
        self.charge_defaults(type_id)?;
        self.charge_memory(tagged.len())?;
        let properties = self.cache.take(id, type_id).or_else(|| self.schema.create(type_id));
        let mut properties = properties.ok_or(ProtocolError::UnknownType(type_id))?;
        let mut memory_left = self.limits.max_stored;
        let read = read_tagged(&self.schema, type_id, &mut properties, tagged, &mut memory_left);
        self.charge_decoded(memory_left)?;
        if let Err(error) = read {
            self.skipped.insert(id, type_id);
            return Err(error);
        }
        self.skipped.remove(&id);
        let slot = self.add(Record::new(id, type_id, properties), handler);
        self.place(slot, Frame { space: self.space, vehicle }, pose, handler);
        Ok(())
    }

    pub(super) fn check_new_id(&self, id: EntityId) -> Result<(), ProtocolError> {
        if id == EntityId::NONE || id.is_client_only() || self.records.find(id).is_some() {
            return Err(ProtocolError::Unexpected(
                "an entity with an id that is taken or reserved",
            ));
        }
        if self.records.len() + self.skipped.len() >= self.limits.max_entities {
            return Err(ProtocolError::OverLimit("entities"));
        }
        Ok(())
    }

    pub(super) fn leave(
        &mut self,
        id: EntityId,
        stamps: &[u8],
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        if id == self.player || id.is_client_only() {
            return Err(ProtocolError::Unexpected(
                "a leave for the player or a client-only entity",
            ));
        }
        let Some(slot) = self.records.find(id) else {
            self.cache.forget(id);
            self.skipped.remove(&id);
            return Ok(());
        };
        self.set_control(slot, false, handler);
        self.destroy(slot, handler);
        let Record { type_id, properties, .. } = self.records.remove(slot);
        self.cache.keep(id, type_id, properties, stamps);
        Ok(())
    }

    pub(super) fn add(&mut self, record: Record<S>, handler: &mut impl Handler<S>) -> usize {
        let slot = self.records.insert(record);
        self.emit(handler, slot, Event::Created);
        slot
    }

    /// Gives an entity that is nowhere its first pose, and lets it in if it can come.
    pub(super) fn place(
        &mut self,
        slot: usize,
        frame: Frame,
        pose: Pose,
        handler: &mut impl Handler<S>,
    ) {
        self.records[slot].presence = Presence::Waiting;
        self.teleport(slot, frame, pose, handler);
    }

    #[inline]
    pub(super) fn is_vehicle_ready(&self, vehicle: EntityId) -> bool {
        vehicle == EntityId::NONE
            || self.records.get(vehicle).is_some_and(|it| it.presence == Presence::InWorld)
    }

    /// Brings in an entity that is waiting or no longer blocked, and all that wait for it.
    pub(super) fn enter_world(&mut self, first: usize, handler: &mut impl Handler<S>) {
        let mut tasks = vec![Task::Begin(first)];
        while let Some(task) = tasks.pop() {
            match task {
                Task::Begin(slot) => {
                    if self.records[slot].presence == Presence::Waiting {
                        self.enter_aoi(slot, handler);
                    }
                    if self.is_held_back(slot) {
                        self.needs_frames = true;
                        continue;
                    }
                    self.board(slot, self.records[slot].output().frame.vehicle);
                    self.records[slot].presence = Presence::InWorld;
                    self.emit(handler, slot, Event::EnterWorld);
                    tasks.push(Task::Finish(slot));
                    let waiting = self.passengers_of(slot, Presence::Waiting);
                    tasks.extend(waiting.into_iter().rev().map(Task::Begin));
                }
                Task::Finish(slot) => self.emit(handler, slot, Event::Entered),
            }
        }
    }

    fn enter_aoi(&mut self, slot: usize, handler: &mut impl Handler<S>) {
        self.records[slot].presence = Presence::Blocked;
        self.outbox_mut().entering = Some((self.records[slot].id, Weak::new()));
        self.emit(handler, slot, Event::EnterAoi);
        let entering = self.outbox_mut().entering.take();
        self.blockers.extend(entering.filter(|(_, blockers)| blockers.strong_count() > 0));
    }

    pub(super) fn is_held_back(&self, slot: usize) -> bool {
        self.blockers.get(&self.records[slot].id).is_some_and(|it| it.strong_count() > 0)
    }

    /// Takes an entity and all that ride it out of the area of interest. Passengers that `is_removed` picks
    /// go for good. Returns the rest, vehicles first, which are in no queue until they [`Self::wait_for_vehicles`].
    fn withdraw(
        &mut self,
        first: usize,
        is_removed: &impl Fn(EntityId) -> bool,
        handler: &mut impl Handler<S>,
    ) -> Vec<usize> {
        if !self.records[first].is_in_aoi() {
            return Vec::new();
        }
        let mut tasks = vec![Task::Begin(first)];
        let mut withdrawn = Vec::new();
        while let Some(task) = tasks.pop() {
            match task {
                Task::Begin(slot) => {
                    withdrawn.push(slot);
                    tasks.push(Task::Finish(slot));
                    if self.records[slot].presence == Presence::Blocked {
                        continue;
                    }
                    let mut aboard = self.passengers_of(slot, Presence::Blocked);
                    aboard.sort_unstable_by_key(|&passenger| self.records[passenger].id);
                    let in_world = self.passengers_of(slot, Presence::InWorld).into_iter();
                    aboard.extend(in_world.filter(|&it| !self.records[it].is_stranded));
                    // Vehicles that ride each other would lead back to the first.
                    let aboard = aboard.into_iter().rev().filter(|&passenger| passenger != first);
                    tasks.extend(aboard.map(Task::Begin));
                }
                Task::Finish(slot) => {
                    self.leave_aoi(slot, handler);
                    if slot != first && is_removed(self.records[slot].id) {
                        self.end_life(slot, handler);
                    }
                }
            }
        }
        withdrawn
    }

    fn leave_aoi(&mut self, slot: usize, handler: &mut impl Handler<S>) {
        if self.records[slot].presence == Presence::InWorld {
            self.emit(handler, slot, Event::LeaveWorld);
            self.records[slot].presence = Presence::Blocked;
            self.emit(handler, slot, Event::Left);
        }
        self.emit(handler, slot, Event::LeaveAoi);
        self.alight(slot);
        let record = &mut self.records[slot];
        record.presence = Presence::Waiting;
        record.has_chosen_filter = false;
        // Its filter may have lagged on a vehicle that it has left, and no further move may come.
        record.shown = None;
        self.blockers.remove(&record.id);
    }

    /// Makes withdrawn entities wait for their vehicles, or places them if those are here.
    fn wait_for_vehicles(&mut self, withdrawn: Vec<usize>, handler: &mut impl Handler<S>) {
        for slot in withdrawn {
            if self.records[slot].presence == Presence::Waiting {
                let vehicle = self.records[slot].output().frame.vehicle;
                self.board(slot, vehicle);
                if self.is_vehicle_ready(vehicle) {
                    self.enter_world(slot, handler);
                }
            }
        }
    }

    /// Withdraws the passengers that a move has put on a missing vehicle, the blocked ones first.
    pub(super) fn withdraw_stranded(&mut self, handler: &mut impl Handler<S>) {
        if !std::mem::take(&mut self.passengers.has_stranded) {
            return;
        }
        self.work.spend_on_passengers(self.passengers.len());
        let passengers = self.passengers.all().filter_map(|id| self.records.find(id));
        let mut stranded: Vec<_> =
            passengers.filter(|&slot| self.records[slot].is_stranded).collect();
        stranded.sort_unstable_by_key(|&slot| {
            (self.records[slot].presence != Presence::Blocked, self.records[slot].id)
        });
        let mut withdrawn = Vec::new();
        for slot in stranded {
            withdrawn.extend(self.withdraw(slot, &|_| false, handler));
        }
        self.wait_for_vehicles(withdrawn, handler);
    }

    /// Ends an entity's life, and that of the passengers that `is_removed` picks. The others wait.
    ///
    /// The player only loses its place. The rest stay in the table until they are removed or swept.
    pub(super) fn remove(
        &mut self,
        slot: usize,
        is_removed: &impl Fn(EntityId) -> bool,
        handler: &mut impl Handler<S>,
    ) {
        let mut withdrawn = self.withdraw(slot, is_removed, handler);
        withdrawn.retain(|&other| other != slot);
        self.end_life(slot, handler);
        self.wait_for_vehicles(withdrawn, handler);
    }

    /// Ends one entity's life. Its passengers wait for it to return.
    pub(super) fn destroy(&mut self, slot: usize, handler: &mut impl Handler<S>) {
        self.remove(slot, &|_| false, handler);
    }

    fn end_life(&mut self, slot: usize, handler: &mut impl Handler<S>) {
        self.board(slot, EntityId::NONE);
        let record = &mut self.records[slot];
        record.presence = Presence::Nowhere;
        record.is_controlled = false;
        record.is_volatile = false;
        let id = record.id;
        self.outbox_mut().forget_own_move(id);
        if id != self.player {
            self.emit(handler, slot, Event::Destroyed);
            self.records[slot].presence = Presence::Destroyed;
        }
    }

    /// Puts an entity last among a vehicle's passengers.
    pub(super) fn board(&mut self, slot: usize, vehicle: EntityId) {
        self.alight(slot);
        let is_ready = self.is_vehicle_ready(vehicle);
        let record = &mut self.records[slot];
        if record.output().frame.vehicle != vehicle {
            record.shown_mut().output.frame.vehicle = vehicle;
        }
        record.is_stranded = record.is_in_aoi() && !is_ready;
        self.passengers.has_stranded |= record.is_stranded;
        if vehicle != EntityId::NONE {
            self.passengers.board(vehicle, record.id);
        }
    }

    fn alight(&mut self, slot: usize) {
        let record = &mut self.records[slot];
        record.is_stranded = false;
        self.passengers.alight(record.id);
    }

    /// A vehicle's passengers with this presence, in boarding order.
    fn passengers_of(&mut self, slot: usize, presence: Presence) -> Vec<usize> {
        let vehicle = self.records[slot].id;
        let mut aboard: Vec<_> =
            self.passengers.of(vehicle).filter_map(|id| self.records.find(id)).collect();
        self.work.spend_on_passengers(aboard.len());
        aboard.retain(|&passenger| self.records[passenger].presence == presence);
        aboard
    }
}
