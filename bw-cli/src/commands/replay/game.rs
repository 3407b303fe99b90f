//! Prints a replay that a game's client recorded.

use anyhow::Result;
use bw_runtime::dynamic::Dynamic;
use bw_runtime::game_replay::{GameReplay, GameReplayFile};
use serde_json::{Value as Json, json};

use crate::events::Printer;
use crate::terminal::Output;

pub(super) fn print_header(
    file: &GameReplayFile,
    printer: Printer,
    out: &mut Output,
) -> Result<()> {
    let game = file.game().to_string();
    let version = file.version().to_string();
    if printer.json {
        let metadata = file.metadata();
        let header =
            json!({"event": "header", "game": game, "version": version, "metadata": metadata});
        return out.json(&header);
    }
    out.line(format!("header     {game} {version}  metadata={}", file.metadata()))
}

pub(super) fn print_results(
    results: Option<&Json>,
    printer: Printer,
    out: &mut Output,
) -> Result<()> {
    match results {
        None => Ok(()),
        Some(results) if printer.json => out.json(&json!({"event": "results", "results": results})),
        Some(results) => out.line(format!("results    {results}")),
    }
}

pub(super) fn print_events(
    file: GameReplayFile,
    schema: Dynamic,
    printer: Printer,
    out: &mut Output,
) -> Result<()> {
    let mut replay = GameReplay::new(schema, file)?;
    replay.world_mut().set_smoothing(|_| None);
    while replay.is_active() {
        // The file has 32 bits, and further digits would be noise.
        let time: f64 = (replay.next_time().as_secs_f64() as f32).to_string().parse()?;
        let outcome = printer
            .print_during(out, "time", time.into(), |mut handler| replay.step(&mut handler))?;
        outcome?;
    }
    print_results(replay.file().results(), printer, out)
}
