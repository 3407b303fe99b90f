//! An event of a replay: noted while the GIL is released, and then made into an object.

use std::collections::HashSet;

use bw_runtime::dynamic::{Dynamic, MethodKind};
use bw_runtime::game_replay::Data;
use bw_runtime::stream::{Name, Step};
use bw_runtime::{AnyEntity, EntityId, EventDetail, Value, World};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PySlice, PyString, PyTuple};
use pyo3::{IntoPyObjectExt, intern};

use crate::unpack::{data_to_python, unpacked};
use crate::values::{name_to_python, to_python};

type Triple = (f32, f32, f32);
type WorldEvent<'a> = bw_runtime::Event<'a, Dynamic>;

/// Something that happened in a replay. What does not apply to its kind is `None`.
#[pyclass(frozen, get_all, module = "bigworld")]
pub(crate) struct Event {
    kind: Py<PyString>,
    time: f64,
    entity: Option<i32>,
    r#type: Option<Py<PyString>>,
    name: Option<Py<PyString>>,
    args: Option<Py<PyAny>>,
    path: Option<Py<PyTuple>>,
    value: Option<Py<PyAny>>,
    properties: Option<Py<PyAny>>,
    position: Option<Py<PyTuple>>,
    direction: Option<Py<PyTuple>>,
    vehicle: Option<i32>,
}

#[pymethods]
impl Event {
    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        let mut text = format!("Event({}", this.getattr("kind")?.repr()?);
        for key in
            "time entity type name args path value properties position direction vehicle".split(' ')
        {
            let value = this.getattr(key)?;
            if !value.is_none() {
                text += &format!(", {key}={}", value.repr()?);
            }
        }
        Ok(text + ")")
    }
}

/// Which events are wanted, and in what form.
pub(crate) struct Options {
    pub(crate) moves: bool,
    pub(crate) raw: bool,
    pub(crate) unpack: bool,
    pub(crate) named_args: bool,
    pub(crate) types: Option<HashSet<String>>,
    pub(crate) members: Option<HashSet<String>>,
}

pub(crate) struct Note {
    time: f64,
    entity: Option<(EntityId, Name)>,
    detail: Detail,
}

enum Detail {
    Player(Content),
    Enter(Content, Place),
    Leave,
    Move(Place),
    Method(Name, Content),
    Property { name: Name, path: Vec<Step>, value: Content, removed: usize },
    Packet { kind: u32, body: Vec<u8>, blobs: Vec<Data> },
    Skipped(String),
}

struct Place {
    position: Triple,
    direction: Triple,
    vehicle: EntityId,
}

enum Content {
    Plain(Value),
    Unpacked(Data),
}

impl Options {
    pub(crate) fn note(
        &self,
        time: f64,
        world: &World<Dynamic>,
        id: EntityId,
        event: &WorldEvent<'_>,
    ) -> Option<Note> {
        let member = match event {
            WorldEvent::Moved => return None,
            WorldEvent::Skipped(error) => {
                return Some(Note {
                    time,
                    entity: None,
                    detail: Detail::Skipped(error.to_string()),
                });
            }
            WorldEvent::Call(call) => Some(&*call.name),
            WorldEvent::Changed(change) => Some(&*change.name),
            _ => None,
        };
        let entity = world.entity(id);
        let type_name = entity.map(|entity| &entity.type_info().name);
        if !is_picked(member, &self.members) || !is_picked(type_name.map(|it| &**it), &self.types) {
            return None;
        }
        let detail = match *event {
            WorldEvent::RawPacket { kind, body } => {
                let blobs = if self.unpack { Data::within_packet(body) } else { Vec::new() };
                (self.raw || !blobs.is_empty()).then(|| Detail::Packet {
                    kind,
                    body: body.into(),
                    blobs,
                })?
            }
            _ => self.detail(entity?, event)?,
        };
        Some(Note { time, entity: type_name.map(|name| (id, name.clone())), detail })
    }

