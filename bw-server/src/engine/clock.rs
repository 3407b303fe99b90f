use std::time::Duration;

use crate::rates::Outage;

/// The time that the host has last given, and the server's own last pause.
#[derive(Default)]
pub(super) struct Clock {
    pub(super) now: Duration,
    /// When the sockets were last read.
    last_read: Duration,
    pause: Outage,
}

impl Clock {
    /// The sockets are about to be read. Returns how long ago they last were.
    pub(super) fn begin_reading(&mut self, now: Duration, tick: Duration) -> Duration {
        let unread_for = now - self.last_read;
        self.pause.note(self.last_read, now, tick);
        self.last_read = now;
        self.now = now;
        unread_for
    }

    /// How far back unused allowance still counts, because the server was not reading.
    #[inline]
    pub(super) fn excused(&self) -> Duration {
        self.pause.excused(self.now)
    }
}
