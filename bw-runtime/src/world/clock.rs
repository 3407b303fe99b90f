//! The server's ticks, laid against the client's own time.

use std::time::Duration;

/// How early or late a tick may be, in seconds, before the clock is nudged.
const TOLERANCE: f64 = 0.05;
const NUDGE: f64 = 0.005;
/// No delay explains a tick this early: the client's time has stood still, as in a pause.
const MAX_EARLY: f64 = 0.5;
/// A BaseApp that takes over from a cell can be a few ticks behind it.
const MAX_STEPS_BACK: u8 = 16;

#[derive(Debug)]
pub(super) struct Clock {
    now: f64,
    frequency: u8,
    /// The seconds between ticks.
    interval: f64,
    /// The latest tick, and the client time at which it was due. Unknown before `setGameTime`.
    latest: Option<(u32, f64)>,
    server_time: f64,
}

impl Default for Clock {
    fn default() -> Self {
        Self { now: 0.0, frequency: 10, interval: 0.1, latest: None, server_time: 0.0 }
    }
}

impl Clock {
    #[inline]
    pub(super) fn now(&self) -> f64 {
        self.now
    }

    pub(super) fn frequency(&self) -> u8 {
        self.frequency
    }

    pub(super) fn interval(&self) -> f64 {
        self.interval
    }

    pub(super) fn tick(&self) -> u32 {
        self.latest.map_or(0, |(tick, _)| tick)
    }

    pub(super) fn server_time(&self) -> f64 {
        self.server_time
    }

    /// The stamp for the moves of the present tick.
    #[inline]
    pub(super) fn message_time(&self) -> f64 {
        self.latest.map_or(self.now, |(_, due)| due)
    }

    #[inline]
    pub(super) fn advance(&mut self, dt: Duration) {
        self.now += dt.as_secs_f64();
        self.estimate_server_time();
    }

    /// Forgets the server, but not the client's time.
    pub(super) fn reset(&mut self) {
        *self = Self { now: self.now, ..Self::default() };
    }

    pub(super) fn set_frequency(&mut self, frequency: u8) {
        self.frequency = frequency.max(1);
        self.interval = 1.0 / f64::from(self.frequency);
    }

    pub(super) fn set_tick(&mut self, tick: u32) {
        self.latest = Some((tick, self.now));
        self.estimate_server_time();
    }

    pub(super) fn sync(&mut self, low_byte: u8) {
        let Some((tick, due)) = self.latest else { return };
        let steps = low_byte.wrapping_sub(tick as u8);
        if steps == 0 || steps.wrapping_neg() <= MAX_STEPS_BACK {
            return;
        }
        let mut due = due + f64::from(steps) * self.interval();
        let lateness = self.now - due;
        if lateness.abs() > TOLERANCE {
            due += NUDGE.copysign(lateness);
        }
        self.latest = Some((tick.wrapping_add(steps.into()), due.min(self.now + MAX_EARLY)));
        self.estimate_server_time();
    }

    #[inline]
    fn estimate_server_time(&mut self) {
        if let Some((tick, due)) = self.latest {
            let estimate = f64::from(tick) * self.interval() + (self.now - due);
            self.server_time = self.server_time.max(estimate);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: Duration = Duration::from_millis(100);

    fn at_tick(tick: u32) -> Clock {
        let mut clock = Clock::default();
        clock.set_tick(tick);
        clock
    }

    #[test]
    fn the_tick_byte_wraps() {
        let mut clock = at_tick(255);
        clock.advance(TICK);
        clock.sync(0);
        assert_eq!(clock.tick(), 256);
        assert!((clock.server_time() - 25.6).abs() < 1e-9);
    }

    #[test]
    fn a_step_back_is_not_a_leap_forward() {
        let mut clock = at_tick(0x24);
        clock.sync(0x23);
        assert_eq!((clock.tick(), clock.message_time()), (0x24, 0.0));
    }

    #[test]
    fn a_late_tick_nudges_the_clock() {
        let mut clock = at_tick(0);
        clock.advance(TICK * 2);
        clock.sync(1);
        assert!((clock.message_time() - 0.105).abs() < 1e-9);
    }

    #[test]
    fn ticks_during_a_pause_are_not_stamped_far_ahead() {
        let mut clock = at_tick(0);
        (1..=50).for_each(|tick| clock.sync(tick));
        assert_eq!((clock.tick(), clock.message_time()), (50, MAX_EARLY));
    }
}
