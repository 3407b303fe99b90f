//! The interface to saves.

use crate::GameError;

/// The account of saves that belong to the server. No login has an empty name.
pub(crate) const SERVER_ACCOUNT: &str = "";

/// Keeps saves. It runs on a thread of its own, so it may be slow.
pub trait Storage: Send {
    /// All the saves of an account. Those of the server itself have the empty name.
    fn load(&mut self, account: &str) -> Result<Vec<Save>, GameError>;

    /// Writes all of these or none, and returns when they would survive a crash. Stored properties
    /// that a save does not mention must be kept. After an error it is tried again.
    fn store(&mut self, saves: &[Save]) -> Result<(), GameError>;
}

/// The `Persistent` properties of one entity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Save {
    /// Whose it is.
    pub account: String,
    /// What the game calls it.
    pub name: String,
    /// The entity's type.
    pub kind: String,
    /// The properties, in any order.
    pub properties: Vec<SavedProperty>,
}

/// One property in a [`Save`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedProperty {
    /// Its name in the definitions.
    pub name: String,
    /// Its type, in as much detail as decides the meaning of its bytes.
    pub layout: String,
    /// Its value, as it would be on the wire.
    pub bytes: Vec<u8>,
}

/// Tells one save from another. Later saves have greater ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SaveId(u64);

impl SaveId {
    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}
