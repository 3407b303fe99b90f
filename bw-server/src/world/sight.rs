//! What one client knows of one other entity, and the messages that bring that up to date.

use bw_runtime::mercury::Bundle;
use bw_runtime::protocol::packing::{fits, pack_angle, pack_angles, pack_xz, pack_y};
use bw_runtime::protocol::{Angles, Creation, PackedMove, Place, ServerMessage, Who};
use bw_runtime::stream::{Decode, Encode, Rest};
use bw_runtime::{EntityId, Vector3};

use super::ClientId;
use super::entities::{Entities, Record, Spot};
use super::history::Reach;
use crate::Kind;

/// Six labelled detail levels, and the outermost.
const LEVELS: usize = 7;
/// The most moves of an entity that are left out in a row.
const MAX_SHED: u8 = 4;
pub(super) const NO_ALIAS: u8 = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// It is in range, and the client has not been told.
    Noticed,
    /// The client has been told, and has not asked for it.
    Announced,
    Requested,
    Known,
}

#[derive(Clone, Debug)]
pub(super) struct Sight {
    pub(super) slot: usize,
    pub(super) id: EntityId,
    pub(super) stay: u32,
    pub(super) stage: Stage,
    pub(super) alias: u8,
    /// Whether the client believes that it moves the entity.
    pub(super) is_ward: bool,
    level: u8,
    /// The turns since its last move was sent, while the server is overloaded.
    moves_shed: u8,
    pub(super) vehicle: EntityId,
    pub(super) jumps: u32,
    pub(super) seen: u64,
    pub(super) distance: f32,
    /// When it is next to be served, in the agent's own time.
    pub(super) due: f64,
    /// For each level that the client is not at, the last event of which it has that level's values.
    stamps: Box<[u64; LEVELS]>,
}

/// Who is being told, and how positions are packed for them.
pub(super) struct Telling<'a> {
    pub(super) bundle: &'a mut Bundle,
    pub(super) client: ClientId,
    pub(super) reference: Vector3,
    pub(super) scale: f32,
    /// In an overload, one more move is left out for each this many metres of distance.
    pub(super) shedding_step: Option<f32>,
}

impl Sight {
    pub(super) fn new(slot: usize, spot: &Spot, distance: f32, due: f64) -> Self {
        Self {
            slot,
            id: spot.id,
            stay: spot.stay,
            stage: Stage::Noticed,
            alias: NO_ALIAS,
            is_ward: false,
            level: 0,
            moves_shed: 0,
            vehicle: EntityId::NONE,
            jumps: 0,
            seen: 0,
            distance,
            due,
            stamps: Box::default(),
        }
    }

    pub(super) fn announce(&mut self, spot: &Spot, alias: u8, bundle: &mut Bundle) {
        self.stage = Stage::Announced;
        self.alias = alias;
        self.vehicle = spot.vehicle;
        match spot.vehicle {
            EntityId::NONE => ServerMessage::Enter { id: self.id, alias }.write(bundle),
            vehicle => ServerMessage::EnterOnVehicle { id: self.id, vehicle, alias }.write(bundle),
        }
    }

    /// A client that lies about what it has kept misleads only itself.
    pub(super) fn request(&mut self, stamps: &[u8], kind: &Kind) {
        self.stage = Stage::Requested;
        let given =
            stamps.rchunks_exact(4).map(|stamp| u32::from_bytes(stamp).map_or(0, u64::from));
        self.stamps[..=kind.levels.len()]
            .iter_mut()
            .rev()
            .zip(given)
            .for_each(|(stamp, it)| *stamp = it);
    }

    pub(super) fn create(&mut self, entities: &Entities, kind: &Kind, bundle: &mut Bundle) {
        let spot = &entities.spots[self.slot];
        self.tell_vehicle(spot, bundle);
        self.stage = Stage::Known;
        self.level = kind.levels.len() as u8;
        self.seen = spot.latest;
        self.jumps = spot.jumps;
        let is_detailed = kind.volatile.iter().all(|&reach| reach < 0.0);
        let creation = Creation {
            id: self.id,
            type_id: kind.type_id.unwrap_or_default(),
            pose: spot.pose,
            is_detailed,
        };
        creation.write(bundle, &Rest(&self.news_of_level(entities.record(self.slot), kind)));
    }

