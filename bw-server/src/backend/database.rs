//! Accounts and saves in SQLite.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use bw_runtime::login::LoginStatus;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior};

use super::{Authenticator, Credentials, Save, SavedProperty, Storage, folder, wrong_credentials};
use crate::engine::{LONGEST_CREDENTIAL, is_valid_name};
use crate::{GameError, Refusal, ServerError};

const FILE: &str = "server.db";

/// Each step takes the schema from the version that is its position to the next.
const MIGRATIONS: [&str; 1] = ["
    CREATE TABLE accounts (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, password_hash TEXT NOT NULL
    ) STRICT;
    CREATE TABLE saves (
        account TEXT NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL,
        PRIMARY KEY (account, name)
    ) STRICT;
    CREATE TABLE properties (
        account TEXT NOT NULL, save TEXT NOT NULL, name TEXT NOT NULL,
        layout TEXT NOT NULL, bytes BLOB NOT NULL,
        PRIMARY KEY (account, save, name),
        FOREIGN KEY (account, save) REFERENCES saves ON DELETE CASCADE
    ) STRICT;
"];

/// Accounts, with Argon2 hashes of their passwords, and saves. Clones share a connection.
///
/// It may be opened beside a running server, to manage accounts.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let database = bw_server::Database::open(&folder)?;
/// assert!(database.add_account("alice", "wonderland")?);
/// assert_eq!(database.accounts()?, ["alice"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Database {
    connection: Arc<Mutex<Connection>>,
    /// The id that each account had when its saves were loaded. A session that outlives its
    /// account must not save, least of all for a later account of the same name.
    loaded: HashMap<String, i64>,
}

impl Database {
    /// Opens `server.db` in a server's folder, making both if need be, for their owner alone.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, ServerError> {
        let path = folder.as_ref().join(FILE);
        folder::create(folder.as_ref())?;
        if !path.exists() {
            folder::private_file(&path)?;
        }
        let opened = Connection::open(&path).map_err(GameError::from).and_then(Self::prepare);
        opened.map_err(|error| ServerError::Storage(format!("{}: {error}", path.display()).into()))
    }

    /// Adds an account. Returns false, and changes nothing, if the name is taken.
    pub fn add_account(&self, name: &str, password: &str) -> Result<bool, ServerError> {
        let hash = hash(name, password)?;
        let add = "INSERT OR IGNORE INTO accounts (name, password_hash) VALUES (?1, ?2)";
        self.write(|transaction| Ok(transaction.execute(add, [name, &hash])? == 1))
    }

    /// Changes an account's password. Returns false if there is no such account.
    pub fn set_password(&self, name: &str, password: &str) -> Result<bool, ServerError> {
        let hash = hash(name, password)?;
        let set = "UPDATE accounts SET password_hash = ?2 WHERE name = ?1";
        self.write(|transaction| Ok(transaction.execute(set, [name, &hash])? == 1))
    }

    /// Removes an account and all its saves. Returns false if there is no such account.
    pub fn remove_account(&self, name: &str) -> Result<bool, ServerError> {
        self.write(|transaction| {
            let remove = "DELETE FROM accounts WHERE name = ?1";
            let is_removed = transaction.execute(remove, [name])? == 1;
            if is_removed {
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

    fn prepare(mut connection: Connection) -> Result<Self, GameError> {
        connection.busy_timeout(Duration::from_secs(10))?;
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;")?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let version: u32 =
            transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let known = MIGRATIONS.len();
        let steps = MIGRATIONS.get(version as usize..).ok_or_else(|| {
            format!("its schema has version {version}, and this server knows only up to {known}")
        })?;
        for step in steps {
            transaction.execute_batch(step)?;
            transaction.pragma_update(None, "user_version", known as u32)?;
        }
        transaction.commit()?;
        connection.pragma_update(None, "journal_mode", "WAL")?;
        Ok(Self { connection: Arc::new(Mutex::new(connection)), loaded: HashMap::new() })
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn write<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, ServerError> {
        let mut connection = self.connection();
        let done = connection.transaction_with_behavior(TransactionBehavior::Immediate).and_then(
            |transaction| {
                let result = work(&transaction)?;
                transaction.commit().map(|()| result)
            },
        );
        done.map_err(|error| ServerError::Storage(error.into()))
    }

    fn password_hash(&self, name: &str) -> Result<Option<String>, Refusal> {
        let query = "SELECT password_hash FROM accounts WHERE name = ?1";
        let found = self.connection().query_row(query, [name], |row| row.get(0)).optional();
        found.map_err(|error| {
            tracing::error!(%error, "cannot read the accounts");
            LoginStatus::DB_GENERAL_FAILURE.into()
        })
    }
}

fn account_id(connection: &Connection, name: &str) -> rusqlite::Result<Option<i64>> {
    let mut query = connection.prepare_cached("SELECT id FROM accounts WHERE name = ?1")?;
    query.query_row([name], |row| row.get(0)).optional()
}

fn hash(name: &str, password: &str) -> Result<String, ServerError> {
    if !is_valid_name(name) || !(1..=LONGEST_CREDENTIAL).contains(&password.len()) {
        return Err(ServerError::Config(format!(
            "a name and a password have 1 to {LONGEST_CREDENTIAL} bytes each, and a name has no control \
             characters and no blank at either end"
        )));
    }
    let hash = Argon2::default().hash_password(password.as_bytes());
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
        is_right.then_some(()).ok_or_else(wrong_credentials)
    }

    fn has_account(&self, name: &str) -> Result<bool, Refusal> {
        Ok(self.password_hash(name)?.is_some())
    }
}

impl Storage for Database {
    fn load(&mut self, account: &str) -> Result<Vec<Save>, GameError> {
        let id = account_id(&self.connection(), account)?;
        self.loaded.remove(account);
        self.loaded.extend(id.map(|id| (account.into(), id)));
        let connection = self.connection();
        let mut saves =
            connection.prepare_cached("SELECT name, kind FROM saves WHERE account = ?1")?;
        let mut properties = connection.prepare_cached(
            "SELECT name, layout, bytes FROM properties WHERE account = ?1 AND save = ?2",
        )?;
        let saves = saves.query_map([account], |row| {
            let name: String = row.get(0)?;
            let rows = properties.query_map([account, &name], |row| {
                Ok(SavedProperty { name: row.get(0)?, layout: row.get(1)?, bytes: row.get(2)? })
            })?;
            Ok(Save {
                account: account.into(),
                kind: row.get(1)?,
                properties: rows.collect::<Result<_, _>>()?,
                name,
            })
        })?;
        Ok(saves.collect::<Result<_, _>>()?)
    }

    fn store(&mut self, saves: &[Save]) -> Result<(), GameError> {
        Ok(self.write(|transaction| {
            let mut add_save =
                transaction.prepare_cached("INSERT OR IGNORE INTO saves VALUES (?1, ?2, ?3)")?;
            let mut set = transaction
                .prepare_cached("INSERT OR REPLACE INTO properties VALUES (?1, ?2, ?3, ?4, ?5)")?;
            for Save { account, name, kind, properties } in saves {
                if let Some(&id) = self.loaded.get(account)
                    && account_id(transaction, account)? != Some(id)
                {
                    continue;
                }
                add_save.execute([account, name, kind])?;
                for property in properties {
                    set.execute((
                        account,
                        name,
                        &property.name,
                        &property.layout,
                        &property.bytes,
                    ))?;
                }
            }
            Ok(())
        })?)
    }
}
