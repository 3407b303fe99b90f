//! Entities entering and leaving, with their passengers, in BigWorld's order of callbacks.
//!
//! A server decides how deep vehicles are stacked, so nothing here recurses.

use std::sync::Weak;

use super::World;
use super::members::read_tagged;
use super::records::{Presence, Record};
use crate::filter::Frame;
use crate::protocol::{ClientMessage, ProtocolError};
use crate::schema::Schema;
use crate::stream::Rest;
use crate::{EntityId, Event, Handler, Pose};

enum Task {
    Begin(usize),
    Finish(usize),
}

impl<S: Schema> World<S> {
    pub(super) fn request_entity(&mut self, id: EntityId) -> Result<(), ProtocolError> {
        let stamps = self.cache.promise(id);
        self.answer(ClientMessage::RequestEntity { id, stamps: Rest(&stamps) })
    }

    /// Queues a message that the server is owed, unless it has long stopped taking them.
    pub(super) fn answer(&mut self, message: ClientMessage<'_>) -> Result<(), ProtocolError> {
        let Self { limits, .. } = *self;
        let outbox = self.outbox_mut();
        if outbox.bundle.len() > limits.max_queue.max(limits.max_call) + 32 * limits.max_entities {
            return Err(ProtocolError::OverLimit("requests whose answers it has not taken"));
        }
        outbox.message(message);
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
        self.charge(tagged.len())?;
        let properties = self.cache.redeem(id, type_id).or_else(|| self.schema.create(type_id));
        let mut properties = properties.ok_or(ProtocolError::UnknownType(type_id))?;
        read_tagged(&self.schema, type_id, &mut properties, tagged)?;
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
        if self.records.len() >= self.limits.max_entities {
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
            return Ok(());
        };
        self.set_control(at, false, handler);
        self.destroy(at, handler);
        let Record { type_id, properties, .. } = *self.records.remove(at);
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
    pub(super) fn admit(&mut self, first: usize, handler: &mut impl Handler<S>) {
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
                    self.records[at].presence = Presence::InWorld;
                    self.emit(handler, at, Event::EnterWorld);
                    tasks.push(Task::Finish(at));
                    tasks.extend(self.passengers(at, Presence::Waiting).rev().map(Task::Begin));
                }
                Task::Finish(at) => self.emit(handler, at, Event::Entered),
            }
        }
    }

    fn enter_aoi(&mut self, at: usize, handler: &mut impl Handler<S>) {
        self.records[at].presence = Presence::Blocked;
        self.outbox_mut().entering = Some((self.records[at].id, Weak::new()));
        self.emit(handler, at, Event::EnterAoi);
        let entering = self.outbox_mut().entering.take();
        self.records[at].blockers = entering.map(|(_, blockers)| blockers).unwrap_or_default();
    }

    /// Takes an entity and all that ride it out of the area of interest, and leaves them waiting.
    pub(super) fn withdraw(&mut self, first: usize, handler: &mut impl Handler<S>) {
        if !self.records[first].is_in_aoi() {
            return;
        }
        let mut tasks = vec![Task::Begin(first)];
        while let Some(task) = tasks.pop() {
            match task {
                Task::Begin(at) => {
                    tasks.push(Task::Finish(at));
                    let in_world = self.passengers(at, Presence::InWorld).rev();
                    let aboard = in_world.chain(self.passengers(at, Presence::Blocked).rev());
                    // Vehicles that ride each other would lead back to the first.
                    tasks.extend(aboard.filter(|&passenger| passenger != first).map(Task::Begin));
                }
                Task::Finish(at) => self.leave_aoi(at, handler),
            }
        }
    }

    fn leave_aoi(&mut self, at: usize, handler: &mut impl Handler<S>) {
        if self.records[at].presence == Presence::InWorld {
            self.emit(handler, at, Event::LeaveWorld);
            self.records[at].presence = Presence::Blocked;
            self.emit(handler, at, Event::Left);
        }
        self.emit(handler, at, Event::LeaveAoi);
        let record = &mut self.records[at];
        (record.presence, record.filter, record.has_chosen_filter) =
            (Presence::Waiting, None, false);
    }

    /// Withdraws the passengers that a move has put on a missing vehicle.
    pub(super) fn withdraw_stranded(&mut self, handler: &mut impl Handler<S>) {
        let stranded = self.riders.iter().filter(|&&(vehicle, ..)| !self.is_vehicle_ready(vehicle));
        let stranded = stranded.filter_map(|&(.., passenger)| self.records.find(passenger));
        let stranded: Vec<_> = stranded.filter(|&at| self.records[at].is_in_aoi()).collect();
        for at in stranded {
            self.withdraw(at, handler);
        }
    }

    /// Takes an entity's place and control away, and leaves it nowhere.
    pub(super) fn displace(&mut self, at: usize, handler: &mut impl Handler<S>) {
        self.withdraw(at, handler);
        self.board(at, EntityId::NONE);
        let record = &mut self.records[at];
        (record.presence, record.is_controlled, record.is_volatile) =
            (Presence::Nowhere, false, false);
        let id = record.id;
        self.outbox_mut().stop_steering(id);
    }

    /// Ends an entity's life. It stays in the table until it is removed or swept.
    pub(super) fn destroy(&mut self, at: usize, handler: &mut impl Handler<S>) {
        self.displace(at, handler);
        self.emit(handler, at, Event::Destroyed);
        self.records[at].presence = Presence::Destroyed;
    }

    pub(super) fn board(&mut self, at: usize, vehicle: EntityId) {
        let record = &mut self.records[at];
        self.riders.remove(&(record.shown.frame.vehicle, record.ticket, record.id));
        record.shown.frame.vehicle = vehicle;
        if vehicle != EntityId::NONE {
            self.next_ticket += 1;
            record.ticket = self.next_ticket;
            self.riders.insert((vehicle, record.ticket, record.id));
        }
    }

    fn passengers(&self, at: usize, presence: Presence) -> impl DoubleEndedIterator<Item = usize> {
        let vehicle = self.records[at].id;
        let aboard =
            self.riders.range((vehicle, 0, EntityId::NONE)..(vehicle, u64::MAX, EntityId::NONE));
        let aboard = aboard.filter_map(|&(.., passenger)| self.records.find(passenger));
        aboard.filter(move |&passenger| self.records[passenger].presence == presence)
    }
}
