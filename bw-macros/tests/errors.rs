//! What the compiler says of wrong definitions and options. `TRYBUILD=overwrite` renews it.

use std::fs;
use std::path::Path;

fn property(ty: &str) -> String {
    let health = format!("<health> <Type> {ty} </Type> <Flags> ALL_CLIENTS </Flags> </health>");
    format!("<root>\n  <Properties>\n    {health}\n  </Properties>\n</root>")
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
        let scripts = scratch.join(root).join("scripts");
        fs::create_dir_all(scripts.join("entity_defs")).unwrap();
        let entities = "<root><ClientServerEntities><Avatar/></ClientServerEntities></root>";
        fs::write(scripts.join("entities.xml"), entities).unwrap();
        fs::write(scripts.join("entity_defs/Avatar.def"), avatar).unwrap();
    }
    trybuild::TestCases::new().compile_fail("tests/wrong/*.rs");
}
