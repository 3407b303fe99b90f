//! Each option of the macro but `replace`. What is refused is in `bw-macros/tests`.

use bw_runtime::schema::{EntityType, Schema};
use bw_runtime::stream::Encode;

use crate::fixtures::{game, game_as_warplanes, stargate};

#[test]
fn each_file_comes_from_the_first_root_that_has_it() {
    let names = |it: &game::Entities| {
        Vec::from_iter(
            it.info().find("Chest").unwrap().properties.iter().map(|it| it.name.to_string()),
        )
    };
    assert_eq!(names(&game::Entities), ["isOpen", "health"]);

    bw_runtime::bw_entities!("../defs-fixtures/macro/engine", "../defs-fixtures/macro/game", quiet);
    assert_eq!(Chest::default(), Chest { hidden_by_the_game: 0 });
}

#[test]
fn a_dialect_changes_ids_and_encodings() {
    bw_runtime::bw_entities!(
        "../defs-fixtures/macro/game",
        "../defs-fixtures/macro/engine",
        dialect = "warships",
        quiet,
    );
    assert_eq!((game::Hero::TYPE_ID, Hero::TYPE_ID), (0, 1));
    assert_eq!(Hero::default().bag.to_bytes().unwrap(), [0]);
    assert_eq!(game_as_warplanes::Hero::default().bag.to_bytes().unwrap(), [0; 4]);

    let gate = stargate::Gate::default();
    assert_eq!(&*gate.title, "Chappa’ai");
    assert_eq!(gate.title.to_bytes().unwrap()[..8], [9, 0, 0, 0, b'C', 0, b'h', 0]);
    assert_eq!(gate.glyphs.to_bytes().unwrap(), [2, 0, 0, 0, 1, 2]);
}

#[test]
fn a_publishers_game_may_be_named_stock() {
    bw_runtime::bw_entities!("../defs-fixtures/macro/tanks", dialect = "stock");
    assert_eq!(HangarVehicle::TYPE_ID, 0);
}

#[test]
fn client_types_decide_the_ids_of_a_flat_list() {
    mod one {
        bw_runtime::bw_entities!("../defs-fixtures/macro/flat", client_types = ["Door"]);
    }
    mod both {
        bw_runtime::bw_entities!("../defs-fixtures/macro/flat", client_types = ["Door", "Spawner"]);
    }
    assert_eq!((one::Door::TYPE_ID, both::Door::TYPE_ID), (0, 1));
}

#[test]
fn a_dict_that_streams_itself_is_bytes() {
    assert_eq!(game::types::Cell(vec![7]).to_bytes().unwrap(), [1, 7]);
    assert_eq!(game_as_warplanes::types::Cell { x: 1, y: 2 }.to_bytes().unwrap(), [1, 0, 2, 0]);
}

#[test]
fn without_a_list_a_converters_source_decides() {
    mod streaming {
        bw_runtime::bw_entities!(
            "../defs-fixtures/reference/vectors/defs/implemented-by-streaming/res"
        );
    }
    mod no_source {
        bw_runtime::bw_entities!(
            "../defs-fixtures/reference/vectors/defs/implemented-by-absent/res",
            self_streaming = []
        );
    }
    assert_eq!(streaming::Thing::default().at.to_bytes().unwrap(), [0]);
    assert_eq!(no_source::Thing::default().at.to_bytes().unwrap(), [0; 4]);
}

#[test]
fn the_digest_can_be_set() {
    bw_runtime::bw_entities!(
        "../defs-fixtures/macro/flat",
        client_types = ["Door"],
        digest = "00112233445566778899aabbccddeeff"
    );
    assert_eq!(DIGEST.to_string(), "00112233445566778899AABBCCDDEEFF");
    assert_eq!(Entities.info().digest, DIGEST);
}

#[test]
fn required_methods_leave_hooks_optional() {
    use bw_runtime::{Context, Pose, SpaceId, World};

    bw_runtime::bw_entities!(
        "../defs-fixtures/macro/game",
        "../defs-fixtures/macro/engine",
        required_methods,
        quiet
    );

    struct Creaks(u32);

    impl ChestStub for Creaks {
        fn on_hit(&mut self, _: &mut Context<'_, Chest>, _: &str, _: i16) {}

        fn creak(&mut self, _: &mut Context<'_, Chest>) {
            self.0 += 1;
        }
    }

    let mut world = World::new(Entities);
    let mut stubs = EntityFactory::new().chest(|_| Creaks(0)).build();
    world.play_offline(Chest::default(), SpaceId(1), Pose::default(), &mut stubs);
    crate::stubs::call(&mut world, 1, "creak", &[], &mut stubs);
    assert_eq!(stubs.get::<Creaks>(1).unwrap().0, 1);
}
