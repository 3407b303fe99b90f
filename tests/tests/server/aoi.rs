//! Who sees whom, and where.

use bw_runtime::{EntityId, Motion, Pose, Vector3};
use bw_server::testing::TestKit;
use bw_server::{Config, Departure};

use crate::lab::{Entities, KitExt, SECOND, kit, kit_with, server};

#[test]
fn those_nearby_see_a_player_arrive_move_and_leave() {
    let mut kit = kit();
    let (alice, _) = kit.join("alice");
    let (bob, bob_id) = kit.join("bob");
    kit.run_until(|kit| kit.sees(alice, bob_id));
    assert_eq!(kit[alice].world().get::<arena::Avatar>(bob_id).unwrap().props().name, "bob");

    let goal = Vector3::new(30.0, 2.0, -40.0);
    kit[bob].world().player().unwrap().move_to(Pose::at(goal)).unwrap();
    kit.run_for(3 * SECOND);
    assert_eq!(kit.world().entity(bob_id).unwrap().position(), goal);
    assert!(kit[alice].world().entity(bob_id).unwrap().position().distance(goal) < 0.3);

    kit[bob].session.log_off();
    kit.settle();
    assert!(!kit.sees(alice, bob_id) && kit.world().entity(bob_id).is_none());
    assert_eq!(kit.game().departures, [("bob".into(), Departure::LoggedOff)]);
}

#[test]
fn a_silent_client_leaves_at_the_time_out() {
    let mut kit = kit();
    let (alice, _) = kit.join("alice");
    let (bob, bob_id) = kit.join("bob");
    kit[bob].is_frozen = true;
    kit.run_for(29 * SECOND);
    assert!(kit.sees(alice, bob_id));
    kit.run_for(2 * SECOND);
    assert!(!kit.sees(alice, bob_id));
    assert_eq!(kit.game().departures, [("bob".into(), Departure::TimedOut)]);
    assert_eq!(kit.stats().dropped, 1);
}

#[test]
fn the_edge_of_the_view_has_hysteresis() {
    let mut kit = kit();
    let (alice, _) = kit.join("alice");
    let wolf = kit.spawn(server::Monster::default(), 502.0);
    for (x, is_seen) in [
        (502.0, false),
        (499.0, true),
        (504.0, true),
        (506.0, false),
        (502.0, false),
        (-499.0, true),
    ] {
        kit.put(wolf, x);
        kit.settle();
        assert_eq!(kit.sees(alice, wolf), is_seen, "at {x}");
    }
}

#[test]
fn one_that_enters_is_noticed_as_another_goes_beyond_the_edge() {
    let mut kit = kit();
    let (alice, _) = kit.join("alice");
    let (bob, _) = kit.join("bob");
    for beyond in [503.0, 600.0] {
        let [going, coming] = [499.0, -600.0].map(|x| kit.spawn(server::Monster::default(), x));
        kit.settle();
        kit.put(going, beyond);
        kit.put(coming, -499.0);
        kit.settle();
        for seat in [alice, bob] {
            assert_eq!([going, coming].map(|id| kit.sees(seat, id)), [beyond < 505.0, true]);
        }
    }
}

#[test]
fn one_whose_distance_rounds_to_the_radius_hides_no_newcomer() {
    let mut kit = kit();
    let (alice, alice_id) = kit.join("alice");
    kit.put(alice_id, 500.0);
    let at_the_edge = kit.spawn(server::Monster::default(), 10.0);
    kit.settle();
    kit.put(at_the_edge, -1e-5);
    kit.settle();
    let newcomer = kit.spawn(server::Monster::default(), 500.0);
    kit.settle();
    assert!(kit.sees(alice, newcomer));
}

