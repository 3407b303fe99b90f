//! The naming rule of the manual, on names that clash.

use bw_runtime::{Context, Pose, SpaceId, World};

use crate::fixtures::hostile::*;

#[test]
fn keywords_and_clashes_get_a_suffix() {
    let clash =
        Clash { max_health: 1, max_health_: 2, max_health_2: 3, _2nd: 4, ..Clash::default() };
    let _: (&types::Result_, types::Self_, &Option<types::Option_>, types::Clash) =
        (&clash.type_, clash.self_, &clash.gen_, clash.default);
    let _ = (Self_::default(), Box_::default(), G_::default(), Entities_::default());
    let _: [(types_::Types, new_::New, _1st::_1st_, gr_uf6_udf_e::GrUf6UdfE); 0] = [];

    let mut world = World::new(Entities);
    world.play_offline(clash, SpaceId(1), Pose::default(), &mut ());
    let value = |name| world.player().unwrap().value(name).unwrap().as_i64().unwrap();
    assert_eq!(["maxHealth", "max_health", "MaxHealth", "2nd"].map(value), [1, 2, 3, 4]);
    assert_eq!(Clash::default().quoted, "\"\\n {x} \u{202e} $crate");
}

#[test]
fn a_client_method_yields_to_a_lifecycle_method() {
    struct Listener;

    // The entity type called `ClashStub` has that name.
    impl ClashStub_<Vec<&'static str>> for Listener {
        fn on_enter_world(&mut self, cx: &mut Context<'_, Clash, Vec<&'static str>>) {
            cx.game.push("entered");
        }

        fn on_enter_world_(&mut self, cx: &mut Context<'_, Clash, Vec<&'static str>>) {
            cx.game.push("called");
        }
    }

    let mut world = World::new(Entities);
    let mut log = Vec::new();
    let mut stubs = EntityFactory::new().clash(|_| Listener).build();
    world.play_offline(Clash::default(), SpaceId(1), Pose::default(), &mut stubs.with(&mut log));
    crate::stubs::call(&mut world, 1, "onEnterWorld", &[], &mut stubs.with(&mut log));
    assert_eq!(log, ["entered", "called"]);
}

#[test]
fn one_name_can_be_an_entity_and_an_interface() {
    fn base(shared: &impl interfaces::Shared) -> u8 {
        *shared.base()
    }
    assert_eq!(base(&Shared { base: 1, ..Shared::default() }), 1);
    assert_eq!(base(&Clash { base: 2, ..Clash::default() }), 2);
}

#[test]
fn the_macro_works_in_a_function_among_hostile_items() {
    #![allow(dead_code, non_camel_case_types)]
    struct Option;
    struct Box;
    struct u8;
    mod std {}
    mod bw {}
    struct Hero(bool);

    bw_runtime::bw_entities!("../defs-fixtures/macro/game", "../defs-fixtures/macro/engine", quiet);
    assert_eq!(hero::Hero::default().health, 100);
}
