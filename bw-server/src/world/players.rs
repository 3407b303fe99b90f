//! Giving a client its player, the player's cell, and control of entities.

use bw_runtime::SpaceId;
use bw_runtime::protocol::ServerMessage;
use bw_runtime::stream::Rest;

use super::World;
use super::client_id::ClientId;
use super::untyped::Lifecycle;
use crate::{Kind, PropertyRule, State};

impl World {
    pub(super) fn give_client(&mut self, slot: usize, id: ClientId) {
        let entity = self.entities.headers[slot].id;
        let kind = self.entities.headers[slot].kind(&self.definitions);
        let Some(type_id) = kind.type_id else { return };
        if self.entities.record(slot).client == Some(id) || self.clients.get(id).is_none() {
            return;
        }
        self.clients.disconnect_player(slot, &mut self.entities);
        let state = &*self.entities.record(slot).state;
        let properties = client_properties(state, kind, |rule| rule.is_base);

        let Some(client) = self.clients.get_mut(id) else { return };
        if let Some(old) = client.player {
            self.entities.record_mut(old).client = None;
            if self.entities.headers[old].controller == Some(id) {
                self.entities.headers[old].controller = None;
            }
        }
        // Even a player that the server has destroyed is still there on its client.
        if client.has_base {
            client.take_player_away(&mut self.entities, self.tick);
        }
        client.has_base = true;
        client.player = Some(slot);
        client.own(slot, &mut self.entities);
        let message =
            ServerMessage::CreateBasePlayer { id: entity, type_id, properties: Rest(&properties) };
        client.outbox.message(self.tick, message);
        self.entities.record_mut(slot).client = Some(id);
        // With no cell, the client is sent nothing for this.
        self.set_controller(slot, Some(id));
        self.send_cell_player(id);
        self.observe(Lifecycle::GivenClient(entity, id));
    }

    /// Sends the player's cell, if it has one and the client is ready for it.
    pub(super) fn send_cell_player(&mut self, id: ClientId) {
        let Some(client) = self.clients.get_mut(id) else { return };
        let Some(slot) = client.player else { return };
        let header = &self.entities.headers[slot];
        if client.pending_resets > 0 || client.has_cell || header.space == SpaceId::NONE {
            return;
        }
        let state = &*self.entities.record(slot).state;
        let kind = header.kind(&self.definitions);
        let properties = client_properties(state, kind, |rule| !rule.is_base);
        let message = ServerMessage::CreateCellPlayer {
            space: header.space,
            vehicle: header.vehicle,
            position: header.pose.position,
            scale: self.settings.scale,
            roll: header.pose.direction.roll,
            pitch: header.pose.direction.pitch,
            yaw: header.pose.direction.yaw,
            properties: Rest(&properties),
        };
        client.outbox.message(self.tick, message);
        client.has_cell = true;
        client.controls_player = true;
        client.witness.start(header);
        client.outbox.messages(self.tick, self.spaces.data_messages(header.space));
        client.send_control(header, self.tick);
    }

    /// Other clients than the entity's own are told by their witnesses.
    pub(super) fn set_controller(&mut self, slot: usize, controller: Option<ClientId>) {
        let own_client = self.entities.record(slot).client;
        let header = &mut self.entities.headers[slot];
        let has_changed = header.controller != controller;
        header.controller = controller;
        if let Some(client) = self.clients.with_cell(own_client) {
            client.send_control(header, self.tick);
        }
        // A client may not have been told of the server's last move, or that its own was refused.
        let is_streamed = header.has_volatile_position(&self.definitions);
        if has_changed && (controller.is_some() || !is_streamed) {
            self.force_position(slot);
        }
    }

    pub(super) fn force_position(&mut self, slot: usize) {
        self.clients.force_position(slot, &self.entities, self.tick);
    }
}

/// The chosen ones of the properties that clients get, with no tags, as they are declared.
fn client_properties(
    state: &dyn State,
    kind: &Kind,
    is_chosen: impl Fn(&PropertyRule) -> bool,
) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (index, rule) in kind.properties.iter().enumerate() {
        if rule.client_index.is_some() && is_chosen(rule) {
            state.write(index, &mut bytes);
        }
    }
    bytes
}
