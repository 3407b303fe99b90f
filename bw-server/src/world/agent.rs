//! One client's view: what comes into it, what leaves, and whose turn it is.
//!
//! Each tick's bytes go to the entities that are most overdue. An entity's next turn is further
//! off the further away it is, so the near are served most often and the far are never starved.

use bw_runtime::mercury::Bundle;
use bw_runtime::protocol::ServerMessage;
use bw_runtime::protocol::packing::reference_for;
use bw_runtime::stream::Rest;
use bw_runtime::{EntityId, Vector3};

use super::clients::Client;
use super::entities::{Entities, Spot};
use super::sight::{NO_ALIAS, Sight, Stage, Telling};
use super::spaces::Space;
use super::{ClientId, Settings, World};
use crate::{Definitions, Departure};

/// A turn is this much longer for each metre of distance.
const SLOWING: f64 = 0.2;
/// In an overload the view is cut into this many rings. The nearest keeps all its moves.
const SHEDDING_BANDS: f32 = 5.0;
/// Guesses in bytes, which only decide whether the view has to be put in order.
const COST_OF_MOVE: usize = 10;
const COST_OF_NEWS: usize = 64;
/// More leaves than this, of entities that it never asked for, and a client is not listening.
const MAX_UNASKED: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Agent {
    view: Vec<Sight>,
    freed_aliases: Vec<u8>,
    /// How many aliases have ever been given out. They go from 254 down.
    used_aliases: u8,
    /// Entities that left before the client's request for them came.
    unasked: Vec<EntityId>,
    /// The `due` of the most overdue.
    clock: f64,
    debt: usize,
    /// What the client has been told of its player, and of the origin of packed positions.
    vehicle: EntityId,
    jumps: u32,
    reference: Option<Vector3>,
}

/// Working memory that all agents share.
#[derive(Default)]
pub(super) struct Scratch {
    /// For each entity slot, the last round in which it was in the present agent's view.
    marks: Vec<u64>,
    round: u64,
    found: Vec<usize>,
    order: Vec<usize>,
}

struct Surroundings<'w> {
    definitions: &'w Definitions,
    settings: &'w Settings,
    space: &'w Space,
    entities: &'w mut Entities,
    scratch: &'w mut Scratch,
    player: usize,
}

impl Agent {
    /// The client has just been given its cell.
    pub(super) fn start(&mut self, player: Spot) {
        self.reference = None;
        self.told_of_player(player);
    }

    pub(super) fn told_of_player(&mut self, player: Spot) {
        self.vehicle = player.vehicle;
        self.jumps = player.jumps;
    }

    /// Forgets the view with no word to the client, which has been reset or is gone.
    pub(super) fn clear(&mut self, entities: &mut Entities) {
        self.view.drain(..).for_each(|sight| entities.unwatch(sight.slot));
        *self = Self::default();
    }

    /// Tells the client that everything has left, as when its player changes space.
    pub(super) fn leave_all(&mut self, entities: &mut Entities, bundle: &mut Bundle) {
        for sight in std::mem::take(&mut self.view) {
            if sight.stage != Stage::Noticed {
                ServerMessage::Leave { id: sight.id, stamps: Rest(&[]) }.write(bundle);
            }
            self.forget(&sight, entities);
        }
    }

    /// An entity that the client has been sent, and that is still in its space.
    pub(super) fn known(&self, id: EntityId, entities: &Entities) -> Option<&Sight> {
        let sight = self.view.iter().find(|sight| sight.id == id)?;
        (sight.stage == Stage::Known && sight.stay == entities.spots[sight.slot].stay)
            .then_some(sight)
    }

    /// Notes a forced position of a ward, and returns whether the client believes that it has one.
    pub(super) fn correct_ward(&mut self, ward: Spot, entities: &Entities) -> bool {
        let is_ward = self.known(ward.id, entities).is_some_and(|sight| sight.is_ward);
        if let Some(sight) = self.view.iter_mut().find(|sight| is_ward && sight.id == ward.id) {
            sight.vehicle = ward.vehicle;
        }
        is_ward
    }

    /// Takes a request for an entity, and returns whether one was due.
    pub(super) fn request(
        &mut self,
        id: EntityId,
        stamps: &[u8],
        entities: &Entities,
        definitions: &Definitions,
    ) -> bool {
        if let Some(at) = self.unasked.iter().position(|&other| other == id) {
            self.unasked.remove(at);
            return true;
        }
        let sight =
            self.view.iter_mut().find(|sight| sight.id == id && sight.stage == Stage::Announced);
        sight.is_some_and(|sight| {
            sight.request(stamps, &definitions.kinds[usize::from(entities.spots[sight.slot].kind)]);
            sight.due = self.clock;
            true
        })
    }

