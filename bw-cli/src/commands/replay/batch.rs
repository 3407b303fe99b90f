//! Reads many files on all cores, and prints them in the order in which they were given.

use std::collections::VecDeque;
use std::io::{self, IsTerminal, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};

use crate::terminal::{self, BUFFER, Output};

/// How much a file may have printed before its turn has come. Then its thread waits.
const MAX_AHEAD: usize = 24 << 20;
/// How often a log is told of the progress.
const LOG_INTERVAL: Duration = Duration::from_secs(5);

/// Runs `print` for each file. One that fails is named, and the others are still read.
pub(super) fn print_each(
    files: &[PathBuf],
    out: &mut Output,
    print: impl Fn(&Path, &mut Output) -> Result<()> + Sync,
) -> Result<()> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let mut progress = Progress::new(files.len());
    let mut failures = 0;
    thread::scope(|scope| {
        let print = &print;
        let mut started = files.iter().map(|path| {
            let (sender, chunks) = sync_channel(MAX_AHEAD / BUFFER);
            let worker = scope.spawn(move || {
                let mut own = Output::new(Chunks(sender));
                print(path, &mut own).and(own.flush())
            });
            (chunks, worker)
        });
        let mut running = VecDeque::from_iter(started.by_ref().take(threads + 1));
        while let Some((chunks, worker)) = running.pop_front() {
            for chunk in chunks {
                out.pass_on(&chunk)?;
            }
            out.flush()?;
            if let Err(error) =
                worker.join().unwrap_or_else(|_| Err(anyhow!("reading it panicked")))
            {
                progress.clear();
                terminal::error(format_args!("{error:#}"));
                failures += 1;
            }
            running.extend(started.next());
            progress.advance();
        }
        anyhow::Ok(())
    })?;
    ensure!(failures == 0, "{failures} of {} files failed", files.len());
    Ok(())
}

struct Chunks(SyncSender<Vec<u8>>);

impl Write for Chunks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.into()).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Counts files on standard error.
struct Progress {
    done: usize,
    total: usize,
    /// Whether one line can be written again and again, with no events in between.
    is_in_place: bool,
    last_shown: Instant,
}

impl Progress {
    fn new(total: usize) -> Self {
        let is_in_place = io::stderr().is_terminal() && !io::stdout().is_terminal();
        Self { done: 0, total, is_in_place, last_shown: Instant::now() }
    }

    fn advance(&mut self) {
        self.done += 1;
        let line = format!("read {} of {} files", self.done, self.total);
        if self.done == self.total
            || (!self.is_in_place && self.last_shown.elapsed() >= LOG_INTERVAL)
        {
            self.clear();
            terminal::note(line);
            self.last_shown = Instant::now();
        } else if self.is_in_place {
            write!(io::stderr(), "\r{line}").ok();
        }
    }

    fn clear(&self) {
        if self.is_in_place {
            write!(io::stderr(), "\r{:40}\r", "").ok();
        }
    }
}
