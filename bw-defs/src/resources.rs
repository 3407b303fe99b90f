//! Finds files in an ordered list of resource roots.
//!
//! Look-ups go through folder listings, so that letter case means the same on every file system and
//! no name in a definition file leads out of a root.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::source::Source;
use crate::{Error, limits, sort};

#[derive(Clone, Debug)]
pub(crate) enum Root {
    Folder(PathBuf),
    /// Contents by path below the root.
    Memory(BTreeMap<String, Vec<u8>>),
}

impl Root {
    fn path(&self, name: &str) -> PathBuf {
        match self {
            Self::Folder(folder) => folder.join(name),
            Self::Memory(_) => name.into(),
        }
    }

    /// The names in a folder, which is empty or ends in `/`.
    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        match self {
            Self::Folder(_) => match fs::read_dir(self.path(folder)) {
                Ok(entries) => {
                    entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
                }
                Err(error) if is_absence(&error) => Ok(Vec::new()),
                Err(error) => Err(error),
            },
            Self::Memory(files) => Ok(files
                .range(folder.to_owned()..)
                .map_while(|(name, _)| name.strip_prefix(folder)?.split('/').next())
                .map(str::to_owned)
                .collect()),
        }
    }

    /// The size of a regular file.
    fn size(&self, name: &str) -> io::Result<Option<u64>> {
        match self {
            Self::Folder(_) => {
                fs::metadata(self.path(name)).map(|file| file.is_file().then_some(file.len()))
            }
            Self::Memory(files) => Ok(files.get(name).map(|bytes| bytes.len() as u64)),
        }
    }

    fn read(&self, name: &str) -> io::Result<Cow<'_, [u8]>> {
        match self {
            Self::Folder(_) => fs::read(self.path(name)).map(Cow::Owned),
            Self::Memory(files) => Ok(files.get(name).ok_or(ErrorKind::NotFound)?.into()),
        }
    }
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    Error::new(format!("cannot read `{}`: {error}", path.display()))
}

/// A file that exists.
pub(crate) struct Found {
    /// The position of its root, from 0.
    pub(crate) root: usize,
    /// Its path below the root, spelt as it is there.
    pub(crate) name: String,
    pub(crate) size: u64,
    /// Whether that spelling is the one that was asked for.
    pub(crate) is_exact: bool,
}

/// The names in one folder, by their lower-case form.
type Listing = HashMap<String, Vec<String>>;

pub(crate) struct Resources<'a> {
    roots: &'a [Root],
    listings: HashMap<(usize, String), Listing>,
    /// The files on disk that the result depends on.
    pub(crate) used: Vec<PathBuf>,
}

impl<'a> Resources<'a> {
    pub(crate) fn new(roots: &'a [Root]) -> Result<Self, Error> {
        if roots.is_empty() {
            return Err(Error::new("no resource folder was given"));
        }
        for root in roots {
            let Root::Folder(folder) = root else { continue };
            if !fs::metadata(folder).map_err(|error| unreadable(folder, &error))?.is_dir() {
                return Err(Error::new(format!("`{}` is not a folder", folder.display()))
                    .with_help(
                        "give the folder that holds `scripts`; an archive must be unpacked first",
                    ));
            }
        }
        Ok(Self { roots, listings: HashMap::new(), used: Vec::new() })
    }

    /// The folders searched, for a message.
    pub(crate) fn describe_roots(&self) -> String {
        let names = self.roots.iter().map(|root| match root {
            Root::Folder(folder) => format!("`{}`", folder.display()),
            Root::Memory(_) => "the files given in memory".to_owned(),
        });
        names.collect::<Vec<_>>().join(", ")
    }

    /// Every file of this name in any letter case, best first: the exact spelling, which is all that a
    /// stock server sees, comes before any other, and then the order of the roots decides.
    pub(crate) fn find_all(&mut self, name: &str) -> Result<Vec<Found>, Error> {
        let Some(parts) = resolve_dots(name) else { return Ok(Vec::new()) };
        let exact = parts.join("/");
        let mut found = Vec::new();
        for (number, root) in self.roots.iter().enumerate() {
            for name in self.spellings(number, &parts)? {
                let size =
                    root.size(&name).map_err(|error| unreadable(&root.path(&name), &error))?;
                let is_exact = name == exact;
                if let Some(size) = size {
                    found.push(Found { root: number, name, size, is_exact });
                }
            }
        }
        sort::by_rank(&mut found, |file| if file.is_exact { 0 } else { 1 });
        Ok(found)
    }

