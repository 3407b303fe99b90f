//! `bw backup`.

use std::path::PathBuf;

use anyhow::Result;
use bw_server::Backend;
use clap::Args;

use super::serve::DEFAULT_DATA;
use crate::terminal::Output;

/// Copy the keys, accounts and saves of a server, which may be running
///
/// The copy is a data folder itself. To restore it, stop the server, move its folder aside, and
/// copy the backup into that place.
#[derive(Args)]
pub(crate) struct Backup {
    /// The folder to make. It must not exist yet
    destination: PathBuf,

    /// The server's folder
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA)]
    data: PathBuf,
}

impl Backup {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        Backend::back_up(&self.data, &self.destination)?;
        out.line(format_args!(
            "backed up {} to {}",
            self.data.display(),
            self.destination.display()
        ))
    }
}
