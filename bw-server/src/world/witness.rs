//! One client's area of interest (AoI): what enters, what leaves, and whose turn it is.
//!
//! Each tick's bytes go to the entities that are most overdue. An entity's next turn is further
//! off the further away it is, so the near are updated most often and the far are never starved.

use std::collections::BTreeSet;

use bw_runtime::mercury::Bundle;
use bw_runtime::protocol::ServerMessage;
use bw_runtime::stream::Rest;
use bw_runtime::support::prefetch;
use bw_runtime::{EntityId, Vector3};

use super::entities::{Entities, Header};
use super::entity_cache::{CacheState, EntityCache, NO_ALIAS, Recipient};
use super::settings::Settings;
use super::spaces::Space;
use crate::{ClientId, Definitions};

/// A turn is this much longer for each metre of distance.
const PRIORITY_PER_METRE: f64 = 0.2;
/// Guesses in bytes, which only decide whether the AoI has to be put in order.
const COST_OF_MOVE: usize = 10;
const COST_OF_EVENTS: usize = 64;
/// More leaves than this, of entities that it never asked for, and a client is not listening.
const MAX_UNREQUESTED: usize = 1 << 14;
const MAX_PREFETCHED: usize = 128;

#[derive(Default)]
pub(super) struct Witness {
    aoi: Vec<EntityCache>,
    aliases: Aliases,
    /// Whether the last tick had no room for some entities.
    has_waiting: bool,
    /// Entities that left before the client's request for them came.
    unrequested: Vec<EntityId>,
    /// The priority of the most overdue entity.
    min_priority: f64,
    /// The bytes by which earlier ticks went over their budget.
    bandwidth_deficit: usize,
    /// The player's vehicle, as the client was last sent it.
    pub(super) player_vehicle: EntityId,
    /// The player's count of teleports when the client was last sent its pose.
    pub(super) player_teleports: u32,
    /// The origin of packed positions, as the client was last sent it.
    pub(super) reference: Option<Vector3>,
}

/// Working memory that all witnesses share.
#[derive(Default)]
pub(super) struct Scratch {
    /// For each entity slot, the last round in which it was in the AoI that is being updated.
    marks: Vec<u64>,
    /// Counts the updates of all witnesses.
    round: u64,
    found: Vec<usize>,
    order: Vec<usize>,
}

