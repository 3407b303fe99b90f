//! What one client has been sent of one other entity, and the messages that bring that up to date.

use bw_runtime::mercury::Bundle;
use bw_runtime::protocol::packing::{fits, pack_angle, pack_angles, pack_xz, pack_y};
use bw_runtime::protocol::{
    Creation, PackedDirection, PackedMove, PackedPosition, ServerMessage, Who,
};
use bw_runtime::stream::{Decode, Encode, Rest};
use bw_runtime::{EntityId, Vector3};

use super::client_id::ClientId;
use super::entities::{Entities, Header, Record};
use super::history::Scope;
use crate::Kind;
use crate::compression::compress;

/// Six labelled detail levels, and the outermost.
const MAX_LEVELS: usize = 7;
/// The most moves of an entity that are left out in a row.
const MAX_SHED: u8 = 4;
pub(super) const NO_ALIAS: u8 = 255;

/// The steps by which an entity comes to a client, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CacheState {
    /// It is in range, and `enterAoI` has not been sent.
    EnterPending,
    /// The client's `requestEntityUpdate` has not come.
    RequestPending,
    /// `createEntity` has not been sent.
    CreatePending,
    /// The client has it, and gets its moves and events.
    Created,
}

#[derive(Clone, Debug)]
pub(super) struct EntityCache {
    pub(super) slot: usize,
    pub(super) id: EntityId,
    pub(super) space_epoch: u32,
    pub(super) state: CacheState,
    pub(super) alias: u8,
    /// Whether the client believes that it moves the entity.
    pub(super) is_ward: bool,
    detail_level: u8,
    /// The turns since its last move was sent, while the server is overloaded.
    moves_shed: u8,
    pub(super) vehicle: EntityId,
    teleports: u32,
    /// The number of the last event that the client is up to date with.
    pub(super) last_event: u64,
    pub(super) distance: f32,
    /// When its next turn is, in its witness's own time. The lowest goes first.
    pub(super) priority: f64,
    /// For each level that the client is not at, the last event of which it has that level's values.
    stamps: Box<[u64; MAX_LEVELS]>,
}

/// The client that an update is for, and how positions are packed for it.
pub(super) struct Recipient<'a> {
    pub(super) bundle: &'a mut Bundle,
    pub(super) client: ClientId,
    pub(super) reference: Vector3,
    pub(super) scale: f32,
    /// In an overload, one more move is left out for each this many metres of distance.
    pub(super) shedding_step: Option<f32>,
}

impl EntityCache {
    pub(super) fn new(slot: usize, header: &Header, distance: f32, priority: f64) -> Self {
        Self {
            slot,
            id: header.id,
            space_epoch: header.space_epoch,
            state: CacheState::EnterPending,
            alias: NO_ALIAS,
            is_ward: false,
            detail_level: 0,
            moves_shed: 0,
            vehicle: EntityId::NONE,
            teleports: 0,
            last_event: 0,
            distance,
            priority,
            stamps: Box::default(),
        }
    }

    pub(super) fn send_enter(&mut self, header: &Header, alias: u8, bundle: &mut Bundle) {
        self.state = CacheState::RequestPending;
        self.alias = alias;
        self.vehicle = header.vehicle;
        match header.vehicle {
            EntityId::NONE => ServerMessage::Enter { id: self.id, alias }.write(bundle),
            vehicle => ServerMessage::EnterOnVehicle { id: self.id, vehicle, alias }.write(bundle),
        }
    }

    /// A client that lies about what it has kept misleads only itself.
    pub(super) fn accept_request(&mut self, stamps: &[u8], kind: &Kind) {
        self.state = CacheState::CreatePending;
        let outermost_first = self.stamps[..=kind.levels.len()].iter_mut().rev();
        for (stamp, given) in outermost_first.zip(stamps.rchunks_exact(4)) {
            *stamp = u32::from_bytes(given).map_or(0, u64::from);
        }
    }

