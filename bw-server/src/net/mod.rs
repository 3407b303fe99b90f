//! The engine on real sockets, with threads for logins, storage and other slow work.

mod address;
mod datagrams;
#[cfg(not(feature = "admin"))]
mod no_admin;
mod reader;
mod server;
mod sockets;
mod streams;
mod workers;

#[cfg(feature = "admin")]
pub(crate) use self::server::Work;
pub use server::{Running, Server};
