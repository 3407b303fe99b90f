//! Saves whose owners are away: unique values, look-ups, changes, deletion and places.

use std::sync::{Arc, Mutex};

use bw_runtime::{Direction, Pose, Vector3};
use bw_server::{
    Authenticator, Credentials, Database, GameError, Memory, Query, Refusal, Save, SaveError,
    Storage, World,
};

use crate::rpg::server::Hero;
use crate::rpg::{Kit, KitExt, SECOND, accounts, hero, note, start};

/// Runs a test on both storages. Each call of its argument starts a server on the same saves.
fn on_each_storage(test: impl Fn(&dyn Fn() -> Kit)) {
    let memory = accounts();
    test(&|| start(memory.clone()));
    let folder = tempfile::tempdir().unwrap();
    Database::open(&folder).unwrap().add_accounts(["alice", "bob", "carol"], "pw").unwrap();
    test(&|| start(Database::open(&folder).unwrap()));
}

fn store(world: &mut World, save: &str, hero: Hero) -> Result<(), SaveError> {
    let id = world.load(None, save, hero)?.id();
    world.destroy(id);
    Ok(())
}

fn ask(kit: &mut Kit, query: Query) -> String {
    kit.world_mut().query::<Hero>(query, |world, found| {
        let names = found.map(|all| Vec::from_iter(all.into_iter().map(|it| it.props.name)));
        note(world, names.map_or_else(|error| error.to_string(), |names| names.join(" ")));
    });
    kit.run_for(SECOND / 5);
    kit.notes().concat()
}

fn mail(world: &mut World, to: &str, letter: &'static str) {
    world.find::<Hero>(to, move |world, found| {
        let sent =
            found.and_then(|it| it.edit(world, |it| it.edit_mail(|it| it.push(letter.into()))));
        note(world, format!("{sent:?}"));
    });
}

#[test]
fn a_unique_value_has_one_holder_whether_loaded_stored_or_a_guest() {
    on_each_storage(|start| {
        let taken = Err(SaveError::Duplicate("Hero.name".into()));
        let mut kit = start();
        let (_, alice) = kit.enter("alice");
        let (guest, _) = kit.enter("visitor");
        let world = kit.world_mut();
        assert_eq!(store(world, "a", hero("Ann", 1)), Ok(()));
        for name in ["Ann", "alice", "visitor"] {
            assert_eq!(store(world, "b", hero(name, 1)), taken, "{name}");
        }
        for save in ["no name", "no name either"] {
            assert_eq!(store(world, save, hero("", 1)), Ok(()));
        }
        assert_eq!(kit.hero_mut(alice).try_set_name("Ann".into()).map(drop), taken);
        assert_eq!(kit.hero(alice).name, "alice");
        kit.hero_mut(alice).set_name("Alicia".into());
        kit.leave(guest);
        assert_eq!(store(kit.world_mut(), "c", hero("alice", 1)), Ok(()));
        assert_eq!(store(kit.world_mut(), "d", hero("visitor", 1)), Ok(()));
        kit.run_for(SECOND / 5);

        // The first server has not been stopped, so this is what a crash would have left.
        let mut kit = start();
        assert_eq!(
            ask(&mut kit, Query::lowest("name", 9).at_least("A")),
            "Alicia Ann alice visitor"
        );
        assert_eq!(store(kit.world_mut(), "e", hero("Alicia", 1)), taken);
    });
}

#[test]
fn a_query_orders_and_bounds_and_counts_loaded_entities_as_they_are_now() {
    on_each_storage(|start| {
        let mut kit = start();
        for (name, level) in [("Ann", 7), ("Ben", 300), ("Cid", 20), ("Dot", 20)] {
            store(kit.world_mut(), name, hero(name, level)).unwrap();
        }
        let (_, alice) = kit.enter("alice");
        assert_eq!(ask(&mut kit, Query::highest("level", 9)), "Ben Dot Cid Ann alice");
        kit.hero_mut(alice).set_level(256);
        assert_eq!(ask(&mut kit, Query::highest("level", 2)), "Ben alice");
        assert_eq!(ask(&mut kit, Query::lowest("level", 2).skip(1)), "Cid Dot");
        assert_eq!(ask(&mut kit, Query::lowest("level", 9).equal_to(20)), "Cid Dot");
        assert_eq!(
            ask(&mut kit, Query::lowest("level", 9).at_least(8).at_most(256)),
            "Cid Dot alice"
        );
        assert_eq!(
            ask(&mut kit, Query::lowest("gold", 9)),
            "Hero.gold is no `Indexed` number or string"
        );
        assert!(ask(&mut kit, Query::lowest("level", 9).at_least("x")).starts_with("level: "));
    });
}

