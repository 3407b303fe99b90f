//! Brings one save up to date with the definitions.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use bw_runtime::Value;
use bw_runtime::dynamic::Codec;

use super::RESERVED;
use super::catalog::{SavedRule, SavedTypes};
use super::fitting::Fitter;
use super::migrations::{Action, Step, after};
use crate::layout::Layout;
use crate::{Save, SavedProperty};

/// What would be lost, and how to avoid that.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Problem {
    /// The type, property or field.
    pub(super) subject: String,
    pub(super) fault: String,
    pub(super) remedy: String,
}

/// A problem, with what shows it in one save.
#[derive(Debug)]
pub(crate) struct Loss {
    pub(super) problem: Problem,
    pub(super) detail: String,
}

impl std::fmt::Display for Loss {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Problem { subject, fault, .. } = &self.problem;
        write!(f, "{subject} {fault} ({})", self.detail)
    }
}

/// What the steps make of every stored value that has one type, name and layout.
pub(super) struct Plan {
    pub(super) kind: String,
    pub(super) name: String,
    pub(super) layout: Option<Layout>,
    /// Whether a step has declared its removal.
    pub(super) is_removed: bool,
    /// Whether a step converts it by a function that is not at hand.
    pub(super) is_unknown: bool,
    old_codec: Option<Codec>,
    /// The steps to apply to each value, with the rest of each one's path.
    edits: Vec<(String, Action)>,
    /// The paths that a removal or a conversion accounts for, as they are called now.
    declared: Vec<String>,
    /// What is wrong whatever the value is.
    problems: Vec<Problem>,
}

pub(crate) struct Migrator<'a> {
    types: &'a SavedTypes,
    steps: Vec<&'a Step>,
    had_long_counts: bool,
    /// By the stored type, name and layout.
    plans: HashMap<(String, String, String), Arc<Plan>>,
    /// The places among `steps` of those that have met something stored.
    pub(super) used_steps: BTreeSet<usize>,
}

impl<'a> Migrator<'a> {
    /// One that makes only the changes that need no declaration.
    pub(crate) fn plain(types: &'a SavedTypes) -> Self {
        Self::new(types, Vec::new(), types.has_long_counts)
    }

    pub(super) fn new(types: &'a SavedTypes, steps: Vec<&'a Step>, had_long_counts: bool) -> Self {
        Self { types, steps, had_long_counts, plans: HashMap::new(), used_steps: BTreeSet::new() }
    }

    /// The save as the definitions would have it now.
    pub(crate) fn migrate(&mut self, save: &Save) -> Result<Save, Vec<Loss>> {
        let (kind, _) = self.migrate_kind(&save.kind);
        let mut migrated = Save { kind, properties: Vec::new(), ..save.clone() };
        let mut archived = Vec::new();
        let mut losses = Vec::new();
        // A renamed property comes last, so that it displaces a removed one that had its new name.
        let mut planned =
            Vec::from_iter(save.properties.iter().map(|it| (self.plan(save, it), it)));
        planned.sort_by_key(|(plan, stored)| plan.name != stored.name);
        for (plan, stored) in planned {
            match self.migrate_property(save, stored, &plan) {
                Ok((property, has_left_out_a_field)) => {
                    archived.extend(migrated.properties.extract_if(.., |it| it.name == plan.name));
                    if has_left_out_a_field {
                        archived.push(SavedProperty { name: plan.name.clone(), ..stored.clone() });
                    }
                    migrated.properties.push(property);
                }
                Err(more) => losses.extend(more),
            }
        }
        for property in archived {
            let is_free = |name: &String| migrated.properties.iter().all(|it| it.name != *name);
            let mut names = (1..).map(|number| format!("{}{RESERVED}{number}", property.name));
            let name = names.find(is_free).expect("the numbers do not run out");
            migrated.properties.push(SavedProperty { name, ..property });
        }
        if losses.is_empty() { Ok(migrated) } else { Err(losses) }
    }

    /// A stored type's present name, and whether a step has declared its removal.
    pub(super) fn migrate_kind(&mut self, stored: &str) -> (String, bool) {
        let mut kind = stored.to_owned();
        let mut is_removed = false;
        for (at, step) in self.steps.iter().enumerate() {
            match &step.action {
                _ if step.path != kind => continue,
                Action::Rename(name) => kind.clone_from(name),
                Action::Remove => is_removed = true,
                Action::Convert(..) => continue,
            }
            self.used_steps.insert(at);
        }
        (kind, is_removed)
    }

    pub(super) fn plan(&mut self, save: &Save, stored: &SavedProperty) -> Arc<Plan> {
        let key = (save.kind.clone(), stored.name.clone(), stored.layout.clone());
        if let Some(plan) = self.plans.get(&key) {
            return plan.clone();
        }
        let plan = Arc::new(self.make_plan(&save.kind, stored));
        self.plans.insert(key, plan.clone());
        plan
    }

