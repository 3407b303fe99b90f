//! Where the bytes go.

use std::collections::BTreeMap;

use super::World;
use crate::protocol::{ClientMessage, ServerMessage, Side, Update};
use crate::schema::{Schema, SchemaInfo};
use crate::stream::{Edit, Name};

/// A direction of travel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Way {
    /// From the server.
    ToClient,
    /// From the client.
    ToServer,
}

/// What a message is about. Members go by type id and index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    Message(u8),
    Method(u16, usize),
    Property(u16, usize),
    Exposed(u16, Side, usize),
}

/// Counts of messages, by method, property or kind.
#[derive(Clone, Debug, Default)]
pub struct Traffic(BTreeMap<(Way, Subject), (u64, u64)>);

/// The total for one method, property or kind of message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrafficRow {
    /// Which way it went.
    pub way: Way,
    /// Such as `tickSync`, `Avatar.health` or `Avatar.cell.say`.
    pub name: String,
    /// How many messages there were.
    pub messages: u64,
    /// Their bytes, with their headers but not those of packets.
    pub bytes: u64,
}

impl Traffic {
    pub(crate) fn count(&mut self, way: Way, subject: Subject, bytes: usize) {
        let total = self.0.entry((way, subject)).or_default();
        *total = (total.0 + 1, total.1 + bytes as u64);
    }

    /// The totals, most bytes first.
    pub fn rows(&self, schema: &SchemaInfo) -> Vec<TrafficRow> {
        let mut totals = BTreeMap::<_, (u64, u64)>::new();
        for (&(way, subject), (messages, bytes)) in &self.0 {
            let name = subject.name(way, schema).unwrap_or_else(|| "unknown".into());
            let total = totals.entry((way, name)).or_default();
            *total = (total.0 + messages, total.1 + bytes);
        }
        let row = |((way, name), (messages, bytes))| TrafficRow { way, name, messages, bytes };
        let mut rows: Vec<_> = totals.into_iter().map(row).collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.bytes));
        rows
    }
}

impl Subject {
    /// What server message `id`, which resolved to `update`, is about.
    pub(crate) fn of_server_message<S: Schema>(
        world: &World<S>,
        id: u8,
        update: Option<&Update<'_>>,
    ) -> Self {
        update.and_then(|update| Self::of_member(world, update)).unwrap_or(Self::Message(id))
    }

    fn of_member<S: Schema>(world: &World<S>, update: &Update<'_>) -> Option<Self> {
        match *update {
            Update::Method { id, index, .. } => {
                let info = world.entity(id)?.type_info();
                (index < info.client_methods.len()).then_some(Self::Method(info.id, index))
            }
            Update::Property { id, index, .. } => {
                Some(Self::Property(world.entity(id)?.type_info().id, index))
            }
            Update::Nested { id, is_slice, change } => {
                let info = world.entity(id)?.type_info();
                let (index, _) = Edit::nested(change, is_slice, info.properties.len()).ok()?;
                Some(Self::Property(info.id, index))
            }
            _ => None,
        }
    }

    fn name(self, way: Way, schema: &SchemaInfo) -> Option<String> {
        let member = |type_id, name: &Name| Some(format!("{}.{name}", schema.get(type_id)?.name));
        match self {
            Self::Message(id) if way == Way::ToClient => Some(ServerMessage::name(id).into()),
            Self::Message(id) => Some(ClientMessage::name(id).into()),
            Self::Method(id, index) => member(id, &schema.get(id)?.client_methods.get(index)?.name),
            Self::Property(id, index) => member(id, &schema.get(id)?.properties.get(index)?.name),
            Self::Exposed(id, side, index) => {
                let info = schema.get(id)?;
                Some(format!("{}.{side}.{}", info.name, info.exposed(side).get(index)?.name))
            }
        }
    }
}
