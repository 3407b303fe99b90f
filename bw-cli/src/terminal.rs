//! All that `bw` prints goes through here, so that other people's text cannot steer the terminal
//! and a closed pipe is no panic.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anyhow::{Result, anyhow};
use serde::Serialize;

/// Whoever read our output has stopped, as `head` does. `main` takes it for success.
#[derive(Debug, thiserror::Error)]
#[error("the output was closed")]
pub(crate) struct ClosedPipe;

/// The most that an output holds back.
pub(crate) const BUFFER: usize = 64 << 10;

/// Standard output, buffered. `main` flushes it; a command that waits must flush it first.
pub(crate) struct Output(BufWriter<Box<dyn Write + Send>>);

impl Output {
    pub(crate) fn stdout() -> Self {
        Self::new(io::stdout())
    }

    /// An output whose bytes [another](Self::pass_on) will print.
    pub(crate) fn new(writer: impl Write + Send + 'static) -> Self {
        Self(BufWriter::with_capacity(BUFFER, Box::new(writer)))
    }

    /// Prints what another output has written.
    pub(crate) fn pass_on(&mut self, bytes: &[u8]) -> Result<()> {
        self.0.write_all(bytes).map_err(output_error)
    }

    /// Prints exactly one line, whatever the text holds.
    pub(crate) fn line(&mut self, text: impl Display) -> Result<()> {
        writeln!(self.0, "{}", printable(&text.to_string())).map_err(output_error)
    }

    /// Prints a line about work that must go on even if nobody reads of it.
    pub(crate) fn report(&mut self, text: impl Display) {
        self.line(text).ok();
    }

    /// Prints a value as one line of JSON.
    pub(crate) fn json(&mut self, value: &impl Serialize) -> Result<()> {
        self.json_text(&serde_json::to_string(value)?)
    }

    /// Prints a value as indented JSON.
    pub(crate) fn pretty_json(&mut self, value: &impl Serialize) -> Result<()> {
        serde_json::to_string_pretty(value)?.lines().try_for_each(|line| self.json_text(line))
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        self.0.flush().map_err(output_error)
    }

    /// JSON itself only asks for the controls below U+0020 to be escaped.
    fn json_text(&mut self, json: &str) -> Result<()> {
        let json = escape(json, |c| format!("\\u{:04x}", u32::from(c)));
        writeln!(self.0, "{json}").map_err(output_error)
    }
}

fn output_error(error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => anyhow!(ClosedPipe),
        _ => anyhow!(error).context("cannot write the output"),
    }
}

/// Prints `error: ...` on standard error.
pub(crate) fn error(message: impl Display) {
    note(format_args!("error: {message}"));
}

/// Prints `warning: ...` on standard error.
pub(crate) fn warning(message: impl Display) {
    note(format_args!("warning: {message}"));
}

/// Prints one line or several on standard error.
pub(crate) fn note(message: impl Display) {
    for line in message.to_string().lines() {
        // If this fails, there is nowhere left to say so.
        writeln!(io::stderr(), "{}", printable(line)).ok();
    }
}

/// The text with line ends, other controls and changes of direction spelt out, as in `\u{1b}`.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    escape(text, |c| c.escape_default().to_string())
}

fn escape(text: &str, spell: impl Fn(char) -> String) -> Cow<'_, str> {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    // The first test is much the quicker, and most text passes it.
    if text.bytes().fold(true, |all, byte| all & (b' '..=b'~').contains(&byte))
        || !text.contains(steers)
    {
        return text.into();
    }
    text.chars().map(|c| if steers(c) { spell(c) } else { c.into() }).collect()
}
