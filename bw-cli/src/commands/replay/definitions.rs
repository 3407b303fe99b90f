//! Chooses the definitions for each replay, and loads each set once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bw_defs::{Dialect, Loader};
use bw_runtime::dynamic::Dynamic;
use bw_runtime::game_replay::{GameReplayFile, Version};

use crate::resources::Resources;

pub(super) struct Definitions {
    resources: Resources,
    /// It has a folder for each version.
    versions: Option<PathBuf>,
    loaded: HashMap<(Vec<PathBuf>, Option<Dialect>), Dynamic>,
}

impl Definitions {
    pub(super) fn new(resources: Resources, versions: Option<PathBuf>) -> Self {
        Self { resources, versions, loaded: HashMap::new() }
    }

    /// Those for a server's replay, unless none were asked for.
    pub(super) fn for_server(&mut self) -> Result<Option<Dynamic>> {
        if self.versions.is_some() {
            bail!("a server's replay names no version, so give its definitions with -r");
        }
        self.load(self.resources.roots.clone(), self.resources.rules.dialect)
    }

    /// Those for a game's replay, unless none were asked for.
    pub(super) fn for_game(&mut self, file: &GameReplayFile) -> Result<Option<Dynamic>> {
        let dialect = Some(self.resources.rules.dialect.unwrap_or(file.game().dialect().parse()?));
        let Some(folder) = &self.versions else {
            return self.load(self.resources.roots.clone(), dialect);
        };
        let mut sets = sets_in(folder)?;
        let missing = format!(
            "{} has no definitions of {} {}",
            folder.display(),
            file.game(),
            file.version()
        );
        // The set that shares most numbers comes first.
        sets.sort_by(|a, b| b.cmp(a));
        sets.sort_by_key(|(version, _)| !file.version().starts_with(version));
        let Some(digest) = file.digest() else {
            return match sets.into_iter().next() {
                Some((version, root)) if file.version().starts_with(&version) => {
                    self.load(vec![root], dialect)
                }
                _ => bail!("{missing}: add a folder named for that version, with `scripts` in it"),
            };
        };
        for (version, root) in sets {
            match self.load(vec![root], dialect) {
                Ok(Some(schema))
                    if schema.definitions().digest.to_string().eq_ignore_ascii_case(digest) =>
                {
                    return Ok(Some(schema));
                }
                Err(error) if file.version().starts_with(&version) => return Err(error),
                _ => {}
            }
        }
        bail!("{missing}, whose digest is {digest:?}")
    }

    fn load(&mut self, roots: Vec<PathBuf>, dialect: Option<Dialect>) -> Result<Option<Dynamic>> {
        if roots.is_empty() {
            return Ok(None);
        }
        let key = (roots, dialect);
        if !self.loaded.contains_key(&key) {
            let mut loader = Loader::new().roots(&key.0);
            if let Some(dialect) = dialect {
                loader = loader.dialect(dialect);
            }
            let schema = Dynamic::new(self.resources.load_from(loader)?);
            self.loaded.insert(key.clone(), schema);
        }
        Ok(self.loaded.get(&key).cloned())
    }
}

/// The folders that are named for a version.
fn sets_in(folder: &Path) -> Result<Vec<(Version, PathBuf)>> {
    let unreadable = || format!("cannot read {}", folder.display());
    let mut sets = Vec::new();
    for entry in folder.read_dir().with_context(unreadable)? {
        let entry = entry.with_context(unreadable)?;
        if let Ok(version) = entry.file_name().to_string_lossy().parse() {
            sets.push((version, entry.path()));
        }
    }
    Ok(sets)
}
