//! Client-only entities, and play with no server.

use bw_runtime::protocol::Update;
use bw_runtime::{EntityId, Motion, Pose, SendError, SpaceId, SpaceValue, World};
use bw_tests::arena::{Avatar, Campfire, Entities};
use bw_tests::scene::{Log, Scene};

use super::scripted::{Scripted, TICK, plain_config};

#[test]
fn an_offline_player_moves_and_cannot_call() {
    let mut world = World::new(Entities);
    let mut log = Log::default();
    world.play_offline(Avatar::default(), SpaceId(3), Pose::default(), &mut log);
    assert_eq!(log.take(), "Created:1 BecomePlayer:1 EnterAoi:1 EnterWorld:1 Entered:1");

    let player = world.player_as::<Avatar>().unwrap();
    assert_eq!(player.cell().say("anyone?"), Err(SendError::Offline));
    player.move_to(Pose::at([1.0, 2.0, 3.0])).unwrap();
    assert_eq!((player.space(), player.position()), (SpaceId(3), [1.0, 2.0, 3.0].into()));
    world.update(TICK, &mut log);
    assert_eq!(log.take(), "Moved:1");
}

#[test]
fn offline_space_data_is_applied_like_a_server_s() {
    let mut scene = Scene::with_player();
    let rain = Update::SpaceData { space: SpaceId(1), entry: 9, key: 300, value: b"rain" };
    assert_eq!(scene.apply(rain), "SpaceData");
    assert_eq!(scene.world.space_data().next().unwrap().value(), SpaceValue::User(b"rain"));
}

#[test]
fn a_client_only_entity_lives_from_spawn_to_despawn() {
    let mut scene = Scene::with_player();
    let id = scene.world.spawn(Campfire::default(), Pose::at([4.0, 0.0, 0.0]));
    assert_eq!(id, EntityId(0x7F00_0000));
    let events = |names: &[&str]| Vec::from_iter(names.iter().map(|it| format!("{it}:{id}")));
    let birth = events(&["Created", "ChangeControl", "EnterAoi", "EnterWorld", "Entered"]);
    assert_eq!(scene.update(), birth.join(" "));
    let fire = scene.world.get::<Campfire>(id).unwrap();
    assert_eq!((fire.props().radius, fire.position().x, fire.is_controlled()), (1.5, 4.0, true));

    scene.world.despawn(id);
    scene.world.despawn(EntityId(1));
    assert_eq!(scene.update(), events(&["LeaveWorld", "Left", "LeaveAoi", "Destroyed"]).join(" "));
    assert_eq!(scene.world.entities().count(), 1);
}

#[test]
fn it_rides_anything_and_carries_only_its_kind() {
    let mut scene = Scene::with_player();
    scene.create(2, 0);
    let riding = |vehicle| Motion { vehicle, pose: Pose::at([1.0, 0.0, 0.0]), on_ground: false };
    let fire = scene.world.spawn(Campfire::default(), riding(EntityId(2)));
    let spark = scene.world.spawn(Campfire::default(), riding(fire));
    scene.move_entity(2, 0, 10.0, false);
    assert_eq!(scene.world.entity(spark).unwrap().position().x, 12.0);
    assert_eq!(scene.world.player().unwrap().move_to(riding(fire)), Err(SendError::BadMove));

    scene.leave(2);
    assert!(!scene.world.entity(spark).unwrap().is_in_world());
}

#[test]
fn a_reset_takes_it_and_clearing_can_spare_it() {
    let mut scene = Scene::with_player();
    let id = scene.world.spawn(Campfire::default(), Pose::default());
    scene.create(2, 0);
    scene.world.clear_server_entities(&mut ());
    assert_eq!(Vec::from_iter(scene.world.entities().map(|it| it.id())), [id]);
    scene.apply(Update::Reset { keep_player: false });
    assert!(scene.world.entity(id).is_none());
}

#[test]
fn its_moves_are_never_sent() {
    let mut client = Scripted::online(plain_config());
    let id = client.session.world().spawn(Campfire::default(), Pose::default());
    client.tick();
    client.session.world().entity(id).unwrap().move_to(Pose::at([1.0, 0.0, 0.0])).unwrap();
    client.tick();
    assert_eq!(client.session.world().entity(id).unwrap().position().x, 1.0);
    assert_eq!(client.sent, []);
}
