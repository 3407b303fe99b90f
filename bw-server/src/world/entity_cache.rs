//! What one client has been sent of one other entity, and the messages that bring that up to date.

use bw_runtime::mercury::Bundle;
use bw_runtime::protocol::packing::{fits, pack_xz, pack_y, reference_for};
use bw_runtime::protocol::{
    Creation, NO_ALIAS, PackedDirection, PackedMove, PackedPosition, ServerMessage, Who,
};
use bw_runtime::stream::{Decode, Encode, Rest};
use bw_runtime::{EntityId, Vector3};

use super::client_id::ClientId;
use super::detail_levels::{DetailLevels, Stamps};
use super::entities::{Entities, Header, PackedAngles, Record, distance_squared};
use super::history::Scope;
use super::settings::Settings;
use crate::Kind;
use crate::compression::compress;

/// The most moves of an entity that are left out in a row.
const MAX_SHED: u8 = 4;

/// The steps by which an entity comes to a client, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum CacheState {
    /// It is in range, and `enterAoI` has not been sent.
    EnterPending,
    /// The client's `requestEntityUpdate` has not come.
    RequestPending,
    /// `createEntity` has not been sent.
    CreatePending,
    /// The client has it, and gets its moves and events.
    Created,
    /// The client has it, and believes that it moves it.
    Ward,
}

/// A crowd of a thousand has a million of these, so each is kept to ten bytes.
#[derive(Clone, Debug)]
#[repr(C, packed(2))]
pub(super) struct EntityCache {
    /// The entity's slot, above [`Self::moves_shed`] and [`Self::state`] in three bits each.
    word: u32,
    /// The low half of the number of the last event that the client is up to date with.
    last_event: u32,
    pub(super) alias: u8,
    pub(super) levels: DetailLevels,
}

/// The client that an update is for, and how positions are packed for it.
pub(super) struct Recipient<'a> {
    pub(super) bundle: &'a mut Bundle,
    /// The witness lends its own.
    pub(super) stamps: Stamps,
    pub(super) client: ClientId,
    /// Where its player is.
    pub(super) centre: Vector3,
    pub(super) reference: Vector3,
    pub(super) scale: f32,
    /// In an overload, one more move is left out for each this many metres of distance.
    pub(super) shedding_step: Option<f32>,
}

impl<'a> Recipient<'a> {
    #[inline]
    pub(super) fn new(
        bundle: &'a mut Bundle,
        client: ClientId,
        centre: Vector3,
        settings: &Settings,
    ) -> Self {
        let reference = reference_for(centre);
        let stamps = Stamps::default();
        Self {
            bundle,
            stamps,
            client,
            centre,
            reference,
            scale: settings.scale,
            shedding_step: None,
        }
    }
}

impl EntityCache {
    pub(super) fn new(slot: usize, header: &Header) -> Self {
        Self {
            word: (slot as u32) << 6 | CacheState::EnterPending as u32,
            last_event: header.last_event as u32,
            alias: NO_ALIAS,
            levels: DetailLevels::default(),
        }
    }

    #[inline]
    pub(super) fn slot(&self) -> usize {
        self.word as usize >> 6
    }

    #[inline]
    pub(super) fn state(&self) -> CacheState {
        match self.word & 7 {
            0 => CacheState::EnterPending,
            1 => CacheState::RequestPending,
            2 => CacheState::CreatePending,
            3 => CacheState::Created,
            _ => CacheState::Ward,
        }
    }

    pub(super) fn set_state(&mut self, state: CacheState) {
        self.word = self.word & !7 | state as u32;
    }

    /// The turns since its last move was sent, while the server is overloaded.
    fn moves_shed(&self) -> u8 {
        self.word as u8 >> 3 & 7
    }

    fn set_moves_shed(&mut self, count: u8) {
        self.word = self.word & !(7 << 3) | u32::from(count) << 3;
    }

    #[inline]
    pub(super) fn is_created(&self) -> bool {
        self.state() >= CacheState::Created
    }

    /// How a move names the entity.
    #[inline]
    pub(super) fn who(&self, header: &Header) -> Who {
        if self.alias == NO_ALIAS { Who::Id(header.id) } else { Who::Alias(self.alias) }
    }

