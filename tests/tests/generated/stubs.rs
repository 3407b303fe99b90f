//! Stubs, hooks, listeners and interface traits, as a user writes them.

use bw_runtime::protocol::{Move, ProtocolError, Side, Update};
use bw_runtime::schema::Schema;
use bw_runtime::stream::Encode;
use bw_runtime::support::PathWriter;
use bw_runtime::{
    Change, Context, Entity, EntityId, Event, Handler, Pose, SpaceId, World, from_fn,
};

use crate::fixtures::game::interfaces::{Breakable, breakable};
use crate::fixtures::game::types::Item;
use crate::fixtures::game::*;

/// Plays the server's call of a client method.
pub(crate) fn call<S: Schema>(
    world: &mut World<S>,
    id: i32,
    method: &str,
    args: &[u8],
    handler: &mut impl Handler<S>,
) {
    let methods = &world.entity(id).unwrap().type_info().client_methods;
    let index = methods.iter().position(|it| *it.name == *method).unwrap();
    world.apply(Update::Method { id: EntityId(id), index, args }, handler).unwrap();
}

pub(crate) fn index_of<S: Schema>(world: &World<S>, property: &str) -> usize {
    let properties = &world.player().unwrap().type_info().properties;
    properties.iter().position(|it| *it.name == *property).unwrap()
}

/// Plays the server's change of one of the player's properties.
pub(crate) fn set<S: Schema>(
    world: &mut World<S>,
    property: &str,
    value: &[u8],
    handler: &mut impl Handler<S>,
) -> Result<(), ProtocolError> {
    let index = index_of(world, property);
    world.apply(Update::Property { id: EntityId(1), index, value }, handler)
}

fn create_chest(world: &mut World<Entities>, handler: &mut impl Handler<Entities>) {
    let id = EntityId(2);
    let vehicle = EntityId::NONE;
    let pose = Pose::default();
    let update = Update::Create { id, type_id: 1, vehicle, pose, properties: vec![].into() };
    world.apply(update, handler).unwrap();
}

type Log = Vec<String>;

struct Logger;

impl HeroStub<Log> for Logger {
    fn on_found(&mut self, cx: &mut Context<'_, Hero, Log>, item: &Item, slot: u8) {
        cx.game.push(format!("found {} for {slot}", item.kind));
    }

    fn set_health(&mut self, cx: &mut Context<'_, Hero, Log>, old: i16) {
        cx.game.push(format!("health {old} to {}", cx.props().health));
    }

    fn set_bag(&mut self, cx: &mut Context<'_, Hero, Log>, change: &Change<Vec<Item>>) {
        cx.game.push(match change {
            Change::Replaced(old) => format!("bag had {}", old.len()),
            Change::Nested(it) => {
                format!("bag{}{} was {}", it.path()[0], it.path()[1], it.old::<u8>().unwrap())
            }
        });
    }
}

impl ChestStub<Log> for Logger {
    fn on_enter_world(&mut self, cx: &mut Context<'_, Chest, Log>) {
        cx.game.push("chest enters".into());
    }

    fn on_leave_world(&mut self, cx: &mut Context<'_, Chest, Log>) {
        cx.game.push("chest leaves".into());
    }

    fn on_destroyed(&mut self, cx: &mut Context<'_, Chest, Log>) {
        cx.game.push("chest is destroyed".into());
    }
}

#[test]
fn methods_and_hooks_reach_the_stub() {
    let mut world = World::new(Entities);
    let mut log = Log::new();
    let mut stubs = EntityFactory::new().hero(|_| Logger).build();
    {
        let handler = &mut stubs.with(&mut log);
        world.play_offline(Hero::default(), SpaceId(1), Pose::default(), handler);
        call(&mut world, 1, "onFound", &[7, 0, 1, 3], handler);
        call(&mut world, 1, "onPainted", &[0], handler);
        set(&mut world, "health", &[40, 0], handler).unwrap();
        set(&mut world, "bag", &[1, 7, 0, 2], handler).unwrap();
        let path =
            PathWriter::default().enter(index_of(&world, "bag"), 6).enter(0, 1).replace(1, 2);
        let change = &(path, 9u8).to_bytes().unwrap();
        world.apply(Update::Nested { id: EntityId(1), is_slice: false, change }, handler).unwrap();
    }
    assert_eq!(log, ["found 7 for 3", "health 100 to 40", "bag had 0", "bag[0].count was 2"]);
    assert_eq!(world.player_as::<Hero>().unwrap().props().bag, [Item { kind: 7, count: 9 }]);
}

