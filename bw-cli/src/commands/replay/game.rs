//! Prints a replay that a game's client recorded.

use std::path::Path;

use anyhow::{Context, Result};
use bw_runtime::Handler;
use bw_runtime::dynamic::Dynamic;
use bw_runtime::game_replay::{GameReplay, GameReplayFile};
use serde_json::json;

use super::Job;
use super::map::Tracks;
use crate::terminal::Output;

impl Job {
    /// Without definitions, it prints only the header and the results.
    pub(super) fn print_game_replay(&self, path: &Path, out: &mut Output) -> Result<()> {
        let file = GameReplayFile::open(path)?;
        self.print_header(path, &file, out)?;
        let Some(versions) = &self.versions else {
            self.print_results(path, &file, out)?;
            return Ok(file.check_whole()?);
        };
        let schema = versions.schema_for(&file)?;
        self.warn_of_unknown_names(&schema);
        let mut replay = GameReplay::new(schema, file)?;
        replay.world_mut().set_smoothing(|_| None);
        let Some(picture) = &self.map else {
            self.print_events(path, &mut replay, &mut (), out)?;
            return self.print_results(path, replay.file(), out);
        };

        let mut tracks = Tracks::new(replay.file());
        // Whoever asks for a picture does not want a hundred thousand lines on their screen.
        let played = if self.view.printer.json {
            let played = self.print_events(path, &mut replay, &mut tracks, out);
            played.and_then(|()| self.print_results(path, replay.file(), out))
        } else {
            replay.seek(std::time::Duration::MAX, &mut tracks).map_err(Into::into)
        };
        if played.is_ok() || replay.file().check_whole().is_err() {
            let svg = tracks.draw(replay.file())?;
            std::fs::write(picture, svg)
                .with_context(|| format!("cannot write {}", picture.display()))?;
        }
        played
    }

    fn print_events(
        &self,
        path: &Path,
        replay: &mut GameReplay<Dynamic>,
        also: &mut impl Handler<Dynamic>,
        out: &mut Output,
    ) -> Result<()> {
        let mut context = self.context_of(path);
        while replay.is_active() {
            // The file has 32 bits, and further digits would be noise.
            let time: f64 = (replay.next_time().as_secs_f64() as f32).to_string().parse()?;
            context.push(("time", time.into()));
            let step = |printer: &mut dyn Handler<Dynamic>| replay.step(&mut (printer, &mut *also));
            self.view.print_during(out, &context, step)??;
            context.pop();
        }
        Ok(())
    }

    fn print_header(&self, path: &Path, file: &GameReplayFile, out: &mut Output) -> Result<()> {
        let game = file.game().to_string();
        let version = file.version().to_string();
        let metadata = file.metadata();
        let path = path.to_string_lossy();
        if self.view.printer.json {
            return out.json(&json!({
                "event": "header", "game": game, "version": version, "metadata": metadata, "file": path,
            }));
        }
        if self.map.is_some() {
            return out.line(format!("header     {game} {version}  {path}"));
        }
        out.line(format!("header     {game} {version}  {path}  metadata={metadata}"))
    }

    fn print_results(&self, path: &Path, file: &GameReplayFile, out: &mut Output) -> Result<()> {
        let Some(results) = file.results() else { return Ok(()) };
        if self.view.printer.json {
            let path = path.to_string_lossy();
            return out.json(&json!({"event": "results", "results": results, "file": path}));
        }
        out.line(format!("results    {results}"))
    }
}
