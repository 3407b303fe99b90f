//! Timers, in game time. Those that are not due cost nothing.

use std::collections::BTreeMap;
use std::time::Duration;

use foldhash::HashMap;

use super::{ControllerId, Due, This};
use crate::{Editor, World};

/// A tick's length is rounded down, and three ticks at 3 Hz must still make a second.
const ROUNDING: Duration = Duration::from_millis(1);

#[derive(Default)]
pub(super) struct Timers {
    /// Each timer's period, if it repeats, by when it is due.
    queue: BTreeMap<(Duration, ControllerId), Option<Duration>>,
    due_at: HashMap<ControllerId, Duration>,
}

impl Timers {
    fn insert(&mut self, id: ControllerId, at: Duration, period: Option<Duration>) {
        self.queue.insert((at, id), period);
        self.due_at.insert(id, at);
    }

    pub(super) fn remove(&mut self, id: ControllerId) {
        if let Some(at) = self.due_at.remove(&id) {
            self.queue.remove(&(at, id));
        }
    }

    /// A timer that repeats fires once in a tick at most, and keeps to its own beat.
    pub(super) fn collect(&mut self, now: Duration, due: &mut Due) {
        let now = now + ROUNDING;
        while let Some(first) = self.queue.first_entry().filter(|first| first.key().0 <= now) {
            let ((at, id), period) = first.remove_entry();
            due.push(id, (), period.is_none());
            if let Some(period) = period.map(|period| period.max(ROUNDING)) {
                let into_period =
                    Duration::from_nanos(((now - at).as_nanos() % period.as_nanos()) as u64);
                self.insert(id, (now - into_period).saturating_add(period), Some(period));
            }
        }
    }
}

impl World {
    /// Calls `then` in the first tick that is at least `delay` from now.
    pub fn after(
        &mut self,
        delay: Duration,
        then: impl FnOnce(&mut World) + Send + 'static,
    ) -> ControllerId {
        let id = self.add_one_shot(None, |world, _, ()| then(world));
        self.schedule(id, delay, None)
    }

    /// Calls `then` once in each `period`, and at most once a tick, until it is cancelled.
    ///
    /// ```
    /// # use std::time::Duration;
    /// fn count_players(world: &mut bw_server::World) {
    ///     world.every(Duration::from_secs(60), |world| println!("{}", world.clients().count()));
    /// }
    /// ```
    pub fn every(
        &mut self,
        period: Duration,
        mut then: impl FnMut(&mut World) + Send + 'static,
    ) -> ControllerId {
        let id = self.add_controller(None, move |world, _, ()| then(world));
        self.schedule(id, period, Some(period))
    }

    pub(in crate::world) fn schedule(
        &mut self,
        id: ControllerId,
        delay: Duration,
        period: Option<Duration>,
    ) -> ControllerId {
        self.controllers.timers.insert(id, self.time.saturating_add(delay), period);
        id
    }
}

impl<T> Editor<'_, T> {
    /// Calls `then` in the first tick that is at least `delay` from now, if this entity still lives.
    pub fn after(
        &mut self,
        delay: Duration,
        then: impl FnOnce(&mut This<'_, T>) + Send + 'static,
    ) -> ControllerId {
        let id = self.add_one_shot(|this, ()| then(this));
        self.world.schedule(id, delay, None)
    }

    /// Calls `then` once in each `period`, and at most once a tick, for as long as this entity lives.
    ///
    /// ```
    /// # bw_runtime::bw_entities!("../bw-runtime/doc-res", server);
    /// fn heal_slowly(monster: &mut server::monster::Mut<'_>) {
    ///     monster.every(std::time::Duration::from_secs(5), |this| {
    ///         let health = (this.props().health + 1).min(100);
    ///         this.entity().set_health(health);
    ///     });
    /// }
    /// ```
    pub fn every(
        &mut self,
        period: Duration,
        mut then: impl FnMut(&mut This<'_, T>) + Send + 'static,
    ) -> ControllerId {
        let id = self.add_controller(move |this, ()| then(this));
        self.world.schedule(id, period, Some(period))
    }
}
