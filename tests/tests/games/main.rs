//! Shipped games through the macro. Their files are not ours to distribute, so they are read from
//! `../shared/corpus` beside the checkout.
//!
//! They are slow to compile, so this target is built only when it is named. An ignored test in
//! `generated/compiling.rs` does that: `cargo test corpus -- --ignored`.

#[path = "../twins/mod.rs"]
#[allow(dead_code, unused_imports, reason = "with no corpus, nothing is generated that uses it")]
mod twins;

pub mod games {
    //! One module for each game.
    include!(concat!(env!("OUT_DIR"), "/corpus.rs"));
}

use bw_runtime::schema::Schema;
use bw_tests::fixture;
use bw_tests::json::{Expect, read_lines, same_value};

use crate::twins::probe::Message;
use crate::twins::{Tally, Twins};

fn games() -> Vec<Twins> {
    let games = games::sets();
    assert_eq!(games.len(), 8, "built without the corpus: add it, and touch tests/build.rs");
    games
}

#[test]
fn corpus_generates_what_dynamic_does() {
    let mut tally = Tally::default();
    games().iter().for_each(|game| game.compare(&mut tally));
    let Tally { accepted, refused, nested, sent } = tally;
    assert!([accepted, refused, nested, sent].iter().all(|&count| count > 1000), "{tally:?}");
}

#[test]
fn corpus_payloads_decode_and_encode_back() {
    let mut counts = Vec::new();
    for game in games() {
        let file = fixture("../../shared/corpus").join(game.name).join("payloads.jsonl");
        if !file.exists() {
            continue;
        }
        let rows = read_lines(&file);
        for row in &rows {
            let info = game.dynamic.info().find(row["entity"].text()).unwrap();
            let kind = row["kind"].text();
            let index = row["index"].int();
            let body = row["hex"].bytes();
            let before = row.get("before_hex").map(Expect::bytes);
            let (members, seen) = if kind == "method" {
                (&info.client_methods, game.call(info.id, index, &body).unwrap())
            } else {
                let mut messages = vec![Message::Whole(before.as_ref().unwrap_or(&body))];
                let nested = Message::Nested { body: &body, is_slice: kind == "slice" };
                messages.extend(before.is_some().then_some(nested));
                let (seen, report) = game.property(info.id, index, &messages);
                assert!(report.is_ok(), "{report:?}: {row}");
                (&info.properties, seen)
            };
            assert_eq!(*members[index].name, *row["name"].text());
            assert!(same_value(&seen.value, &row["value"]), "{}: {row}", seen.value);
            // A row has no bytes for the value after a nested change, but has those before it.
            match &before {
                None => assert_eq!(seen.bytes, body, "{row}"),
                Some(before) => {
                    let (seen, _) = game.property(info.id, index, &[Message::Whole(before)]);
                    assert_eq!(seen.bytes, *before, "{row}");
                }
            }
        }
        counts.push(rows.len());
    }
    assert_eq!(counts, [363, 183, 403, 562]);
}
