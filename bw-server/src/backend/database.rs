//! Accounts and saves in SQLite.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use bw_runtime::login::LoginStatus;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior};

use super::authenticator::{Authenticator, Credentials, wrong_credentials};
use super::folder::Folder;
use super::names::{MAX_CREDENTIAL, is_valid_name, name_key, stored_spelling};
use super::sqlite;
use crate::{GameError, Refusal, ServerError};

/// Accounts, with Argon2 hashes of their passwords, and saves. Clones share a connection.
///
/// It may be opened beside a running server, to manage accounts.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let database = bw_server::Database::open(&folder)?;
/// assert!(database.add_account("alice", "wonderland")?);
/// assert!(!database.add_account("ALICE", "impostor")?);
/// assert_eq!(database.accounts()?, ["alice"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Database {
    connection: Arc<Mutex<Connection>>,
    pub(super) folder: PathBuf,
    /// The id that each account had when its saves were loaded. A session that outlives its
    /// account must not save, least of all for a later account of the same name.
    pub(super) loaded: HashMap<String, i64>,
}

impl Database {
    /// Opens `server.db` in a server's folder, making both if need be. Only its owner can read the
    /// file.
    ///
    /// Where a server has run, a missing or empty file is a [`ServerError::Folder`].
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, ServerError> {
        let folder = folder.as_ref();
        Ok(Self::new(sqlite::open(Folder(folder))?, folder))
    }

    /// Opens one that must exist, without upgrading its schema.
    pub(crate) fn open_as_it_is(folder: &Path) -> Result<Self, ServerError> {
        Ok(Self::new(sqlite::open_required(Folder(folder))?, folder))
    }

    fn new(connection: Connection, folder: &Path) -> Self {
        let connection = Arc::new(Mutex::new(connection));
        Self { connection, folder: folder.into(), loaded: HashMap::new() }
    }

    /// Adds an account. Returns false, and changes nothing, if the name is taken.
    ///
    /// Names that differ only by case, width or invisible characters are one name.
    pub fn add_account(&self, name: &str, password: &str) -> Result<bool, ServerError> {
        Ok(self.add_accounts([name], password)? == 1)
    }

    /// Adds many accounts at once, for a load test, and returns how many were not there before.
    ///
    /// The password is hashed only once, so anyone who reads the database can see that they all
    /// have the same one.
    pub fn add_accounts(
        &self,
        names: impl IntoIterator<Item: AsRef<str>>,
        password: &str,
    ) -> Result<usize, ServerError> {
        self.insert_accounts(names, password.as_bytes())
    }

    /// Changes an account's password. Returns false if no account is spelt exactly so.
    pub fn set_password(&self, name: &str, password: &str) -> Result<bool, ServerError> {
        let hash = hash(password.as_bytes())?;
        let set = "UPDATE accounts SET password_hash = ?2 WHERE name = ?1";
        self.transact(|transaction| Ok(transaction.execute(set, [name, &hash])? == 1))
    }

    /// Removes an account and all its saves. Returns false if no account is spelt exactly so.
    pub fn remove_account(&self, name: &str) -> Result<bool, ServerError> {
        self.transact(|transaction| {
            let remove = "DELETE FROM accounts WHERE name = ?1";
            let is_removed = transaction.execute(remove, [name])? == 1;
            if is_removed {
                // A running server has to learn which unique values are free.
                let note = "INSERT INTO removed SELECT ?1, NULL UNION ALL
                            SELECT ?1, key FROM properties WHERE account = ?1 AND key IS NOT NULL";
                transaction.execute(note, [name])?;
                transaction.execute("DELETE FROM saves WHERE account = ?1", [name])?;
            }
            Ok(is_removed)
        })
    }

    /// The names of all accounts, in order.
    pub fn accounts(&self) -> Result<Vec<String>, ServerError> {
        let connection = self.connection();
        let query = connection.prepare("SELECT name FROM accounts ORDER BY name");
        let names = query.and_then(|mut query| query.query_map([], |row| row.get(0))?.collect());
        names.map_err(|error| ServerError::Storage(error.into()))
    }

    /// How many accounts have this text in their names, and the first `limit` of them.
    #[cfg(feature = "admin")]
    pub(crate) fn search_accounts(
        &self,
        text: &str,
        limit: u32,
    ) -> Result<(u32, Vec<String>), GameError> {
        let connection = self.connection();
        let key = name_key(text);
        let count = "SELECT count(*) FROM accounts WHERE instr(name_key, ?1)";
        let first =
            "SELECT name FROM accounts WHERE instr(name_key, ?1) ORDER BY name_key LIMIT ?2";
        let names = connection
            .prepare(first)?
            .query_map((&key, limit), |row| row.get(0))?
            .collect::<Result<_, _>>()?;
        Ok((connection.query_one(count, [&key], |row| row.get(0))?, names))
    }

    pub(crate) fn has_exact_account(&self, name: &str) -> Result<bool, ServerError> {
        let id = account_id(&self.connection(), name);
        Ok(id.map_err(|error| ServerError::Storage(error.into()))?.is_some())
    }

