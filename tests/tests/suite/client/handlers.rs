//! Several handlers on one world, and the descriptions of what they get.

use std::cell::RefCell;

use bw_runtime::protocol::Update;
use bw_runtime::{Context, EntityId, Event, Handler, Pose, SpaceId, World, from_fn};
use bw_tests::arena::{Avatar, AvatarStub, Campfire, Entities, EntityFactory};
use bw_tests::scene::Scene;

use super::scripted::TICK;

struct Player;

impl AvatarStub<Vec<String>> for Player {
    fn on_enter_world(&mut self, cx: &mut Context<'_, Avatar, Vec<String>>) {
        cx.game.push("stub".into());
        cx.world().spawn(Campfire::default(), Pose::default());
    }
}

#[test]
fn chained_handlers_take_each_event_in_turn() {
    let heard = RefCell::new(Vec::new());
    let handler = |name: &'static str| {
        let heard = &heard;
        from_fn(move |_, _, event| {
            if let Event::EnterAoi | Event::EnterWorld = event {
                heard.borrow_mut().push(format!("{name} {event:?}"));
            }
        })
    };
    let mut chain = handler("a").and(handler("b")).and(handler("c"));
    World::new(Entities).play_offline(Avatar::default(), SpaceId(1), Pose::default(), &mut chain);
    assert_eq!(
        heard.take().join(", "),
        "a EnterAoi, b EnterAoi, c EnterAoi, a EnterWorld, b EnterWorld, c EnterWorld"
    );
}

#[test]
fn listeners_follow_the_stub_and_see_entities_that_have_none() {
    let mut stubs = EntityFactory::<Vec<String>>::new()
        .avatar(|_| Player)
        .on_enter(|game, entity| game.push(format!("+{}", entity.type_info().name)))
        .on_leave(|game, entity| game.push(format!("-{}", entity.type_info().name)))
        .build();
    let mut world = World::new(Entities);
    let mut game = Vec::new();
    world.play_offline(Avatar::default(), SpaceId(1), Pose::default(), &mut stubs.with(&mut game));
    world.update(TICK, &mut stubs.with(&mut game));
    assert!(stubs.get::<Player>(1).is_some());
    world.clear(&mut stubs.with(&mut game));
    assert_eq!(game, ["stub", "+Avatar", "+Campfire", "-Avatar", "-Campfire"]);
    assert!(stubs.get::<Player>(1).is_none());
}

#[test]
fn a_description_names_the_entity_and_the_member() {
    let mut scene = Scene::with_player();
    scene.create(2, 0);
    let id = EntityId(2);
    let info = scene.world.entity(id).unwrap().type_info();
    let on_death = info.client_methods.iter().position(|it| &*it.name == "onDeath").unwrap();
    let health = info.properties.iter().position(|it| &*it.name == "health").unwrap();

    let mut lines = Vec::new();
    for update in [
        Update::Property { id, index: health, value: &[90, 0] },
        Update::Method { id, index: on_death, args: &[] },
        Update::Voice { data: b"\x1b" },
        Update::Leave { id, stamps: &[] },
    ] {
        let mut logger =
            from_fn(|world, id, event| lines.push(event.describe(world, id).to_string()));
        scene.world.apply(update, &mut logger).unwrap();
    }
    let expected = [
        "Monster 2 health = 90",
        "Monster 2 onDeath()",
        r#"received voice data=b"\x1b""#,
        "Monster 2 leaving",
        "Monster 2 left",
        "Monster 2 leaving the area of interest",
        "Monster 2 destroyed",
    ];
    assert_eq!(lines, expected);
}
