//! `bw discover`.

use std::time::Duration;

use anyhow::{Context, Result};
use bw_runtime::discovery::{self, Ending, Finding, MAX_FOUND, Server};
use bw_runtime::{Finder, Value};
use clap::Args;
use serde_json::json;

use crate::arguments::{resolve, seconds};
use crate::terminal::{self, Output};

/// List the servers on the local network
#[derive(Args)]
pub(crate) struct Discover {
    /// Whom to ask: a broadcast address or one machine, with a port unless that is 20018
    #[arg(default_value = "255.255.255.255")]
    target: String,

    /// How long to wait for answers
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    timeout: Duration,

    /// Print each server as a line of JSON
    #[arg(long)]
    json: bool,
}

impl Discover {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let target = resolve(&self.target, discovery::PORT)?;
        let mut finder =
            Finder::start(target, self.timeout).with_context(|| format!("cannot ask {target}"))?;
        let mut has_found = false;
        let ending = loop {
            match finder.wait()? {
                Finding::Found(server) => self.print(server, out)?,
                Finding::Finished(ending) => break ending,
            }
            has_found = true;
        };
        match ending {
            Ending::Flooded => terminal::warning(format_args!("stopped at {MAX_FOUND} answers")),
            _ if has_found => {}
            Ending::TimedOut => terminal::note(format_args!("No server answered at {target}.")),
            Ending::Complete => terminal::note(
                "No server is listed. A LoginApp is listed only with `registerExternalInterface`.",
            ),
        }
        Ok(())
    }

    fn print(&self, Server { address, process }: Server, out: &mut Output) -> Result<()> {
        let version = process.version.map(|part| part.to_string()).join(".");
        if self.json {
            out.json(&json!({
                "address": address,
                "version": version,
                "user": Value::String(process.user),
                "uid": process.uid,
                "pid": process.pid,
            }))?;
        } else {
            out.line(format_args!("{address:<21}  BigWorld {version}  run by {}", process.user))?;
        }
        out.flush()
    }
}
