//! Opening a data folder for a server.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use bw_runtime::login::PrivateKey;

use super::backup::back_up_inside;
use super::database::Database;
use super::folder::Folder;
use super::storage::{IndexedStorage, Save, Storage};
use super::{Backend, sqlite};
use crate::{GameError, ServerError};

impl Backend {
    /// The key, accounts and saves in `folder`, which is made on the first start.
    ///
    /// Clients need `loginapp.pubkey` from it. Only their owner can read the private key and the
    /// database. Once a server has run there, the loss of either is a [`ServerError::Folder`]: new
    /// ones would shut out every client, or free every name.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let backend = bw_server::Backend::open(&folder)?;
    /// assert!(folder.path().join("loginapp.pubkey").exists());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, ServerError> {
        let (key, database, lock) = open_alone(folder.as_ref())?;
        Ok(Self {
            key,
            authenticator: Arc::new(database.clone()),
            storage: Box::new(Locked { database, _lock: lock }),
        })
    }
}

/// Opens a folder, makes what it lacks, and takes the lock that keeps servers out.
pub(crate) fn open_alone(folder: &Path) -> Result<(PrivateKey, Database, File), ServerError> {
    let folder = Folder(folder);
    let old_key = existing_key(folder)?;
    // The release that wrote it could not open it after the upgrade.
    if sqlite::has_earlier_schema(folder)? {
        back_up_inside(folder.0, "before-upgrade")?;
    }
    let database = Database::open(folder.0)?;
    let key = match old_key {
        Some(key) => key,
        None => {
            let key = PrivateKey::generate();
            folder.write_private_key(&key)?;
            key
        }
    };
    let lock = folder.lock()?;
    folder.write_public_key(&key)?;
    folder.write_marker()?;
    Ok((key, database, lock))
}

/// The folder's private key, or `None` if no server has run there and it has none.
pub(super) fn existing_key(folder: Folder<'_>) -> Result<Option<PrivateKey>, ServerError> {
    let has_lock_file = folder.has_lock_file();
    let key = folder.read_key()?;
    // A server with schema 1 left no marker, and made its lock before its key. Only saves show
    // that it went on from there.
    if key.is_none() && has_lock_file && sqlite::has_saves(folder)? {
        return Err(folder.lost_key());
    }
    Ok(key)
}

/// Two servers would overwrite each other's saves.
struct Locked {
    database: Database,
    _lock: File,
}

impl Storage for Locked {
    fn load(&mut self, account: &str) -> Result<Vec<Save>, GameError> {
        self.database.load(account)
    }

    fn store(&mut self, saves: &[Save]) -> Result<(), GameError> {
        self.database.store(saves)
    }

    fn folder(&self) -> Option<&Path> {
        self.database.folder()
    }

    fn indexed(&mut self) -> Option<&mut dyn IndexedStorage> {
        self.database.indexed()
    }
}
