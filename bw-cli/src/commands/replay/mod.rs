//! `bw replay`.

mod batch;
mod game;
mod map;
mod server;
mod view;

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, ensure};
use bw_runtime::Value;
use bw_runtime::dynamic::Dynamic;
use bw_runtime::game_replay::{MAGIC, Versions};
use clap::Args;

use self::view::View;
use crate::resources::Resources;
use crate::terminal::{self, Output};

/// Print all that happens in replay files, of a server or of Warships, Korabli, Tanks or Warplanes
///
/// With neither --res nor --versions, it prints only each file's header and results. A game's
/// replay is read by that game's dialect.
#[derive(Args)]
#[command(mut_arg("roots", |roots| roots.required(false)))]
pub(crate) struct PrintReplay {
    /// The replays
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// A game's definitions, in a folder for each version, named like 15_4_0 or 0.9.13; or the folder of
    /// an installed Tanks
    #[arg(long, value_name = "DIR", conflicts_with = "roots")]
    versions: Option<PathBuf>,

    /// The key to check the signatures of a server's replay with
    #[arg(long, value_name = "FILE")]
    public_key: Option<PathBuf>,

    /// Draw each vehicle's track in this SVG file. Events are then printed only with --json
    #[arg(long, value_name = "OUT.svg")]
    map: Option<PathBuf>,

    #[command(flatten)]
    view: View,

    #[command(flatten)]
    resources: Resources,
}

/// What is to be done with each file.
struct Job {
    view: View,
    resources: Resources,
    /// `None` if no definitions were given.
    versions: Option<Versions>,
    server_schema: OnceLock<Result<Dynamic>>,
    public_key: Option<PathBuf>,
    map: Option<PathBuf>,
    /// Whether there are several, so that each event says which it is from.
    names_files: bool,
    warned_of: Mutex<HashSet<String>>,
}

impl PrintReplay {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let Self { files, versions, public_key, map, view, resources } = self;
        let versions = match versions {
            Some(folder) => Some(Versions::new(folder)),
            None if resources.roots.is_empty() => None,
            None => Some(Versions::one_set(&resources.roots)),
        };
        if let Some(map) = &map {
            ensure!(files.len() == 1, "--map draws one match, so give one file");
            ensure!(versions.is_some(), "--map needs the definitions: give --versions or -r");
            let is_svg = map.extension().is_some_and(|it| it.eq_ignore_ascii_case("svg"));
            // `--map *.wowsreplay` must not write over a match.
            ensure!(is_svg, "the file for --map must end in .svg, and {} does not", map.display());
        }
        let job = Job {
            view,
            versions: versions.map(|versions| versions.with_options(resources.options())),
            resources,
            server_schema: OnceLock::new(),
            public_key,
            map,
            names_files: files.len() > 1,
            warned_of: Mutex::default(),
        };
        match &files[..] {
            [path] => job.print(path, out),
            _ => batch::print_each(&files, out, |path, out| job.print(path, out)),
        }
    }
}

impl Job {
    fn print(&self, path: &Path, out: &mut Output) -> Result<()> {
        let mut print = || {
            if !is_game_replay(path)? {
                return self.print_server_replay(path, out);
            }
            ensure!(self.public_key.is_none(), "a game's replay has no signatures to check");
            self.print_game_replay(path, out)
        };
        print().with_context(|| path.display().to_string())
    }

    /// What each event of this file says of where it is from.
    fn context_of(&self, path: &Path) -> Vec<(&'static str, Value)> {
        if self.names_files {
            vec![("file", path.display().to_string().into())]
        } else {
            Vec::new()
        }
    }

    fn warn_of_unknown_names(&self, schema: &Dynamic) {
        let mut warned_of = self.warned_of.lock().unwrap_or_else(PoisonError::into_inner);
        for name in self.view.unknown_names(schema) {
            if warned_of.insert(name.into()) {
                terminal::warning(format_args!("the definitions have no type or member {name:?}"));
            }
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
