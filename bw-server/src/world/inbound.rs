//! What a client's messages may do. The server decides, and the game gets only what passes.

use bw_runtime::mercury::{Message, REPLY};
use bw_runtime::protocol::{ClientMessage, ServerCall, Side};
use bw_runtime::stream::{DecodeError, Reader, Rest};
use bw_runtime::support::prefetch;
use bw_runtime::{EntityId, Motion};

use super::World;
use super::client_id::ClientId;
use super::clients::Client;
use super::entities::Entities;
use crate::Departure;

/// A call that has passed the server's checks, with its arguments still as bytes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Request<'a> {
    /// Who made it.
    pub client: ClientId,
    /// That client's player.
    pub caller: EntityId,
    /// The entity whose method it is: the caller, or one in its view.
    pub target: EntityId,
    /// The target's place in [`Definitions::kinds`](crate::Definitions::kinds).
    pub kind: usize,
    /// Which half of the target it is for.
    pub side: Side,
    /// The method's exposed index.
    pub index: usize,
    /// The arguments.
    pub args: &'a [u8],
}

impl<'a> Request<'a> {
    /// A reader of the arguments.
    pub fn reader(&self) -> Reader<'a> {
        Reader::new(self.args)
    }
}

/// A move that has passed the server's checks. It holds until the world next changes.
pub(crate) struct CheckedMove {
    pub(super) slot: usize,
    pub(crate) entity: EntityId,
    pub(crate) motion: Motion,
}

/// What a message asks of the game.
pub(crate) enum Inbound<'a> {
    /// Nothing: it was an answer that the server had asked for.
    Answer,
    /// Nothing: it came too late or was not allowed. Honest clients send these too, in a race.
    Refused,
    Connect,
    Call(Request<'a>),
    Move(CheckedMove),
    /// The client is leaving.
    LogOff,
}

