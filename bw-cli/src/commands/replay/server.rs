//! Prints a replay that a server recorded.

use std::path::Path;

use anyhow::Result;
use bw_runtime::Value;
use bw_runtime::replay::{Header, Replay, ReplayFile, ReplayKey};

use super::definitions::Definitions;
use crate::events::{Printer, Record};
use crate::terminal::{self, Output};

/// Without definitions, it prints only the header.
pub(super) fn print(
    path: &Path,
    public_key: Option<&Path>,
    definitions: &mut Definitions,
    printer: Printer,
    out: &mut Output,
) -> Result<()> {
    let key = public_key.map(ReplayKey::from_file).transpose()?;
    let file = ReplayFile::open(path, key)?;
    printer.print(out, describe(file.header()))?;
    let Some(schema) = definitions.for_server()? else { return Ok(()) };
    let mut replay = Replay::new(schema, file)?;
    replay.world_mut().set_smoothing(|_| None);
    replay.set_move_repeats(None);

    while replay.is_active() {
        let tick = replay.position();
        let outcome = printer
            .print_during(out, "tick", tick.into(), |mut handler| replay.step(&mut handler))?;
        outcome?;
    }
    out.flush()?;
    let checked = if public_key.is_some() { "all verified" } else { "not verified" };
    terminal::note(format_args!("{} ticks, {checked}", replay.position()));
    Ok(())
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