    /// Whether anything but smooth moves has happened to the entity since its last turn.
    #[inline]
    pub(super) fn is_behind(&self, header: &Header) -> bool {
        self.last_event != header.last_event as u32
    }

    #[inline]
    pub(super) fn last_event(&self, header: &Header) -> u64 {
        header.last_event - u64::from((header.last_event as u32).wrapping_sub(self.last_event))
    }

    /// Whether the entity has been out of the client's space.
    #[inline]
    pub(super) fn has_left_space(&self, header: &Header) -> bool {
        self.is_behind(header) && header.left_space_at > self.last_event(header)
    }

    /// Whether events that it was owed are gone, so that the entity has to leave and enter afresh.
    #[inline]
    pub(super) fn has_lost_events(&self, entities: &Entities) -> bool {
        let header = &entities.headers[self.slot()];
        self.is_behind(header)
            && self.is_created()
            && self.last_event(header) < entities.histories[self.slot()].last_lost
    }

    pub(super) fn send_enter(&mut self, header: &Header, alias: u8, bundle: &mut Bundle) {
        self.set_state(CacheState::RequestPending);
        self.alias = alias;
        self.last_event = header.last_event as u32;
        let id = header.id;
        match header.vehicle {
            EntityId::NONE => ServerMessage::Enter { id, alias }.write(bundle),
            vehicle => ServerMessage::EnterOnVehicle { id, vehicle, alias }.write(bundle),
        }
    }

    /// A client that lies about what it has kept misleads only itself.
    pub(super) fn accept_request(&mut self, given: &[u8], kind: &Kind, stamps: &mut Stamps) {
        self.set_state(CacheState::CreatePending);
        let outermost_first = (0..=kind.levels.len() as u8).rev();
        for (level, stamp) in outermost_first.zip(given.rchunks_exact(4)) {
            if let Ok(stamp @ 1..) = u32::from_bytes(stamp) {
                stamps.keep(self.slot(), level, stamp.into());
            }
        }
    }

    pub(super) fn send_create(
        &mut self,
        entities: &Entities,
        kind: &Kind,
        compression: u8,
        to: &mut Recipient<'_>,
    ) {
        let header = &entities.headers[self.slot()];
        self.send_vehicle(header, to.bundle);
        self.set_state(CacheState::Created);
        self.last_event = header.last_event as u32;
        let outermost = kind.levels.len() as u8;
        self.levels = DetailLevels::starting_at(outermost);
        let creation = Creation {
            id: header.id,
            type_id: kind.type_id.unwrap_or_default(),
            pose: header.pose,
            is_detailed: kind.volatile.iter().all(|&range| range < 0.0),
        };
        let stamp = to.stamps.take(self.slot(), outermost).unwrap_or(0);
        let properties = changed_since(stamp, outermost, entities.record(self.slot()), kind);
        if compression == 0 {
            return creation.write(to.bundle, &Rest(&properties));
        }
        let wrapped = Rest(&compress(&creation.to_bytes(&properties), compression));
        if creation.is_detailed {
            ServerMessage::CreateEntityDetailed { wrapped }.write(to.bundle);
        } else {
            ServerMessage::CreateEntity { wrapped }.write(to.bundle);
        }
    }

    /// One turn of an entity that the client has: its move, its events and its detail level.
    pub(super) fn send_update(
        &mut self,
        entities: &Entities,
        kind: &Kind,
        distance: f32,
        to: &mut Recipient<'_>,
    ) {
        let header = &entities.headers[self.slot()];
        let is_ward = header.controller == Some(to.client);
        let is_behind = self.is_behind(header);
        let mut is_selected = false;
        if is_behind || is_ward != (self.state() == CacheState::Ward) {
            is_selected = self.send_footing(header, is_ward, to.bundle);
        }
        let move_start = to.bundle.len();
        let mut has_moved = false;
        if !is_ward && !is_selected && !self.shed_move(distance, to) {
            has_moved = self.send_move(header, kind, distance, to);
            is_selected = has_moved;
        }
        let move_end = to.bundle.len();
        if is_behind {
            is_selected = self.send_events(entities, is_selected, to);
        }
        if self.levels.next(&kind.levels, distance).is_some() {
            self.change_detail_level(entities, kind, distance, is_selected, to);
        }
        // Each turn has a move, even at rest, so a lost one need not be resent. But a move also
        // selects the entity for whatever follows it.
        if has_moved && to.bundle.len() == move_end {
            to.bundle.mark_unreliable(move_start);
        }
    }

