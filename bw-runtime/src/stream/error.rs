//! Why bytes could not be read or written.

use std::fmt;

use super::{Name, Step};

/// What was wrong with some bytes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// They ended too soon.
    #[error("needs {needed} {}, has {left}", if *.needed == 1 { "byte" } else { "bytes" })]
    Truncated {
        /// The bytes that the value needs, at least.
        needed: usize,
        /// The bytes that were left.
        left: usize,
    },
    /// This many were left over.
    #[error("{} {} left unread", .0, if *.0 == 1 { "byte is" } else { "bytes are" })]
    Unread(usize),
    /// A `UNICODE_STRING` or `WSTRING` is not valid Unicode.
    #[error("the text is not valid Unicode")]
    NotUnicode,
    /// A `PYTHON` value has no bytes.
    #[error("the pickle is empty")]
    EmptyPickle,
    /// An index names no member, field or element.
    #[error("no index {index} among {count}")]
    NoSuchIndex {
        /// The index.
        index: usize,
        /// How many there are.
        count: usize,
    },
    /// A change goes inside a None, or a value that is only ever replaced whole.
    #[error("the change goes inside a value that has no parts")]
    NotAContainer,
    /// A slice ends before it starts, is out of range, is not of an array, or would change the
    /// length of a fixed-size array.
    #[error("the slice does not fit the value")]
    BadSlice,
    /// Compressed bytes are damaged, or inflate to more than they state.
    #[error("the compressed data is damaged")]
    BadCompression,
    /// The value would take more memory than [the reader allows](super::Reader::limit_memory).
    #[error("the value would take more memory than is allowed")]
    TooLarge,
    /// A user's type refused the value, for this reason.
    #[error("{0}")]
    Refused(String),
}

/// The part of a member that an error is about. It displays as `Avatar.inventory[3].label`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Location {
    /// The entity type and its member.
    pub(crate) member: Option<(Name, Name)>,
    pub(crate) path: Vec<Step>,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.member {
            Some((entity, member)) => write!(f, "{entity}.{member}")?,
            None => f.write_str("value")?,
        }
        for step in &self.path {
            write!(f, "{step}")?;
        }
        Ok(())
    }
}

/// Bytes that are not a value of the expected type, with where and why.
///
/// It displays as `Avatar.inventory[3].label at byte 21: needs 5 bytes, has 2`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}: {}", .0.location, self.at_byte(), .0.problem)]
pub struct DecodeError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    problem: Problem,
    location: Location,
    place: Place,
}

/// A reader keeps no offset, so an error holds an address until it meets the whole message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Address(usize),
    Offset(usize),
}

impl DecodeError {
    #[cold]
    pub(crate) fn at(rest: &[u8], problem: Problem) -> Self {
        let place = Place::Address(rest.as_ptr().addr());
        Self(Box::new(Details { problem, location: Location::default(), place }))
    }

    /// What was wrong.
    pub fn problem(&self) -> &Problem {
        &self.0.problem
    }

    /// The entity type whose member was being read.
    pub fn entity(&self) -> Option<&str> {
        self.0.location.member.as_ref().map(|(entity, _)| &**entity)
    }

    /// The method or property that was being read.
    pub fn member(&self) -> Option<&str> {
        self.0.location.member.as_ref().map(|(_, member)| &**member)
    }

    /// The fields and indices that lead from the member to the faulty part.
    pub fn path(&self) -> &[Step] {
        &self.0.location.path
    }

    /// How far into the message the fault lies.
    pub fn offset(&self) -> Option<usize> {
        match self.0.place {
            Place::Offset(offset) => Some(offset),
            Place::Address(_) => None,
        }
    }

    fn at_byte(&self) -> String {
        self.offset().map(|offset| format!(" at byte {offset}")).unwrap_or_default()
    }

    /// Notes that the fault lies in this field or argument.
    #[cold]
    pub(crate) fn in_field(self, name: impl Into<Name>) -> Self {
        self.under(&[Step::Field(name.into())])
    }

    /// Notes that the fault lies in this element.
    #[cold]
    pub(crate) fn in_element(self, index: usize) -> Self {
        self.under(&[Step::Index(index)])
    }

    #[cold]
    pub(crate) fn under(mut self, steps: &[Step]) -> Self {
        self.0.location.path.splice(..0, steps.iter().cloned());
        self
    }

    #[cold]
    pub(crate) fn in_member(mut self, entity: &Name, member: &Name) -> Self {
        self.0.location.member = Some((entity.clone(), member.clone()));
        self
    }

    /// Fixes the offset, if the fault lies in `message`.
    #[cold]
    pub(crate) fn within(mut self, message: &[u8]) -> Self {
        if let Place::Address(address) = self.0.place
            && let Some(offset) = address.checked_sub(message.as_ptr().addr())
            && offset <= message.len()
        {
            self.0.place = Place::Offset(offset);
        }
        self
    }
}

/// A value with more bytes than its place can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{length} bytes are over the limit of {limit}")]
pub struct TooLong {
    /// Its length.
    pub length: usize,
    /// The most that fits.
    pub limit: usize,
}

impl TooLong {
    /// Passes on a length that is within `limit`.
    #[inline]
    pub(crate) fn check(length: usize, limit: usize) -> Result<usize, Self> {
        if length <= limit { Ok(length) } else { Err(Self { length, limit }) }
    }
}