    /// The file to read under this name. One of no bytes counts as absent.
    pub(crate) fn find(&mut self, name: &str) -> Result<Option<Found>, Error> {
        let mut files = self.find_all(name)?;
        // Filling an empty file changes the result, so it is a dependency too.
        for empty in files.extract_if(.., |file| file.size == 0) {
            self.depend_on(&empty);
        }
        if let [first, second, ..] = &files[..]
            && !first.is_exact
            && first.root == second.root
        {
            let first = self.path(first);
            let second = self.path(second);
            return Err(Error::new(format!(
                "`{name}` could be either `{}` or `{}`",
                first.display(),
                second.display()
            ))
            .with_help("remove one, or give it the exact name"));
        }
        Ok(files.into_iter().next())
    }

    /// Whether any root has a file or folder of this name.
    pub(crate) fn has_entry(&mut self, name: &str) -> Result<bool, Error> {
        let parts: Vec<_> = name.split('/').collect();
        for root in 0..self.roots.len() {
            if !self.spellings(root, &parts)?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The names at the top of all roots, sorted.
    pub(crate) fn top_names(&mut self) -> Result<BTreeSet<String>, Error> {
        let mut names = BTreeSet::new();
        for root in 0..self.roots.len() {
            names.extend(self.listing(root, "")?.values().flatten().cloned());
        }
        Ok(names)
    }

    pub(crate) fn read(&mut self, file: &Found) -> Result<Source, Error> {
        let path = self.path(file);
        if file.size > limits::FILE_BYTES as u64 {
            let limit = limits::FILE_BYTES >> 20;
            return Err(Error::new(format!(
                "`{}` is larger than the limit of {limit} MiB",
                path.display()
            )));
        }
        self.depend_on(file);
        let bytes =
            self.roots[file.root].read(&file.name).map_err(|error| unreadable(&path, &error))?;
        Ok(Source::new(path, &file.name, &bytes))
    }

    pub(crate) fn depend_on(&mut self, file: &Found) {
        if let Root::Folder(_) = self.roots[file.root] {
            self.used.push(self.path(file));
        }
    }

    fn path(&self, file: &Found) -> PathBuf {
        self.roots[file.root].path(&file.name)
    }

    /// The paths in one root that equal `parts` but for letter case, sorted.
    fn spellings(&mut self, root: usize, parts: &[&str]) -> Result<Vec<String>, Error> {
        let mut paths = vec![String::new()];
        for part in parts {
            let mut longer = Vec::new();
            for mut folder in paths {
                if !folder.is_empty() {
                    folder.push('/');
                }
                let names = self.listing(root, &folder)?.get(&part.to_lowercase());
                longer.extend(names.into_iter().flatten().map(|name| format!("{folder}{name}")));
            }
            paths = longer;
        }
        Ok(paths)
    }

    fn listing(&mut self, number: usize, folder: &str) -> Result<&Listing, Error> {
        let key = (number, folder.to_owned());
        if !self.listings.contains_key(&key) {
            let root = &self.roots[number];
            let mut names =
                root.list(folder).map_err(|error| unreadable(&root.path(folder), &error))?;
            names.sort();
            names.dedup();
            let mut listing = Listing::new();
            for name in names {
                listing.entry(name.to_lowercase()).or_default().push(name);
            }
            self.listings.insert(key.clone(), listing);
        }
        Ok(&self.listings[&key])
    }
}

/// The parts of a path without `.` and `..`, or `None` if it leaves the root.
fn resolve_dots(name: &str) -> Option<Vec<&str>> {
    let mut parts = Vec::new();
    for part in name.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => parts.truncate(parts.len().checked_sub(1)?),
            _ => parts.push(part),
        }
    }
    Some(parts)
}
