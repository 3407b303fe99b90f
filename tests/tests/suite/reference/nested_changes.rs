use bw_runtime::Value;
use bw_runtime::schema::{PropertyChange, Schema};
use bw_runtime::stream::{Encode, Step};
use bw_runtime::support::{Edit, PathWriter, index_bits};
use bw_tests::json::{Expect, same_value, vectors};
use bw_tests::vector_types::{self, Entities};
use serde_json::{Value as Json, json};

use super::values::{dynamic, read, type_id};

#[test]
fn index_widths() {
    for case in vectors("nested-changes.json")["bitsRequired"].cases() {
        assert_eq!(index_bits(case[0].int()), case[1].int::<u32>());
    }
}

/// Applies a change to the value before it, and checks the value after and the reported path.
fn apply<S: Schema>(schema: &S, scenario: &Json, change: &Json) -> (S::Properties, Vec<Step>) {
    let property =
        scenario["properties"].cases().iter().find(|it| it["index"] == change["property"]);
    let (mut properties, ..) =
        read(schema, type_id(property.unwrap()), &change["beforeBytes"].bytes()).unwrap();
    let bytes = change["bytes"].bytes();
    let mut edit = Edit::whole(&bytes);
    if change["message"] != "entityProperty" {
        let is_slice = change["message"] == "sliceEntityProperty";
        let (index, nested) =
            Edit::nested(&bytes, is_slice, scenario["propertyCount"].int()).unwrap();
        assert_eq!(index, change["property"], "{change}");
        edit = nested;
    }
    let changed = schema.edit(&mut properties, 0, &mut edit).unwrap();
    let path = changed.describe().1.map_or(Vec::new(), |nested| nested.path().to_vec());
    assert_eq!(
        json!(path),
        *change.get("path").filter(|it| !it.is_null()).unwrap_or(&json!([])),
        "{change}"
    );
    assert!(
        same_value(&schema.property(&properties, 0).unwrap().to_value(), &change["after"]),
        "{change}"
    );
    (properties, path)
}

#[test]
fn changes_apply_with_their_paths() {
    let dynamic = dynamic();
    for scenario in vectors("nested-changes.json")["scenarios"].cases() {
        for change in scenario["changes"].cases() {
            let (properties, _) = apply(&Entities, scenario, change);
            assert_eq!(vector_types::encode(&properties), change["afterBytes"].bytes(), "{change}");
            apply(&dynamic, scenario, change);
        }
    }
}

#[test]
fn paths_are_written_as_the_original_writes_them() {
    for scenario in vectors("nested-changes.json")["scenarios"].cases() {
        for change in
            scenario["changes"].cases().iter().filter(|it| it["message"] != "entityProperty")
        {
            let (_, steps) = apply(&Entities, scenario, change);
            let value = |key: &str| serde_json::from_value::<Value>(change[key].clone()).unwrap();
            let mut before = &value("before");
            let mut after = &value("after");
            let mut child = (change["property"].int(), scenario["propertyCount"].int());
            let mut path = PathWriter::default();
            let mut slice = None;
            for step in &steps {
                path = path.enter(child.0, child.1);
                match (step, before) {
                    (&Step::Index(at), Value::List(list)) => {
                        child = (at, list.len());
                        before = &before[at];
                        after = &after[at];
                    }
                    (Step::Field(name), Value::Dict(fields)) => {
                        child =
                            (fields.iter().position(|(it, _)| it == name).unwrap(), fields.len());
                        before = &before[&**name];
                        after = &after[&**name];
                    }
                    (Step::Slice(new), Value::List(list)) => {
                        let end = new.end + list.len() - after.as_list().unwrap().len();
                        slice = Some((new.start..end, list.len()));
                    }
                    _ => panic!("{change}"),
                }
            }
            let path = match slice {
                Some((range, length)) => path.slice(range, length),
                None => path.replace(child.0, child.1),
            };
            assert!(change["bytes"].bytes().starts_with(&path.to_bytes().unwrap()), "{change}");
        }
    }
}