#[test]
fn an_appeal_radius_is_seen_from_further_and_a_server_type_never() {
    let mut kit = kit();
    let (alice, _) = kit.join("alice");
    let [near, far] = [690.0, 710.0].map(|x| kit.spawn(server::Signpost::default(), x));
    let hidden = kit.spawn(server::Arena::default(), 1.0);
    kit.settle();
    assert_eq!([near, far, hidden].map(|id| kit.sees(alice, id)), [true, false, false]);
}

#[test]
fn spaces_are_apart_and_a_player_can_cross() {
    let mut kit = kit();
    let (alice, alice_id) = kit.join("alice");
    let (bob, _) = kit.join("bob");
    let world = kit.server().1;
    let cave = world.create_space();
    world.add_space_data(cave, 300, "dark");
    let bat = world.create(server::Monster::default()).place(cave, Pose::default()).id();
    kit.settle();
    assert!(!kit.sees(alice, bat) && kit.sees(bob, alice_id));

    kit.edit::<server::Avatar>(alice_id).place(cave, Pose::at([1.0, 0.0, 1.0]));
    kit.settle();
    let world = kit[alice].world();
    assert_eq!(Vec::from_iter(world.entities().map(|it| it.id())), [alice_id, bat]);
    assert_eq!((world.space(), &*world.space_data().next().unwrap().bytes), (cave, &b"dark"[..]));
    assert!(!kit.sees(bob, alice_id) && kit[bob].world().space_data().next().is_none());

    kit.server().1.destroy_space(cave);
    kit.settle();
    assert_eq!(kit[alice].world().entities().count(), 0);
    assert_eq!(kit[alice].world().player().unwrap().id(), alice_id);
    assert!(kit.world().entity(bat).is_none());
}

#[test]
fn a_client_goes_from_account_to_avatar_and_back() {
    let mut kit = TestKit::new(server::definitions(), arena::ArenaGame::default());
    let alice = kit.connect(Entities, "alice");
    for _ in 0..2 {
        kit[alice]
            .world()
            .player_as::<arena::Account>()
            .unwrap()
            .base()
            .enter_world("Alice")
            .unwrap();
        kit.run_until(|kit| kit[alice].world().of::<arena::Monster>().count() == 4);
        kit[alice].world().player_as::<arena::Avatar>().unwrap().base().return_to_lobby().unwrap();
        kit.run_until(|kit| kit[alice].world().player_as::<arena::Account>().is_some());
        assert_eq!(kit[alice].world().entities().count(), 0);
        assert_eq!(kit.world().of::<server::Avatar>().count(), 0);
    }
    kit[alice].session.log_off();
    kit.run_for(SECOND);
    assert_eq!(kit.world().of::<server::Account>().count(), 0);
}

#[test]
fn a_passenger_goes_with_its_vehicle() {
    let mut kit = kit();
    let (alice, alice_id) = kit.join("alice");
    let (bob, _) = kit.join("bob");
    let ferry = kit.spawn(server::Ferry::default(), 10.0);
    kit.settle();
    let aboard = Motion { pose: Pose::at([1.0, 0.0, 0.0]), vehicle: ferry, on_ground: false };
    kit[alice].world().player().unwrap().move_to(aboard).unwrap();
    kit.settle();
    kit.put(ferry, 40.0);
    kit.run_for(3 * SECOND);
    let seen = kit[bob].world().entity(alice_id).unwrap();
    assert_eq!((seen.vehicle(), seen.position().x.round()), (Some(ferry), 41.0));

    kit.server().1.destroy(ferry);
    kit.run_for(3 * SECOND);
    for seat in [alice, bob] {
        let seen = kit[seat].world().entity(alice_id).unwrap();
        assert_eq!(
            (seen.vehicle(), seen.position().x.round(), seen.is_in_world()),
            (None, 41.0, true)
        );
    }
}

