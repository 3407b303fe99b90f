//! The names of dicts and user types.

use std::collections::HashMap;
use std::sync::Arc;

use super::case::{PRELUDE, Scope, camel, snake};
use super::entities::EntityNames;
use crate::{Dict, MethodKind, Type, sort};

/// The name of a generated type.
#[derive(Debug)]
pub struct TypeNames {
    /// Its `TypeName`, else its alias, else the place of its first use.
    pub name: String,
    /// What it is made of.
    pub shape: Shape,
    /// Whether it reaches a client, or comes from one.
    pub is_on_client: bool,
    /// The path of a user's type that takes its place.
    pub replacement: Option<String>,
}

/// What a generated type holds.
#[derive(Debug)]
pub enum Shape {
    /// A dict's fields, with their names.
    Struct(Arc<Dict>, Vec<String>),
    /// Bytes made by the script object with this name.
    Bytes(Arc<str>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Key {
    Dict(usize),
    User(Arc<str>),
}

impl Key {
    fn of(ty: &Type) -> Option<Self> {
        match ty {
            Type::Dict(dict) => Some(Self::Dict(Arc::as_ptr(dict).addr())),
            Type::User(converter) => Some(Self::User(converter.clone())),
            _ => None,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct TypeTable {
    pub(super) types: Vec<TypeNames>,
    positions: HashMap<Key, usize>,
}

impl TypeTable {
    pub(super) fn new(entities: &[EntityNames<'_>]) -> Self {
        let mut table = Self::default();
        for is_on_client in [true, false] {
            for entity in entities.iter().filter(|it| it.def.is_client_type() || !is_on_client) {
                table.visit_members(entity, is_on_client);
            }
        }
        // Those that the definitions name themselves choose first.
        let mut scope = Scope::reserving(&[PRELUDE]);
        let mut order: Vec<_> = table.types.iter_mut().collect();
        sort::by_rank(&mut order, |named| match &named.shape {
            Shape::Struct(dict, _) => match (&dict.type_name, &dict.alias) {
                (Some(_), Some(_)) => 0,
                (Some(_), None) => 1,
                (None, Some(_)) => 2,
                (None, None) => 3,
            },
            Shape::Bytes(_) => 2,
        });
        for named in order {
            named.name = scope.claim(std::mem::take(&mut named.name));
        }
        table
    }

    pub(super) fn get(&self, ty: &Type) -> Option<&TypeNames> {
        Some(&self.types[*self.positions.get(&Key::of(ty)?)?])
    }

    fn visit_members(&mut self, entity: &EntityNames<'_>, is_on_client: bool) {
        // An inherited member is named after the file that declares it, not the first type that has it.
        let place = |file: &str, member: &str| {
            let file = file.rsplit('/').next().unwrap_or(file).trim_end_matches(".def");
            format!("{file} {member}")
        };
        for property in
            entity.properties.iter().filter(|it| it.def.flags.is_client() || !is_on_client)
        {
            self.visit(
                &property.def.ty,
                &place(&property.def.origin.file, &property.def.name),
                is_on_client,
            );
        }
        for method in MethodKind::ALL.into_iter().flat_map(|kind| entity.methods(kind)) {
            for (arg, name) in method.def.args.iter().zip(&method.args) {
                let member = format!("{} {name}", method.def.name);
                self.visit(&arg.ty, &place(&method.def.origin.file, &member), is_on_client);
            }
        }
    }

    fn visit(&mut self, ty: &Type, place: &str, is_on_client: bool) {
        let (name, shape) = match ty {
            Type::Sequence(sequence) => return self.visit(&sequence.element, place, is_on_client),
            _ if self.get(ty).is_some() => return,
            Type::User(converter) => (camel(converter), Shape::Bytes(converter.clone())),
            Type::Dict(dict) => {
                let name = dict.type_name.as_deref().or(dict.alias.as_deref()).unwrap_or(place);
                (camel(name), self.visit_dict(dict, name, is_on_client))
            }
            _ => return,
        };
        if let Some(key) = Key::of(ty) {
            self.positions.insert(key, self.types.len());
        }
        self.types.push(TypeNames { name, shape, is_on_client, replacement: None });
    }

    fn visit_dict(&mut self, dict: &Arc<Dict>, name: &str, is_on_client: bool) -> Shape {
        if dict.self_streamed {
            return Shape::Bytes(dict.implemented_by.as_deref().unwrap_or_default().into());
        }
        let mut scope = Scope::default();
        let mut fields = Vec::new();
        for field in &dict.fields {
            self.visit(&field.ty, &format!("{name} {}", field.name), is_on_client);
            fields.push(scope.claim(snake(&field.name)));
        }
        Shape::Struct(dict.clone(), fields)
    }
}
