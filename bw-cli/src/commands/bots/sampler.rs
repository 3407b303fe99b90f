//! From a swarm's running counts to a record with a sample for each second.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, UNIX_EPOCH};

use bw_runtime::swarm::Report;

use crate::load_test::{Histogram, Record, Run, Sample};

/// A swarm publishes its counts on each half second, so a look this much later finds them settled.
const SETTLING: Duration = Duration::from_millis(250);

/// The times from calls to their replies since the last sample. All bots add to it.
#[derive(Clone, Default)]
pub(super) struct Replies(Arc<Mutex<BTreeMap<Arc<str>, Histogram>>>);

impl Replies {
    pub(super) fn add(&self, name: &Arc<str>, time: Duration) {
        self.lock().entry(name.clone()).or_default().add(time, 1);
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<Arc<str>, Histogram>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Sampler {
    record: Record,
    run: Run,
    replies: Replies,
    last: Report,
    /// The whole seconds that have been sampled.
    seconds: u64,
}

impl Sampler {
    /// The swarm is about to start.
    pub(super) fn new(server: &str, user_prefix: &str, count: usize, replies: Replies) -> Self {
        let run = Run {
            id: fastrand::u32(..),
            server: server.into(),
            user_prefix: user_prefix.into(),
            started: UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64(),
            count: count as u64,
            ..Run::default()
        };
        Self { record: Record::default(), run, replies, last: Report::default(), seconds: 0 }
    }

    /// Takes a sample if one is due.
    pub(super) fn look(&mut self, report: &Report) {
        let seconds = report.elapsed.saturating_sub(SETTLING).as_secs();
        if seconds > self.seconds {
            self.sample(report);
            self.seconds = seconds;
        }
    }

    pub(super) fn finish(mut self, report: &Report) -> Record {
        self.sample(report);
        self.record.runs.push(Run {
            seconds: report.elapsed.as_secs_f64(),
            ramp_seconds: report.ramp.map(|it| it.as_secs_f64()),
            logged_on: report.logged_on as u64,
            dropped: report.dropped as u64,
            failures: report
                .failures
                .iter()
                .map(|(cause, &it)| (cause.clone(), it as u64))
                .collect(),
            ticks: report.ticks,
            late_ticks: report.late_ticks,
            ..self.run
        });
        self.record
    }

    fn sample(&mut self, report: &Report) {
        let last = std::mem::replace(&mut self.last, report.clone());
        // A bot's counts start again when it moves to another BaseApp.
        let rise = |of: fn(&Report) -> u64| of(report).saturating_sub(of(&last)) as f64;
        let mut sample = Sample {
            online: report.online as f64,
            failed: rise(|it| it.failed() as u64),
            bytes_in: rise(|it| it.link.bytes_received),
            bytes_out: rise(|it| it.link.bytes_sent),
            received: rise(|it| it.link.reliable_received),
            sent: rise(|it| it.link.reliable_sent),
            missed: rise(|it| it.link.missed),
            resent: rise(|it| it.link.resent),
            round_trips: round_trips(report).since(&round_trips(&last)),
            replies: Histogram::default(),
        };
        let replies = std::mem::take(&mut *self.replies.lock());
        for (name, times) in replies {
            sample.replies += &times;
            *self.record.replies.entry(name.to_string()).or_default() += &times;
        }
        self.record.add_sample(self.run.started.round() as u64 + self.seconds, &sample);
    }
}

fn round_trips(report: &Report) -> Histogram {
    let mut times = Histogram::default();
    for (time, count) in report.round_trip_counts() {
        times.add(time, count);
    }
    times
}
