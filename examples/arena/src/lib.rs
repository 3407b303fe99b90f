//! The arena game: its generated types, and its rules for the embedded server.

mod game;

bw_runtime::bw_entities!("../../defs-fixtures/arena/res", server);

pub use game::{ArenaGame, FERRY_RADIUS, REACH};
