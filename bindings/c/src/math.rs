//! Vectors and poses, as C sees them.

use bw_runtime::{Direction, Pose, Vector3};

/// A point or a velocity, in metres. The frame is left-handed, with y up.
#[derive(Clone, Copy, Default)]
#[repr(C)]
#[expect(missing_docs)]
pub struct BwVector3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

/// Angles in radians. Yaw 0 faces +z and a quarter turn faces +x. A positive pitch looks down.
#[derive(Clone, Copy, Default)]
#[repr(C)]
#[expect(missing_docs)]
pub struct BwDirection {
    pub yaw: f32,
    pub pitch: f32,
    pub roll: f32,
}

/// Where something is, and how it is turned.
#[derive(Clone, Copy, Default)]
#[repr(C)]
#[expect(missing_docs)]
pub struct BwPose {
    pub position: BwVector3,
    pub direction: BwDirection,
}

impl From<Vector3> for BwVector3 {
    fn from(Vector3 { x, y, z }: Vector3) -> Self {
        Self { x, y, z }
    }
}

impl From<Pose> for BwPose {
    fn from(pose: Pose) -> Self {
        let Direction { yaw, pitch, roll } = pose.direction;
        Self { position: pose.position.into(), direction: BwDirection { yaw, pitch, roll } }
    }
}

impl From<BwPose> for Pose {
    fn from(pose: BwPose) -> Self {
        let BwVector3 { x, y, z } = pose.position;
        let BwDirection { yaw, pitch, roll } = pose.direction;
        Self { position: Vector3 { x, y, z }, direction: Direction { yaw, pitch, roll } }
    }
}