    /// Sends its last events in the client's space, then that it is gone.
    pub(super) fn send_leave(&mut self, entities: &Entities, kind: &Kind, to: &mut Recipient<'_>) {
        let header = &entities.headers[self.slot()];
        let mut stamps = Vec::new();
        if self.is_created() && !self.has_lost_events(entities) {
            // What it has changed in another space since must not count as sent.
            let last_event = self.last_event(header);
            let unsent = entities.histories[self.slot()].after(last_event);
            let last_sent = unsent.last().map_or(last_event, |event| event.number);
            self.send_events(entities, false, to);
            for level in 0..=kind.levels.len() as u8 {
                let stamp = self.take_stamp(level, last_sent, &mut to.stamps);
                i32::try_from(stamp).unwrap_or_default().append_to(&mut stamps).ok();
            }
        }
        if self.state() != CacheState::EnterPending {
            ServerMessage::Leave { id: header.id, stamps: Rest(&stamps) }.write(to.bundle);
        }
    }

    /// Counts this turn, and returns whether its move is left out.
    #[inline]
    fn shed_move(&mut self, distance: f32, to: &Recipient<'_>) -> bool {
        let Some(step) = to.shedding_step else { return false };
        let is_shed = self.moves_shed() < ((distance / step) as u8).min(MAX_SHED);
        self.set_moves_shed(if is_shed { self.moves_shed() + 1 } else { 0 });
        is_shed
    }

    /// Sends a change of control or of vehicle, and a teleport. Returns whether the last was sent,
    /// which takes the place of the move and selects the entity.
    #[inline(never)]
    fn send_footing(&mut self, header: &Header, is_ward: bool, bundle: &mut Bundle) -> bool {
        let was_ward = self.state() == CacheState::Ward;
        self.set_state(if is_ward { CacheState::Ward } else { CacheState::Created });
        let control = ServerMessage::Control { id: header.id, is_on: is_ward };
        if was_ward && !is_ward {
            control.write(bundle);
        }
        self.send_vehicle(header, bundle);
        // Whoever takes over starts from exactly where the entity is.
        let has_teleported = !is_ward && header.teleported_at > self.last_event(header);
        if has_teleported || is_ward != was_ward {
            self.select(header, bundle);
            ServerMessage::Teleport { pose: header.pose }.write(bundle);
        }
        if is_ward && !was_ward {
            control.write(bundle);
        }
        !is_ward && (has_teleported || was_ward)
    }

    fn send_vehicle(&self, header: &Header, bundle: &mut Bundle) {
        if header.boarded_at > self.last_event(header) {
            ServerMessage::SetVehicle { id: header.id, vehicle: header.vehicle }.write(bundle);
        }
    }

    /// Returns whether a move was due at this distance. It selects the entity.
    #[inline(always)]
    fn send_move(
        &self,
        header: &Header,
        kind: &Kind,
        distance: f32,
        to: &mut Recipient<'_>,
    ) -> bool {
        let [position_range, yaw_range, pitch_range, roll_range] = kind.volatile;
        if !(distance <= position_range || distance <= yaw_range) {
            return false;
        }
        let position = header.pose.position;
        let offset =
            if header.vehicle == EntityId::NONE { position - to.reference } else { position };
        let who = self.who(header);
        if kind.is_detailed || !fits(offset, to.scale) {
            send_detailed(who, header, to.bundle);
            return true;
        }
        let xz = pack_xz(offset.x, offset.z, to.scale);
        // A position that is streamed at all goes with every move, even beyond its own range.
        let place = match (position_range >= 0.0, header.on_ground) {
            (false, _) => PackedPosition::Unchanged,
            (true, true) => PackedPosition::OnGround(xz),
            (true, false) => PackedPosition::Full(xz, pack_y(offset.y)),
        };
        let PackedAngles { yaw_pitch_roll: all @ [yaw, ..], coarse_pitch } = header.angles;
        let angles = match (distance <= yaw_range, distance <= pitch_range, distance <= roll_range)
        {
            (true, true, true) => PackedDirection::YawPitchRoll(all),
            (true, true, false) => PackedDirection::YawPitch([yaw, coarse_pitch]),
            (true, false, _) => PackedDirection::Yaw(yaw),
            (false, ..) => PackedDirection::Unchanged,
        };
        PackedMove { who, place, angles }.write(to.bundle);
        true
    }

