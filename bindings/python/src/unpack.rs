//! The content of blobs as Python objects.

use bw_runtime::Value;
use bw_runtime::game_replay::Data;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyTuple};

/// A class or a function that a pickle names. It is never imported or called.
#[pyclass(frozen, get_all, module = "bigworld")]
pub(crate) struct Global {
    name: String,
    args: Py<PyTuple>,
    state: Option<Py<PyAny>>,
    items: Option<Py<PyAny>>,
}

#[pymethods]
impl Global {
    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let mut text = format!("Global({:?}, args={}", self.name, self.args.bind(py).repr()?);
        for (key, value) in [("state", &self.state), ("items", &self.items)] {
            if let Some(value) = value {
                text += &format!(", {key}={}", value.bind(py).repr()?);
            }
        }
        Ok(text + ")")
    }
}

/// The content of a pickle, zlib or MessagePack, or else the bytes as they are. Nothing is run.
#[pyfunction]
pub(crate) fn unpack<'py>(py: Python<'py>, blob: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    match py.detach(|| Data::unpack(blob)) {
        Some(data) => data_to_python(py, &data, false),
        None => Ok(PyBytes::new(py, blob).into_any()),
    }
}

/// A value with the content of each blob in that blob's place.
pub(crate) fn unpacked(value: &Value) -> Data {
    if let Some(data) = Data::inside(value) {
        return data;
    }
    match value {
        Value::None => Data::None,
        &Value::Int(number) => Data::Int(number),
        &Value::Float(number) => Data::Float(number.into()),
        &Value::Double(number) => Data::Float(number),
        Value::Text(_) | Value::String(_) | Value::Blob(_) => match value.as_str() {
            Some(text) => Data::Text(text.into()),
            None => Data::Bytes(value.as_bytes().unwrap_or_default().into()),
        },
        Value::Guid(guid) => {
            Data::Dict(vec![(Data::Text("guid".into()), Data::Text(guid.to_string()))])
        }
        Value::List(elements) => Data::List(elements.iter().map(unpacked).collect()),
        Value::Dict(fields) => Data::Dict(
            fields
                .iter()
                .map(|(name, value)| (Data::Text(String::from(&**name)), unpacked(value)))
                .collect(),
        ),
    }
}

/// Within a dict's key, lists and dicts become tuples, which can be hashed.
pub(crate) fn data_to_python<'py>(
    py: Python<'py>,
    data: &Data,
    is_key: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let convert = |data| data_to_python(py, data, is_key);
    let each = |elements: &[Data]| -> PyResult<Vec<_>> {
        elements.iter().map(|it| data_to_python(py, it, is_key)).collect()
    };
    match data {
        Data::None => Ok(py.None().into_bound(py)),
        Data::Bool(flag) => flag.into_bound_py_any(py),
        Data::Int(number) => number.into_bound_py_any(py),
        Data::Float(number) => number.into_bound_py_any(py),
        Data::Text(text) => text.into_bound_py_any(py),
        Data::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        Data::List(elements) if !is_key => Ok(PyList::new(py, each(elements)?)?.into_any()),
        Data::List(elements) | Data::Tuple(elements) => {
            Ok(PyTuple::new(py, each(elements)?)?.into_any())
        }
        Data::Dict(pairs) if is_key => {
            let pairs: PyResult<Vec<_>> =
                pairs.iter().map(|(key, value)| Ok((convert(key)?, convert(value)?))).collect();
            Ok(PyTuple::new(py, pairs?)?.into_any())
        }
        Data::Dict(pairs) => {
            let dict = PyDict::new(py);
            for (key, value) in pairs {
                dict.set_item(data_to_python(py, key, true)?, convert(value)?)?;
            }
            Ok(dict.into_any())
        }
        Data::Global(global) => Global {
            name: global.name.clone(),
            args: PyTuple::new(py, each(&global.args)?)?.unbind(),
            state: global.state.as_ref().map(convert).transpose()?.map(Bound::unbind),
            items: global.items.as_ref().map(convert).transpose()?.map(Bound::unbind),
        }
        .into_bound_py_any(py),
    }
}
