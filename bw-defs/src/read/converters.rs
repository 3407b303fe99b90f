//! `implementedBy` converters, whose Python decides how a dict is streamed.

use std::collections::BTreeSet;

use super::Reader;
use crate::{Entity, Error, MethodKind, Type, Warning};

impl Reader<'_> {
    /// Holds the `self_streaming` option against the definitions, or says what its absence assumes.
    pub(super) fn check_converters(&mut self, entities: &[Entity]) -> Result<(), Error> {
        if let Some(listed) = &self.options.self_streaming {
            return match listed.iter().find(|name| !self.types.converters.contains(*name)) {
                Some(name) => Err(Error::new(format!(
                    "the `self_streaming` option names `{name}`, but no FIXED_DICT has that \
                     <implementedBy>"
                ))),
                None => Ok(()),
            };
        }

        let mut assumed = BTreeSet::new();
        for entity in entities.iter().filter(|entity| entity.is_client_type()) {
            let methods = MethodKind::ALL.into_iter().flat_map(|kind| entity.exposed_methods(kind));
            let args = methods.flat_map(|method| &method.args).map(|arg| &arg.ty);
            for ty in entity.client_properties().map(|property| &property.ty).chain(args) {
                collect_converters(ty, &mut assumed);
            }
        }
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
        Ok(())
    }
}

fn collect_converters<'a>(ty: &'a Type, found: &mut BTreeSet<&'a str>) {
    match ty {
        Type::Sequence(sequence) => collect_converters(&sequence.element, found),
        Type::Dict(dict) => {
            found.extend(dict.implemented_by.as_deref());
            dict.fields.iter().for_each(|field| collect_converters(&field.ty, found));
        }
        _ => {}
    }
}
