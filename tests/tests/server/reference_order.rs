//! What our server sends, beside what the original sent in the recordings.

use bw_runtime::{Direction, EntityId, Pose, Vector2, Vector3};
use bw_server::testing::TestKit;

use crate::capture::{Captured, captured, from_kit, from_recording, join_captured};
use crate::lab::{Entities, KitExt, SECOND, item, kit, server, types};

/// From the lobby to a fight, and out.
fn our_session() -> Vec<Vec<Captured>> {
    let mut kit = TestKit::new(server::definitions(), arena::ArenaGame::default());
    let alice = kit.connect_with(Entities, "alice", "", (), Default::default());
    kit[alice].datagrams = Some(Vec::new());
    kit.run_until(|kit| kit[alice].world().player().is_some());
    kit[alice].world().player_as::<arena::Account>().unwrap().base().ping(7).unwrap();
    kit[alice].world().player_as::<arena::Account>().unwrap().base().enter_world("Alice").unwrap();
    kit.run_until(|kit| kit[alice].world().of::<arena::Monster>().count() == 4);
    for _ in 0..8 {
        let world = kit[alice].world();
        let Some(wolf) = world.of::<arena::Monster>().next() else { continue };
        world.player().unwrap().move_to(wolf.latest_sample().pose).unwrap();
        wolf.cell().strike(30).unwrap();
        world.player_as::<arena::Avatar>().unwrap().cell().say("ha").unwrap();
        kit.run_for(SECOND / 2);
    }
    assert!(kit[alice].has_heard("onDeath"));
    kit.stop();
    from_kit(&kit[alice])
}

#[test]
fn reference_sessions_take_the_same_steps() {
    let steps = |bundles: Vec<Vec<Captured>>| {
        let mut steps = Vec::new();
        let is_step = |name| !matches!(name, "tickSync" | "entityProperty");
        for Captured { name, .. } in bundles.concat() {
            if is_step(name) && (!steps.contains(&name) || name == "createBasePlayer") {
                steps.push(name);
            }
        }
        steps
    };
    let mut ours = steps(our_session());
    let mut theirs = steps(from_recording("world"));
    // The scenes differ, and with them the kinds of entity and of change.
    theirs.retain(|step| ours.contains(step));
    ours.retain(|step| theirs.contains(step));
    assert_eq!(ours, theirs);
    assert_eq!(ours.len(), 18, "{ours:?}");
}

#[test]
fn reference_ticks_have_the_same_order() {
    let phase = |message: &Captured| match message.name {
        "tickSync" => Some(0),
        "selectPlayerEntity" | "forcedPosition" | "createCellPlayer" => Some(1),
        "relativePosition" | "relativePositionReference" => Some(2),
        "enterAoI"
        | "createEntity"
        | "createEntityDetailed"
        | "leaveAoI"
        | "avatarUpdate"
        | "updateEntity" => Some(3),
        _ => None,
    };
    let is_in_order = |bundle: &[Captured]| bundle.iter().filter_map(phase).is_sorted();
    let theirs = ["world", "lod", "teleport", "volatile"].into_iter().flat_map(from_recording);
    for bundle in theirs {
        assert!(bundle.split(|it| it.name == "tickSync").all(is_in_order), "{bundle:?}");
    }
    let ours = our_session();
    assert_eq!(Vec::from_iter(ours[0].iter().map(|it| it.name)), ["reply"]);
    for bundle in &ours[1..] {
        assert!(bundle[0].name == "tickSync" && is_in_order(bundle), "{bundle:?}");
    }
}

