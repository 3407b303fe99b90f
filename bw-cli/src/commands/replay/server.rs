//! Prints a replay that a server recorded.

use std::path::Path;

use anyhow::{Result, bail};
use bw_runtime::Value;
use bw_runtime::replay::{Header, Replay, ReplayFile, ReplayKey};

use super::Job;
use crate::events::Record;
use crate::terminal::{self, Output};

impl Job {
    /// Without definitions, it prints only the header.
    pub(super) fn print_server_replay(&self, path: &Path, out: &mut Output) -> Result<()> {
        if self.map.is_some() {
            bail!("--map draws the replays of games, and this is a server's");
        }
        let key = self.public_key.as_ref().map(ReplayKey::from_file).transpose()?;
        let file = ReplayFile::open(path, key)?;
        let mut context = self.context_of(path);
        self.view.print(out, describe(file.header()), &context)?;
        if self.versions.is_none() {
            return Ok(());
        }
        if self.resources.roots.is_empty() {
            bail!("a server's replay names no version, so give its definitions with -r");
        }
        let schema = self.server_schema.get_or_init(|| self.resources.schema());
        let schema = schema.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))?;
        self.warn_of_unknown_names(schema);
        let mut replay = Replay::new(schema.clone(), file)?;
        replay.world_mut().set_smoothing(|_| None);
        replay.set_move_repeats(None);

        while replay.is_active() {
            context.push(("tick", replay.position().into()));
            self.view.print_during(out, &context, |mut handler| replay.step(&mut handler))??;
            context.pop();
        }
        out.flush()?;
        if !self.names_files {
            let checked = if self.public_key.is_some() { "all verified" } else { "not verified" };
            terminal::note(format_args!("{} ticks, {checked}", replay.position()));
        }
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
