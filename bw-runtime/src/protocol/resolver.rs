//! The state that the server's messages lean on: aliases, the selection, vehicles and the origin
//! of packed positions.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::aliases::Aliases;
use super::packing::{reference_for, unpack_angle, unpack_angles, unpack_xz, unpack_y};
use super::sent_positions::SentPositions;
use super::{
    ClientMessage, Creation, MethodIds, Move, NO_ALIAS, ON_GROUND, PROPERTY_IDS, PackedMove,
    PackedPosition, ProtocolError, ServerMessage, Update, Who,
};
use crate::mercury::{BundleError, Length, Message, Messages};
use crate::stream::{Decode, Reader, zip};
use crate::{Constants, Direction, EntityId, Pose, SpaceId, Vector3};

const MAX_PASSENGERS: usize = 1 << 16;

/// The lengths of the members of the entities that exist.
pub trait Layout {
    /// The length of the client method with this exposed index.
    fn method_length(&self, entity: EntityId, index: usize) -> Option<Length>;

    /// The length of the property with this client index.
    fn property_length(&self, entity: EntityId, index: usize) -> Option<Length>;
}

/// Turns a server's messages into [`Update`]s, and a client's poses into messages.
///
/// Split one message with [`Self::next`], [`Self::resolve`] it and apply the update before
/// splitting the next, whose length may depend on it.
#[derive(Debug)]
pub struct Resolver {
    methods: MethodIds,
    player: EntityId,
    controls_player: bool,
    selected: EntityId,
    pub(crate) aliases: Aliases,
    vehicles: BTreeMap<EntityId, EntityId>,
    reference: Vector3,
    scale: f32,
    sent_positions: SentPositions,
    next_move: u8,
    /// The vehicle and the on-ground flag of the player's last move.
    sent_footing: Option<(EntityId, bool)>,
    /// How many more bytes compressed creations may inflate to.
    inflatable: usize,
}

impl Resolver {
    /// The state at login.
    pub fn new(constants: &Constants) -> Self {
        Self {
            methods: MethodIds::client(constants),
            player: EntityId::NONE,
            controls_player: false,
            selected: EntityId(-1),
            aliases: Aliases::default(),
            vehicles: BTreeMap::new(),
            reference: Vector3::ZERO,
            scale: 1.0,
            sent_positions: SentPositions::default(),
            next_move: 0,
            sent_footing: None,
            inflatable: usize::MAX,
        }
    }

    /// The origin of packed positions.
    pub fn reference(&self) -> Vector3 {
        self.reference
    }

    /// Bounds the work from here on, since one datagram can inflate to a thousand times its size.
    pub(crate) fn limit_inflation(&mut self, bytes: usize) {
        self.inflatable = bytes;
    }

