use serde_json::{Value as Json, json};

use crate::support::*;

const FLAGS: &str = "Const GhostedData OtherClientData OwnClientData BaseData CellData \
    ClientServerData Persistent Identifier Indexed Unique";

fn pick(object: &Json, keys: &str) -> Json {
    keys.split(' ').filter_map(|key| Some((key, object.get(key)?.clone()))).collect()
}

/// The ProcessDefs dictionary that a vector was condensed from.
fn expand(vector: &Json) -> Json {
    let list = |list: &Json| list.as_array().unwrap().clone();
    let property = |vector: &Json| {
        let mut property = pick(vector, "name type index clientServerFullIndex streamSize");
        for flag in FLAGS.split_whitespace() {
            let is_it = |it: &Json| it.as_str().unwrap().eq_ignore_ascii_case(flag);
            property[format!("is{flag}")] = list(&vector["is"]).iter().any(is_it).into();
        }
        property
    };
    let entity = |vector: &Json| {
        let mut entity = pick(vector, "name index clientIndex isService isPersistent");
        for part in ["Client", "Base", "Cell"] {
            for key in [format!("canBeOn{part}"), format!("has{part}Script")] {
                entity[key] = vector[format!("canBeOn{part}")].clone();
            }
            let key = format!("{}Methods", part.to_lowercase());
            let keys = "name isExposed internalIndex exposedIndex streamSize args returnValues";
            entity[&key] = list(&vector[&key]).iter().map(|it| pick(it, keys)).collect();
        }
        let all = Vec::from_iter(list(&vector["allProperties"]).iter().map(property));
        for key in ["clientProperties", "baseToClientProperties", "cellToClientProperties"] {
            let indices = list(&vector[key]).into_iter().map(|it| it.as_u64().unwrap() as usize);
            entity[key] = indices.map(|index| all[index].clone()).collect();
        }
        entity["allProperties"] = all.into();
        entity
    };
    let mut entities = Vec::from_iter(list(&vector["entityTypes"]).iter().map(entity));
    entities.sort_by_key(|entity| entity["name"].as_str().unwrap().to_owned());
    json!({ "constants": vector["constants"], "entityTypes": entities })
}

fn dictionary(options: &[&str]) -> Json {
    serde_json::from_str(&bw(["defs", "describe", "--json"].iter().chain(options)).ok()).unwrap()
}

#[test]
fn the_dictionary_is_the_originals_for_every_tree() {
    for Tree { name, options, expected } in trees() {
        let options = Vec::from_iter(options.iter().map(|option| &**option));
        assert_eq!(dictionary(&options), expand(&expected), "{name}");
    }
}

#[test]
fn the_dictionary_is_the_originals_for_the_arena() {
    let expected = read_json(checkout("defs-fixtures/reference/vectors/defs/arena.expected.json"));
    let mut expected = expand(&expected);
    assert_eq!(dictionary(&["-r", &arena()]), expected);

    expected["entityTypes"].as_array_mut().unwrap().retain(|entity| entity["name"] == "Ferry");
    assert_eq!(dictionary(&["-r", &arena(), "Ferry"]), expected);
}

#[test]
#[ignore = "needs the corpus"]
fn the_dictionary_is_the_originals_for_the_corpus_example() {
    let expected = read_json(corpus("../reference/vectors/defs/bigworld-simple.expected.json"));
    assert_eq!(dictionary(&["-r", &corpus("bigworld-simple/res")]), expand(&expected));
}

#[test]
fn tables_give_ids_sizes_and_origins() {
    let lines = squeezed(&bw(["defs", "describe", "-r", &arena()]).ok());
    for expected in [
        "digest 1D05986063935D0D95E4793A26CA455B",
        "1 Avatar client, base, cell Avatar.def:1",
        "Arena: not on clients",
        "0 158 1 characterSlots BASE_AND_CLIENT Account.def:25 UINT8",
        "5 64 var2 onNews - Account.def:53 (text: STRING)",
        "3 137 4 ping yes Account.def:89 (token: UINT32)",
        "0 12 1 strike ALL_CLIENTS Creature.def:75 (power: UINT8)",
        "WEAPON var alias.xml:30 {kind: UINT16, wear: FLOAT32} or None",
    ] {
        assert!(lines.iter().any(|line| line == expected), "{expected}");
    }
    for overflow in ["97 nested ", "98 157.0 var1 "] {
        assert!(lines.iter().any(|line| line.starts_with(overflow)), "{overflow}");
    }
}

