//! Who is sent a property's change or a client method's call.
//!
//! For the entity's own client, the message goes straight into the outbox. For others it goes into
//! the entity's history, from which each witness copies it at the entity's next turn.
//! `client_updates.rs` sends both at the end of the tick.
//!
//! A property's `index` here is its place among the declared ones, and not its index on the wire.

use bw_runtime::mercury::Length;
use bw_runtime::protocol::{MethodIds, ServerMessage, property_id};
use bw_runtime::stream::{Encode, Rest};
use bw_runtime::support::PathWriter;

use super::client_id::ClientId;
use super::clients::Clients;
use super::entities::{Entities, Header};
use super::history::{Delivery, EncodedMessage, Event, LatestOnly, Scope};
use super::parts::PartChange;
use crate::{Definitions, Departure};

/// Which clients get an entity's client method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// The one that plays it.
    Own,
    /// All others that see it, within the method's `DetailDistance`.
    Others,
    /// Its own client, and the others that see it.
    All,
    /// This one, if it plays or sees the entity.
    One(ClientId),
}

/// What replication needs of the world.
pub(super) struct Replicator<'w> {
    pub(super) definitions: &'w Definitions,
    pub(super) entities: &'w mut Entities,
    pub(super) clients: &'w mut Clients,
    /// Each message adds its size to this, once for each client that gets it.
    pub(super) caused_bytes: &'w mut usize,
    pub(super) max_backlog: usize,
    pub(super) tick: u32,
}

impl Replicator<'_> {
    /// An entity that no client knows has no client methods.
    pub(super) fn encode_call(
        &self,
        slot: usize,
        index: usize,
        args: &impl Encode,
    ) -> Option<EncodedMessage> {
        let kind = usize::from(self.entities.headers[slot].kind_index);
        let info = self.definitions.client_type(kind)?;
        let length = info.client_methods[index].length;
        let method = MethodIds::client(&self.definitions.client.constants).slot(index);
        let body = (method, args).to_bytes().expect("a call is over 16 MiB");
        if let Length::Fixed(size) = length {
            assert!(size as usize == body.len(), "the arguments do not fit the method");
        }
        Some(EncodedMessage { id: method.id, length, body })
    }

    pub(super) fn route_call(
        &mut self,
        slot: usize,
        index: usize,
        audience: Audience,
        message: EncodedMessage,
    ) {
        let rule = self.entities.headers[slot].kind(self.definitions).methods[index];
        let audience = match audience {
            Audience::One(id) if self.entities.record(slot).client == Some(id) => Audience::Own,
            other => other,
        };
        let is_for_own_client = matches!(audience, Audience::Own | Audience::All);
        let scope = match audience {
            Audience::Own => None,
            Audience::One(client) => Some(Scope::Only(client)),
            Audience::Others | Audience::All => Some(Scope::Within(rule.distance)),
        };
        let replaces = rule.is_latest_only.then_some(LatestOnly::Method(index));
        let delivery =
            scope.map(|scope| Delivery { scope, replaces, is_reliable: rule.is_reliable });
        self.route_message(slot, is_for_own_client, delivery, message);
    }

    /// Passes on a change to a property: these parts of it, or else all of it.
    pub(super) fn property_changed(
        &mut self,
        slot: usize,
        index: usize,
        parts: Option<Vec<PartChange>>,
    ) {
        let header = &self.entities.headers[slot];
        let rule = &header.kind(self.definitions).properties[index];
        let delivery = match rule.level {
            Some(level) if header.witnesses > 0 => Some(Delivery {
                scope: Scope::Level(level),
                replaces: rule.is_latest_only.then_some(LatestOnly::Property(index)),
                is_reliable: rule.is_reliable,
            }),
            _ => None,
        };
        let record = self.entities.record_mut(slot);
        if rule.saved_as.is_some() {
            record.is_unsaved = true;
        }
        let is_for_own_client =
            rule.is_for_own_client && self.clients.with_cell(record.client).is_some();

        if is_for_own_client || delivery.is_some() {
            // A change that may be skipped cannot build on the one before it.
            let may_be_skipped = rule.level.is_some() && (rule.is_latest_only || !rule.is_reliable);
            if rule.has_parts
                && !may_be_skipped
                && let Some(parts) = parts
            {
                for part in parts {
                    self.route_message(slot, is_for_own_client, delivery, part_message(part));
                }
            } else if let Some(message) = self.whole_property(slot, index) {
                self.route_message(slot, is_for_own_client, delivery, message);
            }
        }
        if rule.level.is_some() {
            // With no witness there is no event, but a client's cached copy is out of date.
            if delivery.is_none() {
                self.entities.headers[slot].next_event();
            }
            let number = self.entities.headers[slot].last_event;
            self.entities.record_mut(slot).changed_at[index] = number;
        }
    }

    fn whole_property(&self, slot: usize, index: usize) -> Option<EncodedMessage> {
        let state = &self.entities.record(slot).state;
        let rule = &self.definitions.kinds[state.kind()].properties[index];
        let client_index = usize::from(rule.client_index?);
        let properties = &self.definitions.client_type(state.kind())?.properties;
        let mut body = Vec::new();
        let Some(id) = property_id(client_index) else {
            // A property beyond the message ids goes as a nested change of the entity.
            let path = PathWriter::default().replace(client_index, properties.len());
            path.append_to(&mut body).ok()?;
            state.write(index, &mut body);
            return Some(part_message(PartChange::Nested(body)));
        };
        state.write(index, &mut body);
        Some(EncodedMessage { id, length: properties[client_index].length, body })
    }

    fn route_message(
        &mut self,
        slot: usize,
        is_for_own_client: bool,
        delivery: Option<Delivery>,
        message: EncodedMessage,
    ) {
        if is_for_own_client {
            self.send_to_own_client(slot, &message);
        }
        if let Some(delivery) = delivery {
            self.add_to_history(slot, delivery, message);
        }
    }

    fn send_to_own_client(&mut self, slot: usize, message: &EncodedMessage) {
        let Some(id) = self.entities.record(slot).client else { return };
        let Some(client) = self.clients.get_mut(id) else { return };
        if client.outbox.len() > self.max_backlog {
            self.clients.disconnect(id, Departure::TooSlow);
            return;
        }
        *self.caused_bytes = self.caused_bytes.saturating_add(message.size());
        client.outbox.player_message(self.tick, self.entities.headers[slot].id, message);
    }

    fn add_to_history(&mut self, slot: usize, delivery: Delivery, message: EncodedMessage) {
        let header = &mut self.entities.headers[slot];
        if header.witnesses == 0 {
            return;
        }
        let copies = match delivery.scope {
            Scope::Only(_) => 1,
            Scope::Level(_) | Scope::Within(_) => header.witnesses as usize,
        };
        let bytes = message.size().saturating_mul(copies);
        *self.caused_bytes = self.caused_bytes.saturating_add(bytes);
        let number = header.next_event();
        let Header { left_space_at, position, .. } = *header;
        let event = Event { number, left_space_at, position, delivery, message };
        self.entities.histories.push(slot, event);
    }
}

fn part_message(part: PartChange) -> EncodedMessage {
    let change = Rest(&[][..]);
    let length = Length::Variable(2);
    match part {
        PartChange::Nested(body) => {
            EncodedMessage { id: ServerMessage::Nested { change }.id(), length, body }
        }
        PartChange::Slice(body) => {
            EncodedMessage { id: ServerMessage::Slice { change }.id(), length, body }
        }
    }
}