impl World {
    /// Checks one message. An error ends the client's session.
    #[inline]
    pub(crate) fn receive<'a>(
        &mut self,
        id: ClientId,
        message: Message<'a>,
    ) -> Result<Inbound<'a>, Departure> {
        let broken = |error: DecodeError| Departure::Broken(error.to_string());
        let constants = &self.definitions.client.constants;
        let call = ServerCall::decode(message.id, message.body, constants).map_err(broken)?;
        if let Some(call) = call {
            return self.check_call(id, call);
        }
        if message.id == REPLY {
            return Ok(Inbound::Refused);
        }
        match ClientMessage::decode(message.id, message.body).map_err(broken)? {
            Some(message) => Ok(self.check_message(id, message)),
            None => Ok(Inbound::Refused),
        }
    }

    /// Starts to load a client whose message is about to be checked.
    #[inline]
    pub(crate) fn prefetch_client(&self, id: ClientId) {
        if let Some(client) = self.clients.get(id) {
            prefetch(client);
        }
    }

    /// The stage after [`Self::prefetch_client`].
    #[inline]
    pub(crate) fn prefetch_player(&self, id: ClientId) {
        if let Some(slot) = self.clients.get(id).and_then(|client| client.player) {
            prefetch(&self.entities.headers[slot]);
        }
    }

    /// Makes a move that the game allows.
    #[inline]
    pub(crate) fn accept_move(&mut self, moved: &CheckedMove) {
        self.move_entity(moved.slot, moved.motion);
    }

    /// Puts a client right about a move that the game does not allow.
    pub(crate) fn reject_move(&mut self, moved: &CheckedMove) {
        self.force_position(moved.slot);
    }

    #[inline]
    fn check_message(&mut self, id: ClientId, message: ClientMessage<'_>) -> Inbound<'static> {
        let Some(client) = self.clients.get_mut(id) else { return Inbound::Refused };
        let player = client.player.map(|slot| &self.entities.headers[slot]);
        let player_id = player.map_or(EntityId::NONE, |header| header.id);
        let answer = |was_due| if was_due { Inbound::Answer } else { Inbound::Refused };

        match message {
            ClientMessage::Move { pose, .. } => {
                let Some(player) = player else { return Inbound::Refused };
                self.check_move(id, player_id, Motion { pose: pose.into(), ..player.motion() })
            }
            ClientMessage::MoveExplicit { vehicle, pose, on_ground, .. } => {
                self.check_move(id, player_id, Motion { pose: pose.into(), vehicle, on_ground })
            }
            ClientMessage::WardMove { id: ward, pose } => {
                let Some(slot) = self.entities.find(ward) else { return Inbound::Refused };
                let vehicle = self.entities.headers[slot].vehicle;
                self.check_move(id, ward, Motion { pose: pose.into(), vehicle, on_ground: false })
            }
            ClientMessage::WardMoveExplicit { id: ward, vehicle, pose, on_ground, .. } => {
                self.check_move(id, ward, Motion { pose: pose.into(), vehicle, on_ground })
            }
            ClientMessage::AckCorrection {} => answer(client.corrections.acknowledge(player_id)),
            ClientMessage::AckWardCorrection { id: ward } => {
                answer(client.corrections.acknowledge(ward))
            }
            // Any number may have crossed with a reset, and none of those is a flood.
            ClientMessage::RequestEntity { .. } if client.pending_resets > 0 => Inbound::Answer,
            ClientMessage::RequestEntity { id: entity, stamps: Rest(stamps) } => {
                let witness = &mut client.witness;
                answer(witness.request_entity(entity, stamps, &self.entities, &self.definitions))
            }
            ClientMessage::EnableEntities {} if !client.is_connected => {
                client.is_connected = true;
                Inbound::Connect
            }
            ClientMessage::EnableEntities {} if client.pending_resets > 0 => {
                client.pending_resets -= 1;
                if client.pending_resets == 0 {
                    client.is_stale = false;
                    client.corrections.clear();
                    self.send_cell_player(id);
                }
                Inbound::Answer
            }
            ClientMessage::Disconnect { .. } => Inbound::LogOff,
            _ => Inbound::Refused,
        }
    }

    fn check_call<'a>(
        &self,
        id: ClientId,
        call: ServerCall<Rest<'a>>,
    ) -> Result<Inbound<'a>, Departure> {
        let ServerCall { side, target, index, args: Rest(args) } = call;
        let Some(client) = self.clients.get(id) else { return Ok(Inbound::Refused) };
        let Some(player) = client.player else { return Ok(Inbound::Refused) };
        if client.is_stale || (side != Side::Base && !client.has_cell) {
            return Ok(Inbound::Refused);
        }
        let caller = self.entities.headers[player].id;
        let is_own = target == EntityId::NONE || target == caller;
        let header = if is_own {
            &self.entities.headers[player]
        } else if let Some(cache) = client.witness.created(target, &self.entities) {
            &self.entities.headers[cache.slot()]
        } else {
            return Ok(Inbound::Refused);
        };

        let kind = usize::from(header.kind_index);
        let info = self.definitions.client_type(kind);
        let Some(method) = info.and_then(|info| info.exposed(side).get(index)) else {
            let name = &self.definitions.kinds[kind].name;
            return Err(Departure::Broken(format!("{name} exposes no {side} method {index}")));
        };
        if method.is_own_client_only && !is_own {
            return Ok(Inbound::Refused);
        }
        let target = header.id;
        Ok(Inbound::Call(Request { client: id, caller, target, kind, side, index, args }))
    }

    #[inline]
    fn check_move(&mut self, id: ClientId, entity: EntityId, motion: Motion) -> Inbound<'static> {
        let Some(client) = self.clients.get(id) else { return Inbound::Refused };
        let Some(slot) = movable_slot(client, entity, &self.entities) else {
            return Inbound::Refused;
        };
        // A passenger must keep in sight of its vehicle, or its own client would lose them both.
        let is_vehicle_in_view = motion.vehicle == EntityId::NONE
            || (client.sees(motion.vehicle, &self.entities)
                && motion.pose.position.length() <= self.settings.radius);
        if is_vehicle_in_view && self.entities.can_move(slot, &motion) {
            return Inbound::Move(CheckedMove { slot, entity, motion });
        }
        self.force_position(slot);
        Inbound::Refused
    }
}

/// The slot of an entity that this client controls, knows that it does, and is not being
/// corrected about.
#[inline]
fn movable_slot(client: &Client, entity: EntityId, entities: &Entities) -> Option<usize> {
    if !client.has_cell || client.corrections.is_pending(entity) {
        return None;
    }
    let slot = match client.player {
        Some(player) if entities.headers[player].id == entity => player,
        _ => client.witness.ward(entity, entities)?.slot(),
    };
    (entities.headers[slot].controller == Some(client.id)).then_some(slot)
}
