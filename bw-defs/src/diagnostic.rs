//! Errors and warnings that point into a file.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, mem};

use crate::source::Source;

/// Characters of a long line shown on each side of the place.
const MAX_EXCERPT_SIDE: usize = 80;

/// Why a set of definitions was refused.
///
/// It holds every independent mistake that was found, and displays them all. Its accessors are
/// about the first; [`split`](Diagnostic::split) gives each by itself.
pub type Error = Diagnostic;

/// Something that loads, but may not be what its author meant or what a server makes of it.
pub type Warning = Diagnostic;

/// The file, offset and message of a diagnostic.
pub(crate) type Identity = (Option<Arc<str>>, Option<usize>, String);

/// A message and the place that it is about.
///
/// It displays as plain text in the look of rustc's messages, without the first `error:`.
///
/// ```
/// let error = bw_defs::Loader::new()
///     .files([("scripts/entities.xml", "<root>\n  <Ghost/>\n</root>")])
///     .load()
///     .unwrap_err();
///
/// assert_eq!(error.line(), Some(2));
/// assert!(error.to_string().starts_with(
///     "cannot find `scripts/entity_defs/Ghost.def`
///  --> scripts/entities.xml:2:3
///   |
/// 2 |   <Ghost/>
///   |   ^^^^^^^^"
/// ));
/// ```
#[derive(Clone)]
pub struct Diagnostic {
    message: String,
    source: Option<Arc<Source>>,
    offset: Option<usize>,
    help: Vec<String>,
    depends_on_dialect: bool,
    is_fatal: bool,
    /// The errors that were found after this one. None of them holds further ones.
    later_errors: Vec<Self>,
}

impl Diagnostic {
    /// The cause, on one line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The file at fault, beginning with its root as that was given.
    pub fn file(&self) -> Option<&Path> {
        self.source.as_ref().map(|source| source.path.as_path())
    }

    /// The line, from 1. Packed files have none.
    pub fn line(&self) -> Option<usize> {
        self.source.as_ref()?.line(self.offset?)
    }

    /// The column, in characters from 1.
    pub fn column(&self) -> Option<usize> {
        let (before, _) = self.source.as_ref()?.split_line(self.offset?)?;
        Some(String::from_utf8_lossy(before).chars().count() + 1)
    }

    /// Hints on what to do about it.
    pub fn help(&self) -> &[String] {
        &self.help
    }

    /// Each mistake by itself, in the order found. There is at least one.
    ///
    /// ```
    /// let error = bw_defs::Loader::new()
    ///     .files([("scripts/entities.xml", "<root>\n<Ghost/>\n<Wraith/>\n</root>")])
    ///     .load()
    ///     .unwrap_err();
    /// let lines: Vec<_> = error.split().iter().map(|error| error.line()).collect();
    /// assert_eq!(lines, [Some(2), Some(3)]);
    /// ```
    pub fn split(mut self) -> Vec<Self> {
        let mut all = mem::take(&mut self.later_errors);
        all.insert(0, self);
        all
    }

    /// Adds an error that was found after those that it holds.
    pub(crate) fn push(&mut self, error: Self) {
        self.later_errors.append(&mut error.split());
    }

    pub(crate) fn count(&self) -> usize {
        1 + self.later_errors.len()
    }

    pub(crate) fn new(message: impl AsRef<str>) -> Self {
        Self {
            message: spell_invisible(&printable(message.as_ref())),
            source: None,
            offset: None,
            help: Vec::new(),
            depends_on_dialect: false,
            is_fatal: false,
            later_errors: Vec::new(),
        }
    }

    pub(crate) fn in_file(source: &Arc<Source>, message: impl AsRef<str>) -> Self {
        Self { source: Some(source.clone()), ..Self::new(message) }
    }

    pub(crate) fn at(source: &Arc<Source>, offset: usize, message: impl AsRef<str>) -> Self {
        Self { offset: Some(offset), ..Self::in_file(source, message) }
    }

    pub(crate) fn with_help(mut self, help: impl AsRef<str>) -> Self {
        self.help.push(printable(help.as_ref()));
        self
    }

    /// Marks a rule that not every dialect has, so that the loader tries the others for a hint.
    pub(crate) fn by_dialect(self) -> Self {
        Self { depends_on_dialect: true, ..self }
    }

    pub(crate) fn depends_on_dialect(&self) -> bool {
        self.depends_on_dialect || self.later_errors.iter().any(Self::depends_on_dialect)
    }

    /// Marks a limit on the work of a load, after which nothing more may be read.
    pub(crate) fn fatal(self) -> Self {
        Self { is_fatal: true, ..self }
    }

    pub(crate) fn is_fatal(&self) -> bool {
        self.is_fatal
    }

    /// Equal for two reports of the same thing.
    pub(crate) fn identity(&self) -> Identity {
        (self.source.as_ref().map(|source| source.name.clone()), self.offset, self.message.clone())
    }

    /// The line to show, and the carets to put under it.
    fn excerpt(&self) -> Option<(String, String)> {
        let (before, after) = self.source.as_ref()?.split_line(self.offset?)?;
        let shown = |bytes| printable(&String::from_utf8_lossy(bytes).replace('\t', "    "));
        let before = shown(before);
        let after = shown(after.trim_ascii_end());

        let skipped = before.chars().count().saturating_sub(MAX_EXCERPT_SIDE);
        let mut line = String::from(if skipped > 0 { "..." } else { "" });
        line.extend(before.chars().skip(skipped));
        let indent = " ".repeat(line.chars().count());

        let kept: String = after.chars().take(MAX_EXCERPT_SIDE).collect();
        let token = match kept.find(if kept.starts_with('<') { '>' } else { '<' }) {
            Some(end) if kept.starts_with('<') => &kept[..=end],
            Some(end) => &kept[..end],
            None => &kept,
        };
        let carets = indent + &"^".repeat(token.trim_end().chars().count().max(1));
        Some((line + &kept + if kept.len() < after.len() { "..." } else { "" }, carets))
    }
}

/// Replaces what could steer a terminal, or what rustc refuses in a literal.
pub(crate) fn printable(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    text.replace(['\t', '\r', '\n'], " ").replace(steers, "\u{FFFD}")
}

/// A no-break space pasted into a name would otherwise make a message that looks wrong itself.
fn spell_invisible(text: &str) -> String {
    let mut spelt = String::new();
    for c in text.chars() {
        if c != ' ' && c.is_whitespace() || matches!(c, '\u{200B}'..='\u{200F}' | '\u{FEFF}') {
            spelt.extend(c.escape_unicode());
        } else {
            spelt.push(c);
        }
    }
    spelt
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        let number = self.line().map(|line| line.to_string()).unwrap_or_default();
        let gutter = " ".repeat(number.len().max(1));
        if let Some(file) = self.file() {
            write!(f, "\n{gutter}--> {}", printable(&file.to_string_lossy()))?;
        }
        if let Some(column) = self.column()
            && let Some((line, carets)) = self.excerpt()
        {
            write!(f, ":{number}:{column}\n{gutter} |\n{number} | {line}\n{gutter} | {carets}")?;
        }
        for help in &self.help {
            write!(f, "\n{gutter} = help: {help}")?;
        }
        for error in &self.later_errors {
            write!(f, "\n\nerror: {error}")?;
        }
        Ok(())
    }
}

/// Shows the message, so that `unwrap` and a `main` that returns the error stay readable.
impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostic {}
