//! Times, counted so that those of several machines add up.

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(super) const PERCENTILES: [(&str, f64); 4] =
    [("p50", 50.0), ("p90", 90.0), ("p99", 99.0), ("max", 100.0)];
/// A time keeps this many of its leading bits, and so is right to 1%.
const BITS: u32 = 8;

/// Counts, by the most microseconds of each bucket.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Histogram(BTreeMap<u64, u64>);

impl Histogram {
    pub(crate) fn add(&mut self, time: Duration, count: u64) {
        let microseconds = time.as_micros() as u64;
        let lost_bits = u64::MAX.unbounded_shr(microseconds.leading_zeros() + BITS);
        let total = self.0.entry(microseconds | lost_bits).or_default();
        *total = total.saturating_add(count);
    }

    /// What has been added since it was `earlier`.
    pub(crate) fn since(&self, earlier: &Self) -> Self {
        let before = |time| earlier.0.get(time).copied().unwrap_or(0);
        let added = self.0.iter().map(|(time, count)| (*time, count.saturating_sub(before(time))));
        Self(added.filter(|&(_, count)| count > 0).collect())
    }

    pub(super) fn count(&self) -> u64 {
        self.0.values().fold(0, |sum, &count| sum.saturating_add(count))
    }

    /// The time within which this percentage lies.
    pub(super) fn milliseconds(&self, percentile: f64) -> Option<f64> {
        let mut wanted = (self.count() as f64 * percentile / 100.0).ceil() as u64;
        for (&time, &count) in &self.0 {
            if wanted <= count {
                return Some(time as f64 / 1e3);
            }
            wanted -= count;
        }
        None
    }
}

impl AddAssign<&Self> for Histogram {
    fn add_assign(&mut self, other: &Self) {
        for (&time, &count) in &other.0 {
            self.add(Duration::from_micros(time), count);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_of_two_halves_together_are_those_of_the_whole() {
        let mut halves = [Histogram::default(), Histogram::default()];
        for milliseconds in 1..=1000 {
            halves[usize::from(milliseconds > 500)].add(Duration::from_millis(milliseconds), 1);
        }
        let [mut whole, second] = halves;
        whole += &second;
        for (_, percentile) in PERCENTILES {
            let error = whole.milliseconds(percentile).unwrap() / (10.0 * percentile);
            assert!((1.0..1.01).contains(&error), "{percentile}: {error}");
        }
        assert_eq!(whole.since(&second).count(), 500);
        assert_eq!(Histogram::default().milliseconds(50.0), None);
    }
}
