//! Starting and stopping all extensions, and restarting one whose folder has changed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use walkdir::WalkDir;

use super::extension::{Extension, Stage};
use super::{Extensions, manifest};
use crate::{GameError, World};

/// How long a folder must have stayed the same before it counts as changed.
const SETTLING: Duration = Duration::from_secs(2);
/// Folders are looked at on the tick thread, once a second.
const MAX_FILES: usize = 1000;

pub(super) struct Watch {
    seen: u64,
    /// When the folder came to look so, unless that has been acted on.
    since: Option<Duration>,
}

impl Extensions {
    /// After an error, [`Self::stop`] stops those that had started.
    pub(super) fn start(&mut self, world: &mut World) -> Result<(), GameError> {
        let names = self.names().map_err(|error| format!("{}: {error}", self.folder.display()))?;
        let mut manifests = Vec::new();
        for name in names {
            let folder = self.folder.join(&name);
            let named = |error| format!("extension {name:?}: {error}");
            let seen = fingerprint(&folder).map_err(named)?;
            let manifest = manifest::read(&folder, &self.registry).map_err(named)?;
            self.watches.insert(name.clone(), Watch { seen, since: None });
            manifests.push((name, folder, manifest));
        }
        for (name, folder, manifest) in manifests {
            let extension =
                self.extensions.entry(name.clone()).or_insert(Extension::new(name, folder));
            extension.start(manifest, world, &self.commons)?;
        }
        Ok(())
    }

    pub(super) fn stop(&mut self, world: &mut World) {
        for room in Vec::from_iter(self.rooms.keys().rev().copied()) {
            self.close_room(world, room);
        }
        self.give_up_on_arrivals(world, |_| true);
        self.extensions.values_mut().rev().for_each(|it| it.stop(world, &self.commons));
    }

    pub(super) fn reload_changed(&mut self, world: &mut World) {
        for (name, extension) in &mut self.extensions {
            if let Stage::Draining(manifest) = &mut extension.stage {
                let manifest = std::mem::take(manifest);
                extension.stop(world, &self.commons);
                match extension.start(manifest, world, &self.commons) {
                    Ok(()) => tracing::info!(extension = name, "reloaded"),
                    Err(error) => {
                        tracing::error!(%error, refuses_logins = extension.guards_logins, "an extension did not restart")
                    }
                }
            }
        }
        let now = world.time();
        if now < self.next_look {
            return;
        }
        self.next_look = now + Duration::from_secs(1);
        for name in self.names().unwrap_or_default() {
            let looks = fingerprint(&self.folder.join(&name));
            let seen = looks.as_ref().copied().unwrap_or_default();
            let watch =
                self.watches.entry(name.clone()).or_insert(Watch { seen, since: Some(now) });
            if watch.seen != seen {
                *watch = Watch { seen, since: Some(now) };
            } else if watch.since.take_if(|since| now >= *since + SETTLING).is_some()
                && let Err(error) = looks.and_then(|_| self.drain(world, &name))
            {
                tracing::error!(extension = name, %error, "an extension is left as it was");
            }
        }
    }

    /// Users leave at the end of the tick, so the old log-out handlers still see them go.
    fn drain(&mut self, world: &mut World, name: &str) -> Result<(), String> {
        let folder = self.folder.join(name);
        let manifest = manifest::read(&folder, &self.registry)?;
        let fresh = || Extension::new(name.into(), folder);
        self.extensions.entry(name.into()).or_insert_with(fresh).stage = Stage::Draining(manifest);
        self.disconnect_users_of(world, name);
        self.close_rooms_of(world, name);
        Ok(())
    }

    fn names(&self) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.eq_ignore_ascii_case(manifest::FILE) {
                return Err(io::Error::other(
                    "this is one extension: give the folder that holds it",
                ));
            }
            names.extend((path.is_dir() && !name.starts_with('.')).then(|| name.into()));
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
