//! An entity's properties as rows of a table.

use bw_runtime::Value;

use super::{ArenaEntity, printable};

const MAX_ROWS: usize = 300;

#[derive(Debug, PartialEq)]
pub(crate) struct Row {
    /// How deep in a property it is.
    pub(crate) depth: u8,
    pub(crate) name: String,
    pub(crate) value: String,
}

/// A dict, and a list of more than numbers, has a row for each part under its own.
pub(crate) fn rows(entity: ArenaEntity<'_>) -> Vec<Row> {
    let mut rows = Vec::new();
    if let Value::Dict(properties) = entity.values() {
        for (name, value) in &properties {
            add(&mut rows, 0, name, value);
        }
    }
    rows
}

fn add(rows: &mut Vec<Row>, depth: u8, name: &str, value: &Value) {
    if rows.len() == MAX_ROWS {
        rows.push(Row { depth: 0, name: "…".into(), value: String::new() });
    }
    if rows.len() > MAX_ROWS {
        return;
    }
    let mut row =
        |value: &str| rows.push(Row { depth, name: name.into(), value: printable(value) });
    match value {
        Value::Dict(fields) => {
            row("");
            for (name, field) in fields {
                add(rows, depth + 1, name, field);
            }
        }
        Value::List(elements) if elements.iter().any(|it| it.as_f64().is_none()) => {
            row("");
            for (index, element) in elements.iter().enumerate().take(MAX_ROWS) {
                add(rows, depth + 1, &format!("[{index}]"), element);
            }
        }
        _ => row(&value.to_string()),
    }
}
