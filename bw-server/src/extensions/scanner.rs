//! Walks the extensions' folders, and reads the manifests of those that have changed.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

use walkdir::WalkDir;

use super::manifest::{self, Manifest};
use super::registry::Registry;

/// How many more scans must find a changed folder the same. An editor may be halfway through a save.
const SETTLING_SCANS: u8 = 2;
const MAX_FILES: usize = 1000;

/// An extension whose folder is new or has changed, and has settled.
pub(super) struct Change {
    pub(super) name: String,
    pub(super) manifest: Result<Manifest, String>,
}

struct FolderState {
    fingerprint: u64,
    /// The scans until its last change is reported, or 0 if it has been.
    scans_left: u8,
}

pub(super) struct Scanner {
    root: PathBuf,
    registry: Registry,
    /// By extension.
    folders: BTreeMap<String, FolderState>,
}

impl Scanner {
    pub(super) fn new(root: PathBuf, registry: Registry) -> Self {
        Self { root, registry, folders: BTreeMap::new() }
    }

    /// Every extension's name and manifest. Later scans look for changes from now.
    pub(super) fn read_all(&mut self) -> Result<Vec<(String, Manifest)>, String> {
        let names = self.names().map_err(|error| format!("{}: {error}", self.root.display()))?;
        let mut manifests = Vec::new();
        for name in names {
            let folder = self.root.join(&name);
            let named = |error| format!("extension {name:?}: {error}");
            let fingerprint = fingerprint(&folder).map_err(named)?;
            let manifest = manifest::read(&folder, &self.registry).map_err(named)?;
            self.folders.insert(name.clone(), FolderState { fingerprint, scans_left: 0 });
            manifests.push((name, manifest));
        }
        Ok(manifests)
    }

    pub(super) fn scan(&mut self) -> Vec<Change> {
        let mut changes = Vec::new();
        for name in self.names().unwrap_or_default() {
            let folder = self.root.join(&name);
            let walked = fingerprint(&folder);
            if self.has_just_settled(&name, *walked.as_ref().unwrap_or(&0)) {
                let manifest = walked.and_then(|_| manifest::read(&folder, &self.registry));
                changes.push(Change { name, manifest });
            }
        }
        changes
    }

    /// Notes one scan of a folder, and returns whether it is now time to report its change.
    fn has_just_settled(&mut self, name: &str, fingerprint: u64) -> bool {
        match self.folders.get_mut(name) {
            Some(state) if state.fingerprint == fingerprint => {
                let is_due = state.scans_left == 1;
                state.scans_left = state.scans_left.saturating_sub(1);
                is_due
            }
            _ => {
                let state = FolderState { fingerprint, scans_left: SETTLING_SCANS };
                self.folders.insert(name.into(), state);
                false
            }
        }
    }

    fn names(&self) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.root)? {
            let path = entry?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.eq_ignore_ascii_case(manifest::FILE) {
                let advice = "this is one extension: give the folder that holds it";
                return Err(io::Error::other(advice));
            }
            if path.is_dir() && !name.starts_with('.') {
                names.push(name.into());
            }
        }
        names.sort();
        Ok(names)
    }
}

/// A number that changes when any file does. Editors' hidden files do not count.
fn fingerprint(folder: &Path) -> Result<u64, String> {
    let mut hasher = DefaultHasher::new();
    let walk = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|it| !it.file_name().as_encoded_bytes().starts_with(b"."));
    for (count, entry) in entries.flatten().enumerate() {
        if count == MAX_FILES {
            return Err(format!("its folder has more than {MAX_FILES} files"));
        }
        let facts = entry
            .metadata()
            .ok()
            .filter(|it| it.is_file())
            .map(|it| (it.len(), it.modified().ok()));
        (entry.path(), facts).hash(&mut hasher);
    }
    Ok(hasher.finish())
}
