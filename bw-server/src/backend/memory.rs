use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Authenticator, Credentials, Save, Storage, wrong_credentials};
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
    saves: BTreeMap<String, BTreeMap<String, Save>>,
}

impl Memory {
    /// Adds an account.
    pub fn with_account(self, name: &str, password: &str) -> Self {
        self.content().passwords.insert(name.into(), password.into());
        self
    }

    fn content(&self) -> MutexGuard<'_, Content> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Authenticator for Memory {
    fn authenticate(&self, credentials: &Credentials<'_>) -> Result<(), Refusal> {
        let is_right = self
            .content()
            .passwords
            .get(credentials.name)
            .is_some_and(|it| credentials.password == it);
        is_right.then_some(()).ok_or_else(wrong_credentials)
    }

    fn has_account(&self, name: &str) -> Result<bool, Refusal> {
        Ok(self.content().passwords.contains_key(name))
    }
}

impl Storage for Memory {
    fn load(&mut self, account: &str) -> Result<Vec<Save>, GameError> {
        Ok(self
            .content()
            .saves
            .get(account)
            .into_iter()
            .flat_map(BTreeMap::values)
            .cloned()
            .collect())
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
