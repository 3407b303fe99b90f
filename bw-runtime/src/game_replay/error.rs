use std::path::{Path, PathBuf};
use std::{fmt, io};

use super::game::{Game, Version};
use crate::protocol::ProtocolError;

/// Why a game's replay cannot be read, or read further.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum GameReplayError {
    /// The file cannot be read.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// It does not start as a game's replay does.
    #[error("this is no replay of Warships, Korabli, Tanks or Warplanes")]
    NotAReplay,
    /// The container is damaged. The text says how.
    #[error("the replay is damaged: {0}")]
    Damaged(&'static str),
    /// The file is longer than [`MAX_FILE`](super::MAX_FILE), or its packets than
    /// [`MAX_PACKETS`](super::MAX_PACKETS).
    #[error("the replay is over the limit of {} MiB", .0 >> 20)]
    TooLong(usize),
    /// The packets end early. All before that have been played.
    #[error("the replay is cut off or damaged after {packets} packets")]
    CutOff {
        /// How many could be read.
        packets: usize,
    },
    /// The definitions are not those of the game's version, so the events so far may have had wrong
    /// names.
    #[error(
        "the definitions do not match this replay, which needs those of {game} {version}: {cause}"
    )]
    Mismatch {
        /// The replay's game.
        game: Game,
        /// Its version.
        version: Version,
        /// What showed it.
        cause: String,
    },
    /// The folder of versions has no definitions for this replay.
    #[error(
        "{} has no definitions of {game} {version}: add a folder named for that version, with `scripts` in it",
        .folder.display()
    )]
    NoDefinitions {
        /// The folder.
        folder: PathBuf,
        /// The replay's game.
        game: Game,
        /// Its version.
        version: Version,
    },
    /// The definitions cannot be read. The text says why.
    #[error("{0}")]
    BadDefinitions(String),
    /// A packet cannot be followed, whatever the definitions.
    #[error("packet {packet} cannot be followed: {error}")]
    BadPacket {
        /// Its place in the file, from 0.
        packet: usize,
        /// What is wrong with it.
        error: ProtocolError,
    },
}

impl GameReplayError {
    pub(super) fn unreadable(path: &Path, cause: impl fmt::Display) -> Self {
        Self::BadDefinitions(format!("cannot read {}: {cause}", path.display()))
    }
}

/// Shows the message, because this is what `main` prints for `?`.
impl fmt::Debug for GameReplayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