#[test]
fn options_reach_the_loader() {
    let res = Folder::with(&[
        ("scripts/entities.xml", "<root><Spawner/><Door/><Key/></root>"),
        ("scripts/entity_defs/Spawner.def", "<root/>"),
        ("scripts/entity_defs/Door.def", "<root/>"),
        ("scripts/entity_defs/Key.def", "<root/>"),
    ]);
    bw(["defs", "describe", "-r", &res.path("")]).fails("client_types");
    let digest = "00112233445566778899AABBCCDDEEFF";
    let options = ["--client-types", "Key, Door", "--dialect", "tanks", "--digest", digest];
    let described = dictionary(&[&options[..], &["-r", &res.path("")]].concat());
    assert_eq!(described["constants"]["digest"], digest);
    let ids = described["entityTypes"].as_array().unwrap().iter().map(|it| &it["clientIndex"]);
    assert_eq!(Vec::from_iter(ids), [1, 2, 65535]);
}

#[test]
fn a_publishers_game_needs_its_dialect_named() {
    const REMEDY: &str = "set the `dialect` option to `tanks`";
    let res = checkout("defs-fixtures/macro/tanks");
    bw(["defs", "describe", "-r", &res]).fails(REMEDY);
    bw(["defs", "diff", &res, &res]).fails(REMEDY);
    bw(["decode", "-r", &res]).fails(REMEDY);
    for (dialect, first) in [("stock", 0), ("tanks", 1)] {
        let described = dictionary(&["-r", &res, "--dialect", dialect]);
        let types = described["entityTypes"].as_array().unwrap();
        let listed_first = types.iter().find(|it| it["name"] == "HangarVehicle").unwrap();
        assert_eq!(listed_first["clientIndex"], first);
    }
}

#[test]
fn warnings_go_to_standard_error_until_they_are_answered() {
    let res = checkout("defs-fixtures/reference/vectors/defs/implemented-by/res");
    let stderr = |options: &[&str]| {
        bw(["defs", "describe", "-r", &res, "--dialect", "tanks"].iter().chain(options)).stderr
    };
    assert!(stderr(&[]).starts_with("warning: ids and sizes assume"));
    assert_eq!(stderr(&["--self-streaming", ""]), "");
    assert_eq!(stderr(&["-q"]), "");
}

#[test]
fn a_converter_without_source_needs_a_list_which_may_be_empty() {
    let res = checkout("defs-fixtures/reference/vectors/defs/implemented-by-absent/res");
    bw(["defs", "describe", "-q", "-r", &res]).fails("`--self-streaming \"\"`");
    let run = bw(["defs", "describe", "-r", &res, "--self-streaming", ""]);
    assert_eq!((run.status, &*run.stderr), (Some(0), ""));
}

#[test]
fn errors_name_their_cause() {
    let stdout = bw(["defs", "describe", "Orc\x1b[2J", "-r", &arena()]).fails("there are: Account");
    assert_eq!(stdout, "");
    bw(["defs", "describe", "-r", "no\x1b[2Jwhere"]).fails("where");
    let res =
        Folder::res(&[("Thing", "<Properties><x><Type>\x1b]0;x\x07</Type></x></Properties>")]);
    bw(["defs", "describe", "-r", &res.path("")]).fails("Thing.def:1");
}

#[test]
fn all_independent_errors_are_printed() {
    let body = |ty| format!("<Properties>{}</Properties>", property("x", ty));
    let res = Folder::res(&[("A", &body("INT24")), ("B", &body("INT48"))]);
    let run = bw(["defs", "describe", "-r", &res.path("")]);
    let errors = Vec::from_iter(run.stderr.lines().filter(|line| line.starts_with("error")));
    assert_eq!(errors, ["error: unknown type `INT24`", "error: unknown type `INT48`"]);
    assert_eq!(run.status, Some(1));
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    for format in [None, Some("--json")] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = command(["defs", "describe", "-q", "-r", &arena()]);
        let output = command.args(format).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
    }
}