    /// Splits off the next message of a bundle.
    #[inline]
    pub fn next<'a>(
        &self,
        messages: &mut Messages<'a>,
        layout: &impl Layout,
    ) -> Result<Option<Message<'a>>, ProtocolError> {
        let length = |id: u8| match id {
            ..MethodIds::FIRST_CLIENT => ServerMessage::length(id),
            _ if PROPERTY_IDS.contains(&id) => {
                layout.property_length(self.selected, (id - PROPERTY_IDS.start()).into())
            }
            _ => match self.methods.direct_index(id) {
                Some(index) => layout.method_length(self.selected, index),
                None => Some(Length::Variable(1)),
            },
        };
        messages.next(length).map_err(|error| match error {
            BundleError::UnknownMessage(id) => {
                ProtocolError::UnknownMember { entity: self.selected, id }
            }
            error => error.into(),
        })
    }

    /// Takes the tick's number and the reference position, with which a server opens nearly every
    /// bundle, if they come next. Returns the number.
    #[inline(always)]
    pub(crate) fn next_tick_sync(&mut self, messages: &mut Messages<'_>) -> Option<u8> {
        let mut next = |like: ServerMessage<'_>| {
            messages.next_if_fixed(|id| ServerMessage::size(like.id()).filter(|_| id == like.id()))
        };
        let (_, tick) = next(ServerMessage::TickSync { tick: 0 })?;
        if let Some((_, position)) = next(ServerMessage::Reference { position: Vector3::ZERO }) {
            self.reference = Vector3::from_plain(position);
        }
        Some(u8::from_plain(tick))
    }

    /// Splits off and resolves the next message, if it is a packed move, as most are. It gives the
    /// entity's alias too.
    #[inline(always)]
    pub(crate) fn next_packed_move(&mut self, messages: &mut Messages<'_>) -> Option<(Move, u8)> {
        let (id, body) = messages.next_if_fixed(PackedMove::size)?;
        let (who, place, angles) = PackedMove::split(id, body);
        let alias = if let Who::Alias(alias) = who { alias } else { NO_ALIAS };
        Some((self.unpack(who, place, angles), alias))
    }

    /// What a message means. Replies, and messages that only change this state, give `None`.
    #[inline]
    pub fn resolve<'a>(
        &mut self,
        Message { id, body, .. }: Message<'a>,
    ) -> Result<Option<Update<'a>>, ProtocolError> {
        if let Some(size) = PackedMove::size(id) {
            let body = Reader::whole(body, |reader| reader.take(size as usize))?;
            let (who, place, angles) = PackedMove::split(id, body);
            return Ok(Some(Update::Move(self.unpack(who, place, angles))));
        }
        Ok(match id {
            ..MethodIds::FIRST_CLIENT => return self.resolve_in_table(id, body),
            _ if PROPERTY_IDS.contains(&id) => {
                let index = (id - PROPERTY_IDS.start()).into();
                Some(Update::Property { id: self.selected, index, value: body })
            }
            crate::mercury::REPLY => None,
            _ => {
                let mut args = Reader::new(body);
                let index = self.methods.read_index(id, &mut args)?;
                Some(Update::Method { id: self.selected, index, args: args.rest() })
            }
        })
    }

    /// The message for a move that the client has made. `position` is in world coordinates.
    pub fn encode_move(
        &mut self,
        id: EntityId,
        (space, vehicle): (SpaceId, EntityId),
        pose: Pose,
        on_ground: bool,
        position: Vector3,
    ) -> ClientMessage<'static> {
        // Only the server changes the vehicle on record, so a new one is named until it agrees.
        let pose = pose.into();
        let is_same_vehicle = vehicle == self.vehicle(id);
        if id != self.player {
            return if is_same_vehicle {
                ClientMessage::WardMove { id, pose }
            } else {
                ClientMessage::WardMoveExplicit { id, space, vehicle, pose, on_ground: false }
            };
        }
        let is_same_footing = self.sent_footing == Some((vehicle, on_ground));
        let number = self.number_move(vehicle, on_ground, position);
        if is_same_footing && is_same_vehicle {
            ClientMessage::Move { pose, number }
        } else {
            ClientMessage::MoveExplicit { vehicle, pose, on_ground, number }
        }
    }

    /// Notes a move of the player that is about to be sent, and returns its number.
    pub(crate) fn number_move(
        &mut self,
        vehicle: EntityId,
        on_ground: bool,
        position: Vector3,
    ) -> u8 {
        let number = self.next_move;
        self.next_move = number.wrapping_add(1);
        self.sent_footing = Some((vehicle, on_ground));
        self.note_move(number, position);
        number
    }

    /// Notes where in the world the player's move `number` put it, for one who listens in.
    pub fn note_move(&mut self, number: u8, position: Vector3) {
        self.sent_positions.note(number, position);
    }

    /// Forgets what a reset takes away. A switch of BaseApp can ask for one without the message.
    pub fn reset(&mut self, keep_player: bool) {
        self.vehicles.clear();
        self.controls_player = false;
        self.sent_footing = None;
        if !keep_player {
            self.player = EntityId::NONE;
        }
    }

    #[inline]
    pub(crate) fn vehicle(&self, id: EntityId) -> EntityId {
        self.vehicles.get(&id).copied().unwrap_or(EntityId::NONE)
    }

    fn set_vehicle(&mut self, id: EntityId, vehicle: EntityId) -> Result<(), ProtocolError> {
        if vehicle == EntityId::NONE {
            self.vehicles.remove(&id);
        } else if self.vehicles.insert(id, vehicle).is_none()
            && self.vehicles.len() > MAX_PASSENGERS
        {
            return Err(ProtocolError::OverLimit("passengers"));
        }
        Ok(())
    }

    #[inline]
    fn select(&mut self, who: Who) -> EntityId {
        self.selected = match who {
            Who::Id(id) => id,
            Who::Alias(alias) => self.aliases.get(alias),
        };
        self.selected
    }

    #[inline(always)]
    fn unpack(&mut self, who: Who, place: PackedPosition, angles: &[u8]) -> Move {
        let id = self.select(who);
        let vehicle = self.vehicle(id);
        let origin = if vehicle == EntityId::NONE { self.reference } else { Vector3::ZERO };
        let absolute = |xz, (y, y_error)| {
            let ([x, z], [x_error, z_error]) = unpack_xz(xz, self.scale);
            let position = Vector3::new(x + origin.x, y, z + origin.z);
            (Some(position), Vector3::new(x_error, y_error, z_error))
        };
        let (position, error) = match place {
            PackedPosition::Full(xz, y) => {
                let (y, error) = unpack_y(y);
                absolute(xz, (y + origin.y, error))
            }
            PackedPosition::OnGround(xz) => absolute(xz, (ON_GROUND, 0.0)),
            PackedPosition::Unchanged => (None, Vector3::ZERO),
        };
        let angle = |at: usize| angles.get(at).copied().map(unpack_angle);
        let angles = if let &[yaw, pitch, roll] = angles {
            let Direction { yaw, pitch, roll } = unpack_angles([yaw, pitch, roll]);
            [Some(yaw), Some(pitch), Some(roll)]
        } else {
            [angle(0), angle(1), None]
        };
        Move { id, vehicle, position, error, angles, is_volatile: true }
    }

    #[inline(always)]
    fn detailed(&mut self, who: Who, pose: Pose, is_volatile: bool) -> Update<'static> {
        let id = self.select(who);
        let vehicle = self.vehicle(id);
        if id == self.player && !self.controls_player && vehicle == EntityId::NONE {
            self.reference = reference_for(pose.position);
        }
        Update::Move(Move::exact(id, vehicle, pose, is_volatile))
    }

    fn create<'a>(
        &mut self,
        wrapped: &'a [u8],
        is_detailed: bool,
    ) -> Result<Update<'a>, ProtocolError> {
        if let [1..=9, lengths @ ..] = wrapped {
            let left = self.inflatable.checked_sub(Reader::new(lengths).length()?);
            self.inflatable = left.ok_or(ProtocolError::OverLimit("inflated bytes in a frame"))?;
        }
        let content = Reader::whole(wrapped, zip::read)?;
        let mut reader = Reader::new(&content);
        let Creation { id, type_id, pose, .. } = Creation::decode(&mut reader, is_detailed)?;
        let head = content.len() - reader.rest().len();
        let properties = match content {
            Cow::Borrowed(content) => Cow::Borrowed(&content[head..]),
            Cow::Owned(mut content) => Cow::Owned(content.split_off(head)),
        };
        Ok(Update::Create { id, type_id, vehicle: self.vehicle(id), pose, properties })
    }

    fn resolve_in_table<'a>(
        &mut self,
        id: u8,
        body: &'a [u8],
    ) -> Result<Option<Update<'a>>, ProtocolError> {
        let message = ServerMessage::decode(id, body)?.ok_or(BundleError::UnknownMessage(id))?;
        let selected = self.selected;
        Ok(Some(match message {
            ServerMessage::Authenticate { .. } => return Ok(None),
            ServerMessage::ReferenceToMove { number } => {
                self.reference = self.sent_positions.reference(number);
                return Ok(None);
            }
            ServerMessage::Reference { position } => {
                self.reference = position;
                return Ok(None);
            }
            ServerMessage::SetVehicle { id, vehicle } => {
                self.set_vehicle(id, vehicle)?;
                return Ok(None);
            }
            ServerMessage::SelectAlias { alias } => {
                self.select(Who::Alias(alias));
                return Ok(None);
            }
            ServerMessage::Select { id } => {
                self.selected = id;
                return Ok(None);
            }
            ServerMessage::SelectPlayer {} => {
                self.selected = self.player;
                return Ok(None);
            }

            ServerMessage::Bandwidth { bits_per_second } => Update::Bandwidth { bits_per_second },
            ServerMessage::Frequency { ticks_per_second } => Update::Frequency { ticks_per_second },
            ServerMessage::GameTime { tick } => Update::GameTime { tick },
            ServerMessage::TickSync { tick } => Update::Tick { tick },
            ServerMessage::ResetEntities { keep_player } => {
                self.reset(keep_player);
                Update::Reset { keep_player }
            }
            ServerMessage::CreateBasePlayer { id, type_id, properties } => {
                self.player = id;
                Update::CreateBasePlayer { id, type_id, properties: properties.0 }
            }
            ServerMessage::CreateCellPlayer {
                space,
                vehicle,
                position,
                scale,
                roll,
                pitch,
                yaw,
                properties,
            } => {
                if !(scale > 0.0 && scale.is_finite()) {
                    return Err(ProtocolError::Unexpected("a position scale that is not above 0"));
                }
                self.scale = scale;
                self.controls_player = true;
                self.sent_footing = None;
                self.set_vehicle(self.player, vehicle)?;
                if vehicle == EntityId::NONE {
                    self.reference = reference_for(position);
                }
                let pose = Pose { position, direction: Direction { yaw, pitch, roll } };
                Update::CreateCellPlayer { space, vehicle, pose, properties: properties.0 }
            }
            ServerMessage::Restore { id, space, vehicle, pose, properties } => {
                self.set_vehicle(id, vehicle)?;
                Update::Restore { id, space, vehicle, pose, properties: properties.0 }
            }

            ServerMessage::Enter { id, alias } => {
                self.aliases.set(alias, id);
                Update::Enter { id }
            }
            ServerMessage::EnterOnVehicle { id, vehicle, alias } => {
                self.aliases.set(alias, id);
                self.set_vehicle(id, vehicle)?;
                Update::Enter { id }
            }
            ServerMessage::CreateEntity { wrapped } => self.create(wrapped.0, false)?,
            ServerMessage::CreateEntityDetailed { wrapped } => self.create(wrapped.0, true)?,
            ServerMessage::Leave { id, stamps } => {
                self.vehicles.remove(&id);
                Update::Leave { id, stamps: stamps.0 }
            }

            ServerMessage::ForcedPosition { id, space, vehicle, pose } => {
                self.set_vehicle(id, vehicle)?;
                Update::ForcedPosition { id, space, vehicle, pose }
            }
            ServerMessage::Detailed { id, pose } => self.detailed(Who::Id(id), pose, true),
            ServerMessage::DetailedAlias { alias, pose } => {
                self.detailed(Who::Alias(alias), pose, true)
            }
            ServerMessage::DetailedPlayer { pose } => {
                self.detailed(Who::Id(self.player), pose, true)
            }
            ServerMessage::Teleport { pose } => self.detailed(Who::Id(selected), pose, false),
            ServerMessage::Control { id, is_on } => {
                if id == self.player {
                    self.controls_player = is_on;
                }
                Update::Control { id, is_on }
            }

            ServerMessage::Nested { change } => {
                Update::Nested { id: selected, is_slice: false, change: change.0 }
            }
            ServerMessage::Slice { change } => {
                Update::Nested { id: selected, is_slice: true, change: change.0 }
            }
            ServerMessage::UpdateEntity { properties } => {
                Update::Properties { id: selected, properties: properties.0 }
            }

            ServerMessage::SpaceData { space, entry, key, value } => {
                Update::SpaceData { space, entry, key, value: value.0 }
            }
            ServerMessage::DownloadHeader { id, description } => {
                Update::DownloadHeader { id, description }
            }
            ServerMessage::DownloadFragment { id, is_last, data, .. } => {
                Update::DownloadFragment { id, is_last, data: data.0 }
            }
            ServerMessage::Voice { data } => Update::Voice { data: data.0 },
            ServerMessage::SwitchBaseApp { address, resets } => {
                Update::SwitchBaseApp { address, resets }
            }
            ServerMessage::LoggedOff { .. } => Update::LoggedOff,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alighting_is_explicit_even_before_the_server_has_confirmed_the_boarding() {
        let mut resolver = Resolver::new(&Constants::default());
        resolver.resolve(Message { id: 5, reply_id: None, body: &[1, 0, 0, 0, 1, 0] }).unwrap();
        let names = [0, 0, 9, 9, 0, 0].map(|vehicle| {
            let frame = (SpaceId(1), EntityId(vehicle));
            let pose = Pose::default();
            let message = resolver.encode_move(EntityId(1), frame, pose, false, pose.position);
            ClientMessage::name(message.id()).replace("avatarUpdate", "")
        });
        assert_eq!(names.join(" "), "Explicit Implicit Explicit Explicit Explicit Implicit");
    }
}