    #[inline]
    pub(super) fn update(&mut self, entities: &Entities, kind: &Kind, to: &mut Telling<'_>) {
        let spot = &entities.spots[self.slot];
        if (spot.controller == Some(to.client)) != self.is_ward {
            self.change_control(spot, to.bundle);
        }
        self.tell_vehicle(spot, to.bundle);
        let has_jumped = !self.is_ward && self.jumps != spot.jumps;
        if has_jumped {
            self.jumps = spot.jumps;
            self.select(to.bundle);
            ServerMessage::Teleport { pose: spot.pose }.write(to.bundle);
        }
        let move_start = to.bundle.len();
        let has_moved =
            !self.is_ward && !has_jumped && !self.sheds_move(to) && self.tell_pose(spot, kind, to);
        let move_end = to.bundle.len();
        let mut is_selected = has_jumped || has_moved;
        if self.seen != spot.latest {
            is_selected = self.tell_events(entities, is_selected, to);
        }
        if !kind.levels.is_empty() {
            self.change_level(entities, kind, is_selected, to.bundle);
        }
        // Each turn has a move, even at rest, so a lost one need not be resent. But a move also
        // selects the entity for whatever follows it.
        if has_moved && to.bundle.len() == move_end {
            to.bundle.mark_unreliable(move_start);
        }
    }

    #[inline]
    fn sheds_move(&mut self, to: &Telling<'_>) -> bool {
        let Some(step) = to.shedding_step else { return false };
        let sheds = self.moves_shed < ((self.distance / step) as u8).min(MAX_SHED);
        self.moves_shed = if sheds { self.moves_shed + 1 } else { 0 };
        sheds
    }

    /// Whether events that it was owed are gone, so that the entity has to leave and enter afresh.
    #[inline]
    pub(super) fn has_missed(&self, entities: &Entities) -> bool {
        self.seen != entities.spots[self.slot].latest
            && self.stage == Stage::Known
            && self.seen < entities.histories[self.slot].lost
    }

    /// Tells of its last deeds in the client's space, then that it is gone.
    pub(super) fn leave(&mut self, entities: &Entities, kind: &Kind, to: &mut Telling<'_>) {
        let mut stamps = Vec::new();
        if self.stage == Stage::Known && !self.has_missed(entities) {
            // What it has changed in another space since must not count as seen.
            let seen = entities.histories[self.slot]
                .after(self.seen, self.stay)
                .last()
                .map_or(self.seen, |it| it.number);
            self.tell_events(entities, false, to);
            self.stamps[usize::from(self.level)..].fill(seen);
            for &stamp in &self.stamps[..=kind.levels.len()] {
                i32::try_from(stamp).unwrap_or_default().append_to(&mut stamps).ok();
            }
        }
        if self.stage != Stage::Noticed {
            ServerMessage::Leave { id: self.id, stamps: Rest(&stamps) }.write(to.bundle);
        }
    }

    /// A client that takes over starts from exactly where the entity is.
    #[cold]
    fn change_control(&mut self, spot: &Spot, bundle: &mut Bundle) {
        self.is_ward = !self.is_ward;
        if self.is_ward {
            self.tell_vehicle(spot, bundle);
            self.select(bundle);
            ServerMessage::Teleport { pose: spot.pose }.write(bundle);
        }
        ServerMessage::Control { id: self.id, is_on: self.is_ward }.write(bundle);
        self.jumps = spot.jumps.wrapping_sub(1);
    }

    #[inline]
    fn tell_vehicle(&mut self, spot: &Spot, bundle: &mut Bundle) {
        if std::mem::replace(&mut self.vehicle, spot.vehicle) != spot.vehicle {
            ServerMessage::SetVehicle { id: self.id, vehicle: spot.vehicle }.write(bundle);
        }
    }

