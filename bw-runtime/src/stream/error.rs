use std::error::Error;
use std::fmt;

use super::{Name, Step};

/// What was wrong with some bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Problem {
    /// They ended too soon.
    Truncated {
        /// The bytes that the value needs, at least.
        needed: usize,
        /// The bytes that were left.
        left: usize,
    },
    /// This many were left over.
    Unread(usize),
    /// A `UNICODE_STRING` or `WSTRING` is not valid Unicode.
    NotUnicode,
    /// A `PYTHON` value has no bytes.
    EmptyPickle,
    /// An index names no member, field or element.
    NoSuchIndex {
        /// The index.
        index: usize,
        /// How many there are.
        count: usize,
    },
    /// A change goes inside a None, or a value that is only ever replaced whole.
    NotAContainer,
    /// A slice is backwards, out of range, of something that is no array, or changes a fixed size.
    BadSlice,
    /// Compressed bytes are damaged, or inflate to more than they state.
    BadCompression,
    /// The value would take more memory than [the reader allows](super::Reader::limit_memory).
    TooLarge,
    /// A user's type refused the value, for this reason.
    Refused(String),
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truncated { needed: 1, left } => write!(f, "needs 1 byte, has {left}"),
            Self::Truncated { needed, left } => write!(f, "needs {needed} bytes, has {left}"),
            Self::Unread(1) => f.write_str("1 byte is left unread"),
            Self::Unread(count) => write!(f, "{count} bytes are left unread"),
            Self::NotUnicode => f.write_str("the text is not valid Unicode"),
            Self::EmptyPickle => f.write_str("the pickle is empty"),
            Self::NoSuchIndex { index, count } => write!(f, "no index {index} among {count}"),
            Self::NotAContainer => f.write_str("the change goes inside a value that has no parts"),
            Self::BadSlice => f.write_str("the slice does not fit the value"),
            Self::BadCompression => f.write_str("the compressed data is damaged"),
            Self::TooLarge => f.write_str("the value would take more memory than is allowed"),
            Self::Refused(reason) => f.write_str(reason),
        }
    }
}

/// Bytes that are not a value of the expected type, with where and why.
///
/// It displays as `Avatar.inventory[3].label at byte 21: needs 5 bytes, has 2`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DecodeError(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    problem: Problem,
    member: Option<(Name, Name)>,
    path: Vec<Step>,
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
        Self(Box::new(Details { problem, member: None, path: Vec::new(), place }))
    }

    /// What was wrong.
    pub fn problem(&self) -> &Problem {
        &self.0.problem
    }

    /// The entity type whose member was being read.
    pub fn entity(&self) -> Option<&str> {
        self.0.member.as_ref().map(|(entity, _)| &**entity)
    }

    /// The method or property that was being read.
    pub fn member(&self) -> Option<&str> {
        self.0.member.as_ref().map(|(_, member)| &**member)
    }

    /// The way from the member down to the faulty part.
    pub fn path(&self) -> &[Step] {
        &self.0.path
    }

    /// How far into the message the fault lies.
    pub fn offset(&self) -> Option<usize> {
        match self.0.place {
            Place::Offset(offset) => Some(offset),
            Place::Address(_) => None,
        }
    }

    /// Notes that the fault lies in this field or argument.
    #[cold]
    pub fn in_field(self, name: impl Into<Name>) -> Self {
        self.under(&[Step::Field(name.into())])
    }

    /// Notes that the fault lies in this element.
    #[cold]
    pub fn in_element(self, index: usize) -> Self {
        self.under(&[Step::Index(index)])
    }

    #[cold]
    pub(crate) fn under(mut self, steps: &[Step]) -> Self {
        self.0.path.splice(..0, steps.iter().cloned());
        self
    }

    #[cold]
    pub(crate) fn in_member(mut self, entity: &Name, member: &Name) -> Self {
        self.0.member = Some((entity.clone(), member.clone()));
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

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.member {
            Some((entity, member)) => write!(f, "{entity}.{member}")?,
            None => f.write_str("value")?,
        }
        self.0.path.iter().try_for_each(|step| write!(f, "{step}"))?;
        if let Some(offset) = self.offset() {
            write!(f, " at byte {offset}")?;
        }
        write!(f, ": {}", self.0.problem)
    }
}

impl Error for DecodeError {}

/// A value with more bytes than its place can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLong {
    /// Its length.
    pub length: usize,
    /// The most that fits.
    pub limit: usize,
}

impl TooLong {
    /// Passes on a length that is within `limit`.
    #[inline]
    pub fn check(length: usize, limit: usize) -> Result<usize, Self> {
        if length <= limit { Ok(length) } else { Err(Self { length, limit }) }
    }
}

impl fmt::Display for TooLong {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes are over the limit of {}", self.length, self.limit)
    }
}

impl Error for TooLong {}
