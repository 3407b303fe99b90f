//! `bw defs diff`.

mod compare;
mod types;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bw_defs::{Definitions, Loader};
use clap::Args;

use self::compare::Differences;
use crate::Exit;
use crate::resources::Rules;
use crate::table::Table;
use crate::terminal::Output;

/// Show which members make two digests differ, and which wire ids moved
#[derive(Args)]
pub(crate) struct Diff {
    /// The resource folder of one version
    old: PathBuf,

    /// The resource folder of the other
    new: PathBuf,

    /// Exit with status 3 if the two differ on the wire
    #[arg(long)]
    exit_code: bool,

    /// A resource folder that lies below both, such as the engine's. Repeat it, highest priority
    /// first
    #[arg(short = 'r', long = "res", value_name = "RES")]
    roots: Vec<PathBuf>,

    #[command(flatten)]
    rules: Rules,

    /// --client-types for NEW, where it has others than OLD
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    new_client_types: Option<Vec<String>>,

    /// --self-streaming for NEW, where it has others than OLD
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    new_self_streaming: Option<Vec<String>>,
}

impl Diff {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let new_rules = Rules {
            client_types: self.new_client_types.clone().or(self.rules.client_types.clone()),
            self_streaming: self.new_self_streaming.clone().or(self.rules.self_streaming.clone()),
            ..self.rules
        };
        let old = self.load(&self.old, &self.rules).context("in OLD")?;
        let new = self.load(&self.new, &new_rules).context("in NEW")?;
        let Differences { causes, moves } = Differences::between(&old, &new);

        if old.digest == new.digest {
            out.line(format_args!("The digests are equal: {}", old.digest))?;
        } else {
            out.line(format_args!("The digests differ: {} -> {}", old.digest, new.digest))?;
        }
        Table::new(["KIND", "NAME", "ORIGIN", "CHANGE"], causes).print(out)?;
        out.line("")?;
        out.line(if moves.is_empty() { "No wire id moved." } else { "Wire ids moved:" })?;
        let is_unexplained = moves.is_empty() && old.digest == new.digest;
        Table::new(["KIND", "NAME", "INDEX", "MESSAGE"], moves).print(out)?;

        if old.fingerprint != new.fingerprint {
            if is_unexplained {
                out.line("")?;
                out.line("The fingerprints differ all the same: check --self-streaming, and the names of components.")?;
            }
            if self.exit_code {
                bail!(Exit(3));
            }
        }
        Ok(())
    }

    fn load(&self, folder: &Path, rules: &Rules) -> Result<Definitions> {
        // With a shared root, a mistyped folder could otherwise pass for a version with no changes.
        ensure!(folder.is_dir(), "{} is not a folder", folder.display());
        rules.load(Loader::new().root(folder).roots(&self.roots))
    }
}
