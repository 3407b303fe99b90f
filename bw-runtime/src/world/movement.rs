//! Moves from the server, control, and the filters between them and what is shown.

use super::World;
use super::record::Presence;
use crate::filter::{Filter, Frame, Output, Sample, is_ground_marker};
use crate::protocol::{ClientMessage, Move, ProtocolError};
use crate::schema::Schema;
use crate::{EntityId, Event, Handler, Pose, SpaceId, Vector3};

impl<S: Schema> World<S> {
    /// Gives a move to the entity's filter. `Moved`, and so a stub's `on_position_updated`, comes
    /// later from [`Self::run_filters`], or at once for a teleport or if there is no filter.
    ///
    /// Nearly every move continues a stream that is under way, and needs nothing but its sample.
    #[inline(always)]
    pub(super) fn move_from_server(
        &mut self,
        moved: &Move,
        alias: u8,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        match self.records.visit(moved.id, alias) {
            Some(slot)
                if moved.is_volatile && self.records[slot].is_streaming_on(moved.vehicle) =>
            {
                if handler.wants_server_moves() {
                    self.emit(handler, slot, Event::ServerMove(*moved));
                }
                let sample = self.record_move(slot, moved);
                let record = &self.records[slot];
                if record.shown.is_none() && record.presence == Presence::InWorld {
                    self.emit(handler, slot, Event::Moved);
                } else {
                    self.feed_filter(slot, record.output().frame, sample, handler);
                }
                Ok(())
            }
            _ => self.move_uncommonly(*moved, handler),
        }
    }

    #[inline(never)]
    fn move_uncommonly(
        &mut self,
        moved: Move,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        let slot = self.find_placed(moved.id)?;
        if self.records[slot].is_controlled {
            return Ok(());
        }
        self.emit(handler, slot, Event::ServerMove(moved));
        self.set_volatile(slot, moved.is_volatile, handler);
        let record = &self.records[slot];
        if !moved.is_volatile {
            let latest = record.latest();
            let frame = Frame { vehicle: moved.vehicle, ..latest.frame };
            self.teleport(slot, frame, moved.applied_to(latest.pose), handler);
            return Ok(());
        }
        if !record.has_chosen_filter && record.is_in_aoi() {
            self.set_filter(slot, self.new_filter(record.type_id));
        }
        let before = self.records[slot].output().frame;
        let sample = self.record_move(slot, &moved);
        self.feed_filter(slot, before, sample, handler);
        Ok(())
    }

    pub(super) fn force_position(
        &mut self,
        id: EntityId,
        (space, vehicle): (SpaceId, EntityId),
        pose: Pose,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        let slot = self.find_placed(id)?;
        if id == self.player {
            self.enter_space(space);
        } else if space != self.space {
            return Err(ProtocolError::Unexpected(
                "another entity than the player to another space",
            ));
        }
        let is_controlled = self.records[slot].is_controlled;
        if is_controlled {
            // The server ignores this entity's moves until every correction is acknowledged.
            self.answer(if id == self.player {
                ClientMessage::AckCorrection {}
            } else {
                ClientMessage::AckWardCorrection { id }
            })?;
        }
        self.emit(handler, slot, Event::ServerMove(Move::exact(id, vehicle, pose, false)));
        self.outbox_mut().forget_own_move(id);
        self.set_volatile(slot, false, handler);
        self.teleport(slot, Frame { space, vehicle }, pose, handler);
        if is_controlled {
            self.emit(handler, slot, Event::Corrected);
        }
        Ok(())
    }

    pub(super) fn control(
        &mut self,
        id: EntityId,
        is_on: bool,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        let slot = self.find_placed(id)?;
        if self.records[slot].is_controlled == is_on {
            return Err(ProtocolError::Unexpected(
                "control that the client already had, or had not",
            ));
        }
        self.set_control(slot, is_on, handler);
        Ok(())
    }

    pub(super) fn set_control(
        &mut self,
        slot: usize,
        is_controlled: bool,
        handler: &mut impl Handler<S>,
    ) {
        let record = &mut self.records[slot];
        if record.is_controlled == is_controlled {
            return;
        }
        record.is_controlled = is_controlled;
        // What the client moves itself needs no smoothing.
        if is_controlled {
            record.has_chosen_filter = false;
            if let Some(shown) = &mut record.shown {
                shown.filter = None;
                shown.output.velocity = Vector3::ZERO;
            }
        }
        let id = record.id;
        let is_initialising = id != self.player && record.presence != Presence::InWorld;
        self.outbox_mut().forget_own_move(id);
        self.emit(handler, slot, Event::ChangeControl { is_controlled, is_initialising });
        self.set_volatile(slot, false, handler);
    }

    /// Puts an entity somewhere at once.
    pub(super) fn teleport(
        &mut self,
        slot: usize,
        frame: Frame,
        mut pose: Pose,
        handler: &mut impl Handler<S>,
    ) {
        let time = self.clock.message_time();
        let before = self.records[slot].output().frame;
        pose.position = self.with_height(slot, frame, pose.position);
        let sample = Sample { time, frame, pose, error: Vector3::ZERO };
        self.records[slot].set_latest(sample);
        let filtered = self.with_filter(slot, |filter, world| {
            filter.reset();
            filter.input(sample, &world.environment());
        });
        let record = &mut self.records[slot];
        if filtered.is_some() {
            record.shown_mut().output = Output { frame, pose, velocity: Vector3::ZERO };
        } else {
            record.shown = None;
        }
        self.announce_move(slot, before, handler);
    }

