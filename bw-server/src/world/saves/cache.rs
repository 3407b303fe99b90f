//! The saves that the tick thread has in memory, which are newer than any that the storage gives.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::SaveKey;
use crate::{ControllerId, Save};

/// A save as it was last made, or `None` if it has been deleted.
pub(in crate::world) type Latest = Option<Arc<Save>>;

/// An account that is logging in or online.
#[derive(Default)]
struct OpenAccount {
    saves: BTreeMap<String, Latest>,
    /// Whether the storage has answered. Until then, a deletion has to be remembered.
    is_filled: bool,
}

#[derive(Default)]
pub(crate) struct SaveCache {
    accounts: HashMap<String, OpenAccount>,
    /// The last look-up that has been asked for, and how many have yet to be handed to the game.
    last_lookup: Option<ControllerId>,
    pending_lookups: usize,
    /// What has changed while look-ups were under way, with the last one that may have missed it.
    recent: HashMap<SaveKey, (Latest, ControllerId)>,
}

impl SaveCache {
    /// From now on, saves of this account are remembered as well as written.
    pub(crate) fn open_account(&mut self, account: &str) {
        self.accounts.entry(account.into()).or_default().is_filled = false;
    }

    /// Takes what storage had. Anything saved since the account was opened is newer.
    pub(crate) fn fill_account(&mut self, account: &str, stored: Vec<Save>) {
        let Some(account) = self.accounts.get_mut(account) else { return };
        for save in stored {
            account.saves.entry(save.name.clone()).or_insert(Some(save.into()));
        }
        account.saves.retain(|_, save| save.is_some());
        account.is_filled = true;
    }

    pub(super) fn empty_account(&mut self, account: &str) {
        if let Some(account) = self.accounts.get_mut(account) {
            account.saves.clear();
        }
    }

    pub(crate) fn close_account(&mut self, account: &str) {
        self.accounts.remove(account);
    }

    pub(in crate::world) fn of_account(&self, account: &str) -> impl Iterator<Item = &Save> {
        let saves = self.accounts.get(account).into_iter().flat_map(|it| it.saves.values());
        saves.filter_map(Option::as_deref)
    }

    /// A save of an open account.
    pub(in crate::world) fn get(&self, key: &SaveKey) -> Latest {
        self.accounts.get(&key.account)?.saves.get(&key.name)?.clone()
    }

    /// What has become of a save that a look-up has found.
    pub(in crate::world) fn refresh(&self, found: &Arc<Save>) -> Latest {
        match self.recent.get(&SaveKey::of(found)) {
            Some((latest, _)) => latest.clone(),
            None => Some(found.clone()),
        }
    }

    pub(in crate::world) fn remember(&mut self, key: &SaveKey, latest: Latest) {
        if let Some(lookup) = self.last_lookup {
            self.recent.insert(key.clone(), (latest.clone(), lookup));
        }
        let Some(account) = self.accounts.get_mut(&key.account) else { return };
        if latest.is_none() && account.is_filled {
            account.saves.remove(&key.name);
        } else {
            account.saves.insert(key.name.clone(), latest);
        }
    }

    pub(crate) fn pending_lookups(&self) -> usize {
        self.pending_lookups
    }

    pub(in crate::world) fn begin_lookup(&mut self, lookup: ControllerId) {
        self.last_lookup = Some(lookup);
        self.pending_lookups += 1;
    }

    /// Look-ups end in the order that they began, and only after their callbacks have run.
    pub(crate) fn end_lookup(&mut self, lookup: ControllerId) {
        self.pending_lookups -= 1;
        self.last_lookup.take_if(|last| *last == lookup);
        self.recent.retain(|_, (_, last)| *last > lookup);
    }
}
