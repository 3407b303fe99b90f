//! `bw probe`.

use std::io::ErrorKind;
use std::time::Duration;

use anyhow::{Result, anyhow};
use bw_runtime::login::DEFAULT_PORT;
use bw_runtime::{Prober, Value};
use clap::Args;

use crate::arguments::{resolve, seconds};
use crate::terminal::Output;

/// Ask a server for its name, its owner and its number of logins
#[derive(Args)]
pub(crate) struct Probe {
    /// The LoginApp's host, with a port unless that is 20013
    address: String,

    /// How long to wait for the answer
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,

    /// Print the answer as a JSON object
    #[arg(long)]
    json: bool,
}

impl Probe {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let address = resolve(&self.address, DEFAULT_PORT)?;
        let reply = Prober::start(address, self.timeout).and_then(Prober::wait);
        let reply = reply.map_err(|error| match error.kind() {
            ErrorKind::TimedOut => {
                anyhow!("{address} did not answer; a stock LoginApp does only with `allowProbe`")
            }
            _ => anyhow!(error).context(format!("cannot probe {address}")),
        })?;
        let mut pairs = reply.0.into_iter();
        if self.json {
            let fields = pairs.map(|(key, value)| (key.to_string().into(), Value::String(value)));
            return out.json(&Value::Dict(fields.collect()));
        }
        pairs.try_for_each(|(key, value)| out.line(format_args!("{key}: {value}")))
    }
}
