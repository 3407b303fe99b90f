//! What only the run-time schema does: serde, calls by name, and errors with no world.

use bw_runtime::dynamic::{Dynamic, Loader, MethodKind};
use bw_runtime::protocol::{Side, Update};
use bw_runtime::schema::Schema;
use bw_runtime::stream::{Problem, Step};
use bw_runtime::{EntityId, Value, World};
use bw_tests::json::{Expect, vectors};
use bw_tests::vector_types::{RES, XML};
use serde_json::json;

use crate::fixtures::{self, game};

fn game() -> Dynamic {
    fixtures::sets().into_iter().find(|set| set.name == "game").unwrap().dynamic
}

fn playing<S: Schema>(schema: S) -> World<S> {
    let mut world = World::new(schema);
    let player = Update::CreateBasePlayer { id: EntityId(1), type_id: 0, properties: &[] };
    world.apply(player, &mut ()).unwrap();
    world
}

#[test]
fn reference_values_survive_json() {
    let loader = Loader::new().root(RES).self_streaming(["Conv.streaming"]);
    let schema = Dynamic::new(loader.load().unwrap());
    for ty in vectors("values.json")["types"].cases() {
        let id = XML.iter().position(|xml| ty["type"] == *xml).unwrap();
        let property = schema.entity_at(id as u16).unwrap().property_at(0).unwrap();
        for case in ty["cases"].cases().iter().filter(|case| case["bytes"].is_string()) {
            let bytes = case["bytes"].bytes();
            let text = serde_json::to_string(&property.decode(&bytes).unwrap()).unwrap();
            let value: Value = serde_json::from_str(&text).unwrap();
            assert_eq!(property.encode(&value).unwrap(), bytes, "{}: {text}", ty["type"]);
        }
    }
}

#[test]
fn json_has_the_documented_notation() {
    let schema = game();
    let equip = schema.entity("Hero").unwrap().method(MethodKind::Cell, "equip").unwrap();
    let args = equip.decode(&[7, 0, 2, 1, 0xAB]).unwrap();
    assert_eq!(json!(args), json!([{"kind": 7, "count": 2}, {"hex": "ab"}]));
    let odd =
        [Value::None, f32::NAN.into(), f64::NEG_INFINITY.into(), Value::String(b"\xff".into())];
    assert_eq!(json!(odd), json!([null, "nan", "-inf", {"hex": "ff"}]));

    let encode = |json| equip.encode(&serde_json::from_value::<Vec<Value>>(json).unwrap());
    assert_eq!(
        encode(json!([{"count": 2, "kind": 7}, {"hex": "ab"}])).unwrap(),
        [7, 0, 2, 1, 0xAB]
    );
    for (json, expected) in [
        (
            json!([{"kind": -1, "count": 2}, ""]),
            ".item.kind: expected an integer from 0 to 65535, not -1",
        ),
        (json!([{"kind": 7}, ""]), ".item: the field `count` is missing"),
        (json!([{"kind": 7, "count": 2, "x": 0}, ""]), ".item: there is no field `x`"),
        (json!([]), ": expected the arguments [item, colour], but got 0"),
    ] {
        assert_eq!(encode(json).unwrap_err().to_string(), format!("Hero.equip{expected}"));
    }
}

#[test]
fn a_decode_error_names_entity_member_path_and_offset() {
    let schema = game();
    let hero = schema.entity("Hero").unwrap();
    let error = hero.property("bag").unwrap().decode(&[2, 1, 0, 1, 2, 0]).unwrap_err();
    assert_eq!(
        (error.entity(), error.member(), error.offset()),
        (Some("Hero"), Some("bag"), Some(6))
    );
    assert_eq!(error.path(), [Step::Index(1), Step::Field("count".into())]);
    assert_eq!(error.to_string(), "Hero.bag[1].count at byte 6: needs 1 byte, has 0");

    let error = hero.property("health").unwrap().decode(&[1, 0, 0]).unwrap_err();
    assert_eq!((error.problem(), error.offset()), (&Problem::Unread(1), Some(2)));
}

#[test]
fn a_world_of_either_schema_names_a_fault_and_goes_on() {
    fn check<S: Schema>(schema: S) {
        let mut world = playing(schema);
        let methods = &world.player().unwrap().type_info().client_methods;
        let index = methods.iter().position(|it| &*it.name == "onPainted").unwrap();
        let call = Update::Method { id: EntityId(1), index, args: &[2, 1, 9, 5, 9] };
        let error = world.apply(call, &mut ()).unwrap_err();
        let expected = "Hero.onPainted.colours[1] at byte 4: needs 5 bytes, has 1";
        assert!(error.is_skippable() && error.to_string().ends_with(expected), "{error}");

        crate::stubs::set(&mut world, "health", &[7, 0], &mut ()).unwrap();
        assert_eq!(world.player().unwrap().value("health"), Some(7.into()));
    }
    check(game::Entities);
    check(game());
}

#[test]
fn calls_by_name_reach_the_mailbox() {
    let sent = playing(game()).record_calls(|world| {
        let player = world.player().unwrap();
        player.call(Side::Base, "logOff", &[]).unwrap();
        let error = player.call(Side::Base, "strike", &[]).unwrap_err();
        assert_eq!(error.to_string(), "Hero exposes no base method \"strike\"");
    });
    assert_eq!(Vec::from_iter(sent.iter().map(|it| (it.side, it.index))), [(Side::Base, 1)]);
}
