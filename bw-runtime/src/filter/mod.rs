//! Turns position updates, which are few, late and rounded, into a pose for every frame.
//!
//! A [`World`](crate::World) gives each moving entity an [`AvatarFilter`] unless it is told
//! otherwise. A filter also works alone:
//!
//! ```
//! use bw_runtime::Pose;
//! use bw_runtime::filter::{AvatarFilter, Filter, FlatGround, Sample};
//!
//! let mut filter = AvatarFilter::default();
//! let ground = FlatGround(0.0);
//! for (time, x) in [(1.0, 0.0), (1.1, 1.0)] {
//!     filter.input(Sample { time, pose: Pose::at([x, 0.0, 0.0]), ..Sample::default() }, &ground);
//! }
//! let x = filter.output(1.1, &ground).pose.position.x;
//! assert!(0.0 < x && x < 1.0);
//! ```

mod avatar;
mod latency;
mod segment;

use std::any::Any;

pub use avatar::AvatarFilter;
pub use latency::AvatarFilterSettings;

use crate::{EntityId, Pose, SpaceId, Vector3};

/// What a pose is relative to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    /// The space.
    pub space: SpaceId,
    /// The vehicle, or [`EntityId::NONE`] for the space itself.
    pub vehicle: EntityId,
}

/// A pose that the server reported.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    /// When it was true, in seconds of client time.
    pub time: f64,
    /// What the pose is relative to.
    pub frame: Frame,
    /// The pose.
    pub pose: Pose,
    /// How far each coordinate may be from the truth.
    pub error: Vector3,
}

/// A pose to show.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Output {
    /// What the pose is relative to.
    pub frame: Frame,
    /// The pose.
    pub pose: Pose,
    /// In metres a second, within the frame.
    pub velocity: Vector3,
}

/// Smooths one entity's movement.
pub trait Filter: Any + Send + Sync {
    /// Makes the next sample the start of a new history, as after a teleport.
    fn reset(&mut self);

    /// Takes a sample.
    fn input(&mut self, sample: Sample, environment: &dyn FilterEnvironment);

    /// The pose to show at `time`, in seconds of client time.
    fn output(&mut self, time: f64, environment: &dyn FilterEnvironment) -> Output;

    /// Takes over from the filter that this one replaces, and returns whether it could. If not,
    /// it is started from the entity's latest sample.
    fn take_over(&mut self, _old: &dyn Filter) -> bool {
        false
    }
}

/// What a filter may ask about its surroundings. A [`World`](crate::World) supplies its own.
pub trait FilterEnvironment {
    /// Gives a position that the server sent as [`ON_GROUND`](crate::protocol::ON_GROUND) its
    /// height, and leaves any other alone.
    fn ground(&self, frame: Frame, position: Vector3) -> Vector3;

    /// Converts a pose from `frame` to its space.
    fn to_world(&self, _frame: Frame, pose: Pose) -> Pose {
        pose
    }

    /// Converts a pose from its space to `frame`.
    fn to_frame(&self, _frame: Frame, pose: Pose) -> Pose {
        pose
    }
}

/// Surroundings with a level floor at this height, and no vehicles.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FlatGround(pub f32);

impl FilterEnvironment for FlatGround {
    fn ground(&self, _: Frame, position: Vector3) -> Vector3 {
        if is_ground_marker(position.y) { Vector3 { y: self.0, ..position } } else { position }
    }
}

/// Whether a height is the wire's marker for "on the ground", perhaps rounded by packing.
#[inline]
pub(crate) fn is_ground_marker(y: f32) -> bool {
    (y + 13000.0).abs() <= 8.0
}