/// What a witness needs of the world for one update.
pub(super) struct AoiContext<'w> {
    pub(super) definitions: &'w Definitions,
    pub(super) settings: &'w Settings,
    pub(super) space: &'w Space,
    pub(super) entities: &'w mut Entities,
    pub(super) scratch: &'w mut Scratch,
    /// The slot of its player.
    pub(super) player: usize,
    /// The entities that the game has added to the AoI.
    pub(super) manual: Option<&'w mut BTreeSet<EntityId>>,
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
        self.player_teleports = player.teleports;
    }

    /// The client has been sent a ward's vehicle, in a forced position.
    pub(super) fn note_ward_sent(&mut self, ward: &Header) {
        if let Some(cache) = self.aoi.iter_mut().find(|cache| cache.id == ward.id) {
            cache.vehicle = ward.vehicle;
        }
    }

    /// Empties the AoI with no message to the client, which has been reset or is gone.
    pub(super) fn clear(&mut self, entities: &mut Entities) {
        for cache in &self.aoi {
            entities.remove_witness(cache.slot);
        }
        *self = Self::default();
    }

    /// Tells the client that everything has left, as when its player changes space.
    pub(super) fn leave_all(&mut self, entities: &mut Entities, bundle: &mut Bundle) {
        for cache in std::mem::take(&mut self.aoi) {
            if cache.state != CacheState::EnterPending {
                ServerMessage::Leave { id: cache.id, stamps: Rest(&[]) }.write(bundle);
            }
            self.release(&cache, entities);
        }
    }

    /// An entity that has been created on the client, and that is still in its space.
    pub(super) fn created(&self, id: EntityId, entities: &Entities) -> Option<&EntityCache> {
        let cache = self.aoi.iter().find(|cache| cache.id == id)?;
        let is_in_space = cache.space_epoch == entities.headers[cache.slot].space_epoch;
        (cache.state == CacheState::Created && is_in_space).then_some(cache)
    }

    /// An entity other than its player that the client believes that it moves.
    pub(super) fn ward(&self, id: EntityId, entities: &Entities) -> Option<&EntityCache> {
        self.created(id, entities).filter(|cache| cache.is_ward)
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
        for cache in &mut self.aoi {
            if cache.id == id && cache.state == CacheState::RequestPending {
                cache.accept_request(stamps, entities.headers[cache.slot].kind(definitions));
                cache.priority = self.min_priority;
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

    /// Keeps the events that it has not sent from being trimmed at the end of this tick.
    pub(super) fn keep_unsent_events(&self, entities: &mut Entities) {
        for cache in &self.aoi {
            cache.keep_unsent_events(entities);
        }
    }

    /// Sends the events that were waiting for their turn, to a client that is being dismissed.
    pub(super) fn send_last_events(
        &mut self,
        id: ClientId,
        entities: &Entities,
        bundle: &mut Bundle,
    ) {
        for cache in &mut self.aoi {
            if cache.state == CacheState::Created && !cache.has_lost_events(entities) {
                cache.send_events(entities, false, id, bundle);
            }
        }
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch(&self.aoi[..self.aoi.len().min(MAX_PREFETCHED)]);
    }

    /// Writes one tick's messages about other entities, within the client's bandwidth.
    #[inline]
    pub(super) fn update(&mut self, cx: &mut AoiContext<'_>, to: &mut Recipient<'_>) {
        cx.scratch.marks.resize(cx.entities.headers.len(), 0);
        cx.scratch.round += 1;
        self.send_reference(to);
        let cost_of_staying = self.remove_out_of_range(cx, to);
        let entered = self.add_in_range(cx);
        let cost = cost_of_staying + COST_OF_EVENTS * entered;
        // The AoI may have been empty until now.
        self.send_reference(to);

        // However much the player's own events take, others still get a share.
        let budget = cx.settings.budget;
        let limit = budget.saturating_sub(self.bandwidth_deficit).max(to.bundle.len() + budget / 4);
        if !self.has_waiting && to.bundle.len() + cost <= limit {
            self.update_in_any_order(limit, cx, to);
        } else {
            self.update_by_priority(limit, cx, to);
        }
        let spent = self.bandwidth_deficit + to.bundle.len();
        self.bandwidth_deficit = spent.saturating_sub(budget).min(budget);
    }

    /// Sends what has left, and returns a guess at what the rest would cost.
    #[inline]
    fn remove_out_of_range(&mut self, cx: &mut AoiContext<'_>, to: &mut Recipient<'_>) -> usize {
        let AoiContext { definitions, settings, entities, scratch, player, manual, .. } = cx;
        let centre = entities.headers[*player].position;
        let mut cost = 0;
        let mut at = 0;
        while let Some(cache) = self.aoi.get_mut(at) {
            let header = &entities.headers[cache.slot];
            let kind = header.kind(definitions);
            let is_valid =
                header.space_epoch == cache.space_epoch && !cache.has_lost_events(entities);
            if is_valid {
                cache.distance = header.distance_squared(centre).sqrt();
            }
            let range = settings.radius + settings.hysteresis + kind.appeal_radius;
            let is_wanted = (cache.distance <= range && !kind.is_manual_aoi)
                || manual.as_ref().is_some_and(|manual| manual.contains(&cache.id));
            if is_valid && is_wanted {
                scratch.marks[cache.slot] = scratch.round;
                let has_events = cache.last_event != header.last_event;
                cost += if has_events { COST_OF_EVENTS } else { COST_OF_MOVE };
                at += 1;
            } else {
                cache.send_leave(entities, kind, to);
                let gone = self.aoi.swap_remove(at);
                self.release(&gone, entities);
            }
        }
        cost
    }

    /// Adds what has come into range, and returns how many that is.
    #[inline]
    fn add_in_range(&mut self, cx: &mut AoiContext<'_>) -> usize {
        let AoiContext { definitions, settings, space, entities, scratch, player, manual } = cx;
        let Scratch { marks, round, found, .. } = scratch;
        let centre = entities.headers[*player].position;
        let before = self.aoi.len();
        marks[*player] = *round;
        // Each half of the test is a toss-up, but both together are rare, so only that is a branch.
        let is_new = |slot: usize, radius: f32| {
            (entities.headers[slot].distance_squared(centre) <= radius * radius)
                & (marks[slot] != *round)
        };
        space.grid.visit(centre, settings.radius, |slot| {
            if is_new(slot, settings.radius) {
                found.push(slot);
            }
        });
        for &slot in &space.with_appeal_radius {
            let appeal_radius = entities.headers[slot].kind(definitions).appeal_radius;
            if is_new(slot, settings.radius + appeal_radius) {
                found.push(slot);
            }
        }
        found.retain(|&slot| !entities.headers[slot].kind(definitions).is_manual_aoi);
        if let Some(manual) = manual {
            manual.retain(|&id| entities.find(id).is_some());
            let space = entities.headers[*player].space;
            let slots = manual.iter().filter_map(|&id| entities.find(id));
            found.extend(slots.filter(|&slot| entities.headers[slot].space == space));
        }

        for slot in found.drain(..) {
            // One can have been found twice, or be there already.
            if marks[slot] == *round {
                continue;
            }
            marks[slot] = *round;
            let header = &mut entities.headers[slot];
            if header.kind(definitions).type_id.is_some() {
                header.witnesses += 1;
                let distance = header.distance_squared(centre).sqrt();
                self.aoi.push(EntityCache::new(slot, header, distance, self.min_priority));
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
    #[inline]
    fn update_in_any_order(
        &mut self,
        limit: usize,
        cx: &mut AoiContext<'_>,
        to: &mut Recipient<'_>,
    ) {
        self.min_priority = 0.0;
        for at in 0..self.aoi.len() {
            if to.bundle.len() > limit {
                return self.defer_from(at, cx.entities);
            }
            self.update_entity(at, cx, to);
            self.aoi[at].priority = 0.0;
        }
    }

    /// Gives the entities from `first` on the first turns of the next tick.
    #[cold]
    fn defer_from(&mut self, first: usize, entities: &mut Entities) {
        let (updated, waiting) = self.aoi.split_at_mut(first);
        for cache in updated {
            cache.priority = turn_length(cache);
        }
        for cache in waiting {
            cache.priority = 0.0;
            cache.keep_unsent_events(entities);
        }
        self.has_waiting = true;
    }

    /// Updates the most overdue entities, at least one, until the bundle has `limit` bytes.
    fn update_by_priority(
        &mut self,
        limit: usize,
        cx: &mut AoiContext<'_>,
        to: &mut Recipient<'_>,
    ) {
        let mut order = std::mem::take(&mut cx.scratch.order);
        order.clear();
        let has_work = |&at: &usize| self.aoi[at].state != CacheState::RequestPending;
        order.extend((0..self.aoi.len()).filter(has_work));
        // Neither number is negative, so the order of their bits is their own.
        order.sort_unstable_by_key(|&at| {
            (self.aoi[at].priority.to_bits(), self.aoi[at].distance.to_bits())
        });
        let mut count = 0;
        while count < order.len() && (count == 0 || to.bundle.len() < limit) {
            self.update_entity(order[count], cx, to);
            count += 1;
        }
        // Those updated must not save up turns, to spend when they are no longer near.
        let (updated, waiting) = order.split_at(count);
        if let Some(&at) = waiting.first().or(updated.last()) {
            self.min_priority = self.aoi[at].priority;
        }
        for &at in updated {
            let cache = &mut self.aoi[at];
            let next = cache.priority + turn_length(cache);
            cache.priority = next.max(self.min_priority);
        }
        for &at in waiting {
            self.aoi[at].keep_unsent_events(cx.entities);
        }
        self.has_waiting = !waiting.is_empty();
        cx.scratch.order = order;
    }

    #[inline]
    fn update_entity(&mut self, at: usize, cx: &AoiContext<'_>, to: &mut Recipient<'_>) {
        let cache = &mut self.aoi[at];
        let header = &cx.entities.headers[cache.slot];
        let kind = header.kind(cx.definitions);
        match cache.state {
            CacheState::Created => cache.send_update(cx.entities, kind, to),
            CacheState::CreatePending => {
                let viewer = cx.entities.headers[cx.player].kind(cx.definitions);
                let level = viewer.compression.unwrap_or(cx.settings.compression);
                cache.send_create(cx.entities, kind, level, to.bundle);
            }
            CacheState::RequestPending => {}
            CacheState::EnterPending => {
                let is_volatile = kind.volatile.iter().any(|&range| range >= 0.0);
                let alias = if is_volatile { self.aliases.allocate() } else { NO_ALIAS };
                cache.send_enter(header, alias, to.bundle);
            }
        }
    }

    /// Lets go of an entity that has been taken out of the AoI.
    fn release(&mut self, cache: &EntityCache, entities: &mut Entities) {
        entities.remove_witness(cache.slot);
        self.aliases.free(cache.alias);
        if cache.state == CacheState::RequestPending {
            self.unrequested.push(cache.id);
        }
    }
}

fn turn_length(cache: &EntityCache) -> f64 {
    1.0 + PRIORITY_PER_METRE * f64::from(cache.distance)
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
