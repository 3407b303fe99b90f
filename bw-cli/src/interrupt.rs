//! Ctrl-C as a request to finish in good order.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};

/// The exit status that shells give a program that Ctrl-C has ended.
pub(crate) const STATUS: u8 = 130;

static IS_REQUESTED: AtomicBool = AtomicBool::new(false);

/// From now on, Ctrl-C or SIGTERM sets [`is_requested`] and calls `wake`. A second one exits.
pub(crate) fn catch(wake: impl Fn() + Send + 'static) -> Result<()> {
    let handler = move || match IS_REQUESTED.swap(true, Ordering::SeqCst) {
        false => wake(),
        true => std::process::exit(STATUS.into()),
    };
    ctrlc::set_handler(handler).context("cannot catch Ctrl-C")
}

pub(crate) fn is_requested() -> bool {
    IS_REQUESTED.load(Ordering::SeqCst)
}
