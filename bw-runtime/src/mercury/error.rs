use std::error::Error;
use std::fmt;

/// Why the rest of a bundle cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BundleError {
    /// The length of a message with this id is not known.
    UnknownMessage(u8),
    /// The message with this id runs past the end of the bundle.
    Truncated(u8),
    /// A request's offset is not the start of a later message.
    BadRequestOffset,
}

impl fmt::Display for BundleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownMessage(id) => write!(f, "message {id} is unknown"),
            Self::Truncated(id) => write!(f, "message {id} is cut short"),
            Self::BadRequestOffset => f.write_str("a request's offset points at no message"),
        }
    }
}

impl Error for BundleError {}

/// Why a link cannot go on without losing reliable messages.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkError {
    /// A bundle is longer than this limit.
    BundleTooLong(usize),
    /// A reliable packet does not continue the bundle in progress.
    BadFragment,
    /// A stream does not start with BigWorld's greeting, or a frame is malformed.
    BadFrame,
    /// The peer closed the stream.
    Closed,
    /// The peer sends WebSocket pings faster than it takes their answers.
    TooManyPings,
    /// The WebSocket handshake failed, for this reason.
    Handshake(String),
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BundleTooLong(limit) => write!(f, "a bundle is over the limit of {limit} bytes"),
            Self::BadFragment => f.write_str("a fragment does not belong to its bundle"),
            Self::BadFrame => f.write_str("the stream does not hold BigWorld's frames"),
            Self::Closed => f.write_str("the peer closed the connection"),
            Self::TooManyPings => f.write_str("the peer pings faster than it reads"),
            Self::Handshake(reason) => {
                write!(f, "the WebSocket handshake failed: {}", reason.escape_debug())
            }
        }
    }
}

impl Error for LinkError {}
