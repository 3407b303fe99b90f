//! Entities that outlast their session.
//!
//! An account's saves are read before its client connects, so that the tick never waits for a disk.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::entities::Entities;
use crate::backend::{Save, SaveId, SavedProperty};
use crate::{Definitions, Kind, State};

/// Why a save could not be loaded. It has not been touched.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// The client is gone.
    #[error("the client is gone")]
    NoClient,
    /// A live entity is bound to the save with this name.
    #[error("the save {0:?} is in use by a live entity")]
    InUse(String),
    /// The save no longer fits the definitions.
    #[error("the save {name:?} does not fit the definitions, and is left as it is: {reason}")]
    Mismatch {
        /// The save's name.
        name: String,
        /// What does not fit.
        reason: String,
    },
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct SaveKey {
    account: String,
    name: String,
}

#[derive(Default)]
pub(crate) struct Saves {
    /// The latest saves of each account that is logging in or online, by name.
    open_accounts: HashMap<String, BTreeMap<String, Save>>,
    /// The save that each loaded entity is bound to, by slot.
    bindings: HashMap<usize, SaveKey>,
    in_use: HashSet<SaveKey>,
    unwritten: Vec<Save>,
    last_id: SaveId,
}

impl Saves {
    /// From now on, saves of this account are remembered as well as written.
    pub(crate) fn open_account(&mut self, account: &str) {
        self.open_accounts.entry(account.into()).or_default();
    }

    /// Takes what storage had. Anything saved since the account was opened is newer.
    pub(crate) fn fill_account(&mut self, account: &str, stored: Vec<Save>) {
        let Some(saves) = self.open_accounts.get_mut(account) else { return };
        for save in stored {
            saves.entry(save.name.clone()).or_insert(save);
        }
    }

    pub(crate) fn close_account(&mut self, account: &str) {
        self.open_accounts.remove(account);
    }

    /// The saves that are to be written, and the id of the last.
    pub(crate) fn take_unwritten(&mut self) -> Option<(SaveId, Vec<Save>)> {
        if self.unwritten.is_empty() {
            return None;
        }
        Some((self.last_id, std::mem::take(&mut self.unwritten)))
    }

    pub(super) fn of_account(&self, account: &str) -> impl Iterator<Item = &Save> {
        self.open_accounts.get(account).into_iter().flat_map(BTreeMap::values)
    }

    /// Adds an entity that is bound to a save, with that save's properties over those of `state`.
    /// Returns its slot.
    pub(super) fn load(
        &mut self,
        account: String,
        name: &str,
        mut state: Box<dyn State>,
        entities: &mut Entities,
        definitions: &Definitions,
    ) -> Result<usize, SaveError> {
        let key = SaveKey { account, name: name.into() };
        if self.in_use.contains(&key) {
            return Err(SaveError::InUse(key.name));
        }
        if let Some(save) = self.open_accounts.get(&key.account).and_then(|saves| saves.get(name)) {
            let kind = &definitions.kinds[state.kind()];
            restore(save, kind, &mut *state)
                .map_err(|reason| SaveError::Mismatch { name: name.into(), reason })?;
        }
        let slot = entities.insert(state, definitions);
        self.in_use.insert(key.clone());
        self.bindings.insert(slot, key);
        Ok(slot)
    }

    /// Saves an entity, if it is bound to a save.
    pub(super) fn save(
        &mut self,
        slot: usize,
        entities: &mut Entities,
        definitions: &Definitions,
    ) -> Option<SaveId> {
        let record = entities.record_mut(slot);
        record.is_unsaved = false;
        let SaveKey { account, name } = self.bindings.get(&slot)?;
        let kind = &definitions.kinds[record.state.kind()];
        let save = Save {
            account: account.clone(),
            name: name.clone(),
            kind: (*kind.name).into(),
            properties: persistent_properties(kind, &*record.state),
        };
        if let Some(saves) = self.open_accounts.get_mut(account) {
            saves.insert(name.clone(), save.clone());
        }
        self.unwritten.push(save);
        self.last_id = self.last_id.next();
        Some(self.last_id)
    }

    pub(super) fn save_if_changed(
        &mut self,
        slot: usize,
        entities: &mut Entities,
        definitions: &Definitions,
    ) {
        if entities.record(slot).is_unsaved {
            self.save(slot, entities, definitions);
        }
    }

    /// Saves an entity for the last time, and frees its save for another.
    pub(super) fn unbind(
        &mut self,
        slot: usize,
        entities: &mut Entities,
        definitions: &Definitions,
    ) {
        self.save_if_changed(slot, entities, definitions);
        if let Some(key) = self.bindings.remove(&slot) {
            self.in_use.remove(&key);
        }
    }
}

fn persistent_properties(kind: &Kind, state: &dyn State) -> Vec<SavedProperty> {
    let mut properties = Vec::new();
    for (index, rule) in kind.properties.iter().enumerate() {
        let Some(layout) = rule.saved_as.as_deref() else { continue };
        let mut bytes = Vec::new();
        state.write(index, &mut bytes);
        properties.push(SavedProperty { name: (*rule.name).into(), layout: layout.into(), bytes });
    }
    properties
}

/// Reads a save's properties into `state`. An error says what does not fit.
fn restore(save: &Save, kind: &Kind, state: &mut dyn State) -> Result<(), String> {
    if save.kind != *kind.name {
        return Err(format!("it holds a {:?}, not a {:?}", save.kind, kind.name));
    }
    for (index, rule) in kind.properties.iter().enumerate() {
        let Some(layout) = &rule.saved_as else { continue };
        let Some(saved) = save.properties.iter().find(|saved| saved.name == *rule.name) else {
            continue;
        };
        let member = format!("{}.{}", kind.name, rule.name);
        if saved.layout != **layout {
            return Err(format!(
                "{member} was saved as {:?} and is now {layout:?}; change the type back, or give \
                 the new one a new name",
                saved.layout
            ));
        }
        state.read(index, &saved.bytes).map_err(|error| format!("{member}: {error}"))?;
    }
    Ok(())
}
