//! Prints on a thread of its own, so that a stalled terminal or pipe holds up neither the tick nor
//! the end of the program.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crate::terminal::printable;

/// Lines beyond this many bytes are left out, and counted.
const MAX_WAITING: usize = 32 << 20;
/// At the end, a reader that takes nothing for this long is given up on.
const STALL: Duration = Duration::from_secs(1);
const MAX_DRAIN: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) struct LinePrinter {
    lines: Sender<String>,
    counts: Arc<Counts>,
}

#[derive(Default)]
struct Counts {
    /// The memory of the lines that have not been printed.
    waiting: AtomicUsize,
    left_out: AtomicU64,
}

impl LinePrinter {
    pub(super) fn start(sink: impl Write + Send + 'static) -> io::Result<Self> {
        let (lines, queue) = mpsc::channel();
        let counts = Arc::<Counts>::default();
        let shared = counts.clone();
        thread::Builder::new().spawn(move || print(&queue, &shared, BufWriter::new(sink)))?;
        Ok(Self { lines, counts })
    }

    /// Prints exactly one line, whatever the text holds.
    pub(super) fn line(&self, line: String) {
        if self.counts.waiting.load(Relaxed) > MAX_WAITING {
            self.counts.left_out.fetch_add(1, Relaxed);
            return;
        }
        self.counts.waiting.fetch_add(memory_of(&line), Relaxed);
        self.lines.send(line).ok();
    }

    /// Waits while the reader keeps taking lines, and returns whether it has had them all.
    pub(super) fn drain(&self) -> bool {
        let start = Instant::now();
        let mut last_progress = start;
        let mut waiting = self.counts.waiting.load(Relaxed);
        while waiting > 0 && last_progress.elapsed() < STALL && start.elapsed() < MAX_DRAIN {
            thread::sleep(Duration::from_millis(5));
            let before = waiting;
            waiting = self.counts.waiting.load(Relaxed);
            if waiting < before {
                last_progress = Instant::now();
            }
        }
        waiting == 0
    }
}

/// For the log, which writes each message whole.
impl Write for LinePrinter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for line in String::from_utf8_lossy(bytes).lines() {
            self.line(line.into());
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn memory_of(line: &str) -> usize {
    size_of::<String>() + line.len()
}

/// The server's work must go on even if nobody reads of it, so errors are ignored.
fn print(queue: &Receiver<String>, counts: &Counts, mut sink: impl Write) {
    for line in queue {
        writeln!(sink, "{}", printable(&line)).ok();
        let is_last = counts.waiting.load(Relaxed) == memory_of(&line);
        if is_last {
            let left_out = counts.left_out.swap(0, Relaxed);
            if left_out > 0 {
                writeln!(sink, "({left_out} lines were left out: the output is too slow)").ok();
            }
            sink.flush().ok();
        }
        counts.waiting.fetch_sub(memory_of(&line), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn a_stalled_reader_gets_the_first_lines_and_a_count_of_the_rest() {
        let (reader, writer) = io::pipe().unwrap();
        let printer = LinePrinter::start(writer).unwrap();
        for _ in 0..40 {
            printer.line("x".repeat(1 << 20));
        }
        assert!(!printer.drain());
        drop(printer);
        let lines = Vec::from_iter(BufReader::new(reader).lines().map(Result::unwrap));
        assert_eq!(lines.len(), 33);
        assert_eq!(lines[32], "(8 lines were left out: the output is too slow)");
    }
}
