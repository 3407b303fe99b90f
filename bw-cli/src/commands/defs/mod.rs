//! `bw defs`: all that needs only the definitions.

mod describe;
mod dictionary;
mod diff;
mod file_names;
mod files;
mod generate;
mod render;
mod scaffold;
mod templates;
mod wording;

use anyhow::Result;
use clap::Subcommand;

use crate::terminal::Output;

/// Describe and compare entity definitions, or generate files from them
#[derive(Subcommand)]
pub(crate) enum Defs {
    Describe(describe::Describe),
    Generate(generate::Generate),
    Render(render::Render),
    Templates(templates::Templates),
    Scaffold(scaffold::Scaffold),
    Diff(diff::Diff),
}

impl Defs {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        match self {
            Self::Describe(command) => command.run(out),
            Self::Generate(command) => command.run(out),
            Self::Render(command) => command.run(out),
            Self::Templates(command) => command.run(out),
            Self::Scaffold(command) => command.run(out),
            Self::Diff(command) => command.run(out),
        }
    }
}
