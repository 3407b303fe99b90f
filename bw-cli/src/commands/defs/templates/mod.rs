//! Folders of Jinja templates, and `bw defs templates`.

mod rendering;
mod set;
mod shipped;

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

pub(super) use self::rendering::{PerEntity, Renderer};
pub(super) use self::set::TemplateSet;
pub(super) use self::shipped::Shipped;
use super::files;
use crate::terminal::Output;

/// Copy a set of built-in templates to a folder, to change them
///
/// Give the folder to `generate` or `render` as --template. A file that exists is never changed.
#[derive(Args)]
pub(crate) struct Templates {
    /// Which set
    set: Shipped,

    /// The folder to write to
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,
}

impl Templates {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        for (name, text) in self.set.files() {
            files::create(&self.out.join(name), text.as_bytes(), out)?;
        }
        Ok(())
    }
}
