//! `bigworld._native`. `_native.pyi` has its types and its documentation.
//!
//! All reading and waiting is done without the GIL, and no Python code runs meanwhile. Objects are
//! made afterwards, so a callback can use anything freely, and an exception is an ordinary one.

mod connection;
mod definitions;
mod event;
mod replay;
mod unpack;
mod values;

use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;

pyo3::create_exception!(bigworld, SendError, PyRuntimeError, "A call or a move was not sent.");
pyo3::create_exception!(bigworld, ReplayError, PyValueError, "A replay cannot be read further.");

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        ReplayError, SendError,
        connection::Connection,
        definitions::Definitions,
        event::Event,
        replay::{Replay, Versions},
        unpack::{Global, unpack},
    };
}

fn value_error(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// Waits without the GIL, which the thread that has the lock may need before it lets go.
fn lock<'m, T>(py: Python<'_>, mutex: &'m Mutex<T>) -> MutexGuard<'m, T> {
    mutex.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
}
