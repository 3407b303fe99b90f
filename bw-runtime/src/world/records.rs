//! The table of entities.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use super::record::{Presence, Record};
use crate::EntityId;
use crate::schema::Schema;

const HINTS: usize = 128;

/// The capacity for a table of this length. Doubling would waste much of a bot's memory, and with
/// finer steps the block that one bot frees would seldom fit another.
fn capacity_for(length: usize) -> usize {
    length.next_multiple_of((length / 16).next_power_of_two().max(8))
}

/// The capacity to shrink to, if any. It leaves room, so that coming and going copies nothing.
fn smaller_capacity(length: usize, capacity: usize) -> Option<usize> {
    Some(capacity_for(length + length / 32 + 3)).filter(|&smaller| smaller < capacity)
}

/// It is ordered by id, which gives a fixed order of events and no hash that a server could aim at.
///
/// A slot in the table stays good until the next removal or sweep.
pub(crate) struct Records<S: Schema> {
    /// Side by side, in any order, since a tick visits nearly all of them.
    records: Vec<Record<S>>,
    slots: BTreeMap<EntityId, u32>,
    /// A copy of those slots for a frame to go through. It is empty when it is out of date.
    order: Vec<u32>,
    /// The entity of the latest event, which is the one that is nearly always looked up next.
    focus: usize,
    /// Where an entity with these low bits in its id was last visited. It may be wrong.
    hints: [u16; HINTS],
    /// Likewise by alias, which no two entities share at once.
    alias_hints: [u8; 256],
}

impl<S: Schema> Default for Records<S> {
    fn default() -> Self {
        Self {
            records: Vec::new(),
            slots: BTreeMap::new(),
            order: Vec::new(),
            focus: 0,
            hints: [0; HINTS],
            alias_hints: [0; 256],
        }
    }
}

impl<S: Schema> Records<S> {
    pub(super) fn len(&self) -> usize {
        self.records.len()
    }

    #[inline]
    pub(super) fn focus(&mut self, slot: usize) {
        self.focus = slot;
    }

    #[inline]
    pub(super) fn find(&self, id: EntityId) -> Option<usize> {
        if self.is_at(id, self.focus) {
            return Some(self.focus);
        }
        self.hinted(id).or_else(|| self.search(id))
    }

    /// Finds an entity that is likely to be wanted on every tick, and gives it the focus.
    #[inline(always)]
    pub(super) fn visit(&mut self, id: EntityId, alias: u8) -> Option<usize> {
        let mut slot = self.alias_hints[usize::from(alias)].into();
        if !self.is_at(id, slot) {
            slot = self.hinted(id).or_else(|| self.search(id))?;
            self.hints[id.0 as usize % HINTS] = slot as u16;
            self.alias_hints[usize::from(alias)] = slot as u8;
        }
        self.focus = slot;
        Some(slot)
    }

    #[inline(always)]
    fn is_at(&self, id: EntityId, slot: usize) -> bool {
        self.records.get(slot).is_some_and(|record| record.id == id)
    }

    #[inline(always)]
    fn hinted(&self, id: EntityId) -> Option<usize> {
        let slot = self.hints[id.0 as usize % HINTS].into();
        self.is_at(id, slot).then_some(slot)
    }

    /// Entities tend to be moved in the order in which they were created.
    fn search(&self, id: EntityId) -> Option<usize> {
        let next = self.focus + 1;
        if self.is_at(id, next) {
            Some(next)
        } else {
            self.slots.get(&id).map(|&slot| slot as usize)
        }
    }

    #[inline]
    pub(super) fn get(&self, id: EntityId) -> Option<&Record<S>> {
        self.find(id)
            .map(|slot| &self[slot])
            .filter(|record| record.presence != Presence::Destroyed)
    }

    /// Every slot, by rising id.
    pub(super) fn slots(&self) -> impl Iterator<Item = usize> {
        self.slots.values().map(|&slot| slot as usize)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Record<S>> {
        self.slots().map(|slot| &self.records[slot])
    }

    /// Lends out [`Self::slots`] as a list, so that records can be changed while it is gone through.
    pub(super) fn take_order(&mut self) -> Vec<u32> {
        if self.order.is_empty() {
            self.order.extend(self.slots.values());
        }
        std::mem::take(&mut self.order)
    }

    /// Nothing may have been inserted or removed since the list was taken.
    pub(super) fn put_order_back(&mut self, order: Vec<u32>) {
        self.order = order;
    }

    pub(super) fn insert(&mut self, record: Record<S>) -> usize {
        let slot = self.len();
        self.slots.insert(record.id, slot as u32);
        self.order.clear();
        if slot == self.records.capacity() {
            self.reallocate(capacity_for(slot + 1));
        }
        self.records.push(record);
        slot
    }

    pub(super) fn remove(&mut self, slot: usize) -> Record<S> {
        let record = self.records.swap_remove(slot);
        self.slots.remove(&record.id);
        self.order.clear();
        if let Some(capacity) = smaller_capacity(self.len(), self.records.capacity()) {
            self.reallocate(capacity);
        }
        if let Some(moved) = self.records.get(slot) {
            self.slots.insert(moved.id, slot as u32);
        }
        record
    }

    /// A block that shrank in place would leave a splinter in the heap.
    fn reallocate(&mut self, capacity: usize) {
        let mut records = Vec::with_capacity(capacity);
        records.append(&mut self.records);
        self.records = records;
    }

    /// Removes all that are destroyed, in one pass.
    pub(super) fn sweep(&mut self) {
        self.records.retain(|record| record.presence != Presence::Destroyed);
        self.slots = self.records.iter().map(|record| record.id).zip(0..).collect();
        self.order.clear();
    }

    /// Every record, in no order.
    #[cfg(feature = "swarm")]
    pub(crate) fn as_slice(&self) -> &[Record<S>] {
        &self.records
    }
}

impl<S: Schema> Index<usize> for Records<S> {
    type Output = Record<S>;

    #[inline]
    fn index(&self, slot: usize) -> &Record<S> {
        &self.records[slot]
    }
}

impl<S: Schema> IndexMut<usize> for Records<S> {
    #[inline]
    fn index_mut(&mut self, slot: usize) -> &mut Record<S> {
        &mut self.records[slot]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_copied_only_after_its_length_has_changed_by_a_share() {
        for length in 0..70_000 {
            let grown = capacity_for(length + 1);
            assert_eq!(smaller_capacity(length - length / 40, grown), None, "{length}");
            let shrunk = smaller_capacity(length, usize::MAX).unwrap();
            assert!(
                shrunk > length + length / 40 && shrunk <= length + length / 5 + 10,
                "{length}"
            );
        }
    }
}
