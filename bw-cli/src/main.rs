//! The `bw` command. Each subcommand is a module of [`commands`]; the other modules are shared.

mod arguments;
mod commands;
mod events;
mod input;
mod interrupt;
mod lines;
mod load_test;
mod resources;
mod table;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::terminal::{ClosedPipe, Output};

/// Tools for BigWorld games: entity definitions, messages and servers
#[derive(Parser)]
#[command(name = "bw", version, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
}

/// An outcome that is no error, but that a script should be able to tell from success.
#[derive(Debug, thiserror::Error)]
#[error("exit status {0}")]
struct Exit(u8);

fn main() -> ExitCode {
    let mut out = Output::stdout();
    let outcome = Arguments::parse().command.run(&mut out);
    let Err(error) = outcome.and(out.flush()) else { return ExitCode::SUCCESS };
    match error.downcast_ref() {
        Some(&Exit(status)) => status.into(),
        None if error.is::<ClosedPipe>() => ExitCode::SUCCESS,
        None => {
            terminal::error(format_args!("{error:#}"));
            ExitCode::FAILURE
        }
    }
}
