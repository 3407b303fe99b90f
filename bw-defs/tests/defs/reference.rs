//! Agreement with what BigWorld 14.4.1 made of the same files.

use std::fs;

use bw_defs::{Definitions, Loader};

use crate::description::assert_agrees;
use crate::support::{checkout, read_json, refusal, thing, vectors};

/// Trees that the original silently reads as empty; see `a_byte_order_mark_is_skipped_with_a_warning`.
const MISREAD_BY_THE_ORIGINAL: [&str; 2] = ["xml-bom", "xml-bom-entities"];

/// Each tree that the original refuses, and the file, line and cause that we give.
const REFUSED: &[(&str, &str, usize, &str)] = &[
    ("duplicate-entity", "entities.xml", 5, "`Thing` is listed twice"),
    ("error-alias-forward", "alias.xml", 2, "only the aliases that are defined before it"),
    ("error-bad-flag", "Thing.def", 3, "`all_clients` is not a value of <Flags>"),
    ("error-client-name-mismatch", "entities.xml", 4, "does not match its ClientName `Npc`"),
    ("error-duplicate-argument", "Thing.def", 6, "two arguments are named `amount`"),
    ("error-duplicate-method", "Child.def", 4, "`hit` is declared twice"),
    ("error-duplicate-type-name", "Thing.def", 17, "`Same` is used twice"),
    ("error-empty-dict", "Thing.def", 3, "has no fields"),
    ("error-exposed-base-all-clients", "Thing.def", 3, "only a cell method can be exposed"),
    ("error-exposed-client-method", "Thing.def", 3, "a client method cannot be <Exposed>"),
    ("error-header-size-on-base-method", "Thing.def", 3, "allowed only on client methods"),
    ("error-interface-cycle", "Loop.def", 3, "Loop -> Loop"),
    ("error-mailbox-to-client", "Thing.def", 3, "a MAILBOX cannot be sent"),
    ("error-missing-def", "entities.xml", 4, "cannot find `scripts/entity_defs/Ghost.def`"),
    ("error-missing-interface", "Thing.def", 3, "interfaces/Absent.def"),
    ("error-no-flags", "Thing.def", 3, "`x` has no <Flags>"),
    ("error-parent-cycle", "Hen.def", 2, "Egg -> Hen -> Egg"),
    ("error-server-only-client-method", "entities.xml", 4, "but has client methods"),
    ("error-too-many-properties", "Thing.def", 259, "than the limit of 256"),
    ("error-unknown-detail-level", "Thing.def", 6, "has the label `FAR`"),
    ("error-unknown-type", "Thing.def", 3, "unknown type `INT24`"),
    ("error-volatile-order", "Thing.def", 2, "pitch cannot be volatile further than yaw"),
    ("error-xml-doctype", "Thing.def", 1, "a DOCTYPE or other"),
    ("error-xml-mismatched-tag", "Thing.def", 3, "</properties> does not match <Properties>"),
    ("error-xml-split-value", "Thing.def", 3, "<Default> has a second run of text"),
    ("implements-diamond-method", "Top.def", 3, "includes this file more than once"),
    ("implements-override-method", "Thing.def", 6, "`open` is declared twice"),
    ("xml-bare-less-than", "Thing.def", 3, "a bare `<`"),
];

fn tree(name: &str) -> Loader {
    let folder = vectors().join("defs").join(name);
    let roots = fs::read_to_string(folder.join("paths.txt")).unwrap_or_else(|_| "res".into());
    let loader = Loader::new().roots(roots.lines().map(|root| folder.join(root)));
    // This tree lacks its converter's module, which the original then takes for a plain one.
    if name == "implemented-by-absent" { loader.self_streaming([""; 0]) } else { loader }
}

