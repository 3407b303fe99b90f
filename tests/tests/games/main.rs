//! Shipped games through the macro. Their files are not ours to distribute, so they are read from
//! `../shared/corpus` beside the checkout.
//!
//! They are slow to compile, so this target is built only when it is named. An ignored test in
//! `generated/compiling.rs` does that: `cargo test corpus -- --ignored`.

#[path = "../differential/mod.rs"]
#[allow(dead_code, unused_imports, reason = "with no corpus, nothing is generated that uses it")]
mod differential;

pub mod games {
    //! One module for each game.
    include!(concat!(env!("OUT_DIR"), "/corpus.rs"));
}

use bw_runtime::schema::Schema;
use bw_tests::fixture;
use bw_tests::json::{Expect, read_lines, same_value};

use crate::differential::generated::Message;
use crate::differential::{Coverage, SchemaPair};

fn games() -> Vec<SchemaPair> {
    let games = games::sets();
    assert_eq!(games.len(), 8, "built without the corpus: add it, and touch tests/build.rs");
    games
}

#[test]
fn corpus_generates_what_dynamic_does() {
    let mut coverage = Coverage::default();
    for game in &games() {
        game.compare(&mut coverage);
    }
    let Coverage { accepted, refused, nested, sent } = coverage;
    assert!([accepted, refused, nested, sent].iter().all(|&count| count > 1000), "{coverage:?}");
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
            let (members, decoded) = if kind == "method" {
                (&info.client_methods, game.call(info.id, index, &body).unwrap())
            } else {
                let mut messages = vec![Message::Whole(before.as_ref().unwrap_or(&body))];
                let nested = Message::Nested { body: &body, is_slice: kind == "slice" };
                if before.is_some() {
                    messages.push(nested);
                }
                let (decoded, result) = game.property(info.id, index, &messages);
                assert!(result.is_ok(), "{result:?}: {row}");
                (&info.properties, decoded)
            };
            assert_eq!(*members[index].name, *row["name"].text());
            assert!(same_value(&decoded.value, &row["value"]), "{}: {row}", decoded.value);
            // A row has no bytes for the value after a nested change, but has those before it.
            match &before {
                None => assert_eq!(decoded.bytes, body, "{row}"),
                Some(before) => {
                    let (decoded, _) = game.property(info.id, index, &[Message::Whole(before)]);
                    assert_eq!(decoded.bytes, *before, "{row}");
                }
            }
        }
        counts.push(rows.len());
    }
    assert_eq!(counts, [363, 183, 403, 562]);
}