/// The deeds are those of the script that made the recording `world`.
#[test]
fn reference_deeds_give_the_originals_bytes() {
    let stack = |kind, count, label, gems: &[u8]| types::Item {
        count,
        gems: gems.into(),
        ..item(kind, label)
    };
    let theirs = from_recording("world").concat();
    let mut kit = kit();
    let (alice, first) = join_captured(&mut kit, "alice");
    let (lab, world) = kit.server();
    let client = world.entity(first).unwrap().client().unwrap();
    let avatar = server::Avatar {
        name: "Åsa".into(),
        role: 2,
        title: "the Bold".into(),
        experience: 5_000_000_000,
        friends: vec!["Bram".into(), "Zoë".into()],
        bank_balance: 1200,
        inventory: vec![stack(10, 3, "bread", &[]), stack(20, 1, "ring", &[4, 5])],
        ..Default::default()
    };
    let pose =
        Pose { position: Vector3::new(10.0, 0.0, 20.0), direction: Direction::new(0.5, 0.0, 0.0) };
    let id: EntityId = world.create(avatar).give_client(client).place(lab.space, pose).id();
    world.destroy(first);
    kit.settle();

    use types::{Item, Quest, QuestGoal, Weapon};
    let mut avatar = kit.edit::<server::Avatar>(id);
    avatar
        .set_health(90)
        .set_coins(75)
        .set_experience(5_000_000_123)
        .set_name("Åsa the Bold".into());
    avatar.set_aim(Vector2::new(0.25, -0.5)).set_stance(3).set_faction(4);
    avatar.set_attributes(types::Attributes { strength: 11, agility: 12, luck: 0 });
    avatar.set_weapon(Some(Weapon { kind: 41, wear: 0.0 }));
    let goal = QuestGoal { place: Vector3::new(30.0, -1.0, 20.0), radius: 5.0 };
    avatar.set_quests(vec![Quest {
        title: "Find the ferry".into(),
        goal,
        rewards: vec![item(50, "ticket")],
        bonus: None,
    }]);
    avatar.edit_weapon(|weapon| weapon.some().unwrap().field(Weapon::WEAR).set(0.125));
    avatar.edit_inventory(|inventory| {
        inventory.at(0).unwrap().field(Item::COUNT).set(2);
        inventory.at(1).unwrap().field(Item::GEMS).at(1).unwrap().set(9);
        inventory.at(0).unwrap().set(item(12, "cheese"));
    });
    avatar.edit_quests(|quests| {
        let mut quest = quests.at(0).unwrap();
        quest.field(Quest::GOAL).field(QuestGoal::RADIUS).set(8.0);
        quest.field(Quest::BONUS).set(Some(Weapon { kind: 42, wear: 1.0 }));
        quest.field(Quest::REWARDS).at(0).unwrap().field(Item::LABEL).set("return ticket".into());
    });
    avatar.edit_inventory(|inventory| {
        inventory.push(stack(13, 5, "nail", &[]));
        inventory.splice(0..0, [stack(14, 1, "map", &[1])]);
        inventory.remove(1);
        inventory
            .splice(1..3, [item(15, "cup"), stack(16, 2, "spoon", &[]), stack(17, 3, "fork", &[])]);
        inventory.at(0).unwrap().field(Item::GEMS).splice(1..1, [2, 3]);
    });
    avatar.edit_quests(|quests| {
        let mut quest = quests.at(0).unwrap();
        quest.field(Quest::REWARDS).remove(0);
        quest.field(Quest::REWARDS).push(item(51, "medal"));
    });
    let attributes = avatar.set_weapon(None).props().attributes;
    avatar.own_client().on_level_up(2, &attributes);
    avatar.own_client().on_map_chunk(3, Vec::from_iter(0..16));
    avatar.own_client().on_chronicle("Day one.");
    avatar.own_client().glance_at(Vector3::new(1.0, 2.0, 3.0));
    kit.settle();
    let ours = captured(&kit, alice);

    // These start with an entity id, and with a space, a vehicle, a position and a scale.
    for (name, head) in [("createBasePlayer", 4), ("createCellPlayer", 24)] {
        let last = |all: &[Captured]| {
            all.iter().rfind(|it| it.name == name).unwrap().body[head..].to_vec()
        };
        assert_eq!(last(&ours), last(&theirs), "{name}");
    }
    let changes = |all: Vec<Captured>| {
        let rest = all.into_iter().skip_while(|it| it.name != "entityProperty");
        Vec::from_iter(rest.filter(|it| it.name.ends_with("Property") || it.name == "entityMethod"))
    };
    let ours = changes(ours);
    assert_eq!((ours.len(), &ours[..]), (27, &changes(theirs)[..27]));
}

/// The original client fails an assertion at a second `createCellPlayer` otherwise.
#[test]
fn a_player_that_the_server_moves_gets_its_control_back_before_it_loses_its_cell() {
    let mut kit = kit();
    let (seat, id) = join_captured(&mut kit, "alice");
    kit.edit::<server::Avatar>(id).control_by(None).move_to(Pose::at([1.0, 0.0, 0.0]));
    kit.run_for(SECOND);
    assert!(kit[seat].world().player().unwrap().is_volatile());
    kit.edit::<server::Avatar>(id).unplace();
    kit.run_for(SECOND);

    let captured = captured(&kit, seat);
    let reset = captured.iter().position(|it| it.name == "resetEntities").unwrap();
    let Captured { name, body, .. } = &captured[reset - 1];
    assert_eq!((*name, body[4]), ("controlEntity", 1));
}
