//! Entities that outlast their session.
//!
//! The tick never waits for a disk: an account's saves are read before its client connects, and
//! all values of `Unique` properties before the server starts.

mod cache;
mod error;
mod properties;
mod unique;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use bw_runtime::Pose;

use self::cache::{Latest, SaveCache};
pub use self::error::SaveError;
pub(super) use self::properties::property_bytes;
use self::properties::{persistent_properties, place_property, restore, saved_place};
pub(crate) use self::unique::UniqueKeys;
use super::entities::Entities;
use crate::backend::{SERVER_ACCOUNT, Save, SaveId, SavedProperty, Write};
use crate::saves::{Migrator, SavedTypes, StoredState};
use crate::{Definitions, Kind, State};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct SaveKey {
    pub(super) account: String,
    pub(super) name: String,
}

impl SaveKey {
    pub(super) fn of(save: &Save) -> Self {
        Self { account: save.account.clone(), name: save.name.clone() }
    }
}

/// What an entity is made from.
pub(super) struct Source {
    /// A guest's entity has no save.
    pub(super) key: Option<SaveKey>,
    pub(super) stored: Latest,
    /// Whether it is loaded only to be edited, with defaults in the place of the game's `fresh`.
    pub(super) is_offline: bool,
}

/// What ties a loaded entity to its save.
struct Binding {
    key: Option<SaveKey>,
    /// The save as it was last made. Only what differs from it is written.
    stored: Latest,
    /// The defaults that stand in for what an offline save lacks. They are not written.
    assumed: Vec<SavedProperty>,
    /// The keys that it has in [`UniqueKeys`], by property.
    claims: BTreeMap<usize, Vec<u8>>,
    /// Those of them that loading it has added.
    first_claims: Vec<Vec<u8>>,
    keeps_place: bool,
    place: Option<SavedProperty>,
}

/// What it takes to undo a deletion.
pub(super) struct Deletion {
    key: SaveKey,
    stored: Latest,
    binding: Option<(usize, Binding)>,
    claims: Vec<Vec<u8>>,
    /// Its place among the unwritten changes.
    write: Option<usize>,
}

pub(crate) struct Saves {
    pub(super) types: SavedTypes,
    /// Whether the storage can search and delete, and has given its unique keys.
    pub(super) has_index: bool,
    pub(crate) cache: SaveCache,
    unique: UniqueKeys,
    /// By slot.
    bindings: HashMap<usize, Binding>,
    in_use: HashMap<SaveKey, usize>,
    /// The slots of entities that the stored index may be wrong about.
    pub(super) misindexed: BTreeSet<usize>,
    /// The slots of entities that have given up a unique value. Were that not written before the
    /// next holder's save, a crash would leave both with it.
    pub(super) urgent: BTreeSet<usize>,
    unwritten: Vec<Write>,
    last_id: SaveId,
    last_submitted: SaveId,
    /// The last that the storage has reported.
    pub(crate) last_stored: SaveId,
}

impl Saves {
    pub(super) fn new(stored: StoredState) -> Self {
        let mut cache = SaveCache::default();
        cache.open_account(SERVER_ACCOUNT);
        cache.fill_account(SERVER_ACCOUNT, stored.server_saves);
        Self {
            types: stored.types,
            has_index: stored.unique_keys.is_some(),
            cache,
            unique: stored.unique_keys.unwrap_or_default(),
            bindings: HashMap::new(),
            in_use: HashMap::new(),
            misindexed: BTreeSet::new(),
            urgent: BTreeSet::new(),
            unwritten: Vec::new(),
            last_id: SaveId::default(),
            last_submitted: SaveId::default(),
            last_stored: SaveId::default(),
        }
    }

    /// The changes that are to be written, and the id of the last save.
    pub(crate) fn take_unwritten(&mut self) -> Option<(SaveId, Vec<Write>)> {
        if self.unwritten.is_empty() && self.last_submitted == self.last_id {
            return None;
        }
        self.last_submitted = self.last_id;
        Some((self.last_id, std::mem::take(&mut self.unwritten)))
    }

    /// About how many saves have been made and are not on the disk yet.
    #[cfg(feature = "admin")]
    pub(crate) fn backlog(&self) -> u64 {
        self.last_id.since(self.last_stored)
    }

    /// The slot of the live entity that is bound to a save.
    pub(super) fn holder(&self, key: &SaveKey) -> Option<usize> {
        self.in_use.get(key).copied()
    }

    /// The id for a save that is about to be made, if the entity is bound to one.
    pub(super) fn next_id(&mut self, slot: usize) -> Option<SaveId> {
        self.bindings.get(&slot)?.key.as_ref()?;
        self.last_id = self.last_id.next();
        Some(self.last_id)
    }

