//! Slow work on another thread, whose result comes back to the tick.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use super::{ControllerId, Due, Firing, This};
use crate::{Editor, World};

/// Slow work that the engine gives its host at the end of the tick, to do on another thread.
pub(crate) type BackgroundJob = Box<dyn FnOnce() + Send>;

pub(super) struct Results {
    sender: Sender<Firing>,
    receiver: Receiver<Firing>,
}

impl Default for Results {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel();
        Self { sender, receiver }
    }
}

impl Results {
    pub(super) fn collect(&mut self, due: &mut Due) {
        due.0.extend(self.receiver.try_iter());
    }
}

impl World {
    /// Runs `work` on another thread, and gives its result to `then` in a later tick. In the test
    /// kit that is always the next one.
    ///
    /// Cancelling it, or stopping the server, drops the result but does not interrupt the work. A
    /// panic in `work` counts as one in `then`.
    ///
    /// ```
    /// fn read_news(world: &mut bw_server::World) {
    ///     world.in_background(
    ///         || std::fs::read_to_string("news.txt").unwrap_or_default(),
    ///         |world, news| *world.shared::<String>() = news,
    ///     );
    /// }
    /// ```
    pub fn in_background<R: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> R + Send + 'static,
        then: impl FnOnce(&mut World, R) + Send + 'static,
    ) -> ControllerId {
        let id = self.add_one_shot(None, |world, _, outcome| then(world, result_of(outcome)));
        self.start_job(id, work)
    }

    fn start_job<R: Send + 'static>(
        &mut self,
        id: ControllerId,
        work: impl FnOnce() -> R + Send + 'static,
    ) -> ControllerId {
        let sender = self.controllers.results.sender.clone();
        let job = Box::new(move || {
            let payload = Box::new(catch_unwind(AssertUnwindSafe(work)));
            sender.send(Firing { id, payload, is_last: true }).ok();
        });
        self.at_commit(|world| world.background_jobs.push(job));
        id
    }
}

impl<T> Editor<'_, T> {
    /// Runs `work` on another thread, as [`World::in_background`] does. Its result goes to `then`
    /// only if this entity still lives.
    pub fn in_background<R: Send + 'static>(
        &mut self,
        work: impl FnOnce() -> R + Send + 'static,
        then: impl FnOnce(&mut This<'_, T>, R) + Send + 'static,
    ) -> ControllerId {
        let id = self.add_one_shot(|this, outcome| then(this, result_of(outcome)));
        self.world.start_job(id, work)
    }
}

fn result_of<R>(outcome: thread::Result<R>) -> R {
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}
