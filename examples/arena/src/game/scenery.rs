//! A signpost, and a ferry that goes round the field.

use std::time::Duration;

use bw_runtime::{Direction, Pose, SpaceId, Vector3};
use bw_server::{Call, This, World};

use super::ArenaGame;
use crate::server::{Ferry, FerryHandler, Signpost};

/// How far from the middle of the field the ferry sails, in metres.
pub const FERRY_RADIUS: f32 = 28.0;

pub(super) fn build(world: &mut World, field: SpaceId) {
    world
        .create(Signpost { lines: vec!["Beware of the wolves".into()] })
        .place(field, Pose::at([-3.0, 0.0, 4.0]));
    let mut ferry = world.create(Ferry { speed: 6.0, ..Ferry::default() });
    ferry.place(field, Pose::at([0.0, 0.0, FERRY_RADIUS]));
    ferry.every(Duration::ZERO, sail);
}

/// A circle is no straight line, so the ferry is moved by hand in each tick.
fn sail(ferry: &mut This<'_, Ferry>) {
    let angle = ferry.world.time().as_secs_f32() * ferry.props().speed / FERRY_RADIUS;
    let (sin, cos) = angle.sin_cos();
    let position = Vector3::new(sin, 0.0, cos) * FERRY_RADIUS;
    let direction = Direction::along(Vector3::new(cos, 0.0, -sin));
    ferry.entity().move_to(Pose { position, direction });
}

impl FerryHandler for ArenaGame {
    fn cell_pull_rope(&mut self, cx: &mut Call<'_, Ferry>) {
        cx.entity().all_clients().ring_bell();
    }
}
