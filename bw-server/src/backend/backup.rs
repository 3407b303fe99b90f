//! Copying a data folder while it may be in use.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempDir;

use super::folder::{DATABASE, Folder};
use super::startup::existing_key;
use super::{Backend, owner_only, sqlite};
use crate::ServerError;

const DATABASE_DRAFT: &str = "unfinished.db";

/// Makes a backup in the folder's own `backups`, named by its occasion and the time, and returns it.
pub(crate) fn back_up_inside(folder: &Path, occasion: &str) -> Result<PathBuf, ServerError> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let mut paths = (now..).map(|time| folder.join("backups").join(format!("{occasion}-{time}")));
    let destination = paths.find(|path| !path.exists()).expect("the numbers do not run out");
    Backend::back_up(folder, &destination)?;
    Ok(destination)
}

impl Backend {
    /// Copies the keys and the database in `folder` to a new folder, which only its owner can read.
    ///
    /// A server may be running on `folder`, in this process or another, or may have been killed.
    /// The copy has all that was saved before the call, and is a data folder itself: to restore
    /// it, put it in the place of `folder`. It appears whole or not at all.
    ///
    /// It fails if `destination` exists, or if `folder` has no database, has a damaged one, or has
    /// lost its key. It waits for the disk, so do not call it from a game's hooks.
    ///
    /// ```
    /// use bw_server::{Backend, Database};
    ///
    /// # let root = tempfile::tempdir()?;
    /// # let folder = root.path().join("bw-data");
    /// # let destination = root.path().join("monday");
    /// Database::open(&folder)?.add_account("alice", "wonderland")?;
    /// Backend::back_up(&folder, &destination)?;
    /// assert_eq!(Database::open(&destination)?.accounts()?, ["alice"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn back_up(
        folder: impl AsRef<Path>,
        destination: impl AsRef<Path>,
    ) -> Result<(), ServerError> {
        let folder = Folder(folder.as_ref());
        let destination = destination.as_ref();
        let database = sqlite::open_required(folder)?;
        let key = existing_key(folder)?;

        let draft = draft_of(destination).map_err(ServerError::io(destination.display()))?;
        let copy = Folder(draft.path());
        // With the marker first and the database last, no server starts on a killed backup's draft.
        if let Some(key) = key {
            copy.write_marker()?;
            copy.write_private_key(&key)?;
            copy.write_public_key(&key)?;
        }
        copy.private_file(DATABASE_DRAFT)?;
        sqlite::copy(&database, &copy.file(DATABASE_DRAFT)).map_err(|error| {
            let route = format!("{} to {}", folder.file(DATABASE).display(), destination.display());
            ServerError::Storage(format!("cannot copy {route}: {error}").into())
        })?;
        publish(draft, destination).map_err(ServerError::io(destination.display()))
    }
}

/// A private folder beside `destination`, which is removed if it is dropped.
fn draft_of(destination: &Path) -> io::Result<TempDir> {
    let destination = std::path::absolute(destination)?;
    let is_free = destination.symlink_metadata().is_err();
    let Some(parent) = destination.parent().filter(|_| is_free) else {
        let error = "it exists already, and a backup replaces nothing. Name a new folder";
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, error));
    };
    fs::create_dir_all(parent)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let draft = builder.prefix(".unfinished-backup-").tempdir_in(parent)?;
    owner_only::restrict(draft.path())?;
    Ok(draft)
}

fn publish(mut draft: TempDir, destination: &Path) -> io::Result<()> {
    let copy = Folder(draft.path());
    fs::rename(copy.file(DATABASE_DRAFT), copy.file(DATABASE))?;
    copy.sync()?;
    // This fails if another backup has taken the name meanwhile.
    fs::rename(draft.path(), destination)?;
    draft.disable_cleanup(true);
    Folder(&destination.join("..")).sync()
}
