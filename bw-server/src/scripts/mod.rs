//! Entities whose behaviour is written in Lua, and reloads while players stay.
//!
//! [`Scripted`] wraps a game. A type with a script, such as `Avatar.lua`, has its calls answered by
//! that, and all other calls still reach the game. `docs/scripts.md` describes what a script can do.
//!
//! ```
//! # bw_runtime::bw_entities!("../bw-runtime/doc-res", server);
//! # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/doc/chat.rs"));
//! use bw_server::scripts::Scripted;
//! use bw_server::testing::TestKit;
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("Avatar.lua"), r#"
//!     local Avatar = {}
//!     function Avatar:cell_say(text)
//!         self.all_clients:onChat(text:upper())
//!     end
//!     return Avatar"#)?;
//! let mut kit = TestKit::new(server::definitions(), Scripted::new(Chat::default(), folder.path()));
//! let alice = kit.connect(Entities, "alice");
//! kit.run_until(|kit| kit[alice].world().player().is_some_and(|it| it.is_in_world()));
//! kit[alice].world().player_as::<Avatar>().unwrap().cell().say("hello")?;
//! kit.run_until(|kit| kit[alice].has_heard("HELLO"));
//! # Ok(())
//! # }
//! ```

// `interpreter` runs code within a `budget`. `game` calls into it for entities, and the extensions'
// `scripted` for components. The other files are what a script can call.
mod budget;
mod callback;
mod classes;
mod code;
mod entity;
mod entity_methods;
mod errors;
mod game;
mod hook;
mod interpreter;
mod large_integer;
mod mailbox;
mod patterns;
mod properties;
mod rooms;
mod saves;
mod session;
mod sources;
mod types;
mod values;
mod vector;
mod world_api;

pub(crate) use self::errors::ScriptError;
pub use self::game::Scripted;
pub(crate) use self::interpreter::{Interpreter, with_world};
pub(crate) use self::rooms::{user_table, variable_from_lua, variable_to_lua, variables_table};
pub(crate) use self::session::Session;
pub(crate) use self::sources::Sources;
#[cfg(feature = "admin")]
pub(crate) use self::sources::deploy;
