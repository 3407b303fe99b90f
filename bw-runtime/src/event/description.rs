//! An event as names and values, for logs and for tools that serve any game.

use std::fmt::{self, Write};

use super::{Event, ReplayEvent};
use crate::protocol::{Move, ON_GROUND};
use crate::schema::{Call, PropertyChange, Schema};
use crate::stream::{Name, Nested, Step, ToValue};
use crate::{AnyEntity, EntityId, Value, World};

/// An [`Event`] without the types of its schema, from [`Event::describe`].
///
/// It displays as one line, with control characters escaped, so it is safe to print:
///
/// ```text
/// Avatar 1 entered
/// Avatar 1 onChat("hello")
/// Monster 2 health = 90
/// Avatar 1 inventory[3].count = 2
/// received voice data=b"\x01\x02"
/// logged off: the server ended the session
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EventDescription<'a> {
    /// What happened, in words such as `entered` or `logged off`. To tell kinds apart, match the
    /// event itself.
    pub kind: &'static str,
    /// The entity's id and the name of its type, unless it is an event of the session.
    pub entity: Option<(EntityId, &'a Name)>,
    /// What the event carries.
    pub detail: EventDetail<'a>,
}

/// What an event carries. It displays as the end of its [description](EventDescription) does.
#[derive(Clone, Debug, PartialEq)]
pub enum EventDetail<'a> {
    /// The server called a client method.
    Method {
        /// Its name in the definitions.
        name: &'a Name,
        /// Its arguments.
        args: Vec<Value>,
    },
    /// A property changed.
    Property {
        /// Its name in the definitions.
        name: &'a Name,
        /// The fields and indices that lead to the part that changed. It is empty if the property
        /// was replaced whole.
        path: &'a [Step],
        /// The new value at the end of that path. For a slice, it is the list of the new elements.
        value: Value,
        /// For a slice, how many elements the new ones replaced.
        removed: Option<usize>,
    },
    /// Why a login failed, a session ended or a message was skipped.
    Reason(String),
    /// The named values of any other event. Most have none.
    Fields(Vec<(&'static str, Value)>),
}

const NO_FIELDS: EventDetail<'static> = EventDetail::Fields(Vec::new());

impl<S: Schema> Event<'_, S> {
    /// This event as names and values. `world` and `id` are those that the handler got with it.
    ///
    /// ```
    /// # bw_runtime::bw_entities!("doc-res");
    /// use bw_runtime::{Pose, SpaceId, World, from_fn};
    ///
    /// let mut log = Vec::new();
    /// World::new(Entities).play_offline(
    ///     Avatar::default(),
    ///     SpaceId(1),
    ///     Pose::default(),
    ///     &mut from_fn(|world, id, event| log.push(event.describe(world, id).to_string())),
    /// );
    /// assert_eq!(log[..2], ["Avatar 1 created", "Avatar 1 became the player"]);
    /// ```
    pub fn describe<'a>(&'a self, world: &'a World<S>, id: EntityId) -> EventDescription<'a> {
        let entity = if self.is_of_session() { None } else { world.entity(id) };
        let member = entity.and_then(|entity| self.member(entity));
        EventDescription {
            kind: self.kind(),
            entity: entity.map(|entity| (id, &entity.type_info().name)),
            detail: member.unwrap_or_else(|| self.other_detail()),
        }
    }

    fn is_of_session(&self) -> bool {
        matches!(
            self,
            Self::LoggedOn { .. }
                | Self::LogOnFailed(_)
                | Self::LoggedOff(_)
                | Self::EntitiesReset
                | Self::SpaceData { .. }
                | Self::Download { .. }
                | Self::Voice(_)
                | Self::RawPacket { .. }
                | Self::Skipped(_)
                | Self::Replay(ReplayEvent::Tick { .. } | ReplayEvent::Finished)
        )
    }

    fn kind(&self) -> &'static str {
        match self {
            Self::Call(_) => "called",
            Self::Changed(_) => "changed",
            Self::PropertiesReset => "properties reset",
            Self::ServerMove(_) => "moved on the server",
            Self::Moved => "moved",
            Self::Corrected => "corrected",
            Self::Created => "created",
            Self::BecomePlayer => "became the player",
            Self::EnterAoi => "entering the area of interest",
            Self::EnterWorld => "entering",
            Self::Entered => "entered",
            Self::LeaveWorld => "leaving",
            Self::Left => "left",
            Self::LeaveAoi => "leaving the area of interest",
            Self::BecomeNonPlayer => "is no longer the player",
            Self::Destroyed => "destroyed",
            Self::ChangeControl { is_controlled: true, .. } => "is controlled",
            Self::ChangeControl { is_controlled: false, .. } => "is no longer controlled",
            Self::ChangeVolatile(true) => "is volatile",
            Self::ChangeVolatile(false) => "is no longer volatile",
            Self::ChangeSpace => "changed space",
            Self::LoggedOn { .. } => "logged on",
            Self::LogOnFailed(_) => "could not log on",
            Self::LoggedOff(_) => "logged off",
            Self::EntitiesReset => "entities reset",
            Self::SpaceData { is_added: true, .. } => "space data added",
            Self::SpaceData { is_added: false, .. } => "space data deleted",
            Self::Download { .. } => "downloaded",
            Self::Voice(_) => "received voice",
            Self::RawPacket { .. } => "raw packet",
            Self::Skipped(_) => "skipped",
            Self::Replay(ReplayEvent::Tick { .. }) => "played a tick",
            Self::Replay(ReplayEvent::Player { has_client: true }) => "gained a client",
            Self::Replay(ReplayEvent::Player { has_client: false }) => "lost its client",
            Self::Replay(ReplayEvent::Sight { is_seen: true, .. }) => "sees",
            Self::Replay(ReplayEvent::Sight { is_seen: false, .. }) => "no longer sees",
            Self::Replay(ReplayEvent::Finished) => "replay finished",
        }
    }

    /// The method or property of `entity`, if the event concerns one.
    fn member<'a>(&'a self, entity: AnyEntity<'a, S>) -> Option<EventDetail<'a>> {
        let info = entity.type_info();
        match self {
            Self::Call(call) => {
                let (index, args) = call.describe();
                Some(EventDetail::Method { name: &info.client_methods.get(index)?.name, args })
            }
            Self::Changed(change) => {
                let (index, nested) = change.describe();
                let path = nested.map_or(&[][..], Nested::path);
                let property = entity.world().schema().property(entity.properties(), index)?;
                let slice = nested.filter(|nested| nested.is_slice());
                Some(EventDetail::Property {
                    name: &info.properties.get(index)?.name,
                    path,
                    value: property.value_at(path)?,
                    removed: slice.and_then(|slice| Some(slice.old_value().as_list()?.len())),
                })
            }
            _ => None,
        }
    }

    fn other_detail(&self) -> EventDetail<'static> {
        use EventDetail::{Fields, Reason};
        match *self {
            Self::LogOnFailed(error) => Reason(error.to_string()),
            Self::LoggedOff(reason) => Reason(reason.to_string()),
            Self::Skipped(error) => Reason(error.to_string()),
            Self::LoggedOn { message } => Fields(vec![("message", message.to_value())]),
            Self::ServerMove(moved) => Fields(move_fields(moved)),
            Self::SpaceData { space, entry, .. } => Fields(vec![
                ("space", space.0.into()),
                ("key", entry.key.into()),
                ("data", Value::Blob(entry.bytes.clone())),
            ]),
            Self::Download { id, description, data } => Fields(vec![
                ("id", id.into()),
                ("description", description.to_value()),
                ("data", Value::Blob(data.into())),
            ]),
            Self::RawPacket { kind, body } => {
                Fields(vec![("kind", kind.into()), ("data", Value::Blob(body.into()))])
            }
            Self::Voice(data) => Fields(vec![("data", Value::Blob(data.into()))]),
            Self::Replay(ReplayEvent::Tick { index, .. }) => Fields(vec![("index", index.into())]),
            Self::Replay(ReplayEvent::Sight { entity, .. }) => {
                Fields(vec![("other", entity.0.into())])
            }
            _ => NO_FIELDS,
        }
    }
}

