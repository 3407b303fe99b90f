//! Small sets of definitions in memory. The integration tests include this module too.

pub(crate) mod packed;

use super::{Definitions, Error, Loader};

/// A set whose client types are `entities`. The files are named from `scripts/entity_defs`.
pub(crate) fn set(entities: &[&str], files: &[(&str, &str)]) -> Loader {
    let list: String = entities.iter().map(|name| format!("<{name}/>")).collect();
    let catalog = format!("<root><ClientServerEntities>{list}</ClientServerEntities></root>");
    let files = files.iter().map(|&(name, text)| (format!("scripts/entity_defs/{name}"), text));
    Loader::new().files(files.chain([("scripts/entities.xml".to_owned(), catalog.as_str())]))
}

/// A set of the one type `Thing`, whose root holds `body`.
pub(crate) fn thing(body: &str) -> Loader {
    set(&["Thing"], &[("Thing.def", &format!("<root>{body}</root>"))])
}

/// The error of a set that must be refused for `cause`.
#[track_caller]
pub(crate) fn refusal(loader: &Loader, cause: &str) -> Error {
    let Err(error) = loader.load() else { panic!("loaded, but expected: {cause}") };
    assert!(error.to_string().contains(cause), "expected `{cause}` in:\n{error}");
    error
}

/// A set of the one type `Thing`, whose file is `content`.
pub(crate) fn thing_file(content: impl Into<Vec<u8>>) -> Loader {
    let catalog = b"<root><ClientServerEntities><Thing/></ClientServerEntities></root>".to_vec();
    let thing = ("scripts/entity_defs/Thing.def", content.into());
    Loader::new().files([("scripts/entities.xml", catalog), thing])
}

/// A property that all clients see.
pub(crate) fn property(name: &str, ty: &str) -> String {
    format!("<{name}><Type>{ty}</Type><Flags>ALL_CLIENTS</Flags></{name}>")
}

/// A `FIXED_DICT` of these fields, as the content of a type node.
pub(crate) fn dict(fields: &[(&str, &str)]) -> String {
    let fields = fields.iter().map(|(name, ty)| format!("<{name}><Type>{ty}</Type></{name}>"));
    format!("FIXED_DICT<Properties>{}</Properties>", fields.collect::<String>())
}

#[track_caller]
pub(crate) fn assert_warns(definitions: &Definitions, cause: &str) {
    let warnings = &definitions.warnings;
    let matching = warnings.iter().filter(|warning| warning.to_string().contains(cause));
    assert_eq!(matching.count(), 1, "expected `{cause}` once in {warnings:#?}");
}
