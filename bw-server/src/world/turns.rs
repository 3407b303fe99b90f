//! Whose turn it is, when a tick's bytes are too few for a whole area of interest.
//!
//! An entity's next turn is further off the further away it is, so the near are updated most often
//! and the far are never starved.

use std::ops::Range;

/// A time of the queue's own. It is small, since a crowd has one for each pair of its members.
type Time = u16;

/// The length of a turn at no distance. It is a fifth longer for each metre.
const ROUND: Time = 64;
/// Of those that are due together, this puts the nearest first.
const DELAY_PER_METRE: f32 = 0.25;
/// Here the times start again from 0. No turn is longer, so no sum overflows.
const LATEST: Time = Time::MAX / 2 - 2 * ROUND;
const NEVER: Time = Time::MAX;

/// For each entity of an AoI, when its next turn is.
#[derive(Default)]
pub(super) struct Turns {
    due: Vec<Time>,
    /// When the most overdue entity was due.
    now: Time,
    /// How far that has moved in the last tick.
    advance: Time,
}

/// Working memory.
#[derive(Default)]
pub(super) struct Order {
    /// Times, each above its entity's index.
    keys: Vec<u64>,
    /// Those that have had a turn, and when their next is.
    served: Vec<(usize, Time)>,
}

impl Turns {
    pub(super) fn push(&mut self, distance: f32) {
        self.due.push(self.soon(distance));
    }

    pub(super) fn swap_remove(&mut self, at: usize) {
        self.due.swap_remove(at);
    }

    #[inline]
    pub(super) fn make_due(&mut self, at: usize, distance: f32) {
        self.due[at] = self.soon(distance);
    }

    /// It has no turn until it is made due.
    pub(super) fn suspend(&mut self, at: usize) {
        self.due[at] = NEVER;
    }

    /// Puts the first `count`, which have just been made due, behind the others.
    pub(super) fn postpone_first(&mut self, count: usize) {
        for due in self.due[..count].iter_mut().filter(|due| **due != NEVER) {
            *due += 2 * ROUND;
        }
    }

    #[inline]
    pub(super) fn as_slice(&self) -> &[Time] {
        &self.due
    }

    /// Offers turns, to the most overdue first. Returns whether some are left waiting.
    #[inline]
    pub(super) fn give(&mut self, order: &mut Order, mut take: impl FnMut(usize) -> Turn) -> bool {
        let Order { keys, served } = order;
        let start = self.now;
        // Only those within a little more than the last tick's advance need to be put in order.
        let mut span = self.advance.saturating_add(self.advance / 8 + 1);
        let mut window = 0..start.saturating_add(span);
        let mut is_waiting = false;
        while !window.is_empty() && !is_waiting {
            for &key in self.sorted_within(&window, keys) {
                let at = key as u32 as usize;
                self.now = self.due[at];
                match take(at) {
                    Turn::Taken { distance } => {
                        let length = f32::from(ROUND) * (1.0 + 0.2 * distance);
                        let next = self.now.saturating_add((length as Time).min(LATEST));
                        served.push((at, next.min(NEVER - 1)));
                    }
                    Turn::Suspended => self.suspend(at),
                    Turn::NoRoom => {
                        is_waiting = true;
                        break;
                    }
                }
            }
            window = window.end..window.end.saturating_add(span);
            span = span.saturating_mul(4);
        }
        // Those served must not save up turns, to spend when they are no longer near.
        for (at, next) in served.drain(..) {
            self.due[at] = next.max(self.now);
        }
        self.advance = self.now.saturating_sub(start);
        if self.now > LATEST {
            for due in self.due.iter_mut().filter(|due| **due != NEVER) {
                *due = due.saturating_sub(self.now);
            }
            self.now = 0;
        }
        is_waiting
    }

    #[inline]
    fn soon(&self, distance: f32) -> Time {
        self.now + ((DELAY_PER_METRE * distance) as Time).min(2 * ROUND)
    }

    fn sorted_within<'k>(&self, window: &Range<Time>, keys: &'k mut Vec<u64>) -> &'k [u64] {
        keys.resize(keys.len().max(self.due.len()), 0);
        let length = window.end - window.start;
        // Whether one is within is a toss-up, so it is no branch.
        let mut count = 0;
        for (&due, at) in self.due.iter().zip(0..) {
            keys[count] = u64::from(due) << 32 | at;
            count += usize::from(due.wrapping_sub(window.start) < length);
        }
        keys[..count].sort_unstable();
        &keys[..count]
    }
}

/// What has come of a turn that was offered.
pub(super) enum Turn {
    Taken {
        distance: f32,
    },
    /// It has been taken, and the entity now waits for the client.
    Suspended,
    /// The tick's bytes are spent.
    NoRoom,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turns_are_shared_by_distance_and_go_round_however_many_fit() {
        let distances = Vec::from_iter((0..500).map(|at| if at % 2 == 0 { 20.0 } else { 95.0 }));
        let mut turns = Turns::default();
        distances.iter().for_each(|&distance| turns.push(distance));
        turns.suspend(499);
        let mut counts = [0i32; 500];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut room = random.usize(1..60);
            let is_waiting = turns.give(&mut Order::default(), |at| {
                let Some(left) = room.checked_sub(1) else { return Turn::NoRoom };
                room = left;
                counts[at] += 1;
                Turn::Taken { distance: distances[at] }
            });
            assert!(is_waiting);
        }
        assert_eq!(counts[499], 0);
        // Their turns are 5 and 20 long.
        for pair in counts[..498].chunks(2) {
            assert!(pair[1] > 40 && (pair[0] - 4 * pair[1]).abs() <= 4, "{pair:?}");
        }
    }
}
