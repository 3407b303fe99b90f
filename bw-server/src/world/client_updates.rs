//! Each client's bundle at the end of a tick. It is written while nothing changes the world, so
//! several threads can share the clients.

use std::collections::BTreeSet;

use bw_runtime::mercury::Bundle;
use bw_runtime::support::prefetch;
use bw_runtime::{EntityId, SpaceId};
use foldhash::HashMap;

use super::World;
use super::client_id::ClientId;
use super::clients::Client;
use super::entities::{Effects, Entities};
use super::entity_cache::Recipient;
use super::grid::square_of;
use super::quiet_turns::Ranges;
use super::settings::Settings;
use super::spaces::Spaces;
use super::witness::{AoiContext, Scratch};
use crate::{Definitions, Departure};

/// In an overload the AoI is cut into this many rings. The nearest keeps all its moves.
const SHEDDING_RINGS: f32 = 5.0;

/// The world without its clients, to read.
pub(crate) struct Scene<'w> {
    definitions: &'w Definitions,
    settings: &'w Settings,
    ranges: &'w [Ranges],
    spaces: &'w Spaces,
    entities: &'w Entities,
    manual_aois: &'w HashMap<usize, BTreeSet<EntityId>>,
    tick: u32,
    is_overloaded: bool,
}

/// One client, to update.
pub(crate) struct Viewer<'w>(&'w mut Client);

/// What the updates of some clients have left to be changed in the world.
#[derive(Default)]
pub(crate) struct Outcome {
    effects: Effects,
    pub(crate) departures: Vec<(ClientId, Departure)>,
}

impl World {
    /// Finishes the tick's changes, and gives the clients in the order of their keys.
    pub(crate) fn begin_updates(&mut self) -> (Scene<'_>, impl Iterator<Item = Viewer<'_>>) {
        self.flush_edit();
        self.spaces.carry_passengers(&mut self.entities);
        for manual in self.manual_aois.values_mut() {
            manual.retain(|&id| self.entities.find(id).is_some());
        }
        let scene = Scene {
            definitions: &self.definitions,
            settings: &self.settings,
            ranges: &self.ranges,
            spaces: &self.spaces,
            entities: &self.entities,
            manual_aois: &self.manual_aois,
            tick: self.tick,
            is_overloaded: self.is_overloaded,
        };
        (scene, self.clients.all_mut().map(Viewer))
    }

    pub(crate) fn apply_outcome(&mut self, outcome: Outcome) {
        self.entities.apply(outcome.effects);
        for (client, departure) in outcome.departures {
            self.clients.disconnect(client, departure);
        }
    }
}

impl Viewer<'_> {
    #[inline]
    pub(crate) fn id(&self) -> ClientId {
        self.0.id
    }

    /// Clients that are in order by this see much the same entities as the one before.
    #[inline]
    pub(crate) fn neighbourhood(&self, scene: &Scene<'_>) -> Option<(SpaceId, i32, i32)> {
        let player = &scene.entities.headers[self.0.player?];
        let (x, z) = square_of(player.position.x, player.position.z, scene.settings.radius);
        Some((player.space, x, z))
    }

    #[inline]
    pub(crate) fn prefetch_itself(&self) {
        prefetch(&*self.0);
    }

    #[inline]
    pub(crate) fn prefetch_lists(&self) {
        self.0.outbox.prefetch();
        self.0.witness.prefetch();
    }

    /// Ends its tick, and hands over its bundle.
    #[inline]
    pub(crate) fn update(
        &mut self,
        scene: &Scene<'_>,
        scratch: &mut Scratch,
        outcome: &mut Outcome,
        send: impl FnOnce(&Bundle),
    ) {
        let &Scene { definitions, settings, ranges, entities, tick, .. } = scene;
        let client = &mut *self.0;
        // Even a client with no news is sent the tick.
        client.outbox.bundle_for(tick);
        if client.has_cell
            && let Some(player) = client.player
        {
            let header = &entities.headers[player];
            client.send_player_pose(header, header.has_volatile_position(definitions), tick);
            let bundle = client.outbox.bundle_for(tick);
            let mut to = Recipient::new(bundle, client.id, header.position, settings);
            to.shedding_step = scene.is_overloaded.then_some(settings.radius / SHEDDING_RINGS);
            let space = scene.spaces.get(header.space).expect("a player with a cell is in a space");
            let manual = scene.manual_aois.get(&player);
            let cx = AoiContext { definitions, settings, ranges, space, entities, player, manual };
            client.witness.update(&cx, &mut to, scratch, &mut outcome.effects);
        }
        client.downloads.write(client.outbox.bundle_for(tick), settings.download_budget);
        client.outbox.flush(send);
        if client.witness.is_ignored() {
            let fault = "it does not ask for entities that enter";
            outcome.departures.push((client.id, Departure::Broken(fault.into())));
        }
    }

    /// Ends the tick for a client whose link can take nothing now.
    pub(crate) fn defer(&self, scene: &Scene<'_>, outcome: &mut Outcome) {
        self.0.witness.keep_unsent_events(scene.entities, &mut outcome.effects);
        if self.0.outbox.len() > scene.settings.max_backlog {
            outcome.departures.push((self.0.id, Departure::TooSlow));
        }
    }
}
