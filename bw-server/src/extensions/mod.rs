//! Structure for a larger game: extensions that reload, rooms, and users with variables.
//!
//! An extension is a folder with an `Extension.xml`. That lists Rust components by the names that a
//! [`Registry`] gives them, and with the `scripts` feature, Lua ones by their files.
//!
//! A game owns the [`Extensions`], implements [`Host`], and runs inside [`Extended`], which starts,
//! ticks and stops them.
//!
//! ```
//! # bw_runtime::bw_entities!("../bw-runtime/doc-res", server);
//! use bw_server::extensions::*;
//! use bw_server::{ClientId, DecodeError, Game, GameError, Refusal, Request, World};
//!
//! struct Doorman(String);
//!
//! impl Component for Doorman {}
//!
//! impl LoginHandler for Doorman {
//!     fn on_login(&mut self, _: &mut Context<'_>, login: &mut Login<'_>) -> Result<(), Refusal> {
//!         if login.name == self.0 {
//!             return Err(Refusal::because("not you"));
//!         }
//!         Ok(())
//!     }
//! }
//!
//! struct Club(Extensions);
//!
//! impl Host for Club {
//!     fn extensions(&mut self) -> &mut Extensions {
//!         &mut self.0
//!     }
//! }
//! # impl Game for Club {
//! #     fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError> {
//! #         world.create(server::Avatar::default()).give_client(client);
//! #         Ok(())
//! #     }
//! #     fn on_call(&mut self, _: &mut World, _: &Request<'_>) -> Result<(), DecodeError> { Ok(()) }
//! # }
//!
//! # let folder = tempfile::tempdir()?;
//! # std::fs::create_dir(folder.path().join("door"))?;
//! std::fs::write(folder.path().join("door/Extension.xml"), r#"
//!     <Extension>
//!         <LoginHandler handle="doorman" component="Doorman">
//!             <Variable name="banned" type="text">mallory</Variable>
//!         </LoginHandler>
//!     </Extension>"#)?;
//! let registry = Registry::new().login_handler("Doorman", |cx| Ok(Doorman(cx.variables().get("banned")?)));
//! let game = Extended(Club(Extensions::new(registry, folder.path())));
//!
//! let mut kit = bw_server::testing::TestKit::new(server::definitions(), game);
//! let mallory = kit.connect(Entities, "mallory");
//! assert!(kit[mallory].has_heard("not you"));
//! # Ok::<(), std::io::Error>(())
//! ```

mod components;
mod context;
mod declaration;
mod deployer;
mod extended;
mod extension;
mod manager;
mod manifest;
mod plugins;
mod registry;
mod reloading;
mod room;
mod scanner;
#[cfg(feature = "scripts")]
mod scripted;
mod streams;
mod user;
mod user_handlers;
mod variables;

pub use self::components::{
    BuddyListHandler, Component, LoginHandler, LogoutHandler, ObjectFactory, Plugin,
    PrivateMessageHandler, StreamHandler, UserVariableHandler,
};
pub use self::context::Context;
pub(crate) use self::deployer::Deployer;
#[cfg(feature = "admin")]
pub(crate) use self::deployer::MAX_ZIP;
#[cfg(all(feature = "admin", feature = "scripts"))]
pub(crate) use self::deployer::is_plain_name;
pub use self::extended::{Extended, Host};
pub use self::manager::Extensions;
pub use self::registry::Registry;
pub use self::room::Room;
pub use self::user::{Login, User};
pub use self::variables::{Variable, Variables};
