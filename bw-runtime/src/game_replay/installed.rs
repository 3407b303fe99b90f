//! The definitions of an installed Tanks, which keeps them in zip packages.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use bw_defs::{Loader, limits};
use zip::ZipArchive;
use zip::result::ZipResult;

use super::error::GameReplayError;
use super::game::Version;

/// Adds a resource folder to a loader. It may also be an installed Tanks, or that game's `res`, and
/// then the definitions in its packages are added too.
///
/// ```no_run
/// use bw_runtime::dynamic::{Dialect, Loader};
/// use bw_runtime::game_replay::add_root;
///
/// let loader = add_root(Loader::new(), "C:/Games/World_of_Tanks_EU")?;
/// let definitions = loader.dialect(Dialect::Tanks).load()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn add_root(loader: Loader, folder: impl AsRef<Path>) -> Result<Loader, GameReplayError> {
    let Some(res) = packaged_res(folder.as_ref()) else { return Ok(loader.root(folder.as_ref())) };
    let packages = res.join("packages");
    let entries = fs::read_dir(&packages).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.map_err(|error| GameReplayError::unreadable(&packages, error))?;
    entries.sort_by_key(fs::DirEntry::file_name);

    let mut files = Files { contents: Vec::new(), room: limits::EXPANDED_SET_BYTES };
    for path in entries.iter().map(fs::DirEntry::path) {
        if path.extension().is_some_and(|extension| extension == "pkg") {
            files.read_package(&path).map_err(|error| GameReplayError::unreadable(&path, error))?;
        }
    }
    // The game too looks in its packages first.
    Ok(loader.files(files.contents).root(res))
}

/// The version of the game that is installed in `folder`, if one is.
pub(super) fn version_in(folder: &Path) -> Option<Version> {
    let text = fs::read(packaged_res(folder)?.parent()?.join("version.xml")).ok()?;
    Version::find(String::from_utf8_lossy(&text).split_once("<version>")?.1)
}

fn packaged_res(folder: &Path) -> Option<PathBuf> {
    let candidates = [folder.join("res"), folder.into()];
    candidates.into_iter().find(|res| res.join("packages/scripts.pkg").is_file())
}

struct Files {
    contents: Vec<(String, Vec<u8>)>,
    /// How many more bytes may be unpacked.
    room: usize,
}

impl Files {
    fn read_package(&mut self, path: &Path) -> ZipResult<()> {
        let mut archive = ZipArchive::new(BufReader::new(File::open(path)?))?;
        for index in 0..archive.len() {
            let Some(name) = archive.name_for_index(index).transpose()? else { continue };
            if !is_definition(&name) {
                continue;
            }
            let name = name.into_owned();
            let mut bytes = Vec::new();
            archive.by_index(index)?.take(self.room as u64 + 1).read_to_end(&mut bytes)?;
            let Some(room) = self.room.checked_sub(bytes.len()) else {
                let limit = limits::EXPANDED_SET_BYTES >> 20;
                let message = format!("the definitions pass the limit of {limit} MiB");
                return Err(std::io::Error::other(message).into());
            };
            self.room = room;
            self.contents.push((name, bytes));
        }
        Ok(())
    }
}

fn is_definition(name: &str) -> bool {
    let lists = ["scripts/entities.xml", "scripts/components.xml", "/alias.xml", "/extension.xml"];
    name.ends_with(".def") || lists.iter().any(|list| name.ends_with(list))
}
