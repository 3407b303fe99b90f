//! A survey finds what has left an AoI and what has entered it.

use bw_runtime::Vector3;

use super::{AoiContext, Scratch, Witness};
use crate::world::entities::{Effects, distance_squared};
use crate::world::entity_cache::{EntityCache, Recipient};
use crate::world::history::PERIOD;

/// Guesses in bytes, which only decide whether the AoI has to be put in order.
const COST_OF_MOVE: usize = 10;
const COST_OF_EVENTS: usize = 64;
/// An AoI that does not fit in a tick's bytes goes one more tick between surveys for each this many
/// entities. So a crowd costs what is sent of it, and not what is in it.
const SURVEYED_PER_TICK: usize = 128;
/// A player that has come this share of the radius gets a survey at once.
const SURVEY_STEP: f32 = 0.1;

/// What is left of an AoI when those out of range have gone.
#[derive(Default)]
struct Kept {
    /// A guess at the bytes that they would take.
    cost: usize,
    /// How many of them are [neighbours](super::neighbours).
    neighbours: usize,
}

impl Witness {
    #[inline]
    pub(super) fn is_survey_due(&self, cx: &AoiContext<'_>, centre: Vector3) -> bool {
        let step = SURVEY_STEP * cx.settings.radius;
        !self.has_waiting
            || self.ticks_to_survey == 0
            || distance_squared(self.surveyed_at, centre) > step * step
    }

    /// Returns a guess at the bytes that a turn for every entity would take.
    #[inline]
    pub(super) fn survey(
        &mut self,
        cx: &AoiContext<'_>,
        to: &mut Recipient<'_>,
        scratch: &mut Scratch,
        effects: &mut Effects,
    ) -> usize {
        let Kept { mut cost, neighbours } = self.remove_out_of_range(cx, to, effects);
        let player = &cx.entities.headers[cx.player];
        let known = neighbours + usize::from(cx.is_neighbour(player, to.centre));
        let only_neighbours_enter = cx.manual.is_none() && cx.space.with_appeal_radius.is_empty();
        if !only_neighbours_enter || scratch.neighbours.count(cx) != known {
            cost += COST_OF_EVENTS * self.add_in_range(cx, scratch, effects);
        }
        self.surveyed_at = to.centre;
        self.ticks_to_survey = (self.aoi.len() / SURVEYED_PER_TICK + 1).min(PERIOD);
        cost
    }

    /// Sends what has left.
    #[inline(never)]
    fn remove_out_of_range(
        &mut self,
        cx: &AoiContext<'_>,
        to: &mut Recipient<'_>,
        effects: &mut Effects,
    ) -> Kept {
        let mut kept = Kept::default();
        let mut at = 0;
        while let Some(cache) = self.aoi.get(at) {
            let header = &cx.entities.headers[cache.slot()];
            if cx.keeps(cache, to.centre) {
                kept.neighbours += usize::from(cx.is_neighbour(header, to.centre));
                kept.cost += if cache.is_behind(header) { COST_OF_EVENTS } else { COST_OF_MOVE };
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
        kept
    }

    /// Adds what has come into range, and returns how many that is.
    #[inline(never)]
    fn add_in_range(
        &mut self,
        cx: &AoiContext<'_>,
        scratch: &mut Scratch,
        effects: &mut Effects,
    ) -> usize {
        let &AoiContext { definitions, settings, space, entities, player, manual, .. } = cx;
        let Scratch { marks, round, found, neighbours, .. } = scratch;
        let headers = &entities.headers[..];
        marks.resize(headers.len(), 0);
        *round += 1;
        let round = *round;
        for cache in &self.aoi {
            marks[cache.slot()] = round;
        }
        let centre = headers[player].position;
        let before = self.aoi.len();
        marks[player] = round;
        found.extend(neighbours.search(cx, |slot| marks[slot] != round));
        for &slot in &space.with_appeal_radius {
            let header = &headers[slot];
            let radius = settings.radius + header.kind(definitions).appeal_radius;
            if header.distance_squared(centre) <= radius * radius
                && cx.ranges_of(header).enters_by_distance
            {
                found.push(slot);
            }
        }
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
}
