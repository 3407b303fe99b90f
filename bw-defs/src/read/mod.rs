//! From documents to the model. [`Reader`] holds what one load shares; each file here adds the
//! methods for one part of the format.

mod aliases;
mod assemble;
mod catalog;
mod converters;
mod defaults;
mod errors;
mod games;
mod members;
mod parts;
mod settings;
mod static_components;
mod types;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use self::errors::Errors;
use crate::diagnostic::Identity;
use crate::dialect::Rules;
use crate::fingerprint::fingerprint;
use crate::options::Options;
use crate::resources::{Found, Resources};
use crate::xml::{Document, Element, ElementId, numbers};
use crate::{Definitions, Dialect, Digest, Entity, Error, Warning, ids, limits};

pub(crate) fn definitions(options: &Options, dialect: Dialect) -> Result<Definitions, Error> {
    let listed = options.self_streaming.clone().unwrap_or_default();
    let mut reader = Reader::new(options, dialect, Resources::new(&options.roots)?, listed);
    let outcome = reader.entities_and_converters();
    let (mut entities, self_streaming) = reader.errors.finish(outcome)?;
    // Only the whole model tells which converters reach a client, and their answers change it.
    if self_streaming != reader.self_streaming {
        reader = Reader::new(options, dialect, reader.resources, self_streaming);
        let outcome = reader.entities();
        entities = reader.errors.finish(outcome)?;
    }

    let constants = ids::constants(&entities);
    for entity in &mut entities {
        ids::number_methods(entity, constants, dialect);
    }
    let client_types = entities.iter().filter(|entity| entity.is_client_type());
    let digest = options.digest.unwrap_or_else(|| Digest::of_entities(client_types));
    let mut files = reader.resources.used;
    files.sort();
    files.dedup();
    Ok(Definitions {
        fingerprint: fingerprint(dialect, digest, constants, &entities),
        entities,
        aliases: reader.aliases.usable,
        constants,
        digest,
        dialect,
        warnings: reader.warnings,
        files,
    })
}

struct Reader<'a> {
    options: &'a Options,
    dialect: Dialect,
    rules: &'static Rules,
    resources: Resources<'a>,
    /// The converters whose dicts travel as opaque bytes.
    self_streaming: BTreeSet<String>,
    /// By the name that a file has in its root. They are kept to the end, so element ids stay valid.
    documents: HashMap<String, Result<Rc<Document>, Error>>,
    aliases: aliases::Aliases,
    types: types::KnownTypes,
    static_components: Vec<static_components::StaticComponent>,
    warnings: Vec<Warning>,
    warned: HashSet<Identity>,
    errors: Errors,
    /// The roots of files whose cycle is reported. Every type in a cycle would meet it anew.
    in_cycles: HashSet<ElementId>,
    /// Whether the lack of `client_types` is reported. It is one mistake, however many types there are.
    has_asked_for_client_types: bool,
    /// How much of [`limits::EXPANDED_SET_BYTES`] is spent.
    expanded: usize,
}

impl<'a> Reader<'a> {
    fn new(
        options: &'a Options,
        dialect: Dialect,
        resources: Resources<'a>,
        self_streaming: BTreeSet<String>,
    ) -> Self {
        Self {
            options,
            dialect,
            rules: dialect.rules(),
            resources,
            self_streaming,
            documents: HashMap::new(),
            aliases: aliases::Aliases::default(),
            types: types::KnownTypes::default(),
            static_components: Vec::new(),
            warnings: Vec::new(),
            warned: HashSet::new(),
            errors: Errors::default(),
            in_cycles: HashSet::new(),
            has_asked_for_client_types: false,
            expanded: 0,
        }
    }

    /// Every type, and the converters that stream themselves.
    fn entities_and_converters(&mut self) -> Result<(Vec<Entity>, BTreeSet<String>), Error> {
        let entities = self.entities()?;
        let self_streaming = self.find_self_streaming(&entities)?;
        Ok((entities, self_streaming))
    }

