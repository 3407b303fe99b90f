//! A client in the world, from its arrival through each tick's update to its removal.

use std::any::Any;
use std::net::SocketAddrV4;

use bw_runtime::mercury::Bundle;
use bw_runtime::protocol::ServerMessage;
use bw_runtime::protocol::packing::reference_for;
use bw_runtime::{EntityId, Transport};

use super::World;
use super::client_id::ClientId;
use super::clients::{Client, Identity};
use super::entity_cache::Recipient;
use super::outbox::Outbox;
use super::witness::AoiContext;
use crate::Departure;

/// In an overload the AoI is cut into this many rings. The nearest keeps all its moves.
const SHEDDING_RINGS: f32 = 5.0;

/// One client, to look at.
#[derive(Clone, Copy)]
pub struct ClientRef<'w> {
    world: &'w World,
    client: &'w Client,
}

impl<'w> ClientRef<'w> {
    /// Its id.
    pub fn id(self) -> ClientId {
        self.client.id
    }

    /// The name that it logged in with. It has no control characters.
    pub fn name(self) -> &'w str {
        &self.client.identity.name
    }

    /// Whether that name has no account.
    pub fn is_guest(self) -> bool {
        self.client.identity.is_guest
    }

    /// Where it is.
    pub fn address(self) -> SocketAddrV4 {
        self.client.address
    }

    /// The entity that it plays.
    pub fn player(self) -> Option<EntityId> {
        self.client.player.map(|slot| self.world.entities.headers[slot].id)
    }

    /// Whether it plays this entity, or has been sent it and can still see it.
    pub fn sees(self, id: impl Into<EntityId>) -> bool {
        self.client.sees(id.into(), &self.world.entities)
    }

    /// What [`Game::admit`](crate::Game::admit) attached to it, if that is a `T`.
    pub fn attachment<T: Any>(self) -> Option<&'w T> {
        self.client.identity.attachment.as_ref()?.downcast_ref()
    }
}

impl World {
    /// A client that is connected, or is being disconnected right now.
    pub fn client(&self, id: ClientId) -> Option<ClientRef<'_>> {
        self.clients.get(id).map(|client| ClientRef { world: self, client })
    }

    /// Every connected client.
    pub fn clients(&self) -> impl Iterator<Item = ClientRef<'_>> {
        self.clients.connected().map(|client| ClientRef { world: self, client })
    }

    /// Logs a client off. The calls that have been made to it so far arrive first, so one of them
    /// can give the reason. Nothing more of its own is handled.
    pub fn disconnect(&mut self, client: ClientId) {
        self.at_commit(move |world| world.clients.disconnect(client, Departure::Dismissed));
    }

    pub(crate) fn add_client(
        &mut self,
        identity: Identity,
        address: SocketAddrV4,
        transport: Transport,
    ) -> ClientId {
        self.clients.add(identity, address, Outbox::new(transport, self.settings.mtu))
    }

    /// Sends the tick rate and the game time to a client that has shown its address to be real.
    pub(crate) fn send_game_time(&mut self, id: ClientId) {
        let Some(client) = self.clients.get_mut(id) else { return };
        let ticks_per_second = self.settings.tick_rate;
        client.outbox.message(self.tick, ServerMessage::Frequency { ticks_per_second });
        client.outbox.message(self.tick, ServerMessage::GameTime { tick: self.tick });
    }

    /// Ends the tick for one client, and hands over its bundle.
    #[inline]
    pub(crate) fn update_client(&mut self, id: ClientId, send: impl FnOnce(&Bundle)) {
        let Some(client) = self.clients.get_mut(id) else { return };
        // Even a client with no news is sent the tick.
        client.outbox.bundle_for(self.tick);
        if client.has_cell
            && let Some(player) = client.player
        {
            let header = &self.entities.headers[player];
            let is_volatile = header.has_volatile_position(&self.definitions);
            client.send_player_pose(header, is_volatile, self.tick);
            let mut to = Recipient {
                bundle: client.outbox.bundle_for(self.tick),
                client: id,
                reference: reference_for(header.position),
                scale: self.settings.scale,
                shedding_step: self.is_overloaded.then_some(self.settings.radius / SHEDDING_RINGS),
            };
            let mut cx = AoiContext {
                definitions: &self.definitions,
                settings: &self.settings,
                space: self.spaces.get(header.space).expect("a player with a cell is in a space"),
                entities: &mut self.entities,
                scratch: &mut self.scratch,
                player,
                manual: self.manual_aois.get_mut(&player),
            };
            client.witness.update(&mut cx, &mut to);
        }
        client.downloads.write(client.outbox.bundle_for(self.tick), self.settings.download_budget);
        client.outbox.flush(send);
        if client.witness.is_ignored() {
            let fault = "it does not ask for entities that enter";
            self.clients.disconnect(id, Departure::Broken(fault.into()));
        }
    }

    /// Ends the tick for a client whose link can take nothing now.
    pub(crate) fn defer_update(&mut self, id: ClientId) {
        let Some(client) = self.clients.get(id) else { return };
        client.witness.keep_unsent_events(&mut self.entities);
        if client.outbox.len() > self.settings.max_backlog {
            self.clients.disconnect(id, Departure::TooSlow);
        }
    }

    /// Ends a client's entities, hands over its last bundle and forgets it.
    pub(crate) fn remove_client(
        &mut self,
        id: ClientId,
        send: impl FnOnce(&Bundle),
    ) -> Option<Identity> {
        let mut client = self.clients.remove(id)?;
        if client.departure == Some(Departure::Dismissed) {
            let bundle = client.outbox.bundle_for(self.tick);
            client.witness.send_last_events(id, &self.entities, bundle);
        }
        client.witness.clear(&mut self.entities);
        if let Some(slot) = client.player {
            self.entities.record_mut(slot).client = None;
        }
        for entity in client.owned {
            if let Some(slot) = self.entities.find(entity)
                && self.entities.record(slot).owner == Some(id)
            {
                self.destroy(entity);
            }
        }
        if client.departure == Some(Departure::TooSlow) {
            client.outbox.discard();
        }
        // Without this, a client could not tell that its last calls were acknowledged and never run.
        let is_dropped = client.departure.is_some_and(|departure| !departure.is_orderly());
        client.outbox.message(self.tick, ServerMessage::LoggedOff { reason: is_dropped.into() });
        client.outbox.flush(send);
        Some(client.identity)
    }
}
