//! The client's side of the definitions, with the names and types of one language.
//!
//! Templates get these structs as their variables. In each, `name` is as in the definitions, and
//! `id` is how code spells it.

use std::collections::HashMap;
use std::sync::Arc;

use bw_defs::rust::{Names, Shape};
use bw_defs::{Definitions, Dict, Encoding, Entity, MethodKind, SequenceKind, Type};
use bw_runtime::support::field_keys;
use serde::Serialize;

use super::language::{Language, Scope, identifier};

pub(super) struct Model {
    /// The dicts, each after those that it holds.
    pub(super) types: Vec<DictModel>,
    pub(super) entities: Vec<EntityModel>,
}

#[derive(Serialize)]
pub(super) struct DictModel {
    id: String,
    comment: Option<String>,
    fields: Vec<Variable>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EntityModel {
    name: String,
    pub(super) id: String,
    type_id: u16,
    comment: Option<String>,
    properties: Vec<PropertyModel>,
    client_methods: Vec<MethodModel>,
    base_methods: Vec<MethodModel>,
    cell_methods: Vec<MethodModel>,
}

/// A field, an argument or a property.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Variable {
    name: String,
    id: String,
    r#type: String,
    is_number: bool,
    comment: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PropertyModel {
    #[serde(flatten)]
    variable: Variable,
    index: usize,
    setter: String,
    /// Only for a property that a server can change in part.
    nested_setter: Option<String>,
}

#[derive(Serialize)]
struct MethodModel {
    name: String,
    id: String,
    index: usize,
    comment: Option<String>,
    args: Vec<Variable>,
}

impl Model {
    pub(super) fn new(definitions: &Definitions, language: &dyn Language) -> Self {
        let mut scope = Scope::of_types(language);
        let mut entity_ids = Vec::new();
        for entity in definitions.client_types() {
            let name = capitalised(&entity.name);
            entity_ids.push(scope.claim_with(&name, language.entity_suffixes()));
        }
        let mut builder = Builder { language, definitions, dict_ids: HashMap::new() };
        let mut types = Vec::new();
        for named in Names::new(definitions).types().iter().filter(|named| named.is_on_client) {
            let Shape::Struct(dict, _) = &named.shape else { continue };
            let id = scope.claim(&capitalised(&named.name));
            builder.dict_ids.insert(Arc::as_ptr(dict), id.clone());
            types.push(builder.dict(dict, id));
        }
        let entities = definitions.client_types().zip(entity_ids);
        Self { types, entities: entities.map(|(entity, id)| builder.entity(entity, id)).collect() }
    }
}

/// A type's name with a small first letter would often be that of a function of the C library.
fn capitalised(name: &str) -> String {
    let id = identifier(name);
    let id = id.trim_start_matches('_');
    id[..1].to_ascii_uppercase() + &id[1..]
}

struct Builder<'a> {
    language: &'a dyn Language,
    definitions: &'a Definitions,
    dict_ids: HashMap<*const Dict, String>,
}

impl Builder<'_> {
    fn dict(&self, dict: &Dict, id: String) -> DictModel {
        let mut scope = Scope::of_members(self.language, &[&id]);
        let keys = field_keys(dict.fields.iter().map(|field| &*field.name));
        let mut fields = Vec::new();
        for (key, field) in keys.iter().zip(&dict.fields) {
            fields.push(self.variable(key, scope.key(key), &field.ty, &field.comment));
        }
        DictModel { id, comment: text(&dict.comment), fields }
    }

    fn entity(&self, entity: &Entity, id: String) -> EntityModel {
        let stub = format!("{id}_Stub");
        let taken = [self.language.taken_in_stubs(), vec![&id, &stub]].concat();
        let mut scope = Scope::of_members(self.language, &taken);
        let client_methods = self.methods(entity, MethodKind::Client, |name| scope.claim(name));
        let mut properties = Vec::new();
        for property in entity.client_properties() {
            let name = property.full_name();
            let has_parts = match &property.ty {
                Type::Sequence(sequence) => sequence.kind == SequenceKind::Array,
                Type::Dict(dict) => !dict.self_streamed,
                _ => false,
            };
            properties.push(PropertyModel {
                variable: self.variable(&name, scope.key(&name), &property.ty, &property.comment),
                index: property.client_index.unwrap_or_default(),
                setter: scope.claim(&format!("set_{name}")),
                nested_setter: has_parts.then(|| scope.claim(&format!("setNested_{name}"))),
            });
        }
        let mailbox = |kind| {
            let mut scope = Scope::of_members(self.language, &[&id, "mailbox_"]);
            self.methods(entity, kind, |name| scope.key(name))
        };
        EntityModel {
            name: entity.name.clone(),
            type_id: entity.type_id.unwrap_or_default(),
            comment: text(&entity.comment),
            properties,
            client_methods,
            base_methods: mailbox(MethodKind::Base),
            cell_methods: mailbox(MethodKind::Cell),
            id,
        }
    }

    /// The exposed methods that can be called, as they are declared.
    fn methods(
        &self,
        entity: &Entity,
        kind: MethodKind,
        mut spell: impl FnMut(&str) -> String,
    ) -> Vec<MethodModel> {
        let mut methods = Vec::new();
        for method in entity.methods(kind) {
            let Some(index) = method.exposed_index else { continue };
            if kind != MethodKind::Client && method.call_stops_server(self.definitions.dialect) {
                continue;
            }
            let mut scope = Scope::of_members(self.language, &["mailbox_", "properties_"]);
            let mut args = Vec::new();
            for (at, arg) in method.args.iter().enumerate() {
                let name = arg.name.clone().filter(|name| name != "Arg");
                let name = name.unwrap_or_else(|| format!("arg{at}"));
                args.push(self.variable(&name, scope.claim(&name), &arg.ty, &None));
            }
            let name = method.name.clone();
            let comment = text(&method.comment);
            methods.push(MethodModel { id: spell(&name), name, index, comment, args });
        }
        methods
    }

    fn variable(&self, name: &str, id: String, ty: &Type, comment: &Option<Arc<str>>) -> Variable {
        use Encoding::{Float32, Float64, Int, UInt};
        Variable {
            name: name.into(),
            id,
            r#type: self.spell(ty),
            is_number: matches!(ty.encoding(), Some(Int(_) | UInt(_) | Float32 | Float64)),
            comment: text(comment),
        }
    }

    fn spell(&self, ty: &Type) -> String {
        let language = self.language;
        match ty {
            Type::Scalar(scalar) => language.scalar(scalar.encoding),
            Type::User(_) => language.scalar(Encoding::Blob),
            Type::Sequence(it) => language.sequence(&self.spell(&it.element), it.len),
            Type::Dict(dict) => {
                let present = if dict.self_streamed {
                    language.scalar(Encoding::Blob)
                } else {
                    language.dict(&self.dict_ids[&Arc::as_ptr(dict)])
                };
                if dict.allow_none { language.optional(&present) } else { present }
            }
        }
    }
}

fn text(comment: &Option<Arc<str>>) -> Option<String> {
    comment.as_deref().map(String::from)
}
