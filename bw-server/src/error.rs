use std::{fmt, io};

use bw_runtime::login::KeyError;

use crate::GameError;

/// Why a server could not start or stop cleanly, or its folder could not be used.
#[non_exhaustive]
pub enum ServerError {
    /// A setting is wrong. The text says which.
    Config(String),
    /// The system refused something to do with this file or address.
    Io(String, io::Error),
    /// A data folder lacks a file, or has one that cannot be used. The text gives the remedy.
    Folder(String),
    /// The server's key is unreadable.
    Key(KeyError),
    /// The accounts or the saves cannot be read or written.
    Storage(GameError),
    /// The game's [`on_start`](crate::Game::on_start) failed.
    Game(GameError),
}

impl ServerError {
    pub(crate) fn io(subject: impl fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Io(subject.to_string(), error)
    }
}

impl fmt::Display for ServerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Config(what) | Self::Folder(what) => f.write_str(what.trim_end()),
            Self::Io(subject, error) => write!(f, "{subject}: {error}"),
            Self::Key(error) => error.fmt(f),
            Self::Storage(error) => write!(f, "storage failed: {error}"),
            Self::Game(error) => write!(f, "the game did not start: {error}"),
        }
    }
}

/// The same as `Display`, because this is what `main` prints for `?`.
impl fmt::Debug for ServerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ServerError {}
