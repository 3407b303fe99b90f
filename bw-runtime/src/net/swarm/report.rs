use std::collections::BTreeMap;
use std::time::Duration;

use hdrhistogram::Histogram;

use crate::LinkStats;

/// How a [`Swarm`](super::Swarm) has fared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The time since the start.
    pub elapsed: Duration,
    /// How long it took until the last login had ended, if it has.
    pub ramp: Option<Duration>,
    /// Bots that got in.
    pub logged_on: usize,
    /// Those that are in now, and hear the server.
    pub online: usize,
    /// Those that have not heard the server for three seconds, and have yet to time out.
    pub silent: usize,
    /// Those that lost their session, that the server logged off, or whose own log-off it never
    /// confirmed.
    pub dropped: usize,
    /// Bots that did not get in, were dropped or gave up, by cause.
    pub failures: BTreeMap<String, usize>,
    /// The ticks that online bots have had.
    pub ticks: u64,
    /// Those of them that came a whole tick late, because the swarm itself is short of processor
    /// time.
    pub late_ticks: u64,
    /// The sums over all bots' links. They have no round trip.
    pub link: LinkStats,
    /// In microseconds.
    pub(super) round_trips: Histogram<u64>,
}

impl Report {
    /// How many bots failed in any way.
    pub fn failed(&self) -> usize {
        self.failures.values().sum()
    }

    /// How many bots got in for each second that the logins took.
    pub fn logins_per_second(&self) -> f64 {
        self.logged_on as f64 / self.ramp.unwrap_or(self.elapsed).as_secs_f64().max(1e-3)
    }

    /// The time within which this percentage of packets was acknowledged, to 1%. It includes the
    /// wait for the server's next tick. Only UDP is timed.
    pub fn round_trip(&self, percentile: f64) -> Option<Duration> {
        let times = Some(&self.round_trips).filter(|times| !times.is_empty())?;
        Some(Duration::from_micros(times.value_at_percentile(percentile)))
    }

    /// Each round trip that has been timed, to 1%, with how often. Those of several swarms add up.
    pub fn round_trip_counts(&self) -> impl Iterator<Item = (Duration, u64)> {
        let counts = self.round_trips.iter_recorded();
        counts.map(|it| (Duration::from_micros(it.value_iterated_to()), it.count_at_value()))
    }

    /// Records a link's latest round trip, unless that is among the `recorded` ones.
    #[inline]
    pub(super) fn note_round_trip(&mut self, link: &LinkStats, recorded: &mut u64) {
        if *recorded < link.round_trips_timed {
            self.round_trips.record(link.latest_round_trip.as_micros() as u64).ok();
        }
        *recorded = link.round_trips_timed;
    }

    pub(super) fn fail(&mut self, cause: impl ToString, count: usize) {
        *self.failures.entry(cause.to_string()).or_default() += count;
    }

    pub(super) fn add(&mut self, part: &Self) {
        self.logged_on += part.logged_on;
        self.online += part.online;
        self.silent += part.silent;
        self.dropped += part.dropped;
        self.ticks += part.ticks;
        self.late_ticks += part.late_ticks;
        self.link += part.link;
        self.round_trips += &part.round_trips;
        for (cause, &count) in &part.failures {
            self.fail(cause, count);
        }
    }
}

impl Default for Report {
    fn default() -> Self {
        let round_trips = Histogram::new(2).expect("two digits are a valid precision");
        Self {
            elapsed: Duration::ZERO,
            ramp: None,
            logged_on: 0,
            online: 0,
            silent: 0,
            dropped: 0,
            failures: BTreeMap::new(),
            ticks: 0,
            late_ticks: 0,
            link: LinkStats::default(),
            round_trips,
        }
    }
}
