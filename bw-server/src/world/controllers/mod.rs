//! Controllers: what calls the game back later, until it is cancelled or its entity is destroyed.
//!
//! This file keeps the callbacks. Each of the others has one kind of controller: the table that
//! decides when it fires, and the methods that start it.

mod background;
mod movers;
mod timers;
mod triggers;

use std::any::Any;
use std::collections::{BTreeSet, VecDeque};
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bw_runtime::EntityId;
use foldhash::HashMap;

pub(crate) use self::background::BackgroundJob;
use self::background::Results;
pub use self::movers::Arrival;
use self::movers::Movers;
use self::timers::Timers;
pub use self::triggers::Proximity;
use self::triggers::Triggers;
use super::World;
use super::editor::Editor;
use crate::EntityKind;

/// A timer, a trigger, a move, a look-up or a background job, to [cancel](World::cancel).
///
/// No id is used twice. The default id names no controller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ControllerId(u64);

/// What a callback is told. Each kind of controller has its own type for it.
type Payload = Box<dyn Any + Send>;
type Callback = Box<dyn FnMut(&mut World, ControllerId, Payload) + Send>;

struct Controller {
    /// The slot of its entity, if it has one.
    slot: Option<usize>,
    /// It is gone while it runs.
    callback: Option<Callback>,
}

struct Firing {
    id: ControllerId,
    payload: Payload,
    /// Whether the controller ends with it.
    is_last: bool,
}

/// The callbacks that are due, in order.
#[derive(Default)]
struct Due(VecDeque<Firing>);

impl Due {
    fn push(&mut self, id: ControllerId, payload: impl Any + Send, is_last: bool) {
        self.0.push_back(Firing { id, payload: Box::new(payload), is_last });
    }
}

#[derive(Default)]
pub(super) struct Controllers {
    table: HashMap<ControllerId, Controller>,
    by_slot: BTreeSet<(usize, ControllerId)>,
    last_id: ControllerId,
    due: Due,
    timers: Timers,
    movers: Movers,
    triggers: Triggers,
    results: Results,
}

impl Controllers {
    /// Makes a controller's last callback due.
    pub(super) fn finish(&mut self, id: ControllerId, payload: impl Any + Send) {
        self.due.push(id, payload, true);
    }

    pub(super) fn remove_all_of(&mut self, slot: usize) {
        for id in Vec::from_iter(of_slot(&self.by_slot, slot)) {
            self.remove(id);
        }
    }

    fn remove(&mut self, id: ControllerId) {
        let Some(controller) = self.table.remove(&id) else { return };
        if let Some(slot) = controller.slot {
            self.by_slot.remove(&(slot, id));
        }
        self.timers.remove(id);
        self.movers.remove(id);
        self.triggers.remove(id);
    }
}

/// The controllers that a set pairs with one key.
fn of_slot<K: Copy + Ord>(
    pairs: &BTreeSet<(K, ControllerId)>,
    key: K,
) -> impl Iterator<Item = ControllerId> {
    pairs.range((key, ControllerId(0))..=(key, ControllerId(u64::MAX))).map(|&(_, id)| id)
}

impl World {
    /// Ends a controller, whose callback is not called again. One that has ended is left alone.
    pub fn cancel(&mut self, controller: ControllerId) {
        self.at_commit(move |world| world.controllers.remove(controller));
    }

    /// The one value of a type that the world keeps for the game, made with its default at first.
    /// Callbacks, which are not given the game, share state through this.
    ///
    /// ```
    /// #[derive(Default)]
    /// struct Score(u32);
    ///
    /// fn score(world: &mut bw_server::World) {
    ///     world.shared::<Score>().0 += 1;
    /// }
    /// ```
    pub fn shared<T: Any + Default + Send>(&mut self) -> &mut T {
        let value = self.shared.entry(std::any::TypeId::of::<T>());
        let value = value.or_insert_with(|| Box::new(T::default()));
        value.downcast_mut().expect("each value is kept under its own type")
    }

    /// Makes the moves of this tick, and finds the timers and background jobs that are due.
    pub(crate) fn step_controllers(&mut self) {
        let Controllers { results, timers, due, .. } = &mut self.controllers;
        results.collect(due);
        timers.collect(self.time, due);
        self.step_movers();
    }

