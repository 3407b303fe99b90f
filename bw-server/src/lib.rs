//! A single-process game server that speaks BigWorld 14.4.1, to stock clients as well as ours.
//!
//! It is for development, tests and games that fit on one machine. It is no cluster.
//!
//! With the `server` option, `bw_entities!` also emits a `server` module: a struct of all of each
//! entity's properties, setters that replicate, mailboxes to clients, and a trait for each type's
//! exposed methods. A [`Game`] ties them together:
//!
//! ```
//! bw_runtime::bw_entities!("../bw-runtime/doc-res", server);
//!
#![doc = include_str!("../doc/chat.rs")]
//!
//! # fn main() -> Result<(), bw_server::ServerError> {
//! use bw_server::{Backend, Config, Server};
//!
//! let server = Server::bind(Config::local(), Backend::temporary(), server::definitions(), Chat::default())?;
//! println!("listening on {}", server.address());
//! server.spawn()?.stop()?;
//! # Ok(())
//! # }
//! ```
//!
//! The [`testing`] module runs the same game with clients on simulated time.
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `sqlite` (default) | `Database` and `Backend::open`: accounts and saves on disk. It compiles C. |
//! | `aws-lc` (default) | logins decrypted by AWS-LC, which is faster and takes constant time. It compiles C. |
//! | `websocket` (default) | the WebSocket transport |
//! | `extensions` (default) | the `extensions` module: reloadable components, rooms and users |
//! | `dynamic` | the `dynamic` module, for definitions loaded at run time |
//! | `scripts` | the `scripts` module: entities and components in Lua. It compiles C. |
//! | `admin` | the admin page, its JSON API and `/metrics` |
//! | `replay` | `World::start_recording`: signed replay files |

#[cfg(feature = "admin")]
pub mod admin;
mod backend;
mod compression;
mod config;
mod definitions;
mod departure;
#[cfg(feature = "dynamic")]
pub mod dynamic;
mod engine;
mod error;
#[cfg(feature = "extensions")]
pub mod extensions;
mod game;
mod layout;
mod modules;
mod net;
mod rates;
mod refusal;
mod saves;
#[cfg(feature = "scripts")]
pub mod scripts;
mod signal;
#[doc(hidden)]
pub mod support;
pub mod testing;
#[cfg(feature = "extensions")]
mod watcher;
mod world;

#[cfg(feature = "sqlite")]
pub use backend::Database;
pub use backend::{
    Authenticator, Backend, Credentials, IndexKeys, IndexedStorage, KeyRange, Memory, Save, SaveId,
    SaveVisitor, SavedProperty, Selection, Storage, Write,
};
pub use bw_runtime::stream::DecodeError;
pub use config::{Challenge, Config, Limits};
pub use definitions::{Definitions, Kind, MethodRule, PropertyRule, State};
pub use departure::Departure;
pub use engine::ServerStats;
pub use error::{GameError, ServerError};
pub use game::{Applicant, Call, Game};
pub use net::{Running, Server};
pub use refusal::Refusal;
#[cfg(feature = "sqlite")]
pub use saves::SaveStore;
pub use saves::{Migrations, SaveReport};
pub use signal::StopSignal;
pub use world::{
    Arrival, Audience, ClientId, ClientMailbox, ClientRef, ControllerId, Editor, EntityKind,
    EntityMut, EntityRef, Field, Found, PartMut, Proximity, Query, Request, SaveError, SomeMut,
    This, World,
};
