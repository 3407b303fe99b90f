use std::io;

/// Why a client is gone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Departure {
    /// It logged off, or closed its stream.
    #[error("logged off")]
    LoggedOff,
    /// It was silent for the time-out.
    #[error("timed out")]
    TimedOut,
    /// Its stream was reset, or failed in this way.
    #[error("lost its connection: {0}")]
    Lost(io::ErrorKind),
    /// It was heard, but a packet did not get through to it for the time-out. Its path may carry
    /// less than the [MTU](crate::Config::mtu).
    #[error("a packet did not get through; the path's MTU may be too small")]
    Stalled,
    /// Its account has logged in again, and the new session takes over.
    #[error("logged in again")]
    Replaced,
    /// The game [disconnected](crate::World::disconnect) it, or destroyed its player.
    #[error("dismissed by the game")]
    Dismissed,
    /// It did not take what it was sent fast enough.
    #[error("fell too far behind")]
    TooSlow,
    /// It sent more than its limits allow, or made the server send more.
    #[error("sent too much")]
    Flooding,
    /// It sent something that no client sends. The text says what.
    #[error("broke the protocol: {0}")]
    Broken(String),
    /// The game failed or panicked while handling it. The text says how.
    #[error("the game failed: {}", .0.escape_debug())]
    GameFailed(String),
    /// The server is stopping.
    #[error("the server is stopping")]
    Shutdown,
}

impl Departure {
    /// Whether the client, the game or the operator chose it.
    pub fn is_orderly(&self) -> bool {
        matches!(self, Self::LoggedOff | Self::Replaced | Self::Dismissed | Self::Shutdown)
    }
}
