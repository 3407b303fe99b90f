//! Sessions on real sockets. This is the only part that reads a clock or asks the system anything.

mod connection;
mod driver;
mod finder;
mod jobs;
mod socket;
#[cfg(feature = "swarm")]
pub mod swarm;

pub use connection::Connection;
pub use finder::{Finder, Prober};
