//! Pairs the types and members of two sets by name, and lists what differs for a client.

use std::collections::HashMap;

use bw_defs::{Definitions, Entity, Method, MethodKind, Origin, Property, StreamSize};

use super::types::type_changes;
use crate::commands::defs::wording::{self, place, short_type};
use crate::table::or_dash;

/// Rows for two tables.
#[derive(Default)]
pub(super) struct Differences {
    /// What enters the digest and differs: kind, name, origin and change.
    pub(super) causes: Vec<[String; 4]>,
    /// What both sets have, under other numbers: kind, name, index and message.
    pub(super) moves: Vec<[String; 4]>,
}

impl Differences {
    pub(super) fn between(old: &Definitions, new: &Definitions) -> Self {
        let mut found = Self::default();
        let old = Vec::from_iter(old.client_types());
        let new = Vec::from_iter(new.client_types());
        for (old, new) in found.compare("type", "", &old, &new) {
            let owner = format!("{}.", new.name);
            let causes_before = found.causes.len();
            let [was, is] = [old, new].map(|entity| Vec::from_iter(entity.client_properties()));
            let properties = found.compare("property", &owner, &was, &is);
            for kind in MethodKind::ALL {
                let [was, is] = [old, new].map(|entity| {
                    Vec::from_iter(entity.methods(kind).iter().filter(|it| it.is_exposed()))
                });
                found.compare(&format!("{} method", kind.name()), &owner, &was, &is);
            }
            // The digest holds each property's index, though mostly a move is another change's effect.
            if found.causes.len() == causes_before {
                for (old, new) in properties.into_iter().filter(|(a, b)| a.ids().0 != b.ids().0) {
                    let change = format!("index {}", arrow(old.ids().0, new.ids().0));
                    found.cause("property", &owner, new, change);
                }
            }
        }
        found
    }

    /// Records the differences of two lists, and returns the items that both have.
    fn compare<'d, T: Item>(
        &mut self,
        kind: &str,
        owner: &str,
        old: &[&'d T],
        new: &[&'d T],
    ) -> Vec<(&'d T, &'d T)> {
        // Components can give several properties one name, and the digest cannot tell them apart.
        let mut unpaired = HashMap::<_, Vec<_>>::new();
        for (position, item) in old.iter().enumerate().rev() {
            unpaired.entry(item.name()).or_default().push(position);
        }
        let mut pairs = Vec::new();
        let mut previous: Option<usize> = None;
        for &item in new {
            let Some(position) = unpaired.get_mut(item.name()).and_then(Vec::pop) else {
                self.cause(kind, owner, item, format!("added{}", item.summary()));
                continue;
            };
            let former = old[position];
            if let Some(previous) = previous
                && previous > position
            {
                let change = format!("now declared after {}", old[previous].label());
                self.cause(kind, owner, item, change);
            }
            previous = Some(position);
            for change in former.changes(item) {
                self.cause(kind, owner, item, change);
            }
            let was = former.ids();
            let is = item.ids();
            if was != is {
                let name = format!("{owner}{}", item.label());
                self.moves.push([kind.into(), name, arrow(was.0, is.0), arrow(was.1, is.1)]);
            }
            pairs.push((former, item));
        }
        let mut removed = Vec::from_iter(unpaired.into_values().flatten());
        removed.sort_unstable();
        for item in removed.into_iter().map(|position| old[position]) {
            self.cause(kind, owner, item, format!("removed{}", item.summary()));
        }
        pairs
    }

    fn cause(&mut self, kind: &str, owner: &str, item: &impl Item, change: String) {
        let name = format!("{owner}{}", item.label());
        self.causes.push([kind.into(), name, place(item.origin()), change]);
    }
}

fn arrow(old: String, new: String) -> String {
    if old == new { new } else { format!("{old} -> {new}") }
}

fn changed<T: PartialEq + ToString>(what: &str, old: T, new: T) -> Option<String> {
    (old != new).then(|| format!("{what} {}", arrow(old.to_string(), new.to_string())))
}

/// The header size, as far as the digest holds it: only for a member of variable size.
fn header_change(old: (StreamSize, u8), new: (StreamSize, u8)) -> Option<String> {
    let [old, new] = [old, new]
        .map(|(size, width)| if matches!(size, StreamSize::Variable(_)) { width } else { 1 });
    changed("length header", old, new)
}

/// An entity type or a member.
trait Item {
    /// The name that enters the digest.
    fn name(&self) -> &str;

    /// The name to show.
    fn label(&self) -> String {
        self.name().into()
    }

    fn origin(&self) -> &Origin;

    /// What follows the word "added" or "removed".
    fn summary(&self) -> String;

    /// Its index on the wire, and its message.
    fn ids(&self) -> (String, String);

    /// What differs in its own part of the digest.
    fn changes(&self, new: &Self) -> Vec<String>;
}

impl Item for Entity {
    fn name(&self) -> &str {
        &self.name
    }

    fn origin(&self) -> &Origin {
        &self.origin
    }

    fn summary(&self) -> String {
        format!(": type id {}", or_dash(self.type_id))
    }

    fn ids(&self) -> (String, String) {
        (or_dash(self.type_id), "-".into())
    }

    fn changes(&self, _: &Self) -> Vec<String> {
        Vec::new()
    }
}

impl Item for Property {
    fn name(&self) -> &str {
        &self.name
    }

    fn label(&self) -> String {
        self.full_name()
    }

    fn origin(&self) -> &Origin {
        &self.origin
    }

    fn summary(&self) -> String {
        format!(": {}, {}", short_type(&self.ty), self.flags)
    }

    fn ids(&self) -> (String, String) {
        (or_dash(self.client_index), wording::property_message(self))
    }

    fn changes(&self, new: &Self) -> Vec<String> {
        let mut changes = type_changes("type", &self.ty, &new.ty);
        let header = |it: &Self| (it.stream_size, it.header_width);
        let others =
            [changed("flags", self.flags, new.flags), header_change(header(self), header(new))];
        changes.extend(others.into_iter().flatten());
        changes
    }
}

impl Item for Method {
    fn name(&self) -> &str {
        &self.name
    }

    fn origin(&self) -> &Origin {
        &self.origin
    }

    fn summary(&self) -> String {
        format!(": {}", wording::arguments(&self.args))
    }

    fn ids(&self) -> (String, String) {
        (or_dash(self.exposed_index), wording::method_message(self))
    }

    fn changes(&self, new: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        if self.args.len() == new.args.len() {
            for (at, (was, arg)) in self.args.iter().zip(&new.args).enumerate() {
                let name = arg.name.clone().unwrap_or_else(|| format!("arg{at}"));
                changes.extend(type_changes(&name, &was.ty, &arg.ty));
            }
        } else {
            let [old, new] = [self, new].map(|it| wording::arguments(&it.args));
            if let Some(change) = changed("arguments", old, new) {
                changes.push(change);
            }
        }
        let header = |it: &Self| (it.stream_size, it.header_width);
        let others = [
            changed("exposed", wording::exposure(self), wording::exposure(new)),
            header_change(header(self), header(new)),
        ];
        changes.extend(others.into_iter().flatten());
        changes
    }
}
