//! `bw account`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bw_server::{Authenticator, Database};
use clap::{Args, Subcommand};

use super::serve::DEFAULT_DATA;
use crate::arguments::password;
use crate::terminal::Output;

/// Manage the accounts of a server, which may be running
///
/// A password comes from the environment variable BIGWORLD_PASSWORD, or else from a prompt. Names
/// that differ only by case, width or invisible characters are one name.
#[derive(Args)]
pub(crate) struct Account {
    #[command(subcommand)]
    action: Action,

    /// The server's folder
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA, global = true)]
    data: PathBuf,
}

#[derive(Subcommand)]
enum Action {
    /// Add an account
    Add {
        name: String,

        /// Add this many with one password, named as `bw bots --user-prefix NAME` names its bots
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
        count: Option<u32>,
    },
    /// Change an account's password
    Password { name: String },
    /// Remove an account, and all that is saved for it
    Remove { name: String },
    /// Print every account's name
    List,
}

impl Account {
    pub(crate) fn run(self, out: &mut Output) -> Result<()> {
        let may_create = matches!(self.action, Action::Add { .. });
        ensure!(may_create || self.data.is_dir(), "there is no folder {}", self.data.display());
        let database = Database::open(&self.data)?;
        let password = || String::from_utf8(password()?).context("the password is not UTF-8");
        match self.action {
            Action::Add { name, count: Some(count) } => {
                let names = (1..=count).map(|number| format!("{name}{number}"));
                let added = database.add_accounts(names, &password()?)?;
                let old = count as usize - added;
                out.line(format_args!("added {added} of {name}1 to {name}{count}; {old} existed"))
            }
            Action::Add { name, count: None } => {
                ensure!(
                    database.add_account(&name, &password()?)?,
                    "the account {name:?} exists already{}",
                    other_spelling(&database, &name)
                );
                out.line(format_args!("added {name}"))
            }
            Action::Password { name } => {
                ensure!(
                    database.set_password(&name, &password()?)?,
                    "there is no account {name:?}{}",
                    other_spelling(&database, &name)
                );
                out.line(format_args!("changed the password of {name}"))
            }
            Action::Remove { name } => {
                ensure!(
                    database.remove_account(&name)?,
                    "there is no account {name:?}{}",
                    other_spelling(&database, &name)
                );
                out.line(format_args!("removed {name}"))
            }
            Action::List => database.accounts()?.iter().try_for_each(|name| out.line(name)),
        }
    }
}

/// For the end of an error: how the account of this name spells it, if that is another way.
fn other_spelling(database: &Database, name: &str) -> String {
    match database.account_name(name) {
        Ok(stored) if stored != name => format!(" (it is spelt {stored:?})"),
        _ => String::new(),
    }
}
