//! The saves of a [`Database`].

use std::collections::BTreeMap;
use std::path::Path;

use rusqlite::{Connection, OptionalExtension, Row};

use super::backup::back_up_inside;
use super::database::{Database, account_id};
use super::schema;
use super::storage::{
    IndexKeys, IndexedStorage, KeyRange, Save, SaveVisitor, SavedProperty, Selection, Storage,
    Write,
};
use crate::{GameError, ServerError};

/// How many saves are read at a time. Between pages, a server in another process can write.
const PAGE: u32 = 1000;

impl Storage for Database {
    fn load(&mut self, account: &str) -> Result<Vec<Save>, GameError> {
        let id = account_id(&self.connection(), account)?;
        if let Some(id) = id {
            self.loaded.insert(account.into(), id);
        }
        let query = "SELECT account, name, kind FROM saves WHERE account = ?1";
        Ok(read_saves(&self.connection(), query, [account])?)
    }

    fn store(&mut self, saves: &[Save]) -> Result<(), GameError> {
        self.write(&Vec::from_iter(
            saves.iter().map(|it| Write::update(IndexKeys::new(), it.clone())),
        ))
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.folder)
    }

    fn indexed(&mut self) -> Option<&mut dyn IndexedStorage> {
        Some(self)
    }
}

impl IndexedStorage for Database {
    fn write(&mut self, writes: &[Write]) -> Result<(), GameError> {
        Ok(self.write_with_catalog(writes, None)?)
    }

    fn find(&mut self, selection: &Selection) -> Result<Vec<Save>, GameError> {
        let Selection { range, is_descending, skip, limit } = selection;
        let order = if *is_descending { "DESC" } else { "ASC" };
        let query = format!(
            "SELECT p.account, p.save, (SELECT kind FROM saves s WHERE s.account = p.account AND s.name = p.save)
             FROM properties p WHERE key >= ?1 AND key < ?2
             ORDER BY key {order}, p.account {order}, p.save {order} LIMIT ?3 OFFSET ?4"
        );
        let [limit, skip] = [limit, skip].map(|&count| i64::try_from(count).unwrap_or(i64::MAX));
        let saves =
            read_saves(&self.connection(), &query, (&range.start, &range.end, limit, skip))?;
        // One of these may be changed next, and its account removed meanwhile.
        for save in &saves {
            let id = account_id(&self.connection(), &save.account)?;
            if let Some(id) = id {
                self.loaded.entry(save.account.clone()).or_insert(id);
            }
        }
        Ok(saves)
    }

    fn each_key(
        &mut self,
        range: &KeyRange,
        visit: &mut dyn FnMut(&[u8]),
    ) -> Result<(), GameError> {
        let connection = self.connection();
        let mut query =
            connection.prepare("SELECT key FROM properties WHERE key >= ?1 AND key < ?2")?;
        let mut rows = query.query([&range.start, &range.end])?;
        while let Some(row) = rows.next()? {
            visit(row.get_ref(0)?.as_blob()?);
        }
        Ok(())
    }

    fn each_save(&mut self, visit: SaveVisitor<'_, ()>) -> Result<(), GameError> {
        let mut last = None;
        loop {
            let page = self.read_page(&mut last)?;
            if page.is_empty() {
                return Ok(());
            }
            page.into_iter().try_for_each(&mut *visit)?;
        }
    }

    fn catalog(&mut self) -> Result<Option<String>, GameError> {
        let connection = self.connection();
        if schema::version(&connection)? < schema::FIRST_WITH_CATALOG {
            return Ok(None);
        }
        Ok(connection.query_row("SELECT json FROM catalog", [], |row| row.get(0)).optional()?)
    }

    fn rewrite(
        &mut self,
        visit: SaveVisitor<'_, Option<Write>>,
        catalog: &str,
    ) -> Result<(), GameError> {
        Ok(self.transact(|transaction| {
            let mut last = None;
            loop {
                let page = next_page(transaction, &mut last)?;
                if page.is_empty() {
                    return Ok(set_catalog(transaction, catalog)?);
                }
                for save in page {
                    if let Some(write) = visit(save)? {
                        apply(transaction, &write)?;
                    }
                }
            }
        })?)
    }