    fn open(&mut self, name: &str) -> Result<Option<Rc<Document>>, Error> {
        let Some(file) = self.resources.find(name)? else { return Ok(None) };
        if !file.is_exact {
            self.warn_of_letter_case(name, &file.name);
        }
        if !self.documents.contains_key(&file.name) {
            let parsed = self.parse(&file);
            self.documents.insert(file.name.clone(), parsed);
        }
        let document = self.documents[&file.name].clone()?;
        self.spend(document.source.bytes.len(), document.root())?;
        Ok(Some(document))
    }

    fn parse(&mut self, file: &Found) -> Result<Rc<Document>, Error> {
        let mut warnings = Vec::new();
        let document = Document::parse(self.resources.read(file)?, &mut warnings)?;
        for warning in warnings {
            self.warn(warning);
        }
        Ok(Rc::new(document))
    }

    /// Opens the file that the element `by` asks for.
    fn open_required(&mut self, name: &str, by: Element<'_>) -> Result<Rc<Document>, Error> {
        match self.open(name)? {
            Some(document) => Ok(document),
            None => Err(by
                .value_diagnostic(format!("cannot find `{name}`"))
                .with_help(self.absence_help(name)?)),
        }
    }

    fn absence_help(&mut self, name: &str) -> Result<String, Error> {
        Ok(if self.resources.find_all(name)?.is_empty() {
            format!("looked in {}", self.resources.describe_roots())
        } else {
            "the file is there but has no bytes, which counts as absent".to_owned()
        })
    }

    /// A file is read once for each type that uses it, but its faults are worth one mention.
    fn warn(&mut self, warning: Warning) {
        if self.warned.insert(warning.identity()) {
            self.warnings.push(warning);
        }
    }

    fn warn_of_letter_case(&mut self, wanted: &str, found: &str) {
        // Other dialects come from shipped clients, whose packers change the case of every name.
        if self.dialect == Dialect::Stock {
            self.warn(Warning::new(format!(
                "`{found}` is taken for `{wanted}`, but a stock server needs the same letter case"
            )));
        }
    }

    /// Accounts for work that the size of the files alone does not bound.
    fn spend(&mut self, bytes: usize, at: Element<'_>) -> Result<(), Error> {
        self.expanded = self.expanded.saturating_add(bytes);
        if self.expanded > limits::EXPANDED_SET_BYTES {
            return Err(at
                .diagnostic(format!(
                    "with every alias, parent and interface written out, the definitions pass the \
                     limit of {} MiB",
                    limits::EXPANDED_SET_BYTES >> 20
                ))
                .fatal());
        }
        Ok(())
    }

    /// The child `name` as `true` or `false`, in any letter case.
    fn flag(&mut self, parent: Element<'_>, name: &str, default: bool) -> bool {
        let Some(child) = parent.child(name) else { return default };
        let text = child.text();
        if text.eq_ignore_ascii_case("true") {
            true
        } else if text.eq_ignore_ascii_case("false") {
            false
        } else {
            self.warn_read_as(child, "`true` or `false`", default);
            default
        }
    }

    /// The child `name` as an integer. To the engine, a zero that is not spelt `0` is no number.
    fn integer(&mut self, parent: Element<'_>, name: &str, default: i128) -> i128 {
        let Some(child) = parent.filled_child(name) else { return default };
        let text = child.text();
        let parsed = numbers::integer(&text).filter(|&(number, _)| number != 0 || text == "0");
        let number = parsed.map_or(default, |(number, _)| number);
        if !matches!(parsed, Some((_, ""))) {
            self.warn_read_as(child, "a decimal integer", number);
        }
        number
    }

    fn float(&mut self, element: Option<Element<'_>>, default: f64) -> f64 {
        let Some(element) = element.filter(|element| !element.bytes().is_empty()) else {
            return default;
        };
        let text = element.text();
        let parsed = numbers::float(&text);
        let number = parsed.map_or(default, |(number, _)| number);
        if !matches!(parsed, Some((_, "" | "f"))) {
            self.warn_read_as(element, "a number", number);
        }
        number
    }

    fn warn_read_as(
        &mut self,
        element: Element<'_>,
        expected: &str,
        taken: impl std::fmt::Display,
    ) {
        let message =
            format!("{} is not {expected}; the engine reads it as {taken}", element.quoted());
        self.warn(element.value_diagnostic(message));
    }
}