    pub(super) fn send_create(
        &mut self,
        entities: &Entities,
        kind: &Kind,
        compression: u8,
        bundle: &mut Bundle,
    ) {
        let header = &entities.headers[self.slot];
        self.send_vehicle(header, bundle);
        self.state = CacheState::Created;
        self.detail_level = kind.levels.len() as u8;
        self.last_event = header.last_event;
        self.teleports = header.teleports;
        let creation = Creation {
            id: self.id,
            type_id: kind.type_id.unwrap_or_default(),
            pose: header.pose,
            is_detailed: kind.volatile.iter().all(|&range| range < 0.0),
        };
        let properties = self.missing_properties(entities.record(self.slot), kind);
        if compression == 0 {
            return creation.write(bundle, &Rest(&properties));
        }
        let wrapped = Rest(&compress(&creation.to_bytes(&properties), compression));
        if creation.is_detailed {
            ServerMessage::CreateEntityDetailed { wrapped }.write(bundle);
        } else {
            ServerMessage::CreateEntity { wrapped }.write(bundle);
        }
    }

    /// One turn of an entity that the client has: its move, its events and its detail level.
    #[inline]
    pub(super) fn send_update(&mut self, entities: &Entities, kind: &Kind, to: &mut Recipient<'_>) {
        let header = &entities.headers[self.slot];
        if (header.controller == Some(to.client)) != self.is_ward {
            self.send_control(header, to.bundle);
        }
        self.send_vehicle(header, to.bundle);
        let has_teleported = !self.is_ward && self.teleports != header.teleports;
        if has_teleported {
            self.teleports = header.teleports;
            self.select(to.bundle);
            ServerMessage::Teleport { pose: header.pose }.write(to.bundle);
        }
        let move_start = to.bundle.len();
        let mut has_moved = false;
        if !self.is_ward && !has_teleported && !self.shed_move(to) {
            has_moved = self.send_move(header, kind, to);
        }
        let move_end = to.bundle.len();
        let mut is_selected = has_teleported || has_moved;
        if self.last_event != header.last_event {
            is_selected = self.send_events(entities, is_selected, to.client, to.bundle);
        }
        if !kind.levels.is_empty() {
            self.update_detail_level(entities, kind, is_selected, to.bundle);
        }
        // Each turn has a move, even at rest, so a lost one need not be resent. But a move also
        // selects the entity for whatever follows it.
        if has_moved && to.bundle.len() == move_end {
            to.bundle.mark_unreliable(move_start);
        }
    }

    /// Sends its last events in the client's space, then that it is gone.
    pub(super) fn send_leave(&mut self, entities: &Entities, kind: &Kind, to: &mut Recipient<'_>) {
        let mut stamps = Vec::new();
        if self.state == CacheState::Created && !self.has_lost_events(entities) {
            // What it has changed in another space since must not count as sent.
            let unsent = entities.histories[self.slot].after(self.last_event, self.space_epoch);
            let last_sent = unsent.last().map_or(self.last_event, |event| event.number);
            self.send_events(entities, false, to.client, to.bundle);
            self.stamps[usize::from(self.detail_level)..].fill(last_sent);
            for &stamp in &self.stamps[..=kind.levels.len()] {
                i32::try_from(stamp).unwrap_or_default().append_to(&mut stamps).ok();
            }
        }
        if self.state != CacheState::EnterPending {
            ServerMessage::Leave { id: self.id, stamps: Rest(&stamps) }.write(to.bundle);
        }
    }

    /// Whether events that it was owed are gone, so that the entity has to leave and enter afresh.
    #[inline]
    pub(super) fn has_lost_events(&self, entities: &Entities) -> bool {
        self.has_unsent_events(entities)
            && self.last_event < entities.histories[self.slot].last_lost
    }

    /// Keeps the events that it has yet to send for a later tick.
    pub(super) fn keep_unsent_events(&self, entities: &mut Entities) {
        if self.has_unsent_events(entities) {
            entities.histories.keep_after(self.slot, self.last_event);
        }
    }

    #[inline]
    fn has_unsent_events(&self, entities: &Entities) -> bool {
        self.last_event != entities.headers[self.slot].last_event
            && self.state == CacheState::Created
    }

    /// Counts this turn, and returns whether its move is left out.
    #[inline]
    fn shed_move(&mut self, to: &Recipient<'_>) -> bool {
        let Some(step) = to.shedding_step else { return false };
        let is_shed = self.moves_shed < ((self.distance / step) as u8).min(MAX_SHED);
        self.moves_shed = if is_shed { self.moves_shed + 1 } else { 0 };
        is_shed
    }

    /// Gives the client control, or takes it away. It starts from exactly where the entity is.
    #[cold]
    fn send_control(&mut self, header: &Header, bundle: &mut Bundle) {
        self.is_ward = !self.is_ward;
        if self.is_ward {
            self.send_vehicle(header, bundle);
            self.select(bundle);
            ServerMessage::Teleport { pose: header.pose }.write(bundle);
        }
        ServerMessage::Control { id: self.id, is_on: self.is_ward }.write(bundle);
        // The first pose after a client has lost control goes as a teleport.
        self.teleports = header.teleports.wrapping_sub(1);
    }