    /// Finds what has come into the range of a trigger, or has left it.
    pub(crate) fn step_triggers(&mut self) {
        self.spaces.carry_passengers(&mut self.entities);
        let Controllers { triggers, due, .. } = &mut self.controllers;
        triggers.step(&mut self.spaces, &self.entities, due);
    }

    pub(crate) fn due_callbacks(&self) -> usize {
        self.controllers.due.0.len()
    }

    /// Runs the first callback that is due. A controller that repeats outlives a panic in it.
    pub(crate) fn run_callback(&mut self) {
        let Some(Firing { id, payload, is_last }) = self.controllers.due.0.pop_front() else {
            return;
        };
        let controller = self.controllers.table.get_mut(&id);
        let Some(mut callback) = controller.and_then(|it| it.callback.take()) else { return };
        if is_last {
            self.controllers.remove(id);
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| callback(self, id, payload)));
        if let Some(controller) = self.controllers.table.get_mut(&id) {
            controller.callback = Some(callback);
        }
        if let Err(panic) = outcome {
            resume_unwind(panic);
        }
    }

    fn add_controller<P: Any>(
        &mut self,
        slot: Option<usize>,
        mut callback: impl FnMut(&mut World, ControllerId, P) + Send + 'static,
    ) -> ControllerId {
        let controllers = &mut self.controllers;
        controllers.last_id.0 += 1;
        let id = controllers.last_id;
        let callback: Callback = Box::new(move |world, id, payload| {
            callback(
                world,
                id,
                *payload.downcast().expect("a payload is of its controller's type"),
            );
        });
        controllers.table.insert(id, Controller { slot, callback: Some(callback) });
        controllers.by_slot.extend(slot.map(|slot| (slot, id)));
        self.on_rollback(move |world| world.controllers.remove(id));
        id
    }

    pub(super) fn add_one_shot<P: Any>(
        &mut self,
        slot: Option<usize>,
        callback: impl FnOnce(&mut World, ControllerId, P) + Send + 'static,
    ) -> ControllerId {
        let mut callback = Some(callback);
        self.add_controller(slot, move |world, id, payload| {
            if let Some(callback) = callback.take() {
                callback(world, id, payload);
            }
        })
    }
}

/// What the callback of an entity's controller is given.
pub struct This<'a, T> {
    /// The world.
    pub world: &'a mut World,
    /// The entity whose controller it is.
    pub id: EntityId,
    /// The controller, which may [cancel](World::cancel) itself.
    pub controller: ControllerId,
    kind: PhantomData<T>,
}

impl<'a, T> This<'a, T> {
    fn new(world: &'a mut World, id: EntityId, controller: ControllerId) -> Self {
        Self { world, id, controller, kind: PhantomData }
    }
}

impl<T: EntityKind> This<'_, T> {
    /// The entity's properties.
    ///
    /// # Panics
    ///
    /// If the callback has destroyed it.
    pub fn props(&self) -> &T {
        self.world.get(self.id).expect("the entity has been destroyed")
    }

    /// The entity, to change or to call its clients.
    ///
    /// # Panics
    ///
    /// If the callback has destroyed it.
    pub fn entity(&mut self) -> T::Mut<'_> {
        self.world.get_mut::<T>(self.id).expect("the entity has been destroyed")
    }
}

impl<T> Editor<'_, T> {
    fn add_controller<P: Any>(
        &mut self,
        mut callback: impl FnMut(&mut This<'_, T>, P) + Send + 'static,
    ) -> ControllerId {
        let entity = self.id();
        let slot = Some(self.slot);
        self.world.add_controller(slot, move |world, id, payload| {
            callback(&mut This::new(world, entity, id), payload);
        })
    }

    fn add_one_shot<P: Any>(
        &mut self,
        callback: impl FnOnce(&mut This<'_, T>, P) + Send + 'static,
    ) -> ControllerId {
        let entity = self.id();
        let slot = Some(self.slot);
        self.world.add_one_shot(slot, move |world, id, payload| {
            callback(&mut This::new(world, entity, id), payload);
        })
    }
}
