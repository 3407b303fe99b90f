//! Who is told of properties and calls, and in what form.

use bw_runtime::Vector3;
use bw_runtime::stream::Encode;

use crate::capture::{captured, join_captured};
use crate::lab::{KitExt, item, kit, server, types};

#[test]
fn generated_tables_equal_those_made_at_run_time() {
    assert_eq!(server::definitions(), bw_server::dynamic::definitions(&bw_tests::dynamic_arena()));
}

#[test]
fn private_properties_are_in_no_byte_that_another_client_gets() {
    let mut kit = kit();
    let (early, _) = join_captured(&mut kit, "early");
    let (owner, id) = join_captured(&mut kit, "owner");
    kit.settle();
    let mut avatar = kit.edit::<server::Avatar>(id);
    avatar
        .set_experience(0x1122_3344_5566_7788)
        .set_coins(0x7C6D_5E4F)
        .set_title("PUBLIC-TITLE".into());
    avatar.set_attributes(types::Attributes { strength: 0xA1, agility: 0xB2, luck: 0x4DC3 });
    avatar.edit_inventory(|inventory| inventory.push(item(1, "OWN-ITEM")));
    avatar
        .set_last_attacker(0x5A4B_3C2D)
        .set_bank_balance(0x6B5C_4D3E)
        .set_friends(vec!["BASE-FRIEND".into()]);
    avatar.own_client().on_chronicle("OWN-CALL");
    let wolf =
        kit.spawn(server::Monster { loot: vec![item(2, "CELL-LOOT")], ..Default::default() }, 1.0);
    let (late, _) = join_captured(&mut kit, "late");
    kit.settle();
    assert!(kit.sees(late, id) && kit.sees(late, wolf));

    let number = |value: u32| value.to_bytes().unwrap();
    let own = [
        0x1122_3344_5566_7788u64.to_bytes().unwrap(),
        number(0x7C6D_5E4F),
        number(0x4DC3_B2A1),
        b"OWN-ITEM".into(),
        b"OWN-CALL".into(),
    ];
    // A base property goes to its own client only when the player is created.
    let never =
        [number(0x5A4B_3C2D), number(0x6B5C_4D3E), b"BASE-FRIEND".into(), b"CELL-LOOT".into()];
    for seat in [owner, early, late] {
        let bytes = Vec::from_iter(captured(&kit, seat).into_iter().flat_map(|it| it.body));
        let holds = |secret: &[u8]| bytes.windows(secret.len()).any(|it| it == secret);
        for secret in &own {
            assert_eq!(holds(secret), seat == owner, "{secret:02x?}");
        }
        for secret in &never {
            assert!(!holds(secret), "{secret:02x?}");
        }
        assert_eq!(holds(b"PUBLIC-TITLE"), seat != owner);
    }
}

#[test]
fn each_mailbox_reaches_its_audience() {
    let mut kit = kit();
    let [(alice, id), (bob, bob_id), (carol, carol_id)] =
        ["alice", "bob", "carol"].map(|name| kit.join(name));
    kit.put(carol_id, 31.0);
    kit.settle();
    let bob_client = kit.world().entity(bob_id).unwrap().client().unwrap();
    let mut avatar = kit.edit::<server::Avatar>(id);
    avatar.own_client().on_chronicle("own");
    avatar.other_clients().on_chronicle("others");
    avatar.all_clients().on_chronicle("all");
    avatar.client(bob_client).on_chronicle("one");
    avatar.all_clients().glance_at(Vector3::ZERO);
    kit.settle();
    let got = |seat| {
        ["\"own\"", "\"others\"", "\"all\"", "\"one\"", "glanceAt"]
            .map(|text| kit[seat].has_heard(text))
    };
    assert_eq!(got(alice), [true, false, true, false, true]);
    assert_eq!(got(bob), [false, true, true, true, true]);
    assert_eq!(got(carol), [false, true, true, false, false], "beyond the method's DetailDistance");
}

#[test]
fn an_edit_sends_only_the_parts_that_changed() {
    let mut kit = kit();
    let (alice, id) = join_captured(&mut kit, "alice");
    let quest = types::Quest {
        title: "x".repeat(500),
        bonus: Some(types::Weapon::default()),
        ..Default::default()
    };
    kit.edit::<server::Avatar>(id).set_quests(vec![quest; 3]);
    kit.settle();
    let before = captured(&kit, alice).len();
    kit.edit::<server::Avatar>(id).edit_quests(|quests| {
        let mut second = quests.at(1).unwrap();
        second.field(types::Quest::REWARDS).splice(0..0, [item(5, "a"), item(6, "b")]);
        second.field(types::Quest::REWARDS).at(1).unwrap().field(types::Item::GEMS).push(9);
        second.field(types::Quest::BONUS).some().unwrap().field(types::Weapon::WEAR).set(0.5);
        quests.at(2).unwrap().field(types::Quest::BONUS).set(None);
        quests.remove(0);
    });
    kit.settle();

    let quests = &kit.world().get::<server::Avatar>(id).unwrap().quests;
    assert_eq!(
        (quests.len(), &quests[0].rewards[1].gems[..], quests[0].bonus.unwrap().wear),
        (2, &[9][..], 0.5)
    );
    assert_eq!(&kit[alice].world().player_as::<arena::Avatar>().unwrap().props().quests, quests);
    let changes = Vec::from_iter(
        captured(&kit, alice)
            .split_off(before)
            .into_iter()
            .filter(|it| it.name.contains("Property")),
    );
    assert_eq!(Vec::from_iter(changes.iter().map(|it| it.id)), [57, 57, 56, 56, 57]);
    assert!(changes.iter().all(|it| it.body.len() < 20));
}

