//! One module for each subcommand: its arguments as a struct, with a `run` method.

mod account;
mod backup;
mod bots;
mod connect;
mod decode;
mod defs;
mod discover;
mod probe;
mod replay;
mod report;
mod saves;
mod serve;
mod sniff;

use anyhow::Result;
use clap::Subcommand;

use crate::terminal::Output;

#[derive(Subcommand)]
pub(crate) enum Command {
    #[command(subcommand)]
    Defs(defs::Defs),
    Decode(decode::Decode),
    Connect(connect::Connect),
    Discover(discover::Discover),
    Probe(probe::Probe),
    Bots(bots::Bots),
    Report(report::Report),
    Serve(serve::Serve),
    Account(account::Account),
    Saves(saves::Saves),
    Backup(backup::Backup),
    Replay(replay::PrintReplay),
    Sniff(sniff::Sniff),
}

impl Command {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        match self {
            Self::Defs(command) => command.run(out),
            Self::Decode(command) => command.run(out),
            Self::Connect(command) => command.run(out),
            Self::Discover(command) => command.run(out),
            Self::Probe(command) => command.run(out),
            Self::Bots(command) => command.run(out),
            Self::Report(command) => command.run(out),
            Self::Serve(command) => command.run(),
            Self::Account(command) => command.run(out),
            Self::Saves(command) => command.run(out),
            Self::Backup(command) => command.run(out),
            Self::Replay(command) => command.run(out),
            Self::Sniff(command) => command.run(out),
        }
    }
}
