//! The corpus's matches, against results that were worked out with another reader.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::support::{Folder, bw, corpus, json_lines, read_json};

/// The expected results have all bytes as hex, and floats with fewer digits.
fn is_same(ours: &Json, expected: &Json) -> bool {
    match (ours, expected) {
        (Json::Array(a), Json::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Json::Object(a), Json::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| is_same(a, &expected[key]))
        }
        (Json::String(text), Json::Object(_)) => expected["hex"] == hex::encode(text),
        (Json::Number(a), Json::Number(b)) if a.is_f64() => {
            a.as_f64().map(|it| it as f32) == b.as_f64().map(|it| it as f32)
        }
        _ => ours == expected,
    }
}

fn check_match(name: &str) {
    let expected = read_json(corpus(&format!("replays/{name}.expected.json")));
    let path = |key: &str| corpus(&format!("replays/{}", expected[key].as_str().unwrap()));
    let lines =
        json_lines(&bw(["replay", &path("file"), "-r", &path("res"), "--json", "--moves"]).ok());
    assert_eq!(
        [&lines[0]["game"], &lines[0]["version"]],
        [&expected["game"], &expected["version"]]
    );
    let of = |event: &str| Vec::from_iter(lines.iter().filter(|line| line["event"] == event));
    assert_eq!(of("skipped").first(), None, "{name}");

    let calls = of("method");
    let mut counts = BTreeMap::<String, u64>::new();
    for call in &calls {
        let method =
            format!("{}.{}", call["type"].as_str().unwrap(), call["name"].as_str().unwrap());
        *counts.entry(method).or_default() += 1;
    }
    assert_eq!(json!(counts), expected["calls"], "{name}");
    for sample in expected["samples"].as_array().unwrap() {
        let call = calls[sample["ordinal"].as_u64().unwrap() as usize];
        for key in ["time", "entity", "type", "name", "args"] {
            assert!(is_same(&call[key], &sample[key]), "{name}: {call} is not {sample}");
        }
    }

    let total = |key: &str| expected["totals"][key].as_u64().unwrap() as usize;
    let moves = of("move");
    assert_eq!(moves.len(), total("moves") + total("own_moves"), "{name}");
    // The player is no creation, and enters again whenever its vehicle does.
    let player = &of("player")[0]["entity"];
    let created = of("enter").into_iter().filter(|line| line["entity"] != *player);
    assert_eq!(created.count(), total("creations"), "{name}");
    // A packet with several properties is not in the totals.
    assert!(of("property").len() >= total("property_updates") + total("nested_changes"), "{name}");
    for last in expected["last_positions"].as_array().unwrap() {
        let ours = moves.iter().rfind(|line| line["entity"] == last["entity"]).unwrap();
        assert!(is_same(&ours["position"], &last["position"]), "{name}: {ours} is not {last}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_warships_matches_of_the_corpus_give_their_expected_results() {
    for version in ["0.8.0", "0.11.0", "13.8.0", "15.5.0"] {
        check_match(&format!("warships-{version}"));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_tanks_and_warplanes_matches_of_the_corpus_give_their_expected_results() {
    for name in ["tanks-0.9.13", "tanks-0.9.14", "tanks-1.10.0", "tanks-1.14.1", "warplanes-2.1.17"]
    {
        check_match(name);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_map_of_a_corpus_match_names_the_players_of_its_metadata() {
    let folder = Folder::with(&[]);
    for name in ["warships-0.8.0", "warships-15.5.0", "tanks-0.9.13"] {
        let expected = read_json(corpus(&format!("replays/{name}.expected.json")));
        let path = |key: &str| corpus(&format!("replays/{}", expected[key].as_str().unwrap()));
        bw(["replay", &path("file"), "-r", &path("res"), "--map", &folder.path("map.svg")]).ok();
        let header = json_lines(&bw(["replay", &path("file"), "--json"]).ok()).remove(0);
        let players = header["metadata"]["vehicles"].to_string();
        let svg = folder.read("map.svg");
        let document = roxmltree::Document::parse(&svg).unwrap();
        let titles = document.descendants().filter(|it| it.has_tag_name("title")).skip(1);
        let names = Vec::from_iter(titles.map(|it| format!("\"name\":{}", json!(it.text()))));
        assert!(names.len() >= 14 && names.iter().all(|it| players.contains(it)), "{names:?}");
    }
}
