//! Applies records to a world. It knows no file format and no clock.

use std::collections::BTreeMap;

use super::aoi::AreasOfInterest;
use crate::protocol::{Move, ProtocolError, Update};
use crate::replay::records::{Record, SPACE};
use crate::schema::Schema;
use crate::{EntityId, Event, Handler, ReplayEvent, World};

/// The state that a replay's records have built up.
///
/// A tick is [`Self::begin_tick`], then [`Self::apply`] for each record, then [`Self::end_tick`].
pub(super) struct Playback<S: Schema> {
    pub(super) world: World<S>,
    pub(super) aois: AreasOfInterest,
    /// After how many idle ticks an entity's last move is repeated.
    pub(super) repeat_after: Option<u32>,
    /// Whether the server has marked the end of the recording.
    pub(super) has_finished: bool,
    last_moves: BTreeMap<EntityId, LastMove>,
    /// Whether the current tick is played on the way to another, with its moves as teleports.
    is_seeking: bool,
}

struct LastMove {
    moved: Move,
    idle_ticks: u32,
}

impl<S: Schema> Playback<S> {
    pub(super) fn new(world: World<S>) -> Self {
        Self {
            world,
            aois: AreasOfInterest::default(),
            repeat_after: Some(5),
            has_finished: false,
            last_moves: BTreeMap::new(),
            is_seeking: false,
        }
    }

    /// Goes back to before the first tick.
    pub(super) fn clear(&mut self, handler: &mut impl Handler<S>) {
        self.world.reset(false, handler);
        self.world.clear(handler);
        self.aois = AreasOfInterest::default();
        self.last_moves.clear();
        self.has_finished = false;
    }

    pub(super) fn begin_tick(
        &mut self,
        game_time: u32,
        ticks_per_second: u8,
        is_seeking: bool,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        self.is_seeking = is_seeking;
        self.world.work.add_frame();
        self.world.enter_space(SPACE);
        self.world.apply(Update::Frequency { ticks_per_second }, handler)?;
        self.world.apply(Update::GameTime { tick: game_time }, handler)
    }

    /// Applies a record, or reports it as skipped. It fails only if the record passes a limit.
    pub(super) fn apply(
        &mut self,
        record: Record<'_>,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        match self.try_apply(record, handler) {
            Ok(()) => {}
            Err(error @ ProtocolError::OverLimit(_)) => return Err(error),
            Err(error) => self.world.announce(handler, Event::Skipped(&error)),
        }
        Ok(())
    }

    pub(super) fn end_tick(&mut self, handler: &mut impl Handler<S>) -> Result<(), ProtocolError> {
        if self.is_seeking { Ok(()) } else { self.repeat_moves(handler) }
    }

    pub(super) fn emit(&self, id: EntityId, event: ReplayEvent, handler: &mut impl Handler<S>) {
        handler.handle(&self.world, id, &Event::Replay(event));
    }

    fn try_apply(
        &mut self,
        record: Record<'_>,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        match record {
            Record::Update(Update::Move(moved)) => {
                let is_volatile = !self.is_seeking;
                self.world.apply(Update::Move(Move { is_volatile, ..moved }), handler)?;
                self.last_moves.insert(moved.id, LastMove { moved, idle_ticks: 0 });
            }
            Record::Update(update @ Update::Leave { id, .. }) => {
                self.last_moves.remove(&id);
                self.remove_player(id, handler);
                self.world.apply(update, handler)?;
            }
            Record::Update(update) => self.world.apply(update, handler)?,
            Record::ClientGained { player, aoi } => {
                if self.world.entity(player).is_none() {
                    return Err(ProtocolError::UnknownEntity(player));
                }
                self.remove_player(player, handler);
                self.aois.add_player(player)?;
                self.emit(player, ReplayEvent::Player { has_client: true }, handler);
                for &id in aoi {
                    self.change_aoi(player, EntityId(i32::from_le_bytes(id)), true, handler)?;
                }
            }
            Record::ClientLost { player } => self.remove_player(player, handler),
            Record::AoiChange { player, entity, has_entered } => {
                self.change_aoi(player, entity, has_entered, handler)?;
            }
            Record::Finish => self.has_finished = true,
        }
        Ok(())
    }

    fn remove_player(&mut self, player: EntityId, handler: &mut impl Handler<S>) {
        let was_player = self.aois.remove_player(player);
        if was_player {
            self.emit(player, ReplayEvent::Player { has_client: false }, handler);
        }
    }

    fn change_aoi(
        &mut self,
        player: EntityId,
        entity: EntityId,
        is_seen: bool,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        let has_changed = self.aois.set(player, entity, is_seen)?;
        if has_changed {
            self.emit(player, ReplayEvent::Sight { entity, is_seen }, handler);
        }
        Ok(())
    }

    /// An entity that stands still has no records, and its filter would take that for a bad link.
    fn repeat_moves(&mut self, handler: &mut impl Handler<S>) -> Result<(), ProtocolError> {
        let Some(period) = self.repeat_after else { return Ok(()) };
        for LastMove { moved, idle_ticks } in self.last_moves.values_mut() {
            // The application may have cleared the world.
            if *idle_ticks > period && self.world.entity(moved.id).is_some() {
                self.world.apply(Update::Move(*moved), handler)?;
                *idle_ticks = 0;
            }
            *idle_ticks = idle_ticks.saturating_add(1);
        }
        Ok(())
    }
}
