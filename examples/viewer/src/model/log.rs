//! The latest events, as lines of printable text.

use std::collections::VecDeque;
use std::fmt::{self, Display};

use super::printable;

const MAX_LINES: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tone {
    Speech,
    Combat,
    Notice,
    Detail,
    Trouble,
}

pub(crate) struct Line {
    /// In seconds of client time.
    pub(crate) time: f64,
    pub(crate) tone: Tone,
    /// Who spoke and a colon, or nothing.
    pub(crate) speaker: String,
    pub(crate) text: String,
}

impl Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.speaker, self.text)
    }
}

#[derive(Default)]
pub(crate) struct Log {
    lines: VecDeque<Line>,
    total: usize,
    /// The time that new lines get.
    pub(super) now: f64,
}

impl Log {
    pub(crate) fn add(&mut self, tone: Tone, text: impl Display) {
        self.push(tone, String::new(), &text.to_string());
    }

    pub(super) fn add_speech(&mut self, speaker: &str, text: &str) {
        self.push(Tone::Speech, printable(speaker) + ": ", text);
    }

    /// How many lines there have ever been.
    pub(crate) fn total(&self) -> usize {
        self.total
    }

    /// The lines that are still kept, of those after the first `total`.
    pub(crate) fn since(&self, total: usize) -> impl DoubleEndedIterator<Item = &Line> {
        self.lines.range(self.lines.len().saturating_sub(self.total - total)..)
    }

    fn push(&mut self, tone: Tone, speaker: String, text: &str) {
        if self.lines.len() == MAX_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back(Line { time: self.now, tone, speaker, text: printable(text) });
        self.total += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_the_latest_lines() {
        let mut log = Log::default();
        for number in 0..700 {
            log.add(Tone::Detail, number);
        }
        assert_eq!(log.since(0).count(), MAX_LINES);
        assert_eq!(Vec::from_iter(log.since(698).map(Line::to_string)), ["698", "699"]);
    }
}
