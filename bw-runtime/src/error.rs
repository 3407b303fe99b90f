//! How a session ends, and why a call is refused.

use std::{fmt, io};

use crate::login::LogOnError;
use crate::protocol::ProtocolError;
use crate::stream::TooLong;

/// Why an update could not go on. The handler has had the matching event.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The login failed.
    #[error("could not log on: {0}")]
    LogOn(LogOnError),
    /// The session ended, and neither end asked for that.
    #[error("disconnected: {0}")]
    Disconnected(LogOffReason),
    /// The operating system refused to wait for sockets.
    #[error("could not poll the sockets: {0}")]
    Io(io::Error),
}

/// Shows the message, because this is what `main` prints for `?`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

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
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LogOffReason {
    /// This client logged off, and the server has confirmed that.
    #[error("the client logged off")]
    Requested,
    /// The server logged this client off. It never says why.
    #[error("the server ended the session")]
    ByServer,
    /// The server dropped this client for passing a limit, or for another fault. Its last calls may
    /// not have been run. With a stock server, that is reported as [`Self::ByServer`].
    #[error("the server dropped this client; its log says why")]
    Dropped,
    /// This client logged off, and the server neither acknowledged nor answered that. Its last
    /// calls may not have arrived.
    #[error("the server did not confirm the log-off")]
    Unconfirmed,
    /// The server is heard, but a packet has not got through to it for the
    /// [time-out](crate::Config::timeout). The path may carry less than the [MTU](crate::Config::mtu).
    #[error("a packet does not get through to the server; the path's MTU may be too small")]
    Stalled,
    /// The server has been silent for the [time-out](crate::Config::timeout).
    #[error("the server stopped answering")]
    TimedOut,
    /// The socket failed, or the server closed the stream.
    #[error("the connection closed: {0}")]
    Closed(io::ErrorKind),
    /// The server moved the session to a BaseApp that would not take it.
    #[error("the move to another BaseApp failed: {0}")]
    SwitchFailed(LogOnError),
    /// The server sent something that cannot be followed.
    #[error("protocol error: {0}")]
    Protocol(ProtocolError),
}

impl LogOffReason {
    /// The reason that the body of a `loggedOff` message gives.
    pub(crate) fn by_server(body: &[u8]) -> Self {
        if body == [0] { Self::ByServer } else { Self::Dropped }
    }

    /// Whether it was an ordinary log-off, by either end, and no fault.
    pub fn is_orderly(&self) -> bool {
        matches!(self, Self::Requested | Self::ByServer)
    }
}

/// Why a call or a move was refused. None of it was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// There is no session.
    #[error("there is no session")]
    Offline,
    /// The session is moving to another BaseApp or another player entity.
    #[error("the session is moving to another BaseApp or player")]
    Switching,
    /// The entity has no cell that this client can reach.
    #[error("the entity has no cell in reach")]
    NoCell,
    /// Only the entity's own client may call this method.
    #[error("only the entity's own client may call this method")]
    NotThePlayer,
    /// The entity's type exposes no method with this index.
    #[error("the entity exposes no such method")]
    NoSuchMethod,
    /// The call is over [`Limits::max_call`](crate::Limits::max_call).
    #[error("the call is too long: {0}")]
    TooLong(TooLong),
    /// The link is slow, and with this call more than
    /// [`Limits::max_queue`](crate::Limits::max_queue) bytes would be waiting.
    #[error("the send queue is full")]
    QueueFull,
    /// This client does not control the entity's movement.
    #[error("this client does not control the entity")]
    NotControlled,
    /// The pose is not [possible](crate::Pose::is_possible), or the entity cannot ride that vehicle.
    #[error("the pose or the vehicle is impossible")]
    BadMove,
}