    /// Returns whether the entity is selected afterwards.
    #[inline(never)]
    pub(super) fn send_events(
        &mut self,
        entities: &Entities,
        mut is_selected: bool,
        to: &mut Recipient<'_>,
    ) -> bool {
        let header = &entities.headers[self.slot()];
        let last_event = self.last_event(header);
        for event in entities.histories[self.slot()].after(last_event) {
            let is_in_scope = match event.delivery.scope {
                Scope::Level(level) if level < self.levels.current() => {
                    if self.levels.has_reached(level) {
                        to.stamps.keep(self.slot(), level, last_event);
                    }
                    false
                }
                Scope::Level(_) => true,
                Scope::Within(range) => {
                    let is_gone = self.has_left_space(header);
                    let position = if is_gone { event.position } else { header.position };
                    distance_squared(position, to.centre).sqrt() <= range
                }
                Scope::Only(only) => only == to.client,
            };
            if !is_in_scope {
                continue;
            }
            if !is_selected {
                self.select(header, to.bundle);
                is_selected = true;
            }
            let start = to.bundle.len();
            event.message.write(to.bundle);
            if !event.delivery.is_reliable {
                to.bundle.mark_unreliable(start);
            }
        }
        self.last_event = header.last_event as u32;
        is_selected
    }

    /// At each finer level, it sends the properties that the client lacks.
    #[cold]
    fn change_detail_level(
        &mut self,
        entities: &Entities,
        kind: &Kind,
        distance: f32,
        mut is_selected: bool,
        to: &mut Recipient<'_>,
    ) {
        let header = &entities.headers[self.slot()];
        while let Some(level) = self.levels.next(&kind.levels, distance) {
            let stamp = self.take_stamp(level, header.last_event, &mut to.stamps);
            self.levels.go_to(level);
            if stamp == header.last_event {
                continue;
            }
            let properties = changed_since(stamp, level, entities.record(self.slot()), kind);
            if properties.is_empty() {
                continue;
            }
            if !is_selected {
                self.select(header, to.bundle);
                is_selected = true;
            }
            ServerMessage::UpdateEntity { properties: Rest(&properties) }.write(to.bundle);
        }
    }

    /// The last event of which the client has this level's values. `latest` is the last that it has
    /// been through.
    fn take_stamp(&self, level: u8, latest: u64, stamps: &mut Stamps) -> u64 {
        let otherwise = if self.levels.has_reached(level) { latest } else { 0 };
        stamps.take(self.slot(), level).unwrap_or(otherwise)
    }

    fn select(&self, header: &Header, bundle: &mut Bundle) {
        match self.alias {
            NO_ALIAS => ServerMessage::Select { id: header.id }.write(bundle),
            alias => ServerMessage::SelectAlias { alias }.write(bundle),
        }
    }
}

#[inline(never)]
fn send_detailed(who: Who, &Header { pose, .. }: &Header, bundle: &mut Bundle) {
    match who {
        Who::Id(id) => ServerMessage::Detailed { id, pose }.write(bundle),
        Who::Alias(alias) => ServerMessage::DetailedAlias { alias, pose }.write(bundle),
    }
}

/// The tagged properties of one level that have changed after an event, by rising client index.
fn changed_since(stamp: u64, level: u8, record: &Record, kind: &Kind) -> Vec<u8> {
    let mut missing = Vec::new();
    for (index, rule) in kind.properties.iter().enumerate() {
        if rule.level == Some(level)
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
