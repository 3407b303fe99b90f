//! The steps of a path into a value.

use std::fmt;
use std::ops::Range;

use super::Name;

/// One step into a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// To an element.
    Index(usize),
    /// To a field or an argument, by its name in the definitions.
    Field(Name),
    /// To the elements that a slice put in. It is empty if elements were only removed.
    Slice(Range<usize>),
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Field(name) => write!(f, ".{name}"),
            Self::Slice(range) => write!(f, "[{range:?}]"),
        }
    }
}
