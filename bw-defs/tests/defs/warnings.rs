//! What loads, but does not do in the engine what its author meant.

use bw_defs::{Dialect, Loader, Type, Value};

use crate::support::{assert_warns, property, set, thing};

#[test]
fn a_fields_default_outside_its_type_is_ignored_with_a_warning() {
    for kind in ["FIXED_DICT", "CLASS"] {
        let ty = format!(
            "{kind}<Properties>
            <inside><Type>INT8<Default>4</Default></Type></inside>
            <outside><Type>INT8</Type><Default>5</Default></outside>
            </Properties>"
        );
        let loader = thing(&format!("<Properties>{}</Properties>", property("x", &ty)));
        let definitions = loader.load().unwrap();
        let Type::Dict(dict) = &definitions.entities[0].properties[0].ty else { panic!() };
        assert_eq!(dict.fields[0].default, Value::Int(4));
        assert_eq!(dict.fields[1].default, Value::Int(0));
        let [warning] = &definitions.warnings[..] else { panic!("{:?}", definitions.warnings) };
        assert!(warning.message().contains("default of the field `outside`"), "{warning}");
        assert_eq!(warning.line(), Some(3));
    }
}

fn levels(distances: &[u32]) -> String {
    let level = |distance| format!("<level>{distance}<label>L{distance}</label></level>");
    format!("<LoDLevels>{}</LoDLevels>", distances.iter().map(level).collect::<String>())
}

#[test]
fn a_fourth_detail_level_draws_a_warning() {
    assert!(thing(&levels(&[10, 20, 30])).load().unwrap().warnings.is_empty());
    let four = thing(&levels(&[10, 20, 30, 40])).load().unwrap();
    assert_warns(&four, "`Thing` has 4 detail levels, so a stock CellApp aborts");

    let parent = format!("<root>{}</root>", levels(&[10, 20, 30]));
    let child = format!("<root><Parent>Old</Parent>{}</root>", levels(&[30, 40, 50]));
    let family = set(&["Young"], &[("Old.def", &parent), ("Young.def", &child)]);
    assert_warns(&family.load().unwrap(), "`Young` has 5 detail levels");
}

#[test]
fn detail_levels_that_no_stock_cell_app_sends_draw_no_warning() {
    let four = levels(&[10, 20, 30, 40]);
    assert!(thing(&four).dialect(Dialect::Tanks).load().unwrap().warnings.is_empty());

    let catalog =
        "<root><ClientServerEntities/><ServerOnlyEntities><Hidden/></ServerOnlyEntities></root>";
    let server_only = Loader::new().files([
        ("scripts/entities.xml", catalog),
        ("scripts/entity_defs/Hidden.def", &format!("<root>{four}</root>")),
    ]);
    assert!(server_only.load().unwrap().warnings.is_empty());
}
