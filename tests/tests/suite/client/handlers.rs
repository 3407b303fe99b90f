//! Several handlers on one world.

use std::cell::RefCell;

use bw_runtime::{Context, Event, Handler, Pose, SpaceId, World, from_fn};
use bw_tests::arena::{Avatar, AvatarStub, Campfire, Entities, EntityFactory};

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