    /// Adds an entity with its save's properties over those of `state`, and returns its slot.
    pub(super) fn load(
        &mut self,
        Source { key, stored, is_offline }: Source,
        mut state: Box<dyn State>,
        entities: &mut Entities,
        definitions: &Definitions,
    ) -> Result<usize, SaveError> {
        let kind = &definitions.kinds[state.kind()];
        let stored = stored.map(|save| self.read(&save, kind, &mut *state)).transpose()?;
        let is_stored = |name: &str| stored.as_ref().is_some_and(|it| it.property(name).is_some());
        let mut claims = BTreeMap::new();
        let mut first_claims = Vec::new();
        for (index, rule) in kind.properties.iter().enumerate().filter(|(_, it)| it.is_unique) {
            let Some(key) = self.unique_key(kind, index, &property_bytes(&*state, index)) else {
                continue;
            };
            match is_stored(&rule.name) {
                true if self.has_index => {}
                false if is_offline => continue,
                false if self.unique.contains(&key) => return Err(duplicate(kind, index)),
                _ => first_claims.push(key.clone()),
            }
            claims.insert(index, key);
        }
        let mut assumed =
            if is_offline { persistent_properties(kind, &*state) } else { Vec::new() };
        assumed.retain(|property| !is_stored(&property.name));

        let slot = entities.insert(state, definitions);
        for claim in &first_claims {
            self.unique.add(claim);
        }
        if let Some(key) = &key {
            self.in_use.insert(key.clone(), slot);
            self.misindexed.insert(slot);
        }
        let binding =
            Binding { key, stored, assumed, claims, first_claims, keeps_place: false, place: None };
        self.bindings.insert(slot, binding);
        Ok(slot)
    }

    /// Reads a save into `state`, and returns it with the present layouts.
    pub(super) fn read(
        &mut self,
        save: &Arc<Save>,
        kind: &Kind,
        state: &mut dyn State,
    ) -> Result<Arc<Save>, SaveError> {
        let mismatch = |reason| SaveError::Mismatch { name: save.name.clone(), reason };
        if save.kind != *kind.name {
            return Err(mismatch(format!("it holds a {:?}, not a {:?}", save.kind, kind.name)));
        }
        let mut save = save.clone();
        // A storage with no index cannot be migrated at the start.
        if !self.types.is_current(&save) {
            let migrated = Migrator::plain(&self.types).migrate(&save);
            let migrated = migrated.map_err(|losses| mismatch(losses[0].to_string()))?;
            save = self.write(Some(&save), migrated);
        }
        restore(&save, kind, state)?;
        Ok(save)
    }

    /// Undoes [`Self::load`].
    pub(super) fn forget(&mut self, slot: usize) {
        for claim in self.take_binding(slot).into_iter().flat_map(|it| it.first_claims) {
            self.unique.remove(&claim);
        }
    }

    /// Writes what has changed in an entity, if it is bound to a save.
    pub(super) fn save(&mut self, slot: usize, entities: &mut Entities, definitions: &Definitions) {
        let record = entities.record_mut(slot);
        if !std::mem::take(&mut record.is_unsaved) {
            return;
        }
        let Some(Binding { key: Some(key), stored, assumed, place, .. }) =
            self.bindings.get_mut(&slot)
        else {
            return;
        };
        let kind = &definitions.kinds[record.state.kind()];
        let mut properties = persistent_properties(kind, &*record.state);
        assumed.retain(|default| properties.contains(default));
        properties.retain(|property| !assumed.contains(property));
        properties.extend(place.clone());
        let SaveKey { account, name } = key.clone();
        let stored = stored.take();
        let save = Save { account, name, kind: (*kind.name).into(), properties };
        let save = self.write(stored.as_ref(), save);
        self.bindings.get_mut(&slot).expect("it is still bound").stored = Some(save);
    }

    /// Writes those properties of `save` that differ from `stored`, and returns the whole result.
    pub(super) fn write(&mut self, stored: Option<&Arc<Save>>, mut save: Save) -> Arc<Save> {
        let whole = match stored {
            None => Arc::new(save.clone()),
            Some(stored) => {
                save.properties.retain(|property| !stored.properties.contains(property));
                if save.properties.is_empty() {
                    return stored.clone();
                }
                let mut whole = Save::clone(stored);
                whole.update(&save.properties);
                Arc::new(whole)
            }
        };
        self.cache.remember(&SaveKey::of(&save), Some(whole.clone()));
        self.unwritten.push(Write::update(self.types.keys(&save), save));
        self.last_id = self.last_id.next();
        whole
    }

    /// Frees an entity's save for another. It has been saved for the last time.
    pub(super) fn unbind(&mut self, slot: usize) {
        let Some(binding) = self.take_binding(slot) else { return };
        if binding.key.is_none() || !self.has_index {
            binding.claims.values().for_each(|claim| self.unique.remove(claim));
        }
    }

