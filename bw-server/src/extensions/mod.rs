//! Structure for a larger game: extensions that reload, rooms, and users with variables.
//!
//! An extension is a folder with an `Extension.xml`, which lists Rust components by the names that
//! a [`Registry`] gives them. A game owns the [`Extensions`], implements [`Host`], and runs inside
//! [`Extended`], which starts, ticks and stops them.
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
//!         (login.name != self.0).then_some(()).ok_or(Refusal::because("not you"))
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
mod extended;
mod extension;
mod manifest;
mod registry;
mod reloading;
mod rooms;
mod users;
mod variables;

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::time::Duration;

use bw_runtime::SpaceId;

pub use self::components::{
    BuddyListHandler, Component, LoginHandler, LogoutHandler, ObjectFactory, Plugin,
    PrivateMessageHandler, UserVariableHandler,
};
pub use self::context::Context;
pub use self::extended::{Extended, Host};
pub use self::registry::Registry;
pub use self::rooms::Room;
pub use self::users::{Login, User};
pub use self::variables::{Variable, Variables};

use self::context::Commons;
use self::extension::Extension;
use self::reloading::Watch;
use self::rooms::{Notice, OpenRoom};

/// A game's extensions, rooms and users. See the [module](self).
pub struct Extensions {
    registry: Registry,
    folder: PathBuf,
    /// By name, which is also the order in which they start and their handlers run.
    extensions: BTreeMap<String, Extension>,
    watches: BTreeMap<String, Watch>,
    next_look: Duration,
    rooms: BTreeMap<SpaceId, OpenRoom>,
    commons: Commons,
    /// What the host has yet to be told.
    notices: VecDeque<Notice>,
}

impl Extensions {
    /// Each folder in `folder` will be one extension, named as that folder is. Nothing is read
    /// until the server starts.
    pub fn new(registry: Registry, folder: impl Into<PathBuf>) -> Self {
        let (extensions, watches, next_look, rooms, commons, notices) = Default::default();
        Self {
            registry,
            folder: folder.into(),
            extensions,
            watches,
            next_look,
            rooms,
            commons,
            notices,
        }
    }

    /// Whether the extension with this name is running.
    pub fn is_running(&self, name: &str) -> bool {
        self.extensions.get(name).is_some_and(Extension::is_running)
    }
}
