//! The properties of entities that have left, with the stamps that say how current they are.

use std::collections::{BTreeMap, VecDeque};

use crate::EntityId;
use crate::schema::Schema;

/// One for each detail level. Longer lists are not from a real server.
const MAX_STAMP_BYTES: usize = 4 * 8;

pub(super) struct Cache<S: Schema> {
    capacity: usize,
    cached: BTreeMap<EntityId, CachedEntity<S>>,
    /// Those that may be dropped, oldest first. The server counts on the others being here.
    evictable: VecDeque<EntityId>,
}

struct CachedEntity<S: Schema> {
    type_id: u16,
    properties: S::Properties,
    stamps: Vec<u8>,
}

impl<S: Schema> Default for Cache<S> {
    fn default() -> Self {
        Self { capacity: 0, cached: BTreeMap::new(), evictable: VecDeque::new() }
    }
}

impl<S: Schema> Cache<S> {
    pub(super) fn set_capacity(&mut self, capacity: usize) {
        self.capacity = capacity;
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u16, &S::Properties)> {
        self.cached.values().map(|cached| (cached.type_id, &cached.properties))
    }

    pub(super) fn keep(
        &mut self,
        id: EntityId,
        type_id: u16,
        properties: S::Properties,
        stamps: &[u8],
    ) {
        while self.cached.len() >= self.capacity {
            let Some(oldest) = self.evictable.pop_front() else { return };
            self.cached.remove(&oldest);
        }
        if (1..=MAX_STAMP_BYTES).contains(&stamps.len()) {
            self.cached.insert(id, CachedEntity { type_id, properties, stamps: stamps.to_vec() });
            self.evictable.push_back(id);
        }
    }

    /// The stamps to send for an entity that is entering, if any.
    pub(super) fn reserve(&mut self, id: EntityId) -> Vec<u8> {
        let Some(cached) = self.cached.get(&id) else { return Vec::new() };
        self.evictable.retain(|&other| other != id);
        cached.stamps.clone()
    }

    /// The properties to build on when the entity is created.
    pub(super) fn take(&mut self, id: EntityId, type_id: u16) -> Option<S::Properties> {
        let cached = self.cached.remove(&id)?;
        self.evictable.retain(|&other| other != id);
        (cached.type_id == type_id).then_some(cached.properties)
    }

    pub(super) fn forget(&mut self, id: EntityId) {
        self.take(id, 0);
    }

    /// Drops everything, when the server has forgotten this client's view too.
    pub(super) fn reset(&mut self) {
        *self = Self { capacity: self.capacity, ..Self::default() };
    }
}