    pub(super) fn set_filter(&mut self, slot: usize, mut filter: Option<Box<dyn Filter>>) {
        let record = &self.records[slot];
        if !record.is_in_aoi() {
            return;
        }
        if let Some(new) = &mut filter
            && !record.filter().is_some_and(|old| new.take_over(old))
        {
            // A tick early, so that a move of the present tick is not dropped as a repeat.
            let time = self.clock.message_time() - self.clock.interval();
            new.reset();
            new.input(Sample { time, ..record.latest() }, &self.environment());
        }
        self.needs_frames |= filter.is_some();
        let record = &mut self.records[slot];
        if filter.is_some() || record.shown.is_some() {
            record.shown_mut().filter = filter;
        }
        record.has_chosen_filter = true;
    }

    /// Moves each entity that has a filter, and lets in those that are no longer blocked.
    pub(super) fn run_filters(&mut self, handler: &mut impl Handler<S>) {
        if !std::mem::take(&mut self.needs_frames) {
            return;
        }
        let now = self.clock.now();
        let order = self.records.take_order();
        for slot in order.iter().map(|&slot| slot as usize) {
            let output =
                self.with_filter(slot, |filter, world| filter.output(now, &world.environment()));
            if let Some(output) = output
                && let Some(shown) = &mut self.records[slot].shown
            {
                let before = std::mem::replace(&mut shown.output, output).frame;
                self.announce_move(slot, before, handler);
            }
            let record = &self.records[slot];
            self.needs_frames |= record.filter().is_some() || record.presence == Presence::Blocked;
            if record.presence == Presence::Blocked
                && !self.is_held_back(slot)
                && !record.is_stranded
            {
                self.enter_world(slot, handler);
            }
        }
        self.records.put_order_back(order);
    }

    /// Hands an entity's latest sample to its filter, or shows it there if it has none.
    #[inline(always)]
    fn feed_filter(
        &mut self,
        slot: usize,
        before: Frame,
        sample: Sample,
        handler: &mut impl Handler<S>,
    ) {
        let filtered =
            self.with_filter(slot, |filter, world| filter.input(sample, &world.environment()));
        if filtered.is_none() {
            self.records[slot].shown = None;
            self.announce_move(slot, before, handler);
        }
    }

    /// Makes a move an entity's latest sample. What the move leaves out stays as it was.
    #[inline(always)]
    fn record_move(&mut self, slot: usize, moved: &Move) -> Sample {
        let latest = self.records[slot].latest();
        let frame = Frame { vehicle: moved.vehicle, ..latest.frame };
        let mut pose = moved.applied_to(latest.pose);
        pose.position = self.with_height(slot, frame, pose.position);
        let error = if moved.position.is_some() { moved.error } else { latest.error };
        let sample = Sample { time: self.clock.message_time(), frame, pose, error };
        self.records[slot].set_latest(sample);
        sample
    }

    /// Gives a position of an entity its height, if it has none.
    #[inline(always)]
    fn with_height(&self, slot: usize, frame: Frame, mut position: Vector3) -> Vector3 {
        if is_ground_marker(position.y) {
            position.y = self.environment().height(frame, position, &self.records[slot].latest());
        }
        position
    }

    /// Follows a change of where an entity is shown, which was in the frame `before`.
    #[inline(always)]
    fn announce_move(&mut self, slot: usize, before: Frame, handler: &mut impl Handler<S>) {
        let record = &self.records[slot];
        if record.output().frame == before && record.presence == Presence::InWorld {
            self.emit(handler, slot, Event::Moved);
        } else {
            self.announce_uncommon_move(slot, before, handler);
        }
    }

    #[inline(never)]
    fn announce_uncommon_move(
        &mut self,
        slot: usize,
        before: Frame,
        handler: &mut impl Handler<S>,
    ) {
        let Frame { space, vehicle } = self.records[slot].output().frame;
        if before.vehicle != vehicle {
            self.board(slot, vehicle);
        }
        if before.space != space && before.space != SpaceId::NONE {
            self.emit(handler, slot, Event::ChangeSpace);
        }
        match self.records[slot].presence {
            Presence::InWorld => self.emit(handler, slot, Event::Moved),
            Presence::Waiting if self.is_vehicle_ready(vehicle) => self.enter_world(slot, handler),
            _ => {}
        }
    }

    /// Lends out an entity's filter beside the world, in which it may look up vehicles.
    #[inline(always)]
    fn with_filter<T>(
        &mut self,
        slot: usize,
        run: impl FnOnce(&mut dyn Filter, &Self) -> T,
    ) -> Option<T> {
        let mut filter = self.records[slot].shown.as_mut()?.filter.take()?;
        let result = run(&mut *filter, self);
        self.records[slot].shown.as_mut()?.filter = Some(filter);
        Some(result)
    }

    #[inline]
    pub(super) fn set_volatile(
        &mut self,
        slot: usize,
        is_volatile: bool,
        handler: &mut impl Handler<S>,
    ) {
        if self.records[slot].is_volatile != is_volatile {
            self.records[slot].is_volatile = is_volatile;
            self.emit(handler, slot, Event::ChangeVolatile(is_volatile));
        }
    }

    #[inline]
    fn find_placed(&self, id: EntityId) -> Result<usize, ProtocolError> {
        let slot = self.find(id)?;
        if self.records[slot].presence == Presence::Nowhere || id.is_client_only() {
            return Err(ProtocolError::Unexpected("a move of an entity that has no cell"));
        }
        Ok(slot)
    }
}
