//! What running components do.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bw_server::extensions::{Extended, Extensions, Host};
use bw_server::testing::TestKit;
use bw_server::{ClientId, DecodeError, Game, GameError, Request, World};

use super::probes::{Fixture, Kit, join, parts};
use crate::lab::{Entities, SECOND, server};

fn request(kit: &mut Kit, client: ClientId, plugin: (&str, &str), factory: &str) -> String {
    let (extensions, world) = parts(kit);
    let answer = extensions.request(world, client, plugin, factory.as_bytes());
    answer.map_or_else(|error| error.to_string(), |bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn login_handlers_run_in_order_and_any_can_refuse() {
    let fixture = Fixture::with(&[
        ("a", "LoginHandler 1; LoginHandler 2 fails=login_bob panics=login_eve"),
        ("b", "LoginHandler 3"),
    ]);
    let mut kit = fixture.start();
    let (_, alice) = join(&mut kit, "alice");
    assert_eq!(
        parts(&mut kit).0.user(alice).unwrap().variables.get::<String>("gates").unwrap(),
        "123"
    );
    fixture.log.take();

    let [bob, eve] = ["bob", "eve"].map(|name| kit.connect(Entities, name));
    assert!(kit[bob].has_heard("no login bob") && kit[eve].error.is_some());
    assert_eq!(
        fixture.log.take(),
        ["a/1 login bob", "a/2 login bob", "a/1 login eve", "a/2 login eve"]
    );
    assert_eq!(kit.stats().logins, 1);
}

#[test]
fn all_logout_handlers_run_also_for_one_who_never_arrives() {
    let fixture = Fixture::with(&[
        ("a", "LogoutHandler 1 fails=logout_alice; LogoutHandler 2 panics=logout_alice"),
        ("b", "LogoutHandler 3"),
    ]);
    let mut kit = fixture.start();
    let (alice, _) = join(&mut kit, "alice");
    kit[alice].session.log_off();
    kit.run_for(SECOND);
    assert_eq!(fixture.log.take(), ["a/1 logout alice", "a/2 logout alice", "b/3 logout alice"]);

    let ghost = kit.connect_with(Entities, "ghost", "", (), Default::default());
    kit.step();
    kit[ghost].is_frozen = true;
    kit.run_for(121 * SECOND);
    assert_eq!(fixture.log.take(), ["a/1 logout ghost", "a/2 logout ghost", "b/3 logout ghost"]);
}

#[test]
fn an_extension_runs_twice_and_reaches_only_its_own_objects() {
    let fixture = Fixture::with(&[
        ("en", "ServerPlugin p; ObjectFactory pool word=hello"),
        ("fr", "ServerPlugin p; ObjectFactory pool word=salut; ObjectFactory own word=secret"),
    ]);
    let mut kit = fixture.start();
    let (_, alice) = join(&mut kit, "alice");
    assert_eq!(request(&mut kit, alice, ("en", "p"), "pool"), "hello 1");
    assert_eq!(fixture.log.take(), ["en/pool acquire", "en/p request", "en/pool release"]);
    assert_eq!(request(&mut kit, alice, ("fr", "p"), "pool"), "salut 1");
    for handle in ["own", "fr/own", "../fr/own", "p"] {
        assert!(request(&mut kit, alice, ("en", "p"), handle).starts_with("no factory"));
    }
    assert!(request(&mut kit, alice, ("fr", "own"), "pool").starts_with("there is no plug-in"));
}

#[test]
fn an_object_is_released_after_a_panic() {
    let fixture =
        Fixture::with(&[("a", "ServerPlugin p panics=request; ObjectFactory pool word=x")]);
    let mut kit = fixture.start();
    let (_, alice) = join(&mut kit, "alice");
    assert!(
        catch_unwind(AssertUnwindSafe(|| request(&mut kit, alice, ("a", "p"), "pool"))).is_err()
    );
    assert_eq!(fixture.log.take(), ["a/pool acquire", "a/p request", "a/pool release"]);
}

#[test]
fn each_room_has_its_own_plugin_which_only_members_reach() {
    let fixture = Fixture::with(&[("a", "RoomPlugin r; ObjectFactory pool word=x")]);
    let mut kit = fixture.start();
    let [(_, alice), (bob_seat, bob)] = ["alice", "bob"].map(|name| join(&mut kit, name));
    let (extensions, world) = parts(&mut kit);
    let [first, second] = [(); 2].map(|()| extensions.open_room(world, &[("a", "r")]).unwrap());
    extensions.join(world, first, alice).unwrap();
    assert!(request(&mut kit, bob, ("a", "r"), "pool").starts_with("there is no plug-in"));
    let (extensions, world) = parts(&mut kit);
    extensions.join(world, second, bob).unwrap();
    assert_eq!(
        [alice, alice, bob].map(|client| request(&mut kit, client, ("a", "r"), "pool")),
        ["x 1", "x 2", "x 1"]
    );

    fixture.log.take();
    let (extensions, world) = parts(&mut kit);
    extensions.join(world, second, alice).unwrap();
    kit[bob_seat].session.log_off();
    kit.run_for(SECOND);
    let (extensions, world) = parts(&mut kit);
    extensions.close_room(world, second);
    kit.run_for(SECOND);
    assert_eq!(
        fixture.log.take(),
        ["a/r leave alice", "a/r enter alice", "a/r leave bob", "a/r stop", "host takes alice"]
    );
}

#[test]
fn a_room_whose_plugin_fails_closes_alone() {
    let fixture = Fixture::with(&[(
        "a",
        "RoomPlugin sound; RoomPlugin wild panics=tick; RoomPlugin dud fails=start",
    )]);
    let mut kit = fixture.start();
    let (extensions, world) = parts(&mut kit);
    let error = extensions.open_room(world, &[("a", "sound"), ("a", "dud")]).unwrap_err();
    assert_eq!(error.to_string(), r#"extension "a", RoomPlugin "dud": no start"#);
    assert_eq!(fixture.log.take(), ["a/sound start", "a/dud start", "a/sound stop"]);

    let [sound, _] =
        ["sound", "wild"].map(|handle| extensions.open_room(world, &[("a", handle)]).unwrap());
    kit.run_for(SECOND);
    assert_eq!(Vec::from_iter(parts(&mut kit).0.rooms().map(|it| it.space())), [sound]);
}

#[test]
fn handlers_see_and_can_stop_variables_messages_and_buddies() {
    let fixture = Fixture::with(&[(
        "a",
        "UserVariableHandler v fails=admin_Some(Boolean(true)); PrivateMessageHandler m fails=bob_to_alice; BuddyListHandler b fails=buddy_eve_true",
    )]);
    let mut kit = fixture.start();
    let [(_, alice), (_, bob)] = ["alice", "bob"].map(|name| join(&mut kit, name));
    let (extensions, world) = parts(&mut kit);

    let mut set = |name, value| extensions.set_variable(world, alice, name, value).is_ok();
    assert_eq!(
        [
            set("hat", Some(1.into())),
            set("mood", Some("calm".into())),
            set("hat", None),
            set("admin", Some(true.into()))
        ],
        [true, true, true, false]
    );
    assert_eq!(
        Vec::from_iter(extensions.user(alice).unwrap().variables.iter()),
        [("mood", &"calm".into())]
    );
    assert_eq!(
        (0..100)
            .filter(|it| extensions
                .set_variable(world, bob, &it.to_string(), Some(0.into()))
                .is_ok())
            .count(),
        64
    );

    assert_eq!(
        extensions.private_message(world, alice, "bob", "darn it").unwrap(),
        (bob, "**** it".into())
    );
    assert!(
        extensions.private_message(world, bob, "alice", "hi").is_err()
            && extensions.private_message(world, bob, "eve", "hi").is_err()
    );

    fixture.log.take();
    let changes = [("bob", true), ("bob", true), ("eve", true), ("cy", true), ("cy", false)];
    assert_eq!(
        changes
            .map(|(buddy, is_added)| extensions.set_buddy(world, alice, buddy, is_added).is_ok()),
        [true, true, false, true, true]
    );
    assert_eq!(
        fixture.log.take(),
        ["a/b buddy bob true", "a/b buddy eve true", "a/b buddy cy true", "a/b buddy cy false"]
    );
    assert_eq!(Vec::from_iter(&extensions.user(alice).unwrap().buddies), ["bob"]);
}

#[test]
fn a_panic_amid_an_edit_is_survived_though_the_entity_ends_with_its_room() {
    struct Clumsy(Extensions);

    impl Game for Clumsy {
        fn on_connect(&mut self, _: &mut World, _: ClientId) -> Result<(), GameError> {
            Ok(())
        }

        fn on_call(&mut self, _: &mut World, _: &Request<'_>) -> Result<(), DecodeError> {
            Ok(())
        }

        fn on_tick(&mut self, world: &mut World) {
            let room = self.0.open_room(world, &[]).unwrap();
            self.0.close_room(world, room);
            let mut wolf = world.create(server::Monster::default());
            wolf.place(room, Default::default());
            wolf.edit_scars(|scars| {
                scars.push(1);
                panic!("amid an edit");
            });
        }
    }

    impl Host for Clumsy {
        fn extensions(&mut self) -> &mut Extensions {
            &mut self.0
        }
    }

    let fixture = Fixture::with(&[]);
    let game = Extended(Clumsy(fixture.game().0.extensions));
    let mut kit = TestKit::<_, Entities>::new(server::definitions(), game);
    kit.step();
    assert_eq!((kit.stats().ticks, kit.world().entities().count()), (1, 0));
}
