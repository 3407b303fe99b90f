//! `implementedBy` converters, whose Python decides how a dict is streamed.

use std::collections::{BTreeMap, BTreeSet};

use super::Reader;
use crate::python::{Scripts, Undecidable};
use crate::{Dialect, Entity, Error, MethodKind, Type, Warning};

/// What the source of each converter says, by its name.
type Answers<'a> = BTreeMap<&'a str, Result<bool, Undecidable>>;

impl Reader<'_> {
    /// The converters that stream themselves: those of the option, or else those whose source says so.
    pub(super) fn find_self_streaming(
        &mut self,
        entities: &[Entity],
    ) -> Result<BTreeSet<String>, Error> {
        let is_stock = self.dialect == Dialect::Stock;
        match &self.options.self_streaming {
            Some(listed) => {
                self.check_self_streaming_option(listed)?;
                if is_stock {
                    self.warn_where_sources_disagree(entities, listed);
                }
                Ok(listed.clone())
            }
            None if is_stock => self_streaming_by_source(&self.read_sources(entities)),
            None => {
                self.warn_of_assumed_converters(entities);
                Ok(BTreeSet::new())
            }
        }
    }

    fn check_self_streaming_option(&mut self, listed: &BTreeSet<String>) -> Result<(), Error> {
        // After an error, the dict may be in a part that was left out.
        if self.errors.failures() > 0 {
            return Ok(());
        }
        for name in listed.iter().filter(|name| !self.types.converters.contains(*name)) {
            self.errors.report(Error::new(format!(
                "the `self_streaming` option names `{name}`, but no FIXED_DICT has that \
                 <implementedBy>"
            )))?;
        }
        Ok(())
    }

    fn read_sources<'e>(&mut self, entities: &'e [Entity]) -> Answers<'e> {
        let mut scripts = Scripts::default();
        let mut answers = Answers::new();
        visit_client_converters(entities, |converter| {
            let answer = answers
                .entry(converter)
                .or_insert_with(|| scripts.streams_itself(&mut self.resources, converter));
            !matches!(answer, Ok(true))
        });
        answers
    }

    fn warn_where_sources_disagree(&mut self, entities: &[Entity], listed: &BTreeSet<String>) {
        for (converter, answer) in self.read_sources(entities) {
            let disagreement = match (answer, listed.contains(converter)) {
                (Ok(true), false) => {
                    "streams itself, but the `self_streaming` option leaves it out"
                }
                (Ok(false), true) => {
                    "does not stream itself, but the `self_streaming` option names it"
                }
                _ => continue,
            };
            let message = format!("by its source `{converter}` {disagreement}");
            self.warn(Warning::new(message).with_help("ids and sizes follow the option"));
        }
    }

    /// Publishers ship no source, and no converter in their replays streams itself.
    fn warn_of_assumed_converters(&mut self, entities: &[Entity]) {
        let mut assumed = BTreeSet::new();
        visit_client_converters(entities, |converter| {
            assumed.insert(converter.to_owned());
            true
        });
        if !assumed.is_empty() {
            let names = Vec::from_iter(assumed).join("`, `");
            let message = format!(
                "ids and sizes assume that these converters do not stream themselves: `{names}`"
            );
            self.warn(Warning::new(message).with_help(
                "list those that have `addToStream` and `createFromStream` in the `self_streaming` \
                 option; an empty list says that none has",
            ));
        }
    }
}

fn self_streaming_by_source(answers: &Answers<'_>) -> Result<BTreeSet<String>, Error> {
    let mut streaming = BTreeSet::new();
    let mut undecidable = Vec::new();
    let mut findings = Vec::new();
    for (&converter, answer) in answers {
        match answer {
            Ok(false) => {}
            Ok(true) => {
                streaming.insert(converter.to_owned());
                findings
                    .push(format!("`{converter}` does stream itself, so the list must name it"));
            }
            Err(cause) => {
                undecidable.push(converter);
                findings.push(format!("`{converter}`: {cause}"));
            }
        }
    }
    if undecidable.is_empty() {
        return Ok(streaming);
    }
    let names = undecidable.join("`, `");
    let error =
        Error::new(format!("cannot tell whether these converters stream themselves: `{names}`"));
    Err(findings.iter().fold(error, Error::with_help).with_help(
        "list those that have both `addToStream` and `createFromStream` in the `self_streaming` \
         option; if none has, write `self_streaming = []` in the macro or `--self-streaming \"\"` \
         for `bw`",
    ))
}

/// Calls `visit` for each use of a converter in what a client sends or receives. It returns whether
/// to go on into that dict's fields, which never reach the wire if the converter streams itself.
fn visit_client_converters<'e>(entities: &'e [Entity], mut visit: impl FnMut(&'e str) -> bool) {
    let mut types = Vec::new();
    for entity in entities.iter().filter(|entity| entity.is_client_type()) {
        types.extend(entity.client_properties().map(|property| &property.ty));
        let methods = MethodKind::ALL.into_iter().flat_map(|kind| entity.exposed_methods(kind));
        types.extend(methods.flat_map(|method| &method.args).map(|arg| &arg.ty));
    }
    while let Some(ty) = types.pop() {
        match ty {
            Type::Sequence(sequence) => types.push(&sequence.element),
            Type::Dict(dict) => {
                let has_fields_on_wire = match &dict.implemented_by {
                    Some(converter) => visit(converter),
                    None => true,
                };
                if has_fields_on_wire {
                    types.extend(dict.fields.iter().map(|field| &field.ty));
                }
            }
            _ => {}
        }
    }
}
