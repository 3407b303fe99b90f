//! Notices that ticks are running late, and says so in the log.

use std::time::Duration;

/// The server is overloaded when this many of the last 16 ticks were late.
const LATE_TICKS: u32 = 4;
const LOG_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Load {
    /// A bit for each of the last ticks, set if it was late.
    history: u32,
    late_ticks: u64,
    overload: Option<Overload>,
}

#[derive(Clone, Copy)]
struct Overload {
    since: Duration,
    last_logged: Duration,
}

impl Load {
    /// Notes the start of a tick, given the late ones so far. Returns whether there is an overload.
    pub(super) fn update(&mut self, now: Duration, late_ticks: u64) -> bool {
        self.history = self.history << 1 | u32::from(late_ticks > self.late_ticks);
        self.late_ticks = late_ticks;
        match self.overload {
            None if (self.history as u16).count_ones() >= LATE_TICKS => {
                tracing::warn!(
                    "the server is overloaded: ticks are late, and distant entities move less often"
                );
                self.overload = Some(Overload { since: now, last_logged: now });
            }
            Some(Overload { since, .. }) if self.history == 0 => {
                let seconds = (now - since).as_secs();
                tracing::warn!(seconds, "ticks are on time again");
                self.overload = None;
            }
            Some(Overload { since, last_logged }) if now >= last_logged + LOG_INTERVAL => {
                let seconds = (now - since).as_secs();
                tracing::warn!(seconds, late_ticks, "the server is still overloaded");
                self.overload = Some(Overload { since, last_logged: now });
            }
            _ => {}
        }
        self.overload.is_some()
    }
}
