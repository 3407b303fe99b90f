//! How a session ends, and why a call is refused.

use std::{fmt, io};

use crate::login::LogOnError;
use crate::protocol::ProtocolError;
use crate::stream::TooLong;

/// Why an update could not go on. The handler has had the matching event.
#[non_exhaustive]
pub enum Error {
    /// The login failed.
    LogOn(LogOnError),
    /// The session ended, and neither end asked for that.
    Disconnected(LogOffReason),
    /// The operating system refused to wait for sockets.
    Io(io::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LogOn(error) => write!(f, "could not log on: {error}"),
            Self::Disconnected(reason) => write!(f, "disconnected: {reason}"),
            Self::Io(error) => write!(f, "could not poll the sockets: {error}"),
        }
    }
}

/// The same as `Display`, because this is what `main` prints for `?`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<LogOnError> for Error {
    fn from(error: LogOnError) -> Self {
        Self::LogOn(error)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// Why a session ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LogOffReason {
    /// This client logged off, and the server has confirmed that.
    Requested,
    /// The server logged this client off. It never says why.
    ByServer,
    /// The server dropped this client for passing a limit, or for another fault. Its last calls may
    /// not have been run. A stock server does not tell this from [`Self::ByServer`].
    Dropped,
    /// This client logged off, and the server neither acknowledged nor answered that. Its last
    /// calls may not have arrived.
    Unconfirmed,
    /// The server is heard, but a packet has not got through to it for the
    /// [time-out](crate::Config::timeout). The path may carry less than the [MTU](crate::Config::mtu).
    Stalled,
    /// The server has been silent for the [time-out](crate::Config::timeout).
    TimedOut,
    /// The socket failed, or the server closed the stream.
    Closed(io::ErrorKind),
    /// The server moved the session to a BaseApp that would not take it.
    SwitchFailed(LogOnError),
    /// The server sent something that cannot be followed.
    Protocol(ProtocolError),
}

impl LogOffReason {
    /// The reason that the body of a `loggedOff` message gives.
    pub(crate) fn by_server(body: &[u8]) -> Self {
        if body == [0] { Self::ByServer } else { Self::Dropped }
    }

    /// Whether one of the ends chose it.
    pub fn is_orderly(&self) -> bool {
        matches!(self, Self::Requested | Self::ByServer)
    }
}

impl fmt::Display for LogOffReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Requested => f.write_str("the client logged off"),
            Self::ByServer => f.write_str("the server ended the session"),
            Self::Dropped => f.write_str("the server dropped this client; its log says why"),
            Self::Unconfirmed => f.write_str("the server did not confirm the log-off"),
            Self::Stalled => f.write_str(
                "a packet does not get through to the server; the path's MTU may be too small",
            ),
            Self::TimedOut => f.write_str("the server stopped answering"),
            Self::Closed(kind) => write!(f, "the connection closed: {kind}"),
            Self::SwitchFailed(error) => write!(f, "the move to another BaseApp failed: {error}"),
            Self::Protocol(error) => write!(f, "protocol error: {error}"),
        }
    }
}

/// Why a call or a move was refused. None of it was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SendError {
    /// There is no session.
    Offline,
    /// The session is moving to another BaseApp or another player entity.
    Switching,
    /// The entity has no cell that this client can reach.
    NoCell,
    /// Only the entity's own client may call this method.
    NotThePlayer,
    /// The entity's type exposes no method with this index.
    NoSuchMethod,
    /// The call is over [`Limits::max_call`](crate::Limits::max_call).
    TooLong(TooLong),
    /// The link has fallen behind by [`Limits::max_queue`](crate::Limits::max_queue).
    QueueFull,
    /// This client does not control the entity's movement.
    NotControlled,
    /// The pose is not [possible](crate::Pose::is_possible), or the entity cannot ride that vehicle.
    BadMove,
}

impl fmt::Display for SendError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Offline => "there is no session",
            Self::Switching => "the session is moving to another BaseApp or player",
            Self::NoCell => "the entity has no cell in reach",
            Self::NotThePlayer => "only the entity's own client may call this method",
            Self::NoSuchMethod => "the entity exposes no such method",
            Self::TooLong(error) => return write!(f, "the call is too long: {error}"),
            Self::QueueFull => "the send queue is full",
            Self::NotControlled => "this client does not control the entity",
            Self::BadMove => "the pose or the vehicle is impossible",
        })
    }
}

impl std::error::Error for SendError {}
