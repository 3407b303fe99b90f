//! Changes that happen whole or not at all.
//!
//! In a transaction, what the game reads back is done at once and noted for undoing: properties,
//! new entities, deletions, controllers and groups. All that a client could notice waits for the
//! commit. No other code runs in between, so nothing else sees the half-way state.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bw_runtime::EntityId;

use super::World;
use super::entity::EntityMut;
use super::parts::PartChange;
use super::saves::property_bytes;

type Action = Box<dyn FnOnce(&mut World) + Send>;

/// What the open transactions have done, and have yet to do.
#[derive(Default)]
pub(super) struct Journal {
    undo: Vec<Action>,
    deferred: Vec<Action>,
    changes: Vec<Change>,
    /// The entities to save at the commit.
    touched: Vec<EntityId>,
    /// For each slot and property, the transaction that has last copied its value.
    copied: HashMap<(usize, usize), u32>,
    /// The innermost open transaction, and the last that has begun.
    current: u32,
    last: u32,
}

/// A change that is still to be replicated: these parts of a property, or else all of it.
struct Change {
    slot: usize,
    index: usize,
    parts: Option<Vec<PartChange>>,
}

/// The journal's state when a transaction began.
struct Mark {
    undo: usize,
    deferred: usize,
    changes: usize,
    touched: usize,
    outer: u32,
}

impl Journal {
    pub(super) fn add_change(&mut self, slot: usize, index: usize, parts: Option<Vec<PartChange>>) {
        self.changes.push(Change { slot, index, parts });
    }

    fn begin(&mut self) -> Mark {
        self.last += 1;
        Mark {
            undo: self.undo.len(),
            deferred: self.deferred.len(),
            changes: self.changes.len(),
            touched: self.touched.len(),
            outer: std::mem::replace(&mut self.current, self.last),
        }
    }
}

impl World {
    /// Runs `change` so that it happens whole or not at all: in memory, towards clients and on disk.
    ///
    /// If it returns an error or panics, the world is as it was. If it succeeds, each loaded entity
    /// whose `Persistent` properties it has changed is saved, all in one write.
    ///
    /// Inside it, properties have their new values, new entities exist and destroyed ones do not.
    /// Places, moves, hand-overs and calls take effect at its end, in their order. A transaction
    /// inside another can fail without undoing the outer one. The game's own fields, and
    /// [`Self::shared`], are not restored.
    ///
    /// ```
    /// # bw_runtime::bw_entities!("../bw-runtime/doc-res", server);
    /// # use {bw_runtime::EntityId, bw_server::World};
    /// fn hand_over(world: &mut World, from: EntityId, to: EntityId) -> Result<(), &'static str> {
    ///     world.transaction(|world| {
    ///         let mut giver = world.get_mut::<server::Avatar>(from).ok_or("no giver")?;
    ///         let item = giver.edit_inventory(|it| it.remove(0)).ok_or("nothing to give")?;
    ///         let mut taker = world.get_mut::<server::Avatar>(to).ok_or("no taker")?;
    ///         taker.edit_inventory(|it| it.push(item));
    ///         Ok(())
    ///     })
    /// }
    /// ```
    pub fn transaction<T, E>(
        &mut self,
        change: impl FnOnce(&mut World) -> Result<T, E>,
    ) -> Result<T, E> {
        self.flush_edit();
        let mark = self.journal.get_or_insert_default().begin();
        let outcome = catch_unwind(AssertUnwindSafe(|| change(self)));
        self.end_transaction(mark, matches!(outcome, Ok(Ok(_))));
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Does this now, or in a transaction at its commit. It must not panic there.
    #[inline]
    pub(super) fn at_commit(&mut self, action: impl FnOnce(&mut World) + Send + 'static) {
        match &mut self.journal {
            None => action(self),
            Some(journal) => journal.deferred.push(Box::new(action)),
        }
    }

    /// Notes how to undo what has just been done, if that was in a transaction.
    pub(super) fn on_rollback(&mut self, undo: impl FnOnce(&mut World) + Send + 'static) {
        if let Some(journal) = &mut self.journal {
            journal.undo.push(Box::new(undo));
        }
    }

    pub(super) fn save_at_commit(&mut self, slot: usize) {
        if let Some(journal) = &mut self.journal {
            journal.touched.push(self.entities.headers[slot].id);
        }
    }

    /// A property is about to change. In a transaction, this keeps a copy of it.
    pub(super) fn before_change(&mut self, slot: usize, index: usize) {
        self.entities.record_mut(slot).revise(index);
        let Some(journal) = &mut self.journal else { return };
        if journal.copied.insert((slot, index), journal.current) == Some(journal.current) {
            return;
        }
        let bytes = property_bytes(&*self.entities.record(slot).state, index);
        self.on_rollback(move |world| {
            let record = world.entities.record_mut(slot);
            record.state.read(index, &bytes).expect("a state reads what it writes");
            record.sizes[index] = bytes.len();
            record.revise(index);
        });
    }

    fn end_transaction(&mut self, mark: Mark, has_succeeded: bool) {
        self.flush_edit();
        let mut journal = self.journal.take().expect("a transaction is open");
        if !has_succeeded {
            journal.deferred.truncate(mark.deferred);
            journal.changes.truncate(mark.changes);
            journal.touched.truncate(mark.touched);
            for undo in journal.undo.drain(mark.undo..).rev() {
                undo(self);
            }
        }
        journal.current = mark.outer;
        if mark.outer == 0 {
            self.commit(*journal);
        } else {
            self.journal = Some(journal);
        }
    }

    fn commit(&mut self, Journal { changes, deferred, mut touched, .. }: Journal) {
        for Change { slot, index, parts } in merge(changes) {
            let header = &self.entities.headers[slot];
            if header.kind(&self.definitions).properties[index].saved_as.is_some() {
                touched.push(header.id);
            }
            self.property_changed(slot, index, parts);
        }
        for action in deferred {
            action(self);
        }
        for id in touched {
            if let Some(slot) = self.entities.find(id) {
                self.save(slot);
            }
        }
    }
}

/// One change for each property. A whole one is sent as it is now, so no part may follow it.
fn merge(changes: Vec<Change>) -> Vec<Change> {
    let mut merged: Vec<Change> = Vec::new();
    let mut places: HashMap<_, usize> = HashMap::new();
    for change in changes {
        match places.entry((change.slot, change.index)) {
            Entry::Occupied(place) => match (&mut merged[*place.get()].parts, change.parts) {
                (Some(parts), Some(more)) => parts.extend(more),
                (parts, _) => *parts = None,
            },
            Entry::Vacant(place) => {
                place.insert(merged.len());
                merged.push(change);
            }
        }
    }
    merged
}

impl EntityMut<'_> {
    /// Does this to the entity in a slot now, or in a transaction at its commit, if it still lives.
    #[inline]
    pub(super) fn apply(
        &mut self,
        action: impl FnOnce(&mut World, usize) + Send + 'static,
    ) -> &mut Self {
        let slot = self.slot;
        // No entity is made during a commit, so a slot that is live has not changed hands.
        self.world.at_commit(move |world| {
            if world.entities.is_live(slot) {
                action(world, slot);
            }
        });
        self
    }
}
