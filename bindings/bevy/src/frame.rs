//! Between BigWorld's left-handed frame and Bevy's right-handed one.
//!
//! Both have y up and x to the right. Forward is +z in BigWorld and -z in Bevy, so z is negated, and
//! an entity's forward is its `Transform`'s.

use bevy_math::{EulerRot, Quat, Vec3};
use bevy_transform::components::Transform;
use bw_runtime::{Direction, Pose, Vector3};

/// A point or a velocity in Bevy's frame.
///
/// ```
/// assert_eq!(bw_bevy::to_bevy([1.0, 2.0, 3.0].into()).to_array(), [1.0, 2.0, -3.0]);
/// ```
pub fn to_bevy(vector: Vector3) -> Vec3 {
    Vec3::new(vector.x, vector.y, -vector.z)
}

/// A point or a velocity in BigWorld's frame.
pub fn to_bigworld(vector: Vec3) -> Vector3 {
    Vector3::new(vector.x, vector.y, -vector.z)
}

/// A pose in Bevy's frame.
pub fn to_transform(pose: Pose) -> Transform {
    let Direction { yaw, pitch, roll } = pose.direction;
    // The mirror reverses the turns about x and y, and leaves that about z.
    let rotation = Quat::from_euler(EulerRot::YXZ, -yaw, -pitch, roll);
    Transform::from_translation(to_bevy(pose.position)).with_rotation(rotation)
}

/// A transform in BigWorld's frame, without its scale.
pub fn to_pose(transform: &Transform) -> Pose {
    let (yaw, pitch, roll) = transform.rotation.to_euler(EulerRot::YXZ);
    Pose {
        position: to_bigworld(transform.translation),
        direction: Direction::new(-yaw, -pitch, roll),
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::FRAC_PI_2;

    use super::*;

    fn facing(yaw: f32, pitch: f32, roll: f32) -> Pose {
        Pose { position: Vector3::new(1.0, 2.0, 3.0), direction: Direction::new(yaw, pitch, roll) }
    }

    #[test]
    fn forward_right_and_up_keep_their_meanings() {
        let forward = |pose| *to_transform(pose).forward();
        assert!(forward(facing(0.0, 0.0, 0.0)).abs_diff_eq(Vec3::NEG_Z, 1e-6));
        assert!(forward(facing(FRAC_PI_2, 0.0, 0.0)).abs_diff_eq(Vec3::X, 1e-6));
        assert!(forward(facing(0.0, FRAC_PI_2, 0.0)).abs_diff_eq(Vec3::NEG_Y, 1e-6));
    }

    /// `to_outer` is tested against the original's vehicles.
    #[test]
    fn a_passenger_is_at_the_same_place_in_both_frames() {
        let passenger = Vector3::new(0.5, -4.0, 7.0);
        for pose in [facing(0.7, 0.0, 0.0), facing(0.0, 0.0, 0.4), facing(-2.5, 0.9, 1.3)] {
            let expected = to_bevy(pose.to_outer(Pose::at(passenger)).position);
            let transform = to_transform(pose);
            assert!(transform.transform_point(to_bevy(passenger)).abs_diff_eq(expected, 1e-4));
            let back = to_pose(&transform).to_outer(Pose::at(passenger)).position;
            assert!(to_bevy(back).abs_diff_eq(expected, 1e-4));
        }
    }
}
