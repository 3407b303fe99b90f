//! The original's definition trees, through the macro.

use bw_runtime::schema::Schema;
use bw_tests::json::{Expect, vectors};

use crate::differential::Coverage;
use crate::trees;

/// The original reads these files as empty.
const MISREAD: [&str; 2] = ["xml-bom", "xml-bom-entities"];

#[test]
fn trees_generate_what_dynamic_does() {
    let trees = trees::sets();
    let mut coverage = Coverage::default();
    for tree in &trees {
        tree.compare(&mut coverage);
    }
    let Coverage { accepted, refused, nested, sent } = coverage;
    assert_eq!(trees.len(), 55);
    assert!([accepted, refused, nested, sent].iter().all(|&count| count > 100), "{coverage:?}");
}

#[test]
fn digests_and_defaults_are_the_originals() {
    let mut compared = 0;
    let mut different = Vec::new();
    for tree in trees::sets().iter().filter(|tree| !MISREAD.contains(&tree.name)) {
        let expected = vectors(&format!("defs/{}/expected.json", tree.name));
        assert_eq!(tree.dynamic.info().digest.to_string(), expected["constants"]["digest"]);
        for entity in tree.dynamic.definitions().client_types() {
            for property in entity.client_properties() {
                let theirs =
                    &expected["entityTypes"][entity.index]["allProperties"][property.index];
                assert_eq!(theirs["name"], *property.name);
                let ours = tree.default(entity, property);
                if theirs.get("defaultBytes").is_some_and(|bytes| bytes.bytes() != ours.bytes) {
                    different.push(format!("{}: {}", tree.name, property.name));
                }
                compared += 1;
            }
        }
    }
    assert!(compared > 400, "{compared}");
    // The original ran Python to make these.
    assert_eq!(
        different,
        [
            "defaults-scalar: py",
            "implemented-by-streaming: at",
            "user-type: token",
            "user-type: preset"
        ]
    );
}
