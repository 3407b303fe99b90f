//! Entities that outlast their session.
//!
//! An account's saves are read before its client connects, so that the tick never waits for a disk.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::error::Error;
use std::fmt;
use std::sync::Arc;

use super::{ClientId, Editor, EntityMut, World};
use crate::{EntityKind, Save, SavedProperty, State};

/// The account of saves that belong to the server. No login has an empty name.
const SERVER: &str = "";

/// Tells one save from another. Later saves have greater ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SaveId(u64);

/// Why a save could not be loaded. It has not been touched.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SaveError {
    /// The client is gone.
    NoClient,
    /// A live entity is bound to the save with this name.
    InUse(String),
    /// The save no longer fits the definitions.
    Mismatch {
        /// The save's name.
        name: String,
        /// What does not fit.
        reason: String,
    },
}

impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoClient => f.write_str("the client is gone"),
            Self::InUse(name) => write!(f, "the save {name:?} is in use by a live entity"),
            Self::Mismatch { name, reason } => {
                write!(
                    f,
                    "the save {name:?} does not fit the definitions, and is left as it is: {reason}"
                )
            }
        }
    }
}

impl Error for SaveError {}

pub(super) struct Binding {
    account: Arc<str>,
    name: String,
    is_unsaved: bool,
}

#[derive(Default)]
pub(super) struct Saves {
    /// The latest saves of each account that is logging in or online, by name.
    known: HashMap<Arc<str>, BTreeMap<String, Save>>,
    bound: HashSet<(Arc<str>, String)>,
    to_write: Vec<Save>,
    last_id: SaveId,
}