fn load(name: &str) -> Definitions {
    tree(name).load().unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// The names of the trees that have this file, sorted.
fn trees_with(file: &str) -> Vec<String> {
    let folders = fs::read_dir(vectors().join("defs")).unwrap().map(Result::unwrap);
    let mut names: Vec<_> = folders
        .filter(|folder| folder.path().join(file).exists())
        .map(|folder| folder.file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn accepted_trees_agree_in_every_field() {
    let names = trees_with("expected.json");
    assert_eq!(names.len(), 55);
    let mut left_to_python = Vec::new();
    for name in names.iter().filter(|name| !MISREAD_BY_THE_ORIGINAL.contains(&name.as_str())) {
        let expected = read_json(&vectors().join("defs").join(name).join("expected.json"));
        left_to_python.extend(assert_agrees(name, &load(name), &expected));
    }
    assert_eq!(
        left_to_python,
        [
            "defaults-scalar: Thing.py",
            "implemented-by-streaming: Thing.at",
            "user-type: Thing.token",
            "user-type: Thing.preset",
            "user-type: Thing.missing",
        ]
    );
}

#[test]
fn the_arena_agrees_in_every_field() {
    let loader = Loader::new().root(checkout().join("defs-fixtures/arena/res"));
    let expected = read_json(&vectors().join("defs/arena.expected.json"));
    // The original also had the game's scripts, and saw where each type runs by which exist.
    let base = "Account Arena Avatar Sampler".split(' ').map(|name| format!("base/{name}"));
    let cell = "Arena Avatar DroppedItem Falcon Ferry Monster Sampler Signpost".split(' ');
    let scripts = base.chain(cell.map(|name| format!("cell/{name}")));
    let scripts = scripts.map(|name| (format!("scripts/{name}.py"), "pass"));
    let arena = loader.files(scripts).load().unwrap();
    assert_eq!(assert_agrees("arena", &arena, &expected), ["arena: Sampler.valueUserType"]);
}

#[test]
fn refused_trees_give_file_line_and_cause() {
    let mut covered = Vec::from_iter(REFUSED.iter().map(|(name, ..)| *name));
    covered.push("error-missing-entities-xml");
    covered.sort();
    assert_eq!(trees_with("rejected.txt"), covered);

    for &(name, file, line, cause) in REFUSED {
        let error = refusal(&tree(name), cause);
        assert!(error.file().unwrap().ends_with(file), "{name}: {error}");
        assert_eq!(error.line(), Some(line), "{name}: {error}");
        assert_eq!(error.clone().split().len(), 1, "{name}: {error}");
    }
    let error = refusal(&tree("error-missing-entities-xml"), "cannot find `scripts/entities.xml`");
    let root = format!("error-missing-entities-xml{}res", std::path::MAIN_SEPARATOR);
    assert!(error.to_string().contains(&root), "{error}");
}

#[test]
fn a_byte_order_mark_is_skipped_with_a_warning() {
    for (name, file) in MISREAD_BY_THE_ORIGINAL.into_iter().zip(["Thing.def", "entities.xml"]) {
        let definitions = load(name);
        assert_eq!(definitions.entities[0].properties[0].name, "x");
        let [warning] = &definitions.warnings[..] else { panic!("{:?}", definitions.warnings) };
        assert!(warning.message().contains("byte-order mark"), "{warning}");
        assert!(warning.file().unwrap().ends_with(file), "{warning}");
    }
}

#[test]
fn a_property_on_the_wrong_detail_level_draws_a_warning() {
    let warnings = load("lod").warnings;
    assert!(
        warnings[0].message().contains("`Statue.face` with another detail level"),
        "{warnings:?}"
    );
}

#[test]
fn type_strings_sizes_and_digests_agree() {
    let values = read_json(&vectors().join("values.json"));
    let types = values["types"].as_array().unwrap();
    assert_eq!(types.len(), 53);
    for expected in types {
        let xml = expected["type"].as_str().unwrap();
        let loader = thing(&format!("<Properties><p>{xml}<Flags>BASE</Flags></p></Properties>"));
        let streaming = Some("Conv.streaming").filter(|converter| xml.contains(converter));
        let definitions = loader.self_streaming(streaming).load().unwrap();
        let property = &definitions.entities[0].properties[0];
        assert_eq!(property.ty.to_string(), expected["typeName"], "{xml}");
        assert_eq!(property.stream_size.signed(), expected["streamSize"], "{xml}");
        assert_eq!(property.ty.digest().to_string(), expected["md5"], "{xml}");
    }
}
