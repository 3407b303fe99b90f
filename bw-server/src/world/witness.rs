//! One client's area of interest (AoI): what enters, what leaves, and what is sent in each tick.
//!
//! A witness only reads the world, so that many can be updated at once. What it would change there
//! it leaves in its [`Effects`].

use std::collections::BTreeSet;

use bw_runtime::mercury::Bundle;
use bw_runtime::protocol::{NO_ALIAS, ServerMessage};
use bw_runtime::stream::Rest;
use bw_runtime::support::prefetch;
use bw_runtime::{EntityId, Vector3};

use super::detail_levels::Stamps;
use super::entities::{Effects, Entities, Header, distance_squared};
use super::entity_cache::{CacheState, EntityCache, Recipient};
use super::history::PERIOD;
use super::settings::Settings;
use super::spaces::Space;
use super::turns::{Order, Turn, Turns};
use crate::Definitions;

/// Guesses in bytes, which only decide whether the AoI has to be put in order.
const COST_OF_MOVE: usize = 10;
const COST_OF_EVENTS: usize = 64;
/// More leaves than this, of entities that it never asked for, and a client is not listening.
const MAX_UNREQUESTED: usize = 1 << 14;
const MAX_PREFETCHED: usize = 1024;
/// An AoI that does not fit in a tick's bytes goes one more tick between surveys for each this many
/// entities. So a crowd costs what is sent of it, and not what is in it.
const SURVEYED_PER_TICK: usize = 128;
/// A player that has come this share of the radius gets a survey at once.
const SURVEY_STEP: f32 = 0.1;

#[derive(Default)]
pub(super) struct Witness {
    aoi: Vec<EntityCache>,
    /// In the order of `aoi`.
    turns: Turns,
    aliases: Aliases,
    stamps: Stamps,
    /// Whether the last tick had no room for some entities.
    has_waiting: bool,
    /// The ticks that may pass before the next survey, which finds what has left and entered.
    ticks_to_survey: usize,
    /// Where the player was at the last.
    pub(super) surveyed_at: Vector3,
    /// Entities that left before the client's request for them came.
    unrequested: Vec<EntityId>,
    /// The bytes by which earlier ticks went over their budget.
    bandwidth_deficit: usize,
    /// The player's vehicle, as the client was last sent it.
    pub(super) player_vehicle: EntityId,
    /// The player's last teleport when the client was last sent its pose.
    pub(super) player_teleported_at: u64,
    /// The origin of packed positions, as the client was last sent it.
    pub(super) reference: Option<Vector3>,
}

/// Working memory that the witnesses of one thread share.
#[derive(Default)]
pub(crate) struct Scratch {
    /// For each entity slot, the last round in which it was in the AoI that is being surveyed.
    marks: Vec<u64>,
    /// Counts the surveys.
    round: u64,
    found: Vec<usize>,
    order: Order,
}

/// What a witness needs of the world for one update.
pub(super) struct AoiContext<'w> {
    pub(super) definitions: &'w Definitions,
    pub(super) settings: &'w Settings,
    pub(super) space: &'w Space,
    pub(super) entities: &'w Entities,
    /// The slot of its player.
    pub(super) player: usize,
    /// The entities that the game has added to the AoI.
    pub(super) manual: Option<&'w BTreeSet<EntityId>>,
}

impl AoiContext<'_> {
    /// Whether an entity that is in the AoI stays there.
    #[inline(always)]
    fn keeps(&self, cache: &EntityCache, centre: Vector3) -> bool {
        let header = &self.entities.headers[cache.slot()];
        if cache.has_left_space(header) || cache.has_lost_events(self.entities) {
            return false;
        }
        let kind = header.kind(self.definitions);
        let range = self.settings.radius + self.settings.hysteresis + kind.appeal_radius;
        (header.distance_squared(centre) <= range * range && !kind.is_manual_aoi)
            || self.manual.is_some_and(|manual| manual.contains(&header.id))
    }

    /// One entity's turn.
    #[inline(always)]
    fn update(
        &self,
        cache: &mut EntityCache,
        aliases: &mut Aliases,
        to: &mut Recipient<'_>,
    ) -> Turn {
        let header = &self.entities.headers[cache.slot()];
        let kind = header.kind(self.definitions);
        let distance = header.distance_squared(to.centre).sqrt();
        if cache.is_created() {
            cache.send_update(self.entities, kind, distance, to);
        } else if cache.state == CacheState::CreatePending {
            let viewer = self.entities.headers[self.player].kind(self.definitions);
            let level = viewer.compression.unwrap_or(self.settings.compression);
            cache.send_create(self.entities, kind, level, to);
        } else {
            if cache.state == CacheState::EnterPending {
                let is_volatile = kind.volatile.iter().any(|&range| range >= 0.0);
                let alias = if is_volatile { aliases.allocate() } else { NO_ALIAS };
                cache.send_enter(header, alias, to.bundle);
            }
            return Turn::Suspended;
        }
        Turn::Taken { distance }
    }
}

