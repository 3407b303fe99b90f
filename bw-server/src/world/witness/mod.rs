//! One client's area of interest (AoI): what enters, what leaves, and what is sent in each tick.
//!
//! A witness only reads the world, so that many can be updated at once. What it would change there
//! it leaves in its [`Effects`].

mod aliases;
mod context;
mod neighbours;
mod sending;
mod survey;

use bw_runtime::mercury::Bundle;
use bw_runtime::protocol::ServerMessage;
use bw_runtime::stream::Rest;
use bw_runtime::support::prefetch;
use bw_runtime::{EntityId, Vector3};

use self::aliases::Aliases;
pub(super) use self::context::AoiContext;
use self::neighbours::Neighbours;
use super::detail_levels::Stamps;
use super::entities::{Effects, Entities, Header};
use super::entity_cache::{CacheState, EntityCache, Recipient};
use super::turns::{Order, Turns};
use crate::Definitions;

/// More leaves than this, of entities that it never asked for, and a client is not listening.
const MAX_UNREQUESTED: usize = 1 << 14;
const MAX_PREFETCHED: usize = 1024;

#[derive(Default)]
pub(super) struct Witness {
    aoi: Vec<EntityCache>,
    /// In the order of `aoi`.
    turns: Turns,
    /// `turns` is not kept up while every entity is updated on each tick.
    are_turns_stale: bool,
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
    /// For each entity slot, the last round in which it was in the AoI that is being searched for.
    marks: Vec<u64>,
    /// Counts the searches.
    round: u64,
    found: Vec<usize>,
    order: Order,
    moves: Vec<u8>,
    neighbours: Neighbours,
}

impl Scratch {
    pub(crate) fn begin_tick(&mut self) {
        self.neighbours.forget();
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
            if cache.state() != CacheState::EnterPending {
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
        self.created(id, entities).filter(|cache| cache.state() == CacheState::Ward)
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
            if cache.state() == CacheState::RequestPending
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
    /// for that once in each [period](super::history::PERIOD).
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
        if self.has_waiting {
            prefetch(&self.turns.as_slice()[..count]);
        }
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
        let is_surveyed = self.is_survey_due(cx, to.centre);
        let mut cost = 0;
        if is_surveyed {
            cost = self.survey(cx, to, scratch, effects);
            // The AoI may have been empty until now.
            self.send_reference(to);
        }
        self.ticks_to_survey -= 1;

        // However much the player's own events take, others still get a share.
        let budget = cx.settings.budget;
        let limit = budget.saturating_sub(self.bandwidth_deficit).max(to.bundle.len() + budget / 4);
        let Scratch { order, moves, .. } = scratch;
        moves.resize(cx.settings.mtu, 0);
        self.has_waiting = if !self.has_waiting && to.bundle.len() + cost <= limit {
            self.update_in_any_order(limit, cx, to, moves)
        } else {
            self.update_in_turn(limit, cx, to, order, moves)
        };
        effects.is_behind |= self.has_waiting;
        if self.has_waiting && is_surveyed {
            self.keep_unsent_events(cx.entities, effects);
        }
        let spent = self.bandwidth_deficit + to.bundle.len();
        self.bandwidth_deficit = spent.saturating_sub(budget).min(budget);
        self.stamps = std::mem::take(&mut to.stamps);
    }

    /// The origin of packed positions comes before all that is said of other entities.
    #[inline]
    fn send_reference(&mut self, to: &mut Recipient<'_>) {
        if !self.aoi.is_empty() && self.reference != Some(to.reference) {
            self.reference = Some(to.reference);
            ServerMessage::Reference { position: to.reference }.write(to.bundle);
        }
    }

    /// Lets go of an entity that has been taken out of the AoI.
    fn release(&mut self, cache: &EntityCache, id: EntityId) {
        self.aliases.free(cache.alias);
        if cache.state() == CacheState::RequestPending {
            self.unrequested.push(id);
        }
    }
}
