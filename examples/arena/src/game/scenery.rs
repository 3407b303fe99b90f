//! A signpost, and a ferry that goes round the field.

use bw_runtime::{Direction, Pose, SpaceId, Vector3};
use bw_server::{Call, World};

use super::ArenaGame;
use crate::server::{Ferry, FerryHandler, Signpost};

/// How far from the middle of the field the ferry sails, in metres.
pub const FERRY_RADIUS: f32 = 28.0;

pub(super) fn build(world: &mut World, field: SpaceId) {
    world
        .create(Signpost { lines: vec!["Beware of the wolves".into()] })
        .place(field, Pose::at([-3.0, 0.0, 4.0]));
    world
        .create(Ferry { speed: 6.0, ..Ferry::default() })
        .place(field, Pose::at([0.0, 0.0, FERRY_RADIUS]));
}

pub(super) fn sail(world: &mut World) {
    let Some((entity, ferry)) = world.of::<Ferry>().next() else { return };
    let id = entity.id();
    let speed = ferry.speed;
    let (sin, cos) = (world.time().as_secs_f32() * speed / FERRY_RADIUS).sin_cos();
    let position = Vector3::new(sin, 0.0, cos) * FERRY_RADIUS;
    let heading = Vector3::new(cos, 0.0, -sin);
    if let Some(mut ferry) = world.entity_mut(id) {
        ferry.move_to(Pose { position, direction: Direction::along(heading) });
    }
}

impl FerryHandler for ArenaGame {
    fn cell_pull_rope(&mut self, cx: &mut Call<'_, Ferry>) {
        cx.entity().all_clients().ring_bell();
    }
}
