//! Keeps a panic in the game from ending the server.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::World;

/// Runs a part of the game, and turns a panic into its message.
#[inline]
pub(super) fn catch_panic<T>(
    world: &mut World,
    run: impl FnOnce(&mut World) -> T,
) -> Result<T, String> {
    match catch_unwind(AssertUnwindSafe(|| run(world))) {
        Ok(value) => Ok(value),
        Err(panic) => Err(recover(world, &*panic)),
    }
}

/// Passes on what a game had changed when it panicked, and returns the panic's message.
pub(crate) fn recover(world: &mut World, panic: &(dyn Any + Send)) -> String {
    world.panics += 1;
    world.flush_edit();
    let message = panic.downcast_ref::<String>().map(String::as_str);
    message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic").into()
}
