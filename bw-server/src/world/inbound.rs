//! What a client's messages may do. The server decides, and the game hears only what passes.

use bw_runtime::mercury::{Message, REPLY};
use bw_runtime::protocol::{ClientMessage, ServerCall, Side};
use bw_runtime::stream::Rest;
use bw_runtime::{EntityId, Motion};

use super::{ClientId, World};
use crate::{Departure, Request};

/// What a message asks of the game.
pub(crate) enum Inbound<'a> {
    /// Nothing: it was an answer that the server had asked for.
    Answer,
    /// Nothing: it came too late or was not allowed. Honest clients send these too, in a race.
    Refused,
    Connect,
    Call(Request<'a>),
    Move(EntityId, Motion),
}

impl World {
    /// Checks one message. An error ends the client's session.
    #[inline]
    pub(crate) fn receive<'a>(
        &mut self,
        id: ClientId,
        message: Message<'a>,
    ) -> Result<Inbound<'a>, Departure> {
        use ClientMessage as Is;
        let broken = |error: bw_runtime::stream::DecodeError| Departure::Broken(error.to_string());
        if let Some(call) =
            ServerCall::decode(message.id, message.body, &self.definitions.client.constants)
                .map_err(broken)?
        {
            return self.check_call(id, call);
        }
        let Some(client) = self.clients.get_mut(id).filter(|_| message.id != REPLY) else {
            return Ok(Inbound::Refused);
        };
        let player = client.player.map(|slot| &self.entities.spots[slot]);
        let (player_id, own) = player.map_or_else(Default::default, |it| {
            (it.id, Motion { pose: it.pose, vehicle: it.vehicle, on_ground: it.on_ground })
        });
        let answer = |was_due| if was_due { Inbound::Answer } else { Inbound::Refused };

        Ok(match Is::decode(message.id, message.body).map_err(broken)? {
            Some(Is::Move { pose, .. }) => {
                self.check_move(id, player_id, Motion { pose: pose.into(), ..own })
            }
            Some(Is::MoveExplicit { vehicle, pose, on_ground, .. }) => {
                self.check_move(id, player_id, Motion { pose: pose.into(), vehicle, on_ground })
            }
            Some(Is::WardMove { id: ward, pose }) => {
                let vehicle = self.entity(ward).map_or(EntityId::NONE, |it| it.motion().vehicle);
                self.check_move(id, ward, Motion { pose: pose.into(), vehicle, on_ground: false })
            }
            Some(Is::WardMoveExplicit { id: ward, vehicle, pose, on_ground, .. }) => {
                self.check_move(id, ward, Motion { pose: pose.into(), vehicle, on_ground })
            }
            Some(Is::AckCorrection {}) => answer(client.take_ack(player_id)),
            Some(Is::AckWardCorrection { id: ward }) => answer(client.take_ack(ward)),
            // Any number may have crossed with a reset, and none of those is a flood.
            Some(Is::RequestEntity { id: entity, stamps }) => answer(
                client.resets > 0
                    || client.agent.request(entity, stamps.0, &self.entities, &self.definitions),
            ),
            Some(Is::EnableEntities {}) if !client.is_connected => {
                client.is_connected = true;
                Inbound::Connect
            }
            Some(Is::EnableEntities {}) if client.resets > 0 => {
                client.resets -= 1;
                if client.resets == 0 {
                    client.is_stale = false;
                    client.corrections.clear();
                    self.send_cell(id);
                }
                Inbound::Answer
            }
            Some(Is::Disconnect { .. }) => return Err(Departure::LoggedOff),
            _ => Inbound::Refused,
        })
    }

    /// Makes a move that has passed [`Self::receive`], or puts the client right if the game said no.
    #[inline]
    pub(crate) fn finish_move(&mut self, entity: EntityId, motion: Option<Motion>) {
        match (self.entities.find(entity), motion) {
            (Some(slot), Some(motion)) => self.shift(slot, motion),
            (Some(slot), None) => self.force_position(slot),
            (None, _) => {}
        }
    }

    fn check_call<'a>(
        &self,
        id: ClientId,
        call: ServerCall<Rest<'a>>,
    ) -> Result<Inbound<'a>, Departure> {
        let ServerCall { side, target, index, args: Rest(args) } = call;
        let client = self
            .clients
            .get(id)
            .filter(|client| !client.is_stale && (side == Side::Base || client.has_cell));
        let Some((client, player)) = client.and_then(|client| Some((client, client.player?)))
        else {
            return Ok(Inbound::Refused);
        };
        let caller = self.entities.spots[player].id;
        let is_own = target == EntityId::NONE || target == caller;
        let slot = if is_own {
            Some(player)
        } else {
            client.agent.known(target, &self.entities).map(|it| it.slot)
        };
        let Some(spot) = slot.map(|slot| &self.entities.spots[slot]) else {
            return Ok(Inbound::Refused);
        };

        let kind = usize::from(spot.kind);
        let method =
            self.definitions.client_type(kind).and_then(|info| info.exposed(side).get(index));
        let method = method.ok_or_else(|| {
            Departure::Broken(format!(
                "{} exposes no {side} method {index}",
                self.definitions.kinds[kind].name
            ))
        })?;
        if method.is_own_client_only && !is_own {
            return Ok(Inbound::Refused);
        }
        Ok(Inbound::Call(Request { client: id, caller, target: spot.id, kind, side, index, args }))
    }

    #[inline]
    fn check_move(&mut self, id: ClientId, entity: EntityId, motion: Motion) -> Inbound<'static> {
        let Some(client) = self.clients.get(id).filter(|client| client.has_cell) else {
            return Inbound::Refused;
        };
        let ward =
            || client.agent.known(entity, &self.entities).filter(|it| it.is_ward).map(|it| it.slot);
        let slot =
            client.player.filter(|&slot| self.entities.spots[slot].id == entity).or_else(ward);
        let slot = slot.filter(|&slot| self.entities.spots[slot].controller == Some(id));
        let Some(slot) =
            slot.filter(|_| client.corrections.iter().all(|&(other, _)| other != entity))
        else {
            return Inbound::Refused;
        };
        // A passenger must keep in sight of its vehicle, or its own client would lose them both.
        let is_vehicle_in_view = motion.vehicle == EntityId::NONE
            || self.client(id).is_some_and(|client| client.sees(motion.vehicle))
                && motion.pose.position.length() <= self.settings.radius;
        if is_vehicle_in_view && self.is_possible(slot, &motion) {
            return Inbound::Move(entity, motion);
        }
        self.force_position(slot);
        Inbound::Refused
    }
}
