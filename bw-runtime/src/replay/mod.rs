//! Recordings of a whole space, which a server writes and a client plays with no connection.
//!
//! A [`Replay`] drives a [`World`](crate::World) and a [`Handler`](crate::Handler) as a connection
//! does, so the same stubs serve both. A [`ReplayFile`] needs no definitions: it reads the header
//! and the metadata, and verifies signatures.
//!
//! ```no_run
//! # bw_runtime::bw_entities!("doc-res");
//! # let mut stubs = EntityFactory::<()>::new().build();
//! use std::time::Duration;
//! use bw_runtime::replay::{Replay, ReplayFile, ReplayKey};
//!
//! let key = ReplayKey::from_file("replay.pubkey")?;
//! let mut replay = Replay::new(Entities, ReplayFile::open("match.replay", Some(key))?)?;
//! replay.seek(600, &mut stubs)?;
//! replay.set_speed(2.0);
//! while replay.is_active() {
//!     replay.update(Duration::from_millis(16), &mut stubs)?;
//!     println!("{} entities", replay.world().entities().count());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Three layers: `container` takes a file apart into ticks, `records` decodes a tick's bytes, and
// `player` applies the records to a world when they are due.
pub(crate) mod container;
mod error;
mod player;
pub(crate) mod records;

pub use container::{Header, MAX_BLOCK, MAX_METADATA, ReplayFile, ReplayKey, ReplaySigningKey};
pub use error::ReplayError;
pub use player::Replay;
