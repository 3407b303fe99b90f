//! Entities entering and leaving, with their passengers, in BigWorld's order of callbacks.
//!
//! A server decides how deep vehicles are stacked, so nothing here recurses.

use std::sync::Weak;

use super::World;
use super::members::read_tagged;
use super::records::{Presence, Record};
use crate::filter::{Frame, Output, Sample};
use crate::protocol::{ClientMessage, ProtocolError};
use crate::schema::Schema;
use crate::stream::Rest;
use crate::{EntityId, Event, Handler, Limits, Pose, Vector3};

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
        self.charge(tagged.len())?;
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
        let at = self.add(Record::new(id, type_id, properties), handler);
        self.place(at, Frame { space: self.space, vehicle }, pose, handler);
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
        let Some(at) = self.records.find(id) else {
            self.cache.forget(id);
            self.skipped.remove(&id);
            return Ok(());
        };
        self.set_control(at, false, handler);
        self.destroy(at, handler);
        let Record { type_id, properties, .. } = self.records.remove(at);
        self.cache.keep(id, type_id, properties, stamps);
        Ok(())
    }

    pub(super) fn add(&mut self, record: Record<S>, handler: &mut impl Handler<S>) -> usize {
        let at = self.records.insert(record);
        self.emit(handler, at, Event::Created);
        at
    }

    /// Gives an entity that is nowhere its first pose, and lets it in if it can come.
    pub(super) fn place(
        &mut self,
        at: usize,
        frame: Frame,
        pose: Pose,
        handler: &mut impl Handler<S>,
    ) {
        self.records[at].presence = Presence::Waiting;
        self.teleport(at, frame, pose, handler);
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
                Task::Begin(at) => {
                    if self.records[at].presence == Presence::Waiting {
                        self.enter_aoi(at, handler);
                    }
                    if self.records[at].blockers.strong_count() > 0 {
                        continue;
                    }
                    self.board(at, self.records[at].output.frame.vehicle);
                    self.records[at].presence = Presence::InWorld;
                    self.emit(handler, at, Event::EnterWorld);
                    tasks.push(Task::Finish(at));
                    let waiting = self.passengers_of(at, Presence::Waiting);
                    tasks.extend(waiting.into_iter().rev().map(Task::Begin));
                }
                Task::Finish(at) => self.emit(handler, at, Event::Entered),
            }
        }
    }

    fn enter_aoi(&mut self, at: usize, handler: &mut impl Handler<S>) {
        self.records[at].presence = Presence::Blocked;
        self.needs_frames = true;
        self.outbox_mut().entering = Some((self.records[at].id, Weak::new()));
        self.emit(handler, at, Event::EnterAoi);
        let entering = self.outbox_mut().entering.take();
        self.records[at].blockers = entering.map(|(_, blockers)| blockers).unwrap_or_default();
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
                Task::Begin(at) => {
                    withdrawn.push(at);
                    tasks.push(Task::Finish(at));
                    if self.records[at].presence == Presence::Blocked {
                        continue;
                    }
                    let mut aboard = self.passengers_of(at, Presence::Blocked);
                    aboard.sort_unstable_by_key(|&passenger| self.records[passenger].id);
                    let in_world = self.passengers_of(at, Presence::InWorld).into_iter();
                    aboard.extend(in_world.filter(|&it| !self.records[it].is_stranded));
                    // Vehicles that ride each other would lead back to the first.
                    let aboard = aboard.into_iter().rev().filter(|&passenger| passenger != first);
                    tasks.extend(aboard.map(Task::Begin));
                }
                Task::Finish(at) => {
                    self.leave_aoi(at, handler);
                    if at != first && is_removed(self.records[at].id) {
                        self.end_life(at, handler);
                    }
                }
            }
        }
        withdrawn
    }

    fn leave_aoi(&mut self, at: usize, handler: &mut impl Handler<S>) {
        if self.records[at].presence == Presence::InWorld {
            self.emit(handler, at, Event::LeaveWorld);
            self.records[at].presence = Presence::Blocked;
            self.needs_frames = true;
            self.emit(handler, at, Event::Left);
        }
        self.emit(handler, at, Event::LeaveAoi);
        self.alight(at);
        let record = &mut self.records[at];
        record.presence = Presence::Waiting;
        record.filter = None;
        record.has_chosen_filter = false;
        // Its filter may have lagged on a vehicle that it has left, and no further move may come.
        let Sample { frame, pose, .. } = record.latest;
        record.output = Output { frame, pose, velocity: Vector3::ZERO };
    }

    /// Makes withdrawn entities wait for their vehicles, or places them if those are here.
    fn wait_for_vehicles(&mut self, withdrawn: Vec<usize>, handler: &mut impl Handler<S>) {
        for at in withdrawn {
            if self.records[at].presence == Presence::Waiting {
                let vehicle = self.records[at].output.frame.vehicle;
                self.board(at, vehicle);
                if self.is_vehicle_ready(vehicle) {
                    self.enter_world(at, handler);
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
        let mut stranded: Vec<_> = passengers.filter(|&at| self.records[at].is_stranded).collect();
        stranded.sort_unstable_by_key(|&at| {
            (self.records[at].presence != Presence::Blocked, self.records[at].id)
        });
        let mut withdrawn = Vec::new();
        for at in stranded {
            withdrawn.extend(self.withdraw(at, &|_| false, handler));
        }
        self.wait_for_vehicles(withdrawn, handler);
    }

    /// Ends an entity's life, and that of the passengers that `is_removed` picks. The others wait.
    ///
    /// The player only loses its place. The rest stay in the table until they are removed or swept.
    pub(super) fn remove(
        &mut self,
        at: usize,
        is_removed: &impl Fn(EntityId) -> bool,
        handler: &mut impl Handler<S>,
    ) {
        let mut withdrawn = self.withdraw(at, is_removed, handler);
        withdrawn.retain(|&other| other != at);
        self.end_life(at, handler);
        self.wait_for_vehicles(withdrawn, handler);
    }

    /// Ends one entity's life. Its passengers wait for it to return.
    pub(super) fn destroy(&mut self, at: usize, handler: &mut impl Handler<S>) {
        self.remove(at, &|_| false, handler);
    }

    fn end_life(&mut self, at: usize, handler: &mut impl Handler<S>) {
        self.board(at, EntityId::NONE);
        let record = &mut self.records[at];
        record.presence = Presence::Nowhere;
        record.is_controlled = false;
        record.is_volatile = false;
        let id = record.id;
        self.outbox_mut().forget_own_move(id);
        if id != self.player {
            self.emit(handler, at, Event::Destroyed);
            self.records[at].presence = Presence::Destroyed;
        }
    }

    /// Puts an entity last among a vehicle's passengers.
    pub(super) fn board(&mut self, at: usize, vehicle: EntityId) {
        self.alight(at);
        let is_ready = self.is_vehicle_ready(vehicle);
        let record = &mut self.records[at];
        record.output.frame.vehicle = vehicle;
        record.is_stranded = record.is_in_aoi() && !is_ready;
        self.passengers.has_stranded |= record.is_stranded;
        if vehicle != EntityId::NONE {
            record.boarding_number = self.passengers.board(vehicle, record.id);
        }
    }

    fn alight(&mut self, at: usize) {
        let record = &mut self.records[at];
        record.is_stranded = false;
        self.passengers.alight(record.output.frame.vehicle, record.boarding_number, record.id);
    }

    /// A vehicle's passengers with this presence, in boarding order.
    fn passengers_of(&mut self, at: usize, presence: Presence) -> Vec<usize> {
        let vehicle = self.records[at].id;
        let mut aboard: Vec<_> =
            self.passengers.of(vehicle).filter_map(|id| self.records.find(id)).collect();
        self.work.spend_on_passengers(aboard.len());
        aboard.retain(|&passenger| self.records[passenger].presence == presence);
        aboard
    }
}
