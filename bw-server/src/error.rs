use std::{fmt, io};

use bw_runtime::login::KeyError;

/// Any error of a game's own.
pub type GameError = Box<dyn std::error::Error + Send + Sync>;

/// Why a server could not start or stop cleanly, or its folder could not be used.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum ServerError {
    /// A setting is wrong. The text says which.
    #[error("{}", .0.trim_end())]
    Config(String),
    /// The system refused something to do with this file or address.
    #[error("{0}: {1}")]
    Io(String, io::Error),
    /// A data folder lacks a file, or has one that cannot be used. The text gives the remedy.
    #[error("{}", .0.trim_end())]
    Folder(String),
    /// The server's key is unreadable.
    #[error("{0}")]
    Key(KeyError),
    /// The accounts or the saves cannot be read or written.
    #[error("storage failed: {0}")]
    Storage(GameError),
    /// The stored saves do not fit the definitions. The report gives the remedy.
    #[error("{0}")]
    Saves(crate::SaveReport),
    /// The game's [`on_start`](crate::Game::on_start) failed.
    #[error("the game did not start: {0}")]
    Game(GameError),
}

impl ServerError {
    pub(crate) fn io(subject: impl fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Io(subject.to_string(), error)
    }
}

/// Shows the message, because this is what `main` prints for `?`.
impl fmt::Debug for ServerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
