//! Prints on a thread of its own, so that a stalled terminal or pipe cannot hold up the tick.

use std::io;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use crate::terminal::Output;

const MOST_WAITING: usize = 8192;

pub(super) struct Journal {
    lines: SyncSender<String>,
    left_out: u64,
}

impl Journal {
    /// The thread ends when the journal has been dropped and all is printed.
    pub(super) fn start() -> io::Result<(Self, JoinHandle<()>)> {
        let (lines, waiting) = sync_channel(MOST_WAITING);
        let printer = thread::Builder::new().spawn(move || {
            let mut out = Output::stdout();
            while let Ok(first) = waiting.recv() {
                [first].into_iter().chain(waiting.try_iter()).for_each(|line| out.report(line));
                out.flush().ok();
            }
        })?;
        Ok((Self { lines, left_out: 0 }, printer))
    }

    pub(super) fn write(&mut self, line: String) {
        let notice = || format!("({} lines were left out: the output is too slow)", self.left_out);
        if self.left_out > 0 && self.lines.try_send(notice()).is_ok() {
            self.left_out = 0;
        }
        self.left_out += u64::from(self.lines.try_send(line).is_err());
    }
}
