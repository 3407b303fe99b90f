use std::{fmt, io};

use crate::Digest;
use crate::protocol::ProtocolError;

/// Why a replay cannot be read, or read any further. Offsets are in bytes from the file's start.
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text covers its fields")]
pub enum ReplayError {
    /// The source failed.
    Io(io::Error),
    /// The file starts with these bytes, and not with protocol 2.9.0's.
    WrongVersion([u8; 4]),
    /// It was recorded with other definitions.
    WrongDigest { recorded: Digest, ours: Digest },
    /// The block at this offset was not signed with the key, or has been changed since.
    BadSignature { offset: u64 },
    /// It ends too early, after so many whole ticks.
    CutOff { ticks: u32 },
    /// The block at this offset is malformed or over a limit.
    Damaged { offset: u64, what: &'static str },
    /// A record of this tick, counted from 0, cannot be followed.
    BadRecord { tick: u32, error: ProtocolError },
}

impl fmt::Display for ReplayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => write!(f, "cannot read the replay: {error}"),
            Self::WrongVersion(start) => {
                write!(f, "this is no replay of protocol 2.9.0: it starts with {start:02x?}")
            }
            Self::WrongDigest { recorded, ours } => write!(
                f,
                "the replay was recorded with definitions of digest {recorded}, and ours is \
                 {ours}; `bw defs diff OURS THEIRS` shows why"
            ),
            Self::BadSignature { offset: 0 } => {
                f.write_str("the replay was signed with another key, or its header is damaged")
            }
            Self::BadSignature { offset } => {
                write!(f, "the replay's block at byte {offset} does not match its signature")
            }
            Self::CutOff { ticks } => write!(f, "the replay is cut off after {ticks} ticks"),
            Self::Damaged { offset, what } => {
                write!(f, "the replay's block at byte {offset} is damaged: {what}")
            }
            Self::BadRecord { tick, error } => {
                write!(f, "tick {tick} of the replay is damaged: {error}")
            }
        }
    }
}

/// The same as `Display`, because this is what `main` prints for `?`.
impl fmt::Debug for ReplayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ReplayError {}

impl From<io::Error> for ReplayError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