    #[inline]
    fn send_vehicle(&mut self, header: &Header, bundle: &mut Bundle) {
        if self.vehicle != header.vehicle {
            self.vehicle = header.vehicle;
            ServerMessage::SetVehicle { id: self.id, vehicle: header.vehicle }.write(bundle);
        }
    }

    /// Returns whether a move was due at this distance. It selects the entity.
    #[inline]
    fn send_move(&self, header: &Header, kind: &Kind, to: &mut Recipient<'_>) -> bool {
        let pose = header.pose;
        let [has_position, has_yaw, has_pitch, has_roll] =
            kind.volatile.map(|range| self.distance <= range);
        if !(has_position || has_yaw) {
            return false;
        }
        let offset = if header.vehicle == EntityId::NONE {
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
        // A position that is streamed at all goes with every move, even beyond its own range.
        let [position_range, ..] = kind.volatile;
        let place = match (position_range >= 0.0, header.on_ground) {
            (false, _) => PackedPosition::Unchanged,
            (true, true) => PackedPosition::OnGround(xz),
            (true, false) => PackedPosition::Full(xz, pack_y(offset.y)),
        };
        let direction = pose.direction;
        let angles = match (has_yaw, has_pitch, has_roll) {
            (true, true, true) => PackedDirection::YawPitchRoll(pack_angles(direction)),
            (true, true, false) => {
                PackedDirection::YawPitch([direction.yaw, direction.pitch].map(pack_angle))
            }
            (true, false, _) => PackedDirection::Yaw(pack_angle(direction.yaw)),
            (false, ..) => PackedDirection::Unchanged,
        };
        PackedMove { who, place, angles }.write(to.bundle);
        true
    }

    /// Returns whether the entity is selected afterwards.
    pub(super) fn send_events(
        &mut self,
        entities: &Entities,
        mut is_selected: bool,
        client: ClientId,
        bundle: &mut Bundle,
    ) -> bool {
        for event in entities.histories[self.slot].after(self.last_event, self.space_epoch) {
            let is_in_scope = match event.delivery.scope {
                Scope::Level(level) => self.detail_level <= level,
                Scope::Within(distance) => self.distance <= distance,
                Scope::Only(only) => only == client,
            };
            if !is_in_scope {
                continue;
            }
            if !is_selected {
                self.select(bundle);
                is_selected = true;
            }
            let start = bundle.len();
            event.message.write(bundle);
            if !event.delivery.is_reliable {
                bundle.mark_unreliable(start);
            }
        }
        self.last_event = entities.headers[self.slot].last_event;
        is_selected
    }

    #[inline]
    fn update_detail_level(
        &mut self,
        entities: &Entities,
        kind: &Kind,
        mut is_selected: bool,
        bundle: &mut Bundle,
    ) {
        while let Some((edge, hysteresis)) = kind.levels.get(usize::from(self.detail_level))
            && self.distance > edge + hysteresis
        {
            self.stamps[usize::from(self.detail_level)] = self.last_event;
            self.detail_level += 1;
        }
        while self.detail_level > 0
            && self.distance < kind.levels[usize::from(self.detail_level) - 1].0
        {
            self.detail_level -= 1;
            let properties = self.missing_properties(entities.record(self.slot), kind);
            if properties.is_empty() {
                continue;
            }
            if !is_selected {
                self.select(bundle);
                is_selected = true;
            }
            ServerMessage::UpdateEntity { properties: Rest(&properties) }.write(bundle);
        }
    }

    /// The tagged properties of the present level that the client lacks, by rising client index.
    fn missing_properties(&self, record: &Record, kind: &Kind) -> Vec<u8> {
        let stamp = self.stamps[usize::from(self.detail_level)];
        let mut missing = Vec::new();
        for (index, rule) in kind.properties.iter().enumerate() {
            if rule.level == Some(self.detail_level)
                && record.changed_at[index] > stamp
                && let Some(client_index) = rule.client_index
            {
                missing.push((client_index, index));
            }
        }
        if missing.is_empty() {
            return Vec::new();
        }
        missing.sort_unstable();
        let mut bytes = vec![missing.len() as u8];
        for (client_index, index) in missing {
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
