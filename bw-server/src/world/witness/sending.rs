//! Gives the entities of an AoI their turns: all of them, or as many as the tick's bytes allow.

use bw_runtime::Vector3;
use bw_runtime::protocol::NO_ALIAS;

use super::aliases::Aliases;
use super::{AoiContext, Witness};
use crate::world::entity_cache::{CacheState, EntityCache, Recipient};
use crate::world::quiet_turns::QuietTurns;
use crate::world::turns::{Order, Turn};

impl Witness {
    /// Updates every entity, unless the guess was wrong and the bundle reaches `limit` first.
    /// Returns whether it has.
    #[inline(never)]
    pub(super) fn update_in_any_order(
        &mut self,
        limit: usize,
        cx: &AoiContext<'_>,
        to: &mut Recipient<'_>,
        buffer: &mut [u8],
    ) -> bool {
        self.are_turns_stale = true;
        let mut quiet = QuietTurns::start(&cx.entities.headers, cx.ranges, limit, to, buffer);
        let mut at = 0;
        loop {
            at += self.aoi[at..].iter().map_while(|cache| quiet.take(cache)).count();
            quiet.pause(to.bundle);
            let Some(cache) = self.aoi.get_mut(at) else { return false };
            if to.bundle.len() > limit {
                self.refresh_turns(cx, to.centre);
                self.turns.postpone_first(at);
                return true;
            }
            if let Turn::Suspended = cx.update(cache, &mut self.aliases, to) {
                self.turns.suspend(at);
            }
            quiet.resume(to.bundle);
            at += 1;
        }
    }

    /// Brings stale turns up to date: each created entity becomes due, the nearest first.
    fn refresh_turns(&mut self, cx: &AoiContext<'_>, centre: Vector3) {
        if !std::mem::take(&mut self.are_turns_stale) {
            return;
        }
        for (at, cache) in self.aoi.iter().enumerate().filter(|(_, cache)| cache.is_created()) {
            let header = &cx.entities.headers[cache.slot()];
            self.turns.make_due(at, header.distance_squared(centre).sqrt());
        }
    }

    /// Updates the most overdue entities, at least one, until the bundle has `limit` bytes.
    /// Returns whether some are left waiting.
    #[inline(never)]
    pub(super) fn update_in_turn(
        &mut self,
        limit: usize,
        cx: &AoiContext<'_>,
        to: &mut Recipient<'_>,
        order: &mut Order,
        buffer: &mut [u8],
    ) -> bool {
        self.refresh_turns(cx, to.centre);
        let mut quiet = QuietTurns::start(&cx.entities.headers, cx.ranges, limit, to, buffer);
        let mut has_leaving = false;
        let mut is_first = true;
        let has_waiting = self.turns.give(order, |at| {
            let needs_room = !std::mem::take(&mut is_first);
            let cache = &mut self.aoi[at];
            if let Some(distance) = quiet.take(cache) {
                return Turn::Taken { distance };
            }
            quiet.pause(to.bundle);
            let turn = if needs_room && to.bundle.len() >= limit {
                Turn::NoRoom
            } else if cx.keeps(cache, to.centre) {
                cx.update(cache, &mut self.aliases, to)
            } else {
                has_leaving = true;
                Turn::Taken { distance: 0.0 }
            };
            quiet.resume(to.bundle);
            turn
        });
        quiet.pause(to.bundle);
        if has_leaving {
            self.ticks_to_survey = 0;
        }
        has_waiting || has_leaving
    }
}

impl AoiContext<'_> {
    /// One entity's turn, of any kind.
    #[inline(never)]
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
        } else if cache.state() == CacheState::CreatePending {
            let viewer = self.entities.headers[self.player].kind(self.definitions);
            let level = viewer.compression.unwrap_or(self.settings.compression);
            cache.send_create(self.entities, kind, level, to);
        } else {
            if cache.state() == CacheState::EnterPending {
                let is_volatile = kind.volatile.iter().any(|&range| range >= 0.0);
                let alias = if is_volatile { aliases.allocate() } else { NO_ALIAS };
                cache.send_enter(header, alias, to.bundle);
            }
            return Turn::Suspended;
        }
        Turn::Taken { distance }
    }
}
