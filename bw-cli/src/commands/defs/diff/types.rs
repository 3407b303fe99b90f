//! Finds where two types differ, so that one changed field of a large dict reads as just that.

use std::collections::HashMap;

use bw_defs::{Dict, Type};

use crate::commands::defs::wording::{dict_content, short_type};

/// Each difference that enters the digest, as in `type[].count: UINT8 -> UINT16`.
pub(super) fn type_changes(path: &str, old: &Type, new: &Type) -> Vec<String> {
    if old.digest() == new.digest() {
        return Vec::new();
    }
    let is_same_kind = old.keyword() == new.keyword();
    match (old, new) {
        (Type::Sequence(was), Type::Sequence(is)) if is_same_kind && was.len == is.len => {
            let mut changes = type_changes(&format!("{path}[]"), &was.element, &is.element);
            let was = was.persist_as_blob;
            let is = is.persist_as_blob;
            if was != is {
                changes.push(format!("{path}: persistAsBlob {was} -> {is}"));
            }
            changes
        }
        (Type::Dict(was), Type::Dict(is)) if is_same_kind => dict_changes(path, was, is),
        (Type::Dict(_), Type::Dict(_)) => {
            vec![format!("{path}: {} -> {}", old.keyword(), new.keyword())]
        }
        _ => vec![format!("{path}: {} -> {}", short_type(old), short_type(new))],
    }
}

fn dict_changes(path: &str, old: &Dict, new: &Dict) -> Vec<String> {
    let mut changes = Vec::new();
    if old.allow_none != new.allow_none {
        changes.push(format!("{path}: AllowNone {} -> {}", old.allow_none, new.allow_none));
    }
    if old.implemented_by != new.implemented_by {
        let [was, is] = [old, new].map(|it| it.implemented_by.as_deref().unwrap_or("nothing"));
        changes.push(format!("{path}: implementedBy {was} -> {is}"));
    }

    let [was, is] = [old, new].map(|dict| {
        HashMap::<_, _>::from_iter(dict.fields.iter().map(|field| (&field.name, &field.ty)))
    });
    for field in &new.fields {
        let path = format!("{path}.{}", field.name);
        match was.get(&field.name) {
            Some(former) => changes.extend(type_changes(&path, former, is[&field.name])),
            None => changes.push(format!("{path}: added, {}", short_type(&field.ty))),
        }
    }
    let removed = old.fields.iter().filter(|field| !is.contains_key(&field.name));
    changes.extend(removed.map(|field| format!("{path}.{}: removed", field.name)));

    // What is left is the order of the fields, or one of two that share a name.
    if changes.is_empty() {
        changes.push(format!("{path}: {} -> {}", dict_content(old), dict_content(new)));
    }
    changes
}
