//! A data folder's saves, for tools.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use bw_runtime::Value;
use bw_runtime::dynamic::Codec;

use super::RESERVED;
use super::catalog::{Catalog, SavedTypes, UniqueKey};
use super::migrations::Migrations;
use super::survey::{SaveReport, Survey};
use crate::backend::{IndexedStorage, SERVER_ACCOUNT, Selection, Write, open_alone};
use crate::layout::Layout;
use crate::{Database, Definitions, Save, SavedProperty, ServerError};

/// How many duplicates of one property a report names.
const MAX_DUPLICATES: usize = 20;

/// The saves in a data folder, as `bw saves` reads and changes them. It needs no definitions.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # bw_server::Database::open(&folder)?;
/// let mut store = bw_server::SaveStore::open(&folder)?;
/// for save in store.of_account("alice")? {
///     for property in &save.properties {
///         println!("{} = {}", property.name, store.decode(property)?);
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct SaveStore {
    database: Database,
    catalog: Option<Catalog>,
    /// It keeps servers out while saves are being changed.
    lock: Option<File>,
}

impl SaveStore {
    /// Opens a folder for reading, and changes nothing in it. A server may be running there.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, ServerError> {
        Self::new(Database::open_as_it_is(folder.as_ref())?, None)
    }

    /// Opens a folder for changing. It fails if a server is running there.
    pub fn open_to_change(folder: impl AsRef<Path>) -> Result<Self, ServerError> {
        // A mistyped path must not become a new folder.
        Database::open_as_it_is(folder.as_ref())?;
        let (_, database, lock) = open_alone(folder.as_ref())?;
        Self::new(database, Some(lock))
    }

    fn new(mut database: Database, lock: Option<File>) -> Result<Self, ServerError> {
        let catalog = database.catalog().and_then(Catalog::parse).map_err(ServerError::Storage)?;
        Ok(Self { database, catalog, lock })
    }

    /// Says what a start with these definitions would do.
    pub fn check(
        &mut self,
        definitions: &Definitions,
        migrations: &Migrations,
    ) -> Result<SaveReport, ServerError> {
        let types = SavedTypes::of(definitions).map_err(ServerError::Config)?;
        let mut survey = Survey::new(&types, self.catalog.as_ref(), migrations);
        let mut holders = UniqueHolders::default();
        let mut visit = |save: Save| {
            if let Some(migrated) = survey.add(&save) {
                holders.add(&types, &migrated);
            }
            Ok(())
        };
        self.database.each_save(&mut visit).map_err(ServerError::Storage)?;
        let mut report = survey.finish();
        report.warnings.extend(holders.duplicates.iter().take(MAX_DUPLICATES).cloned());
        if holders.duplicates.len() > MAX_DUPLICATES {
            let more = holders.duplicates.len() - MAX_DUPLICATES;
            report.warnings.push(format!("{more} more saves repeat a `Unique` value"));
        }
        Ok(report)
    }

    /// Visits every save, by account and then by name. A running server can save between visits.
    pub fn each<E: From<ServerError>>(
        &self,
        mut visit: impl FnMut(Save) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut last = None;
        loop {
            let page = self.database.read_page(&mut last).map_err(ServerError::Storage)?;
            if page.is_empty() {
                return Ok(());
            }
            page.into_iter().filter(is_games).try_for_each(&mut visit)?;
        }
    }

    /// An account's saves. Those of the server itself have the empty name.
    pub fn of_account(&mut self, account: &str) -> Result<Vec<Save>, ServerError> {
        let saves = crate::Storage::load(&mut self.database, account);
        Ok(saves.map_err(ServerError::Storage)?.into_iter().filter(is_games).collect())
    }

    /// The declared migrations that the saves have been through.
    pub fn migrations(&self) -> Vec<String> {
        self.catalog.iter().flat_map(|catalog| catalog.migrations.clone()).collect()
    }

    /// A stored property's value.
    pub fn decode(&self, property: &SavedProperty) -> Result<Value, ServerError> {
        let value = self.codec(&property.layout)?.decode(&property.bytes);
        value.map_err(|error| ServerError::Storage(format!("{}: {error}", property.name).into()))
    }

    /// A property to store, from its value as JSON would give it.
    pub fn encode(
        &self,
        name: &str,
        layout: &str,
        value: &Value,
    ) -> Result<SavedProperty, ServerError> {
        let bytes = self.codec(layout)?.encode(value);
        let bytes =
            bytes.map_err(|error| ServerError::Config(format!("{name}: {}", error.problem())))?;
        Ok(SavedProperty { name: name.into(), layout: layout.into(), bytes })
    }

    /// Deletes a save, and returns whether there was one.
    pub fn delete(&mut self, account: &str, name: &str) -> Result<bool, ServerError> {
        self.check_lock()?;
        let Some(save) = self.of_account(account)?.into_iter().find(|save| save.name == name)
        else {
            return Ok(false);
        };
        self.database.write(&[Write::delete(&save)]).map_err(ServerError::Storage)?;
        Ok(true)
    }

    /// Stores all of these saves or none, each in the place of any of the same name.
    ///
    /// `migrations` are those that the saves have been through, which must be the same as here.
    /// Each save's account must exist, and no `Unique` value may be repeated.
    pub fn import(&mut self, saves: Vec<Save>, migrations: &[String]) -> Result<(), ServerError> {
        self.check_lock()?;
        let mut catalog = match &self.catalog {
            Some(catalog) => catalog.clone(),
            None if self.database.is_without_saves().map_err(ServerError::Storage)? => {
                Catalog::of_imported(&saves, migrations)
            }
            None => {
                let error =
                    "the folder's saves are an earlier release's; start its server once first";
                return Err(ServerError::Config(error.into()));
            }
        };
        if !catalog.migrations.iter().eq(migrations) {
            return Err(ServerError::Config(format!(
                "the saves have been through the migrations {migrations:?}, and this folder through \
                 {:?}. Import them into a new folder, start the game there, and export them again",
                self.migrations()
            )));
        }
        let types = SavedTypes::new(&catalog, |_, _| None).map_err(ServerError::Config)?;
        self.check_import(&saves, &types)?;
        catalog.needs_check |= !saves.iter().all(|save| types.is_current(save));
        let writes =
            Vec::from_iter(saves.into_iter().map(|it| Write::replace(types.keys(&it), it)));
        self.database.write_with_catalog(&writes, Some(&catalog.to_json()))?;
        self.catalog = Some(catalog);
        Ok(())
    }

    fn check_import(&mut self, saves: &[Save], types: &SavedTypes) -> Result<(), ServerError> {
        let mut holders = UniqueHolders::default();
        let imported =
            std::collections::BTreeSet::from_iter(saves.iter().map(|it| (&it.account, &it.name)));
        if imported.len() < saves.len() {
            return Err(ServerError::Config("two of the saves have one account and name".into()));
        }
        for save in saves {
            let account = &save.account;
            if account != SERVER_ACCOUNT && !self.database.has_exact_account(account)? {
                return Err(ServerError::Config(format!(
                    "there is no account {account:?}. Add it first, or whoever took that name would \
                     get its saves"
                )));
            }
            for UniqueKey { key, index, .. } in types.unique_keys(save) {
                let range = index.range(Some(key.clone()), Some(key));
                let others = self.database.find(&Selection::first(range, 2));
                for other in others.map_err(ServerError::Storage)? {
                    if !imported.contains(&(&other.account, &other.name)) {
                        holders.add(types, &other);
                    }
                }
            }
            holders.add(types, save);
        }
        holders.duplicates.pop().map_or(Ok(()), |duplicate| Err(ServerError::Config(duplicate)))
    }

    fn codec(&self, layout: &str) -> Result<Codec, ServerError> {
        let has_long_counts = self.catalog.as_ref().is_some_and(|it| it.has_long_counts);
        Ok(Layout::parse(layout, "").map_err(ServerError::Config)?.codec(has_long_counts))
    }

    fn check_lock(&self) -> Result<(), ServerError> {
        let unlocked = || ServerError::Config("the saves are open only for reading".into());
        self.lock.as_ref().map(drop).ok_or_else(unlocked)
    }
}

fn is_games(save: &Save) -> bool {
    !save.kind.starts_with(RESERVED)
}

/// Finds the saves that share a `Unique` value.
#[derive(Default)]
struct UniqueHolders {
    /// The first save that has each key.
    first: BTreeMap<Vec<u8>, String>,
    duplicates: Vec<String>,
}

impl UniqueHolders {
    fn add(&mut self, types: &SavedTypes, save: &Save) {
        for UniqueKey { property, key, .. } in types.unique_keys(save) {
            let holder = format!("{:?} of {:?}", save.name, save.account);
            let first = self.first.entry(key).or_insert_with(|| holder.clone());
            if *first != holder {
                let kind = &save.kind;
                self.duplicates.push(format!(
                    "{kind}.{property} is `Unique`, but the saves {first} and {holder} have one value"
                ));
            }
        }
    }
}
