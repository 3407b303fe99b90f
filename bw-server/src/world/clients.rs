//! The table of clients, and what each believes about its own player.

use std::any::Any;
use std::net::SocketAddrV4;
use std::sync::Arc;

use bw_runtime::EntityId;
use bw_runtime::protocol::ServerMessage;
use bw_runtime::protocol::packing::reference_for;
use slotmap::{DefaultKey, SlotMap};

use super::client_id::ClientId;
use super::downloads::Downloads;
use super::entities::{Entities, Header};
use super::outbox::Outbox;
use super::witness::Witness;
use crate::Departure;

/// Who has logged in.
pub(crate) struct Identity {
    pub(crate) name: Arc<str>,
    pub(crate) is_guest: bool,
    pub(crate) attachment: Option<Box<dyn Any + Send>>,
}

pub(super) struct Client {
    pub(super) id: ClientId,
    pub(super) identity: Identity,
    pub(super) address: SocketAddrV4,
    pub(super) outbox: Outbox,
    pub(super) witness: Witness,
    pub(super) downloads: Downloads,
    /// Whether the game has been told of it.
    pub(super) is_connected: bool,
    /// The slot of its player.
    pub(super) player: Option<usize>,
    /// Entities that have been its player, or were loaded for it.
    pub(super) owned: Vec<EntityId>,
    /// The resets that it has yet to acknowledge.
    pub(super) pending_resets: u32,
    /// Whether what it sends is still meant for an earlier player.
    pub(super) is_stale: bool,
    /// Whether it has ever been sent a player.
    pub(super) has_base: bool,
    /// Whether it has been sent its player's cell.
    pub(super) has_cell: bool,
    /// Whether it believes that it moves its player.
    pub(super) controls_player: bool,
    pub(super) corrections: Corrections,
    pub(super) departure: Option<Departure>,
}

impl Client {
    /// Whether it plays this entity, or has been sent it and can still see it.
    pub(super) fn sees(&self, id: EntityId, entities: &Entities) -> bool {
        self.player.is_some_and(|slot| entities.headers[slot].id == id)
            || self.witness.created(id, entities).is_some()
    }

    /// Makes an entity end when this client leaves.
    pub(super) fn own(&mut self, slot: usize, entities: &mut Entities) {
        let entity = entities.headers[slot].id;
        self.owned.retain(|&other| other != entity && entities.find(other).is_some());
        self.owned.push(entity);
        let record = entities.record_mut(slot);
        record.owner = Some(self.id);
        record.linger = None;
    }

    /// Resets its entities, the player included, before it is given another player.
    pub(super) fn take_player_away(&mut self, entities: &mut Entities, tick: u32) {
        self.is_stale = true;
        self.downloads.restart();
        self.reset_entities(false, entities, tick);
    }

    /// Resets its entities, and leaves it only its player's base.
    pub(super) fn take_cell_away(&mut self, entities: &mut Entities, tick: u32) {
        // A stock client aborts at the next cell if the player's moves were still being streamed.
        if !self.controls_player
            && let Some(slot) = self.player
        {
            let id = entities.headers[slot].id;
            self.outbox.message(tick, ServerMessage::Control { id, is_on: true });
        }
        self.reset_entities(true, entities, tick);
    }

    /// Tells it whether it moves its player, if that has changed.
    pub(super) fn send_control(&mut self, player: &Header, tick: u32) {
        let is_on = player.controller == Some(self.id);
        if self.controls_player != is_on {
            self.controls_player = is_on;
            self.outbox.message(tick, ServerMessage::Control { id: player.id, is_on });
        }
    }

    /// Confirms the player's vehicle, and gives its pose if another moves it.
    #[inline]
    pub(super) fn send_player_pose(&mut self, player: &Header, is_volatile: bool, tick: u32) {
        let Header { id, vehicle, pose, .. } = *player;
        if self.witness.player_vehicle != vehicle {
            self.outbox.message(tick, ServerMessage::SetVehicle { id, vehicle });
        }
        let has_teleported = self.witness.player_teleported_at != player.teleported_at;
        if !self.controls_player && (is_volatile || has_teleported) {
            if is_volatile {
                self.outbox.message(tick, ServerMessage::DetailedPlayer { pose });
            } else {
                self.outbox.select_player(tick, id);
                self.outbox.message(tick, ServerMessage::Teleport { pose });
            }
            // On foot, either message sets the origin of packed positions too.
            if vehicle == EntityId::NONE {
                self.witness.reference = Some(reference_for(pose.position));
            }
        }
        self.witness.note_player_sent(player);
    }

    fn reset_entities(&mut self, keep_player: bool, entities: &mut Entities, tick: u32) {
        self.witness.clear(entities);
        self.outbox.message(tick, ServerMessage::ResetEntities { keep_player });
        self.outbox.selected = EntityId::NONE;
        self.pending_resets += 1;
        self.has_cell = false;
        self.controls_player = false;
    }
}

/// How many forced positions a client has yet to acknowledge, by entity.
#[derive(Default)]
pub(super) struct Corrections(Vec<(EntityId, u32)>);

impl Corrections {
    #[inline]
    pub(super) fn is_pending(&self, entity: EntityId) -> bool {
        self.0.iter().any(|&(other, _)| other == entity)
    }

