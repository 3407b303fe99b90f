//! A line of output. The runtime describes an event; this gives it the command's names and form.

use std::fmt::Write;

use anyhow::Result;
use bw_runtime::dynamic::Dynamic;
use bw_runtime::game_replay::Data;
use bw_runtime::protocol::Side;
use bw_runtime::schema::TypeInfo;
use bw_runtime::stream::{Name, Step, ToValue};
use bw_runtime::{
    AnyEntity, Direction, EntityId, Event, EventDetail, Motion, Pose, ReplayEvent, Value, World,
};
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::unpacked::Shown;

type Entity<'w> = AnyEntity<'w, Dynamic>;

/// One line of output: the kind of event, whom it concerns, and further fields in order.
pub(crate) struct Record {
    event: &'static str,
    subject: Option<(EntityId, Name)>,
    fields: Vec<(&'static str, Value)>,
    /// It follows the fields of a client's move. A [`Value`] cannot be a boolean.
    on_ground: Option<bool>,
    /// What was found inside a raw packet.
    blobs: Vec<Data>,
    /// When and where it happened.
    context: Vec<(&'static str, Value)>,
    is_unpacked: bool,
}

impl Record {
    pub(crate) fn new(event: &'static str) -> Self {
        Self {
            event,
            subject: None,
            fields: Vec::new(),
            on_ground: None,
            blobs: Vec::new(),
            context: Vec::new(),
            is_unpacked: false,
        }
    }

    pub(crate) fn about(event: &'static str, entity: Entity<'_>) -> Self {
        Self { subject: Some((entity.id(), entity.type_info().name.clone())), ..Self::new(event) }
    }

    /// Adds a field after the others.
    pub(crate) fn with(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        self.fields.push((key, value.into()));
        self
    }

    /// Says when or where it happened: at the start of a line of text, or the end of an object.
    pub(crate) fn at(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        self.context.push((key, value.into()));
        self
    }

    /// Shows what is inside its blobs.
    pub(crate) fn unpacked(self) -> Self {
        Self { is_unpacked: true, ..self }
    }

    /// Gives a method's arguments as a dict with these names.
    pub(crate) fn with_arg_names<'n>(mut self, names: impl Iterator<Item = &'n Name>) -> Self {
        if let Some((_, args)) = self.fields.iter_mut().find(|(key, _)| *key == "args")
            && let Value::List(values) = std::mem::take(args)
        {
            *args = Value::Dict(names.cloned().zip(values).collect());
        }
        self
    }

    /// A call from the client to the server.
    pub(crate) fn call(
        id: EntityId,
        info: &TypeInfo,
        side: Side,
        name: &str,
        args: Vec<Value>,
    ) -> Self {
        Self { subject: Some((id, info.name.clone())), ..Self::new("call") }
            .with("side", side.to_string())
            .with("name", name)
            .with("args", args)
    }

    /// A packet of a game's replay that is not understood.
    pub(crate) fn packet(kind: u32, body: &[u8], blobs: Vec<Data>) -> Self {
        let record = Self::new("packet").with("kind", kind).with("data", Value::Blob(body.into()));
        Self { blobs, ..record }
    }

    /// A move that the client makes.
    pub(crate) fn client_move(entity: Entity<'_>, motion: Motion) -> Self {
        let record = Self::about("client_move", entity).with_pose(motion.pose);
        Self { on_ground: Some(motion.on_ground), ..record.with_vehicle(motion.vehicle) }
    }

    /// All that is known of an entity.
    pub(crate) fn state(event: &'static str, entity: Entity<'_>) -> Self {
        let record = Self::about(event, entity);
        if entity.is_in_world() {
            return record.with_place(entity).with("properties", entity.values());
        }
        // Until a player has a cell, its cell's properties are mere defaults.
        let info = entity.type_info();
        let known =
            info.base_properties.iter().map(|&index| usize::from(index)).filter_map(|index| {
                Some((info.properties[index].name.clone(), entity.value_at(index)?))
            });
        record.with("properties", Value::Dict(known.collect()))
    }

    /// The record of an event, or `None` for one that adds nothing to the others.
    pub(crate) fn of_event(
        world: &World<Dynamic>,
        id: EntityId,
        event: &Event<'_, Dynamic>,
    ) -> Option<Self> {
        let record =
            Self::of_session(event).or_else(|| Self::of_entity(world.entity(id)?, event))?;
        Some(record.with_detail(event.describe(world, id).detail))
    }

    /// The start of the record of an event of the session.
    fn of_session(event: &Event<'_, Dynamic>) -> Option<Self> {
        Some(Self::new(match event {
            Event::LoggedOn { .. } => "logged_on",
            Event::LogOnFailed(_) => "log_on_failed",
            Event::LoggedOff(_) => "logged_off",
            Event::EntitiesReset => "reset",
            Event::SpaceData { is_added: true, .. } => "space_data",
            Event::SpaceData { is_added: false, .. } => "space_data_deleted",
            Event::Download { .. } => "download",
            Event::Voice(_) => "voice",
            Event::Skipped(_) => "skipped",
            _ => return None,
        }))
    }

    /// The start of the record of an entity's event, with what it shows of the entity's state.
    fn of_entity(entity: Entity<'_>, event: &Event<'_, Dynamic>) -> Option<Self> {
        let about = |event| Self::about(event, entity);
        Some(match event {
            Event::Call(_) => about("method"),
            Event::Changed(_) => about("property"),
            Event::BecomePlayer => Self::state("player", entity),
            Event::EnterWorld => Self::state("enter", entity),
            Event::LeaveWorld => about("leave"),
            Event::ServerMove(_) => about("move"),
            Event::Corrected => about("correction").with_place(entity),
            Event::ChangeSpace => about("space").with_place(entity),
            Event::ChangeControl { is_controlled: true, .. } => about("control_gained"),
            Event::ChangeControl { is_controlled: false, .. } => about("control_lost"),
            Event::Replay(ReplayEvent::Player { has_client: true }) => about("client_gained"),
            Event::Replay(ReplayEvent::Player { has_client: false }) => about("client_lost"),
            Event::Replay(ReplayEvent::Sight { is_seen: true, .. }) => about("sight_gained"),
            Event::Replay(ReplayEvent::Sight { is_seen: false, .. }) => about("sight_lost"),
            _ => return None,
        })
    }

    fn with_detail(mut self, detail: EventDetail<'_>) -> Self {
        match detail {
            EventDetail::Method { name, args } => self.with("name", &**name).with("args", args),
            EventDetail::Property { name, path, value, removed } => {
                let mut record = self.with("name", &**name);
                if !path.is_empty() {
                    record = record.with("path", Vec::from_iter(path.iter().map(step_value)));
                }
                record = record.with("value", value);
                match removed {
                    Some(count) => record.with("removed", count as u64),
                    None => record,
                }
            }
            EventDetail::Reason(reason) => self.with("reason", reason),
            EventDetail::Fields(fields) => {
                self.fields.extend(fields);
                self
            }
        }
    }

    fn with_place(self, entity: Entity<'_>) -> Self {
        let record = self.with("space", entity.space().0).with_pose(entity.local_pose());
        record.with_vehicle(entity.vehicle().unwrap_or_default())
    }

    fn with_pose(self, pose: Pose) -> Self {
        let Direction { yaw, pitch, roll } = pose.direction;
        self.with("position", pose.position.to_value())
            .with("direction", [yaw, pitch, roll].to_value())
    }

    fn with_vehicle(self, vehicle: EntityId) -> Self {
        if vehicle == EntityId::NONE { self } else { self.with("vehicle", vehicle.0) }
    }

    fn shown<'v>(&self, value: &'v Value) -> Shown<'v> {
        Shown { value, is_unpacked: self.is_unpacked }
    }

    /// Values are JSON here too, so that they can be pasted into a call.
    pub(super) fn to_text(&self) -> Result<String> {
        let mut text = String::new();
        for (_, value) in &self.context {
            match (value, value.as_str()) {
                (Value::Double(seconds), _) => write!(text, "{seconds:.3}  ")?,
                (_, Some(words)) => write!(text, "{words}  ")?,
                _ => write!(text, "{value}  ")?,
            }
        }
        write!(text, "{:<10} ", self.event)?;
        if let Some((id, name)) = &self.subject {
            write!(text, "{} {id}  ", &**name)?;
        }
        for (key, value) in &self.fields {
            let json = || serde_json::to_string(&self.shown(value));
            match (*key, value.as_str()) {
                (_, Some("")) if *key != "value" => {}
                ("side", Some(side)) => write!(text, "{side}.")?,
                ("name" | "reason", Some(words)) => write!(text, "{words} ")?,
                ("args", _) => write!(text, "{} ", json()?)?,
                ("path", _) => {
                    text.pop();
                    write!(text, "{} ", json()?)?;
                }
                ("value", _) => write!(text, "= {} ", json()?)?,
                _ => write!(text, "{key}={} ", json()?)?,
            }
        }
        if let Some(on_ground) = self.on_ground {
            write!(text, "on_ground={on_ground}")?;
        }
        if !self.blobs.is_empty() {
            write!(text, "blobs={}", serde_json::to_string(&self.blobs)?)?;
        }
        Ok(text.trim_end().into())
    }
}

pub(crate) fn step_value(step: &Step) -> Value {
    match step {
        &Step::Index(index) => Value::from(index as u64),
        Step::Field(name) => Value::from(&**name),
        Step::Slice(range) => [range.start as u64, range.end as u64].to_value(),
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("event", self.event)?;
        if let Some((id, name)) = &self.subject {
            object.serialize_entry("entity", &id.0)?;
            object.serialize_entry("type", &**name)?;
        }
        for (key, value) in &self.fields {
            object.serialize_entry(key, &self.shown(value))?;
        }
        if let Some(on_ground) = self.on_ground {
            object.serialize_entry("on_ground", &on_ground)?;
        }
        if !self.blobs.is_empty() {
            object.serialize_entry("blobs", &self.blobs)?;
        }
        for (key, value) in &self.context {
            object.serialize_entry(key, value)?;
        }
        object.end()
    }
}
