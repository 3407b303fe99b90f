//! `bw replay` on the games' own files: small ones that are written here, and the corpus's matches.

use std::collections::BTreeMap;
use std::time::Duration;

use bw_runtime::dynamic::{Dialect, Dynamic, Loader};
use bw_runtime::game_replay::{GameReplay, GameReplayFile};
use bw_runtime::mercury::Blowfish;
use bw_runtime::{Event, from_fn};
use serde_json::{Value as Json, json};

use crate::support::{Folder, Run, bw, corpus, json_lines, property, read_json};

const WARSHIPS_KEY: u128 = 0x29B7C909_383F8488_FA98EC4E_131979FB;
const TANKS_KEY: u128 = 0xDE72BEA0_DE04BEB1_DEFEBEEF_DEADBEEF;

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}

fn packet(kind: u32, time: f32, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&(body.len() as u32).to_le_bytes()[..], &kind.to_le_bytes(), &time.to_le_bytes(), &body]
        .concat()
}

/// The packets are stored in zlib's form and not compressed, so that any part of them can be read.
fn container(key: u128, metadata: &Json, packets: &[u8]) -> Vec<u8> {
    let mut packed = miniz_oxide::deflate::compress_to_vec_zlib(packets, 0);
    packed[1] = 0xDA;
    packed.resize(packed.len().next_multiple_of(8), 0);
    Blowfish::new(&key.to_be_bytes()).unwrap().encrypt(&mut packed, &mut 0);
    let mut file = vec![0x12, 0x32, 0x34, 0x11, 1, 0, 0, 0];
    file.extend(sized(metadata.to_string().as_bytes()));
    file.extend((packets.len() as u32).to_le_bytes());
    file.extend(sized(&packed));
    file
}