    fn forget(&mut self, sight: &Sight, entities: &mut Entities) {
        entities.unwatch(sight.slot);
        self.freed_aliases.extend((sight.alias != NO_ALIAS).then_some(sight.alias));
        self.unasked.extend((sight.stage == Stage::Announced).then_some(sight.id));
    }

    /// Sends what has left, and returns a guess at what the rest would cost.
    #[inline]
    fn review(&mut self, around: &mut Surroundings<'_>, to: &mut Telling<'_>) -> usize {
        let Surroundings { definitions, settings, entities, scratch, .. } = around;
        let eye = entities.spots[around.player].position;
        let mut cost = 0;
        let mut at = 0;
        while let Some(sight) = self.view.get_mut(at) {
            let spot = &entities.spots[sight.slot];
            let kind = &definitions.kinds[usize::from(spot.kind)];
            let is_here = spot.stay == sight.stay && !sight.has_missed(entities);
            if is_here {
                sight.distance = spot.distance_squared(eye).sqrt();
            }
            if is_here
                && sight.distance <= settings.radius + settings.hysteresis + kind.appeal_radius
            {
                scratch.marks[sight.slot] = scratch.round;
                cost += if sight.seen == spot.latest { COST_OF_MOVE } else { COST_OF_NEWS };
                at += 1;
            } else {
                sight.leave(entities, kind, to);
                let gone = self.view.swap_remove(at);
                self.forget(&gone, entities);
            }
        }
        cost
    }

    /// Adds what has come into range, and returns how many that is.
    #[inline]
    fn discover(&mut self, around: &mut Surroundings<'_>) -> usize {
        let Surroundings { definitions, settings, space, entities, scratch, player } = around;
        let eye = entities.spots[*player].position;
        let before = self.view.len();
        scratch.marks[*player] = scratch.round;
        let Scratch { marks, round, found, .. } = scratch;
        // Each half of the test is a toss-up, but both together are rare, so only that is a branch.
        let is_new = |slot: usize, radius: f32| {
            (entities.spots[slot].distance_squared(eye) <= radius * radius)
                & (marks[slot] != *round)
        };
        space.grid.visit(eye, settings.radius, |slot| {
            if is_new(slot, settings.radius) {
                found.push(slot);
            }
        });
        let kind = |spot: &Spot| &definitions.kinds[usize::from(spot.kind)];
        let reach = |slot: usize| settings.radius + kind(&entities.spots[slot]).appeal_radius;
        found.extend(space.landmarks.iter().filter(|&&slot| is_new(slot, reach(slot))));

        for slot in found.drain(..) {
            let spot = &mut entities.spots[slot];
            if std::mem::replace(&mut marks[slot], *round) != *round && kind(spot).type_id.is_some()
            {
                spot.watchers += 1;
                self.view.push(Sight::new(
                    slot,
                    spot,
                    spot.distance_squared(eye).sqrt(),
                    self.clock,
                ));
            }
        }
        self.view.len() - before
    }

    #[inline]
    fn serve(&mut self, around: &mut Surroundings<'_>, to: &mut Telling<'_>) {
        let Scratch { marks, round, .. } = &mut *around.scratch;
        marks.resize(around.entities.spots.len(), 0);
        *round += 1;
        self.tell_reference(to);
        let cost = self.review(around, to) + COST_OF_NEWS * self.discover(around);
        self.tell_reference(to);

        // However much the player's own events take, others still get a share.
        let budget = around.settings.budget;
        let limit = budget.saturating_sub(self.debt).max(to.bundle.len() + budget / 4);
        if to.bundle.len() + cost <= limit {
            for at in 0..self.view.len() {
                self.serve_one(at, around, to);
                self.view[at].due = 0.0;
            }
            self.clock = 0.0;
        } else {
            self.serve_in_order(limit, around, to);
        }
        self.debt = (self.debt + to.bundle.len()).saturating_sub(budget).min(budget);
    }

    /// The origin of packed positions comes before all that is said of other entities.
    #[inline]
    fn tell_reference(&mut self, to: &mut Telling<'_>) {
        if !self.view.is_empty() && self.reference.replace(to.reference) != Some(to.reference) {
            ServerMessage::Reference { position: to.reference }.write(to.bundle);
        }
    }

    fn serve_in_order(
        &mut self,
        limit: usize,
        around: &mut Surroundings<'_>,
        to: &mut Telling<'_>,
    ) {
        let mut order = std::mem::take(&mut around.scratch.order);
        order.clear();
        order.extend((0..self.view.len()).filter(|&at| self.view[at].stage != Stage::Announced));
        order.sort_unstable_by_key(|&at| {
            (self.view[at].due.to_bits(), self.view[at].distance.to_bits())
        });
        let mut served = 0;
        while served < order.len() && (served == 0 || to.bundle.len() < limit) {
            self.serve_one(order[served], around, to);
            served += 1;
        }
        // Those served must not save up turns, to spend when they are no longer near.
        let (served, waiting) = order.split_at(served);
        self.clock = waiting.first().or(served.last()).map_or(self.clock, |&at| self.view[at].due);
        for &at in served {
            let sight = &mut self.view[at];
            sight.due = (sight.due + 1.0 + SLOWING * f64::from(sight.distance)).max(self.clock);
        }
        waiting.iter().for_each(|&at| hold_history(&self.view[at], around.entities));
        around.scratch.order = order;
    }

