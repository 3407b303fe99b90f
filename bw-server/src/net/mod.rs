//! The engine on real sockets, with threads for logins, storage and other slow work.

mod address;
mod datagrams;
mod reader;
mod server;
mod sockets;
mod streams;
mod workers;

pub use server::{Running, Server};
