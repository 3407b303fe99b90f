//! The options that say where the definitions are and how to read them.

use std::path::PathBuf;

use anyhow::{Context, Result};
use bw_defs::{Definitions, Dialect, Digest, Entity, Loader};
use bw_runtime::dynamic::Dynamic;
use bw_runtime::game_replay::add_root;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::terminal;

/// One set of definitions. Flatten it into a command's arguments, as the last field.
#[derive(Args)]
#[command(next_help_heading = "Definitions")]
pub(crate) struct Resources {
    /// A resource folder, which holds `scripts`. Repeat it, highest priority first
    #[arg(short = 'r', long = "res", value_name = "RES", required = true)]
    pub(crate) roots: Vec<PathBuf>,

    #[command(flatten)]
    pub(crate) rules: Rules,

    /// The digest to use in place of the definitions' own, as 32 hex digits
    #[arg(long, value_name = "HEX")]
    pub(crate) digest: Option<Digest>,
}

impl Resources {
    /// Reads the definitions and prints their warnings.
    pub(crate) fn load(&self) -> Result<Definitions> {
        let loader = self.roots.iter().try_fold(self.options(), add_root)?;
        self.rules.load(loader)
    }

    /// A loader with every option but the roots.
    pub(crate) fn options(&self) -> Loader {
        let loader = self.rules.apply(Loader::new());
        match self.digest {
            Some(digest) => loader.digest(digest),
            None => loader,
        }
    }

    /// Reads the definitions as a schema for the runtime, and prints their warnings.
    pub(crate) fn schema(&self) -> Result<Dynamic> {
        self.load().map(Dynamic::new)
    }
}

/// What the XML cannot tell.
#[derive(Args, Clone)]
pub(crate) struct Rules {
    /// Whose rules the definitions follow. Without it they are read as stock, and a publisher's
    /// game is refused
    #[arg(long, value_parser = dialects())]
    pub(crate) dialect: Option<Dialect>,

    /// The types of a flat entities.xml that have a client script, separated by commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(crate) client_types: Option<Vec<String>>,

    /// The converters (module.object) that stream themselves, separated by commas; "" for none.
    /// Without it, their Python source is read
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub(crate) self_streaming: Option<Vec<String>>,

    /// Do not print warnings about the definitions
    #[arg(short, long)]
    pub(crate) quiet: bool,
}

impl Rules {
    /// Reads the roots of `loader` by these rules, and prints the warnings.
    pub(crate) fn load(&self, loader: Loader) -> Result<Definitions> {
        let definitions = self.apply(loader).load()?;
        if !self.quiet {
            for warning in &definitions.warnings {
                terminal::warning(warning);
            }
        }
        Ok(definitions)
    }

    fn apply(&self, mut loader: Loader) -> Loader {
        if let Some(dialect) = self.dialect {
            loader = loader.dialect(dialect);
        }
        if let Some(list) = &self.client_types {
            loader = loader.client_types(names(list));
        }
        if let Some(list) = &self.self_streaming {
            loader = loader.self_streaming(names(list));
        }
        loader
    }
}

/// The names in a list option. An empty argument stands for an empty list.
pub(crate) fn names(list: &[String]) -> impl Iterator<Item = &str> {
    list.iter().map(|name| name.trim()).filter(|name| !name.is_empty())
}

fn dialects() -> impl TypedValueParser<Value = Dialect> {
    PossibleValuesParser::new(Dialect::ALL.map(Dialect::name)).try_map(|name| name.parse())
}

/// The entity type that a user named, or an error that lists them all.
pub(crate) fn entity<'d>(definitions: &'d Definitions, name: &str) -> Result<&'d Entity> {
    definitions.entity(name).with_context(|| {
        let known = Vec::from_iter(definitions.entities.iter().map(|entity| &*entity.name));
        format!("there is no entity type {name:?}; there are: {}", known.join(", "))
    })
}
