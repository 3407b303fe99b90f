//! A connection whose events are tuples, which `client.py` hands to entities.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use bw_runtime::dynamic::{CallError, Dynamic};
use bw_runtime::protocol::Side;
use bw_runtime::stream::ToValue;
use bw_runtime::{
    AnyEntity, Config, Direction, Event, EventDetail, Pose, PublicKey, Status, Value, from_fn,
};
use pyo3::exceptions::{PyAttributeError, PyConnectionError, PyTypeError};
use pyo3::prelude::*;

use crate::definitions::Definitions;
use crate::values::{from_python, to_python};
use crate::{SendError, lock, value_error};

/// A kind of event, an entity's id, a name and a value.
type Note<V> = (&'static str, i32, String, V);
type Triple = (f32, f32, f32);

#[pyclass(frozen, module = "bigworld._native")]
pub(crate) struct Connection(Mutex<bw_runtime::Connection<Dynamic>>);

#[pymethods]
impl Connection {
    #[new]
    fn new(definitions: &Definitions, public_key: PathBuf, transport: &str) -> PyResult<Self> {
        let schema = definitions.0.clone();
        let key = PublicKey::from_file(public_key).map_err(value_error)?;
        let config =
            Config { transport: transport.parse().map_err(value_error)?, ..Config::new(key) };
        let mut connection = bw_runtime::Connection::new(schema, config)?;
        // A bot wants to know where things are, and not to draw them.
        connection.world_mut().set_smoothing(|_| None);
        Ok(Self(Mutex::new(connection)))
    }

    fn log_on(&self, py: Python<'_>, address: &str, user: &str, password: &str) -> PyResult<()> {
        let started = lock(py, &self.0).log_on(address, user, password);
        started.map_err(|error| PyConnectionError::new_err(error.to_string()))
    }

    fn log_off(&self, py: Python<'_>) {
        lock(py, &self.0).log_off();
    }

    fn is_active(&self, py: Python<'_>) -> bool {
        lock(py, &self.0).is_active()
    }

    fn is_online(&self, py: Python<'_>) -> bool {
        lock(py, &self.0).status() == Status::Online
    }

    /// Waits for at most `seconds`, while other threads run, and returns what has happened.
    fn poll<'py>(&self, py: Python<'py>, seconds: f64) -> PyResult<Vec<Note<Bound<'py, PyAny>>>> {
        let most = Duration::try_from_secs_f64(seconds).map_err(value_error)?;
        let mut notes = Vec::new();
        let mut guard = lock(py, &self.0);
        let connection = &mut *guard;
        let outcome = py.detach(|| {
            let dt = connection.wait(most)?;
            let mut handler = from_fn(|world, id, event| {
                if let Some(entity) = world.entity(id)
                    && let Some(note) = note(entity, event)
                {
                    notes.push(note);
                }
            });
            connection.update(dt, &mut handler)
        });
        drop(guard);
        if let Err(error) = outcome {
            notes.push(("error", 0, error.to_string(), Value::None));
        }
        notes
            .into_iter()
            .map(|(kind, id, name, it)| Ok((kind, id, name, to_python(py, &it)?)))
            .collect()
    }

    fn call(
        &self,
        py: Python<'_>,
        id: i32,
        is_base: bool,
        method: &str,
        args: Vec<Bound<'_, PyAny>>,
    ) -> PyResult<()> {
        let args: PyResult<Vec<_>> = args.iter().map(|arg| from_python(arg, 0)).collect();
        let side = if is_base { Side::Base } else { Side::Cell };
        let args = args?;
        entity(&lock(py, &self.0), id)?.call(side, method, &args).map_err(|error| match error {
            CallError::NoSuchMethod(..) => PyAttributeError::new_err(error.to_string()),
            CallError::Arguments(_) => PyTypeError::new_err(error.to_string()),
            _ => SendError::new_err(error.to_string()),
        })
    }

    fn pose(&self, py: Python<'_>, id: i32) -> Option<(Triple, Triple)> {
        let Pose { position, direction } = lock(py, &self.0).world().entity(id)?.pose();
        Some((position.to_array().into(), (direction.yaw, direction.pitch, direction.roll)))
    }

    fn move_to(
        &self,
        py: Python<'_>,
        id: i32,
        position: [f32; 3],
        direction: [f32; 3],
    ) -> PyResult<()> {
        let [yaw, pitch, roll] = direction;
        let pose = Pose { position: position.into(), direction: Direction { yaw, pitch, roll } };
        entity(&lock(py, &self.0), id)?
            .move_to(pose)
            .map_err(|error| SendError::new_err(error.to_string()))
    }
}

fn entity(
    connection: &bw_runtime::Connection<Dynamic>,
    id: i32,
) -> PyResult<AnyEntity<'_, Dynamic>> {
    connection.world().entity(id).ok_or_else(|| SendError::new_err(format!("entity {id} is gone")))
}

/// A note has its values with it, so each callback sees the properties as they then were.
fn note(entity: AnyEntity<'_, Dynamic>, event: &Event<'_, Dynamic>) -> Option<Note<Value>> {
    let id = entity.id();
    let note = |kind, name: &str, value| Some((kind, id.0, name.to_owned(), value));
    let type_name = &entity.type_info().name;
    match event {
        Event::Created => note("create", type_name, entity.values()),
        Event::BecomePlayer => note("become_player", type_name, Value::None),
        Event::EnterWorld => note("enter_world", type_name, entity.values()),
        Event::LeaveWorld => {
            let Pose { position, direction: Direction { yaw, pitch, roll } } = entity.pose();
            note("leave_world", type_name, [position.to_array(), [yaw, pitch, roll]].to_value())
        }
        Event::Destroyed => note("destroy", type_name, Value::None),
        Event::Call(_) | Event::Changed(_) => match event.describe(entity.world(), id).detail {
            EventDetail::Method { name, args } => note("call", name, Value::List(args)),
            EventDetail::Property { name, .. } => note("set", name, entity.value(name)?),
            _ => None,
        },
        _ => None,
    }
}
