//! A top speed for the moves that clients make.
//!
//! Distance is paid for from an allowance that time refills. So moves that a link has lost or held
//! back still pass, and no client is faster on average.

use std::time::Duration;

use bw_runtime::Vector3;

use super::World;
use super::entity::EntityMut;
use super::inbound::CheckedMove;
use crate::rates::{Bucket, Outage, Rate};

/// For a client's clock that runs fast, and to win back the allowance after a burst.
const TOLERANCE: f32 = 1.1;
/// How far ahead of its allowance a client may be.
const SLACK_SECONDS: u64 = 2;
/// The slack covers this much lag.
const USUAL_LAG: Duration = Duration::from_secs(1);
/// Distances are counted in millimetres, up to this many.
const MAX_DISTANCE: f32 = 1e9;

#[derive(Default)]
pub(super) struct SpeedLimit {
    /// In metres a second.
    speed: f32,
    allowance: Bucket,
    last_move: Option<Duration>,
    outage: Outage,
}

impl SpeedLimit {
    fn allows(&mut self, step: Vector3, now: Duration, lag: Duration, tick: Duration) -> bool {
        // Moves pile up in a silence, and also in a queue, which only late acknowledgements show.
        let queued_since = now.saturating_sub(lag.saturating_sub(USUAL_LAG));
        self.outage.note(self.last_move.unwrap_or(now).min(queued_since), now, tick);
        self.last_move = Some(now);
        let millimetres = (step.x.hypot(step.z) * 1000.0).min(MAX_DISTANCE).ceil() as usize;
        let rate = Rate::per_second((self.speed * TOLERANCE * 1000.0) as u64, SLACK_SECONDS);
        let rate = rate.excusing(self.outage.excused(now));
        millimetres == 0 || self.allowance.take(now, millimetres, rate)
    }
}

impl World {
    /// Whether a client's move is within the entity's top speed. If so, it counts against that.
    #[inline]
    pub(crate) fn is_within_speed(
        &mut self,
        &CheckedMove { slot, ref motion, .. }: &CheckedMove,
        now: Duration,
        lag: Duration,
    ) -> bool {
        if self.speed_limits.is_empty() {
            return true;
        }
        let tick = self.tick_length();
        let Some(limit) = self.speed_limits.get_mut(&slot) else { return true };
        let header = &self.entities.headers[slot];
        let step = if header.vehicle == motion.vehicle {
            motion.pose.position - header.pose.position
        } else {
            self.entities.pose_in_space(motion.pose, motion.vehicle).position - header.position
        };
        limit.allows(step, now, lag, tick)
    }
}

impl EntityMut<'_> {
    /// Gives it a top speed in metres a second, or with `None` takes that away. A client that moves
    /// it faster is put back. Height does not count, and neither does a vehicle's own speed.
    ///
    /// A client may get two seconds' travel ahead of that speed. After silence or lag, it may catch
    /// up on up to a minute's travel.
    ///
    /// # Panics
    ///
    /// If the speed is negative, or NaN.
    pub fn limit_speed(&mut self, speed: impl Into<Option<f32>>) -> &mut Self {
        let speed = speed.into();
        assert!(speed.is_none_or(|speed| speed >= 0.0), "{speed:?} is no speed");
        self.apply(move |world, slot| match speed {
            Some(speed) => world.speed_limits.entry(slot).or_default().speed = speed,
            None => drop(world.speed_limits.remove(&slot)),
        })
    }
}
