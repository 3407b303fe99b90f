//! The check of every stored save against the definitions, and the migration that follows it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::RESERVED;
use super::catalog::{Catalog, SavedTypes};
use super::migrations::{Action, Migrations, Step, after};
use super::migrator::{Loss, Migrator, Problem, field_name, maybe_renamed};
use crate::backend::{IndexedStorage, SERVER_ACCOUNT, Save, Storage, Write};
use crate::world::UniqueKeys;
use crate::{Definitions, GameError, ServerError};

/// What a start with some definitions would do to the stored saves. It displays as a text for people.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SaveReport {
    /// How many saves were read.
    pub saves: usize,
    /// How many of them would be changed.
    pub changed: usize,
    /// What would be lost, with the remedy. With any of these, a server does not start.
    pub problems: Vec<String>,
    /// What does not stop a start, such as saves that share a `Unique` value.
    pub warnings: Vec<String>,
}

impl fmt::Display for SaveReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.problems[..], self.changed) {
            ([], 0) => write!(f, "{} read, and none needs a change", saves(self.saves)),
            ([], changed) => {
                write!(f, "{} read, and a start migrates {changed}", saves(self.saves))
            }
            (problems, _) => write!(
                f,
                "the saves do not fit the definitions, and nothing has been changed:\n- {}",
                problems.join("\n- ")
            ),
        }
    }
}

/// What a server takes from its storage before it starts.
pub(crate) struct StoredState {
    pub(crate) types: SavedTypes,
    pub(crate) server_saves: Vec<Save>,
    /// A storage with no index cannot list them.
    pub(crate) unique_keys: Option<UniqueKeys>,
}

/// Checks and migrates a storage's saves.
pub(crate) fn open(
    storage: &mut dyn Storage,
    definitions: &Definitions,
    migrations: &Migrations,
) -> Result<StoredState, ServerError> {
    let types = SavedTypes::of(definitions).map_err(ServerError::Config)?;
    if let Some(step) = migrations.0.iter().find(|it| matches!(it.action, Action::Convert(_, None)))
    {
        let error =
            format!("the step `{step}` has no function; give it with `Migrations::convert`");
        return Err(ServerError::Config(error));
    }
    if let Some(property) = types.unique_without_index() {
        let error = format!("{property} is `Unique`, which only a number or a string can be");
        return Err(ServerError::Config(error));
    }
    let mut unique_keys = None;
    if let Some(storage) = storage.indexed() {
        migrate(storage, definitions, &types, migrations)?;
        storage.take_removed().map_err(ServerError::Storage)?;
        unique_keys = Some(read_unique_keys(storage, &types).map_err(ServerError::Storage)?);
    } else if !migrations.0.is_empty() {
        let error = "declared migrations need a `Storage` that implements `indexed`";
        return Err(ServerError::Config(error.into()));
    }
    let server_saves = storage.load(SERVER_ACCOUNT).map_err(ServerError::Storage)?;
    Ok(StoredState { types, server_saves, unique_keys })
}

fn migrate(
    storage: &mut dyn IndexedStorage,
    definitions: &Definitions,
    types: &SavedTypes,
    migrations: &Migrations,
) -> Result<(), ServerError> {
    let old = storage.catalog().and_then(Catalog::parse).map_err(ServerError::Storage)?;
    let mut new = Catalog::of(definitions);
    new.migrations.extend(old.iter().flat_map(|old| old.migrations.clone()));
    new.migrations.extend(migrations.recorded().map(|(text, _)| text));
    if old.as_ref() == Some(&new) {
        return Ok(());
    }
    let mut survey = Survey::new(types, old.as_ref(), migrations);
    let report = survey.run(storage).map_err(ServerError::Storage)?;
    if !report.problems.is_empty() {
        return Err(ServerError::Saves(report));
    }
    if report.changed > 0 {
        let backup = storage.back_up().map_err(ServerError::Storage)?;
        tracing::warn!(backup, "migrating {}", saves(report.changed));
    }
    // Saves of a type whose indexes are as they were, and that do not change, need no writing.
    let has_same_keys = |kind: &str| {
        let indexes = |catalog: &Catalog| {
            let properties = catalog.types.get(kind).into_iter().flatten();
            Vec::from_iter(properties.filter(|(_, it)| it.is_indexed).map(|(name, _)| name.clone()))
        };
        let is_checked = old.as_ref().is_none_or(|old| !old.needs_check);
        is_checked && old.as_ref().map(indexes).unwrap_or_default() == indexes(&new)
    };
    let mut rewrite = |save: Save| {
        let migrated = survey.migrator.migrate(&save).map_err(|losses| losses[0].to_string())?;
        if is_same(&migrated, &save) && has_same_keys(&save.kind) {
            return Ok(None);
        }
        Ok(Some(Write::replace(types.keys(&migrated), migrated)))
    };
    storage.rewrite(&mut rewrite, &new.to_json()).map_err(ServerError::Storage)
}