    fn make_plan(&mut self, kind: &str, stored: &SavedProperty) -> Plan {
        // An archived value follows its property's renames, and is otherwise left as it is.
        let (name, suffix) =
            stored.name.split_at(stored.name.find(RESERVED).unwrap_or(stored.name.len()));
        let layout = Layout::parse(&stored.layout, "").ok();
        let mut plan = Plan {
            kind: kind.into(),
            name: name.into(),
            old_codec: layout.as_ref().map(|layout| layout.codec(self.had_long_counts)),
            layout,
            is_removed: false,
            is_unknown: false,
            edits: Vec::new(),
            declared: Vec::new(),
            problems: Vec::new(),
        };
        for (at, step) in self.steps.iter().enumerate() {
            let Some(below_kind) = after(&step.path, &plan.kind) else { continue };
            if let ("", Action::Rename(name)) = (below_kind, &step.action) {
                plan.kind.clone_from(name);
            }
            // The server's own properties, such as `~place`, have no name that a step could mean.
            let Some(path) = after(below_kind, &plan.name).filter(|_| !name.is_empty()) else {
                continue;
            };
            match (path, &step.action) {
                ("", Action::Rename(name)) => plan.name.clone_from(name),
                ("", Action::Remove) => plan.is_removed = true,
                _ if !suffix.is_empty() => continue,
                _ if !plan.add_edit(path, &step.action) => continue,
                _ => {}
            }
            self.used_steps.insert(at);
        }
        plan.name.push_str(suffix);
        if let Some((rule, old)) = self.types.rule(&plan.kind, &plan.name).zip(plan.layout.as_ref())
        {
            let subject = format!("{}.{}", plan.kind, plan.name);
            compare(old, &rule.layout, &subject, "", &plan.declared, &mut plan.problems);
        }
        plan
    }

    /// Also returns whether the stored value has a field that the result lacks.
    fn migrate_property(
        &self,
        save: &Save,
        stored: &SavedProperty,
        plan: &Plan,
    ) -> Result<(SavedProperty, bool), Vec<Loss>> {
        let rule = self.types.rule(&plan.kind, &plan.name);
        let is_current = plan.edits.is_empty()
            && rule.is_none_or(|rule| rule.text == stored.layout)
            && self.had_long_counts == self.types.has_long_counts;
        if is_current || plan.is_unknown {
            return Ok((SavedProperty { name: plan.name.clone(), ..stored.clone() }, false));
        }
        if !plan.problems.is_empty() {
            let loss = |problem: &Problem| Loss { problem: problem.clone(), detail: String::new() };
            return Err(plan.problems.iter().map(loss).collect());
        }
        self.convert(save, stored, plan, rule).map_err(|detail| {
            let subject = format!("{}.{}", plan.kind, plan.name);
            let now = rule.map_or("gone", |rule| &rule.text);
            let problem = Problem {
                fault: format!("was saved as {} and is now {now}", stored.layout),
                remedy: format!("Change the type back, or declare `convert({subject:?}, ..)`"),
                subject,
            };
            vec![Loss { problem, detail }]
        })
    }

    fn convert(
        &self,
        save: &Save,
        stored: &SavedProperty,
        plan: &Plan,
        rule: Option<&SavedRule>,
    ) -> Result<(SavedProperty, bool), String> {
        let old_codec = plan.old_codec.as_ref().ok_or("its layout is unreadable")?;
        let mut value = old_codec.decode(&stored.bytes).map_err(|error| error.to_string())?;
        let name = plan.name.clone();
        let Some(rule) = rule else {
            // A removed property is kept as it was, and only follows the dialect.
            let codec = Layout::parse(&stored.layout, "")?.codec(self.types.has_long_counts);
            let bytes = codec.encode(&value).map_err(|error| error.to_string())?;
            return Ok((SavedProperty { name, layout: stored.layout.clone(), bytes }, false));
        };
        let mut fitter = Fitter::new(&plan.declared);
        for (path, action) in &plan.edits {
            edit(&mut value, path, action)?;
        }
        let earlier = self.earlier_values(save, &stored.name);
        let fitted = fitter.fit(&value, &rule.layout, &Vec::from_iter(&earlier))?;
        let bytes = rule.codec.encode(&fitted).map_err(|error| error.problem().to_owned())?;
        Ok((SavedProperty { name, layout: rule.text.clone(), bytes }, fitter.has_left_out_a_field))
    }