    /// Returns whether a move was due at this distance. It selects the entity.
    #[inline]
    fn tell_pose(&self, spot: &Spot, kind: &Kind, to: &mut Telling<'_>) -> bool {
        let pose = spot.pose;
        let [has_position, has_yaw, has_pitch, has_roll] =
            kind.volatile.map(|reach| self.distance <= reach);
        if !(has_position || has_yaw) {
            return false;
        }
        let offset = if spot.vehicle == EntityId::NONE {
            pose.position - to.reference
        } else {
            pose.position
        };
        let who = if self.alias == NO_ALIAS { Who::Id(self.id) } else { Who::Alias(self.alias) };
        if kind.is_detailed || !fits(offset, to.scale) {
            match who {
                Who::Id(id) => ServerMessage::Detailed { id, pose }.write(to.bundle),
                Who::Alias(alias) => ServerMessage::DetailedAlias { alias, pose }.write(to.bundle),
            }
            return true;
        }
        let xz = pack_xz(offset.x, offset.z, to.scale);
        let place = match (kind.volatile[0] >= 0.0, spot.on_ground) {
            (false, _) => Place::Unchanged,
            (true, true) => Place::OnGround(xz),
            (true, false) => Place::Full(xz, pack_y(offset.y)),
        };
        let direction = pose.direction;
        let angles = match (has_yaw, has_pitch, has_roll) {
            (true, true, true) => Angles::YawPitchRoll(pack_angles(direction)),
            (true, true, false) => {
                Angles::YawPitch([direction.yaw, direction.pitch].map(pack_angle))
            }
            (true, false, _) => Angles::Yaw(pack_angle(direction.yaw)),
            (false, ..) => Angles::Unchanged,
        };
        PackedMove { who, place, angles }.write(to.bundle);
        true
    }

    fn tell_events(
        &mut self,
        entities: &Entities,
        mut is_selected: bool,
        to: &mut Telling<'_>,
    ) -> bool {
        for event in entities.histories[self.slot].after(self.seen, self.stay) {
            let is_reached = match event.delivery.reach {
                Reach::Level(level) => self.level <= level,
                Reach::Within(distance) => self.distance <= distance,
                Reach::Only(client) => client == to.client,
            };
            if is_reached {
                if !std::mem::replace(&mut is_selected, true) {
                    self.select(to.bundle);
                }
                let start = to.bundle.len();
                event.message.write(to.bundle);
                if !event.delivery.is_reliable {
                    to.bundle.mark_unreliable(start);
                }
            }
        }
        self.seen = entities.spots[self.slot].latest;
        is_selected
    }

    #[inline]
    fn change_level(
        &mut self,
        entities: &Entities,
        kind: &Kind,
        mut is_selected: bool,
        bundle: &mut Bundle,
    ) {
        while kind
            .levels
            .get(usize::from(self.level))
            .is_some_and(|(edge, slack)| self.distance > edge + slack)
        {
            self.stamps[usize::from(self.level)] = self.seen;
            self.level += 1;
        }
        while self.level > 0 && self.distance < kind.levels[usize::from(self.level) - 1].0 {
            self.level -= 1;
            let news = self.news_of_level(entities.record(self.slot), kind);
            if !news.is_empty() {
                if !std::mem::replace(&mut is_selected, true) {
                    self.select(bundle);
                }
                ServerMessage::UpdateEntity { properties: Rest(&news) }.write(bundle);
            }
        }
    }

    /// The tagged properties of the present level that the client lacks, by rising client index.
    fn news_of_level(&self, record: &Record, kind: &Kind) -> Vec<u8> {
        let stamp = self.stamps[usize::from(self.level)];
        let rules = kind.properties.iter().enumerate();
        let news = rules.filter(|&(index, rule)| {
            rule.level == Some(self.level) && record.changed_at[index] > stamp
        });
        let mut news: Vec<_> =
            news.filter_map(|(index, rule)| Some((rule.client_index?, index))).collect();
        news.sort_unstable();
        let mut bytes = Vec::from_iter((!news.is_empty()).then_some(news.len() as u8));
        for (client_index, index) in news {
            bytes.push(client_index);
            record.state.write(index, &mut bytes);
        }
        bytes
    }

    fn select(&self, bundle: &mut Bundle) {
        match self.alias {
            NO_ALIAS => ServerMessage::Select { id: self.id }.write(bundle),
            alias => ServerMessage::SelectAlias { alias }.write(bundle),
        }
    }
}
