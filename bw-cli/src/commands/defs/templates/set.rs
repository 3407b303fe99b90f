//! A folder of templates, held in memory.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use minijinja::{Error, ErrorKind};
use walkdir::{DirEntry, WalkDir};

use super::Shipped;
use crate::input;

/// Each file's content, by its path below the folder with `/` between the parts.
#[derive(Clone)]
pub(crate) struct TemplateSet(Arc<BTreeMap<String, Vec<u8>>>);

impl TemplateSet {
    /// The user's folder if there is one, and otherwise a set that is built in.
    pub(crate) fn choose(folder: Option<&Path>, shipped: Shipped, out: &Path) -> Result<Self> {
        if let Some(folder) = folder {
            return Self::read(folder, out);
        }
        let files = shipped.files().into_iter().map(|(name, text)| (name.into(), text.into()));
        Ok(Self(Arc::new(files.collect())))
    }

    /// Reads all of `folder` but hidden files and, if it lies inside, the output folder.
    fn read(folder: &Path, out: &Path) -> Result<Self> {
        ensure!(folder.is_dir(), "there is no template folder {}", folder.display());
        let out = out.canonicalize().ok();
        let is_wanted = |entry: &DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            entry.depth() == 0 || !is_hidden && entry.path().canonicalize().ok() != out
        };
        let mut files = BTreeMap::new();
        for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_wanted) {
            let entry = entry?;
            if entry.file_type().is_file() {
                let unreadable = || format!("cannot read {}", entry.path().display());
                let name = entry.path().strip_prefix(folder)?.to_str().with_context(unreadable)?;
                let content = fs::read(entry.path()).with_context(unreadable)?;
                files.insert(name.replace(std::path::MAIN_SEPARATOR, "/"), content);
            }
        }
        let set = Self(Arc::new(files));
        ensure!(
            set.outputs().any(|(name, _)| output_name(name).is_some()),
            "{} has no template: their names end in .j2, .jinja or .jinja2",
            folder.display()
        );
        Ok(set)
    }

    /// The files that are rendered or copied. `_name` is only for others to include, but
    /// `__init__.py` is a file like any other.
    pub(super) fn outputs(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let is_private = |part: &str| part.starts_with('_') && !part.starts_with("__");
        let files = self.0.iter().map(|(name, content)| (&**name, &**content));
        files.filter(move |(name, _)| !name.split('/').any(is_private))
    }

    /// The text of a template, if the set has it.
    pub(super) fn source(&self, name: &str) -> Result<Option<String>, Error> {
        let text = self.0.get(name).map(|bytes| io::read_to_string(input::text(&bytes[..])));
        text.transpose().map_err(|error| {
            Error::new(ErrorKind::InvalidOperation, format!("cannot read {name}: {error}"))
        })
    }
}

/// The path that a template is rendered to, or `None` for a file that is no template.
pub(super) fn output_name(name: &str) -> Option<&str> {
    [".j2", ".jinja", ".jinja2"].into_iter().find_map(|suffix| name.strip_suffix(suffix))
}
