//! What a swarm's threads agree on: when a login may start, and when it is time to leave.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::ramp::{Attempt, Ramp};
use super::{Plan, Report};

pub(super) struct Pace {
    pub(super) plan: Plan,
    start: Instant,
    ramp: Mutex<Ramp>,
    ended: AtomicUsize,
    /// When the last login ended.
    ramp_end: OnceLock<Duration>,
    is_stopped: AtomicBool,
}

impl Pace {
    pub(super) fn new(plan: Plan) -> Self {
        Self {
            start: Instant::now(),
            ramp: Mutex::new(Ramp::new(plan.logins_at_once)),
            ended: AtomicUsize::new(0),
            ramp_end: if plan.count == 0 { Duration::ZERO.into() } else { OnceLock::new() },
            is_stopped: AtomicBool::new(false),
            plan,
        }
    }

    pub(super) fn now(&self) -> Duration {
        self.start.elapsed()
    }

    pub(super) fn ramp(&self) -> MutexGuard<'_, Ramp> {
        self.ramp.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts the first login of the bot with this number, if it may start now.
    pub(super) fn begin_login(&self, number: usize, now: Duration) -> Option<Attempt> {
        let is_due = (number - 1) as f64 <= now.as_secs_f64() * self.plan.logins_per_second;
        if is_due { self.ramp().begin(now) } else { None }
    }

    /// A bot is in, or has failed for good.
    pub(super) fn end_login(&self) {
        if self.ended.fetch_add(1, Relaxed) + 1 == self.plan.count {
            self.ramp_end.get_or_init(|| self.now());
        }
    }

    pub(super) fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    pub(super) fn is_over(&self, now: Duration) -> bool {
        let is_time_up = |&ramp| now.saturating_sub(ramp) >= self.plan.duration;
        self.is_stopped.load(Relaxed) || self.ramp_end.get().is_some_and(is_time_up)
    }

    /// A report with the times and nothing else.
    pub(super) fn report(&self) -> Report {
        Report { elapsed: self.now(), ramp: self.ramp_end.get().copied(), ..Report::default() }
    }
}
