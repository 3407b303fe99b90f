//! Writing generated files.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::terminal::Output;

/// Writes a file. One that already has this content keeps its time, so that no build is repeated.
pub(super) fn replace(path: &Path, content: &[u8], out: &mut Output) -> Result<()> {
    create_folder_of(path)?;
    if !fs::read(path).is_ok_and(|old| old == content) {
        fs::write(path, content).with_context(|| format!("cannot write {}", path.display()))?;
    }
    out.report(format_args!("wrote {}", path.display()));
    Ok(())
}

/// Writes a file unless something is there, and returns whether it did.
pub(super) fn create(path: &Path, content: &[u8], out: &mut Output) -> Result<bool> {
    create_folder_of(path)?;
    let write = |mut file: File| -> io::Result<()> {
        let written = file.write_all(content);
        if written.is_err() {
            // Half a file would be kept as the user's own by the next run.
            fs::remove_file(path).ok();
        }
        written
    };
    let is_new = match File::create_new(path).and_then(write) {
        Ok(()) => true,
        Err(error) if error.kind() == ErrorKind::AlreadyExists => false,
        Err(error) => return Err(error).context(format!("cannot write {}", path.display())),
    };
    out.report(format_args!("{} {}", if is_new { "wrote" } else { "kept" }, path.display()));
    Ok(is_new)
}

fn create_folder_of(path: &Path) -> Result<()> {
    let Some(folder) = path.parent() else { return Ok(()) };
    fs::create_dir_all(folder).with_context(|| format!("cannot write {}", path.display()))
}