    fn detail(&self, entity: AnyEntity<'_, Dynamic>, event: &WorldEvent<'_>) -> Option<Detail> {
        Some(match event {
            WorldEvent::ServerMove(moved) if self.moves => Detail::Move(Place {
                position: moved.position?.to_array().into(),
                direction: moved.angles.map(Option::unwrap_or_default).into(),
                vehicle: moved.vehicle,
            }),
            WorldEvent::Call(call) if self.named_args => {
                let codec = entity.world().schema().entity_at(entity.type_info().id)?;
                let names = codec.methods(MethodKind::Client)[call.index].arg_names().cloned();
                Detail::Method(
                    call.name.clone(),
                    self.content(Value::Dict(names.zip(call.args.clone()).collect())),
                )
            }
            WorldEvent::Call(call) => {
                Detail::Method(call.name.clone(), self.content(call.args.clone().into()))
            }
            WorldEvent::Changed(_) => {
                let EventDetail::Property { name, path, value, removed } =
                    event.describe(entity.world(), entity.id()).detail
                else {
                    return None;
                };
                let removed = removed.unwrap_or(0);
                Detail::Property {
                    name: name.clone(),
                    path: path.into(),
                    value: self.content(value),
                    removed,
                }
            }
            WorldEvent::BecomePlayer => {
                // Until a player has a cell, its cell's properties are mere defaults.
                let Value::Dict(mut known) = entity.values() else { return None };
                known.truncate(entity.type_info().base_properties.len());
                Detail::Player(self.content(Value::Dict(known)))
            }
            WorldEvent::EnterWorld => {
                let pose = entity.local_pose();
                let place = Place {
                    position: pose.position.to_array().into(),
                    direction: (pose.direction.yaw, pose.direction.pitch, pose.direction.roll),
                    vehicle: entity.vehicle().unwrap_or_default(),
                };
                Detail::Enter(self.content(entity.values()), place)
            }
            WorldEvent::LeaveWorld => Detail::Leave,
            _ => return None,
        })
    }

    fn content(&self, value: Value) -> Content {
        if self.unpack { Content::Unpacked(unpacked(&value)) } else { Content::Plain(value) }
    }
}

fn is_picked(name: Option<&str>, names: &Option<HashSet<String>>) -> bool {
    names.as_ref().is_none_or(|names| name.is_some_and(|name| names.contains(name)))
}

impl Note {
    pub(crate) fn into_event(self, py: Python<'_>) -> PyResult<Event> {
        let kind = match self.detail {
            Detail::Player(_) => intern!(py, "player"),
            Detail::Enter(..) => intern!(py, "enter"),
            Detail::Leave => intern!(py, "leave"),
            Detail::Move(_) => intern!(py, "move"),
            Detail::Method(..) => intern!(py, "method"),
            Detail::Property { .. } => intern!(py, "property"),
            Detail::Packet { .. } => intern!(py, "packet"),
            Detail::Skipped(_) => intern!(py, "skipped"),
        };
        let name_of = |name: &Name| name_to_python(py, name).unbind();
        let mut event = Event {
            kind: kind.clone().unbind(),
            time: self.time,
            entity: self.entity.as_ref().map(|(id, _)| id.0),
            r#type: self.entity.as_ref().map(|(_, name)| name_of(name)),
            name: None,
            args: None,
            path: None,
            value: None,
            properties: None,
            position: None,
            direction: None,
            vehicle: None,
        };
        match self.detail {
            Detail::Player(properties) => event.properties = Some(properties.to_python(py)?),
            Detail::Enter(properties, place) => {
                event.properties = Some(properties.to_python(py)?);
                place.give_to(py, &mut event)?;
            }
            Detail::Leave => {}
            Detail::Move(place) => place.give_to(py, &mut event)?,
            Detail::Method(name, args) => {
                event.name = Some(name_of(&name));
                event.args = Some(args.to_python(py)?);
            }
            Detail::Property { name, path, value, removed } => {
                event.name = Some(name_of(&name));
                event.path = Some(path_to_python(py, &path, removed)?);
                event.value = Some(value.to_python(py)?);
            }
            Detail::Packet { kind, body, blobs } => {
                event.name = Some(PyString::new(py, &format!("{kind:#04X}")).unbind());
                event.args = Some(data_to_python(py, &Data::List(blobs), false)?.unbind());
                event.value = Some(PyBytes::new(py, &body).into_any().unbind());
            }
            Detail::Skipped(reason) => event.value = Some(reason.into_py_any(py)?),
        }
        Ok(event)
    }
}

impl Place {
    fn give_to(self, py: Python<'_>, event: &mut Event) -> PyResult<()> {
        event.position = Some(self.position.into_pyobject(py)?.unbind());
        event.direction = Some(self.direction.into_pyobject(py)?.unbind());
        event.vehicle = (self.vehicle != EntityId::NONE).then_some(self.vehicle.0);
        Ok(())
    }
}

impl Content {
    fn to_python(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let object = match self {
            Self::Plain(value) => to_python(py, value),
            Self::Unpacked(data) => data_to_python(py, data, false),
        };
        object.map(Bound::unbind)
    }
}

/// Each step is a subscript. A slice is the range that is replaced, as in an assignment.
fn path_to_python(py: Python<'_>, path: &[Step], removed: usize) -> PyResult<Py<PyTuple>> {
    let mut steps = Vec::new();
    for step in path {
        steps.push(match step {
            Step::Index(index) => index.into_bound_py_any(py)?,
            Step::Field(name) => name_to_python(py, name).into_any(),
            Step::Slice(new) => py.get_type::<PySlice>().call1((new.start, new.start + removed))?,
        });
    }
    Ok(PyTuple::new(py, steps)?.unbind())
}
