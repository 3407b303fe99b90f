//! A lobby that starts matches, each in a room of its own.
//!
//! The `lobby` and `skirmish` modules share only the `handover`, and `game` joins them.

mod game;
mod handover;
mod lobby;
mod names;
mod scores;
mod skirmish;

bw_runtime::bw_entities!("res", server);

pub use game::{EXTENSIONS, LobbyGame};
pub use skirmish::operation;