    /// An account and its saves, which had these keys, are gone. Its live entities become a guest's.
    pub(crate) fn forget_account(&mut self, account: &str, keys: &[Vec<u8>]) {
        let mut freed = Vec::from_iter(keys.iter().cloned());
        for binding in self.bindings.values_mut() {
            let Some(key) = binding.key.take_if(|key| key.account == account) else { continue };
            self.in_use.remove(&key);
            // It holds its values itself, until it is destroyed.
            if let Some(save) = binding.stored.take() {
                let held = self.types.keys(&save);
                freed.retain(|key| !held.values().any(|other| other == key));
            }
        }
        freed.iter().for_each(|key| self.unique.remove(key));
        self.cache.empty_account(account);
    }

    /// Deletes a save, and unbinds the entity that has it.
    pub(super) fn delete(&mut self, key: SaveKey, stored: Latest) -> Deletion {
        let binding = self.holder(&key).and_then(|slot| Some((slot, self.take_binding(slot)?)));
        let claims = match (&binding, &stored) {
            (Some((_, binding)), _) => Vec::from_iter(binding.claims.values().cloned()),
            (None, Some(save)) => Vec::from_iter(self.types.unique_keys(save).map(|it| it.key)),
            (None, None) => Vec::new(),
        };
        claims.iter().for_each(|claim| self.unique.remove(claim));
        self.cache.remember(&key, None);
        let write = stored.as_deref().map(|save| {
            self.unwritten.push(Write::delete(save));
            self.unwritten.len() - 1
        });
        Deletion { key, stored, binding, claims, write }
    }

    pub(super) fn undo_deletion(&mut self, deletion: Deletion) {
        let Deletion { key, stored, binding, claims, write } = deletion;
        if let Some(write) = write {
            self.unwritten.remove(write);
        }
        self.cache.remember(&key, stored);
        for claim in claims {
            self.unique.add(&claim);
        }
        if let Some((slot, binding)) = binding {
            self.in_use.insert(key, slot);
            self.misindexed.insert(slot);
            self.urgent.insert(slot);
            self.bindings.insert(slot, binding);
        }
    }

    /// Takes the value in `bytes` for an entity's `Unique` property, and returns the key that it
    /// has given up.
    pub(super) fn claim(
        &mut self,
        slot: usize,
        kind: &Kind,
        index: usize,
        bytes: &[u8],
    ) -> Result<Option<Vec<u8>>, SaveError> {
        let Some(binding) = self.bindings.get(&slot) else { return Ok(None) };
        let key = self.unique_key(kind, index, bytes);
        let is_new = key.as_ref() != binding.claims.get(&index);
        if is_new && key.as_ref().is_some_and(|key| self.unique.contains(key)) {
            return Err(duplicate(kind, index));
        }
        Ok(self.set_claim(slot, index, key))
    }

    /// Returns the key that it had.
    pub(super) fn set_claim(
        &mut self,
        slot: usize,
        index: usize,
        key: Option<Vec<u8>>,
    ) -> Option<Vec<u8>> {
        let claims = &mut self.bindings.get_mut(&slot)?.claims;
        let old = claims.remove(&index);
        if let Some(old) = &old {
            self.unique.remove(old);
            self.urgent.insert(slot);
        }
        if let Some(key) = key {
            self.unique.add(&key);
            claims.insert(index, key);
        }
        old
    }

    pub(super) fn note_index_change(&mut self, slot: usize) {
        if self.bindings.contains_key(&slot) {
            self.misindexed.insert(slot);
        }
    }

    /// From now on an entity's place is saved. Returns the one that its save has.
    pub(super) fn keep_place(&mut self, slot: usize) -> Option<(String, Pose)> {
        let binding = self.bindings.get_mut(&slot)?;
        binding.keeps_place = true;
        saved_place(binding.stored.as_ref()?)
    }

    /// Notes where an entity is, and returns whether that is a change to its save.
    pub(super) fn note_place(&mut self, slot: usize, space: &str, pose: Pose) -> bool {
        let Some(binding) = self.bindings.get_mut(&slot).filter(|it| it.keeps_place) else {
            return false;
        };
        let place = Some(place_property(space, pose));
        let has_moved = binding.place != place;
        binding.place = place;
        has_moved
    }

    fn take_binding(&mut self, slot: usize) -> Option<Binding> {
        self.misindexed.remove(&slot);
        self.urgent.remove(&slot);
        let binding = self.bindings.remove(&slot)?;
        if let Some(key) = &binding.key {
            self.in_use.remove(key);
        }
        Some(binding)
    }

    /// An empty value has none.
    fn unique_key(&self, kind: &Kind, index: usize, bytes: &[u8]) -> Option<Vec<u8>> {
        let index = self.types.rule(&kind.name, &kind.properties[index].name)?.index.as_ref()?;
        Some(index.key(bytes)).filter(|key| !index.is_empty(key))
    }
}

fn duplicate(kind: &Kind, index: usize) -> SaveError {
    SaveError::Duplicate(format!("{}.{}", kind.name, kind.properties[index].name))
}
