//! A client in the world, from its arrival to its removal.

use std::any::Any;
use std::net::SocketAddrV4;

use bw_runtime::mercury::Bundle;
use bw_runtime::protocol::ServerMessage;
use bw_runtime::{EntityId, Transport};

use super::World;
use super::client_id::ClientId;
use super::clients::{Client, Identity};
use super::entity_cache::Recipient;
use super::outbox::Outbox;
use crate::Departure;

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
    /// can give the reason. Nothing more that it sends is handled.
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

    /// Ends a client's entities, hands over its last bundle and forgets it.
    pub(crate) fn remove_client(
        &mut self,
        id: ClientId,
        send: impl FnOnce(&Bundle),
    ) -> Option<Identity> {
        let mut client = self.clients.remove(id)?;
        if client.departure == Some(Departure::Dismissed) {
            let bundle = client.outbox.bundle_for(self.tick);
            let position = client.player.map(|slot| self.entities.headers[slot].position);
            let centre = position.unwrap_or(client.witness.surveyed_at);
            let mut to = Recipient::new(bundle, id, centre, &self.settings);
            client.witness.send_last_events(&self.entities, &mut to);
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
