//! What is said of each kind of event.

use std::fmt::Write;

use anyhow::Result;
use bw_runtime::dynamic::{Changed, Dynamic};
use bw_runtime::protocol::{Move, ON_GROUND, Side};
use bw_runtime::schema::TypeInfo;
use bw_runtime::stream::{Name, Step, ToValue};
use bw_runtime::{AnyEntity, Direction, EntityId, Event, Motion, Pose, ReplayEvent, Value, World};
use serde::ser::{Serialize, SerializeMap, Serializer};

type Entity<'w> = AnyEntity<'w, Dynamic>;

/// One line of output: the kind of event, whom it concerns, and further fields in order.
pub(crate) struct Record {
    event: &'static str,
    subject: Option<(EntityId, Name)>,
    fields: Vec<(&'static str, Value)>,
    /// It follows the fields of a client's move. A [`Value`] cannot be a boolean.
    on_ground: Option<bool>,
    /// When and where it happened.
    setting: Vec<(&'static str, Value)>,
}

impl Record {
    pub(crate) fn new(event: &'static str) -> Self {
        Self { event, subject: None, fields: Vec::new(), on_ground: None, setting: Vec::new() }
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
        self.setting.push((key, value.into()));
        self
    }

    /// A call from the client to the server.
    pub(crate) fn call(
        (id, info): (EntityId, &TypeInfo),
        side: Side,
        name: &str,
        args: Vec<Value>,
    ) -> Self {
        Self { subject: Some((id, info.name.clone())), ..Self::new("call") }
            .with("side", side.to_string())
            .with("name", name)
            .with("args", args)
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
        Self::of_session(event).or_else(|| Self::of_entity(world.entity(id)?, event))
    }

    fn of_session(event: &Event<'_, Dynamic>) -> Option<Self> {
        Some(match *event {
            Event::LoggedOn { message } => {
                Self::new("logged_on").with("message", message.to_value())
            }
            Event::LogOnFailed(error) => {
                Self::new("log_on_failed").with("reason", error.to_string())
            }
            Event::LoggedOff(reason) => Self::new("logged_off").with("reason", reason.to_string()),
            Event::EntitiesReset => Self::new("reset"),
            Event::SpaceData { space, entry, is_added } => {
                Self::new(if is_added { "space_data" } else { "space_data_deleted" })
                    .with("space", space.0)
                    .with("key", entry.key)
                    .with("data", Value::Blob(entry.bytes.clone()))
            }
            Event::Download { id, description, data } => Self::new("download")
                .with("id", id)
                .with("description", description.to_value())
                .with("data", Value::Blob(data.into())),
            Event::Voice(data) => Self::new("voice").with("data", Value::Blob(data.into())),
            Event::Skipped(error) => Self::new("skipped").with("reason", error.to_string()),
            _ => return None,
        })
    }

    fn of_entity(entity: Entity<'_>, event: &Event<'_, Dynamic>) -> Option<Self> {
        let about = |event| Self::about(event, entity);
        Some(match event {
            Event::Call(call) => {
                about("method").with("name", &*call.name).with("args", call.args.clone())
            }
            Event::Changed(changed) => about("property").with_change(entity, changed),
            Event::BecomePlayer => Self::state("player", entity),
            Event::EnterWorld => Self::state("enter", entity),
            Event::LeaveWorld => about("leave"),
            Event::ServerMove(moved) => about("move").with_move(moved),
            Event::Corrected => about("correction").with_place(entity),
            Event::ChangeSpace => about("space").with_place(entity),
            Event::ChangeControl { is_controlled: true, .. } => about("control_gained"),
            Event::ChangeControl { is_controlled: false, .. } => about("control_lost"),
            &Event::Replay(ReplayEvent::Player { has_client }) => {
                about(if has_client { "client_gained" } else { "client_lost" })
            }
            &Event::Replay(ReplayEvent::Sight { entity: other, is_seen }) => {
                about(if is_seen { "sight_gained" } else { "sight_lost" }).with("other", other.0)
            }
            _ => return None,
        })
    }

    fn with_change(self, entity: Entity<'_>, changed: &Changed) -> Self {
        let value = entity.value_at(changed.index).unwrap_or_default();
        let record = self.with("name", &*changed.name).with("value", value);
        let Some(nested) = changed.change.nested() else { return record };
        let path = nested.path().iter().map(|step| match step {
            &Step::Index(index) => Value::from(index as u64),
            Step::Field(name) => Value::from(&**name),
            Step::Slice(range) => [range.start as u64, range.end as u64].to_value(),
        });
        record.with("path", Vec::from_iter(path))
    }

    /// What the server left out is null.
    fn with_move(self, moved: &Move) -> Self {
        let position =
            moved.position.map(|it| [Some(it.x), (it.y != ON_GROUND).then_some(it.y), Some(it.z)]);
        let record = self.with("position", position.to_value());
        record.with("direction", moved.angles.to_value()).with_vehicle(moved.vehicle)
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

    /// Values are JSON here too, so that they can be pasted into a call.
    pub(super) fn to_text(&self) -> Result<String> {
        let mut text = String::new();
        for (_, value) in &self.setting {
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
            let json = || serde_json::to_string(value);
            match (*key, value.as_str()) {
                (_, Some("")) if *key != "value" => {}
                ("side", Some(side)) => write!(text, "{side}.")?,
                ("name" | "reason", Some(words)) => write!(text, "{words} ")?,
                ("args", _) => write!(text, "{} ", json()?)?,
                ("value", _) => write!(text, "= {} ", json()?)?,
                _ => write!(text, "{key}={} ", json()?)?,
            }
        }
        if let Some(on_ground) = self.on_ground {
            write!(text, "on_ground={on_ground}")?;
        }
        Ok(text.trim_end().into())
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
            object.serialize_entry(key, value)?;
        }
        if let Some(on_ground) = self.on_ground {
            object.serialize_entry("on_ground", &on_ground)?;
        }
        for (key, value) in &self.setting {
            object.serialize_entry(key, value)?;
        }
        object.end()
    }
}
