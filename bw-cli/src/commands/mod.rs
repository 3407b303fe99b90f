//! One module for each subcommand: its arguments as a struct, with a `run` method.

mod decode;
mod defs;

use anyhow::Result;
use clap::Subcommand;

use crate::terminal::Output;

#[derive(Subcommand)]
pub(crate) enum Command {
    #[command(subcommand)]
    Defs(defs::Defs),
    Decode(decode::Decode),
}

impl Command {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        match self {
            Self::Defs(command) => command.run(out),
            Self::Decode(command) => command.run(out),
        }
    }
}
