//! The answer for source that only running would explain.

use std::fmt;

use crate::Error;
use crate::source::Source;

/// Why the source gives no sure answer.
pub(crate) struct Undecidable(pub(super) String);

impl Undecidable {
    pub(super) fn at(source: &Source, offset: usize, cause: impl fmt::Display) -> Self {
        Self(format!("{cause} ({})", source.origin(offset)))
    }
}

impl From<Error> for Undecidable {
    fn from(error: Error) -> Self {
        Self(error.message().to_owned())
    }
}

impl fmt::Display for Undecidable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
