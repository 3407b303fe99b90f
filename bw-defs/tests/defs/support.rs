//! Where the fixtures are, and the unit tests' small sets of definitions.

use std::fs;
use std::path::{Path, PathBuf};

use bw_defs::{Definitions, Error, Loader};
pub(crate) use testing::*;

#[path = "../../src/testing/mod.rs"]
mod testing;

pub(crate) fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub(crate) fn vectors() -> PathBuf {
    checkout().join("defs-fixtures/reference/vectors")
}

pub(crate) fn read_json(path: &Path) -> serde_json::Value {
    let text = fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_slice(&text).unwrap()
}
