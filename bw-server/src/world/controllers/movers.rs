//! Moving an entity in a straight line, and turning it, a step in each tick.

use std::collections::BTreeMap;
use std::f32::consts::{PI, TAU};
use std::time::Duration;

use bw_runtime::{EntityId, Motion, Pose, SpaceId, Vector3};

use super::{ControllerId, This, of_slot};
use crate::world::entities::Entities;
use crate::{Editor, World};

/// How a move or a turn has ended. One that is cancelled or replaced calls nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    /// It has reached its goal.
    Arrived,
    /// It is no longer in the space where it began, or the entity that it was following has left
    /// that space.
    Lost,
}

#[derive(Clone, Copy)]
enum Goal {
    Point(Vector3),
    Entity { id: EntityId, within: f32 },
    Yaw(f32),
}

struct Mover {
    slot: usize,
    goal: Goal,
    /// In metres or radians a second.
    speed: f32,
    /// It is known from the first step on.
    space: Option<SpaceId>,
}

#[derive(Default)]
pub(super) struct Movers {
    table: BTreeMap<ControllerId, Mover>,
    last_step: Duration,
}

impl Movers {
    pub(super) fn remove(&mut self, id: ControllerId) {
        self.table.remove(&id);
    }
}

impl Mover {
    /// Where the entity is after this time, and whether that is the goal. `None` if it is lost.
    fn step(&mut self, seconds: f32, entities: &Entities) -> Option<(Motion, bool)> {
        let header = &entities.headers[self.slot];
        if header.space == SpaceId::NONE || *self.space.get_or_insert(header.space) != header.space
        {
            return None;
        }
        let most = self.speed * seconds;
        let pose = entities.world_pose(self.slot);
        let (target, within) = match self.goal {
            Goal::Point(point) => (point, 0.0),
            Goal::Entity { id, within } => {
                let slot =
                    entities.find(id).filter(|&it| entities.headers[it].space == header.space)?;
                (entities.world_pose(slot).position, within)
            }
            Goal::Yaw(yaw) => {
                let mut motion = header.motion();
                let direction = &mut motion.pose.direction;
                let left = wrap(yaw - direction.yaw);
                let has_arrived = left.abs() <= most;
                direction.yaw =
                    wrap(if has_arrived { yaw } else { direction.yaw + most.copysign(left) });
                return Some((motion, has_arrived));
            }
        };
        let left = (pose.position.distance(target) - within).max(0.0);
        let pose = pose.step_toward(target, most.min(left));
        Some((Motion { pose, vehicle: EntityId::NONE, on_ground: header.on_ground }, left <= most))
    }
}

/// The same angle, from -π to π.
fn wrap(angle: f32) -> f32 {
    if angle.abs() <= PI { angle } else { (angle + PI).rem_euclid(TAU) - PI }
}

impl World {
    pub(super) fn step_movers(&mut self) {
        let since = std::mem::replace(&mut self.controllers.movers.last_step, self.time);
        let seconds = (self.time - since).max(self.tick_length()).as_secs_f32();
        let mut movers = std::mem::take(&mut self.controllers.movers.table);
        for (&id, mover) in &mut movers {
            let Some((motion, has_arrived)) = mover.step(seconds, &self.entities) else {
                self.controllers.finish(id, Arrival::Lost);
                continue;
            };
            self.move_overruling(mover.slot, motion);
            if has_arrived {
                self.controllers.finish(id, Arrival::Arrived);
            }
        }
        self.controllers.movers.table = movers;
    }
}

impl<T> Editor<'_, T> {
    /// Moves it straight to a point at `speed` metres a second, facing the way that it goes and off
    /// any vehicle. Then `then` is called.
    ///
    /// An entity has one move or turn at a time, so this cancels any other.
    ///
    /// ```
    /// # bw_runtime::bw_entities!("../bw-runtime/doc-res", server);
    /// fn patrol(monster: &mut server::monster::Mut<'_>, x: f32) {
    ///     monster.move_to_point([x, 0.0, 0.0], 2.0, move |this, _| patrol(&mut this.entity(), -x));
    /// }
    /// ```
    ///
    /// # Panics
    ///
    /// If the speed is not above zero, or the point is not [possible](Pose::is_possible).
    pub fn move_to_point(
        &mut self,
        point: impl Into<Vector3>,
        speed: f32,
        then: impl FnOnce(&mut This<'_, T>, Arrival) + Send + 'static,
    ) -> ControllerId {
        let point = point.into();
        assert!(Pose::at(point).is_possible(), "an entity cannot go to {point:?}");
        self.start_mover(Goal::Point(point), speed, then)
    }

    /// Makes it follow another entity until it is no more than `within` metres away. Otherwise this
    /// is like [`Self::move_to_point`].
    ///
    /// # Panics
    ///
    /// If the speed is not above zero.
    pub fn move_to_entity(
        &mut self,
        target: impl Into<EntityId>,
        within: f32,
        speed: f32,
        then: impl FnOnce(&mut This<'_, T>, Arrival) + Send + 'static,
    ) -> ControllerId {
        self.start_mover(Goal::Entity { id: target.into(), within: within.max(0.0) }, speed, then)
    }

    /// Turns it the shorter way to a yaw, at `speed` radians a second. Then `then` is called. On a
    /// vehicle, the yaw is relative to that. This cancels any other move or turn.
    ///
    /// # Panics
    ///
    /// If the speed is not above zero, or the yaw is not finite.
    pub fn turn_to(
        &mut self,
        yaw: f32,
        speed: f32,
        then: impl FnOnce(&mut This<'_, T>, Arrival) + Send + 'static,
    ) -> ControllerId {
        assert!(yaw.is_finite(), "an entity cannot turn to {yaw}");
        self.start_mover(Goal::Yaw(yaw), speed, then)
    }

    /// Cancels its move or turn, if it has one.
    pub fn stop_moving(&mut self) {
        let controllers = &self.world.controllers;
        let own = of_slot(&controllers.by_slot, self.slot);
        for id in Vec::from_iter(own.filter(|id| controllers.movers.table.contains_key(id))) {
            self.world.cancel(id);
        }
    }

    fn start_mover(
        &mut self,
        goal: Goal,
        speed: f32,
        then: impl FnOnce(&mut This<'_, T>, Arrival) + Send + 'static,
    ) -> ControllerId {
        assert!(speed > 0.0, "nothing arrives at a speed of {speed}");
        self.stop_moving();
        let id = self.add_one_shot(then);
        let mover = Mover { slot: self.slot, goal, speed, space: None };
        self.world.controllers.movers.table.insert(id, mover);
        id
    }
}
