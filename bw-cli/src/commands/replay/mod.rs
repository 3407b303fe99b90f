//! `bw replay`.

mod definitions;
mod game;
mod server;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bw_runtime::game_replay::{GameReplayFile, MAGIC};
use clap::Args;

use self::definitions::Definitions;
use crate::events::Printer;
use crate::resources::Resources;
use crate::terminal::{self, ClosedPipe, Output};

/// Print all that happens in replay files, of a server or of Warships, Korabli, Tanks or Warplanes
///
/// With neither --res nor --versions, it prints only each file's header and results.
#[derive(Args)]
#[command(mut_arg("roots", |roots| roots.required(false)))]
pub(crate) struct PrintReplay {
    /// The replays
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// A game's definitions, in a folder for each version, named like 15_4_0 or 0.9.13
    #[arg(long, value_name = "DIR", conflicts_with = "roots")]
    versions: Option<PathBuf>,

    /// The key to check the signatures of a server's replay with
    #[arg(long, value_name = "FILE")]
    public_key: Option<PathBuf>,

    #[command(flatten)]
    printer: Printer,

    #[command(flatten)]
    resources: Resources,
}

impl PrintReplay {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let Self { files, versions, public_key, printer, resources } = self;
        let mut definitions = Definitions::new(resources, versions);
        let mut failures = 0;
        for path in &files {
            let printed = print(path, public_key.as_deref(), &mut definitions, printer, out);
            match printed.with_context(|| path.display().to_string()) {
                Ok(()) => {}
                Err(error) if files.len() == 1 || error.is::<ClosedPipe>() => return Err(error),
                Err(error) => {
                    out.flush()?;
                    terminal::error(format_args!("{error:#}"));
                    failures += 1;
                }
            }
        }
        ensure!(failures == 0, "{failures} of {} files failed", files.len());
        Ok(())
    }
}

fn print(
    path: &Path,
    public_key: Option<&Path>,
    definitions: &mut Definitions,
    printer: Printer,
    out: &mut Output,
) -> Result<()> {
    if !is_game_replay(path)? {
        return server::print(path, public_key, definitions, printer, out);
    }
    ensure!(public_key.is_none(), "a game's replay has no signatures to check");
    let file = GameReplayFile::open(path)?;
    game::print_header(&file, printer, out)?;
    match definitions.for_game(&file)? {
        Some(schema) => game::print_events(file, schema, printer, out),
        None => {
            game::print_results(file.results(), printer, out)?;
            Ok(file.check_whole()?)
        }
    }
}

/// A pipe can be read only once, so it is taken for a server's replay, which is read as a stream.
fn is_game_replay(path: &Path) -> Result<bool> {
    if !path.metadata()?.is_file() {
        return Ok(false);
    }
    let mut start = Vec::new();
    File::open(path)?.take(MAGIC.len() as u64).read_to_end(&mut start)?;
    Ok(start == MAGIC)
}
