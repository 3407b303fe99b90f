//! Vehicles and terrain, as poses and filters need them.

use super::records::Records;
use crate::filter::{FilterEnvironment, Frame, Sample};
use crate::schema::Schema;
use crate::{EntityId, Pose, SpaceId, Vector3};

/// How many vehicles deep a pose is followed. It also ends a ring of vehicles.
const MAX_DEPTH: usize = 16;

/// The height of the ground at x and z.
pub(super) type Terrain = dyn Fn(SpaceId, f32, f32) -> Option<f32> + Send + Sync;

pub(super) struct Environment<'w, S: Schema> {
    pub(super) records: &'w Records<S>,
    pub(super) terrain: Option<&'w Terrain>,
}

impl<S: Schema> Environment<'_, S> {
    #[inline]
    pub(super) fn world_pose(&self, frame: Frame, pose: Pose) -> Pose {
        if frame.vehicle == EntityId::NONE {
            return pose;
        }
        self.vehicles(frame).fold(pose, |pose, vehicle| vehicle.to_outer(pose))
    }

    /// The height for a sample that came without one: the terrain's, or else that of `latest`.
    #[inline]
    pub(super) fn height(
        &self,
        frame: Frame,
        Vector3 { x, z, .. }: Vector3,
        latest: &Sample,
    ) -> f32 {
        let terrain = self.terrain.filter(|_| frame.vehicle == EntityId::NONE);
        terrain.and_then(|height| height(frame.space, x, z)).unwrap_or_else(|| {
            if frame == latest.frame {
                return latest.pose.position.y;
            }
            self.to_frame(frame, self.world_pose(latest.frame, latest.pose)).position.y
        })
    }

    /// The poses of the vehicles under a frame, innermost first.
    fn vehicles(&self, frame: Frame) -> impl Iterator<Item = Pose> {
        let records = self.records;
        let chain = std::iter::successors(records.get(frame.vehicle), |vehicle| {
            records.get(vehicle.output().frame.vehicle)
        });
        chain.take(MAX_DEPTH).map(|vehicle| vehicle.output().pose)
    }
}

impl<S: Schema> FilterEnvironment for Environment<'_, S> {
    /// The world gives every sample a height before a filter sees it.
    fn ground(&self, _: Frame, position: Vector3) -> Vector3 {
        position
    }

    fn to_world(&self, frame: Frame, pose: Pose) -> Pose {
        self.world_pose(frame, pose)
    }

    fn to_frame(&self, frame: Frame, pose: Pose) -> Pose {
        let mut vehicles = [Pose::default(); MAX_DEPTH];
        let mut depth = 0;
        for vehicle in self.vehicles(frame) {
            vehicles[depth] = vehicle;
            depth += 1;
        }
        vehicles[..depth].iter().rev().fold(pose, |pose, vehicle| vehicle.to_inner(pose))
    }
}
