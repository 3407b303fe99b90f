//! A straight piece of the avatar filter's path.

use std::f32::consts::{PI, TAU};

use super::{Frame, Output};
use crate::{Direction, Pose, Vector3};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Waypoint {
    pub(super) time: f64,
    pub(super) pose: Pose,
}

/// The way between two waypoints, with all that is the same on each frame worked out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Segment {
    pub(super) start: f64,
    pub(super) end: f64,
    pub(super) frame: Frame,
    pub(super) from: Vector3,
    pub(super) to: Vector3,
    per_second: f32,
    /// Yaw, pitch and roll at the start.
    angles: [f32; 3],
    /// The shorter way to each at the end.
    turns: [f32; 3],
}

impl Segment {
    #[inline]
    pub(super) fn new(frame: Frame, from: Waypoint, to: Waypoint) -> Self {
        let wrapped = |Direction { yaw, pitch, roll }| [wrap(yaw), wrap(pitch), wrap(roll)];
        let angles = wrapped(from.pose.direction);
        let end_angles = wrapped(to.pose.direction);
        Self {
            start: from.time,
            end: to.time,
            frame,
            from: from.pose.position,
            to: to.pose.position,
            per_second: 1.0 / (to.time - from.time) as f32,
            angles,
            turns: std::array::from_fn(|axis| shorter_turn(angles[axis], end_angles[axis])),
        }
    }

    #[inline]
    pub(super) fn at(&self, time: f64) -> Output {
        let fraction = fraction(time, self.start, self.end);
        let angle = |axis: usize| wrap(self.turns[axis] * fraction + self.angles[axis]);
        let direction = Direction::new(angle(0), angle(1), angle(2));
        Output {
            frame: self.frame,
            pose: Pose { position: lerp(self.from, self.to, fraction), direction },
            velocity: (self.to - self.from) * self.per_second,
        }
    }
}

/// How far `time` is along the way from `start` to `end`, which are 0 and 1.
#[inline]
pub(super) fn fraction(time: f64, start: f64, end: f64) -> f32 {
    ((time - start) / (end - start)) as f32
}

#[inline]
pub(super) fn lerp(a: Vector3, b: Vector3, fraction: f32) -> Vector3 {
    a * (1.0 - fraction) + b * fraction
}

/// Brings an angle into (−π, π].
#[inline]
fn wrap(angle: f32) -> f32 {
    if angle.abs() < PI { angle } else { wrap_far(angle) }
}

#[cold]
fn wrap_far(angle: f32) -> f32 {
    match angle % TAU {
        over if over > PI => over - TAU,
        under if under <= -PI => under + TAU,
        within => within,
    }
}

#[inline]
fn shorter_turn(from: f32, to: f32) -> f32 {
    let turn = to - from;
    if turn.abs() > PI { to - TAU.copysign(turn) - from } else { turn }
}
