//! The replay files of World of Warships, Mir Korabley, World of Tanks and World of Warplanes.
//!
//! A [`GameReplayFile`] needs no definitions, and gives the game, its version, the metadata and the
//! results. A [`GameReplay`] plays it through a [`World`](crate::World) and a
//! [`Handler`](crate::Handler), as a connection does. For a tool that serves many versions,
//! [`Versions`] chooses each file's definitions. [`Data`] shows what is inside blobs.
//!
//! ```no_run
//! # bw_runtime::bw_entities!("doc-res");
//! use bw_runtime::from_fn;
//! use bw_runtime::game_replay::{GameReplay, GameReplayFile};
//!
//! let file = GameReplayFile::open("match.wowsreplay")?;
//! println!("{} {} on {}", file.game(), file.version(), file.metadata()["mapName"]);
//!
//! let mut replay = GameReplay::new(Entities, file)?;
//! let mut print = from_fn(|world, id, event| println!("{}", event.describe(world, id)));
//! while replay.is_active() {
//!     replay.step(&mut print)?;
//! }
//! # Ok::<(), bw_runtime::game_replay::GameReplayError>(())
//! ```

mod error;
mod file;
mod game;
mod installed;
mod layout;
mod packet;
mod player;
mod unpack;
mod versions;

pub use error::GameReplayError;
pub use file::{GameReplayFile, MAGIC, MAX_FILE, MAX_PACKETS};
pub use game::{Game, Version};
pub use installed::add_root;
pub use packet::Packet;
pub use player::GameReplay;
pub use unpack::{Data, Global};
pub use versions::Versions;