impl World {
    /// Makes an entity from the save called `name`, or from `fresh` alone if there is none yet.
    ///
    /// From then on its `Persistent` properties are saved under that name: at intervals, when it
    /// is destroyed, and when the server stops. Properties that the save lacks are as in `fresh`.
    /// Each account has its own saves, and so has the server, for `None`. A guest's entity is
    /// never saved. An entity that is loaded for a client is destroyed when that client leaves,
    /// unless it is [released](EntityMut::release).
    pub fn load<T: EntityKind>(
        &mut self,
        owner: Option<ClientId>,
        name: &str,
        fresh: T,
    ) -> Result<T::Mut<'_>, SaveError> {
        Ok(Editor::new(self.load_any(owner, name, Box::new(fresh))?).into())
    }

    /// The same for properties whose type is known only at run time.
    pub fn load_any(
        &mut self,
        owner: Option<ClientId>,
        name: &str,
        state: Box<dyn State>,
    ) -> Result<EntityMut<'_>, SaveError> {
        let slot = match self.account_of(owner)? {
            Some(account) => self.bind(account, name, state)?,
            None => self.create_any(state).slot,
        };
        // Left behind by a handler that fails, it would keep its save from every later login.
        if let Some(client) = owner {
            self.set_owner(slot, client);
        }
        Ok(EntityMut::new(self, slot))
    }

    fn bind(
        &mut self,
        account: Arc<str>,
        name: &str,
        mut state: Box<dyn State>,
    ) -> Result<usize, SaveError> {
        if self.saves.bound.contains(&(account.clone(), name.into())) {
            return Err(SaveError::InUse(name.into()));
        }
        let save = self.saves.known.get(&account).and_then(|saves| saves.get(name));
        if let Some(save) = save {
            self.restore(save, &mut *state)
                .map_err(|reason| SaveError::Mismatch { name: name.into(), reason })?;
        }
        let slot = self.create_any(state).slot;
        self.saves.bound.insert((account.clone(), name.into()));
        self.entities.record_mut(slot).binding =
            Some(Binding { account, name: name.into(), is_unsaved: true });
        Ok(slot)
    }

    /// The saves of a client's account, or for `None` of the server, as they were last made.
    pub fn saves(&self, owner: Option<ClientId>) -> impl Iterator<Item = &Save> {
        let account = self.account_of(owner).ok().flatten();
        account
            .and_then(|account| self.saves.known.get(&account))
            .into_iter()
            .flat_map(BTreeMap::values)
    }

    pub(super) fn mark_unsaved(&mut self, slot: usize) {
        if let Some(binding) = &mut self.entities.record_mut(slot).binding {
            binding.is_unsaved = true;
        }
    }

    pub(super) fn save(&mut self, slot: usize) -> Option<SaveId> {
        let record = self.entities.record_mut(slot);
        let Binding { account, name, is_unsaved } = record.binding.as_mut()?;
        *is_unsaved = false;
        let kind = &self.definitions.kinds[record.state.kind()];
        let properties = kind.properties.iter().enumerate().filter_map(|(index, rule)| {
            let layout = rule.saved_as.as_deref()?.into();
            let mut bytes = Vec::new();
            record.state.write(index, &mut bytes);
            Some(SavedProperty { name: (*rule.name).into(), layout, bytes })
        });
        let save = Save {
            account: (**account).into(),
            name: name.clone(),
            kind: (*kind.name).into(),
            properties: properties.collect(),
        };
        if let Some(known) = self.saves.known.get_mut(account) {
            known.insert(name.clone(), save.clone());
        }
        self.saves.to_write.push(save);
        self.saves.last_id.0 += 1;
        Some(self.saves.last_id)
    }

    pub(super) fn unbind(&mut self, slot: usize) {
        self.save_if_changed(slot);
        if let Some(Binding { account, name, .. }) = self.entities.record_mut(slot).binding.take() {
            self.saves.bound.remove(&(account, name));
        }
    }

    /// Saves what has changed in one of `rounds` equal shares of the entities.
    pub(crate) fn save_share(&mut self, round: usize, rounds: usize) {
        for slot in (round..self.entities.spots.len()).step_by(rounds) {
            if self.entities.is_live(slot) {
                self.save_if_changed(slot);
            }
        }
    }

    /// The saves that are to be written, and the id of the last.
    pub(crate) fn take_saves(&mut self) -> Option<(SaveId, Vec<Save>)> {
        (!self.saves.to_write.is_empty())
            .then(|| (self.saves.last_id, std::mem::take(&mut self.saves.to_write)))
    }

    /// From now on, saves of this account are remembered as well as written.
    pub(crate) fn open_account(&mut self, account: Arc<str>) {
        self.saves.known.entry(account).or_default();
    }

    /// Takes what storage had. Anything saved since the account was opened is newer.
    pub(crate) fn fill_account(&mut self, account: &str, stored: Vec<Save>) {
        let Some(known) = self.saves.known.get_mut(account) else { return };
        for save in stored {
            known.entry(save.name.clone()).or_insert(save);
        }
    }

    pub(crate) fn close_account(&mut self, account: &str) {
        self.saves.known.remove(account);
    }

    pub(crate) fn fill_server_account(&mut self, stored: Vec<Save>) {
        self.open_account(SERVER.into());
        self.fill_account(SERVER, stored);
    }

    fn save_if_changed(&mut self, slot: usize) {
        if self.entities.record(slot).binding.as_ref().is_some_and(|binding| binding.is_unsaved) {
            self.save(slot);
        }
    }

    /// `None` for a guest.
    fn account_of(&self, owner: Option<ClientId>) -> Result<Option<Arc<str>>, SaveError> {
        let Some(client) = owner else { return Ok(Some(SERVER.into())) };
        let identity = &self.clients.get(client).ok_or(SaveError::NoClient)?.identity;
        Ok((!identity.is_guest).then(|| identity.name.clone()))
    }

    fn restore(&self, save: &Save, state: &mut dyn State) -> Result<(), String> {
        let kind = &self.definitions.kinds[state.kind()];
        if save.kind != *kind.name {
            return Err(format!("it holds a {:?}, not a {:?}", save.kind, kind.name));
        }
        for (index, rule) in kind.properties.iter().enumerate() {
            let saved = save.properties.iter().find(|saved| saved.name == *rule.name);
            let (Some(layout), Some(saved)) = (&rule.saved_as, saved) else { continue };
            let member = format!("{}.{}", kind.name, rule.name);
            if saved.layout != **layout {
                return Err(format!(
                    "{member} was saved as {:?} and is now {layout:?}; change the type back, or give the new one a new name",
                    saved.layout
                ));
            }
            state.read(index, &saved.bytes).map_err(|error| format!("{member}: {error}"))?;
        }
        Ok(())
    }
}