#[test]
fn mail_reaches_a_player_who_is_away_online_or_in_the_middle_of_a_login() {
    on_each_storage(|start| {
        let mut kit = start();
        let (seat, _) = kit.enter("bob");
        mail(kit.world_mut(), "bob", "online");
        kit.run_until(|kit| kit[seat].has_heard(r#"mail = ["online"]"#));
        kit.leave(seat);
        mail(kit.world_mut(), "bob", "away");
        mail(kit.world_mut(), "nobody", "lost");
        kit.run_for(SECOND);
        assert_eq!(kit.notes(), ["Ok(())", "Ok(())", "Err(NotFound)"]);

        // A letter in every frame meets each step of a login and of a log-off.
        let mut sent = 2;
        for frames in [1, 2, 3, 5, 8, 13, 21] {
            kit[seat].session.log_on("192.0.2.1", "bob", "pw").unwrap();
            for frame in 0..frames + 15 {
                if frame == frames {
                    kit[seat].session.log_off();
                }
                mail(kit.world_mut(), "bob", "racing");
                sent += 1;
                kit.step();
            }
            kit.run_until(|kit| !kit[seat].is_active());
        }
        mail(kit.world_mut(), "bob", "at the last moment");
        kit.stop();

        let mut kit = start();
        let (_, bob) = kit.enter("bob");
        assert_eq!((kit.hero(bob).mail.len(), kit.hero(bob).gold), (sent + 1, 10));
    });
}

#[test]
fn a_deleted_save_frees_its_name_and_leaves_nothing_to_the_next() {
    on_each_storage(|start| {
        let mut kit = start();
        let (seat, alice) = kit.enter("alice");
        kit.hero_mut(alice).set_gold(999).save();
        let client = kit.world().entity(alice).unwrap().client();
        let world = kit.world_mut();
        world.delete_save(client, "hero").unwrap();
        assert_eq!(world.saves(client).count(), 0);
        assert_eq!(world.delete_save(client, "hero"), Err(SaveError::NotFound));
        kit.run_until(|kit| !kit[seat].is_active());
        let (seat, alice) = kit.enter("alice");
        assert_eq!(kit.hero(alice).gold, 10);

        kit.hero_mut(alice).set_gold(999);
        kit.leave(seat);
        kit.world_mut().find_in_account::<Hero>("alice", |world, found| {
            let [hero] = &found.unwrap()[..] else { panic!("one save") };
            hero.delete(world).unwrap();
            let edited = hero.edit(world, |_| ());
            note(world, format!("{} {} {edited:?}", hero.name, hero.props.gold));
        });
        kit.run_for(SECOND);
        assert_eq!(kit.notes(), ["hero 999 Err(NotFound)"]);
        let mut kit = start();
        let (_, alice) = kit.enter("alice");
        assert_eq!(kit.hero(alice).gold, 10);
    });
}

#[test]
fn a_place_is_saved_in_the_last_space_that_had_a_name() {
    let memory = accounts();
    let pose = Pose {
        position: Vector3::new(1.0, 2.0, 3.0),
        direction: Direction { yaw: 0.5, pitch: 0.25, roll: -1.0 },
    };
    let mut kit = start(memory.clone());
    let (_, alice) = kit.enter("alice");
    let (_, bob) = kit.enter("bob");
    let cave = kit.world_mut().named_space("cave");
    let dungeon = kit.world_mut().create_space();
    kit.hero_mut(alice).place(cave, pose);
    kit.hero_mut(bob).place(cave, pose).place(dungeon, Pose::default());
    kit.run_for(61 * SECOND);

    let mut kit = start(memory);
    for name in ["alice", "bob"] {
        let (_, id) = kit.enter(name);
        let entity = kit.world().entity(id).unwrap();
        assert_eq!((entity.space(), entity.pose()), (Some(cave), pose));
    }
}

/// A storage as a game for release 0.1.0 has it, which lists the properties that it is given.
#[derive(Clone)]
struct Plain(Memory, Arc<Mutex<Vec<String>>>);

impl Authenticator for Plain {
    fn authenticate(&self, credentials: &Credentials<'_>) -> Result<(), Refusal> {
        self.0.authenticate(credentials)
    }
}

impl Storage for Plain {
    fn load(&mut self, account: &str) -> Result<Vec<Save>, GameError> {
        self.0.load(account)
    }

    fn store(&mut self, saves: &[Save]) -> Result<(), GameError> {
        let names = saves.iter().flat_map(|save| &save.properties).map(|it| it.name.clone());
        self.1.lock().unwrap().extend(names);
        self.0.store(saves)
    }
}

#[test]
fn a_storage_with_no_index_gets_only_what_has_changed_and_says_what_it_cannot_do() {
    let storage = Plain(accounts(), Arc::default());
    let written = || std::mem::take(&mut *storage.1.lock().unwrap());
    let mut kit = start(storage.clone());
    let (seat, alice) = kit.enter("alice");
    kit.hero_mut(alice).save();
    kit.run_for(SECOND);
    assert_eq!(written(), ["name", "level", "gold", "mail", "~place"]);
    kit.hero_mut(alice).set_level(2).set_gold(11).set_level(1);
    kit.leave(seat);
    assert_eq!(written(), ["gold"]);
    let (_, alice) = kit.enter("alice");
    assert_eq!((kit.hero(alice).gold, kit.hero(alice).level), (11, 1));
    assert!(ask(&mut kit, Query::lowest("level", 1)).contains("implements `indexed`"));
    kit.stop();
    assert!(written().is_empty());
}

#[test]
fn an_account_that_is_removed_meanwhile_frees_its_values_and_leaves_nothing_to_the_next() {
    for is_online in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let manager = Database::open(&folder).unwrap();
        manager.add_account("alice", "pw").unwrap();
        let mut kit = start(Database::open(&folder).unwrap());
        let (seat, alice) = kit.enter("alice");
        kit.hero_mut(alice).set_gold(999).save();
        kit.run_for(SECOND);
        if !is_online {
            kit.leave(seat);
        }
        manager.remove_account("alice").unwrap();
        if is_online {
            kit.world_mut().find_in_account::<Hero>("alice", |_, _| {});
            kit.run_for(SECOND);
            kit.hero_mut(alice).set_gold(998);
            kit.leave(seat);
        }
        manager.add_account("alice", "pw").unwrap();
        let (_, alice) = kit.enter("alice");
        assert_eq!(kit.hero(alice).gold, 10);
    }
}
