use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::authenticator::{Authenticator, Credentials, wrong_credentials};
use super::names::{is_valid_name, name_key, stored_spelling};
use super::storage::{Save, Storage};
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
    saves: BTreeMap<String, BTreeMap<String, Save>>,
}

impl Content {
    fn set_password(&mut self, name: &str, password: &str) {
        let old_password = self.passwords.insert(name.into(), password.into());
        if old_password.is_none() {
            self.names.entry(name_key(name)).or_default().push(name.into());
        }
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
}

impl Storage for Memory {
    fn load(&mut self, account: &str) -> Result<Vec<Save>, GameError> {
        let content = self.content();
        let Some(saves) = content.saves.get(account) else { return Ok(Vec::new()) };
        Ok(saves.values().cloned().collect())
    }

    fn store(&mut self, saves: &[Save]) -> Result<(), GameError> {
        let mut content = self.content();
        for save in saves {
            let account = content.saves.entry(save.account.clone()).or_default();
            let stored = account.entry(save.name.clone()).or_insert_with(|| save.clone());
            stored.properties.retain(|old| save.properties.iter().all(|new| new.name != old.name));
            stored.properties.extend_from_slice(&save.properties);
        }
        Ok(())
    }
}
