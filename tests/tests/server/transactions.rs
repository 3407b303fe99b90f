//! Changes that happen whole or not at all.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bw_runtime::{EntityId, Pose};
use bw_server::{Memory, Storage, World};

use crate::rpg::server::{Hero, Wolf};
use crate::rpg::{Kit, KitExt, SECOND, accounts, generated, hero, note, start};

/// One of each kind of change.
fn change_everything(world: &mut World, [alice, bob, wolf]: [EntityId; 3]) {
    let cave = world.named_space("new cave");
    world.add_space_data(cave, 300, "dark");
    let mut hero_mut = world.get_mut::<Hero>(alice).unwrap();
    hero_mut.edit_mail(|it| it.push("one".into()));
    hero_mut.set_gold(3).set_name("Alicia".into()).set_mail(vec!["two".into()]);
    hero_mut.edit_mail(|it| it.push("three".into()));
    hero_mut.all_clients().on_chat("deal");
    hero_mut.join_group("traders").save();
    hero_mut.after(SECOND / 2, |this| note(this.world, "timer"));
    let mut hero_mut = world.get_mut::<Hero>(bob).unwrap();
    hero_mut.set_gold(17).set_name("alice".into()).edit_mail(|it| it.push("four".into()));
    hero_mut.place(cave, Pose::default()).teleport(Pose::at([5.0, 0.0, 0.0]));
    world.get_mut::<Wolf>(wolf).unwrap().all_clients().howl(1);
    world.destroy(wolf);
    assert!(world.entity(wolf).is_none() && world.of::<Wolf>().count() == 0);
    world.delete_save(None, "old").unwrap();
    world.load(None, "new", hero("Old", 1)).unwrap();
    world.in_background(|| "work", note);
    world.ban("carol", 60 * SECOND, "");
}

fn prepare(memory: &Memory) -> (Kit, [bw_server::testing::Seat; 2], [EntityId; 3]) {
    let mut kit = start(memory.clone());
    let [(first, alice), (second, bob)] = ["alice", "bob"].map(|name| kit.enter(name));
    let wolf = kit.spawn(Wolf::default(), 1.0);
    kit.world_mut().load(None, "old", hero("Old", 9)).unwrap();
    kit.run_for(61 * SECOND);
    for seat in [first, second] {
        kit[seat].log.clear();
    }
    (kit, [first, second], [alice, bob, wolf])
}

fn stored(memory: &Memory) -> Vec<bw_server::Save> {
    ["", "alice", "bob"].iter().flat_map(|it| memory.clone().load(it).unwrap()).collect()
}

fn snapshot(world: &World) -> String {
    let entities = world.entities().map(|it| (it, it.space(), it.pose(), it.props::<Hero>()));
    let saves = Vec::from_iter(world.saves(None));
    format!("{:?} {saves:?} {}", Vec::from_iter(entities), world.group("traders").count())
}

#[test]
fn an_error_or_a_panic_leaves_no_trace_in_memory_on_clients_or_on_disk() {
    for panics in [false, true] {
        let memory = accounts();
        let (mut kit, seats, ids) = prepare(&memory);
        let before = (snapshot(kit.world()), stored(&memory));
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            kit.world_mut().transaction(|world| {
                change_everything(world, ids);
                world.get_mut::<Hero>(ids[0]).unwrap().edit_mail(|mail| {
                    mail.push("half".into());
                    assert!(!panics, "the trade was told to");
                });
                Err::<(), _>("no deal")
            })
        }));
        assert_eq!(outcome.ok(), (!panics).then_some(Err("no deal")));
        kit.run_for(61 * SECOND);
        assert_eq!((snapshot(kit.world()), stored(&memory)), before);
        assert!(seats.iter().all(|&seat| kit[seat].log.is_empty()));
        assert!(kit.notes().is_empty());

        let mut bob = kit.hero_mut(ids[1]);
        assert!(["alice", "Old"].iter().all(|&name| bob.try_set_name(name.into()).is_err()));
        assert!(bob.try_set_name("Alicia".into()).is_ok());
        kit.enter("carol");
    }
}

#[test]
fn a_commit_is_the_same_as_the_plain_changes_and_is_saved_at_once() {
    let outcomes = [false, true].map(|is_transaction| {
        let memory = accounts();
        let (mut kit, seats, ids) = prepare(&memory);
        if is_transaction {
            let change = |world: &mut World| {
                change_everything(world, ids);
                Ok::<_, ()>(())
            };
            kit.world_mut().transaction(change).unwrap();
            kit.run_for(SECOND / 5);
            let mut after_crash = start(memory.clone());
            let gold = ["alice", "bob"].map(|name| {
                let (_, id) = after_crash.enter(name);
                after_crash.hero(id).gold
            });
            assert_eq!(gold, [3, 17]);
            assert!(after_crash.world().saves(None).map(|it| &it.name).eq(["new"]));
        } else {
            change_everything(kit.world_mut(), ids);
        }
        kit.run_for(61 * SECOND);
        assert!(kit[seats[0]].has_heard("deal") && kit[seats[0]].has_heard("howl(1)"));
        let seen =
            seats.map(|it| kit[it].world().player_as::<generated::Hero>().unwrap().props().clone());
        (snapshot(kit.world()), seen, kit.notes())
    });
    assert_eq!(outcomes[0], outcomes[1]);
    assert_eq!(outcomes[1].1[0].mail, ["two", "three"]);
    assert_eq!(outcomes[1].2, ["work", "timer"]);
}

#[test]
fn an_inner_transaction_can_fail_alone_and_falls_with_the_outer() {
    let (mut kit, [seat, _], [alice, ..]) = prepare(&accounts());
    let write = |world: &mut World, letter: &str, is_kept: bool| {
        world.transaction(|world| {
            world.get_mut::<Hero>(alice).unwrap().edit_mail(|it| it.push(letter.into()));
            is_kept.then_some(()).ok_or(())
        })
    };
    for (letters, is_kept) in [(["a", "b", "c"], true), (["d", "e", "f"], false)] {
        let outcome = kit.world_mut().transaction(|world| {
            write(world, letters[0], true)?;
            write(world, letters[1], false).unwrap_err();
            write(world, letters[2], true)?;
            is_kept.then_some(()).ok_or(())
        });
        assert_eq!(outcome.is_ok(), is_kept);
    }
    kit.run_for(SECOND);
    assert_eq!(kit.hero(alice).mail, ["a", "c"]);
    assert_eq!(kit[seat].world().player_as::<generated::Hero>().unwrap().props().mail, ["a", "c"]);
}
