use std::io::{BufRead, BufReader, Write};

use serde_json::{Value as Json, json};

use crate::support::*;

const PONG: &str = r#"{"entity":"Account","kind":"method","index":0,"hex":"07000000"}"#;
const ANSWER: &str = "{\"name\":\"pong\",\"value\":[7]}\n";

fn decode(res: &str, input: impl AsRef<[u8]>) -> Run {
    Run::of(&mut command(["decode", "-q", "-r", res]), input)
}

fn name_and_value(answer: &Json) -> Json {
    json!({ "name": answer["name"], "value": answer["value"] })
}

/// The corpus widens each 32-bit float, where we write its shortest form.
fn is_same(ours: &Json, expected: &Json) -> bool {
    match (ours, expected) {
        (Json::Array(a), Json::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Json::Object(a), Json::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| is_same(a, b))
        }
        _ if ours.is_f64() && ours != expected => {
            ours.as_f64().map(|it| f64::from(it as f32)) == expected.as_f64()
        }
        _ => ours == expected,
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_payload_of_the_corpus_decodes_to_its_value() {
    let mut count = 0;
    for (name, dialect) in CORPUS {
        let file = corpus(&format!("{name}/payloads.jsonl"));
        let Ok(rows) = std::fs::read_to_string(&file) else { continue };
        let res = corpus(&format!("{name}/res"));
        let answers = json_lines(&bw(["decode", &file, "-r", &res, "--dialect", dialect]).ok());
        for (answer, row) in answers.iter().zip(json_lines(&rows)) {
            let expected = json!({ "name": row["name"], "value": row["value"] });
            assert!(is_same(&name_and_value(answer), &expected), "{name}: {answer} for {row}");
            count += 1;
        }
    }
    assert_eq!(count, 403 + 562 + 363 + 183);
}

#[test]
fn nested_changes_give_the_originals_values() {
    let vectors = read_json(checkout("defs-fixtures/reference/vectors/nested-changes.json"));
    let scenario = &vectors["scenarios"][0];
    let ty = "ARRAY <of> UINT8 </of>";
    assert_eq!(scenario["properties"][0]["type"], format!("<Type> {ty} </Type>"));
    let res = Folder::res(&[("T", &format!("<Properties>{}</Properties>", property("a", ty)))]);
    let line = |change: &Json| {
        let kind = change["message"].as_str().unwrap().replace("EntityProperty", "");
        json!({
            "entity": "T",
            "kind": kind.replace("entityProperty", "property"),
            "index": 0,
            "hex": change["bytes"],
            "before_hex": change["beforeBytes"],
        })
    };
    let changes = scenario["changes"].as_array().unwrap();
    let input: String = changes.iter().map(|change| format!("{}\n", line(change))).collect();
    let expected = changes.iter().map(|change| json!({ "name": "a", "value": change["after"] }));
    let answers = json_lines(&decode(&res.path(""), input).ok());
    assert_eq!(Vec::from_iter(answers.iter().map(name_and_value)), Vec::from_iter(expected));
    for (answer, next) in answers.iter().zip(&changes[1..]) {
        if next["message"] != "entityProperty" && answer.get("path").is_some() {
            assert_eq!(answer["after_hex"], next["beforeBytes"]);
        }
    }

    let mut alone = line(&changes[1]);
    alone["before_hex"].take();
    decode(&res.path(""), alone.to_string()).fails("needs `before_hex`");
}

#[test]
fn values_are_written_in_the_notation() {
    let cases = [
        ("FLOAT32", "cdcccc3d", "0.1"),
        ("FLOAT32", "0000c07f", r#""nan""#),
        ("FLOAT64", "000000000000f0ff", r#""-inf""#),
        ("UINT64", "ffffffffffffffff", "18446744073709551615"),
        ("VECTOR2", "0000803f000000c0", "[1.0,-2.0]"),
        ("STRING", "026869", r#""hi""#),
        ("STRING", "01ff", r#"{"hex":"ff"}"#),
        ("UNICODE_STRING", "071b7fc29be280ae", r#""\u001b\u007f\u009b\u202e""#),
        ("BLOB", "026869", r#"{"hex":"6869"}"#),
        ("PYTHON", "0480024e2e", r#"{"hex":"80024e2e"}"#),
        ("USER_TYPE<implementedBy>a.b</implementedBy>", "026869", r#"{"hex":"6869"}"#),
        (
            "BLOB",
            &format!("ff881300{}", "61".repeat(5000)),
            &json!({"hex": "61".repeat(5000)}).to_string(),
        ),
    ];
    for (ty, hex, value) in cases {
        let res = Folder::res(&[("T", &format!("<Properties>{}</Properties>", property("p", ty)))]);
        let line = json!({ "entity": "T", "kind": "property", "index": 0, "hex": hex });
        let answer = decode(&res.path(""), line.to_string()).ok();
        assert_eq!(answer, format!("{{\"name\":\"p\",\"value\":{value}}}\n"));
    }
}

#[test]
fn calls_to_the_server_decode_and_a_type_id_names_a_type() {
    let input = r#"{"entity":0,"kind":"base_method","index":3,"hex":"07000000"}
        {"entity":"Avatar","kind":"cell_method","index":3,"hex":"026869"}"#;
    let expected = [json!({"name": "ping", "value": [7]}), json!({"name": "say", "value": ["hi"]})];
    assert_eq!(json_lines(&decode(&arena(), input).ok()), expected);
}

#[test]
fn input_is_taken_as_people_save_it() {
    let text = format!("\u{FEFF}\r\n{PONG}\r\n\r\n \t\r\n  {}", PONG.replace(":0", ":0.0"));
    let utf16 = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    for input in [text.as_bytes(), &utf16] {
        assert_eq!(decode(&arena(), input).ok(), ANSWER.repeat(2));
    }
    assert_eq!(decode(&arena(), "").ok(), "");
}

#[test]
fn a_bad_line_gets_an_error_and_the_rest_go_on() {
    let cases = [
        (PONG.replace("07000000", "0700"), "Account.pong.token at byte 0: needs 4 bytes, has 2"),
        (PONG.replace("07000000", "0700000000"), "1 byte is left unread"),
        (PONG.replace("07000000", "070"), "`hex` is not bytes in hex"),
        (PONG.replace("Account", "Arena"), "there is no client type \"Arena\""),
        (PONG.replace(":0", ":6"), "Account has no client method with index 6"),
        (PONG.replace("method", "call"), "unknown variant `call`"),
        (PONG.replace("index", "id"), "missing field `index`"),
        (PONG.replace(":0", ":-1"), "`index` is not a whole number"),
        ("pong 7".into(), "each line must be one JSON object"),
    ];
    let input: String = cases.iter().map(|(line, _)| format!("\n{line}\n")).collect();
    let output = decode(&arena(), input + PONG).fails("9 of 10 messages failed, first on line 2");
    assert!(output.ends_with(ANSWER));
    for (answer, (_, cause)) in json_lines(&output).iter().zip(cases) {
        assert!(answer["error"].as_str().unwrap().contains(cause), "{answer}");
        assert_eq!(answer.as_object().unwrap().len(), 1);
    }
}

#[test]
fn each_answer_comes_before_the_next_line_is_needed() {
    let mut child = command(["decode", "-r", &arena()]).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for _ in 0..2 {
        write!(child.stdin.as_ref().unwrap(), "{PONG}\n\n").unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), ANSWER.trim());
    }
    assert!(child.wait().unwrap().success());
}

fn decode_ship(lines: &[Json]) -> crate::support::Run {
    let bag =
        "ARRAY <of> FIXED_DICT <Properties> <kind><Type>UINT8</Type></kind> </Properties> </of>";
    let properties =
        [property("hp", "UINT16"), property("tag", "STRING"), property("bag", bag)].concat();
    let res = Folder::res(&[("Ship", &format!("<Properties>{properties}</Properties>"))]);
    let input: String = lines.iter().map(|line| format!("{line}\n")).collect();
    crate::support::Run::of(&mut crate::support::command(["decode", "-r", &res.path("")]), input)
}

#[test]
fn a_creation_gives_its_properties() {
    let run =
        decode_ship(&[json!({"entity": "Ship", "kind": "create", "hex": "0200640001026869"})]);
    assert_eq!(json_lines(&run.ok()), [json!({"value": {"hp": 100, "tag": "hi"}})]);
}

#[test]
fn a_nested_change_finds_its_property_and_gives_its_path_and_the_new_bytes() {
    // The bits are 1, property 2 of 3, 1, element 1 of 2, 0, and the only field.
    let change = json!({"entity": "Ship", "kind": "nested", "hex": "d809", "before_hex": "020102"});
    let expected = json!({
        "name": "bag", "value": [{"kind": 1}, {"kind": 9}], "path": [1, "kind"], "after_hex": "020109",
    });
    assert_eq!(json_lines(&decode_ship(&[change]).ok()), [expected]);
}

#[test]
fn only_messages_that_do_not_fit_the_definitions_suggest_a_mismatch() {
    let line = |hex| json!({"entity": "Ship", "kind": "property", "index": 0, "hex": hex});
    decode_ship(&[line("01")]).fails("probably do not match");
    assert!(!decode_ship(&[line("no hex")]).stderr.contains("probably"));
}

#[test]
fn early_tanks_numbers_its_types_from_zero() {
    let method = |name| format!("<ClientMethods><{name}><Arg>UINT8</Arg></{name}></ClientMethods>");
    let folder = Folder::res(&[("Account", &method("greet")), ("Avatar", &method("fire"))]);
    for (dialect, name) in [("tanks", "greet"), ("early-tanks", "fire")] {
        let mut command = command(["decode", "-r", &folder.path(""), "--dialect", dialect]);
        let line = r#"{"entity":1,"kind":"method","index":0,"hex":"07"}"#;
        assert_eq!(
            json_lines(&Run::of(&mut command, line).ok()),
            [json!({"name": name, "value": [7]})]
        );
    }
}
