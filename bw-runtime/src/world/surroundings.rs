//! Vehicles and terrain, as poses and filters need them.

use super::World;
use crate::filter::{FilterEnvironment, Frame, Sample};
use crate::schema::Schema;
use crate::{EntityId, Pose, Vector3};

/// How many vehicles deep a pose is followed. It also ends a ring of vehicles.
const DEEPEST: usize = 16;

pub(super) struct Surroundings<'w, S: Schema>(&'w World<S>);

impl<S: Schema> World<S> {
    #[inline]
    pub(super) fn surroundings(&self) -> Surroundings<'_, S> {
        Surroundings(self)
    }
}

impl<S: Schema> Surroundings<'_, S> {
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
        let terrain = self.0.terrain.as_ref().filter(|_| frame.vehicle == EntityId::NONE);
        terrain.and_then(|height| height(frame.space, x, z)).unwrap_or_else(|| {
            if frame == latest.frame {
                return latest.pose.position.y;
            }
            self.to_frame(frame, self.world_pose(latest.frame, latest.pose)).position.y
        })
    }

    /// The shown poses of the vehicles under a frame, innermost first.
    fn vehicles(&self, frame: Frame) -> impl Iterator<Item = Pose> {
        let records = &self.0.records;
        let chain = std::iter::successors(records.get(frame.vehicle), |vehicle| {
            records.get(vehicle.shown.frame.vehicle)
        });
        chain.take(DEEPEST).map(|vehicle| vehicle.shown.pose)
    }
}

impl<S: Schema> FilterEnvironment for Surroundings<'_, S> {
    /// The world gives every sample a height before a filter sees it.
    fn ground(&self, _: Frame, position: Vector3) -> Vector3 {
        position
    }

    fn to_world(&self, frame: Frame, pose: Pose) -> Pose {
        self.world_pose(frame, pose)
    }

    fn to_frame(&self, frame: Frame, pose: Pose) -> Pose {
        let mut vehicles = [Pose::default(); DEEPEST];
        let depth =
            vehicles.iter_mut().zip(self.vehicles(frame)).map(|(slot, it)| *slot = it).count();
        vehicles[..depth].iter().rev().fold(pose, |pose, vehicle| vehicle.to_inner(pose))
    }
}
