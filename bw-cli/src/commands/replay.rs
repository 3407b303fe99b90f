//! `bw replay`.

use std::path::PathBuf;

use anyhow::Result;
use bw_runtime::replay::{Header, Replay, ReplayFile, ReplayKey};
use bw_runtime::{Value, from_fn};
use clap::Args;

use crate::events::{Printer, Record};
use crate::resources::Resources;
use crate::terminal::{self, Output};

/// Print all that happens in a replay file that a server recorded
#[derive(Args)]
pub(crate) struct PrintReplay {
    /// The replay
    file: PathBuf,

    /// The key to check its signatures with
    #[arg(long, value_name = "FILE")]
    public_key: Option<PathBuf>,

    #[command(flatten)]
    printer: Printer,

    #[command(flatten)]
    resources: Resources,
}

impl PrintReplay {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let key = self.public_key.as_ref().map(ReplayKey::from_file).transpose()?;
        let file = ReplayFile::open(&self.file, key)?;
        self.printer.print(out, describe(file.header()))?;
        let mut replay = Replay::new(self.resources.schema()?, file)?;
        replay.world_mut().set_smoothing(|_| None);
        replay.set_move_repeats(None);

        while replay.is_active() {
            let tick = replay.position();
            let mut printed = Ok(());
            let outcome = replay.step(&mut from_fn(|world, id, event| {
                if printed.is_ok()
                    && let Some(record) = self.printer.record(world, id, event)
                {
                    printed = self.printer.print(out, record.at("tick", tick));
                }
            }));
            printed?;
            outcome?;
        }
        out.flush()?;
        let checked = if self.public_key.is_some() { "all verified" } else { "not verified" };
        terminal::note(format_args!("{} ticks, {checked}", replay.position()));
        Ok(())
    }
}

fn describe(header: &Header) -> Record {
    let pairs = header.metadata.iter();
    let pairs = pairs.map(|(key, value)| (key.to_string().into(), Value::String(value.clone())));
    Record::new("header")
        .with("digest", header.digest.to_string())
        .with("tick_rate", header.tick_rate)
        .with("created", header.created)
        .with("ticks", header.ticks.map_or(Value::None, Value::from))
        .with("metadata", Value::Dict(pairs.collect()))
}