    /// Returns whether an acknowledgement was owed.
    pub(super) fn acknowledge(&mut self, entity: EntityId) -> bool {
        let Some(at) = self.0.iter().position(|&(other, _)| other == entity) else { return false };
        let (_, count) = &mut self.0[at];
        *count -= 1;
        if *count == 0 {
            self.0.swap_remove(at);
        }
        true
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    fn add(&mut self, entity: EntityId) {
        match self.0.iter_mut().find(|(other, _)| *other == entity) {
            Some((_, count)) => *count += 1,
            None => self.0.push((entity, 1)),
        }
    }
}

/// A client whose session is to end.
pub(crate) struct Leaving {
    pub(crate) client: ClientId,
    pub(crate) departure: Departure,
    /// Whether the game knows of it.
    pub(crate) is_connected: bool,
}

#[derive(Default)]
pub(crate) struct Clients {
    table: SlotMap<DefaultKey, Client>,
    last_serial: u32,
    /// Those that have been given a departure and are still here.
    leaving: Vec<ClientId>,
}

impl Clients {
    pub(super) fn add(
        &mut self,
        identity: Identity,
        address: SocketAddrV4,
        outbox: Outbox,
    ) -> ClientId {
        self.last_serial = self.last_serial.wrapping_add(1);
        let key = self.table.insert_with_key(|key| Client {
            id: ClientId { serial: self.last_serial, key },
            identity,
            address,
            outbox,
            witness: Witness::default(),
            downloads: Downloads::default(),
            is_connected: false,
            player: None,
            owned: Vec::new(),
            pending_resets: 0,
            is_stale: false,
            has_base: false,
            has_cell: false,
            controls_player: false,
            corrections: Corrections::default(),
            departure: None,
        });
        self.table[key].id
    }

    pub(super) fn remove(&mut self, id: ClientId) -> Option<Client> {
        self.table.remove(id.key)
    }

    #[inline]
    pub(super) fn get(&self, id: ClientId) -> Option<&Client> {
        self.table.get(id.key)
    }

    #[inline]
    pub(super) fn get_mut(&mut self, id: ClientId) -> Option<&mut Client> {
        self.table.get_mut(id.key)
    }

    /// The client, if there is one and it knows that its player has a place.
    pub(super) fn with_cell(&mut self, id: Option<ClientId>) -> Option<&mut Client> {
        self.get_mut(id?).filter(|client| client.has_cell)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Client> {
        self.table.values()
    }

    pub(super) fn all_mut(&mut self) -> impl Iterator<Item = &mut Client> {
        self.table.values_mut()
    }

    pub(super) fn connected(&self) -> impl Iterator<Item = &Client> {
        self.table.values().filter(|client| client.is_connected)
    }

    /// Marks a client to be logged off. The first reason stands.
    pub(crate) fn disconnect(&mut self, id: ClientId, departure: Departure) {
        if let Some(client) = self.get_mut(id)
            && client.departure.is_none()
        {
            client.departure = Some(departure);
            self.leaving.push(id);
        }
    }

    /// Disconnects the client that plays an entity, which is about to stop being its player.
    pub(super) fn disconnect_player(&mut self, slot: usize, entities: &mut Entities) {
        let Some(id) = entities.record_mut(slot).client.take() else { return };
        self.disconnect(id, Departure::Dismissed);
        if let Some(client) = self.get_mut(id) {
            client.player = None;
            client.has_cell = false;
            client.witness.clear(entities);
        }
    }

    #[inline]
    pub(crate) fn is_leaving(&self, id: ClientId) -> bool {
        self.get(id).is_none_or(|client| client.departure.is_some())
    }

    pub(crate) fn next_leaving(&mut self) -> Option<Leaving> {
        let id = self.leaving.pop()?;
        let client = self.get(id)?;
        let departure = client.departure.clone()?;
        Some(Leaving { client: id, departure, is_connected: client.is_connected })
    }

    /// Tells an entity's own client, and the one that moves it, exactly where it is.
    pub(super) fn force_position(&mut self, slot: usize, entities: &Entities, tick: u32) {
        let header = &entities.headers[slot];
        let Header { id, space, vehicle, pose, controller, .. } = *header;
        let message = ServerMessage::ForcedPosition { id, space, vehicle, pose };
        let own_client = entities.record(slot).client;
        if let Some(client) = self.with_cell(own_client) {
            client.outbox.message(tick, message);
            client.witness.note_player_sent(header);
            if client.controls_player {
                client.corrections.add(id);
            }
        }
        if controller != own_client
            && let Some(client) = self.with_cell(controller)
            && client.witness.ward(id, entities).is_some()
        {
            client.outbox.message(tick, message);
            client.corrections.add(id);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use bw_runtime::Transport;
    use bw_runtime::mercury::DEFAULT_MTU;

    use super::*;

    fn add(clients: &mut Clients) -> ClientId {
        let identity = Identity { name: "alice".into(), is_guest: true, attachment: None };
        let outbox = Outbox::new(Transport::default(), DEFAULT_MTU);
        clients.add(identity, SocketAddrV4::new(Ipv4Addr::LOCALHOST, 1), outbox)
    }

    #[test]
    fn ids_count_up_and_an_old_one_finds_nobody_in_its_slot() {
        let mut clients = Clients::default();
        let first = add(&mut clients);
        let second = add(&mut clients);
        clients.remove(first);
        let third = add(&mut clients);
        assert_eq!([first, second, third].map(|id| id.to_string()), ["1", "2", "3"]);
        assert!([first, second, third].is_sorted());
        assert!(clients.get(first).is_none() && clients.get(third).is_some());
    }
}
