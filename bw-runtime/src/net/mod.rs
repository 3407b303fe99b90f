//! Sessions on real sockets. This is the only part that reads a clock or asks the system anything.

mod connection;
mod driver;
mod finder;
mod jobs;
mod socket;

pub use connection::Connection;
pub use finder::{Finder, Prober};
