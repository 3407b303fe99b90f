//! What the tests share: generated types, and readers of the original's vectors and recordings.

pub mod json;
pub mod playback;
pub mod recording;
pub mod scene;
pub mod ticks;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bw_runtime::dynamic::{Dynamic, Loader};
use bw_runtime::login::PrivateKey;

/// The arena game.
pub mod arena {
    bw_runtime::bw_entities!("../defs-fixtures/arena/res");
}

/// One entity for each type in the vectors.
pub mod vector_types {
    include!(concat!(env!("OUT_DIR"), "/vector_types.rs"));
}

/// One key for all tests of a process, since making it is slow.
pub static KEY: LazyLock<PrivateKey> = LazyLock::new(PrivateKey::generate);

/// A path below `defs-fixtures`.
pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../defs-fixtures").join(path)
}

/// The arena game, loaded at run time.
pub fn dynamic_arena() -> Dynamic {
    Dynamic::new(Loader::new().root(fixture("arena/res")).load().unwrap())
}

/// What is in one folder of the reference data, or of the folder that `BW_REFERENCE` names.
pub fn list_reference(folder: &str) -> Vec<PathBuf> {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let chosen = std::env::var_os("BW_REFERENCE").map(|root| checkout.join(root));
    let root = chosen.unwrap_or_else(|| fixture("reference"));
    assert!(root.is_dir(), "there is no folder {}", root.display());
    // A user's folder may hold recordings alone, or traces alone.
    let folder =
        [root.join(folder), fixture("reference").join(folder)].into_iter().find(|it| it.is_dir());
    let mut paths: Vec<_> =
        folder.unwrap().read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

#[cfg(doctest)]
#[doc = include_str!(concat!(env!("OUT_DIR"), "/server.md"))]
struct ServerManual;

#[cfg(doctest)]
#[doc = include_str!(concat!(env!("OUT_DIR"), "/server-tools.md"))]
struct ServerToolsManual;