    #[inline]
    fn serve_one(&mut self, at: usize, around: &Surroundings<'_>, to: &mut Telling<'_>) {
        let sight = &mut self.view[at];
        let spot = &around.entities.spots[sight.slot];
        let kind = &around.definitions.kinds[usize::from(spot.kind)];
        match sight.stage {
            Stage::Known => sight.update(around.entities, kind, to),
            Stage::Requested => sight.create(around.entities, kind, to.bundle),
            Stage::Announced => {}
            Stage::Noticed => {
                let is_volatile = kind.volatile.iter().any(|&reach| reach >= 0.0);
                let fresh = || {
                    let alias = (NO_ALIAS - 1).checked_sub(self.used_aliases)?;
                    self.used_aliases += 1;
                    Some(alias)
                };
                let alias = is_volatile.then(|| self.freed_aliases.pop().or_else(fresh));
                sight.announce(spot, alias.flatten().unwrap_or(NO_ALIAS), to.bundle);
            }
        }
    }
}

/// Keeps the events that a sight has yet to be told of.
fn hold_history(sight: &Sight, entities: &mut Entities) {
    let spot = &mut entities.spots[sight.slot];
    if sight.stage == Stage::Known
        && sight.seen != spot.latest
        && !entities.histories[sight.slot].is_empty()
    {
        spot.needed_after =
            Some(spot.needed_after.map_or(sight.seen, |other| other.min(sight.seen)));
    }
}

impl World {
    /// Asks the processor for a client's view, which is about to be served.
    #[inline]
    pub(crate) fn prefetch(&self, id: ClientId) {
        if let Some(client) = self.clients.get(id) {
            bw_runtime::support::prefetch(&client.agent.view[..client.agent.view.len().min(128)]);
        }
    }

    /// Ends the tick for one client, and hands over its bundle.
    #[inline]
    pub(crate) fn serve(&mut self, id: ClientId, send: impl FnOnce(&Bundle)) {
        let Self { definitions, settings, spaces, entities, scratch, clients, tick, .. } = self;
        let Some(client) = clients.get_mut(id) else { return };
        client.outbox.open(*tick);
        if let Some(player) = client.player.filter(|_| client.has_cell) {
            let spot = entities.spots[player];
            client.tell_own_pose(
                *tick,
                spot,
                definitions.kinds[usize::from(spot.kind)].volatile[0] >= 0.0,
            );
            let bundle = client.outbox.open(*tick);
            let reference = reference_for(spot.position);
            let mut around = Surroundings {
                definitions,
                settings,
                space: &spaces[&spot.space],
                entities,
                scratch,
                player,
            };
            let shedding_step = self.is_overloaded.then_some(settings.radius / SHEDDING_BANDS);
            let scale = settings.scale;
            let mut to = Telling { bundle, client: id, reference, scale, shedding_step };
            client.agent.serve(&mut around, &mut to);
        }
        client.outbox.take(send);
        if client.agent.unasked.len() > MAX_UNASKED {
            clients
                .dismiss(id, Departure::Broken("it does not ask for entities that enter".into()));
        }
    }

    /// Ends the tick for a client whose link can take nothing now.
    pub(crate) fn hold(&mut self, id: ClientId) {
        let Some(client) = self.clients.get(id) else { return };
        client.agent.view.iter().for_each(|sight| hold_history(sight, &mut self.entities));
        if client.outbox.len() > self.settings.max_backlog {
            self.dismiss(id, Departure::TooSlow);
        }
    }
}

impl Client {
    /// Confirms the player's vehicle, and gives its pose if another moves it.
    #[inline]
    fn tell_own_pose(&mut self, tick: u32, player: Spot, is_volatile: bool) {
        let Spot { id, vehicle, pose, .. } = player;
        if self.agent.vehicle != vehicle {
            self.outbox.message(tick, ServerMessage::SetVehicle { id, vehicle });
        }
        if !self.controls_player && (is_volatile || self.agent.jumps != player.jumps) {
            if is_volatile {
                self.outbox.message(tick, ServerMessage::DetailedPlayer { pose });
            } else {
                self.outbox.select_player(tick, id);
                self.outbox.message(tick, ServerMessage::Teleport { pose });
            }
            // On foot, either message sets the origin of packed positions too.
            if vehicle == EntityId::NONE {
                self.agent.reference = Some(reference_for(pose.position));
            }
        }
        self.agent.told_of_player(player);
    }
}
