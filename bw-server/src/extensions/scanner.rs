//! Walks the extensions' folders, and reads the manifests of those that have changed.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{fs, io};

use super::deployer::Deployer;
use super::manifest::{self, Manifest};
use crate::watcher::{Scan, Settling, fingerprint};

/// How many more scans must find a changed folder or zip the same.
const SETTLING_SCANS: u8 = 2;

/// An extension whose folder is new or has changed, and has settled.
pub(super) struct Change {
    pub(super) name: String,
    pub(super) manifest: Result<Manifest, String>,
}

pub(super) struct Scanner {
    deployer: Deployer,
    /// By extension.
    folders: BTreeMap<String, Settling>,
    zips: BTreeMap<String, Settling>,
}

/// The names of the extensions that have a folder, and of those that have a zip waiting.
#[derive(Default)]
struct Listing {
    folders: Vec<String>,
    zips: Vec<String>,
}

impl Scanner {
    pub(super) fn new(deployer: Deployer) -> Self {
        Self { deployer, folders: BTreeMap::new(), zips: BTreeMap::new() }
    }

    /// Every extension's name and manifest. Later scans look for changes from now.
    pub(super) fn read_all(&mut self) -> Result<Vec<(String, Manifest)>, String> {
        let root = self.deployer.root.clone();
        let unreadable = |error| format!("{}: {error}", root.display());
        for name in self.list().map_err(unreadable)?.zips {
            // Beside a folder, a bad zip is left for a later scan to report.
            if let Err(error) = self.deployer.deploy_file(&name)
                && !root.join(&name).is_dir()
            {
                return Err(format!("extension {name:?}: {error}"));
            }
        }
        let mut manifests = Vec::new();
        for name in self.list().map_err(unreadable)?.folders {
            let folder = root.join(&name);
            let named = |error| format!("extension {name:?}: {error}");
            let fingerprint = fingerprint(&folder).map_err(named)?;
            let manifest =
                manifest::read(&name, &folder, &self.deployer.registry).map_err(named)?;
            self.folders.insert(name.clone(), Settling::settled(fingerprint));
            manifests.push((name, manifest));
        }
        Ok(manifests)
    }

    /// Has the next scan read an extension as it is, with no wait for it to settle.
    pub(super) fn force(&mut self, name: &str) {
        let mut folder =
            Settling::settled(fingerprint(&self.deployer.root.join(name)).unwrap_or(0));
        folder.force();
        self.folders.insert(name.into(), folder);
    }

    fn list(&self) -> io::Result<Listing> {
        let mut listing = Listing::default();
        for entry in fs::read_dir(&self.deployer.root)? {
            let path = entry?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.eq_ignore_ascii_case(manifest::FILE) {
                let advice = "this is one extension: give the folder that holds it";
                return Err(io::Error::other(advice));
            }
            match name.strip_suffix(".zip") {
                _ if name.starts_with('.') => {}
                _ if path.is_dir() => listing.folders.push(name.into()),
                stem => listing.zips.extend(stem.map(String::from)),
            }
        }
        listing.folders.sort();
        listing.zips.sort();
        Ok(listing)
    }
}

impl Scan for Scanner {
    type Change = Change;

    const INTERVAL: Duration = Duration::from_secs(1);

    fn scan(&mut self) -> Vec<Change> {
        let mut changes = Vec::new();
        let zips = self.list().unwrap_or_default().zips;
        self.zips.retain(|name, _| zips.contains(name));
        for name in zips {
            let print = fingerprint(&self.deployer.zip_path(&name)).unwrap_or(0);
            if self.zips.entry(name.clone()).or_default().note(print, SETTLING_SCANS) {
                match self.deployer.deploy_file(&name) {
                    Ok(()) => self.force(&name),
                    Err(error) => changes.push(Change { name, manifest: Err(error) }),
                }
            }
        }
        for name in self.list().unwrap_or_default().folders {
            let folder = self.deployer.root.join(&name);
            let walked = fingerprint(&folder);
            let print = *walked.as_ref().unwrap_or(&0);
            if self.folders.entry(name.clone()).or_default().note(print, SETTLING_SCANS) {
                let manifest =
                    walked.and_then(|_| manifest::read(&name, &folder, &self.deployer.registry));
                changes.push(Change { name, manifest });
            }
        }
        changes
    }
}
