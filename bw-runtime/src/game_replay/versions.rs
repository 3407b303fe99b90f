//! Chooses the definitions for each replay, and loads each set once.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use bw_defs::{Dialect, Loader};

use super::error::GameReplayError;
use super::file::GameReplayFile;
use super::game::Version;
use super::installed::{add_root, version_in};
use crate::dynamic::Dynamic;

/// The definitions of many versions of a game. Threads may share it.
///
/// ```no_run
/// use bw_runtime::game_replay::{GameReplay, GameReplayFile, Versions};
///
/// let versions = Versions::new("versions");
/// let file = GameReplayFile::open("match.wowsreplay")?;
/// let mut replay = GameReplay::new(versions.schema_for(&file)?, file)?;
/// # Ok::<(), bw_runtime::game_replay::GameReplayError>(())
/// ```
#[derive(Debug)]
pub struct Versions {
    source: Source,
    options: Loader,
    /// A failure is kept too, so that a thousand files do not each meet it anew.
    loaded: Mutex<HashMap<Key, Result<Dynamic, String>>>,
}

#[derive(Debug)]
enum Source {
    ByVersion(PathBuf),
    OneSet(Vec<PathBuf>),
}

/// The version is there because an installed game can be updated in its place.
type Key = (Vec<PathBuf>, Option<Version>, Dialect);

impl Versions {
    /// `folder` has a folder for each version, named like `15_4_0` or `0.9.13`, with `scripts` in
    /// it. It may also be an installed Tanks, which serves for its own version.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self::of(Source::ByVersion(folder.into()))
    }

    /// One set for every file, from these resource folders, highest priority first.
    pub fn one_set(roots: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        Self::of(Source::OneSet(roots.into_iter().map(Into::into).collect()))
    }

    /// Reads each set with the options of this loader, which has no roots. The dialect is always
    /// the file's.
    pub fn with_options(self, options: Loader) -> Self {
        Self { options, ..self }
    }

    /// The definitions for a file. Those of another version are never tried, unless the file has a
    /// digest that proves them right.
    pub fn schema_for(&self, file: &GameReplayFile) -> Result<Dynamic, GameReplayError> {
        let folder = match &self.source {
            Source::OneSet(roots) => return self.load((roots.clone(), None, file.dialect())),
            Source::ByVersion(folder) => folder,
        };
        let mut sets = sets_in(folder)?;
        // The set that shares most numbers comes first.
        sets.sort_by(|a, b| b.cmp(a));
        sets.sort_by_key(|(version, _)| !file.version().starts_with(version));
        for (version, root) in sets {
            let is_its_version = file.version().starts_with(&version);
            let key = (vec![root], Some(version), file.dialect());
            match file.digest() {
                None if is_its_version => return self.load(key),
                None => break,
                Some(digest) => match self.load(key) {
                    Ok(schema) if has_digest(&schema, digest) => return Ok(schema),
                    Err(error) if is_its_version => return Err(error),
                    _ => {}
                },
            }
        }
        let version = file.version().clone();
        Err(GameReplayError::NoDefinitions { folder: folder.clone(), game: file.game(), version })
    }

    fn of(source: Source) -> Self {
        Self { source, options: Loader::new(), loaded: Mutex::default() }
    }

    fn load(&self, key: Key) -> Result<Dynamic, GameReplayError> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = loaded.entry(key).or_insert_with_key(|(roots, _, dialect)| {
            let loader = self.options.clone().dialect(*dialect);
            let loader = roots.iter().try_fold(loader, add_root).map_err(|it| it.to_string())?;
            loader.load().map(Dynamic::new).map_err(|error| error.to_string())
        });
        outcome.clone().map_err(GameReplayError::BadDefinitions)
    }
}

fn has_digest(schema: &Dynamic, digest: &str) -> bool {
    schema.definitions().digest.to_string().eq_ignore_ascii_case(digest)
}

fn sets_in(folder: &Path) -> Result<Vec<(Version, PathBuf)>, GameReplayError> {
    if let Some(version) = version_in(folder) {
        return Ok(vec![(version, folder.into())]);
    }
    let unreadable = |error| GameReplayError::unreadable(folder, error);
    let mut sets = Vec::new();
    for entry in fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        if let Ok(version) = entry.file_name().to_string_lossy().parse()
            && entry.path().is_dir()
        {
            sets.push((version, entry.path()));
        }
    }
    Ok(sets)
}
