//! Why a replay cannot be played.

use std::{fmt, io};

use crate::Digest;
use crate::protocol::ProtocolError;

/// Why a replay cannot be read, or read any further. Offsets are in bytes from the file's start.
#[derive(thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text covers its fields")]
pub enum ReplayError {
    /// The source failed.
    #[error("cannot read the replay: {0}")]
    Io(io::Error),
    /// The file starts with these bytes, and not with protocol 2.9.0's.
    #[error("this is no replay of protocol 2.9.0: it starts with {0:02x?}")]
    WrongVersion([u8; 4]),
    /// It was recorded with other definitions.
    #[error(
        "the replay was recorded with definitions of digest {recorded}, and ours is {ours}; \
         `bw defs diff OURS THEIRS` shows why"
    )]
    WrongDigest { recorded: Digest, ours: Digest },
    /// The block at this offset was not signed with the key, or has been changed since.
    #[error(fmt = describe_bad_signature)]
    BadSignature { offset: u64 },
    /// It ends too early, after so many whole ticks.
    #[error("the replay is cut off after {ticks} ticks")]
    CutOff { ticks: u32 },
    /// The block at this offset is malformed or over a limit.
    #[error("the replay's block at byte {offset} is damaged: {what}")]
    Damaged { offset: u64, what: &'static str },
    /// A record of this tick, counted from 0, cannot be followed.
    #[error("tick {tick} of the replay is damaged: {error}")]
    BadRecord { tick: u32, error: ProtocolError },
}

fn describe_bad_signature(offset: &u64, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if *offset == 0 {
        f.write_str("the replay was signed with another key, or its header is damaged")
    } else {
        write!(f, "the replay's block at byte {offset} does not match its signature")
    }
}

/// Shows the message, because this is what `main` prints for `?`.
impl fmt::Debug for ReplayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<io::Error> for ReplayError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