#[test]
fn listeners_see_every_entity_after_its_stub() {
    let mut world = World::new(Entities);
    let mut log = Log::new();
    let mut stubs = EntityFactory::<Log>::new()
        .chest(|_| Logger)
        .on_enter(|log, entity| log.push(format!("+ {entity}")))
        .on_leave(|log, entity| log.push(format!("- {entity}")))
        .build();
    world.play_offline(Hero::default(), SpaceId(1), Pose::default(), &mut stubs.with(&mut log));
    create_chest(&mut world, &mut stubs.with(&mut log));
    assert!(stubs.get::<Logger>(2).is_some());
    world.apply(Update::Leave { id: EntityId(2), stamps: &[] }, &mut stubs.with(&mut log)).unwrap();
    assert!(stubs.get::<Logger>(2).is_none());
    assert_eq!(
        log,
        [
            "+ Hero 1",
            "chest enters",
            "+ Chest 2",
            "chest leaves",
            "- Chest 2",
            "chest is destroyed"
        ]
    );
}

#[test]
fn one_function_serves_every_implementer() {
    fn strike_back<T: Breakable>(entity: Entity<'_, T>, call: breakable::Call<'_>) {
        let breakable::Call::OnHit { by, damage } = call;
        assert_eq!(by, "orc");
        breakable::cell(entity).strike((entity.props().health() - damage) as u8).unwrap();
        assert_eq!(breakable::base(entity).repair().is_ok(), entity.is_player());
    }

    let mut handler = from_fn(|world: &World<Entities>, id, event| {
        let Event::Call(call) = event else { return };
        let Some(call) = breakable::Call::of(call) else { return };
        if let Some(hero) = world.get::<Hero>(id) {
            strike_back(hero, call);
        }
        if let Some(chest) = world.get::<Chest>(id) {
            strike_back(chest, call);
        }
    });
    let mut world = World::new(Entities);
    world.play_offline(
        Hero { health: 50, ..Hero::default() },
        SpaceId(1),
        Pose::default(),
        &mut (),
    );
    create_chest(&mut world, &mut ());
    let sent = world.record_calls(|world| {
        call(world, 1, "onHit", b"\x03orc\x05\0", &mut handler);
        call(world, 2, "creak", &[], &mut handler);
        call(world, 2, "onHit", b"\x03orc\x05\0", &mut handler);
    });
    // The chest's `open` takes no bytes, so its `strike` has another index than the hero's.
    let sent = Vec::from_iter(sent.iter().map(|it| (it.side, it.target.0, it.index, &it.args[..])));
    assert_eq!(
        sent,
        [(Side::Cell, 0, 0, &[45][..]), (Side::Base, 0, 0, &[]), (Side::Cell, 2, 1, &[95])]
    );
}

#[test]
fn a_listener_hears_every_move_of_a_stream() {
    let mut world = World::new(Entities);
    let mut heard = 0;
    let mut stubs = EntityFactory::<usize>::new()
        .on_event(|heard, _, _, event| *heard += usize::from(matches!(event, Event::ServerMove(_))))
        .build();
    world.play_offline(Hero::default(), SpaceId(1), Pose::default(), &mut ());
    create_chest(&mut world, &mut ());
    for x in [1.0, 2.0, 3.0] {
        let moved = Move::exact(EntityId(2), EntityId::NONE, Pose::at([x, 0.0, 0.0]), true);
        world.apply(Update::Move(moved), &mut ().and(stubs.with(&mut heard))).unwrap();
    }
    assert_eq!((heard, world.entity(2).unwrap().latest_sample().pose.position.x), (3, 3.0));
}
