//! The start of a replay file.

use bstr::BString;

use crate::Digest;
use crate::stream::{DecodeError, Reader};

/// What a replay says of itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The digest of the definitions that it was recorded with.
    pub digest: Digest,
    /// The server's ticks a second. It is never 0.
    pub tick_rate: u8,
    /// When the recording began, in seconds since 1970.
    pub created: u32,
    /// How many ticks it has, unless it was still being recorded. This is not signed.
    pub ticks: Option<u32>,
    /// The keys and values that the server's script gave it.
    pub metadata: Vec<(BString, BString)>,
}

pub(super) fn read_metadata(bytes: &[u8]) -> Result<Vec<(BString, BString)>, DecodeError> {
    let mut reader = Reader::new(bytes);
    let mut pairs = Vec::new();
    while !reader.is_empty() {
        pairs.push((reader.read()?, reader.read()?));
    }
    Ok(pairs)
}
