//! `alias.xml`.

use std::collections::{HashMap, HashSet};

use super::Reader;
use super::types::TypeWithDefault;
use crate::xml::Element;
use crate::{Alias, Error};

#[derive(Default)]
pub(super) struct Aliases {
    pub(super) usable: Vec<Alias>,
    positions: HashMap<String, usize>,
    /// The engine skips an alias that is wrong, and fails only where it is used. The cause is here.
    broken: HashMap<String, Error>,
    /// Every name in the files, to tell a forward reference from a typo.
    declared: HashSet<String>,
}

impl Aliases {
    pub(super) fn get(&self, name: &str) -> Option<TypeWithDefault> {
        let alias = &self.usable[*self.positions.get(name)?];
        Some(TypeWithDefault { ty: alias.ty.clone(), default: alias.default.clone() })
    }

    /// Why the type that `node` names is not known.
    pub(super) fn unknown(&self, node: Element<'_>) -> Error {
        let name = node.text();
        if name.is_empty() {
            return node.diagnostic(format!("<{}> names no type", node.name()));
        }
        if let Some(cause) = self.broken.get(&*name) {
            return cause.clone();
        }
        let help = if self.declared.contains(&*name) {
            "an alias can use only the aliases that are defined before it"
        } else if self.declared.is_empty() {
            "it is not built in, and `scripts/entity_defs/alias.xml` is missing or empty"
        } else {
            "it is neither built in nor defined in `scripts/entity_defs/alias.xml`"
        };
        node.value_diagnostic(format!("unknown type {}", node.quoted()))
            .with_help(help)
            .by_dialect()
    }
}

impl Reader<'_> {
    pub(super) fn read_aliases(&mut self) -> Result<(), Error> {
        for file in self.rules.alias_files {
            let Some(document) = self.open(&format!("scripts/entity_defs/{file}"))? else {
                continue;
            };
            for node in document.root().children() {
                self.aliases.declared.insert(node.name().to_owned());
            }
            for node in document.root().children() {
                self.define_alias(node);
                // An exhausted budget is no fault of one alias, and must not be skipped with it.
                self.spend(0, node)?;
            }
        }
        Ok(())
    }

    fn define_alias(&mut self, node: Element<'_>) {
        let name = node.name();
        // Unpacking tools leave namespace declarations among the aliases.
        if node.is_namespace_declaration() {
            return;
        }
        if self.aliases.positions.contains_key(name) {
            let message =
                format!("the alias `{name}` is defined again; the first definition counts");
            self.warn(node.diagnostic(message));
            return;
        }
        match node.checked_name().and_then(|name| self.build_type(node, Some(name))) {
            Ok(TypeWithDefault { ty, default }) => {
                let name = name.to_owned();
                let origin = node.origin();
                let comment = node.comment();
                self.aliases.positions.insert(name.clone(), self.aliases.usable.len());
                self.aliases.usable.push(Alias { name, ty, default, origin, comment });
            }
            Err(cause) => {
                for mistake in cause.clone().split() {
                    self.warn(mistake.with_help(format!("the alias `{name}` is left out")));
                }
                self.aliases.broken.entry(name.to_owned()).or_insert(cause);
            }
        }
    }
}
