//! What stays bounded, and what still gets done, when a client or the game overdoes something.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bw_runtime::stream::Encode;
use bw_runtime::support::MAX_LENGTH;
use bw_server::{Config, Departure, Limits};

use crate::lab::{KitExt, SECOND, item, kit, kit_with, server};

#[test]
fn a_property_cannot_grow_beyond_what_can_be_sent_and_saved() {
    let mut kit = kit();
    let id = kit.spawn(server::Monster::default(), 0.0);
    let half = || item(1, &"x".repeat(MAX_LENGTH / 2));
    let mut is_refused = |change: &dyn Fn(&mut server::monster::Mut<'_>)| {
        let world = kit.server().1;
        let size = |it: &server::Monster| it.loot.encoded_len();
        let before = size(world.get(id).unwrap());
        let mut wolf = world.get_mut::<server::Monster>(id).unwrap();
        let is_refused = catch_unwind(AssertUnwindSafe(|| change(&mut wolf))).is_err();
        assert!(!is_refused || size(wolf.props()) == before);
        is_refused
    };
    assert!(!is_refused(&|it| {
        it.set_loot(vec![half(), item(2, "")]);
    }));
    assert!(is_refused(&|it| it.edit_loot(|it| it.push(half()))));
    assert!(is_refused(&|it| {
        it.edit_loot(|it| it.at(1).unwrap().set(half()));
    }));
    assert!(!is_refused(&|it| {
        it.edit_loot(|it| it.splice(0..1, [half()]));
    }));
    assert!(!is_refused(&|it| {
        it.edit_loot(|it| it.remove(0));
    }));
    assert!(!is_refused(&|it| it.edit_loot(|it| it.push(half()))));
    assert!(is_refused(&|it| it.edit_loot(|it| it.push(half()))));

    let hoarder = server::Monster { loot: vec![half(), half()], ..Default::default() };
    assert!(catch_unwind(AssertUnwindSafe(|| kit.spawn(hoarder, 0.0))).is_err());
    assert_eq!(kit.world().entities().count(), 1);
}

#[test]
fn a_client_pays_for_what_its_calls_send_to_others() {
    for (listeners, departures) in [(1, vec![]), (9, vec![("mallory".into(), Departure::Flooding)])]
    {
        let limits = Limits { caused_bytes_per_second: 20_000, ..Limits::default() };
        let mut kit = kit_with(Config { limits, ..Config::local() });
        let (mallory, _) = kit.join("mallory");
        for number in 0..listeners {
            kit.join(&format!("listener{number}"));
        }
        kit.settle();
        let player = kit[mallory].world().player_as::<arena::Avatar>().unwrap();
        for _ in 0..10 {
            player.cell().say(&"x".repeat(3000)).unwrap();
        }
        kit.settle();
        assert_eq!(kit.game().departures, departures);
        assert_eq!(kit.game().calls.len(), if listeners == 1 { 10 } else { 5 });
    }
}

#[test]
fn a_watcher_that_is_too_far_behind_gets_the_entity_afresh() {
    let limits = Limits { max_backlog: 100_000, ..Limits::default() };
    let mut kit = kit_with(Config { limits, ..Config::local() });
    let (slow, _) = kit.join("slow");
    let (bob, _) = kit.join("bob");
    let wolf = kit.spawn(server::Monster::default(), 0.0);
    kit.settle();
    kit[slow].is_frozen = true;
    for scar in 0..100 {
        let mut wolf = kit.edit::<server::Monster>(wolf);
        wolf.edit_scars(|it| it.push(scar));
        wolf.other_clients().howl("o".repeat(10_000));
        kit.run_for(SECOND / 10);
    }
    kit[slow].is_frozen = false;
    kit.run_for(5 * SECOND);
    let count = |seat: bw_server::testing::Seat, text| {
        kit[seat].log.iter().filter(|it| it.contains(text)).count()
    };
    assert_eq!((count(bob, "howl"), count(bob, "left")), (100, 0));
    assert!(count(slow, "howl") < 50 && count(slow, "Monster 3 left") == 1);
    let seen = kit[slow].world().get::<arena::Monster>(wolf).unwrap();
    assert_eq!(seen.props().scars, Vec::from_iter(0..100));
}

#[test]
fn requests_that_cross_with_a_hand_over_are_no_flood() {
    let mut kit = kit();
    let (alice, id) = kit.join("alice");
    kit[alice].is_frozen = true;
    for _ in 0..1500 {
        kit.spawn(server::Monster::default(), 0.0);
    }
    kit.run_for(2 * SECOND);
    let world = kit.server().1;
    let client = world.entity(id).unwrap().client().unwrap();
    world.create(server::Account::default()).give_client(client);
    kit[alice].is_frozen = false;
    kit.settle();
    assert_eq!(kit.game().departures, []);
    assert!(kit[alice].world().player_as::<arena::Account>().is_some());
}
