//! One frame of the avatar filter for a crowd that walks in circles, at 60 frames and 10 samples a
//! second. Each filter is boxed and called through its trait, as a world does it.

use std::f32::consts::{PI, TAU};
use std::hint::black_box;

use bw_runtime::filter::{AvatarFilter, Filter, FlatGround, Sample};
use bw_runtime::{Direction, Pose, Vector3};
use criterion::Throughput;

use crate::Criterion;

const FRAMES_A_TICK: usize = 6;
/// The steps round a circle.
const STEPS: usize = 251;

struct Crowd {
    filters: Vec<Box<dyn Filter>>,
    circle: Vec<Pose>,
    frame: usize,
}

impl Crowd {
    fn new(count: usize) -> Self {
        let step = |at: usize| {
            let yaw = at as f32 * TAU / STEPS as f32 - PI;
            let position = Vector3::new(20.0 * yaw.sin(), 1.0, 20.0 * yaw.cos());
            Pose { position, direction: Direction::new(yaw, 0.0, 0.0) }
        };
        let filters = (0..count).map(|_| Box::new(AvatarFilter::default()) as Box<dyn Filter>);
        Self { filters: filters.collect(), circle: (0..STEPS).map(step).collect(), frame: 0 }
    }

    /// A server sends the moves of all entities in one tick.
    fn frame(&mut self) {
        let time = self.frame as f64 / 60.0;
        let ground = FlatGround(0.0);
        if self.frame.is_multiple_of(FRAMES_A_TICK) {
            for (at, filter) in self.filters.iter_mut().enumerate() {
                let pose = self.circle[(at * 7 + self.frame / FRAMES_A_TICK) % STEPS];
                let error = Vector3::new(0.06, 0.002, 0.06);
                filter.input(Sample { time, pose, error, ..Sample::default() }, &ground);
            }
        }
        for filter in &mut self.filters {
            black_box(&filter.output(time, &ground));
        }
        self.frame += 1;
    }
}

pub(crate) fn groups(criterion: &mut Criterion) {
    for count in [1_000, 10_000] {
        let mut group = criterion.benchmark_group(format!("filter-{count}"));
        group.throughput(Throughput::Elements((count * FRAMES_A_TICK) as u64));
        let mut crowd = Crowd::new(count);
        group.bench_function("bw", |bencher| {
            bencher.iter(|| {
                for _ in 0..FRAMES_A_TICK {
                    crowd.frame();
                }
            });
        });
    }
}