fn read_unique_keys(
    storage: &mut dyn IndexedStorage,
    types: &SavedTypes,
) -> Result<UniqueKeys, GameError> {
    let mut keys = UniqueKeys::default();
    for (property, index) in types.unique() {
        let mut duplicates = 0;
        storage.each_key(&index.range(None, None), &mut |key| {
            if !index.is_empty(key) && keys.add(key) > 1 {
                duplicates += 1;
            }
        })?;
        if duplicates > 0 {
            tracing::warn!(
                "{property} is `Unique`, but {} repeat another's value; `bw saves check` lists them",
                saves(duplicates)
            );
        }
    }
    Ok(keys)
}

fn is_same(a: &Save, b: &Save) -> bool {
    a.kind == b.kind
        && a.properties.len() == b.properties.len()
        && a.properties.iter().all(|property| b.properties.contains(property))
}

fn saves(count: usize) -> String {
    if count == 1 { "1 save".into() } else { format!("{count} saves") }
}

/// Reads every save, and changes none.
pub(super) struct Survey<'a> {
    types: &'a SavedTypes,
    /// Without one, all that is stored counts as having been in the last definitions.
    old: Option<&'a Catalog>,
    steps: Vec<&'a Step>,
    pub(super) migrator: Migrator<'a>,
    report: SaveReport,
    /// How many saves have each problem, and the first of them.
    losses: BTreeMap<Problem, (usize, String)>,
    /// The stored types and properties, by their present names.
    stored: BTreeMap<String, BTreeSet<String>>,
    /// How many saves have each property that has just gone, by type, name and stored layout.
    vanished: BTreeMap<(String, String, String), usize>,
    vanished_kinds: BTreeMap<String, usize>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(
        types: &'a SavedTypes,
        old: Option<&'a Catalog>,
        migrations: &'a Migrations,
    ) -> Self {
        let is_applied = |text: &String| old.is_some_and(|old| old.migrations.contains(text));
        let pending = migrations.recorded().filter(|(text, _)| !is_applied(text));
        let steps = Vec::from_iter(pending.map(|(_, step)| step));
        let had_long_counts = old.map_or(types.has_long_counts, |old| old.has_long_counts);
        Self {
            types,
            old,
            migrator: Migrator::new(types, steps.clone(), had_long_counts),
            steps,
            report: SaveReport::default(),
            losses: BTreeMap::new(),
            stored: BTreeMap::new(),
            vanished: BTreeMap::new(),
            vanished_kinds: BTreeMap::new(),
        }
    }

    fn run(&mut self, storage: &mut dyn IndexedStorage) -> Result<SaveReport, GameError> {
        storage.each_save(&mut |save| {
            self.add(&save);
            Ok(())
        })?;
        Ok(self.finish())
    }

    /// Returns the save as it would be, unless something would be lost.
    pub(super) fn add(&mut self, save: &Save) -> Option<Save> {
        if save.kind.starts_with(RESERVED) {
            return None;
        }
        self.report.saves += 1;
        self.note_names(save);
        match self.migrator.migrate(save) {
            Ok(migrated) => {
                self.report.changed += usize::from(!is_same(&migrated, save));
                Some(migrated)
            }
            Err(losses) => {
                for Loss { problem, detail } in losses {
                    let example = match &*detail {
                        "" => detail,
                        _ => format!(", such as {:?} of {:?}: {detail}", save.name, save.account),
                    };
                    self.losses.entry(problem).or_insert((0, example)).0 += 1;
                }
                None
            }
        }
    }

    pub(super) fn finish(&mut self) -> SaveReport {
        for ((kind, name, layout), &count) in &self.vanished {
            let mut new_rules = self.types.types[kind].iter().filter(|it| self.is_new(kind, it.0));
            let added = new_rules.find(|(name, rule)| {
                rule.text == *layout || self.is_renamed_from_nothing(kind, name)
            });
            if let Some((added, _)) = added {
                let problem = maybe_renamed(format!("{kind}.{name}"), added);
                self.losses.insert(problem, (count, String::new()));
            }
        }
        let is_new_kind = |kind: &&String| {
            !self.stored.contains_key(*kind)
                && self.old.is_none_or(|old| !old.types.contains_key(*kind))
        };
        if let Some(added) = self.types.types.keys().find(is_new_kind) {
            for (kind, &count) in &self.vanished_kinds {
                self.losses.insert(maybe_renamed(kind.clone(), added), (count, String::new()));
            }
        }
        let mut report = self.report.clone();
        for (Problem { subject, fault, remedy }, (count, example)) in &self.losses {
            let affected = saves(*count);
            report
                .problems
                .push(format!("{subject} {fault}. That affects {affected}{example}. {remedy}."));
        }
        for (at, step) in self.steps.iter().enumerate() {
            if report.saves > 0 && !self.leads_on(at) {
                report.problems.push(format!(
                    "The step `{step}` leads to nothing in the definitions. Correct it, or declare \
                     with `remove` that what it names is gone."
                ));
            } else if matches!(step.action, Action::Convert(_, None)) {
                report.warnings.push(format!("only the game itself can check the step `{step}`"));
            }
        }
        report
    }

    fn note_names(&mut self, save: &Save) {
        let (kind, is_removed) = self.migrator.migrate_kind(&save.kind);
        if !self.types.types.contains_key(&kind) {
            if !is_removed && self.old.is_none_or(|old| old.types.contains_key(&save.kind)) {
                *self.vanished_kinds.entry(kind).or_default() += 1;
            }
            return;
        }
        let names = self.stored.entry(kind).or_default();
        for property in save.properties.iter().filter(|it| !it.name.contains(RESERVED)) {
            let plan = self.migrator.plan(save, property);
            if self.types.rule(&plan.kind, &plan.name).is_some() {
                if !names.contains(&plan.name) {
                    names.insert(plan.name.clone());
                }
            } else if !plan.is_removed
                && self.old.is_none_or(|old| old.has(&save.kind, &property.name))
            {
                let key = (plan.kind.clone(), plan.name.clone(), property.layout.clone());
                *self.vanished.entry(key).or_default() += 1;
            }
        }
    }

    /// Whether a property is in no save, and was not in the last definitions.
    fn is_new(&self, kind: &str, property: &str) -> bool {
        !self.stored[kind].contains(property) && self.old.is_none_or(|old| !old.has(kind, property))
    }

    /// Whether a step gives a property this name, and has met nothing stored. It may be misspelt.
    fn is_renamed_from_nothing(&self, kind: &str, property: &str) -> bool {
        self.steps.iter().enumerate().any(|(at, step)| {
            matches!(&step.action, Action::Rename(name) if name == property)
                && after(&step.path, kind).is_some()
                && !self.migrator.used_steps.contains(&at)
        })
    }

    /// Whether a step makes sense: it is a removal, or its
    /// path leads through the later renames to something in the definitions.
    fn leads_on(&self, step: usize) -> bool {
        let mut path = self.steps[step].path.clone();
        for Step { path: other, action } in &self.steps[step..] {
            match action {
                _ if after(&path, other).is_none() => {}
                Action::Rename(name) => {
                    let start = other.rfind('.').map_or(0, |dot| dot + 1);
                    path.replace_range(start..other.len(), name);
                }
                Action::Remove => return true,
                Action::Convert(..) => {}
            }
        }
        self.types.types.iter().any(|(kind, rules)| match after(&path, kind) {
            None => false,
            Some("") => !matches!(self.steps[step].action, Action::Convert(..)),
            Some(path) => rules.iter().any(|(name, rule)| match after(path, name) {
                None => false,
                Some(path) => {
                    path.is_empty() || field_name(&mut rule.layout.clone(), path).is_some()
                }
            }),
        })
    }
}
