//! Choosing and replacing the filter of an entity.

use bw_runtime::filter::{Filter, FilterEnvironment, Output, Sample};
use bw_runtime::protocol::{Move, ON_GROUND, Update};
use bw_runtime::{EntityId, Pose};
use bw_tests::scene::Scene;

/// Shows the latest sample, this much higher.
struct Hover(f32, Sample);

fn hover(height: f32) -> Option<Box<dyn Filter>> {
    Some(Box::new(Hover(height, Sample::default())))
}

impl Filter for Hover {
    fn reset(&mut self) {}

    fn input(&mut self, sample: Sample, _: &dyn FilterEnvironment) {
        self.1 = sample;
    }

    fn output(&mut self, _: f64, _: &dyn FilterEnvironment) -> Output {
        let Self(height, Sample { frame, mut pose, .. }) = *self;
        pose.position.y += height;
        Output { frame, pose, ..Output::default() }
    }
}

fn position(scene: &Scene) -> [f32; 3] {
    scene.world.entity(2).unwrap().position().into()
}

fn with_monster() -> Scene {
    let mut scene = Scene::with_player();
    scene.create(2, 0);
    scene
}

#[test]
fn streamed_moves_are_smoothed_by_default() {
    let mut scene = with_monster();
    for step in 1..=20 {
        scene.move_entity(2, 0, step as f32, true);
        assert_eq!(scene.update(), "Moved:2");
    }
    let [x, ..] = position(&scene);
    assert!(15.0 < x && x < 20.0, "{x}");
}

#[test]
fn without_smoothing_an_entity_is_where_the_server_said() {
    let mut scene = with_monster();
    scene.world.set_smoothing(|_| None);
    assert_eq!(scene.move_entity(2, 0, 5.0, true), "ChangeVolatile:2 Moved:2");
    assert_eq!((position(&scene), &*scene.update()), ([5.0, 0.0, 0.0], ""));
}

#[test]
fn a_filter_is_chosen_by_type_and_replaced_by_entity() {
    let mut scene = with_monster();
    scene.world.set_smoothing(|info| hover(1.0).filter(|_| &*info.name == "Monster"));
    scene.move_entity(2, 0, 5.0, true);
    scene.update();
    assert_eq!(position(&scene), [5.0, 1.0, 0.0]);

    scene.world.entity(2).unwrap().set_filter(hover(2.0));
    scene.update();
    assert_eq!(position(&scene), [5.0, 2.0, 0.0], "it starts from the latest sample");

    scene.world.entity(2).unwrap().set_filter(None);
    scene.move_entity(2, 0, 6.0, true);
    scene.update();
    assert_eq!(position(&scene), [6.0, 0.0, 0.0]);
}

#[test]
fn the_terrain_gives_heights_that_the_server_leaves_out() {
    let mut scene = with_monster();
    scene.world.set_smoothing(|_| None);
    scene.world.set_terrain(|_, x, _| (x < 10.0).then_some(x / 2.0));
    for (x, height) in [(8.0, 4.0), (30.0, 4.0)] {
        let pose = Pose::at([x, ON_GROUND, 0.0]);
        scene.apply(Update::Move(Move::exact(EntityId(2), EntityId::NONE, pose, true)));
        assert_eq!(position(&scene), [x, height, 0.0]);
    }
}

#[test]
fn a_passenger_that_has_alighted_does_not_wait_for_a_vehicle_that_leaves() {
    let mut scene = Scene::with_player();
    scene.create(3, 0);
    scene.create(2, 3);
    for _ in 0..5 {
        scene.move_entity(2, 3, 1.0, true);
        scene.update();
    }
    scene.move_entity(2, 0, 9.0, true);
    assert_eq!(scene.world.entity(2).unwrap().vehicle(), Some(EntityId(3)), "its filter lags");
    scene.leave(3);
    assert!(scene.world.entity(2).unwrap().is_in_world());
    assert_eq!(position(&scene), [9.0, 0.0, 0.0]);
}
