//! A tick of the original server, from its datagram to typed callbacks and the filters' input.
//! The limit only decrypts it.

use std::hint::black_box;
use std::time::Duration;

use bw_tests::ticks::Ticks;
use cpu_time::ThreadTime;

use crate::Criterion;

/// How many datagrams are made ahead and timed together. More would congest the client's channel.
const BATCH: u64 = 24;

fn time(ticks: &mut Ticks, count: u64, take: impl Fn(&mut Ticks, &mut [u8])) -> Duration {
    let mut total = Duration::ZERO;
    for done in (0..count).step_by(BATCH as usize) {
        let mut datagrams = Vec::new();
        for _ in 0..BATCH.min(count - done) {
            datagrams.push(ticks.next_datagram());
        }
        let start = ThreadTime::now();
        for datagram in &mut datagrams {
            take(ticks, datagram);
        }
        total += start.elapsed();
    }
    total
}

pub(crate) fn groups(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tick");
    let mut ticks = None;
    group.bench_function("bw", |bencher| {
        let ticks = ticks.get_or_insert_with(Ticks::start);
        bencher.iter_custom(|count| time(ticks, count, Ticks::receive));
        ticks.assert_in_step();
    });
    group.bench_function("limit", |bencher| {
        let ticks = ticks.get_or_insert_with(Ticks::start);
        let decrypt = |ticks: &mut Ticks, datagram: &mut [u8]| {
            black_box(ticks.cipher.open(datagram).unwrap());
        };
        bencher.iter_custom(|count| time(ticks, count, decrypt));
    });
}
