//! How long an acknowledgement takes, and so when to stop waiting for one.

use std::time::Duration;

/// Microseconds, since arithmetic on a `Duration` costs more than the rest of an acknowledgement.
type Micros = u64;

const FIRST_TIMEOUT: Micros = 500_000;
/// A peer acknowledges with its next regular send, which can be a tick away.
const MIN_MARGIN: Micros = 120_000;
const MAX_TIMEOUT: Micros = 5_000_000;
/// Longer measurements count as this, so that no sum overflows.
const MAX_SAMPLE: Duration = Duration::from_secs(3600);

#[derive(Debug, Default)]
pub(super) struct RoundTrip {
    mean: Option<Micros>,
    deviation: Micros,
    /// The last few times from a first send to its ack, those of resent packets included.
    recent: [u32; 4],
    pub(super) latest: Duration,
    pub(super) count: u64,
}

impl RoundTrip {
    pub(super) fn mean(&self) -> Option<Duration> {
        self.mean.map(Duration::from_micros)
    }

    #[inline]
    pub(super) fn timeout(&self) -> Duration {
        let usual = self.mean.map(|mean| mean + (self.deviation * 4).max(MIN_MARGIN));
        // On a link that has become slower than the time-out, every packet is resent and none is
        // measured. Then the quickest recent ack is all there is to learn from.
        let quickest = Micros::from(self.recent.into_iter().min().unwrap_or_default());
        let timeout = usual.unwrap_or(FIRST_TIMEOUT).max(quickest + quickest / 4);
        Duration::from_micros(timeout.min(MAX_TIMEOUT))
    }

    /// Notes the time from a packet's first send to its ack. For a resent packet that is only an
    /// upper bound.
    #[inline]
    pub(super) fn record(&mut self, elapsed: Duration, was_resent: bool) {
        let sample = elapsed.min(MAX_SAMPLE).as_micros() as Micros;
        self.latest = elapsed;
        self.count += 1;
        self.recent[self.count as usize % self.recent.len()] = sample as u32;
        if !was_resent {
            let mean = self.mean.unwrap_or(sample);
            self.deviation = (self.deviation * 3 + mean.abs_diff(sample)) / 4;
            self.mean = Some((mean * 7 + sample) / 8);
        }
    }
}
