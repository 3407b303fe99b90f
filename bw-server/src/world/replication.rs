//! Who is told when a property changes or a client method is called.

use bw_runtime::mercury::Length;
use bw_runtime::protocol::{MethodIds, ServerMessage, property_id};
use bw_runtime::stream::{Encode, Rest};
use bw_runtime::support::PathWriter;

use super::history::{Delivery, Encoded, Event, Latest, Reach};
use super::parts::{Edit, PartChange, Place};
use super::{Audience, World};
use crate::Departure;

/// Changes to parts of one property that are made and not yet passed on. They are kept in the
/// world so that a panic in the middle of an edit loses none.
#[derive(Default)]
pub(super) struct PartChanges {
    slot: usize,
    index: usize,
    pub(super) edit: Edit,
}

impl World {
    pub(super) fn property_changed(&mut self, slot: usize, index: usize) {
        self.replicate(slot, index, None);
    }

    pub(super) fn begin_part_changes(&mut self, slot: usize, index: usize) -> Place {
        self.flush_part_changes();
        self.part_changes.slot = slot;
        self.part_changes.index = index;
        self.part_changes.edit.size = self.entities.record(slot).sizes[index];
        let kind = usize::from(self.entities.spots[slot].kind);
        Place {
            path: PathWriter::default(),
            index: self.definitions.kinds[kind].properties[index]
                .client_index
                .map_or(0, usize::from),
            count: self.definitions.client_type(kind).map_or(0, |info| info.properties.len()),
        }
    }

    pub(crate) fn flush_part_changes(&mut self) {
        let PartChanges { slot, index, edit } = std::mem::take(&mut self.part_changes);
        if !edit.changes.is_empty() {
            self.entities.record_mut(slot).sizes[index] = edit.size;
            self.replicate(slot, index, Some(edit.changes));
        }
    }

    pub(super) fn call_clients(
        &mut self,
        slot: usize,
        index: usize,
        audience: Audience,
        args: &impl Encode,
    ) {
        let kind = usize::from(self.entities.spots[slot].kind);
        let Some(info) = self.definitions.client_type(kind) else { return };
        let rule = self.definitions.kinds[kind].methods[index];
        let length = info.client_methods[index].length;
        let method = MethodIds::client(&self.definitions.client.constants).slot(index);
        let body = (method, args).to_bytes().expect("a call is over 16 MiB");
        assert!(
            !matches!(length, Length::Fixed(size) if size as usize != body.len()),
            "the arguments do not fit the method"
        );
        let message = Encoded { id: method.id, length, body };

        let own = self.entities.record(slot).client;
        let (is_for_own, reach) = match audience {
            Audience::Own => (true, None),
            Audience::One(client) if own == Some(client) => (true, None),
            Audience::One(client) => (false, Some(Reach::Only(client))),
            Audience::Others | Audience::All => {
                (audience == Audience::All, Some(Reach::Within(rule.distance)))
            }
        };
        let replaces = rule.is_latest_only.then_some(Latest::Method(index));
        let delivery =
            reach.map(|reach| Delivery { reach, replaces, is_reliable: rule.is_reliable });
        self.send_event(slot, is_for_own, delivery, message);
    }

    /// Passes on a change to a property: these parts of it, or else all of it.
    fn replicate(&mut self, slot: usize, index: usize, parts: Option<Vec<PartChange>>) {
        let definitions = self.definitions.clone();
        let spot = self.entities.spots[slot];
        let rule = &definitions.kinds[usize::from(spot.kind)].properties[index];
        if rule.saved_as.is_some() {
            self.mark_unsaved(slot);
        }
        let has_own = self.clients.with_cell(self.entities.record(slot).client).is_some();
        let is_for_own = rule.is_for_own_client && has_own;
        let reach = rule.level.filter(|_| spot.watchers > 0).map(Reach::Level);

        // A change that may be skipped cannot build on the one before it.
        let may_be_skipped = rule.level.is_some() && (rule.is_latest_only || !rule.is_reliable);
        let parts = parts.filter(|_| rule.has_parts && !may_be_skipped);
        let messages = match parts {
            _ if !is_for_own && reach.is_none() => Vec::new(),
            Some(parts) => {
                parts.into_iter().map(|(is_slice, body)| nested(is_slice, body)).collect()
            }
            None => self.whole_property(slot, index).into_iter().collect(),
        };
        let replaces = rule.is_latest_only.then_some(Latest::Property(index));
        let delivery =
            reach.map(|reach| Delivery { reach, replaces, is_reliable: rule.is_reliable });
        for message in messages {
            self.send_event(slot, is_for_own, delivery, message);
        }
        if rule.level.is_some() {
            let spot = &mut self.entities.spots[slot];
            spot.latest += u64::from(reach.is_none());
            self.entities.record_mut(slot).changed_at[index] = self.entities.spots[slot].latest;
        }
    }

    fn whole_property(&self, slot: usize, index: usize) -> Option<Encoded> {
        let state = &self.entities.record(slot).state;
        let client_index =
            usize::from(self.definitions.kinds[state.kind()].properties[index].client_index?);
        let properties = &self.definitions.client_type(state.kind())?.properties;
        let mut body = Vec::new();
        let Some(id) = property_id(client_index) else {
            PathWriter::default()
                .replace(client_index, properties.len())
                .append_to(&mut body)
                .ok()?;
            state.write(index, &mut body);
            return Some(nested(false, body));
        };
        state.write(index, &mut body);
        Some(Encoded { id, length: properties[client_index].length, body })
    }

    fn send_event(
        &mut self,
        slot: usize,
        is_for_own: bool,
        delivery: Option<Delivery>,
        message: Encoded,
    ) {
        if is_for_own {
            self.tell_own_client(slot, &message);
        }
        if let Some(delivery) = delivery {
            self.tell_watchers(slot, delivery, message);
        }
    }

    fn tell_own_client(&mut self, slot: usize, message: &Encoded) {
        let Some(id) = self.entities.record(slot).client else { return };
        let Some(client) = self.clients.get_mut(id) else { return };
        if client.outbox.len() > self.settings.max_backlog {
            return self.clients.dismiss(id, Departure::TooSlow);
        }
        self.caused = self.caused.saturating_add(message.size());
        client.outbox.for_player(self.tick, self.entities.spots[slot].id, message);
    }

    fn tell_watchers(&mut self, slot: usize, delivery: Delivery, message: Encoded) {
        let spot = &mut self.entities.spots[slot];
        let history = &mut self.entities.histories[slot];
        if spot.watchers == 0 {
            return;
        }
        if history.is_empty() {
            self.entities.eventful.push(slot);
        }
        let audience = if let Reach::Only(_) = delivery.reach { 1 } else { spot.watchers as usize };
        self.caused = self.caused.saturating_add(message.size().saturating_mul(audience));
        spot.latest += 1;
        history.push(Event { number: spot.latest, stay: spot.stay, delivery, message });
    }
}

fn nested(is_slice: bool, body: Vec<u8>) -> Encoded {
    let change = Rest(&[]);
    let id =
        if is_slice { ServerMessage::Slice { change } } else { ServerMessage::Nested { change } }
            .id();
    Encoded { id, length: Length::Variable(2), body }
}