/// What the server left out of a move is [`Value::None`].
// Inline, so that it is compiled only into a program that describes events.
#[inline]
fn move_fields(moved: Move) -> Vec<(&'static str, Value)> {
    let position = moved.position.map(|position| {
        let height = if position.y == ON_GROUND { None } else { Some(position.y) };
        [Some(position.x), height, Some(position.z)]
    });
    let mut fields =
        vec![("position", position.to_value()), ("direction", moved.angles.to_value())];
    if moved.vehicle != EntityId::NONE {
        fields.push(("vehicle", moved.vehicle.0.into()));
    }
    fields
}

impl fmt::Display for EventDescription<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, entity, detail } = self;
        if let Some((id, type_name)) = entity {
            write!(f, "{type_name} {id} ")?;
        }
        match detail {
            EventDetail::Method { .. } | EventDetail::Property { .. } => write!(f, "{detail}"),
            EventDetail::Reason(_) => write!(f, "{kind}: {detail}"),
            EventDetail::Fields(fields) if fields.iter().any(is_shown) => {
                write!(f, "{kind} {detail}")
            }
            EventDetail::Fields(_) => f.write_str(kind),
        }
    }
}

impl fmt::Display for EventDetail<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Names and values escape themselves.
        match self {
            Self::Method { name, args } => {
                write!(f, "{name}(")?;
                for (index, arg) in args.iter().enumerate() {
                    let separator = if index == 0 { "" } else { ", " };
                    write!(f, "{separator}{arg}")?;
                }
                f.write_str(")")
            }
            Self::Property { name, path, value, removed } => {
                write!(f, "{name}")?;
                for step in *path {
                    // As in Python, a slice is shown as the range that is replaced.
                    match (step, removed) {
                        (Step::Slice(new), Some(removed)) => {
                            write!(f, "{}", Step::Slice(new.start..new.start + removed))?;
                        }
                        _ => write!(f, "{step}")?,
                    }
                }
                write!(f, " = {value}")
            }
            Self::Reason(reason) => write_escaped(f, reason),
            Self::Fields(fields) => {
                for (index, (key, value)) in fields.iter().filter(|it| is_shown(it)).enumerate() {
                    let separator = if index == 0 { "" } else { " " };
                    write!(f, "{separator}{key}={value}")?;
                }
                Ok(())
            }
        }
    }
}

