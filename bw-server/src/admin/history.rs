//! One sample of the server's state for each of the last seconds.

use std::collections::VecDeque;
use std::time::Duration;

use bw_runtime::mercury::LinkStats;
use serde::Serialize;

use super::Live;
use crate::ServerStats;
use crate::net::Work;

const MAX_SAMPLES: usize = 300;

/// Counts are for one second, and times are in milliseconds for one tick.
#[derive(Clone, Serialize)]
pub(super) struct Sample {
    /// Seconds since the start.
    time: u64,
    clients: usize,
    pub(super) reading_ms: f64,
    pub(super) game_ms: f64,
    pub(super) sending_ms: f64,
    pub(super) longest_tick_ms: f64,
    bytes_in: f64,
    bytes_out: f64,
    resent: f64,
    logins: f64,
    refused_logins: f64,
    refused_calls: f64,
    save_backlog: u64,
}

#[derive(Default)]
pub(super) struct History {
    pub(super) samples: VecDeque<Sample>,
    /// The time for each kind of [`Work`] since the start.
    pub(super) work: [Duration; 3],
    this_tick: Duration,
    /// Since the last sample.
    longest_tick: Duration,
    ticks: u32,
    last: Totals,
}

#[derive(Default)]
struct Totals {
    time: Duration,
    work: [Duration; 3],
    stats: ServerStats,
    links: LinkStats,
}

impl History {
    pub(super) fn note(&mut self, work: Work, time: Duration) {
        self.work[work as usize] += time;
        self.this_tick += time;
    }

    pub(super) fn end_tick(&mut self, live: &Live<'_>) {
        self.longest_tick = self.longest_tick.max(std::mem::take(&mut self.this_tick));
        self.ticks += 1;
        let time = live.world.time();
        if time.as_secs() == self.last.time.as_secs() {
            return;
        }
        let now = Totals { time, work: self.work, stats: live.stats, links: live.peers.totals() };
        let last = std::mem::replace(&mut self.last, now);
        let now = &self.last;
        let rate = |count: fn(&Totals) -> u64| {
            count(now).saturating_sub(count(&last)) as f64 / (time - last.time).as_secs_f64()
        };
        let ticks = std::mem::take(&mut self.ticks);
        let mean =
            |work: Work| milliseconds((now.work[work as usize] - last.work[work as usize]) / ticks);
        if self.samples.len() == MAX_SAMPLES {
            self.samples.pop_front();
        }
        self.samples.push_back(Sample {
            time: time.as_secs(),
            clients: live.stats.clients,
            reading_ms: mean(Work::Reading),
            game_ms: mean(Work::Game),
            sending_ms: mean(Work::Sending),
            longest_tick_ms: milliseconds(std::mem::take(&mut self.longest_tick)),
            bytes_in: rate(|it| it.links.bytes_received),
            bytes_out: rate(|it| it.links.bytes_sent),
            resent: rate(|it| it.links.resent),
            logins: rate(|it| it.stats.logins),
            refused_logins: rate(|it| it.stats.refused_logins),
            refused_calls: rate(|it| it.stats.refused),
            save_backlog: live.world.saves.backlog(),
        });
    }
}

pub(super) fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}