/// The player gets a cell, is greeted, moves, and the match has results.
fn warships() -> Vec<u8> {
    let id = &5_i32.to_le_bytes();
    let position = [1.0_f32, 2.0, 3.0].map(f32::to_le_bytes).concat();
    let packets = [
        packet(0x00, 0.0, &[id, &[1, 0], &sized(&[0])]),
        packet(0x01, 0.0, &[id, &[1, 0, 0, 0], &[0; 28], &sized(&[100, 0])]),
        packet(0x99, 0.25, &[b"camera"]),
        packet(0x08, 0.5, &[id, &[0; 4], &sized(&[7])]),
        packet(0x2C, 1.5, &[id, &[0; 4], &position, &[0; 12]]),
        packet(0x22, 2.0, &[&sized(br#"{"won":true}"#)]),
    ];
    let metadata = json!({"clientVersionFromExe": "15,4,0,1", "vehicles": []});
    container(WARSHIPS_KEY, &metadata, &packets.concat())
}

fn definitions(argument: &str) -> String {
    let greet = format!("<greet><Arg>{argument}</Arg></greet>");
    format!(
        "<root><Properties>{}</Properties><ClientMethods>{greet}</ClientMethods></root>",
        property("hp", "UINT8")
    )
}

/// A folder with the file `match`, and with `versions` of which 15_4_0 and 0.9.13 fit.
fn folder_with(file: &[u8]) -> Folder {
    let folder = Folder::with(&[]);
    folder.write("match", file);
    let list = "<root><ClientServerEntities><Avatar/></ClientServerEntities></root>";
    for (version, argument) in [("15_4_0", "UINT8"), ("15_4_0_2", "UINT16"), ("0.9.13", "UINT8")] {
        folder.write(&format!("versions/{version}/scripts/entities.xml"), list);
        folder.write(
            &format!("versions/{version}/scripts/entity_defs/Avatar.def"),
            definitions(argument),
        );
    }
    folder
}

fn replay(folder: &Folder, options: &[&str]) -> Run {
    bw(["replay", &folder.path("match"), "--json", "--moves"].iter().chain(options))
}

fn events(output: &str) -> Vec<Json> {
    json_lines(output).into_iter().map(|line| line["event"].clone()).collect()
}

#[test]
fn a_match_plays_with_the_definitions_of_its_version() {
    let folder = folder_with(&warships());
    let output = replay(&folder, &["--versions", &folder.path("versions")]).ok();
    assert_eq!(events(&output), ["header", "player", "enter", "method", "move", "results"]);
    let lines = json_lines(&output);
    assert_eq!([&lines[0]["game"], &lines[0]["version"]], ["warships", "15.4.0.1"]);
    assert_eq!(lines[2]["properties"], json!({"hp": 100}));
    assert_eq!(
        lines[3],
        json!({"event": "method", "entity": 5, "type": "Avatar", "name": "greet", "args": [7], "time": 0.5})
    );
    assert_eq!(lines[4]["position"], json!([1.0, 2.0, 3.0]));
    assert_eq!(lines[5]["results"], json!({"won": true}));
}

#[test]
fn without_definitions_it_prints_the_header_and_the_results() {
    assert_eq!(events(&replay(&folder_with(&warships()), &[]).ok()), ["header", "results"]);
}

#[test]
fn early_tanks_numbers_its_types_from_zero() {
    let metadata = json!({"clientVersionFromXml": "World of Tanks v.0.9.13 #63"});
    let player = packet(0x00, 0.0, &[&[5, 0, 0, 0, 0, 0], &sized(&[])]);
    let folder = folder_with(&container(TANKS_KEY, &metadata, &player));
    let lines = json_lines(&replay(&folder, &["--versions", &folder.path("versions")]).ok());
    assert_eq!([&lines[0]["game"], &lines[1]["type"]], ["tanks", "Avatar"]);
}

#[test]
fn other_definitions_are_never_guessed_at() {
    let folder = folder_with(&warships());
    replay(&folder, &["-r", &folder.path("versions/15_4_0_2")])
        .fails("needs those of warships 15.4.0.1");
    std::fs::remove_dir_all(folder.path("versions/15_4_0")).unwrap();
    replay(&folder, &["--versions", &folder.path("versions")])
        .fails("has no definitions of warships 15.4.0.1");
}

#[test]
fn a_cut_off_match_gives_what_it_has() {
    let file = warships();
    let folder = folder_with(&file[..file.len() - 60]);
    let output = replay(&folder, &["--versions", &folder.path("versions")])
        .fails("cut off or damaged after 4 packets");
    assert_eq!(events(&output), ["header", "player", "enter", "method"]);
    replay(&folder, &[]).fails("cut off");
}

#[test]
fn a_damaged_file_is_named_and_the_others_are_still_read() {
    let file = warships();
    let lengths = 12 + usize::from(file[8]);
    let mut bomb = file.clone();
    bomb[lengths + 3] = 0x7F;
    let folder = folder_with(&file);
    for (bytes, cause) in [
        (&file[..20], "it ends before its packets"),
        (&file[..lengths + 8], "it has a header and no packets"),
        (&bomb[..], "over the limit of 256 MiB"),
    ] {
        folder.write("bad", bytes);
        let run = bw(["replay", "--json", &folder.path("bad"), &folder.path("match")]);
        assert!(run.stderr.contains(cause), "{run:?}");
        assert_eq!(events(&run.fails("1 of 2 files failed")), ["header", "results"]);
    }
}

#[test]
fn the_library_plays_by_time_seeks_back_and_hands_over_unknown_packets() {
    let folder = folder_with(&warships());
    let loader = Loader::new().root(folder.path("versions/15_4_0")).dialect(Dialect::Warships);
    let file = GameReplayFile::open(folder.path("match")).unwrap();
    let mut replay = GameReplay::new(Dynamic::new(loader.load().unwrap()), file).unwrap();
    let mut seek = |milliseconds| {
        let mut heard = Vec::new();
        let mut handler = from_fn(|world, id, event| {
            if matches!(event, Event::Call(_) | Event::RawPacket { kind: 0x99, .. }) {
                heard.push(event.describe(world, id).to_string());
            }
        });
        replay.seek(Duration::from_millis(milliseconds), &mut handler).unwrap();
        drop(handler);
        (heard, replay.is_active())
    };
    let camera = String::from(r#"raw packet kind=153 data=b"camera""#);
    assert_eq!(seek(499), (vec![camera.clone()], true));
    assert_eq!(seek(500), (vec!["Avatar 5 greet(7)".into()], true));
    assert_eq!(seek(9000), (vec![], false));
    assert_eq!(seek(300), (vec![camera], true));
}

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
