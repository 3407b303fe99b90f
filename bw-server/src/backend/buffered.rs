//! Storage, with the changes that it has yet to take.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::storage::{Save, SaveId, Selection, Storage, Write};
use crate::GameError;

/// The saves that a game has asked for.
pub(crate) enum Lookup {
    Account(String),
    Keys(Selection),
}

pub(crate) struct BufferedStorage {
    storage: Box<dyn Storage>,
    /// One change for each save, so a failing disk does not fill the memory.
    unwritten: BTreeMap<(String, String), Write>,
    /// The last id that has been added, until it has been reported.
    unreported: Option<SaveId>,
}

impl BufferedStorage {
    pub(crate) fn new(storage: Box<dyn Storage>) -> Self {
        Self { storage, unwritten: BTreeMap::new(), unreported: None }
    }

    pub(crate) fn add(&mut self, last: SaveId, writes: Vec<Write>) {
        self.unreported = Some(last);
        for write in writes {
            match self.unwritten.entry((write.save.account.clone(), write.save.name.clone())) {
                Entry::Occupied(earlier) => earlier.into_mut().merge(write),
                Entry::Vacant(entry) => drop(entry.insert(write)),
            }
        }
    }

    /// Writes all that is unwritten, and returns the last id if one has been added since.
    pub(crate) fn flush(&mut self) -> Result<Option<SaveId>, GameError> {
        if !self.unwritten.is_empty() {
            let writes = Vec::from_iter(self.unwritten.values().cloned());
            self.catch_panic(|storage| match storage.indexed() {
                Some(storage) => storage.write(&writes),
                None => storage.store(&Vec::from_iter(writes.into_iter().map(|write| write.save))),
            })?;
            self.unwritten.clear();
        }
        Ok(self.unreported.take())
    }

    /// An account with unwritten saves is refused: what is stored would take it back in time.
    pub(crate) fn load(&mut self, account: &str) -> Result<Vec<Save>, GameError> {
        if self.unwritten.keys().any(|(owner, _)| owner == account) {
            return Err("the account's last saves are not written yet".into());
        }
        self.catch_panic(|storage| storage.load(account))
    }

    pub(crate) fn find(&mut self, lookup: &Lookup) -> Result<Vec<Save>, GameError> {
        let selection = match lookup {
            Lookup::Account(account) => return self.load(account),
            Lookup::Keys(selection) => selection,
        };
        if !self.unwritten.is_empty() {
            return Err("the last saves are not written yet".into());
        }
        self.catch_panic(|storage| storage.indexed().ok_or("it has no index")?.find(selection))
    }

    /// After an error they are still there for the next call.
    pub(crate) fn take_removed(&mut self) -> BTreeMap<String, Vec<Vec<u8>>> {
        let removed =
            self.catch_panic(|storage| storage.indexed().map(|it| it.take_removed()).transpose());
        removed.ok().flatten().unwrap_or_default()
    }

    fn catch_panic<T>(
        &mut self,
        work: impl FnOnce(&mut dyn Storage) -> Result<T, GameError>,
    ) -> Result<T, GameError> {
        catch_unwind(AssertUnwindSafe(|| work(&mut *self.storage)))
            .unwrap_or_else(|_| Err("it panicked".into()))
    }
}
