//! Where a server keeps its key, its accounts and its saves.

#[cfg(feature = "sqlite")]
mod backup;
#[cfg(feature = "sqlite")]
mod database;
#[cfg(feature = "sqlite")]
mod folder;
mod memory;
mod names;
#[cfg(feature = "sqlite")]
mod schema;
#[cfg(feature = "sqlite")]
mod sqlite;
#[cfg(feature = "sqlite")]
mod startup;
mod vault;

use std::net::SocketAddrV4;
use std::sync::Arc;

use bw_runtime::BStr;
use bw_runtime::login::{LoginStatus, PrivateKey};

#[cfg(feature = "sqlite")]
pub use self::database::Database;
pub use self::memory::Memory;
pub(crate) use self::names::name_key;
pub(crate) use self::vault::Vault;
use crate::{GameError, Refusal};

/// A server's key, accounts and saves. Replace any of them:
///
/// ```
/// use bw_server::{Authenticator, Backend, Credentials, Refusal};
///
/// struct ByTicket;
///
/// impl Authenticator for ByTicket {
///     fn authenticate(&self, credentials: &Credentials<'_>) -> Result<(), Refusal> {
///         (credentials.password == "golden").then_some(()).ok_or(Refusal::because("no ticket"))
///     }
/// }
///
/// let backend = Backend { authenticator: std::sync::Arc::new(ByTicket), ..Backend::temporary() };
/// ```
pub struct Backend {
    /// Opens logins. Clients need its public half.
    pub key: PrivateKey,
    /// Checks passwords.
    pub authenticator: Arc<dyn Authenticator>,
    /// Keeps saves.
    pub storage: Box<dyn Storage>,
}

impl Backend {
    /// A throw-away key, no accounts, and saves that last as long as the process.
    pub fn temporary() -> Self {
        Self::in_memory(Memory::default())
    }

    /// A throw-away key, with the accounts and saves of `memory`.
    pub fn in_memory(memory: Memory) -> Self {
        Self {
            key: PrivateKey::generate(),
            authenticator: Arc::new(memory.clone()),
            storage: Box::new(memory),
        }
    }
}

/// What a login presents.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Credentials<'a> {
    /// The account's name: not empty, and with no control characters.
    pub name: &'a str,
    /// The password.
    pub password: &'a BStr,
    /// Where the login came from.
    pub address: SocketAddrV4,
}

/// Checks passwords. It runs off the tick thread, so it may be slow.
pub trait Authenticator: Send + Sync {
    /// Whether these are an account's name and its password.
    fn authenticate(&self, credentials: &Credentials<'_>) -> Result<(), Refusal>;

    /// Whether a name is an account's, and so not free for a [guest](crate::Config::guests).
    fn has_account(&self, _name: &str) -> Result<bool, Refusal> {
        Ok(true)
    }

    /// How the account that a login as `name` is for spells its name. The server gives that
    /// spelling to [`authenticate`](Self::authenticate), to [`Storage`] and to the game. By
    /// default, and if there is no such account, it is `name` itself.
    ///
    /// ```
    /// use bw_server::{Authenticator, Memory};
    ///
    /// let memory = Memory::default().with_account("alice", "wonderland");
    /// assert_eq!(memory.account_name("ALICE").unwrap(), "alice");
    /// ```
    fn account_name(&self, name: &str) -> Result<String, Refusal> {
        Ok(name.into())
    }
}

/// The one answer to an unknown name and to a wrong password, so that names cannot be probed.
fn wrong_credentials() -> Refusal {
    Refusal { status: LoginStatus::INVALID_PASSWORD, message: "wrong name or password".into() }
}

/// Keeps saves. It runs on a thread of its own, so it may be slow.
pub trait Storage: Send {
    /// All the saves of an account. Those of the server itself have the empty name.
    fn load(&mut self, account: &str) -> Result<Vec<Save>, GameError>;

    /// Writes all of these or none, and returns when they would survive a crash. Stored properties
    /// that a save does not mention must be kept. After an error it is tried again.
    fn store(&mut self, saves: &[Save]) -> Result<(), GameError>;
}

/// The `Persistent` properties of one entity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Save {
    /// Whose it is.
    pub account: String,
    /// What the game calls it.
    pub name: String,
    /// The entity's type.
    pub kind: String,
    /// The properties, in any order.
    pub properties: Vec<SavedProperty>,
}

/// One property in a [`Save`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedProperty {
    /// Its name in the definitions.
    pub name: String,
    /// Its type, in as much detail as decides the meaning of its bytes.
    pub layout: String,
    /// Its value, as it would be on the wire.
    pub bytes: Vec<u8>,
}