#[test]
fn more_entities_than_aliases_all_move() {
    let mut kit = kit_with(Config { bandwidth: 1_000_000, ..Config::local() });
    let (alice, _) = kit.join("alice");
    let wolves = Vec::from_iter((0..300).map(|_| kit.spawn(server::Monster::default(), 0.0)));
    kit.run_for(2 * SECOND);
    for (x, &wolf) in wolves.iter().enumerate() {
        kit.put(wolf, x as f32);
    }
    kit.run_for(3 * SECOND);
    for (x, &wolf) in wolves.iter().enumerate() {
        assert!(
            (kit[alice].world().entity(wolf).unwrap().position().x - x as f32).abs() < 1.5,
            "{x}"
        );
    }
}

#[test]
fn a_short_budget_goes_to_the_nearest_and_starves_nobody() {
    let config = Config { bandwidth: 20_000, ..Config::local() };
    let mut kit = TestKit::with(
        config,
        bw_server::Memory::default(),
        server::definitions(),
        crate::lab::Lab::default(),
    )
    .unwrap();
    let alice = kit.connect_with(Entities, "alice", "", MoveCounter::default(), Default::default());
    let (lab, world) = kit.server();
    let wolf = |at: u16| {
        world
            .create(server::Monster::default())
            .place(lab.space, Pose::at([f32::from(at) * 4.0, 0.0, 0.0]))
            .id()
    };
    let wolves = Vec::from_iter((0..120).map(wolf));
    kit.run_until(|kit| kit[alice].world().of::<arena::Monster>().count() == 120);

    kit[alice].handler.0.clear();
    let before = kit[alice].session.stats();
    kit.run_for(20 * SECOND);
    let after = kit[alice].session.stats();
    let counts = Vec::from_iter(
        wolves.iter().map(|id| kit[alice].handler.0.iter().filter(|it| *it == id).count()),
    );
    assert!(counts[0] >= 195 && counts[10] > 2 * counts[119] && counts[119] >= 10, "{counts:?}");
    // A packet's own header, footers and padding are beyond the budget, as in the original.
    let bits = (after.bytes_received - before.bytes_received) * 8 / 20;
    assert!((17_000..=21_000).contains(&bits), "{bits} bits a second");
}

#[derive(Default)]
struct MoveCounter(Vec<EntityId>);

impl bw_runtime::Handler<Entities> for MoveCounter {
    fn handle(
        &mut self,
        _: &bw_runtime::World<Entities>,
        id: EntityId,
        event: &bw_runtime::Event<'_, Entities>,
    ) {
        if matches!(event, bw_runtime::Event::ServerMove(_)) {
            self.0.push(id);
        }
    }
}

#[test]
fn a_client_whose_player_is_destroyed_gets_no_second_one_on_top() {
    let mut kit = kit();
    let (alice, id) = kit.join("alice");
    let world = kit.server().1;
    let client = world.entity(id).unwrap().client().unwrap();
    world.destroy(id);
    world.create(server::Account::default()).give_client(client);
    kit.settle();
    assert_eq!(kit[alice].log.last().unwrap(), "logged off: the server ended the session");
    assert_eq!(kit.world().entities().count(), 0);
}

#[test]
fn long_events_of_a_few_entities_wait_for_the_bandwidth_and_all_arrive() {
    let mut kit = kit();
    let (alice, _) = kit.join("alice");
    let wolves = Vec::from_iter((0..12).map(|x| kit.spawn(server::Monster::default(), x as f32)));
    kit.settle();
    let name = "x".repeat(1000);
    for &wolf in &wolves {
        kit.edit::<server::Monster>(wolf).set_name(name.clone());
    }
    // A tick's share is 1,250 bytes, and the entity that crosses it is finished.
    for _ in 0..15 {
        let before = kit[alice].session.stats().bytes_received;
        kit.run_for(SECOND / 10);
        let bytes = kit[alice].session.stats().bytes_received - before;
        assert!(bytes < 2500, "{bytes}");
    }
    let renamed = kit[alice].world().of::<arena::Monster>().filter(|it| it.props().name == name);
    assert_eq!(renamed.count(), 12);
}
