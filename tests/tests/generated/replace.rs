//! Users' types in the place of generated ones.

use std::num::NonZeroU8;

use bw_runtime::protocol::Update;
use bw_runtime::stream::{Decode, Encode, Problem, ToValue};
use bw_runtime::support::PathWriter;
use bw_runtime::{Context, EntityId, Pose, SpaceId, World};

use self::game::{Entities, EntityFactory, Hero, HeroStub, Item, types};
use crate::stubs::{call, index_of, set};

mod game {
    use super::NonZeroU8;

    bw_runtime::bw_entities!(
        "../defs-fixtures/macro/game",
        "../defs-fixtures/macro/engine",
        self_streaming = ["Grid.converter"],
        replace = { Item: Item, ColourConverter: super::Grey, Cell: crate::replace::Place },
        server,
        quiet,
    );

    /// It has the name of the type that it replaces, and refuses an empty stack.
    #[derive(Clone, Debug, Default, PartialEq)]
    pub(super) struct Item(pub(super) Option<(u16, NonZeroU8)>);

    impl TryFrom<types::Item> for Item {
        type Error = &'static str;

        fn try_from(wire: types::Item) -> Result<Self, Self::Error> {
            Ok(Self(Some((wire.kind, NonZeroU8::new(wire.count).ok_or("the stack is empty")?))))
        }
    }

    impl From<&Item> for types::Item {
        fn from(item: &Item) -> Self {
            item.0.map_or_else(Self::default, |(kind, count)| Self { kind, count: count.get() })
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Grey(u8);

impl TryFrom<types::ColourConverter> for Grey {
    type Error = String;

    fn try_from(wire: types::ColourConverter) -> Result<Self, String> {
        match *wire {
            [level] => Ok(Self(level)),
            _ => Err(format!("{} bytes are no grey", wire.len())),
        }
    }
}

impl From<&Grey> for types::ColourConverter {
    fn from(grey: &Grey) -> Self {
        Self(vec![grey.0])
    }
}

/// It takes any bytes, so `From` will do.
#[derive(Clone, Debug, Default, PartialEq)]
struct Place(Vec<u8>);

impl From<types::Cell> for Place {
    fn from(wire: types::Cell) -> Self {
        Self(wire.0)
    }
}

impl From<&Place> for types::Cell {
    fn from(place: &Place) -> Self {
        Self(place.0.clone())
    }
}

fn item(kind: u16, count: u8) -> Item {
    Item(Some((kind, NonZeroU8::new(count).unwrap())))
}

fn world() -> World<Entities> {
    let mut world = World::new(Entities);
    let hero = Hero { bag: vec![item(1, 1), item(2, 2)], ..Hero::default() };
    world.play_offline(hero, SpaceId(1), Pose::default(), &mut ());
    world
}

fn hero(world: &World<Entities>) -> &Hero {
    world.player_as::<Hero>().unwrap().props()
}

#[test]
fn properties_hold_the_users_types() {
    let mut world = world();
    assert_eq!(hero(&world).hands, [item(0, 1), item(0, 1)]);
    set(&mut world, "banner", &[1, 200], &mut ()).unwrap();
    set(&mut world, "home", &[2, 3, 4], &mut ()).unwrap();
    set(&mut world, "loot", &[1, 7, 0, 3, 9, 0, 0, 0], &mut ()).unwrap();
    let hero = hero(&world);
    assert_eq!((hero.banner, &hero.home), (Grey(200), &Place(vec![3, 4])));
    assert_eq!(hero.loot, Some(types::Loot { best: item(7, 3), gold: 9 }));
    assert_eq!(hero.bag.to_bytes().unwrap(), [2, 1, 0, 1, 2, 0, 2]);
    assert_eq!(hero.bag[1].to_value().to_string(), "{kind: 2, count: 2}");
}

#[test]
fn calls_take_and_give_the_users_types() {
    struct Echo;

    impl HeroStub for Echo {
        fn on_found(&mut self, cx: &mut Context<'_, Hero>, item: &Item, slot: u8) {
            cx.cell().equip(item, &Grey(slot)).unwrap();
        }

        fn on_painted(&mut self, cx: &mut Context<'_, Hero>, colours: &[Grey]) {
            cx.cell().equip(&item(1, 1), &colours[1]).unwrap();
        }
    }

    let mut world = World::new(Entities);
    let mut stubs = EntityFactory::new().hero(|_| Echo).build();
    world.play_offline(Hero::default(), SpaceId(1), Pose::default(), &mut stubs);
    let sent = world.record_calls(|world| {
        call(world, 1, "onFound", &[7, 0, 3, 50], &mut stubs);
        call(world, 1, "onPainted", &[2, 1, 10, 1, 20], &mut stubs);
    });
    assert_eq!([&sent[0].args, &sent[1].args], [&[7, 0, 3, 1, 50], &[1, 0, 1, 1, 20]]);
}

#[test]
fn a_refusal_is_a_decode_error_and_changes_nothing() {
    let mut world = world();
    let before = hero(&world).clone();
    let mut refusal =
        |name, bytes: &[u8]| set(&mut world, name, bytes, &mut ()).unwrap_err().to_string();
    for (name, bytes, expected) in [
        ("banner", &[2, 1, 1][..], "Hero.banner at byte 0: 2 bytes are no grey"),
        ("bag", &[2, 1, 0, 1, 1, 0, 0], "Hero.bag[1] at byte 4: the stack is empty"),
        ("hands", &[1, 0, 1, 1, 0, 0], "Hero.hands[1] at byte 3: the stack is empty"),
        ("loot", &[1, 1, 0, 0, 0, 0, 0, 0], "Hero.loot.best at byte 1: the stack is empty"),
    ] {
        assert!(refusal(name, bytes).ends_with(expected), "{}", refusal(name, bytes));
    }
    assert_eq!(*hero(&world), before);

    let error = Vec::<types::Loot>::from_bytes(&[1, 1, 0, 0, 0, 0, 0, 0]).unwrap_err();
    assert_eq!(*error.problem(), Problem::Refused("the stack is empty".into()));
}

#[test]
fn nested_changes_go_through_the_users_type() {
    let mut world = world();
    let bag = PathWriter::default().enter(index_of(&world, "bag"), 6);
    let mut apply = |is_slice, change: Vec<u8>| {
        let update = Update::Nested { id: EntityId(1), is_slice, change: &change };
        (world.apply(update, &mut ()).is_ok(), hero(&world).bag.clone())
    };
    let count = |count: u8| (bag.clone().enter(1, 2).replace(1, 2), count).to_bytes().unwrap();
    assert_eq!(apply(false, count(9)), (true, vec![item(1, 1), item(2, 9)]));
    assert_eq!(apply(false, count(0)), (false, vec![item(1, 1), item(2, 9)]));
    let slice = (bag.clone().slice(0..1, 2), item(5, 5)).to_bytes().unwrap();
    assert_eq!(apply(true, slice), (true, vec![item(5, 5), item(2, 9)]));
}
