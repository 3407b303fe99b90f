//! The files of a data folder, and which of them it must have.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bw_runtime::login::PrivateKey;

use super::owner_only;
use crate::ServerError;

pub(super) const DATABASE: &str = "server.db";
pub(super) const JOURNAL: &str = "server.db-journal";
/// SQLite's write-ahead log, which a server with schema 1 kept.
pub(super) const WAL: &str = "server.db-wal";
const PRIVATE_KEY: &str = "loginapp.privkey";
const PUBLIC_KEY: &str = "loginapp.pubkey";
const LOCK: &str = "server.lock";
const MARKER: &str = "in-use.txt";

const MARKER_TEXT: &str = "A server has run in this folder. None will start here without server.db \
                           and loginapp.privkey.\n";

/// A first start makes the database, the private key, the lock, the public key and the marker, in
/// that order. So however early it was killed, a later file shows that an earlier one was there.
#[derive(Clone, Copy)]
pub(super) struct Folder<'a>(pub(super) &'a Path);

impl Folder<'_> {
    pub(super) fn file(self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub(super) fn has(self, name: &str) -> bool {
        self.file(name).exists()
    }

    pub(super) fn has_content(self, name: &str) -> Result<bool, ServerError> {
        match self.file(name).metadata() {
            Ok(metadata) => Ok(metadata.len() > 0),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            Err(error) => Err(ServerError::Io(self.file(name).display().to_string(), error)),
        }
    }

    /// Keys do not show it: an operator may put a pair in a new folder.
    pub(super) fn has_had_database(self) -> bool {
        self.has(MARKER) || self.has(LOCK) || self.has(WAL)
    }

    pub(super) fn has_lock_file(self) -> bool {
        self.has(LOCK)
    }

    pub(super) fn lost_database(self) -> ServerError {
        ServerError::Folder(format!(
            "{} is missing or empty, and this folder has had one. Restore it from a backup. To \
             start again with no accounts and no saves, use a new folder and copy {PRIVATE_KEY} \
             into it",
            self.file(DATABASE).display()
        ))
    }

    pub(super) fn lost_key(self) -> ServerError {
        ServerError::Folder(format!(
            "{} is missing or empty, and clients may have its public key. Restore it from a \
             backup. To make a new key, which every client will need, use a new folder and move \
             {DATABASE}* into it",
            self.file(PRIVATE_KEY).display()
        ))
    }

    /// The private key, or `None` if the folder's files show no sign of ever having had one.
    pub(super) fn read_key(self) -> Result<Option<PrivateKey>, ServerError> {
        let has_had_key = self.has(MARKER) || self.has(PUBLIC_KEY) || self.has(PRIVATE_KEY);
        if !has_had_key {
            return Ok(None);
        }
        if !self.has_content(PRIVATE_KEY)? {
            return Err(self.lost_key());
        }
        PrivateKey::from_file(self.file(PRIVATE_KEY)).map(Some).map_err(ServerError::Key)
    }

    /// Fails if there is one already.
    pub(super) fn write_private_key(self, key: &PrivateKey) -> Result<(), ServerError> {
        let path = self.file(PRIVATE_KEY);
        let write = || {
            let mut drafts = tempfile::Builder::new();
            let mut draft = drafts.prefix("draft-").make_in(self.0, owner_only::open_file)?;
            draft.write_all(key.to_pem().as_bytes())?;
            draft.as_file().sync_all()?;
            draft.persist_noclobber(&path)?;
            self.sync()
        };
        write().map_err(ServerError::io(path.display()))
    }

    pub(super) fn write_public_key(self, key: &PrivateKey) -> Result<(), ServerError> {
        self.update(PUBLIC_KEY, &key.public_key().to_pem())
    }

    pub(super) fn write_marker(self) -> Result<(), ServerError> {
        self.update(MARKER, MARKER_TEXT)
    }

    /// Keeps other servers out until the file is dropped.
    pub(super) fn lock(self) -> Result<File, ServerError> {
        let lock = self.private_file(LOCK)?;
        let locked = lock.try_lock().map_err(|error| match error {
            fs::TryLockError::WouldBlock => {
                io::Error::other("another server is running on this folder")
            }
            fs::TryLockError::Error(error) => error,
        });
        locked.map_err(ServerError::io(self.0.display()))?;
        Ok(lock)
    }

    /// Opens a file, making it readable by its owner alone if it is new.
    pub(super) fn private_file(self, name: &str) -> Result<File, ServerError> {
        let path = self.file(name);
        owner_only::open_file(&path).map_err(ServerError::io(path.display()))
    }

    /// Makes the names of new files survive a power cut. Only Unix can open a folder for that.
    pub(super) fn sync(self) -> io::Result<()> {
        if cfg!(unix) {
            File::open(self.file("."))?.sync_all()?;
        }
        Ok(())
    }

    /// A crash leaves either the old text or all of the new.
    fn update(self, name: &str, text: &str) -> Result<(), ServerError> {
        let path = self.file(name);
        if fs::read_to_string(&path).is_ok_and(|old| old == text) {
            return Ok(());
        }
        let write = || {
            let draft = path.with_extension("new");
            let mut file = File::create(&draft)?;
            file.write_all(text.as_bytes())?;
            file.sync_all()?;
            fs::rename(&draft, &path)?;
            self.sync()
        };
        write().map_err(ServerError::io(path.display()))
    }
}
