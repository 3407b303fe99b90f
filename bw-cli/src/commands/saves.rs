//! `bw saves`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use bw_runtime::Value;
use bw_server::{Migrations, Save, SaveStore};
use clap::{Args, Subcommand};
use serde::{Deserialize, Serialize};

use super::serve::DEFAULT_DATA;
use crate::resources::Resources;
use crate::terminal::{self, Output};
use crate::{Exit, input};

/// Check, read and change the saved entities of a server
///
/// The server's own saves have the account "". For `import` and `delete`, it must be stopped.
#[derive(Args)]
pub(crate) struct Saves {
    #[command(subcommand)]
    action: Action,

    /// The server's folder
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA, global = true)]
    data: PathBuf,
}

#[derive(Subcommand)]
enum Action {
    /// Say what a start with these definitions would do to the saves, and change nothing
    Check {
        #[command(flatten)]
        migrations: MigrationsFile,

        #[command(flatten)]
        resources: Resources,
    },
    /// Print the account, name and type of each save, one line of JSON for each
    List {
        /// Only this account's
        account: Option<String>,
    },
    /// Print one save as JSON
    Show { account: String, name: String },
    /// Print each save whole, one line of JSON for each
    Export {
        /// Only this account's
        account: Option<String>,
    },
    /// Store all the saves that `export` or `show` has printed, or none. Each replaces any of its name
    Import {
        /// The file, or - for standard input
        file: PathBuf,
    },
    /// Delete one save
    Delete { account: String, name: String },
}

#[derive(Args)]
pub(super) struct MigrationsFile {
    /// A TOML file of the renames and removals that the saves are to follow
    #[arg(long, value_name = "FILE")]
    migrations: Option<PathBuf>,
}

impl MigrationsFile {
    pub(super) fn read(&self) -> Result<Migrations> {
        let Some(path) = &self.migrations else { return Ok(Migrations::new()) };
        Migrations::from_toml(&input::read_text(path)?).with_context(|| path.display().to_string())
    }
}

/// A save as JSON.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Record {
    account: String,
    name: String,
    #[serde(rename = "type")]
    kind: String,
    properties: BTreeMap<String, Value>,
    layouts: BTreeMap<String, String>,
    /// The declared migrations that it has been through.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    migrations: Vec<String>,
}

impl Saves {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let mut store = match self.action {
            Action::Import { .. } | Action::Delete { .. } => SaveStore::open_to_change(&self.data)?,
            _ => SaveStore::open(&self.data)?,
        };
        match self.action {
            Action::Check { migrations, resources } => {
                let definitions = bw_server::dynamic::definitions(&resources.schema()?);
                let report = store.check(&definitions, &migrations.read()?)?;
                report.warnings.iter().for_each(terminal::warning);
                report.to_string().lines().try_for_each(|line| out.line(line))?;
                ensure!(report.problems.is_empty(), Exit(1));
                Ok(())
            }
            Action::List { account } => {
                each(&mut store, account, |_, Save { account, name, kind, .. }| {
                    out.json(&serde_json::json!({ "account": account, "name": name, "type": kind }))
                })
            }
            Action::Export { account } => {
                each(&mut store, account, |store, save| out.json(&Record::new(store, save)?))
            }
            Action::Show { account, name } => {
                let save = store.of_account(&account)?.into_iter().find(|save| save.name == name);
                let save = save.ok_or_else(|| no_save(&account, &name))?;
                out.pretty_json(&Record::new(&store, save)?)
            }
            Action::Import { file } => {
                let count =
                    import(&mut store, &file).with_context(|| file.display().to_string())?;
                out.line(format_args!("imported {count}"))
            }
            Action::Delete { account, name } => {
                ensure!(store.delete(&account, &name)?, no_save(&account, &name));
                out.line(format_args!("deleted {name:?} of {account:?}"))
            }
        }
    }
}

impl Record {
    fn new(
        store: &SaveStore,
        Save { account, name, kind, properties: stored }: Save,
    ) -> Result<Self> {
        let mut properties = BTreeMap::new();
        let mut layouts = BTreeMap::new();
        for property in stored {
            let value =
                store.decode(&property).with_context(|| format!("{name:?} of {account:?}"))?;
            properties.insert(property.name.clone(), value);
            layouts.insert(property.name, property.layout);
        }
        Ok(Self { account, name, kind, properties, layouts, migrations: store.migrations() })
    }

    fn to_save(&self, store: &SaveStore) -> Result<Save> {
        let mut properties = Vec::new();
        for (name, value) in &self.properties {
            let layout =
                self.layouts.get(name).with_context(|| format!("{name} is not in `layouts`"))?;
            properties.push(store.encode(name, layout, value)?);
        }
        let [account, name, kind] = [&self.account, &self.name, &self.kind].map(String::clone);
        Ok(Save { account, name, kind, properties })
    }
}

fn each(
    store: &mut SaveStore,
    account: Option<String>,
    mut visit: impl FnMut(&SaveStore, Save) -> Result<()>,
) -> Result<()> {
    match account {
        Some(account) => {
            store.of_account(&account)?.into_iter().try_for_each(|it| visit(store, it))
        }
        None => store.each(|save| visit(store, save)),
    }
}

/// Returns how many saves there were.
fn import(store: &mut SaveStore, path: &Path) -> Result<usize> {
    let source: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut saves = Vec::new();
    let mut migrations = None;
    for record in
        serde_json::Deserializer::from_reader(BufReader::new(input::text(source))).into_iter()
    {
        let record: Record = record?;
        let which = || format!("{:?} of {:?}", record.name, record.account);
        let first = migrations.get_or_insert_with(|| record.migrations.clone());
        ensure!(
            *first == record.migrations,
            "{} has other `migrations` than the first save",
            which()
        );
        saves.push(record.to_save(store).with_context(which)?);
    }
    let count = saves.len();
    store.import(saves, &migrations.context("there is no save in it")?)?;
    Ok(count)
}

fn no_save(account: &str, name: &str) -> anyhow::Error {
    anyhow!("the account {account:?} has no save {name:?}")
}
