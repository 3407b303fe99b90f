//! The interface to saves.

use std::collections::BTreeMap;
use std::path::Path;

use crate::GameError;

/// The account of saves that belong to the server. No login has an empty name.
pub(crate) const SERVER_ACCOUNT: &str = "";

/// Keeps saves. It runs on a thread of its own, so it may be slow.
///
/// The first two methods are enough to load and save entities.
pub trait Storage: Send {
    /// All the saves of an account. Those of the server itself have the empty name.
    fn load(&mut self, account: &str) -> Result<Vec<Save>, GameError>;

    /// Writes all of these or none, and returns when they would survive a crash. Stored properties
    /// that a save does not mention must be kept. After an error it is tried again.
    fn store(&mut self, saves: &[Save]) -> Result<(), GameError>;

    /// The folder where the [admin page](crate::Config::admin) keeps its token. If it is a data
    /// folder, the page also manages its accounts and makes its backups.
    fn folder(&self) -> Option<&Path> {
        None
    }

    /// This storage, if it can also search, delete and migrate its saves. The server then writes
    /// through that, and never calls [`Self::store`].
    fn indexed(&mut self) -> Option<&mut dyn IndexedStorage> {
        None
    }
}

/// Gives each save of a storage to a function, whose error ends the visit.
pub type SaveVisitor<'a, T> = &'a mut dyn FnMut(Save) -> Result<T, GameError>;

/// A storage that can search, delete and migrate its saves. The source of [`Memory`](crate::Memory)
/// is a short example.
///
/// Beside each property it keeps a key, if it is given one. Keys are bytes, and sort as bytes do.
pub trait IndexedStorage {
    /// Makes all of these changes or none, and returns when they would survive a crash.
    fn write(&mut self, writes: &[Write]) -> Result<(), GameError>;

    /// The saves that have a key in a range, in the order of that key.
    fn find(&mut self, selection: &Selection) -> Result<Vec<Save>, GameError>;

    /// Visits each key in a range, once for each save that has it.
    fn each_key(&mut self, range: &KeyRange, visit: &mut dyn FnMut(&[u8]))
    -> Result<(), GameError>;

    /// Visits every save.
    fn each_save(&mut self, visit: SaveVisitor<'_, ()>) -> Result<(), GameError>;

    /// The text that the last [`Self::rewrite`] stored.
    fn catalog(&mut self) -> Result<Option<String>, GameError>;

    /// Visits every save, makes the change that the visitor returns for it, and stores `catalog`.
    /// It does all of that or none.
    fn rewrite(
        &mut self,
        visit: SaveVisitor<'_, Option<Write>>,
        catalog: &str,
    ) -> Result<(), GameError>;

    /// The accounts that another program has removed since the last call, each with the keys of
    /// its saves.
    fn take_removed(&mut self) -> Result<BTreeMap<String, Vec<Vec<u8>>>, GameError> {
        Ok(BTreeMap::new())
    }

    /// Copies the saves before a migration changes them, and says where to.
    fn back_up(&mut self) -> Result<String, GameError>;
}

/// The `Persistent` properties of one entity, or those of them that have changed.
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

impl Save {
    pub(crate) fn property(&self, name: &str) -> Option<&SavedProperty> {
        self.properties.iter().find(|property| property.name == name)
    }

    /// Puts these properties in the place of those of the same names.
    pub(crate) fn update(&mut self, changed: &[SavedProperty]) {
        self.properties.retain(|old| changed.iter().all(|new| new.name != old.name));
        self.properties.extend_from_slice(changed);
    }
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

/// The keys of a save's `Indexed` properties, by the property's name.
pub type IndexKeys = BTreeMap<String, Vec<u8>>;

/// A change to one save.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Write {
    /// Which save it is, and the properties to set.
    pub save: Save,
    /// Their keys. A property that is set and has none here loses the one that it had.
    pub keys: IndexKeys,
    /// Whether what is stored under this name is deleted first.
    pub deletes: bool,
    /// Whether `save` is then stored, and made if it does not exist.
    pub stores: bool,
}

impl Write {
    pub(crate) fn update(keys: IndexKeys, save: Save) -> Self {
        Self { save, keys, deletes: false, stores: true }
    }

    pub(crate) fn replace(keys: IndexKeys, save: Save) -> Self {
        Self { save, keys, deletes: true, stores: true }
    }

    pub(crate) fn delete(save: &Save) -> Self {
        let save = Save { properties: Vec::new(), ..save.clone() };
        Self { save, keys: IndexKeys::new(), deletes: true, stores: false }
    }

    /// Makes this one do what it did, and then what `later` does.
    pub(crate) fn merge(&mut self, later: Self) {
        if later.deletes || !self.stores {
            *self = Self { deletes: true, ..later };
        } else {
            self.save.update(&later.save.properties);
            self.keys.extend(later.keys);
        }
    }
}

/// The keys from `start` up to, and not including, `end`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct KeyRange {
    pub start: Vec<u8>,
    pub end: Vec<u8>,
}

impl KeyRange {
    /// Whether a key is in it.
    pub fn contains(&self, key: &[u8]) -> bool {
        *self.start <= *key && *key < *self.end
    }
}

/// Some of the saves that have a key in a range. Those of one key go by account and then by name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selection {
    /// The keys.
    pub range: KeyRange,
    /// Whether the order is reversed.
    pub is_descending: bool,
    /// How many to pass over.
    pub skip: usize,
    /// The most to give.
    pub limit: usize,
}

impl Selection {
    pub(crate) fn first(range: KeyRange, limit: usize) -> Self {
        Self { range, is_descending: false, skip: 0, limit }
    }
}

/// Tells one save from another. Later saves have greater ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SaveId(u64);

impl SaveId {
    #[cfg(feature = "admin")]
    pub(crate) fn since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }

    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}
