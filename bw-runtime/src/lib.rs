//! A client for BigWorld 14.4.1 servers, typed by a game's own entity definitions.
//!
//! [`bw_entities!`] reads the definitions during compilation. A [`Connection`] logs on, and keeps a
//! [`World`] of entities up to date. Behaviour is lent to each update as a [`Handler`]: either
//! [`Stubs`], one object for each entity, or a [closure](from_fn) over [`Event`]s.
//!
//! ```no_run
//! use std::time::Duration;
//! use bw_runtime::{Config, Connection, Context, PublicKey};
//!
//! bw_runtime::bw_entities!("doc-res");
//!
//! struct Player;
//!
//! impl AvatarStub for Player {
//!     fn on_enter_world(&mut self, cx: &mut Context<'_, Avatar>) {
//!         cx.cell().say("hello").ok();
//!     }
//!
//!     fn on_chat(&mut self, cx: &mut Context<'_, Avatar>, text: &str) {
//!         println!("{:?} says {text:?}", cx.props().name);
//!     }
//! }
//!
//! let mut stubs = EntityFactory::new().avatar(|_| Player).build();
//! let key = PublicKey::from_file("loginapp.pubkey")?;
//! let mut connection = Connection::new(Entities, Config::new(key))?;
//! connection.log_on("localhost", "alice", "wonderland")?;
//! while connection.is_active() {
//!     let dt = connection.wait(Duration::from_millis(100))?;
//!     connection.update(dt, &mut stubs)?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The modules are the layers underneath, for those who write servers and tools.
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `net` (default) | [`Connection`], and with it mio |
//! | `websocket` | [`Transport::WebSocket`] |
//! | `dynamic` | [`dynamic`]: definitions loaded at run time |
//! | `replay` | `replay`: playing the files that a server records |
//! | `game-replay` | `game_replay`: playing the files that Wargaming's and Lesta's games record |
//! | `sniff` | `sniff`: reading sessions from captured packets |
//! | `swarm` | `swarm`: thousands of bots on a few threads |
//! | `serde` | `Serialize` and `Deserialize` for [`Value`] |
//! | `glam`, `glam-032`, `mint` | conversions of vectors, for glam 0.34, for the glam 0.32 of Bevy and Godot, and for mint |

mod bad_link;
pub mod discovery;
#[cfg(feature = "dynamic")]
pub mod dynamic;
mod error;
mod event;
pub mod filter;
#[cfg(feature = "game-replay")]
pub mod game_replay;
mod ids;
mod limits;
pub mod login;
mod macros;
mod math;
pub mod mercury;
#[cfg(feature = "net")]
mod net;
mod prefetch;
pub mod protocol;
#[cfg(feature = "replay")]
pub mod replay;
pub mod schema;
mod send_buffer;
pub mod session;
#[cfg(feature = "sniff")]
pub mod sniff;
pub mod stream;
mod stubs;
#[doc(hidden)]
pub mod support;
mod world;

pub use bad_link::{BadLink, Bottleneck, LinkSimulator};
pub use bstr::{BStr, BString, ByteSlice};
pub use error::{Error, LogOffReason, SendError};
pub use event::{Event, EventDescription, EventDetail, Handler, ReplayEvent, from_fn};
pub use ids::{Constants, Digest, EntityId, Fingerprint, Hash, SpaceId};
pub use limits::Limits;
pub use login::{LogOnError, PublicKey};
pub use math::{Direction, Pose, Vector2, Vector3, Vector4};
pub use mercury::{LinkStats, Transport};
#[cfg(feature = "swarm")]
pub use net::swarm;
#[cfg(feature = "net")]
pub use net::{Connection, Finder, Prober};
pub use session::{Config, Status};
pub use stream::{Change, Value};
pub use stubs::{Context, Stubs};
pub use world::{
    AnyEntity, Entity, EntryBlocker, Mailbox, Motion, SpaceEntry, SpaceValue, Traffic, TrafficRow,
    Way, World,
};

#[cfg(all(doctest, feature = "net"))]
#[doc = include_str!("../../docs/client.md")]
struct ClientManual;
