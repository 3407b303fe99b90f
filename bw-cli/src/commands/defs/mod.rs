//! `bw defs`: all that needs only the definitions.

mod describe;
mod dictionary;
mod diff;
mod render;
mod scaffold;
mod wording;

use anyhow::Result;
use clap::Subcommand;

use crate::terminal::Output;

/// Describe and compare entity definitions, or generate files from them
#[derive(Subcommand)]
pub(crate) enum Defs {
    Describe(describe::Describe),
    Render(render::Render),
    Scaffold(scaffold::Scaffold),
    Diff(diff::Diff),
}

impl Defs {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        match self {
            Self::Describe(command) => command.run(out),
            Self::Render(command) => command.run(out),
            Self::Scaffold(command) => command.run(out),
            Self::Diff(command) => command.run(out),
        }
    }
}
