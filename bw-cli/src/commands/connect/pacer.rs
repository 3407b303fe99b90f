//! Spaces a script's calls and moves out, so that a server with stock limits takes them all.

use std::time::{Duration, Instant};

/// A stock server takes 500 a second. The rest is left for repeated moves and for timing.
const MESSAGES_PER_SECOND: u32 = 400;
/// A stock server takes this many a second, in equal shares for its ticks.
const BYTES_PER_SECOND: usize = 40_960;
/// How far ahead of its pace a script may be.
const BURST: Duration = Duration::from_millis(100);

pub(super) struct Pacer {
    /// When all that has been sent would have gone, at an even pace.
    idle_at: Instant,
}

impl Pacer {
    pub(super) fn new(now: Instant) -> Self {
        Self { idle_at: now }
    }

    pub(super) fn is_ready(&self, now: Instant) -> bool {
        self.idle_at <= now + BURST
    }

    /// Accounts for a message of this length, to a server with this many ticks a second.
    pub(super) fn on_sent(&mut self, now: Instant, length: usize, tick_rate: u8) {
        let tick = Duration::from_secs(1) / u32::from(tick_rate);
        let share = BYTES_PER_SECOND / usize::from(tick_rate);
        // A tick takes only whole messages.
        let ticks = match share / length.max(1) {
            0 => length as f64 / share as f64,
            fitting => 1.0 / fitting as f64,
        };
        let cost = tick.mul_f64(ticks * 1.1).max(Duration::from_secs(1) / MESSAGES_PER_SECOND);
        self.idle_at = self.idle_at.max(now) + cost;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_seconds_of_calls_stay_within_what_a_stock_server_handles() {
        for (length, tick_rate, stock) in
            [(4, 10, 5000), (1000, 10, 400), (2100, 10, 100), (1100, 20, 200)]
        {
            let start = Instant::now();
            let mut pacer = Pacer::new(start);
            let mut sent = 0;
            for frame in 0..500 {
                let now = start + Duration::from_millis(20) * frame;
                while pacer.is_ready(now) {
                    pacer.on_sent(now, length, tick_rate);
                    sent += 1;
                }
            }
            assert!((stock * 3 / 4..=stock).contains(&sent), "{sent} of {length} bytes");
        }
    }
}
