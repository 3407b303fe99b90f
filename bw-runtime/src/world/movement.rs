//! Moves from the server, control, and the filters between them and what is shown.

use super::World;
use super::records::Presence;
use crate::filter::{Filter, Frame, Output, Sample, is_ground_marker};
use crate::protocol::{ClientMessage, Move, ProtocolError};
use crate::schema::Schema;
use crate::{Direction, EntityId, Event, Handler, Pose, SpaceId, Vector3};

impl<S: Schema> World<S> {
    /// Nearly every move goes on a stream that is under way, and needs nothing but its sample.
    #[inline(always)]
    pub(super) fn move_from_server(
        &mut self,
        moved: &Move,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        match self.records.visit(moved.id) {
            Some(at) if moved.is_volatile && self.records[at].is_streaming() => {
                if handler.wants_server_moves() {
                    self.emit(handler, at, Event::ServerMove(*moved));
                }
                self.feed_filter(at, self.sample(at, moved), handler);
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
        let at = self.find_placed(moved.id)?;
        if self.records[at].is_controlled {
            return Ok(());
        }
        self.emit(handler, at, Event::ServerMove(moved));
        self.set_volatile(at, moved.is_volatile, handler);
        let record = &self.records[at];
        let sample = self.sample(at, &moved);
        if !moved.is_volatile {
            self.teleport(at, sample.frame, sample.pose, handler);
            return Ok(());
        }
        if !record.has_chosen_filter && record.is_in_aoi() {
            self.set_filter(at, self.new_filter(record.type_id));
        }
        self.feed_filter(at, sample, handler);
        Ok(())
    }

    /// A move, with what it leaves out taken from the one before.
    #[inline(always)]
    fn sample(&self, at: usize, moved: &Move) -> Sample {
        let latest = &self.records[at].latest;
        let (position, error) = match moved.position {
            Some(position) => (position, moved.error),
            None => (latest.pose.position, latest.error),
        };
        let [yaw, pitch, roll] = moved.angles;
        let before = latest.pose.direction;
        let direction = Direction {
            yaw: yaw.unwrap_or(before.yaw),
            pitch: pitch.unwrap_or(before.pitch),
            roll: roll.unwrap_or(before.roll),
        };
        let frame = Frame { vehicle: moved.vehicle, ..latest.frame };
        Sample { time: self.clock.message_time(), frame, pose: Pose { position, direction }, error }
    }

    pub(super) fn force_position(
        &mut self,
        id: EntityId,
        (space, vehicle): (SpaceId, EntityId),
        pose: Pose,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        let at = self.find_placed(id)?;
        if id == self.player {
            self.enter_space(space);
        } else if space != self.space {
            return Err(ProtocolError::Unexpected(
                "another entity than the player to another space",
            ));
        }
        let is_controlled = self.records[at].is_controlled;
        if is_controlled {
            // The server ignores this entity's moves until every correction is acknowledged.
            self.answer(if id == self.player {
                ClientMessage::AckCorrection {}
            } else {
                ClientMessage::AckWardCorrection { id }
            })?;
        }
        self.emit(handler, at, Event::ServerMove(Move::exact(id, vehicle, pose, false)));
        self.outbox_mut().forget_own_move(id);
        self.set_volatile(at, false, handler);
        self.teleport(at, Frame { space, vehicle }, pose, handler);
        if is_controlled {
            self.emit(handler, at, Event::Corrected);
        }
        Ok(())
    }

    pub(super) fn control(
        &mut self,
        id: EntityId,
        is_on: bool,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        let at = self.find_placed(id)?;
        if self.records[at].is_controlled == is_on {
            return Err(ProtocolError::Unexpected(
                "control that the client already had, or had not",
            ));
        }
        self.set_control(at, is_on, handler);
        Ok(())
    }

    pub(super) fn set_control(
        &mut self,
        at: usize,
        is_controlled: bool,
        handler: &mut impl Handler<S>,
    ) {
        let record = &mut self.records[at];
        if record.is_controlled == is_controlled {
            return;
        }
        record.is_controlled = is_controlled;
        // What the client moves itself needs no smoothing.
        if is_controlled {
            record.filter = None;
            record.has_chosen_filter = false;
            record.output.velocity = Vector3::ZERO;
        }
        let id = record.id;
        let is_initialising = id != self.player && record.presence != Presence::InWorld;
        self.outbox_mut().forget_own_move(id);
        self.emit(handler, at, Event::ChangeControl { is_controlled, is_initialising });
        self.set_volatile(at, false, handler);
    }

    /// Puts an entity somewhere at once.
    pub(super) fn teleport(
        &mut self,
        at: usize,
        frame: Frame,
        pose: Pose,
        handler: &mut impl Handler<S>,
    ) {
        let time = self.clock.message_time();
        let sample = self.record_sample(at, Sample { time, frame, pose, error: Vector3::ZERO });
        self.with_filter(at, |filter, world| {
            filter.reset();
            filter.input(sample, &world.environment());
        });
        self.set_output(at, Output { frame, pose: sample.pose, velocity: Vector3::ZERO }, handler);
    }

    pub(super) fn set_filter(&mut self, at: usize, mut filter: Option<Box<dyn Filter>>) {
        let record = &self.records[at];
        if !record.is_in_aoi() {
            return;
        }
        if let Some(new) = &mut filter
            && !record.filter.as_deref().is_some_and(|old| new.take_over(old))
        {
            // A tick early, so that a move of the present tick is not dropped as a repeat.
            let time = self.clock.message_time() - self.clock.interval();
            new.reset();
            new.input(Sample { time, ..record.latest }, &self.environment());
        }
        self.needs_frames |= filter.is_some();
        let record = &mut self.records[at];
        record.filter = filter;
        record.has_chosen_filter = true;
    }

    /// Moves each entity that has a filter, and lets in those that are no longer blocked.
    pub(super) fn run_filters(&mut self, handler: &mut impl Handler<S>) {
        if !std::mem::take(&mut self.needs_frames) {
            return;
        }
        let now = self.clock.now();
        let order = self.records.take_order();
        for at in order.iter().map(|&at| at as usize) {
            let output =
                self.with_filter(at, |filter, world| filter.output(now, &world.environment()));
            if let Some(output) = output {
                self.set_output(at, output, handler);
            }
            let record = &self.records[at];
            self.needs_frames |= record.filter.is_some() || record.presence == Presence::Blocked;
            if record.presence == Presence::Blocked
                && record.blockers.strong_count() == 0
                && !record.is_stranded
            {
                self.enter_world(at, handler);
            }
        }
        self.records.put_order_back(order);
    }

    #[inline(always)]
    fn feed_filter(&mut self, at: usize, sample: Sample, handler: &mut impl Handler<S>) {
        let sample = self.record_sample(at, sample);
        let filtered =
            self.with_filter(at, |filter, world| filter.input(sample, &world.environment()));
        if filtered.is_none() {
            let Sample { frame, pose, .. } = sample;
            self.set_output(at, Output { frame, pose, velocity: Vector3::ZERO }, handler);
        }
    }

    /// Gives a sample its height if it has none, and keeps it as the latest.
    #[inline(always)]
    fn record_sample(&mut self, at: usize, mut sample: Sample) -> Sample {
        if is_ground_marker(sample.pose.position.y) {
            let latest = &self.records[at].latest;
            sample.pose.position.y =
                self.environment().height(sample.frame, sample.pose.position, latest);
        }
        self.records[at].latest = sample;
        sample
    }

    #[inline]
    fn set_output(&mut self, at: usize, output: Output, handler: &mut impl Handler<S>) {
        let before = self.records[at].output.frame;
        if before.vehicle != output.frame.vehicle {
            self.board(at, output.frame.vehicle);
        }
        self.records[at].output = output;
        if before.space != output.frame.space && before.space != SpaceId::NONE {
            self.emit(handler, at, Event::ChangeSpace);
        }
        match self.records[at].presence {
            Presence::InWorld => self.emit(handler, at, Event::Moved),
            Presence::Waiting if self.is_vehicle_ready(output.frame.vehicle) => {
                self.enter_world(at, handler)
            }
            _ => {}
        }
    }

    /// Lends out an entity's filter beside the world, in which it may look up vehicles.
    #[inline(always)]
    fn with_filter<T>(
        &mut self,
        at: usize,
        run: impl FnOnce(&mut dyn Filter, &Self) -> T,
    ) -> Option<T> {
        let mut filter = self.records[at].filter.take()?;
        let result = run(&mut *filter, self);
        self.records[at].filter = Some(filter);
        Some(result)
    }

    #[inline]
    pub(super) fn set_volatile(
        &mut self,
        at: usize,
        is_volatile: bool,
        handler: &mut impl Handler<S>,
    ) {
        if self.records[at].is_volatile != is_volatile {
            self.records[at].is_volatile = is_volatile;
            self.emit(handler, at, Event::ChangeVolatile(is_volatile));
        }
    }

    #[inline]
    fn find_placed(&self, id: EntityId) -> Result<usize, ProtocolError> {
        let at = self.find(id)?;
        if self.records[at].presence == Presence::Nowhere || id.is_client_only() {
            return Err(ProtocolError::Unexpected("a move of an entity that has no cell"));
        }
        Ok(at)
    }
}
