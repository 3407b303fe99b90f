//! What is saved of each entity type.

use std::collections::{BTreeMap, BTreeSet};

use bw_runtime::dynamic::Codec;
use serde::{Deserialize, Serialize};

use super::keys::Index;
use crate::backend::{IndexKeys, Save};
use crate::layout::Layout;
use crate::{Definitions, GameError};

/// The saved properties of the definitions that a server last started with. It is stored as JSON.
///
/// Every stored value of these properties has this layout, and is in the index if that is due. So a
/// start with an equal catalog need not read a single save.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Catalog {
    /// By entity type, then by property.
    pub(super) types: BTreeMap<String, BTreeMap<String, Entry>>,
    pub(super) has_long_counts: bool,
    /// The declarations that have been applied, none of which is applied again.
    pub(super) migrations: BTreeSet<String>,
    /// Whether saves have been imported that may not be as `types` says.
    pub(super) needs_check: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) layout: String,
    pub(super) is_indexed: bool,
    pub(super) is_unique: bool,
}

impl Catalog {
    pub(crate) fn of(definitions: &Definitions) -> Self {
        let mut types = BTreeMap::<String, BTreeMap<_, _>>::new();
        for kind in &definitions.kinds {
            for rule in &kind.properties {
                let Some(layout) = rule.saved_as.as_deref() else { continue };
                let entry = Entry {
                    layout: layout.into(),
                    is_indexed: rule.is_indexed,
                    is_unique: rule.is_unique,
                };
                types.entry((*kind.name).into()).or_default().insert((*rule.name).into(), entry);
            }
        }
        Self { types, has_long_counts: definitions.has_long_counts, ..Self::default() }
    }

    /// That of a new folder, which has only these saves.
    #[cfg(feature = "sqlite")]
    pub(super) fn of_imported(saves: &[Save], migrations: &[String]) -> Self {
        let migrations = migrations.iter().cloned().collect();
        let mut catalog = Self { migrations, needs_check: true, ..Self::default() };
        for save in saves {
            let entries = catalog.types.entry(save.kind.clone()).or_default();
            for property in save.properties.iter().filter(|it| !it.name.contains(super::RESERVED)) {
                let layout = property.layout.clone();
                let entry = Entry { layout, is_indexed: false, is_unique: false };
                entries.insert(property.name.clone(), entry);
            }
        }
        catalog
    }

    pub(super) fn parse(stored: Option<String>) -> Result<Option<Self>, GameError> {
        Ok(stored.as_deref().map(serde_json::from_str).transpose()?)
    }

    pub(super) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("every key is a string")
    }

    pub(super) fn has(&self, kind: &str, property: &str) -> bool {
        self.types.get(kind).is_some_and(|properties| properties.contains_key(property))
    }
}

/// One saved property, ready for use.
#[derive(Debug)]
pub(crate) struct SavedRule {
    pub(super) text: String,
    pub(super) layout: Layout,
    pub(super) codec: Codec,
    pub(crate) index: Option<Index>,
    pub(super) is_unique: bool,
}

#[cfg_attr(not(feature = "sqlite"), expect(dead_code))]
pub(crate) struct UniqueKey<'t> {
    pub(super) property: String,
    pub(crate) key: Vec<u8>,
    pub(super) index: &'t Index,
}

/// A catalog's properties with their codecs and indexes, by entity type and then by name.
#[derive(Debug, Default)]
pub(crate) struct SavedTypes {
    pub(super) types: BTreeMap<String, BTreeMap<String, SavedRule>>,
    pub(super) has_long_counts: bool,
}

impl SavedTypes {
    pub(crate) fn of(definitions: &Definitions) -> Result<Self, String> {
        let defaults = |kind: &str, property: &str| {
            let kind = definitions.kinds.iter().find(|it| &*it.name == kind)?;
            Some(&*kind.properties.iter().find(|it| &*it.name == property)?.part_defaults)
        };
        Self::new(&Catalog::of(definitions), defaults)
    }

    pub(super) fn new<'d>(
        catalog: &Catalog,
        defaults: impl Fn(&str, &str) -> Option<&'d str>,
    ) -> Result<Self, String> {
        let has_long_counts = catalog.has_long_counts;
        let mut types = BTreeMap::<String, BTreeMap<_, _>>::new();
        for (kind, properties) in &catalog.types {
            for (name, entry) in properties {
                let layout =
                    Layout::parse(&entry.layout, defaults(kind, name).unwrap_or_default())?;
                let rule = SavedRule {
                    text: entry.layout.clone(),
                    codec: layout.codec(has_long_counts),
                    index: Index::new(kind, name, &layout).filter(|_| entry.is_indexed),
                    is_unique: entry.is_unique,
                    layout,
                };
                types.entry(kind.clone()).or_default().insert(name.clone(), rule);
            }
        }
        Ok(Self { types, has_long_counts })
    }

    pub(crate) fn rule(&self, kind: &str, property: &str) -> Option<&SavedRule> {
        self.types.get(kind)?.get(property)
    }

    /// Each `Unique` property, as `Type.property`, with its index.
    pub(super) fn unique(&self) -> impl Iterator<Item = (String, &Index)> {
        self.types.iter().flat_map(|(kind, rules)| {
            let unique = rules.iter().filter(|(_, rule)| rule.is_unique);
            unique.filter_map(move |(name, rule)| {
                Some((format!("{kind}.{name}"), rule.index.as_ref()?))
            })
        })
    }

    pub(super) fn unique_without_index(&self) -> Option<String> {
        self.types.iter().find_map(|(kind, rules)| {
            let (name, _) = rules.iter().find(|(_, it)| it.is_unique && it.index.is_none())?;
            Some(format!("{kind}.{name}"))
        })
    }

    /// Whether each property of a save has its present layout.
    pub(crate) fn is_current(&self, save: &Save) -> bool {
        save.properties.iter().all(|property| {
            self.rule(&save.kind, &property.name).is_none_or(|rule| rule.text == property.layout)
        })
    }

    /// Those of a save's `Unique` properties that are not empty.
    pub(crate) fn unique_keys<'t>(&'t self, save: &'t Save) -> impl Iterator<Item = UniqueKey<'t>> {
        self.keys(save).into_iter().filter_map(|(property, key)| {
            let rule = self.rule(&save.kind, &property).filter(|rule| rule.is_unique)?;
            let index = rule.index.as_ref()?;
            (!index.is_empty(&key)).then_some(UniqueKey { property, key, index })
        })
    }

    /// The keys of those of a save's properties that are `Indexed`.
    pub(crate) fn keys(&self, save: &Save) -> IndexKeys {
        let mut keys = IndexKeys::new();
        for property in &save.properties {
            if let Some(SavedRule { text, index: Some(index), .. }) =
                self.rule(&save.kind, &property.name)
                && *text == property.layout
            {
                keys.insert(property.name.clone(), index.key(&property.bytes));
            }
        }
        keys
    }
}
