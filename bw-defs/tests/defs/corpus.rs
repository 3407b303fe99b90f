//! Definitions of shipped games. They are not ours to distribute, so they are read from
//! `../shared/corpus` beside the checkout: `cargo test corpus -- --ignored`.

use bw_defs::{Definitions, Dialect, Loader, MethodKind};
use serde_json::json;

use crate::description::assert_agrees;
use crate::support::{checkout, read_json, refusal};

#[path = "../../../tests/corpus_sets.rs"]
mod corpus_sets;

fn loader(name: &str) -> Loader {
    Loader::new().root(checkout().join("../shared/corpus").join(name).join("res"))
}

fn load(name: &str) -> Definitions {
    let (_, dialect) = corpus_sets::CORPUS.into_iter().find(|&(set, _)| set == name).unwrap();
    let dialect = dialect.parse().unwrap();
    loader(name).dialect(dialect).load().unwrap_or_else(|error| panic!("{name}: {error}"))
}

#[test]
#[ignore = "needs the corpus"]
fn ids_agree_with_the_replay_parser() {
    let sets = [
        ("wows_0_8_0", 13),
        ("wows_13_2_0", 13),
        ("wows_15_6_0", 15),
        ("wot_1_10_0", 18),
        ("wowp_2_1_17", 8),
    ];
    for (name, trusted) in sets {
        let ours = load(name);
        let peer = read_json(&checkout().join("../shared/corpus").join(name).join("peer.json"));
        let entities = peer["entities"].as_array().unwrap();
        assert_eq!(ours.client_types().count(), entities.len(), "{name}");
        let mut compared = 0;
        for (entity, peer) in ours.client_types().zip(entities) {
            let place = format!("{name}: {}", entity.name);
            assert_eq!(entity.name, peer["name"], "{place}");
            // The peer always counts from 1, but Warplanes replays count from 0.
            let type_id =
                peer["type_id"].as_u64().unwrap() - u64::from(ours.dialect == Dialect::Warplanes);
            assert_eq!(entity.type_id.map(u64::from), Some(type_id), "{place}");
            if peer.get("differs_from_stock").is_some() {
                continue;
            }
            let properties =
                entity.client_slots.iter().map(|&index| &entity.properties[index].name);
            let methods = entity.exposed_methods(MethodKind::Client).into_iter().map(|it| &it.name);
            assert_eq!(json!(Vec::from_iter(properties)), peer["client_properties"], "{place}");
            assert_eq!(json!(Vec::from_iter(methods)), peer["client_methods"], "{place}");
            compared += 1;
        }
        assert_eq!(compared, trusted, "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn ids_name_the_members_seen_in_replays() {
    let sets =
        [("wows_0_8_0", 403), ("wows_13_2_0", 562), ("wot_1_10_0", 363), ("wowp_2_1_17", 183)];
    for (name, rows) in sets {
        let ours = load(name);
        let path = checkout().join("../shared/corpus").join(name).join("payloads.jsonl");
        let payloads = std::fs::read_to_string(path).unwrap();
        assert_eq!(payloads.lines().count(), rows);
        for line in payloads.lines() {
            let row: serde_json::Value = serde_json::from_str(line).unwrap();
            let entity = ours.entity(row["entity"].as_str().unwrap()).unwrap();
            let index = row["index"].as_u64().unwrap() as usize;
            let (member, size) = if row["kind"] == "method" {
                let method = entity.exposed_methods(MethodKind::Client)[index];
                (&method.name, method.args_size)
            } else {
                let property = &entity.properties[entity.client_slots[index]];
                (&property.name, property.ty.size().filter(|_| row["kind"] == "property"))
            };
            assert_eq!(*member, row["name"], "{name}: {line}");
            let sent = row["hex"].as_str().unwrap().len() / 2;
            assert!(size.is_none_or(|size| size == sent), "{name}: {line}");
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_stock_example_agrees_in_every_field() {
    let expected =
        checkout().join("../shared/reference/vectors/defs/bigworld-simple.expected.json");
    let ours = load("bigworld-simple");
    assert_eq!(
        assert_agrees("bigworld-simple", &ours, &read_json(&expected)),
        ["bigworld-simple: ClientAvatar.prop5"]
    );
}

#[test]
#[ignore = "needs the corpus"]
fn packed_files_with_lower_case_names_load() {
    let tanks = load("wot_0_9_15_packed");
    let vehicle = tanks.entity("Vehicle").unwrap();
    assert_eq!(vehicle.origin.to_string(), "scripts/entity_defs/vehicle.def");
    let health = vehicle.client_properties().find(|property| property.name == "health").unwrap();
    assert_eq!(health.ty.keyword(), "INT16");
    assert!(tanks.entity("Account").unwrap().parts.iter().any(|part| part.name == "Chat"));
    assert!(tanks.warnings.is_empty(), "{:?}", tanks.warnings);
}

#[test]
#[ignore = "needs the corpus"]
fn stargate_skips_server_only_types_and_keeps_declared_order() {
    let stargate = load("stargate_worlds");
    assert_eq!(stargate.entity("SGWBlackMarket").unwrap().type_id, None);
    assert_eq!(stargate.entity("Account").unwrap().type_id, Some(7));
    assert_eq!(stargate.constants.max_cell_methods, 226);
    assert_eq!(stargate.constants.max_client_properties, 0);
    let methods = &stargate.entity("SGWPlayer").unwrap().client_methods;
    assert!(methods.iter().all(|method| method.exposed_index == Some(method.index)));
}

#[test]
#[ignore = "needs the corpus"]
fn stock_refusals_say_what_the_set_is() {
    let stock = |name| loader(name).dialect(Dialect::Stock);
    refusal(&stock("wows_0_8_0"), "set to `warships`");
    refusal(&stock("wot_1_10_0"), "or `tanks`");
    refusal(&stock("wowp_2_1_17"), "set to `warplanes`;");
    refusal(&stock("stargate_worlds"), "set to `stargate`;");
    for dialect in Dialect::ALL {
        refusal(&loader("kbengine_demo").dialect(dialect), "definitions for KBEngine");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn each_publishers_set_is_recognised() {
    let mut sets = vec![
        ("replays/versions/warships/0_11_0".to_owned(), "warships"),
        ("replays/versions/warships/13_8_0".to_owned(), "warships"),
        ("replays/versions/warships/15_5_0".to_owned(), "warships"),
        ("replays/versions/tanks/0.9.13".to_owned(), "tanks"),
        ("replays/versions/tanks/0.9.14".to_owned(), "tanks"),
        ("replays/versions/tanks/1.14.1".to_owned(), "tanks"),
    ];
    for (name, dialect) in corpus_sets::CORPUS {
        if dialect != "stock" {
            sets.push((format!("{name}/res"), dialect));
        }
    }
    for (root, dialect) in sets {
        let loader = Loader::new().root(checkout().join("../shared/corpus").join(root));
        refusal(&loader, &format!("set the `dialect` option to `{dialect}`, or to `stock`"));
    }
    assert_eq!(loader("bigworld-simple").load().unwrap().dialect, Dialect::Stock);

    let named = loader("wows_15_6_0").dialect(Dialect::Stock).self_streaming([""; 0]);
    assert_eq!(named.load().unwrap().entity("Avatar").unwrap().type_id, Some(0));
}
