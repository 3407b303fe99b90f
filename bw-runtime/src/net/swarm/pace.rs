//! What a swarm's threads agree on: when a login may start, and when it is time to leave.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use super::{Plan, Report};

pub(super) struct Pace {
    pub(super) plan: Plan,
    start: Instant,
    under_way: AtomicUsize,
    ended: AtomicUsize,
    ramp: OnceLock<Duration>,
    is_stopped: AtomicBool,
}

impl Pace {
    pub(super) fn new(plan: Plan) -> Self {
        let ramp = if plan.count == 0 { Duration::ZERO.into() } else { OnceLock::new() };
        let (under_way, ended, is_stopped) = Default::default();
        Self { plan, start: Instant::now(), under_way, ended, ramp, is_stopped }
    }

    pub(super) fn now(&self) -> Duration {
        self.start.elapsed()
    }

    /// Returns whether the bot with this number may log on now. If so, it must [end](Self::end_login).
    pub(super) fn begin_login(&self, number: usize, now: Duration) -> bool {
        let take = |count| (count < self.plan.logins_at_once).then_some(count + 1);
        (number - 1) as f64 <= now.as_secs_f64() * self.plan.logins_per_second
            && self.under_way.fetch_update(Relaxed, Relaxed, take).is_ok()
    }

    pub(super) fn end_login(&self) {
        self.under_way.fetch_sub(1, Relaxed);
        if self.ended.fetch_add(1, Relaxed) + 1 == self.plan.count {
            self.ramp.get_or_init(|| self.now());
        }
    }

    pub(super) fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    pub(super) fn is_over(&self, now: Duration) -> bool {
        let is_time_up = |&ramp| now.saturating_sub(ramp) >= self.plan.duration;
        self.is_stopped.load(Relaxed) || self.ramp.get().is_some_and(is_time_up)
    }

    /// A report with the times and nothing else.
    pub(super) fn report(&self) -> Report {
        Report { elapsed: self.now(), ramp: self.ramp.get().copied(), ..Report::default() }
    }
}
