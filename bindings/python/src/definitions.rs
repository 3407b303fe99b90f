//! The codec: single messages, with no connection and no replay.

use std::path::PathBuf;

use bw_runtime::dynamic::{Dynamic, EntityCodec, Loader, MethodCodec, MethodKind, PropertyCodec};
use bw_runtime::game_replay::add_root;
use bw_runtime::schema::Schema;
use pyo3::exceptions::{PyKeyError, PyTypeError};
use pyo3::prelude::*;

use crate::value_error;
use crate::values::{from_python, to_python};

#[derive(FromPyObject)]
pub(crate) enum Roots {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

impl Roots {
    pub(crate) fn into_vec(self) -> Vec<PathBuf> {
        match self {
            Self::One(root) => vec![root],
            Self::Several(roots) => roots,
        }
    }
}

/// A name in the definitions, or a number on the wire.
#[derive(Debug, FromPyObject)]
enum Key {
    Index(usize),
    Name(String),
}

/// A game's entity definitions, which read and write its messages.
#[pyclass(frozen, module = "bigworld")]
pub(crate) struct Definitions(pub(crate) Dynamic);

#[pymethods]
impl Definitions {
    #[new]
    #[pyo3(signature = (res, *, dialect = None, self_streaming = None))]
    fn new(
        py: Python<'_>,
        res: Roots,
        dialect: Option<&str>,
        self_streaming: Option<Vec<String>>,
    ) -> PyResult<Self> {
        let mut loader = Loader::new();
        if let Some(dialect) = dialect {
            loader = loader.dialect(dialect.parse().map_err(value_error)?);
        }
        if let Some(converters) = self_streaming {
            loader = loader.self_streaming(converters);
        }
        py.detach(|| {
            let loader = res.into_vec().iter().try_fold(loader, add_root).map_err(value_error)?;
            Ok(Self(Dynamic::new(loader.load().map_err(value_error)?)))
        })
    }

    #[getter]
    fn digest(&self) -> String {
        self.0.info().digest.to_string()
    }

    #[getter]
    fn type_names(&self) -> Vec<&str> {
        self.0.info().types.iter().flatten().map(|it| &*it.name).collect()
    }

    #[pyo3(signature = (entity, method, body, *, side = "client"))]
    fn decode_method<'py>(
        &self,
        py: Python<'py>,
        entity: Key,
        method: Key,
        body: &[u8],
        side: &str,
    ) -> PyResult<(&str, Bound<'py, PyAny>)> {
        let method = self.method(entity, method, side)?;
        Ok((method.name(), to_python(py, &method.decode(body).map_err(value_error)?.into())?))
    }

    #[pyo3(signature = (entity, method, args, *, side = "client"))]
    fn encode_method(
        &self,
        entity: Key,
        method: Key,
        args: Vec<Bound<'_, PyAny>>,
        side: &str,
    ) -> PyResult<Vec<u8>> {
        let args: PyResult<Vec<_>> = args.iter().map(|arg| from_python(arg, 0)).collect();
        let body = self.method(entity, method, side)?.encode(&args?);
        body.map_err(|error| PyTypeError::new_err(error.to_string()))
    }

    fn decode_property<'py>(
        &self,
        py: Python<'py>,
        entity: Key,
        property: Key,
        body: &[u8],
    ) -> PyResult<(&str, Bound<'py, PyAny>)> {
        let property = self.property(entity, property)?;
        Ok((property.name(), to_python(py, &property.decode(body).map_err(value_error)?)?))
    }

    fn encode_property(
        &self,
        entity: Key,
        property: Key,
        value: Bound<'_, PyAny>,
    ) -> PyResult<Vec<u8>> {
        let body = self.property(entity, property)?.encode(&from_python(&value, 0)?);
        body.map_err(|error| PyTypeError::new_err(error.to_string()))
    }

    fn decode_creation<'py>(
        &self,
        py: Python<'py>,
        entity: Key,
        body: &[u8],
    ) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.entity(entity)?.decode_creation(body).map_err(value_error)?)
    }
}

impl Definitions {
    fn entity(&self, key: Key) -> PyResult<&EntityCodec> {
        let entity = match &key {
            &Key::Index(id) => id.try_into().ok().and_then(|id| self.0.entity_at(id)),
            Key::Name(name) => self.0.entity(name),
        };
        entity.ok_or_else(|| missing("there is no client type", key))
    }

    fn method(&self, entity: Key, key: Key, side: &str) -> PyResult<&MethodCodec> {
        let entity = self.entity(entity)?;
        let kind = MethodKind::ALL.into_iter().find(|kind| kind.name() == side);
        let kind = kind.ok_or_else(|| value_error("the sides are client, base and cell"))?;
        let method = match &key {
            &Key::Index(index) => entity.methods(kind).get(index),
            Key::Name(name) => entity.method(kind, name),
        };
        method.ok_or_else(|| missing(&format!("{} has no {side} method", entity.name()), key))
    }

    fn property(&self, entity: Key, key: Key) -> PyResult<&PropertyCodec> {
        let entity = self.entity(entity)?;
        let property = match &key {
            &Key::Index(index) => entity.property_at(index),
            Key::Name(name) => entity.property(name),
        };
        property.ok_or_else(|| missing(&format!("{} has no client property", entity.name()), key))
    }
}

fn missing(what: &str, key: Key) -> PyErr {
    PyKeyError::new_err(match key {
        Key::Index(index) => format!("{what} {index}"),
        Key::Name(name) => format!("{what} {}", name.escape_debug()),
    })
}
