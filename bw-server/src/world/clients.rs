//! The clients of a world.

use std::any::Any;
use std::fmt;
use std::net::SocketAddrV4;
use std::num::NonZeroU32;
use std::sync::Arc;

use bw_runtime::mercury::Bundle;
use bw_runtime::protocol::ServerMessage;
use bw_runtime::{EntityId, Transport};

use super::World;
use super::agent::Agent;
use super::outbox::Outbox;
use crate::Departure;

/// One session of one client. A later session of the same account has another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId {
    serial: NonZeroU32,
    slot: u32,
}

impl ClientId {
    /// A small number that no other present client has.
    pub(crate) fn slot(self) -> usize {
        self.slot as usize
    }
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serial.fmt(f)
    }
}

/// Who has logged in.
pub(crate) struct Identity {
    pub(crate) name: Arc<str>,
    pub(crate) is_guest: bool,
    pub(crate) attachment: Option<Box<dyn Any + Send>>,
}

pub(super) struct Client {
    pub(super) id: ClientId,
    pub(super) identity: Identity,
    address: SocketAddrV4,
    pub(super) outbox: Outbox,
    pub(super) agent: Agent,
    /// Whether the game has been told of it.
    pub(super) is_connected: bool,
    /// The slot of its player.
    pub(super) player: Option<usize>,
    /// Entities that have been its player, or were loaded for it.
    pub(super) owned: Vec<EntityId>,
    /// The resets that it has yet to acknowledge.
    pub(super) resets: u32,
    /// Whether what it sends is still meant for an earlier player.
    pub(super) is_stale: bool,
    /// Whether it has ever been sent a player.
    pub(super) has_base: bool,
    /// Whether it has been sent its player's cell.
    pub(super) has_cell: bool,
    /// Whether it believes that it moves its player.
    pub(super) controls_player: bool,
    /// The forced positions that it has yet to acknowledge, by entity.
    pub(super) corrections: Vec<(EntityId, u32)>,
    pub(super) departure: Option<Departure>,
}

#[derive(Default)]
pub(super) struct Clients {
    slots: Vec<Option<Client>>,
    free: Vec<u32>,
    last_serial: u32,
    /// Those that have been given a departure and are still here.
    leaving: Vec<ClientId>,
}

impl Clients {
    #[inline]
    pub(super) fn get(&self, id: ClientId) -> Option<&Client> {
        self.slots.get(id.slot())?.as_ref().filter(|client| client.id == id)
    }

    #[inline]
    pub(super) fn get_mut(&mut self, id: ClientId) -> Option<&mut Client> {
        self.slots.get_mut(id.slot())?.as_mut().filter(|client| client.id == id)
    }

    /// The client, if there is one and it knows that its player has a place.
    pub(super) fn with_cell(&mut self, id: Option<ClientId>) -> Option<&mut Client> {
        self.get_mut(id?).filter(|client| client.has_cell)
    }

    pub(super) fn dismiss(&mut self, id: ClientId, departure: Departure) {
        if let Some(client) = self.get_mut(id).filter(|client| client.departure.is_none()) {
            client.departure = Some(departure);
            self.leaving.push(id);
        }
    }
}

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
        self.client.player.map(|slot| self.world.entities.spots[slot].id)
    }

    /// Whether it plays this entity, or has been sent it and can still see it.
    pub fn sees(self, id: impl Into<EntityId>) -> bool {
        let id = id.into();
        self.player() == Some(id) || self.client.agent.known(id, &self.world.entities).is_some()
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
        let connected = self.clients.slots.iter().flatten().filter(|client| client.is_connected);
        connected.map(|client| ClientRef { world: self, client })
    }

    /// Logs a client off, after what it has been sent so far. Nothing more of its own is handled.
    pub fn disconnect(&mut self, client: ClientId) {
        self.dismiss(client, Departure::Dismissed);
    }

    pub(crate) fn dismiss(&mut self, client: ClientId, departure: Departure) {
        self.clients.dismiss(client, departure);
    }

    pub(crate) fn is_leaving(&self, client: ClientId) -> bool {
        self.clients.get(client).is_none_or(|client| client.departure.is_some())
    }

    pub(crate) fn add_client(
        &mut self,
        identity: Identity,
        address: SocketAddrV4,
        transport: Transport,
    ) -> ClientId {
        let clients = &mut self.clients;
        let slot = clients.free.pop().unwrap_or_else(|| {
            clients.slots.push(None);
            clients.slots.len() as u32 - 1
        });
        clients.last_serial = clients.last_serial.wrapping_add(1);
        let id = ClientId {
            serial: NonZeroU32::new(clients.last_serial).unwrap_or(NonZeroU32::MAX),
            slot,
        };
        clients.slots[id.slot()] = Some(Client {
            id,
            identity,
            address,
            outbox: Outbox::new(transport, self.settings.mtu),
            agent: Agent::default(),
            is_connected: false,
            player: None,
            owned: Vec::new(),
            resets: 0,
            is_stale: false,
            has_base: false,
            has_cell: false,
            controls_player: false,
            corrections: Vec::new(),
            departure: None,
        });
        id
    }

    /// Tells a client that has shown itself real what time it is.
    pub(crate) fn greet(&mut self, client: ClientId) {
        let tick = self.tick;
        let ticks_per_second = self.settings.tick_rate;
        if let Some(Client { outbox, .. }) = self.clients.get_mut(client) {
            outbox.message(tick, ServerMessage::Frequency { ticks_per_second });
            outbox.message(tick, ServerMessage::GameTime { tick });
        }
    }

    /// A client that is to go, why, and whether the game knows of it.
    pub(crate) fn next_leaving(&mut self) -> Option<(ClientId, Departure, bool)> {
        let id = self.clients.leaving.pop()?;
        let client = self.clients.get(id)?;
        Some((id, client.departure.clone()?, client.is_connected))
    }

    /// Ends a client's entities, hands over its last bundle and forgets it.
    pub(crate) fn remove_client(
        &mut self,
        id: ClientId,
        send: impl FnOnce(&Bundle),
    ) -> Option<Identity> {
        let mut client =
            self.clients.slots.get_mut(id.slot())?.take_if(|client| client.id == id)?;
        self.clients.free.push(id.slot);
        client.agent.clear(&mut self.entities);
        if let Some(slot) = client.player {
            self.entities.record_mut(slot).client = None;
        }
        for entity in client.owned {
            if self
                .entities
                .find(entity)
                .is_some_and(|slot| self.entities.record(slot).owner == Some(id))
            {
                self.destroy(entity);
            }
        }
        if client.departure == Some(Departure::TooSlow) {
            client.outbox.take(|_| {});
        }
        // Without this, a client could not tell that its last calls were acknowledged and never run.
        let is_dropped = client.departure.is_some_and(|departure| !departure.is_orderly());
        client.outbox.message(self.tick, ServerMessage::LoggedOff { reason: is_dropped.into() });
        client.outbox.take(send);
        Some(client.identity)
    }
}