impl Witness {
    /// The client has just been given its cell.
    pub(super) fn start(&mut self, player: &Header) {
        self.reference = None;
        self.note_player_sent(player);
    }

    /// The client has been sent its player's vehicle and pose.
    #[inline]
    pub(super) fn note_player_sent(&mut self, player: &Header) {
        self.player_vehicle = player.vehicle;
        self.player_teleported_at = player.teleported_at;
    }

    /// Empties the AoI with no message to the client, which has been reset or is gone.
    pub(super) fn clear(&mut self, entities: &mut Entities) {
        for cache in &self.aoi {
            entities.remove_witness(cache.slot());
        }
        *self = Self::default();
    }

    /// Tells the client that everything has left, as when its player changes space.
    pub(super) fn leave_all(&mut self, entities: &mut Entities, bundle: &mut Bundle) {
        for cache in std::mem::take(&mut self.aoi) {
            let id = entities.headers[cache.slot()].id;
            if cache.state != CacheState::EnterPending {
                ServerMessage::Leave { id, stamps: Rest(&[]) }.write(bundle);
            }
            self.release(&cache, id);
            entities.remove_witness(cache.slot());
        }
        self.turns = Turns::default();
        self.stamps = Stamps::default();
        self.ticks_to_survey = 0;
    }

    /// An entity that has been created on the client, and that is still in its space.
    pub(super) fn created(&self, id: EntityId, entities: &Entities) -> Option<&EntityCache> {
        let slot = entities.find(id)?;
        let cache = self.aoi.iter().find(|cache| cache.slot() == slot)?;
        (cache.is_created() && !cache.has_left_space(&entities.headers[slot])).then_some(cache)
    }

    /// An entity other than its player that the client believes that it moves.
    pub(super) fn ward(&self, id: EntityId, entities: &Entities) -> Option<&EntityCache> {
        self.created(id, entities).filter(|cache| cache.state == CacheState::Ward)
    }

    /// Takes the client's request for an entity, and returns whether one was due.
    pub(super) fn request_entity(
        &mut self,
        id: EntityId,
        stamps: &[u8],
        entities: &Entities,
        definitions: &Definitions,
    ) -> bool {
        if let Some(at) = self.unrequested.iter().position(|&other| other == id) {
            self.unrequested.remove(at);
            return true;
        }
        for (at, cache) in self.aoi.iter_mut().enumerate() {
            if cache.state == CacheState::RequestPending
                && let header = &entities.headers[cache.slot()]
                && header.id == id
            {
                cache.accept_request(stamps, header.kind(definitions), &mut self.stamps);
                self.turns.make_due(at, header.distance_squared(self.surveyed_at).sqrt());
                return true;
            }
        }
        false
    }

    /// Whether the client fails to ask for the entities that enter.
    #[inline]
    pub(super) fn is_ignored(&self) -> bool {
        self.unrequested.len() > MAX_UNREQUESTED
    }

    /// Keeps the events that it has not sent from being trimmed. A witness that is behind must ask
    /// for that once in each [`PERIOD`].
    pub(super) fn keep_unsent_events(&self, entities: &Entities, effects: &mut Effects) {
        effects.is_behind = true;
        for cache in &self.aoi {
            let header = &entities.headers[cache.slot()];
            if cache.is_behind(header) && cache.is_created() {
                effects.needed.push((cache.slot(), cache.last_event(header)));
            }
        }
    }

