//! The figures of one or more runs. All of them add up, so records merge without loss.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::Histogram;

/// A longer time is cut into longer samples.
const MAX_SAMPLES: u64 = 300;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) runs: Vec<Run>,
    /// Each sample lasts 2 to the power of this many seconds.
    coarseness: u8,
    /// By their start, in seconds since 1970. That is a multiple of their length.
    pub(super) samples: BTreeMap<u64, Sample>,
    /// By the call and its reply.
    pub(crate) replies: BTreeMap<String, Histogram>,
}

/// One `bw bots`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Run {
    /// It is random, so that no run is merged twice.
    pub(crate) id: u32,
    pub(crate) server: String,
    pub(crate) user_prefix: String,
    /// In seconds since 1970.
    pub(crate) started: f64,
    pub(crate) seconds: f64,
    pub(crate) ramp_seconds: Option<f64>,
    pub(crate) count: u64,
    pub(crate) logged_on: u64,
    pub(crate) dropped: u64,
    pub(crate) failures: BTreeMap<String, u64>,
    pub(crate) ticks: u64,
    pub(crate) late_ticks: u64,
}

/// What has happened in some seconds.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Sample {
    /// The sum, over its seconds, of the bots that were online.
    pub(crate) online: f64,
    pub(crate) failed: f64,
    pub(crate) bytes_in: f64,
    pub(crate) bytes_out: f64,
    /// Reliable packets, each counted once.
    pub(crate) received: f64,
    pub(crate) sent: f64,
    pub(crate) missed: f64,
    pub(crate) resent: f64,
    pub(crate) round_trips: Histogram,
    pub(crate) replies: Histogram,
}

/// All runs as one.
pub(super) struct Totals<'a> {
    pub(super) run: Run,
    pub(super) sample: Sample,
    pub(super) replies: &'a BTreeMap<String, Histogram>,
}

impl Record {
    pub(super) fn sample_length(&self) -> u64 {
        1 << self.coarseness.min(63)
    }

    pub(crate) fn add_sample(&mut self, start: u64, sample: &Sample) {
        *self.samples.entry(start - start % self.sample_length()).or_default() += sample;
        while self.span() / self.sample_length() >= MAX_SAMPLES {
            self.coarsen(self.coarseness + 1);
        }
    }

    pub(crate) fn merge(&mut self, other: Self) -> Result<()> {
        if other.runs.iter().any(|run| self.runs.iter().any(|it| it.id == run.id)) {
            bail!("it has a run that an earlier file has too");
        }
        self.runs.extend(other.runs);
        self.coarsen(self.coarseness.max(other.coarseness));
        for (start, sample) in other.samples {
            self.add_sample(start, &sample);
        }
        for (name, times) in other.replies {
            *self.replies.entry(name).or_default() += &times;
        }
        Ok(())
    }

    /// Whether it has a run, and its counts can be added up.
    pub(super) fn is_plausible(&self) -> bool {
        let is_plausible = |run: &Run| {
            let counts = [run.count, run.logged_on, run.dropped, run.ticks, run.late_ticks];
            run.seconds > 0.0 && counts.iter().chain(run.failures.values()).all(|&it| it < 1 << 44)
        };
        !self.runs.is_empty() && self.runs.iter().all(is_plausible)
    }

    /// The seconds from the start of the first sample to that of the last.
    pub(super) fn span(&self) -> u64 {
        let mut starts = self.samples.keys();
        starts.next().zip(starts.next_back()).map_or(0, |(first, last)| last - first)
    }

    pub(super) fn totals(&self) -> Totals<'_> {
        let started = self.runs.iter().map(|it| it.started).fold(f64::INFINITY, f64::min);
        let mut all = Run { started, ramp_seconds: Some(0.0), ..Run::default() };
        for run in &self.runs {
            let delay = run.started - started;
            all.seconds = all.seconds.max(delay + run.seconds);
            all.ramp_seconds =
                all.ramp_seconds.zip(run.ramp_seconds).map(|(a, b)| a.max(delay + b));
            all.count += run.count;
            all.logged_on += run.logged_on;
            all.dropped += run.dropped;
            all.ticks += run.ticks;
            all.late_ticks += run.late_ticks;
            for (cause, count) in &run.failures {
                *all.failures.entry(cause.clone()).or_default() += count;
            }
        }
        let mut sample = Sample::default();
        for part in self.samples.values() {
            sample += part;
        }
        Totals { run: all, sample, replies: &self.replies }
    }

    fn coarsen(&mut self, coarseness: u8) {
        self.coarseness = coarseness;
        for (start, sample) in std::mem::take(&mut self.samples) {
            *self.samples.entry(start - start % self.sample_length()).or_default() += &sample;
        }
    }
}

impl Run {
    pub(super) fn failed(&self) -> u64 {
        self.failures.values().sum()
    }

    pub(super) fn logins_per_second(&self) -> f64 {
        self.logged_on as f64 / self.ramp_seconds.unwrap_or(self.seconds).max(1e-3)
    }

    pub(super) fn is_short_of_processor(&self) -> bool {
        self.late_ticks > self.ticks / 100
    }
}

impl Sample {
    /// The share of the server's reliable packets that came out of turn.
    pub(super) fn loss_in(&self) -> f64 {
        (self.missed / self.received.max(1.0)).min(1.0)
    }

    /// The share of reliable sends that were resends.
    pub(super) fn loss_out(&self) -> f64 {
        self.resent / (self.sent + self.resent).max(1.0)
    }
}

impl AddAssign<&Self> for Sample {
    fn add_assign(&mut self, other: &Self) {
        self.online += other.online;
        self.failed += other.failed;
        self.bytes_in += other.bytes_in;
        self.bytes_out += other.bytes_out;
        self.received += other.received;
        self.sent += other.sent;
        self.missed += other.missed;
        self.resent += other.resent;
        self.round_trips += &other.round_trips;
        self.replies += &other.replies;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steady(id: u32, seconds: std::ops::Range<u64>) -> Record {
        let mut record = Record { runs: vec![Run { id, ..Run::default() }], ..Record::default() };
        for second in seconds {
            record.add_sample(second, &Sample { online: 10.0, ..Sample::default() });
        }
        record
    }

    #[test]
    fn a_day_and_a_minute_merge_into_few_samples_that_lose_nothing() {
        let mut record = steady(1, 1024..1084);
        record.merge(steady(2, 0..86_400)).unwrap();
        assert_eq!((record.sample_length(), record.samples.len()), (512, 169));
        assert_eq!(record.samples[&1024].online, 10.0 * (512.0 + 60.0));
        assert_eq!(record.totals().sample.online, 10.0 * 86_460.0);
        assert!(record.merge(steady(1, 0..1)).is_err());
    }
}
