//! Values to Python objects and back.

use std::cell::RefCell;

use bw_runtime::Value;
use bw_runtime::stream::Name;
use foldhash::HashMap;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

/// Deeper than any type, and a list can hold itself.
const MAX_DEPTH: usize = 100;

thread_local! {
    /// By the address of a name that lasts as long as the process.
    static NAMES: RefCell<HashMap<(usize, usize), Py<PyString>>> = RefCell::default();
}

/// One string for each name, so that Python neither copies nor hashes it again.
pub(crate) fn name_to_python<'py>(py: Python<'py>, name: &Name) -> Bound<'py, PyString> {
    let Name::Static(text) = name else { return PyString::new(py, name) };
    NAMES.with_borrow_mut(|names| {
        let key = (text.as_ptr().addr(), text.len());
        names.entry(key).or_insert_with(|| PyString::intern(py, text).unbind()).bind(py).clone()
    })
}

pub(crate) fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::None => Ok(py.None().into_bound(py)),
        Value::Int(number) => number.into_bound_py_any(py),
        Value::Float(number) => number.into_bound_py_any(py),
        Value::Double(number) => number.into_bound_py_any(py),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::String(bytes) => match value.as_str() {
            Some(text) => text.into_bound_py_any(py),
            None => Ok(PyBytes::new(py, bytes).into_any()),
        },
        Value::Blob(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        Value::Guid(guid) => {
            to_python(py, &Value::Dict(vec![("guid".into(), guid.to_string().into())]))
        }
        Value::List(elements) => {
            let elements: PyResult<Vec<_>> = elements.iter().map(|it| to_python(py, it)).collect();
            elements?.into_bound_py_any(py)
        }
        Value::Dict(fields) => {
            let dict = PyDict::new(py);
            for (name, value) in fields {
                dict.set_item(name_to_python(py, name), to_python(py, value)?)?;
            }
            Ok(dict.into_any())
        }
    }
}

/// The method's codec then holds the value to its type.
pub(crate) fn from_python(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    if depth > MAX_DEPTH {
        return Err(PyValueError::new_err("the value is nested too deeply"));
    }
    Ok(if object.is_none() {
        Value::None
    } else if object.is_instance_of::<PyInt>() {
        Value::Int(object.extract()?)
    } else if object.is_instance_of::<PyFloat>() {
        Value::Double(object.extract()?)
    } else if object.is_instance_of::<PyString>() {
        Value::Text(object.extract()?)
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Value::Blob(bytes.as_bytes().into())
    } else if let Ok(dict) = object.cast::<PyDict>() {
        let field = |(name, value): (Bound<'_, PyAny>, Bound<'_, PyAny>)| {
            Ok((name.extract::<String>()?.into(), from_python(&value, depth + 1)?))
        };
        Value::Dict(dict.iter().map(field).collect::<PyResult<_>>()?)
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        let elements = object.try_iter()?.map(|element| from_python(&element?, depth + 1));
        Value::List(elements.collect::<PyResult<_>>()?)
    } else {
        return Err(PyTypeError::new_err(format!("cannot send a {}", object.get_type().name()?)));
    })
}
