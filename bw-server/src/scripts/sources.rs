//! The Lua files of a folder, and noticing that they have changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::watcher::{Scan, Settling, fingerprint, read_text, walk};

/// Each file's text, by its path below the folder, with `/` and without `.lua`.
#[derive(Default)]
pub(crate) struct Sources(pub(super) BTreeMap<String, String>);

impl Sources {
    pub(crate) fn read(folder: &Path) -> Result<Self, String> {
        let named = |path: &Path, error: String| format!("{}: {error}", path.display());
        folder.read_dir().map_err(|error| named(folder, error.to_string()))?;
        let mut sources = Self::default();
        for entry in walk(folder).map_err(|error| named(folder, error))? {
            let path = entry.path();
            let is_lua = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("lua"));
            if is_lua && entry.file_type().is_file() {
                let text = read_text(path).map_err(|error| named(path, error.to_string()))?;
                let name = path.strip_prefix(folder).unwrap_or(path).with_extension("");
                sources.0.insert(name.to_string_lossy().replace('\\', "/"), text);
            }
        }
        Ok(sources)
    }
}

pub(super) struct SourceScanner {
    pub(super) folder: PathBuf,
    pub(super) settling: Settling,
}

impl SourceScanner {
    /// Later scans look for changes from now.
    pub(super) fn read(&mut self) -> Result<Sources, String> {
        self.settling = Settling::settled(fingerprint(&self.folder).unwrap_or(0));
        Sources::read(&self.folder)
    }
}

impl Scan for SourceScanner {
    type Change = Result<Sources, String>;

    const INTERVAL: Duration = Duration::from_millis(400);

    fn scan(&mut self) -> Vec<Self::Change> {
        let is_due = self.settling.note(fingerprint(&self.folder).unwrap_or(0), 1);
        Vec::from_iter(is_due.then(|| Sources::read(&self.folder)))
    }
}

/// Writes one script into the folder, if it compiles.
#[cfg(feature = "admin")]
pub(crate) fn deploy(folder: &Path, name: &str, content: &[u8]) -> Result<(), crate::GameError> {
    use std::io::Write;

    let is_hidden = |part: &str| part.starts_with('.') || !crate::extensions::is_plain_name(part);
    let Some(module) = name.strip_suffix(".lua").filter(|_| !name.split('/').any(is_hidden)) else {
        return Err(format!("{name:?} cannot be the name of a script").into());
    };
    let mut draft = tempfile::Builder::new().prefix(".uploading-").tempfile_in(folder)?;
    draft.write_all(content)?;
    let sources = Sources([(module.into(), read_text(draft.path())?)].into());
    super::Interpreter::new(crate::modules::Module::Scripts)?.load(&sources)?;
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
    // Written anew, it keeps the permissions that the file had.
    Ok(std::fs::write(path, content)?)
}
