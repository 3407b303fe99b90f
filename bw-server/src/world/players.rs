//! What a client is told about its own player: who it is, where it is, and who moves it.

use bw_runtime::protocol::ServerMessage;
use bw_runtime::stream::Rest;
use bw_runtime::{Direction, EntityId, SpaceId};

use super::clients::Client;
use super::{ClientId, World};

impl World {
    pub(super) fn give_client(&mut self, slot: usize, id: ClientId) {
        let entity = self.entities.spots[slot].id;
        let kind = usize::from(self.entities.spots[slot].kind);
        let kind = &self.definitions.kinds[kind];
        let type_id = kind.type_id.unwrap_or_else(|| panic!("no client can play a {}", kind.name));
        if self.entities.record(slot).client == Some(id) || self.clients.get(id).is_none() {
            return;
        }
        self.dismiss_client_of(slot);
        let properties = self.plain_properties(slot, true);
        let Some(client) = self.clients.get_mut(id) else { return };

        if let Some(old) = client.player.replace(slot) {
            self.entities.record_mut(old).client = None;
            self.entities.spots[old].controller.take_if(|controller| *controller == id);
        }
        // Even a player that the server has destroyed is still there on its client.
        if std::mem::replace(&mut client.has_base, true) {
            client.is_stale = true;
            self.reset(id, false);
        }
        self.entities.record_mut(slot).client = Some(id);
        self.set_owner(slot, id);
        self.set_controller(slot, Some(id));
        let Some(client) = self.clients.get_mut(id) else { return };
        let message =
            ServerMessage::CreateBasePlayer { id: entity, type_id, properties: Rest(&properties) };
        client.outbox.message(self.tick, message);
        self.send_cell(id);
    }

    /// Makes an entity end when a client leaves.
    pub(super) fn set_owner(&mut self, slot: usize, id: ClientId) {
        let Some(client) = self.clients.get_mut(id) else { return };
        let entity = self.entities.spots[slot].id;
        client.owned.retain(|&other| other != entity && self.entities.find(other).is_some());
        client.owned.push(entity);
        self.entities.record_mut(slot).owner = Some(id);
    }

    /// Disconnects the client that plays an entity, which is about to stop being its player.
    pub(super) fn dismiss_client_of(&mut self, slot: usize) {
        let Some(id) = self.entities.record_mut(slot).client.take() else { return };
        self.disconnect(id);
        if let Some(client) = self.clients.get_mut(id) {
            client.player = None;
            client.has_cell = false;
            client.agent.clear(&mut self.entities);
        }
    }

    /// Takes away the client's view and its cell, and with `keep_player` unset its base too.
    pub(super) fn reset(&mut self, id: ClientId, keep_player: bool) {
        let Some(client) = self.clients.get_mut(id) else { return };
        client.agent.clear(&mut self.entities);
        // A stock client aborts at the next cell if the player's moves were still being streamed.
        if let Some(slot) = client.player.filter(|_| keep_player && !client.controls_player) {
            let id = self.entities.spots[slot].id;
            client.outbox.message(self.tick, ServerMessage::Control { id, is_on: true });
        }
        client.outbox.message(self.tick, ServerMessage::ResetEntities { keep_player });
        client.outbox.selected = EntityId::NONE;
        client.resets += 1;
        client.has_cell = false;
        client.controls_player = false;
    }

    /// Sends the player's cell, if it has one and the client is ready for it.
    pub(super) fn send_cell(&mut self, id: ClientId) {
        let ready = self.clients.get(id).filter(|client| client.resets == 0 && !client.has_cell);
        let Some(slot) = ready.and_then(|client| client.player) else { return };
        let spot = self.entities.spots[slot];
        if spot.space == SpaceId::NONE {
            return;
        }
        let properties = self.plain_properties(slot, false);
        let Some(client) = self.clients.get_mut(id) else { return };
        let Direction { yaw, pitch, roll } = spot.pose.direction;
        client.outbox.message(
            self.tick,
            ServerMessage::CreateCellPlayer {
                space: spot.space,
                vehicle: spot.vehicle,
                position: spot.pose.position,
                scale: self.settings.scale,
                roll,
                pitch,
                yaw,
                properties: Rest(&properties),
            },
        );
        client.has_cell = true;
        client.controls_player = true;
        client.agent.start(spot);
        self.send_space_data(id, spot.space);
        self.tell_control(slot);
    }

    pub(super) fn send_space_data(&mut self, id: ClientId, space: SpaceId) {
        if let Some(client) = self.clients.get_mut(id) {
            self.spaces[&space]
                .data_messages(space)
                .for_each(|it| client.outbox.message(self.tick, it));
        }
    }

    /// Other clients than the entity's own are told by their agents.
    pub(super) fn set_controller(&mut self, slot: usize, controller: Option<ClientId>) {
        let spot = &mut self.entities.spots[slot];
        let is_new = std::mem::replace(&mut spot.controller, controller) != controller;
        let is_streamed = self.definitions.kinds[usize::from(spot.kind)].volatile[0] >= 0.0;
        self.tell_control(slot);
        // A client may not have been told of the server's last move, or that its own was refused.
        if is_new && (controller.is_some() || !is_streamed) {
            self.force_position(slot);
        }
    }

    fn tell_control(&mut self, slot: usize) {
        let spot = &self.entities.spots[slot];
        let Some(client) = self.clients.with_cell(self.entities.record(slot).client) else {
            return;
        };
        let is_on = spot.controller == Some(client.id);
        if std::mem::replace(&mut client.controls_player, is_on) != is_on {
            client.outbox.message(self.tick, ServerMessage::Control { id: spot.id, is_on });
        }
    }

    /// Tells the entity's own client, and the one that moves it, exactly where it is.
    pub(super) fn force_position(&mut self, slot: usize) {
        let spot = self.entities.spots[slot];
        let own = self.entities.record(slot).client;
        let message = ServerMessage::ForcedPosition {
            id: spot.id,
            space: spot.space,
            vehicle: spot.vehicle,
            pose: spot.pose,
        };
        if let Some(client) = self.clients.with_cell(own) {
            client.outbox.message(self.tick, message);
            client.agent.told_of_player(spot);
            if client.controls_player {
                client.await_ack(spot.id);
            }
        }
        if let Some(client) =
            self.clients.with_cell(spot.controller.filter(|_| spot.controller != own))
            && client.agent.correct_ward(spot, &self.entities)
        {
            client.outbox.message(self.tick, message);
            client.await_ack(spot.id);
        }
    }

    /// The base's or the cell's client properties, with no tags, as they are declared.
    fn plain_properties(&self, slot: usize, is_base: bool) -> Vec<u8> {
        let state = &self.entities.record(slot).state;
        let mut bytes = Vec::new();
        for (index, rule) in self.definitions.kinds[state.kind()].properties.iter().enumerate() {
            if rule.client_index.is_some() && rule.is_base == is_base {
                state.write(index, &mut bytes);
            }
        }
        bytes
    }
}

impl Client {
    fn await_ack(&mut self, entity: EntityId) {
        match self.corrections.iter_mut().find(|(other, _)| *other == entity) {
            Some((_, count)) => *count += 1,
            None => self.corrections.push((entity, 1)),
        }
    }

    /// Returns whether an acknowledgement was owed.
    pub(super) fn take_ack(&mut self, entity: EntityId) -> bool {
        let Some(at) = self.corrections.iter().position(|&(other, _)| other == entity) else {
            return false;
        };
        self.corrections[at].1 -= 1;
        if self.corrections[at].1 == 0 {
            self.corrections.swap_remove(at);
        }
        true
    }
}
