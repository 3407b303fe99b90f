//! What a tick's records act on: the world, who sees whom, and the moves to repeat.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::file::Tick;
use super::records::{Record, Records, SPACE};
use crate::protocol::{Move, ProtocolError, Update};
use crate::schema::Schema;
use crate::stream::{Reader, zip};
use crate::{EntityId, Event, Handler, ReplayEvent, World};

/// The most players and entities in their sight, all counted together.
const MAX_SIGHTS: usize = 1 << 21;

pub(super) struct Stage<S: Schema> {
    pub(super) world: World<S>,
    /// Each player, with the entities in its area of interest.
    pub(super) sights: BTreeMap<EntityId, BTreeSet<EntityId>>,
    sight_count: usize,
    /// Each entity's last move, and for how many ticks it has had none.
    last_moves: BTreeMap<EntityId, (Move, u32)>,
    pub(super) repeat_after: Option<u32>,
    /// Whether the server has marked the end of the recording.
    pub(super) has_ended: bool,
}

impl<S: Schema> Stage<S> {
    pub(super) fn new(world: World<S>) -> Self {
        let (sights, last_moves) = Default::default();
        Self { world, sights, sight_count: 0, last_moves, repeat_after: Some(5), has_ended: false }
    }

    pub(super) fn clear(&mut self, handler: &mut impl Handler<S>) {
        self.world.reset(false, handler);
        self.world.clear(handler);
        (self.sights, self.sight_count, self.last_moves, self.has_ended) = Default::default();
    }

    /// While seeking, moves are teleports.
    pub(super) fn play(
        &mut self,
        Tick { game_time, wrapped }: Tick<'_>,
        (ticks_per_second, is_seeking): (u8, bool),
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        self.world.work.add_frame();
        self.world.enter_space(SPACE);
        self.world.apply(Update::Frequency { ticks_per_second }, handler)?;
        self.world.apply(Update::GameTime { tick: game_time }, handler)?;
        let content = match wrapped {
            [] => Cow::Borrowed(wrapped),
            _ => Reader::whole(wrapped, zip::read)?,
        };
        let mut records = Records::new(&content);
        let placed = |error| match error {
            ProtocolError::Decode(error) => error.within(&content).into(),
            error => error,
        };
        while let Some(record) = records.next(self.world.schema()).map_err(placed)? {
            match self.apply(record, is_seeking, handler) {
                Ok(()) => {}
                Err(error @ ProtocolError::OverLimit(_)) => return Err(error),
                // The record's end is known, so the next can still be read.
                Err(error) => self.world.announce(handler, Event::Skipped(&error)),
            }
        }
        if is_seeking { Ok(()) } else { self.repeat_moves(handler) }
    }

    fn apply(
        &mut self,
        record: Record<'_>,
        is_seeking: bool,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        match record {
            Record::Update(Update::Move(moved)) => {
                self.world
                    .apply(Update::Move(Move { is_volatile: !is_seeking, ..moved }), handler)?;
                self.last_moves.insert(moved.id, (moved, 0));
            }
            Record::Update(update @ Update::Leave { id, .. }) => {
                self.last_moves.remove(&id);
                self.part(id, handler);
                self.world.apply(update, handler)?;
            }
            Record::Update(update) => self.world.apply(update, handler)?,
            Record::Joined { player, sees } => {
                self.world.entity(player).ok_or(ProtocolError::UnknownEntity(player))?;
                self.part(player, handler);
                self.count_sight()?;
                self.sights.insert(player, BTreeSet::new());
                self.tell(player, ReplayEvent::Player { has_client: true }, handler);
                for &id in sees {
                    self.see(player, EntityId(i32::from_le_bytes(id)), true, handler)?;
                }
            }
            Record::Parted { player } => self.part(player, handler),
            Record::Sight { player, entity, is_seen } => {
                self.see(player, entity, is_seen, handler)?;
            }
            Record::End => self.has_ended = true,
        }
        Ok(())
    }

    fn part(&mut self, player: EntityId, handler: &mut impl Handler<S>) {
        if let Some(seen) = self.sights.remove(&player) {
            self.sight_count -= 1 + seen.len();
            self.tell(player, ReplayEvent::Player { has_client: false }, handler);
        }
    }

    fn see(
        &mut self,
        player: EntityId,
        entity: EntityId,
        is_seen: bool,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        let seen = self.sights.get_mut(&player);
        let seen =
            seen.ok_or(ProtocolError::Unexpected("the sight of an entity with no client"))?;
        match is_seen {
            true if seen.insert(entity) => self.count_sight()?,
            false if seen.remove(&entity) => self.sight_count -= 1,
            _ => return Ok(()),
        }
        self.tell(player, ReplayEvent::Sight { entity, is_seen }, handler);
        Ok(())
    }

    fn count_sight(&mut self) -> Result<(), ProtocolError> {
        self.sight_count += 1;
        let is_within = self.sight_count <= MAX_SIGHTS;
        is_within.then_some(()).ok_or(ProtocolError::OverLimit("entities in players' sight"))
    }

    /// An entity that stands still has no records, and its filter would take that for a bad link.
    fn repeat_moves(&mut self, handler: &mut impl Handler<S>) -> Result<(), ProtocolError> {
        let Some(period) = self.repeat_after else { return Ok(()) };
        for (moved, idle) in self.last_moves.values_mut() {
            // The application may have cleared the world.
            if *idle > period && self.world.entity(moved.id).is_some() {
                self.world.apply(Update::Move(*moved), handler)?;
                *idle = 0;
            }
            *idle = idle.saturating_add(1);
        }
        Ok(())
    }

    pub(super) fn tell(&self, id: EntityId, event: ReplayEvent, handler: &mut impl Handler<S>) {
        handler.handle(&self.world, id, &Event::Replay(event));
    }
}
