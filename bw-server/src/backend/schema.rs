//! The tables of `server.db`, and the way from each version of them to the next.

use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, TransactionBehavior};

use super::names::name_key;
use crate::GameError;

/// Each step takes the schema from the version that is its position to the next.
const MIGRATIONS: [&str; 3] = [
    "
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
    ",
    // The index is not unique, because accounts of version 1 may share a key.
    "
    ALTER TABLE accounts ADD COLUMN name_key TEXT;
    UPDATE accounts SET name_key = name_key(name);
    CREATE INDEX accounts_by_name_key ON accounts (name_key);
    ",
    "
    ALTER TABLE properties ADD COLUMN key BLOB;
    CREATE INDEX properties_by_key ON properties (key, account, save) WHERE key IS NOT NULL;
    CREATE TABLE catalog (id INTEGER PRIMARY KEY CHECK (id = 1), json TEXT NOT NULL) STRICT;
    CREATE TABLE removed (account TEXT NOT NULL, key BLOB) STRICT;
    ",
];

pub(super) const LATEST: usize = MIGRATIONS.len();
pub(super) const FIRST_WITH_CATALOG: usize = 3;

/// The version of a database's schema, or 0 if it has none yet. A later release's is an error.
pub(super) fn version(connection: &Connection) -> Result<usize, GameError> {
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let known = MIGRATIONS.len();
    if version as usize > known {
        let error =
            format!("its schema has version {version}, and this server knows only up to {known}");
        return Err(error.into());
    }
    Ok(version as usize)
}

/// Brings a database to the latest version, in one transaction.
pub(super) fn migrate(connection: &mut Connection) -> Result<(), GameError> {
    connection.create_scalar_function("name_key", 1, FunctionFlags::SQLITE_UTF8, |arguments| {
        Ok(name_key(&arguments.get::<String>(0)?))
    })?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for step in &MIGRATIONS[version(&transaction)?..] {
        transaction.execute_batch(step)?;
        transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    }
    Ok(transaction.commit()?)
}
