//! The micro-benchmarks. In each group `bw` is this project, `limit` is the best case, and peers
//! go by their crates' names.

mod channel;
mod cipher;
mod filter;
mod stream;
mod tick;

use std::time::Duration;

use cpu_time::ThreadTime;
use criterion::measurement::{Measurement, ValueFormatter, WallTime};

type Criterion = criterion::Criterion<CpuTime>;
type Group<'a> = criterion::BenchmarkGroup<'a, CpuTime>;

/// The CPU time of the thread, to which other programs do not add.
struct CpuTime;

impl Measurement for CpuTime {
    type Intermediate = ThreadTime;
    type Value = Duration;

    fn start(&self) -> ThreadTime {
        ThreadTime::now()
    }

    fn end(&self, start: ThreadTime) -> Duration {
        start.elapsed()
    }

    fn add(&self, a: &Duration, b: &Duration) -> Duration {
        *a + *b
    }

    fn zero(&self) -> Duration {
        Duration::ZERO
    }

    fn to_f64(&self, value: &Duration) -> f64 {
        WallTime.to_f64(value)
    }

    fn formatter(&self) -> &dyn ValueFormatter {
        WallTime.formatter()
    }
}

fn main() {
    let mut criterion = criterion::Criterion::default()
        .with_measurement(CpuTime)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(800))
        .sample_size(30)
        .nresamples(2000)
        .configure_from_args();
    for groups in [stream::groups, cipher::groups, channel::groups, tick::groups, filter::groups] {
        groups(&mut criterion);
    }
    criterion.final_summary();
}
