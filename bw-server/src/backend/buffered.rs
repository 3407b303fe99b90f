//! Storage, with the saves that it has yet to take.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::storage::{Save, SaveId, Storage};
use crate::GameError;

pub(crate) struct BufferedStorage {
    storage: Box<dyn Storage>,
    /// Only the latest of each save, so a failing disk does not fill the memory.
    unwritten: BTreeMap<(String, String), Save>,
    last: SaveId,
}

impl BufferedStorage {
    pub(crate) fn new(storage: Box<dyn Storage>) -> Self {
        Self { storage, unwritten: BTreeMap::new(), last: SaveId::default() }
    }

    pub(crate) fn add(&mut self, last: SaveId, saves: Vec<Save>) {
        self.last = last;
        for save in saves {
            self.unwritten.insert((save.account.clone(), save.name.clone()), save);
        }
    }

    /// Writes all that is unwritten, and returns the last id if there was any.
    pub(crate) fn flush(&mut self) -> Result<Option<SaveId>, GameError> {
        if self.unwritten.is_empty() {
            return Ok(None);
        }
        let saves: Vec<_> = self.unwritten.values().cloned().collect();
        self.catch_panic(|storage| storage.store(&saves))?;
        self.unwritten.clear();
        Ok(Some(self.last))
    }

    /// An account with unwritten saves is refused: what is stored would take it back in time.
    pub(crate) fn load(&mut self, account: &str) -> Result<Vec<Save>, GameError> {
        if self.unwritten.keys().any(|(owner, _)| owner == account) {
            return Err("the account's last saves are not written yet".into());
        }
        self.catch_panic(|storage| storage.load(account))
    }

    fn catch_panic<T>(
        &mut self,
        work: impl FnOnce(&mut dyn Storage) -> Result<T, GameError>,
    ) -> Result<T, GameError> {
        catch_unwind(AssertUnwindSafe(|| work(&mut *self.storage)))
            .unwrap_or_else(|_| Err("it panicked".into()))
    }
}
