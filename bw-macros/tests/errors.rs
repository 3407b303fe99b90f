//! What the compiler says of wrong definitions and options. `TRYBUILD=overwrite` renews it.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

fn property(ty: &str) -> String {
    let health = format!("<health> <Type> {ty} </Type> <Flags> ALL_CLIENTS </Flags> </health>");
    format!("<root>\n  <Properties>\n    {health}\n  </Properties>\n</root>")
}

fn write(root: &Path, file: &str, content: &str) {
    let path = root.join("scripts").join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// A root whose one client type is `Avatar`, with this file.
fn write_root(root: &Path, avatar: &str) {
    let entities = "<root><ClientServerEntities><Avatar/></ClientServerEntities></root>";
    write(root, "entities.xml", entities);
    write(root, "entity_defs/Avatar.def", avatar);
}

fn write_wrong_definitions(scratch: &Path) {
    let table = include_str!("wrong_definitions.txt").lines();
    let mut roots = HashSet::new();
    for line in table.skip_while(|line| !line.is_empty()).skip(1) {
        let (root, rest) = line.split_once(' ').unwrap();
        let (file, content) = rest.split_once(' ').unwrap();
        if roots.insert(root) {
            write_root(&scratch.join(root), "<root/>");
        }
        write(&scratch.join(root), file, content);
    }
}

#[test]
fn one_mistake_is_one_error() {
    let roots = [
        ("res", property("FIXED_DICT <Properties> <now> <Type> INT8 </Type> </now> </Properties>")),
        ("unknown-type", property("INT24")),
        ("malformed", property("INT8 </Typo>")),
        ("huge", property("ARRAY <of> ARRAY <of> STRING </of> <size> 5000 </size> </of>")),
        ("method", "<root><ClientMethods><onHit/></ClientMethods></root>".into()),
    ];
    // trybuild compiles in a crate of its own, where paths in errors are the same on any machine.
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("../tests/trybuild/bw-macros");
    for (root, avatar) in roots {
        write_root(&scratch.join(root), &avatar);
    }
    write_wrong_definitions(&scratch);
    trybuild::TestCases::new().compile_fail("tests/wrong/*.rs");
}
