//! How long an acknowledgement takes, and so when to stop waiting for one.

use std::time::Duration;

/// Microseconds, since arithmetic on a `Duration` costs more than the rest of an acknowledgement.
type Micros = u64;

const FIRST_TIMEOUT: Micros = 500_000;
/// A peer acknowledges with its next regular send, which can be a tick away.
const LEAST_MARGIN: Micros = 120_000;
const LONGEST_TIMEOUT: Micros = 3_000_000;
/// Longer measurements count as this, so that no sum overflows.
const LONGEST_SAMPLE: Duration = Duration::from_secs(3600);
/// After this many acks in a row of resent packets, the quickest counts as a measurement.
const DOUBTFUL_RUN: u8 = 8;

#[derive(Debug, Default)]
pub(super) struct RoundTrip {
    mean: Option<Micros>,
    deviation: Micros,
    doubtful: Option<(Micros, u8)>,
    pub(super) latest: Duration,
    pub(super) count: u64,
}

impl RoundTrip {
    pub(super) fn mean(&self) -> Option<Duration> {
        self.mean.map(Duration::from_micros)
    }

    #[inline]
    pub(super) fn timeout(&self) -> Duration {
        let timeout = self.mean.map(|mean| mean + (self.deviation * 4).max(LEAST_MARGIN));
        Duration::from_micros(timeout.unwrap_or(FIRST_TIMEOUT).min(LONGEST_TIMEOUT))
    }

    /// Notes the time from a packet's first send to its ack.
    ///
    /// For a resent packet that is only an upper bound. Yet on a link slower than the time-out
    /// every packet is resent, and the bound is all there is to learn from.
    #[inline]
    pub(super) fn record(&mut self, elapsed: Duration, was_resent: bool) {
        (self.latest, self.count) = (elapsed, self.count + 1);
        let elapsed = elapsed.min(LONGEST_SAMPLE).as_micros() as Micros;
        let mut sample = elapsed;
        let doubtful = self.doubtful.take();
        if was_resent {
            let (least, run) = doubtful.unwrap_or((elapsed, 0));
            sample = least.min(elapsed);
            if run + 1 < DOUBTFUL_RUN {
                self.doubtful = Some((sample, run + 1));
                return;
            }
        }
        let mean = self.mean.unwrap_or(sample);
        self.deviation = (self.deviation * 3 + mean.abs_diff(sample)) / 4;
        self.mean = Some((mean * 7 + sample) / 8);
    }
}