#[test]
fn only_the_latest_of_such_changes_is_sent() {
    let mut kit = kit();
    let (alice, _) = kit.join("alice");
    let wolf = kit.spawn(server::Monster::default(), 1.0);
    kit.settle();
    kit[alice].log.clear();
    for value in 1..=3 {
        kit.edit::<server::Monster>(wolf).set_health(value.into()).set_stance(value);
    }
    kit.settle();
    assert_eq!(
        kit[alice].log,
        [
            "Monster 2 stance = 1",
            "Monster 2 stance = 2",
            "Monster 2 health = 3",
            "Monster 2 stance = 3"
        ]
    );
}

#[test]
fn detail_comes_with_nearness_and_goes_with_hysteresis() {
    let mut kit = kit();
    let (alice, _) = kit.join("alice");
    let wolf = kit.spawn(server::Monster::default(), 200.0);
    // The levels end at 150, 60 and 20 metres. The last holds for another 4.
    let walk = [
        (200.0, [0, 100, 0]),
        (100.0, [2, 100, 0]),
        (50.0, [3, 3, 0]),
        (22.0, [4, 4, 0]),
        (10.0, [5, 5, 5]),
        (23.0, [6, 6, 6]),
        (25.0, [7, 7, 6]),
        (19.0, [8, 8, 8]),
    ];
    for (value, (x, expected)) in (1u8..).zip(walk) {
        kit.put(wolf, x);
        kit.settle();
        kit.edit::<server::Monster>(wolf)
            .set_enraged(value)
            .set_health(value.into())
            .set_war_paint([value; 3]);
        kit.settle();
        let seen = kit[alice].world().get::<arena::Monster>(wolf).unwrap().props();
        assert_eq!([seen.enraged, seen.health as u8, seen.war_paint[0]], expected, "at {x}");
    }
}

#[test]
fn a_client_with_a_cache_gets_only_what_it_has_missed() {
    let mut kit = kit();
    let (alice, _) = join_captured(&mut kit, "alice");
    kit[alice].session.world_mut().set_entity_cache(10);
    let wolf = kit.spawn(server::Monster { name: "x".repeat(100), ..Default::default() }, 1.0);
    for (x, stance) in [(1.0, 1), (900.0, 2), (1.0, 2)] {
        kit.put(wolf, x);
        kit.settle();
        kit.edit::<server::Monster>(wolf).set_stance(stance);
        kit.settle();
    }
    let seen = kit[alice].world().get::<arena::Monster>(wolf).unwrap().props();
    assert_eq!((seen.name.len(), seen.stance), (100, 2));
    let sizes = captured(&kit, alice)
        .into_iter()
        .filter(|it| it.name == "createEntity")
        .map(|it| it.body.len() > 100);
    assert_eq!(Vec::from_iter(sizes), [true, false]);
}

#[test]
fn members_beyond_the_message_ids_and_long_values_arrive() {
    let mut kit = kit();
    let (alice, _) = kit.join("alice");
    let id = kit.spawn(server::Sampler::default(), 1.0);
    kit.settle();
    let mut sampler = kit.edit::<server::Sampler>(id);
    sampler
        .set_value_unicode("é".repeat(70_000))
        .set_value_tuple(vec![1.5])
        .set_value_optional_dict_array(vec![None]);
    sampler.edit_value_grid(|grid| grid.push(vec![1, 2]));
    sampler.all_clients().on_echo_mixed(1, "text", Vector3::ZERO, None, -5);
    kit.run_until(|kit| kit[alice].has_heard("onEchoMixed(1, \"text\""));
    let seen = kit[alice].world().get::<arena::Sampler>(id).unwrap().props();
    assert_eq!((seen.value_unicode.len(), &seen.value_tuple[..]), (140_000, &[1.5][..]));
    assert_eq!(
        (&seen.value_optional_dict_array[..], &seen.value_grid[..]),
        (&[None][..], &[vec![1, 2]][..])
    );
}
