//! Every recorded capture, against what the original client was told to do and reported.

use bw_runtime::Value;
use bw_runtime::dynamic::{Dynamic, Loader, MethodKind};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::captures::Recording;
use crate::support::{arena, bw, json_lines};

/// Who was called, and the bytes that our printed arguments stand for, in the form of the logs.
fn our_call(schema: &Dynamic, line: &Json) -> Json {
    let kind = match line["side"].as_str() {
        Some("base") => MethodKind::Base,
        Some(_) => MethodKind::Cell,
        None => MethodKind::Client,
    };
    let entity = schema.entity(line["type"].as_str().unwrap()).unwrap();
    let method = entity.method(kind, line["name"].as_str().unwrap()).unwrap();
    let args: Vec<Value> = serde_json::from_value(line["args"].clone()).unwrap();
    let bytes = method.encode(&args).unwrap();
    let payload = match bytes.len() {
        ..=4096 => json!(hex::encode(bytes)),
        length => json!({"length": length, "sha256": hex::encode(Sha256::digest(bytes))}),
    };
    json!([line["entity"], line["type"], line["side"], line["name"], payload])
}

fn their_call(line: &Json) -> Json {
    json!([line["entity"], line["type"], line["part"], line["method"], line["payload"]])
}

/// The entity, and the bits of x and z if they were sent.
fn place(line: &Json) -> Json {
    let bits = |at: usize| line["position"][at].as_f64().filter(|&it| it != -13000.0);
    json!([line["entity"], bits(0).map(|x| x as f32), bits(2).map(|z| z as f32)])
}

#[test]
fn every_recording_gives_the_calls_and_moves_that_the_original_reported() {
    let schema = Dynamic::new(Loader::new().root(arena()).load().unwrap());
    let recordings = Recording::all();
    assert_eq!(recordings.len(), 43);
    for recording in recordings {
        let name = &recording.0;
        let capture = recording.path("traffic.pcap");
        let run = bw(["sniff", &capture, "-qr", &arena(), &recording.key_option(), "--json"]);
        assert_eq!((run.status, &*run.stderr), (Some(0), ""), "{name}");
        let ours = json_lines(&run.stdout);
        let theirs = recording.lines("events.jsonl");
        let pick = |lines: &[Json], event: &str, form: &dyn Fn(&Json) -> Json| {
            let is_it = |it: &&Json| it["event"] == event && it["source"] != "cell";
            Vec::from_iter(lines.iter().filter(is_it).map(form))
        };
        let compare = |events: [&str; 2], forms: [&dyn Fn(&Json) -> Json; 2]| {
            let ours = pick(&ours, events[0], forms[0]);
            let theirs = pick(&theirs, events[1], forms[1]);
            for at in 0..ours.len().max(theirs.len()) {
                assert_eq!(ours.get(at), theirs.get(at), "{name}: {} {at}", events[0]);
            }
        };
        let call = |line: &Json| our_call(&schema, line);
        let nothing = |_: &Json| Json::Null;
        compare(["call", "call"], [&call, &their_call]);
        compare(["method", "onEntityMethod"], [&call, &their_call]);
        compare(["client_move", "move"], [&place, &place]);
        let footing = |line: &Json| line["on_ground"].clone();
        compare(["client_move", "move"], [&footing, &footing]);
        compare(["log_on_failed", "onLogOnFailure"], [&nothing, &nothing]);
        compare(["logged_on", "onLoggedOn"], [&nothing, &nothing]);
        compare(["logged_off", "onLoggedOff"], [&nothing, &nothing]);
        // The capture also has the moves that the link went on to lose or to deliver late.
        if name != "lossy" && name != "reordered" {
            compare(["move", "onEntityMoveWithError"], [&place, &place]);
        }
        for trouble in ["skipped", "gap", "locked"] {
            assert_eq!(pick(&ours, trouble, &Json::clone), [] as [Json; 0], "{name}");
        }
        assert_eq!(ours.last().unwrap()["logins"], 1, "{name}");
    }
}