    /// Sends the events that were waiting for their turn, to a client that is being dismissed.
    pub(super) fn send_last_events(&mut self, entities: &Entities, to: &mut Recipient<'_>) {
        for cache in &mut self.aoi {
            if cache.is_created() && !cache.has_lost_events(entities) {
                cache.send_events(entities, false, to);
            }
        }
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        let count = self.aoi.len().min(MAX_PREFETCHED);
        prefetch(&self.aoi[..count]);
        prefetch(&self.turns.as_slice()[..count]);
    }

    /// Writes one tick's messages about other entities, within the client's bandwidth.
    #[inline]
    pub(super) fn update(
        &mut self,
        cx: &AoiContext<'_>,
        to: &mut Recipient<'_>,
        scratch: &mut Scratch,
        effects: &mut Effects,
    ) {
        to.stamps = std::mem::take(&mut self.stamps);
        self.send_reference(to);
        let step = SURVEY_STEP * cx.settings.radius;
        let is_surveyed = !self.has_waiting
            || self.ticks_to_survey == 0
            || distance_squared(self.surveyed_at, to.centre) > step * step;
        let mut cost = 0;
        if is_surveyed {
            scratch.marks.resize(cx.entities.headers.len(), 0);
            scratch.round += 1;
            cost = self.remove_out_of_range(cx, to, scratch, effects);
            cost += COST_OF_EVENTS * self.add_in_range(cx, scratch, effects);
            self.surveyed_at = to.centre;
            self.ticks_to_survey = (self.aoi.len() / SURVEYED_PER_TICK + 1).min(PERIOD);
            // The AoI may have been empty until now.
            self.send_reference(to);
        }
        self.ticks_to_survey -= 1;

        // However much the player's own events take, others still get a share.
        let budget = cx.settings.budget;
        let limit = budget.saturating_sub(self.bandwidth_deficit).max(to.bundle.len() + budget / 4);
        self.has_waiting = if !self.has_waiting && to.bundle.len() + cost <= limit {
            self.update_in_any_order(limit, cx, to)
        } else {
            self.update_in_turn(limit, cx, to, &mut scratch.order)
        };
        effects.is_behind |= self.has_waiting;
        if self.has_waiting && is_surveyed {
            self.keep_unsent_events(cx.entities, effects);
        }
        let spent = self.bandwidth_deficit + to.bundle.len();
        self.bandwidth_deficit = spent.saturating_sub(budget).min(budget);
        self.stamps = std::mem::take(&mut to.stamps);
    }

    /// Sends what has left, and returns a guess at what the rest would cost.
    #[inline]
    fn remove_out_of_range(
        &mut self,
        cx: &AoiContext<'_>,
        to: &mut Recipient<'_>,
        scratch: &mut Scratch,
        effects: &mut Effects,
    ) -> usize {
        let mut cost = 0;
        let mut at = 0;
        while let Some(cache) = self.aoi.get(at) {
            let header = &cx.entities.headers[cache.slot()];
            if cx.keeps(cache, to.centre) {
                scratch.marks[cache.slot()] = scratch.round;
                cost += if cache.is_behind(header) { COST_OF_EVENTS } else { COST_OF_MOVE };
                at += 1;
            } else {
                let mut gone = self.aoi.swap_remove(at);
                self.turns.swap_remove(at);
                gone.send_leave(cx.entities, header.kind(cx.definitions), to);
                to.stamps.forget(gone.slot());
                self.release(&gone, header.id);
                effects.left.push(gone.slot());
            }
        }
        cost
    }

