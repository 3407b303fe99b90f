//! The congestion window: how many bytes may be unacknowledged. It follows NewReno (RFC 9002).

use std::time::Duration;

use super::mtu::{IP_AND_UDP_HEADERS, Mtu};

/// These three count full packets.
const INITIAL_WINDOW: usize = 10;
/// Enough for a tick's traffic on a link that loses packets without being congested.
const MIN_WINDOW: usize = 4;
const MAX_WINDOW: usize = 255;
/// A small packet counts as this share of a full one, or hundreds could pile up in a router.
const SMALL_PACKETS_IN_A_FULL_ONE: usize = 3;

#[derive(Debug)]
pub(super) struct Congestion {
    mtu: usize,
    window: usize,
    slow_start_threshold: usize,
    /// Losses of packets that were sent by this time have already shrunk the window.
    recovery_start: Option<Duration>,
}

impl Congestion {
    pub(super) fn new(mtu: Mtu) -> Self {
        Self {
            mtu: mtu.get(),
            window: INITIAL_WINDOW * mtu.get(),
            slow_start_threshold: usize::MAX,
            recovery_start: None,
        }
    }

    #[inline]
    pub(super) fn window(&self) -> usize {
        self.window
    }

    /// How much of the window a packet of this length takes.
    #[inline]
    pub(super) fn cost(&self, length: usize) -> usize {
        (length + IP_AND_UDP_HEADERS).max(self.mtu / SMALL_PACKETS_IN_A_FULL_ONE)
    }

    /// `acked` of the `outstanding` bytes have been acknowledged.
    #[inline]
    pub(super) fn on_ack(&mut self, acked: usize, outstanding: usize) {
        // A window that is mostly unused has not been shown to be safe.
        if outstanding < self.window / 2 {
            return;
        }
        let is_slow_start = self.window < self.slow_start_threshold;
        let growth = if is_slow_start { acked } else { self.mtu * acked / self.window };
        self.window = (self.window + growth).min(MAX_WINDOW * self.mtu);
    }

    /// A packet that was first sent at `sent` is lost.
    pub(super) fn on_loss(&mut self, now: Duration, sent: Duration) {
        if self.recovery_start.is_none_or(|start| sent > start) {
            self.recovery_start = Some(now);
            self.window = (self.window / 2).max(MIN_WINDOW * self.mtu);
            self.slow_start_threshold = self.window;
        }
    }

    /// Nothing has been acknowledged for a whole time-out.
    pub(super) fn on_timeout(&mut self, now: Duration, sent: Duration) {
        self.on_loss(now, sent);
        self.window = MIN_WINDOW * self.mtu;
    }
}
