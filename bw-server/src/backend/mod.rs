//! Where a server keeps its key, its accounts and its saves.

mod authenticator;
#[cfg(feature = "sqlite")]
mod backup;
mod buffered;
#[cfg(feature = "sqlite")]
mod database;
#[cfg(feature = "sqlite")]
mod database_saves;
#[cfg(feature = "sqlite")]
mod folder;
mod memory;
mod names;
#[cfg(feature = "sqlite")]
pub(crate) mod owner_only;
#[cfg(feature = "sqlite")]
mod schema;
#[cfg(feature = "sqlite")]
mod sqlite;
#[cfg(feature = "sqlite")]
mod startup;
mod storage;

use std::sync::Arc;

use bw_runtime::login::PrivateKey;

pub use self::authenticator::{Authenticator, Credentials};
#[cfg(feature = "admin")]
pub(crate) use self::backup::back_up_inside;
pub(crate) use self::buffered::{BufferedStorage, Lookup};
#[cfg(feature = "sqlite")]
pub use self::database::Database;
pub use self::memory::Memory;
pub(crate) use self::names::{MAX_CREDENTIAL, is_valid_name, name_key};
#[cfg(feature = "sqlite")]
pub(crate) use self::startup::open_alone;
pub(crate) use self::storage::SERVER_ACCOUNT;
pub use self::storage::{
    IndexKeys, IndexedStorage, KeyRange, Save, SaveId, SaveVisitor, SavedProperty, Selection,
    Storage, Write,
};

/// A server's key, accounts and saves. Replace any of them:
///
/// ```
/// use bw_server::{Authenticator, Backend, Credentials, Refusal};
///
/// struct ByTicket;
///
/// impl Authenticator for ByTicket {
///     fn authenticate(&self, credentials: &Credentials<'_>) -> Result<(), Refusal> {
///         if credentials.password != "golden" {
///             return Err(Refusal::because("no ticket"));
///         }
///         Ok(())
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