    /// Adds what has come into range, and returns how many that is.
    #[inline]
    fn add_in_range(
        &mut self,
        cx: &AoiContext<'_>,
        scratch: &mut Scratch,
        effects: &mut Effects,
    ) -> usize {
        let &AoiContext { definitions, settings, space, entities, player, manual } = cx;
        let Scratch { marks, round, found, .. } = scratch;
        let headers = &entities.headers[..];
        let marks = &mut marks[..headers.len()];
        let round = *round;
        let centre = headers[player].position;
        let before = self.aoi.len();
        marks[player] = round;
        // Each half of the test is a toss-up, but both together are rare, so only that is a branch.
        let is_new = |slot: usize, radius: f32| {
            (headers[slot].distance_squared(centre) <= radius * radius) & (marks[slot] != round)
        };
        let radius = settings.radius;
        space.grid.visit(centre, radius, |slot| {
            if is_new(slot, radius) {
                found.push(slot);
            }
        });
        for &slot in &space.with_appeal_radius {
            if is_new(slot, radius + headers[slot].kind(definitions).appeal_radius) {
                found.push(slot);
            }
        }
        found.retain(|&slot| !headers[slot].kind(definitions).is_manual_aoi);
        let added = manual.into_iter().flatten().filter_map(|&id| entities.find(id));
        found.extend(added.filter(|&slot| headers[slot].space == headers[player].space));

        for slot in found.drain(..) {
            // One can have been found twice, or be there already.
            if marks[slot] == round {
                continue;
            }
            marks[slot] = round;
            let header = &headers[slot];
            if header.kind(definitions).type_id.is_some() {
                effects.entered.push(slot);
                self.aoi.push(EntityCache::new(slot, header));
                self.turns.push(header.distance_squared(centre).sqrt());
            }
        }
        self.aoi.len() - before
    }

    /// The origin of packed positions comes before all that is said of other entities.
    #[inline]
    fn send_reference(&mut self, to: &mut Recipient<'_>) {
        if !self.aoi.is_empty() && self.reference != Some(to.reference) {
            self.reference = Some(to.reference);
            ServerMessage::Reference { position: to.reference }.write(to.bundle);
        }
    }

    /// Updates every entity, unless the guess was wrong and the bundle reaches `limit` first.
    /// Returns whether it has.
    #[inline]
    fn update_in_any_order(
        &mut self,
        limit: usize,
        cx: &AoiContext<'_>,
        to: &mut Recipient<'_>,
    ) -> bool {
        for (at, cache) in self.aoi.iter_mut().enumerate() {
            if to.bundle.len() > limit {
                self.turns.postpone_first(at);
                return true;
            }
            match cx.update(cache, &mut self.aliases, to) {
                Turn::Taken { distance } => self.turns.make_due(at, distance),
                _ => self.turns.suspend(at),
            }
        }
        false
    }

    /// Updates the most overdue entities, at least one, until the bundle has `limit` bytes.
    /// Returns whether some are left waiting.
    #[inline(never)]
    fn update_in_turn(
        &mut self,
        limit: usize,
        cx: &AoiContext<'_>,
        to: &mut Recipient<'_>,
        order: &mut Order,
    ) -> bool {
        let mut is_first = true;
        let mut has_leaving = false;
        let has_waiting = self.turns.give(order, |at| {
            if !is_first && to.bundle.len() >= limit {
                return Turn::NoRoom;
            }
            is_first = false;
            let cache = &mut self.aoi[at];
            if !cx.keeps(cache, to.centre) {
                has_leaving = true;
                return Turn::Taken { distance: 0.0 };
            }
            cx.update(cache, &mut self.aliases, to)
        });
        if has_leaving {
            self.ticks_to_survey = 0;
        }
        has_waiting || has_leaving
    }

    /// Lets go of an entity that has been taken out of the AoI.
    fn release(&mut self, cache: &EntityCache, id: EntityId) {
        self.aliases.free(cache.alias);
        if cache.state == CacheState::RequestPending {
            self.unrequested.push(id);
        }
    }
}

/// The one-byte names that a client knows volatile entities by. They go from 254 down.
#[derive(Default)]
struct Aliases {
    freed: Vec<u8>,
    /// How many have ever been given out.
    used: u8,
}

impl Aliases {
    /// Gives [`NO_ALIAS`] if all are taken.
    fn allocate(&mut self) -> u8 {
        if let Some(alias) = self.freed.pop() {
            return alias;
        }
        if self.used == NO_ALIAS {
            return NO_ALIAS;
        }
        self.used += 1;
        NO_ALIAS - self.used
    }

    fn free(&mut self, alias: u8) {
        if alias != NO_ALIAS {
            self.freed.push(alias);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aliases_go_from_the_top_run_out_and_are_used_again() {
        let mut aliases = Aliases::default();
        for expected in (0..=254).rev() {
            assert_eq!(aliases.allocate(), expected);
        }
        assert_eq!(aliases.allocate(), NO_ALIAS);
        aliases.free(7);
        aliases.free(NO_ALIAS);
        assert_eq!(aliases.allocate(), 7);
        assert_eq!(aliases.allocate(), NO_ALIAS);
    }
}