    /// A property's archived values, newest first.
    fn earlier_values(&self, save: &Save, name: &str) -> Vec<Value> {
        let mut values = Vec::new();
        for number in 1.. {
            let name = format!("{name}{RESERVED}{number}");
            let Some(stored) = save.properties.iter().find(|it| it.name == name) else { break };
            let codec = Layout::parse(&stored.layout, "").map(|it| it.codec(self.had_long_counts));
            values.extend(codec.ok().and_then(|codec| codec.decode(&stored.bytes).ok()));
        }
        values.reverse();
        values
    }
}

impl Plan {
    /// Notes a step for the value or for a field of it. Returns false if there is no such field.
    fn add_edit(&mut self, path: &str, action: &Action) -> bool {
        // What a conversion makes has no layout, so any path may lead into it.
        let is_converted = self.edits.iter().any(|(_, it)| matches!(it, Action::Convert(..)));
        let field = self.layout.as_mut().and_then(|layout| field_name(layout, path));
        if !path.is_empty() && field.is_none() && !is_converted {
            return false;
        }
        match (action, field) {
            (Action::Rename(new), Some(name)) => {
                let renamed = format!("{}{new}", &path[..path.len() - name.len()]);
                name.clone_from(new);
                for other in self.declared.iter_mut().filter(|other| after(other, path).is_some()) {
                    other.replace_range(..path.len(), &renamed);
                }
            }
            (Action::Rename(_), None) => {}
            _ => self.declared.push(path.into()),
        }
        self.is_unknown |= matches!(action, Action::Convert(_, None));
        if !matches!(action, Action::Remove) {
            self.edits.push((path.into(), action.clone()));
        }
        true
    }
}

/// The name of the field at the end of a path.
pub(super) fn field_name<'l>(layout: &'l mut Layout, path: &str) -> Option<&'l mut String> {
    let Layout::Dict(fields) = layout.innermost_mut() else { return None };
    fields.iter_mut().find_map(|(name, field)| match after(path, name)? {
        "" => Some(name),
        rest => field_name(&mut field.layout, rest),
    })
}

/// Applies a step to the value, or to the field at `path` in each place that it has one.
fn edit(value: &mut Value, path: &str, action: &Action) -> Result<(), String> {
    match (value, action) {
        (value, Action::Convert(name, Some(convert))) if path.is_empty() => {
            let converted = convert(std::mem::take(value));
            *value =
                converted.map_err(|error| format!("the conversion {name:?} failed: {error}"))?;
        }
        (Value::List(elements), _) => {
            elements.iter_mut().try_for_each(|element| edit(element, path, action))?;
        }
        (Value::Dict(fields), _) => {
            let has_field = fields.iter().any(|(name, _)| **name == *path);
            for (name, field) in fields {
                match (after(path, name), action) {
                    // A removed field gives up its name, and is archived as any other is.
                    (None, Action::Rename(new)) if has_field && **name == **new => {
                        *name = format!("{new}{RESERVED}").into();
                    }
                    (Some(""), Action::Rename(new)) => *name = new.clone().into(),
                    (Some(rest), _) => edit(field, rest, action)?,
                    (None, _) => {}
                }
            }
        }
        _ => {}
    }
    Ok(())
}

/// Finds the changes between two layouts that no value shows: a field that may have been renamed,
/// and bytes that another converter would read.
fn compare(
    old: &Layout,
    new: &Layout,
    property: &str,
    path: &str,
    declared: &[String],
    problems: &mut Vec<Problem>,
) {
    if declared.iter().any(|other| other == path) {
        return;
    }
    let subject = if path.is_empty() { property.into() } else { format!("{property}.{path}") };
    let (old_fields, new_fields) = match (old.innermost(), new.innermost()) {
        (Layout::Dict(old), Layout::Dict(new)) => (old, new),
        (Layout::Opaque(old), Layout::Opaque(new)) if old != new => {
            let fault = format!("was saved by the converter {old} and now has {new}");
            let remedy = format!("Declare `convert({subject:?}, ..)`, if only to keep the bytes");
            return problems.push(Problem { subject, fault, remedy });
        }
        _ => return,
    };
    for (name, field) in old_fields {
        let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
        if let Some((_, kept)) = new_fields.iter().find(|(other, _)| other == name) {
            compare(&field.layout, &kept.layout, property, &path, declared, problems);
        } else if !declared.contains(&path) {
            let is_new = |name: &String| old_fields.iter().all(|(other, _)| other != name);
            let added = new_fields.iter().find(|(name, other)| other == field && is_new(name));
            problems
                .extend(added.map(|(added, _)| maybe_renamed(format!("{property}.{path}"), added)));
        }
    }
}

/// The problem of something that has gone while `added` has appeared.
pub(super) fn maybe_renamed(subject: String, added: &str) -> Problem {
    Problem {
        fault: format!("is gone, and may have been renamed to {added}"),
        remedy: format!("Declare `rename({subject:?}, {added:?})`, or else `remove({subject:?})`"),
        subject,
    }
}
