//! Holding an entity out of the world. The order of events is in `reference::entity_model`.

use bw_runtime::EntityId;
use bw_tests::arena::Monster;
use bw_tests::scene::Scene;

fn with_blocked_monster() -> Scene {
    let mut scene = Scene::with_player();
    scene.log.blocks.insert(EntityId(2));
    assert_eq!(scene.create(2, 0), "Created:2 EnterAoi:2");
    scene
}

#[test]
fn a_blocked_entity_is_kept_up_to_date_in_silence() {
    let mut scene = with_blocked_monster();
    assert_eq!(
        [scene.set_health(2, 7), scene.call(2), scene.move_entity(2, 0, 5.0, false)],
        ["", "", ""]
    );
    assert_eq!(scene.world.of::<Monster>().count(), 0);

    scene.log.blockers.clear();
    assert_eq!(scene.update(), "EnterWorld:2 Entered:2");
    let monster = scene.world.of::<Monster>().next().unwrap();
    assert_eq!((monster.props().health, monster.position().x), (7, 5.0));
}

#[test]
fn it_enters_when_the_last_copy_is_dropped_on_any_thread() {
    let mut scene = with_blocked_monster();
    let copy = scene.log.blockers[&EntityId(2)].clone();
    scene.log.blockers.clear();
    assert_eq!(scene.update(), "");
    std::thread::spawn(|| drop(copy)).join().unwrap();
    assert_eq!(scene.update(), "EnterWorld:2 Entered:2");
}

#[test]
fn a_blocker_does_not_outlive_its_entry() {
    let mut scene = with_blocked_monster();
    assert_eq!(scene.leave(2), "LeaveAoi:2 Destroyed:2");
    scene.log.blocks.clear();
    assert_eq!(scene.create(2, 0), "Created:2 EnterAoi:2 EnterWorld:2 Entered:2");
}

#[test]
fn blocking_at_another_time_does_nothing() {
    let mut scene = Scene::with_player();
    scene.create(2, 0);
    let _late = scene.world.entity(2).unwrap().block_entry();
    assert_eq!([scene.update(), scene.call(2)], ["", "Call:2"]);
}
