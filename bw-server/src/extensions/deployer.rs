//! Puts the content of a zip in the place of an extension's folder, if all is well with it.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::manifest;
use super::registry::Registry;
use crate::GameError;
use crate::watcher::MAX_FILES;

/// The most that a zip may be, packed or unpacked.
pub(crate) const MAX_ZIP: u64 = 16 << 20;
/// Where the folder that a zip has replaced is kept. Scans pass over it.
const PREVIOUS: &str = ".previous";

#[derive(Clone)]
pub(crate) struct Deployer {
    pub(super) root: PathBuf,
    pub(super) registry: Registry,
}

impl Deployer {
    pub(super) fn zip_path(&self, name: &str) -> PathBuf {
        self.root.join(format!("{name}.zip"))
    }

    /// Deploys the zip that lies beside the folders, and deletes it.
    pub(super) fn deploy_file(&self, name: &str) -> Result<(), String> {
        let path = self.zip_path(name);
        let deploy = || -> Result<(), GameError> {
            self.deploy(name, File::open(&path)?)?;
            Ok(fs::remove_file(&path)?)
        };
        deploy().map_err(|error| format!("{}: {error}", path.display()))
    }

    /// After an error, the extension's folder is as it was.
    pub(crate) fn deploy(&self, name: &str, zip: impl Read + Seek) -> Result<(), GameError> {
        if !is_plain_name(name) || name.starts_with('.') {
            return Err(format!("{name:?} cannot be the name of an extension").into());
        }
        let draft = tempfile::Builder::new().prefix(".unpacking-").tempdir_in(&self.root)?;
        let unpacked = draft.path().join(name);
        unpack(zip, &unpacked)?;
        let folder = folder_with_manifest(unpacked)?;
        let place = self.root.join(name);
        manifest::read(name, &folder, &self.registry)
            .map_err(|error| error.replace(&*folder.to_string_lossy(), name))?;

        let previous = self.root.join(PREVIOUS).join(name);
        if place.exists() {
            fs::remove_dir_all(&previous).ok();
            fs::create_dir_all(self.root.join(PREVIOUS))?;
            fs::rename(&place, &previous)?;
        }
        if let Err(error) = fs::rename(&folder, &place) {
            fs::rename(&previous, &place).ok();
            return Err(error.into());
        }
        Ok(())
    }
}

fn unpack(mut zip: impl Read + Seek, folder: &Path) -> Result<(), GameError> {
    let too_big = || format!("it is over {} MiB", MAX_ZIP >> 20);
    if zip.seek(io::SeekFrom::End(0))? > MAX_ZIP {
        return Err(too_big().into());
    }
    let mut archive = ZipArchive::new(zip)?;
    if archive.len() > MAX_FILES {
        return Err(format!("it has more than {MAX_FILES} files").into());
    }
    fs::create_dir(folder)?;
    let mut room = MAX_ZIP;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        // Some Windows tools write backslashes.
        let name = String::from_utf8_lossy(entry.name_raw()).replace('\\', "/");
        let parts = Vec::from_iter(name.trim_end_matches('/').split('/').filter(|&it| it != "."));
        if !parts.iter().all(|part| is_plain_name(part)) {
            return Err(format!("the path {name:?} leaves the extension's folder").into());
        }
        if entry.is_symlink() {
            return Err(format!("{name:?} is a link").into());
        }
        if name.ends_with('/') || parts.first() == Some(&"__MACOSX") {
            continue;
        }
        let path = folder.join(PathBuf::from_iter(parts));
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        let mut file = File::create_new(&path).map_err(|error| format!("{name:?}: {error}"))?;
        // The sizes that a zip states may be lies.
        let size = io::copy(&mut entry.by_ref().take(room + 1), &mut file)?;
        room = room.checked_sub(size).ok_or_else(too_big)?;
    }
    Ok(())
}

/// Whether it names something inside a folder, on every system.
pub(crate) fn is_plain_name(name: &str) -> bool {
    !name.trim_matches(['.', ' ']).is_empty()
        && !name.contains(['/', '\\', ':'])
        && !name.contains(char::is_control)
}

/// People zip a folder's content, or the folder itself.
fn folder_with_manifest(unpacked: PathBuf) -> Result<PathBuf, GameError> {
    let inside = fs::read_dir(&unpacked)?.flatten().map(|entry| entry.path());
    let mut found = Vec::from_iter(inside.filter(|path| path.join(manifest::FILE).is_file()));
    match found.pop() {
        _ if unpacked.join(manifest::FILE).is_file() => Ok(unpacked),
        Some(only) if found.is_empty() => Ok(only),
        _ => Err(format!("it must have one {} at its top", manifest::FILE).into()),
    }
}
