//! Positions as they arrive and as the filter shows them: trails for the map, steps for the graph.

use std::collections::{BTreeMap, VecDeque};

use arena::Entities;
use bw_runtime::{EntityId, Vector3, World};

use super::ArenaEntity;

/// In seconds.
pub(crate) const TRAIL_SPAN: f64 = 2.5;
/// In seconds.
pub(crate) const GRAPH_SPAN: f64 = 10.0;

/// A value at a moment of client time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Point<T> {
    pub(crate) time: f64,
    pub(crate) value: T,
}

/// How far a position moved in each frame that gave it a new value, in metres, oldest first.
#[derive(Default)]
pub(crate) struct Steps {
    pub(crate) points: VecDeque<Point<f32>>,
    last: Option<Vector3>,
}

impl Steps {
    fn add(&mut self, time: f64, position: Vector3) {
        if let Some(last) = self.last {
            self.points.push_back(Point { time, value: last.distance(position) });
        }
        self.last = Some(position);
    }

    /// The mean of those after `start`, each weighted by its length: the size of the step in which
    /// a typical metre was covered.
    pub(crate) fn typical(&self, start: f64) -> f32 {
        let steps = self.points.iter().filter(|it| it.time > start).map(|it| it.value);
        steps.clone().fold(0.0, |sum, it| sum + it * it) / steps.sum::<f32>().max(f32::EPSILON)
    }
}

#[derive(Default)]
struct Trail {
    /// Stamped with their arrival, and not with the time that the server meant.
    points: VecDeque<Point<Vector3>>,
    latest_sample: f64,
}

#[derive(Default)]
pub(crate) struct Tracks {
    /// The entity that the steps are of.
    pub(crate) watched: EntityId,
    /// With no filter.
    pub(crate) raw: Steps,
    pub(crate) filtered: Steps,
    /// When the link turned bad or good.
    pub(crate) link_changes: VecDeque<Point<bool>>,
    trails: BTreeMap<EntityId, Trail>,
}

impl Tracks {
    /// An entity's recent updates, oldest first.
    pub(crate) fn trail(&self, id: EntityId) -> impl Iterator<Item = &Point<Vector3>> {
        self.trails.get(&id).into_iter().flat_map(|it| &it.points)
    }

    pub(super) fn record(
        &mut self,
        world: &World<Entities>,
        watched: Option<ArenaEntity<'_>>,
        is_bad: bool,
    ) {
        let time = world.client_time();
        let id = watched.map_or(EntityId::NONE, |it| it.id());
        if self.watched != id {
            self.watched = id;
            self.raw = Steps::default();
            self.filtered = Steps::default();
        }
        if let Some(entity) = watched {
            self.filtered.add(time, entity.position());
        }

        self.trails.retain(|&id, _| world.entity(id).is_some_and(|it| it.is_volatile()));
        for entity in world.entities().filter(|it| it.is_volatile()) {
            let trail = self.trails.entry(entity.id()).or_default();
            let sample = entity.latest_sample();
            if trail.latest_sample != sample.time {
                trail.latest_sample = sample.time;
                let vehicle = world.entity(sample.frame.vehicle);
                let value =
                    vehicle.map_or(sample.pose, |it| it.pose().to_outer(sample.pose)).position;
                trail.points.push_back(Point { time, value });
                if entity.id() == id {
                    self.raw.add(time, value);
                }
            }
            forget(&mut trail.points, time - TRAIL_SPAN);
        }

        if self.link_changes.back().is_none_or(|it| it.value != is_bad) {
            self.link_changes.push_back(Point { time, value: is_bad });
        }
        forget(&mut self.link_changes, time - GRAPH_SPAN);
        forget(&mut self.raw.points, time - GRAPH_SPAN);
        forget(&mut self.filtered.points, time - GRAPH_SPAN);
    }
}

/// Drops all but the last of the points before `start`, since that one still held then.
fn forget<T>(points: &mut VecDeque<Point<T>>, start: f64) {
    while points.get(1).is_some_and(|it| it.time < start) {
        points.pop_front();
    }
}
