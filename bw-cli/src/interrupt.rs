//! Ctrl-C as a request to finish in good order.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use bw_server::StopSignal;

/// The exit status that shells give a program that Ctrl-C has ended.
pub(crate) const STATUS: u8 = 130;

/// While the result is kept, Ctrl-C or SIGTERM requests a stop and calls `wake`. A second one exits.
pub(crate) fn catch(wake: impl Fn() + Send + Sync + 'static) -> Result<StopSignal> {
    let has_come = AtomicBool::new(false);
    Ok(StopSignal::catch_with(move || {
        if has_come.swap(true, Ordering::SeqCst) {
            std::process::exit(STATUS.into());
        }
        wake();
    })?)
}
