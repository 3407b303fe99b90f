//! `bw replay` on the games' own files.

mod corpus;
mod files;
mod map;
mod options;
mod tanks;

use std::time::Duration;

use bw_runtime::dynamic::{Dialect, Dynamic, Loader};
use bw_runtime::game_replay::{GameReplay, GameReplayFile};
use bw_runtime::{Event, from_fn};
use serde_json::json;

use self::files::*;
use crate::support::{bw, json_lines};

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

#[test]
fn many_files_come_in_their_order_and_each_event_names_its_own() {
    let folder = folder_with(&warships());
    let paths = Vec::from_iter((0..40).map(|number| folder.path(&format!("{number}.wowsreplay"))));
    for path in &paths {
        std::fs::write(path, warships()).unwrap();
    }
    let options = ["replay", "--json", "--versions", &folder.path("versions")].map(String::from);
    let run = bw(options.iter().chain(&paths));
    assert!(run.stderr.ends_with("read 40 of 40 files\n"), "{run:?}");
    let files = Vec::from_iter(json_lines(&run.ok()).iter().map(|line| line["file"].clone()));
    assert_eq!(files, Vec::from_iter(paths.iter().flat_map(|path| [path.as_str(); 5])));
}

#[test]
fn packets_that_are_longer_than_stated_are_not_inflated() {
    let mut file = warships();
    let length = 12 + usize::from(file[8]);
    file[length] = 30;
    let folder = folder_with(&file);
    let output =
        replay(&folder, &["--versions", &folder.path("versions")]).fails("after 1 packets");
    assert_eq!(events(&output), ["header", "player"]);
}

mod generated {
    use super::*;

    bw_runtime::bw_entities!("../bw-runtime/doc-res", dialect = "warships");

    struct Listener;

    impl AvatarStub<Vec<String>> for Listener {
        fn on_chat(&mut self, cx: &mut bw_runtime::Context<'_, Avatar, Vec<String>>, text: &str) {
            let line = format!("{}: {text}", cx.props().name);
            cx.game.push(line);
        }
    }

    #[test]
    fn a_match_plays_through_stubs() {
        let cell =
            packet(0x01, 0.0, &[&[5, 0, 0, 0, 1, 0, 0, 0], &[0; 28], &sized(b"\x03Ada\0\0")]);
        let folder = ships(&[], &[player(), cell, call(0, &blob(b"hi"))]);
        let file = GameReplayFile::open(folder.path("match")).unwrap();
        let mut replay = GameReplay::new(Entities, file).unwrap();
        let mut stubs = EntityFactory::new().avatar(|_| Listener).build();
        let mut heard = Vec::new();
        replay.update(Duration::from_secs(2), &mut stubs.with(&mut heard)).unwrap();
        assert_eq!(heard, ["Ada: hi"]);
    }
}
