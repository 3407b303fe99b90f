//! `bigworld._native`: a connection whose events are Python tuples.
//!
//! No Python code runs during an update. The `bigworld` package hands the events to entities
//! afterwards, so a callback can use the connection freely, and an exception is an ordinary one.

mod connection;
mod values;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

pyo3::create_exception!(bigworld, SendError, PyRuntimeError, "A call or a move was not sent.");

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{SendError, connection::Connection};
}
