//! `bw replay`.

use std::fs;

use serde_json::{Value as Json, json};

use crate::support::{Folder, Run, arena, bw, checkout, json_lines, squeezed};

fn fixture(name: &str) -> String {
    checkout(&format!("defs-fixtures/reference/sessions/replay/{name}"))
}

fn replay(file: &str, options: &[&str]) -> Run {
    bw(["replay", file, "-r", &arena()].iter().chain(options))
}

#[test]
fn its_methods_are_those_that_the_original_reported() {
    let key = fixture("replay.pubkey");
    let run = replay(&fixture("arena.replay"), &["--json", "--public-key", &key]);
    assert!(run.stderr.ends_with("75 ticks, all verified\n"), "{run:?}");
    let ours = json_lines(&run.ok());
    assert_eq!(ours[0]["metadata"], json!({"game": "arena", "match": "first round"}));

    let methods = |lines: &[Json], event: &str, name: &str| {
        let lines = lines.iter().filter(|it| it["event"] == event);
        Vec::from_iter(lines.map(|it| json!([it["entity"], it["type"], it[name], it["args"]])))
    };
    let theirs = json_lines(&fs::read_to_string(fixture("playback.jsonl")).unwrap());
    let theirs = methods(&theirs, "onEntityMethod", "method");
    assert!(!theirs.is_empty());
    assert_eq!(methods(&ours, "method", "name"), theirs);
}

#[test]
fn a_cut_off_file_gives_what_it_has_and_says_so() {
    let folder = Folder::with(&[]);
    folder.write("cut", &fs::read(fixture("arena.replay")).unwrap()[..4300]);
    let text = replay(&folder.path("cut"), &[]).fails("cut off after 70 ticks");
    assert!(squeezed(&text).contains(&"0 client_gained Avatar 3".into()), "{text}");
    replay(&folder.path("missing"), &[]).fails("missing");
}
