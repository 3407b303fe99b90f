//! The hot path allocates nothing. The count is of the whole process, so this test is alone in it.

use std::alloc::System;

use bw_tests::ticks::{Heard, Ticks};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Plays every tick once, and returns the allocations from datagram to the end of the frame.
fn play(ticks: &mut Ticks) -> usize {
    let mut allocations = 0;
    for _ in 0..ticks.period() {
        let mut datagram = ticks.next_datagram();
        let region = Region::new(ALLOCATOR);
        ticks.receive(&mut datagram);
        ticks.end_frame();
        allocations += region.change().allocations + region.change().reallocations;
    }
    ticks.assert_in_step();
    allocations
}

#[test]
fn recorded_ticks_reach_their_callbacks_without_allocating() {
    let mut ticks = Ticks::start();
    assert!(ALLOCATOR.stats().allocations > 0, "nothing is being counted");

    assert_eq!(play(&mut ticks), 0);
    // Two of the four entities that move have stubs.
    assert_eq!(ticks.heard, Heard { moves: 2 * ticks.period(), properties: 2, methods: 4 });
}