    fn insert_accounts(
        &self,
        names: impl IntoIterator<Item: AsRef<str>>,
        password: &[u8],
    ) -> Result<usize, ServerError> {
        let names = Vec::from_iter(names);
        names.iter().try_for_each(|name| check_name(name.as_ref()))?;
        let hash = hash(password)?;
        self.transact(|transaction| {
            let mut add = transaction.prepare(
                "INSERT OR IGNORE INTO accounts (name, name_key, password_hash) SELECT ?1, ?2, ?3
                 WHERE NOT EXISTS (SELECT 1 FROM accounts WHERE name_key = ?2)",
            )?;
            let mut added = 0;
            for name in &names {
                added += add.execute([name.as_ref(), &name_key(name.as_ref()), &hash])?;
            }
            Ok(added)
        })
    }

    pub(super) fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn transact<T>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T, GameError>,
    ) -> Result<T, ServerError> {
        let failed = |error: rusqlite::Error| ServerError::Storage(error.into());
        let mut connection = self.connection();
        let transaction =
            connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(failed)?;
        let result = work(&transaction).map_err(ServerError::Storage)?;
        transaction.commit().map_err(failed)?;
        Ok(result)
    }

    fn password_hash(&self, name: &str) -> Result<Option<String>, Refusal> {
        let query = "SELECT password_hash FROM accounts WHERE name = ?1";
        let found = self.connection().query_row(query, [name], |row| row.get(0)).optional();
        found.map_err(unreadable)
    }

    /// The names of the accounts that are the same name as this one.
    fn namesakes(&self, name: &str) -> Result<Vec<String>, Refusal> {
        let key = name_key(name);
        let connection = self.connection();
        // By name too, since a later Unicode may give a new character another key.
        let query = "SELECT name FROM accounts WHERE name = ?1 OR name_key = ?2";
        let mut query = connection.prepare_cached(query).map_err(unreadable)?;
        let names = query.query_map([name, &key], |row| row.get(0)).map_err(unreadable)?;
        names.collect::<Result<_, _>>().map_err(unreadable)
    }
}

fn unreadable(error: rusqlite::Error) -> Refusal {
    tracing::error!(%error, "cannot read the accounts");
    LoginStatus::DB_GENERAL_FAILURE.into()
}

pub(super) fn account_id(connection: &Connection, name: &str) -> rusqlite::Result<Option<i64>> {
    let mut query = connection.prepare_cached("SELECT id FROM accounts WHERE name = ?1")?;
    query.query_row([name], |row| row.get(0)).optional()
}

fn check_name(name: &str) -> Result<(), ServerError> {
    if name_key(name).is_empty() {
        return Err(ServerError::Config("a name needs a visible character".into()));
    }
    if is_valid_name(name) { Ok(()) } else { Err(bad_credentials()) }
}

fn bad_credentials() -> ServerError {
    ServerError::Config(format!(
        "a name and a password have 1 to {MAX_CREDENTIAL} bytes each, and a name has no control \
         characters and no blank at either end"
    ))
}

fn hash(password: &[u8]) -> Result<String, ServerError> {
    if !(1..=MAX_CREDENTIAL).contains(&password.len()) {
        return Err(bad_credentials());
    }
    let hash = Argon2::default().hash_password(password);
    hash.map(|hash| hash.to_string())
        .map_err(|error| ServerError::Storage(error.to_string().into()))
}

impl Authenticator for Database {
    fn authenticate(
        &self,
        &Credentials { name, password, .. }: &Credentials<'_>,
    ) -> Result<(), Refusal> {
        let Some(hash) = self.password_hash(name)? else {
            // An unknown name takes as long as a wrong password.
            Argon2::default().hash_password(password).ok();
            return Err(wrong_credentials());
        };
        let is_right = PasswordHash::new(&hash)
            .is_ok_and(|it| Argon2::default().verify_password(password, &it).is_ok());
        if is_right { Ok(()) } else { Err(wrong_credentials()) }
    }

    fn has_account(&self, name: &str) -> Result<bool, Refusal> {
        Ok(!self.namesakes(name)?.is_empty())
    }

    fn account_name(&self, name: &str) -> Result<String, Refusal> {
        Ok(stored_spelling(name, &self.namesakes(name)?))
    }

    fn sign_up(&self, credentials: &Credentials<'_>) -> Result<(), Refusal> {
        match self.insert_accounts([credentials.name], credentials.password) {
            Ok(0) => Err(wrong_credentials()),
            Ok(_) => Ok(()),
            Err(error) => {
                tracing::error!(%error, "cannot add an account");
                Err(LoginStatus::DB_GENERAL_FAILURE.into())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn names_stay_text_and_passwords_are_not_stored() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::open(&folder).unwrap();
        let name = "x'); DROP TABLE accounts; --";
        assert!(database.add_account(name, "open sesame").unwrap());
        assert_eq!(database.accounts().unwrap(), [name]);
        drop(database);
        let bytes = fs::read(folder.path().join("server.db")).unwrap();
        let holds = |text: &str| bytes.windows(text.len()).any(|it| it == text.as_bytes());
        assert!(holds("$argon2id$") && !holds("sesame"));
    }
}
