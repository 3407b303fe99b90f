//! What the client does of its own accord: its moves, and entities that only it knows.

use super::outbox::{Command, OwnMove, UnnumberedMove};
use super::record::Record;
use super::{Motion, World};
use crate::filter::Frame;
use crate::protocol::{ClientMessage, Resolver};
use crate::schema::{EntityType, Schema};
use crate::{EntityId, Handler, Vector3};

impl<S: Schema> World<S> {
    /// Makes an entity that only this client knows and controls, in the player's space.
    ///
    /// It appears when the present callback has returned, or else in the next update. It lasts
    /// until [`Self::despawn`] or a reset.
    pub fn spawn<T: EntityType<Schema = S>>(
        &self,
        properties: T,
        at: impl Into<Motion>,
    ) -> EntityId {
        let mut outbox = self.outbox();
        let next = outbox.last_client_only.and_then(|last| last.0.checked_add(1)).map(EntityId);
        let ids = next.unwrap_or(EntityId::FIRST_CLIENT_ONLY).0..=i32::MAX;
        let mut ids = ids.chain(EntityId::FIRST_CLIENT_ONLY.0..).map(EntityId);
        let id = ids.find(|&id| self.records.find(id).is_none()).expect("a free id");
        outbox.last_client_only = Some(id);
        let type_id = T::TYPE_ID;
        let properties = properties.erase();
        outbox.command(Command::Spawn { id, type_id, properties, motion: at.into() });
        id
    }

    /// Destroys an entity made by [`Self::spawn`], at the same moment as that would take effect.
    /// The server's entities are left alone.
    pub fn despawn(&self, id: EntityId) {
        if id.is_client_only() {
            self.outbox().command(Command::Despawn(id));
        }
    }

    /// Applies the spawns, filters and moves that user code has queued. It comes before each update,
    /// so that the server's word overrides them.
    #[inline]
    pub(super) fn apply_deferred(&mut self, handler: &mut impl Handler<S>) {
        if self.outbox_mut().has_deferred {
            self.apply_deferred_so_far(handler);
        }
    }

    /// What their callbacks ask for waits for the next round, so that no update loops for ever.
    #[inline(never)]
    fn apply_deferred_so_far(&mut self, handler: &mut impl Handler<S>) {
        self.outbox_mut().has_deferred = false;
        for command in std::mem::take(&mut self.outbox_mut().commands) {
            self.run_command(command, handler);
        }
        for index in 0..self.outbox_mut().own_moves.len() {
            let own_move = &mut self.outbox_mut().own_moves[index];
            let OwnMove { id, motion, is_applied, .. } = *own_move;
            own_move.is_applied = true;
            if let Some(slot) = self.records.find(id).filter(|_| !is_applied) {
                let frame = Frame { vehicle: motion.vehicle, ..self.records[slot].latest().frame };
                self.teleport(slot, frame, motion.pose, handler);
            }
        }
    }

    fn run_command(&mut self, command: Command<S>, handler: &mut impl Handler<S>) {
        match command {
            Command::SetFilter(id, filter) => {
                if let Some(slot) = self.records.find(id) {
                    self.set_filter(slot, filter);
                }
            }
            Command::Spawn { id, type_id, properties, motion } => {
                let slot = self.add(Record::new(id, type_id, properties), handler);
                self.set_control(slot, true, handler);
                let frame = Frame { space: self.space, vehicle: motion.vehicle };
                self.place(slot, frame, motion.pose, handler);
            }
            Command::Despawn(id) => {
                if let Some(slot) = self.records.find(id) {
                    self.destroy(slot, handler);
                    self.records.remove(slot);
                }
            }
        }
    }

    /// Queues the latest move of each entity that this client controls, by rising id.
    ///
    /// Where every send `repeats` it, a lost move is not resent: a newer one takes its place.
    pub(crate) fn queue_moves(&mut self, resolver: &mut Resolver, repeats: bool) {
        self.number_moves(resolver);
        for index in 0..self.outbox_mut().own_moves.len() {
            let OwnMove { id, motion, is_sent_reliably, .. } = self.outbox_mut().own_moves[index];
            if id.is_client_only() || is_sent_reliably && !repeats {
                continue;
            }
            let frame = (self.space, motion.vehicle);
            let position = self.position_of(motion);
            let message = resolver.encode_move(id, frame, motion.pose, motion.on_ground, position);
            // Later moves leave out the vehicle and the on-ground flag that an explicit one gives.
            let is_implicit =
                matches!(message, ClientMessage::Move { .. } | ClientMessage::WardMove { .. });
            let outbox = self.outbox_mut();
            let Ok(start) = outbox.open().map(|bundle| bundle.len()) else { return };
            outbox.message(message);
            if repeats && is_implicit {
                outbox.bundle.mark_unreliable(start);
            } else {
                outbox.own_moves[index].is_sent_reliably = true;
            }
        }
    }

    /// Numbers the player's moves that were queued ahead of calls, before their bundle leaves.
    #[inline]
    pub(crate) fn number_moves(&mut self, resolver: &mut Resolver) {
        for index in 0..self.outbox_mut().unnumbered.len() {
            let UnnumberedMove { offset, motion } = self.outbox_mut().unnumbered[index];
            let position = self.position_of(motion);
            let number = resolver.number_move(motion.vehicle, motion.on_ground, position);
            self.outbox_mut().bundle.patch(offset, number);
        }
        self.outbox_mut().unnumbered.clear();
    }

    /// Where in the space a move leads.
    fn position_of(&self, motion: Motion) -> Vector3 {
        let frame = Frame { space: self.space, vehicle: motion.vehicle };
        self.environment().world_pose(frame, motion.pose).position
    }
}
