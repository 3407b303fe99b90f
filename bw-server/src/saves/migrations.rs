//! What a game declares about the changes to its definitions.

use std::fmt;
use std::sync::Arc;

use bw_runtime::Value;
use serde::Deserialize;

use crate::{GameError, ServerError};

pub(super) type Conversion = Arc<dyn Fn(Value) -> Result<Value, GameError> + Send + Sync>;

/// The changes to a game's definitions that its saves cannot follow by themselves, oldest first.
///
/// A path is `Type`, `Type.property` or `Type.property.field`, with the names that things had when
/// the step was declared. It passes through arrays without naming them. A database applies each
/// step once, so leave them all in place and add new ones at the end.
///
/// ```
/// use bw_runtime::Value;
/// use bw_server::Migrations;
///
/// let migrations = Migrations::new()
///     .rename("Hero", "Avatar")
///     .rename("Avatar.gold", "coins")
///     .rename("Avatar.inventory.amount", "count")
///     .remove("Avatar.mana")
///     .convert("Avatar.coins", "gold to copper", |gold| {
///         Ok(Value::from(gold.as_i64().ok_or("not a number")? * 100))
///     });
/// ```
#[derive(Clone, Debug, Default)]
pub struct Migrations(pub(super) Vec<Step>);

#[derive(Clone)]
pub(super) struct Step {
    pub(super) path: String,
    pub(super) action: Action,
}

#[derive(Clone)]
pub(super) enum Action {
    Rename(String),
    Remove,
    /// A file can name a conversion, but only code can give it.
    Convert(String, Option<Conversion>),
}

impl Migrations {
    /// None.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads the steps from TOML, so that the game and `bw saves check` can share them.
    ///
    /// A file cannot hold code, so for each conversion that it lists, call [`Self::convert`] with
    /// the function.
    ///
    /// ```
    /// bw_server::Migrations::from_toml(
    ///     r#"steps = [
    ///         { rename = "Avatar.gold", to = "coins" },
    ///         { remove = "Avatar.mana" },
    ///         { convert = "Avatar.coins", name = "gold to copper" },
    ///     ]"#,
    /// )?;
    /// # Ok::<(), bw_server::ServerError>(())
    /// ```
    pub fn from_toml(text: &str) -> Result<Self, ServerError> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct File {
            #[serde(default)]
            steps: Vec<Line>,
        }

        #[derive(Deserialize)]
        #[serde(untagged, deny_unknown_fields)]
        #[serde(expecting = "a step is { rename, to }, { remove } or { convert, name }")]
        enum Line {
            Rename { rename: String, to: String },
            Remove { remove: String },
            Convert { convert: String, name: String },
        }

        let file: File =
            toml::from_str(text).map_err(|error| ServerError::Config(error.to_string()))?;
        let step = |line| match line {
            Line::Rename { rename, to } => Step { path: rename, action: Action::Rename(to) },
            Line::Remove { remove } => Step { path: remove, action: Action::Remove },
            Line::Convert { convert, name } => {
                Step { path: convert, action: Action::Convert(name, None) }
            }
        };
        Ok(Self(file.steps.into_iter().map(step).collect()))
    }

    /// The type, property or field at `path` is now called `name`.
    #[must_use]
    pub fn rename(self, path: &str, name: &str) -> Self {
        self.with(path, Action::Rename(name.into()))
    }

    /// What was at `path` has been removed, and not renamed. Its saved values are kept.
    ///
    /// This is needed only if something of the same type is added at the same time.
    #[must_use]
    pub fn remove(self, path: &str) -> Self {
        self.with(path, Action::Remove)
    }

    /// Each saved value of the property or field at `path` is to be replaced by what `convert`
    /// makes of it. `name` tells this step from other conversions of the same path.
    ///
    /// It runs twice for each value: first to check, and then to write. An error stops the start.
    #[must_use]
    pub fn convert(
        mut self,
        path: &str,
        name: &str,
        convert: impl Fn(Value) -> Result<Value, GameError> + Send + Sync + 'static,
    ) -> Self {
        for step in self.0.iter_mut().filter(|step| step.path == path) {
            if let Action::Convert(other, function @ None) = &mut step.action
                && other == name
            {
                *function = Some(Arc::new(convert));
                return self;
            }
        }
        self.with(path, Action::Convert(name.into(), Some(Arc::new(convert))))
    }

    /// Each step, with the text that records in a database that it has been applied.
    pub(super) fn recorded(&self) -> impl Iterator<Item = (String, &Step)> {
        self.0.iter().enumerate().map(|(at, step)| {
            let text = step.to_string();
            // A name can be given, taken back and given again.
            match self.0[..at].iter().filter(|earlier| earlier.to_string() == text).count() {
                0 => (text, step),
                repeats => (format!("{text}, time {}", repeats + 1), step),
            }
        })
    }

    fn with(mut self, path: &str, action: Action) -> Self {
        self.0.push(Step { path: path.into(), action });
        self
    }
}

/// Databases store this form, so it never changes.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.action {
            Action::Rename(name) => write!(f, "rename {} to {name}", self.path),
            Action::Remove => write!(f, "remove {}", self.path),
            Action::Convert(name, _) => write!(f, "convert {}: {name}", self.path),
        }
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What follows `name` in a path: nothing, or the rest after a dot. A name may have dots of its own.
pub(super) fn after<'p>(path: &'p str, name: &str) -> Option<&'p str> {
    let rest = path.strip_prefix(name)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
}
