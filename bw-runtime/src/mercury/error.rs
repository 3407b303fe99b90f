/// Why the rest of a bundle cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BundleError {
    /// The length of a message with this id is not known.
    #[error("message {0} is unknown")]
    UnknownMessage(u8),
    /// The message with this id runs past the end of the bundle.
    #[error("message {0} is cut short")]
    Truncated(u8),
    /// A request's offset is not the start of a later message.
    #[error("a request's offset points at no message")]
    BadRequestOffset,
}

/// Why a link cannot go on without losing reliable messages.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LinkError {
    /// A bundle is longer than this limit.
    #[error("a bundle is over the limit of {0} bytes")]
    BundleTooLong(usize),
    /// A reliable packet does not continue the bundle in progress.
    #[error("a fragment does not belong to its bundle")]
    BadFragment,
    /// A stream does not start with BigWorld's greeting, or a frame is malformed.
    #[error("the stream does not hold BigWorld's frames")]
    BadFrame,
    /// The peer closed the stream.
    #[error("the peer closed the connection")]
    Closed,
    /// The peer sends WebSocket pings faster than it takes their answers.
    #[error("the peer pings faster than it reads")]
    TooManyPings,
    /// The WebSocket handshake failed, for this reason.
    #[error("the WebSocket handshake failed: {}", .0.escape_debug())]
    Handshake(String),
}
