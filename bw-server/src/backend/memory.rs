use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bw_runtime::login::LoginStatus;

use super::authenticator::{Authenticator, Credentials, wrong_credentials};
use super::names::{is_valid_name, name_key, stored_spelling};
use super::storage::{
    IndexKeys, IndexedStorage, KeyRange, Save, SaveVisitor, Selection, Storage, Write,
};
use crate::{GameError, Refusal};

/// Accounts and saves in memory, with passwords as they are: for tests and demos.
///
/// Clones share their content, so a test can start a second server on what the first has saved.
///
/// ```
/// let memory = bw_server::Memory::default().with_account("alice", "wonderland");
/// let backend = bw_server::Backend::in_memory(memory);
/// ```
#[derive(Clone, Default)]
pub struct Memory(Arc<Mutex<Content>>);

#[derive(Default)]
struct Content {
    passwords: BTreeMap<String, String>,
    /// The names of the accounts, by their key.
    names: BTreeMap<String, Vec<String>>,
    /// By account and name, each with its keys.
    saves: BTreeMap<(String, String), (Save, IndexKeys)>,
    catalog: Option<String>,
}

impl Content {
    fn set_password(&mut self, name: &str, password: &str) {
        let old_password = self.passwords.insert(name.into(), password.into());
        if old_password.is_none() {
            self.names.entry(name_key(name)).or_default().push(name.into());
        }
    }

    fn apply(&mut self, Write { save, keys, deletes, stores }: &Write) {
        let id = (save.account.clone(), save.name.clone());
        if *deletes {
            self.saves.remove(&id);
        }
        if *stores {
            let (stored, stored_keys) =
                self.saves.entry(id).or_insert_with(|| (save.clone(), IndexKeys::new()));
            stored.update(&save.properties);
            stored_keys.retain(|name, _| save.property(name).is_none());
            stored_keys.extend(keys.clone());
        }
    }

    /// Each key in a range with its save, in order.
    fn keys_in(&self, range: &KeyRange) -> Vec<(&[u8], &Save)> {
        let mut found = Vec::new();
        for (save, keys) in self.saves.values() {
            let within = keys.values().filter(|key| range.contains(key));
            found.extend(within.map(|key| (&key[..], save)));
        }
        found.sort_by_key(|&(key, _)| key);
        found
    }

    fn namesakes(&self, name: &str) -> &[String] {
        self.names.get(&name_key(name)).map_or(&[], Vec::as_slice)
    }
}

impl Memory {
    /// Gives it an account that exists already, under exactly this spelling, whatever other
    /// accounts it has. For a name that a player has chosen, use [`add_account`](Self::add_account).
    pub fn with_account(self, name: &str, password: &str) -> Self {
        self.content().set_password(name, password);
        self
    }

    /// Adds a new account. Returns false, and changes nothing, if the name is taken or is not one
    /// that a new account may have.
    ///
    /// Names that differ only by case, width or invisible characters are one name.
    ///
    /// ```
    /// let memory = bw_server::Memory::default();
    /// assert!(memory.add_account("alice", "wonderland"));
    /// assert!(!memory.add_account("ALICE", "impostor"));
    /// ```
    pub fn add_account(&self, name: &str, password: &str) -> bool {
        let mut content = self.content();
        let is_valid = is_valid_name(name) && !name_key(name).is_empty();
        if !is_valid || !content.namesakes(name).is_empty() {
            return false;
        }
        content.set_password(name, password);
        true
    }

    fn content(&self) -> MutexGuard<'_, Content> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Authenticator for Memory {
    fn authenticate(&self, credentials: &Credentials<'_>) -> Result<(), Refusal> {
        match self.content().passwords.get(credentials.name) {
            Some(password) if credentials.password == password => Ok(()),
            _ => Err(wrong_credentials()),
        }
    }

    fn has_account(&self, name: &str) -> Result<bool, Refusal> {
        Ok(!self.content().namesakes(name).is_empty())
    }

    fn account_name(&self, name: &str) -> Result<String, Refusal> {
        Ok(stored_spelling(name, self.content().namesakes(name)))
    }

    fn sign_up(&self, credentials: &Credentials<'_>) -> Result<(), Refusal> {
        let password = str::from_utf8(credentials.password);
        let password = password.map_err(|_| LoginStatus::ILLEGAL_CHARACTERS)?;
        if self.add_account(credentials.name, password) { Ok(()) } else { Err(wrong_credentials()) }
    }
}

impl Storage for Memory {
    fn load(&mut self, account: &str) -> Result<Vec<Save>, GameError> {
        let content = self.content();
        let from_first = content.saves.range((account.to_owned(), String::new())..);
        let saves = from_first.map(|(_, (save, _))| save).take_while(|it| it.account == account);
        Ok(saves.cloned().collect())
    }

    fn store(&mut self, saves: &[Save]) -> Result<(), GameError> {
        self.write(&Vec::from_iter(
            saves.iter().map(|it| Write::update(IndexKeys::new(), it.clone())),
        ))
    }

    fn indexed(&mut self) -> Option<&mut dyn IndexedStorage> {
        Some(self)
    }
}

impl IndexedStorage for Memory {
    fn write(&mut self, writes: &[Write]) -> Result<(), GameError> {
        let mut content = self.content();
        writes.iter().for_each(|write| content.apply(write));
        Ok(())
    }

    fn find(&mut self, selection: &Selection) -> Result<Vec<Save>, GameError> {
        let content = self.content();
        let mut found = content.keys_in(&selection.range);
        if selection.is_descending {
            found.reverse();
        }
        let chosen = found.into_iter().skip(selection.skip).take(selection.limit);
        Ok(chosen.map(|(_, save)| save.clone()).collect())
    }

    fn each_key(
        &mut self,
        range: &KeyRange,
        visit: &mut dyn FnMut(&[u8]),
    ) -> Result<(), GameError> {
        self.content().keys_in(range).into_iter().for_each(|(key, _)| visit(key));
        Ok(())
    }

    fn each_save(&mut self, visit: SaveVisitor<'_, ()>) -> Result<(), GameError> {
        self.content().saves.values().try_for_each(|(save, _)| visit(save.clone()))
    }

    fn catalog(&mut self) -> Result<Option<String>, GameError> {
        Ok(self.content().catalog.clone())
    }

    fn rewrite(
        &mut self,
        visit: SaveVisitor<'_, Option<Write>>,
        catalog: &str,
    ) -> Result<(), GameError> {
        let mut writes = Vec::new();
        self.each_save(&mut |save| {
            writes.extend(visit(save)?);
            Ok(())
        })?;
        self.content().catalog = Some(catalog.into());
        self.write(&writes)
    }

    fn back_up(&mut self) -> Result<String, GameError> {
        Ok("none, since the saves are in memory".into())
    }
}
