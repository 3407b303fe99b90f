//! A server's folder: its key, its database, and the lock that keeps a second server out.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use bw_runtime::login::PrivateKey;

use super::{Backend, Database, Save, Storage};
use crate::{GameError, ServerError};

impl Backend {
    /// The key, accounts and saves in `folder`, which is made on the first start.
    ///
    /// Clients need `loginapp.pubkey` from it. Everything else in it is for its owner alone.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, ServerError> {
        let folder = folder.as_ref();
        let database = Database::open(folder)?;
        let lock = private_file(&folder.join("server.lock"))?;
        lock.try_lock()
            .map_err(|error| match error {
                fs::TryLockError::WouldBlock => {
                    io::Error::other("another server is running on this folder")
                }
                fs::TryLockError::Error(error) => error,
            })
            .map_err(ServerError::io(folder.display()))?;

        let (private, public) = (folder.join("loginapp.privkey"), folder.join("loginapp.pubkey"));
        if !private.exists() {
            write_whole(&private, &PrivateKey::generate().to_pem())?;
        }
        let key = PrivateKey::from_file(&private).map_err(ServerError::Key)?;
        let pem = key.public_key().to_pem();
        if fs::read_to_string(&public).ok().as_ref() != Some(&pem) {
            let draft = public.with_extension("new");
            let written = fs::write(&draft, pem).and_then(|()| fs::rename(&draft, &public));
            written.map_err(ServerError::io(public.display()))?;
        }
        Ok(Self {
            key,
            authenticator: Arc::new(database.clone()),
            storage: Box::new(Locked { database, _lock: lock }),
        })
    }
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
}

pub(super) fn create(folder: &Path) -> Result<(), ServerError> {
    DirBuilder::new().recursive(true).create(folder).map_err(ServerError::io(folder.display()))
}

/// Opens a file, making it readable by its owner alone if it is new.
pub(super) fn private_file(path: &Path) -> Result<File, ServerError> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).open(path).map_err(ServerError::io(path.display()))
}

/// A crash leaves either no file or all of it.
fn write_whole(path: &Path, text: &str) -> Result<(), ServerError> {
    let draft = path.with_extension("draft");
    fs::remove_file(&draft).ok();
    let mut file = private_file(&draft)?;
    let written = file.write_all(text.as_bytes()).and_then(|()| file.sync_all());
    written.and_then(|()| fs::rename(&draft, path)).map_err(ServerError::io(path.display()))
}