    fn take_removed(&mut self) -> Result<BTreeMap<String, Vec<Vec<u8>>>, GameError> {
        let mut removed = BTreeMap::<String, Vec<_>>::new();
        let connection = self.connection();
        // Even a delete of nothing would wait for the disk.
        if connection.prepare_cached("SELECT 1 FROM removed")?.exists([])? {
            let mut delete = connection.prepare("DELETE FROM removed RETURNING account, key")?;
            let mut rows = delete.query([])?;
            while let Some(row) = rows.next()? {
                removed.entry(row.get(0)?).or_default().extend(row.get::<_, Option<Vec<u8>>>(1)?);
            }
        }
        Ok(removed)
    }

    fn back_up(&mut self) -> Result<String, GameError> {
        Ok(back_up_inside(&self.folder, "before-migration")?.display().to_string())
    }
}

impl Database {
    pub(crate) fn write_with_catalog(
        &self,
        writes: &[Write],
        catalog: Option<&str>,
    ) -> Result<(), ServerError> {
        self.transact(|transaction| {
            for write in writes {
                let account = &write.save.account;
                if let Some(&id) = self.loaded.get(account)
                    && account_id(transaction, account)? != Some(id)
                {
                    continue;
                }
                apply(transaction, write)?;
            }
            Ok(catalog.map_or(Ok(()), |catalog| set_catalog(transaction, catalog))?)
        })
    }

    /// Some of the saves that follow `last`, in a transaction of their own.
    pub(crate) fn read_page(
        &self,
        last: &mut Option<(String, String)>,
    ) -> Result<Vec<Save>, GameError> {
        Ok(next_page(&*self.connection().transaction()?, last)?)
    }

    pub(crate) fn is_without_saves(&self) -> Result<bool, GameError> {
        let query = "SELECT NOT EXISTS (SELECT 1 FROM saves)";
        Ok(self.connection().query_row(query, [], |row| row.get(0))?)
    }
}

fn apply(transaction: &Connection, write: &Write) -> rusqlite::Result<()> {
    let Save { account, name, kind, properties } = &write.save;
    if write.deletes {
        let delete = "DELETE FROM saves WHERE account = ?1 AND name = ?2";
        transaction.prepare_cached(delete)?.execute([account, name])?;
    }
    if write.stores {
        let add = "INSERT OR IGNORE INTO saves VALUES (?1, ?2, ?3)";
        transaction.prepare_cached(add)?.execute([account, name, kind])?;
        let set = "INSERT OR REPLACE INTO properties VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
        let mut set = transaction.prepare_cached(set)?;
        for SavedProperty { name: property, layout, bytes } in properties {
            set.execute((account, name, property, layout, bytes, write.keys.get(property)))?;
        }
    }
    Ok(())
}

fn set_catalog(transaction: &Connection, catalog: &str) -> rusqlite::Result<()> {
    transaction.execute("INSERT OR REPLACE INTO catalog VALUES (1, ?1)", [catalog]).map(drop)
}

/// The saves that follow `last`, which it moves on to the last of them.
fn next_page(
    connection: &Connection,
    last: &mut Option<(String, String)>,
) -> rusqlite::Result<Vec<Save>> {
    let follows = if last.is_some() { ">" } else { ">=" };
    let query = format!(
        "SELECT account, name, kind FROM saves WHERE (account, name) {follows} (?1, ?2)
         ORDER BY account, name LIMIT {PAGE}"
    );
    let page = read_saves(connection, &query, last.clone().unwrap_or_default())?;
    *last = page.last().map(|save| (save.account.clone(), save.name.clone()));
    Ok(page)
}

/// Runs a query for the account, name and type of some saves, and adds their properties.
fn read_saves(
    connection: &Connection,
    query: &str,
    parameters: impl rusqlite::Params,
) -> rusqlite::Result<Vec<Save>> {
    let mut properties = connection.prepare_cached(
        "SELECT name, layout, bytes FROM properties WHERE account = ?1 AND save = ?2",
    )?;
    let property = |row: &Row<'_>| {
        Ok(SavedProperty { name: row.get(0)?, layout: row.get(1)?, bytes: row.get(2)? })
    };
    let save = |row: &Row<'_>| {
        let account: String = row.get(0)?;
        let name: String = row.get(1)?;
        let properties =
            properties.query_map([&account, &name], property)?.collect::<Result<_, _>>()?;
        Ok(Save { account, name, kind: row.get(2)?, properties })
    };
    connection.prepare_cached(query)?.query_map(parameters, save)?.collect()
}