/// An empty string, such as the usual greeting, is left out.
fn is_shown((_, value): &(&str, Value)) -> bool {
    value.as_str() != Some("")
}

/// Spells out controls and changes of direction. Unlike `escape_debug`, it leaves quotes alone.
fn write_escaped(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}') {
            write!(f, "{}", c.escape_default())?;
        } else {
            f.write_char(c)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(type_name: &'static str, kind: &'static str, detail: EventDetail<'_>) -> String {
        let type_name = Name::from(type_name);
        EventDescription { kind, entity: Some((EntityId(1), &type_name)), detail }.to_string()
    }

    #[test]
    fn each_kind_of_detail_has_its_form() {
        let name = &Name::from("member");
        let method = EventDetail::Method { name, args: vec!["hi".into(), 3.into()] };
        assert_eq!(line("Avatar", "called", method), r#"Avatar 1 member("hi", 3)"#);
        let property = EventDetail::Property { name, path: &[], value: 90.into(), removed: None };
        assert_eq!(line("Avatar", "changed", property), "Avatar 1 member = 90");
        let path = &[Step::Field("gems".into()), Step::Slice(2..3)];
        let slice = EventDetail::Property { name, path, value: [7].to_value(), removed: Some(2) };
        assert_eq!(line("Avatar", "changed", slice), "Avatar 1 member.gems[2..4] = [7]");
        assert_eq!(line("Avatar", "left", NO_FIELDS), "Avatar 1 left");

        let fields = vec![("a", "".into()), ("b", 1.into()), ("c", "x".into())];
        assert_eq!(line("Avatar", "did", EventDetail::Fields(fields)), r#"Avatar 1 did b=1 c="x""#);
        let blank = EventDetail::Fields(vec![("message", "".into())]);
        assert_eq!(line("Avatar", "did", blank), "Avatar 1 did");

        let detail = EventDetail::Reason(r#"it said "no""#.into());
        let refusal = EventDescription { kind: "logged off", entity: None, detail };
        assert_eq!(refusal.to_string(), r#"logged off: it said "no""#);
    }

    #[test]
    fn no_text_can_steer_a_terminal() {
        const HOSTILE: &str = "\n\x1b[2J\u{9b}\u{202e}";
        let name = &Name::from(HOSTILE);
        let values = [HOSTILE.into(), Value::String(HOSTILE.into()), Value::Blob(HOSTILE.into())];
        for detail in [
            EventDetail::Method { name, args: values.to_vec() },
            EventDetail::Property { name, path: &[], value: values.to_vec().into(), removed: None },
            EventDetail::Reason(HOSTILE.into()),
            EventDetail::Fields(vec![("data", values.to_vec().into())]),
        ] {
            let line = line(HOSTILE, "did", detail);
            assert!(line.chars().all(|c| (' '..='~').contains(&c)), "{line:?}");
        }
    }
}
