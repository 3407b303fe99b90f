//! Type nodes: `Type`, `of`, `Arg`, an alias.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Reader;
use super::defaults::Placement;
use super::errors::Errors;
use crate::limits::{self, NODE_BYTES};
use crate::model::Measure;
use crate::xml::{Element, ElementId};
use crate::{
    Dialect, Dict, DictKind, Error, Field, Origin, Scalar, Sequence, SequenceKind, Type, Value,
};

/// What an error adds to the expanded size of the set. Each use of a wrong alias copies its errors.
const ERROR_BYTES: usize = 256;

/// A type, and the default that its node gives it.
#[derive(Clone)]
pub(super) struct TypeWithDefault {
    pub(super) ty: Type,
    pub(super) default: Value,
}

#[derive(Default)]
pub(super) struct KnownTypes {
    /// The types of members, so that a file used by several entities gives each the same dicts.
    /// The flag says whether the node holds a `TypeName`.
    by_node: HashMap<ElementId, (TypeWithDefault, bool)>,
    type_names: HashMap<String, Origin>,
    /// The `implementedBy` of every `FIXED_DICT`.
    pub(super) converters: HashSet<String>,
}

impl Reader<'_> {
    /// The type of a property or argument. A wrong one is reported and has a stand-in, so that the
    /// rest of the member is checked too.
    pub(super) fn member_type(&mut self, node: Element<'_>) -> Result<TypeWithDefault, Error> {
        let typed = match self.types.by_node.get(&node.id()).cloned() {
            Some((typed, holds_type_name)) => {
                if holds_type_name && self.dialect == Dialect::Stock {
                    let message = "a stock server refuses an inline <TypeName> in a file that is \
                                   used more than once";
                    self.warn(node.diagnostic(message).with_help("move the type to `alias.xml`"));
                }
                typed
            }
            None => {
                let names_before = self.types.type_names.len();
                let built = self.build_type(node, None);
                let typed = self.errors.recover(built)?.unwrap_or_else(stand_in);
                let holds_type_name = self.types.type_names.len() > names_before;
                self.types.by_node.insert(node.id(), (typed.clone(), holds_type_name));
                typed
            }
        };
        self.spend(typed.ty.measure().expanded, node)?;
        Ok(typed)
    }

    /// `alias` is the name that `node` defines. The depth of the XML bounds the recursion.
    pub(super) fn build_type(
        &mut self,
        node: Element<'_>,
        alias: Option<String>,
    ) -> Result<TypeWithDefault, Error> {
        let name = node.text();
        if let Some(typed) = self.aliases.get(&name) {
            return Ok(typed);
        }
        let ty = match &*name {
            "ARRAY" => self.sequence(node, SequenceKind::Array)?,
            "TUPLE" => self.sequence(node, SequenceKind::Tuple)?,
            "FIXED_DICT" => self.dict(node, DictKind::FixedDict, alias)?,
            "CLASS" => self.dict(node, DictKind::Class, alias)?,
            "USER_TYPE" => Type::User(converter(node.required_child("implementedBy")?)?.into()),
            _ => match Scalar::named(&name) {
                Some(scalar) if self.dialect.has_type(scalar.keyword) => Type::Scalar(scalar),
                _ => {
                    let error = self.aliases.unknown(node);
                    self.spend(error.count() * ERROR_BYTES, node)?;
                    return Err(error);
                }
            },
        };
        check_limits(ty.measure(), node)?;
        let default = self.default(&ty, node.child("Default"), Placement::InType)?;
        self.check_default(&default, node)?;
        Ok(TypeWithDefault { ty, default })
    }

    fn sequence(&mut self, node: Element<'_>, kind: SequenceKind) -> Result<Type, Error> {
        let TypeWithDefault { ty: element, default: element_default } =
            self.build_type(node.required_child("of")?, None)?;
        let len = match self.integer(node, "size", 0) {
            ..0 => {
                return Err(node
                    .required_child("size")?
                    .value_diagnostic("a size cannot be negative"));
            }
            0 => None,
            len => Some(usize::try_from(len).unwrap_or(usize::MAX)),
        };
        let inner = element.measure();
        let measure = Measure {
            min_size: len.map_or(1, |len| len.saturating_mul(inner.min_size)),
            is_fixed: len.is_some() && inner.is_fixed,
            depth: inner.depth + 1,
            expanded: inner.expanded + NODE_BYTES,
            has_mailbox: inner.has_mailbox,
        };
        let persist_as_blob = self.flag(node, "persistAsBlob", false);
        let sequence = Sequence { kind, element, element_default, len, persist_as_blob, measure };
        Ok(Type::Sequence(Arc::new(sequence)))
    }

    fn dict(
        &mut self,
        node: Element<'_>,
        kind: DictKind,
        alias: Option<String>,
    ) -> Result<Type, Error> {
        let mut fields = self.fields(node, kind)?;
        if let Some(default) = node.child("Default") {
            let values = self.field_values(&fields, default)?;
            for (field, value) in fields.iter_mut().zip(values) {
                self.check_default(&value, default)?;
                field.default = value;
            }
        }

        let fixed_dict_tag = |name| match kind {
            DictKind::FixedDict => node.filled_child(name),
            DictKind::Class => None,
        };
        let implemented_by = fixed_dict_tag("implementedBy").map(converter).transpose()?;
        let type_name =
            fixed_dict_tag("TypeName").map(|tag| self.claim_type_name(tag)).transpose()?;
        if let Some(converter) = &implemented_by {
            self.types.converters.insert(converter.clone());
        }
        let self_streamed = implemented_by
            .as_ref()
            .is_some_and(|converter| self.self_streaming.contains(converter));
        let allow_none = self.flag(node, "AllowNone", false);

        let mut measure = measure_fields(&fields);
        measure.expanded +=
            [&implemented_by, &type_name].into_iter().flatten().map(String::len).sum::<usize>();
        // Checked now, since a flag byte or a length may stand for the fields from here on.
        check_limits(measure, node)?;
        if allow_none || self_streamed {
            measure.min_size = 1;
        }
        measure.is_fixed &= kind == DictKind::FixedDict && !allow_none && !self_streamed;
        Ok(Type::Dict(Arc::new(Dict {
            kind,
            type_name,
            alias,
            fields,
            allow_none,
            implemented_by,
            self_streamed,
            origin: node.origin(),
            comment: node.comment(),
            measure,
        })))
    }

    fn fields(&mut self, node: Element<'_>, kind: DictKind) -> Result<Vec<Field>, Error> {
        let mut fields = Vec::new();
        if let Some(parent) = node.child("Parent") {
            let inherited = match self.build_type(parent, None)?.ty {
                Type::Dict(dict) if dict.kind == kind => dict,
                other => {
                    let own = node.text();
                    let other = other.keyword();
                    let message = format!("the parent of a {own} must be a {own}, not {other}");
                    return Err(parent.value_diagnostic(message));
                }
            };
            self.spend(inherited.measure.expanded, parent)?;
            let reset =
                |field: &Field| Field { default: field.type_default.clone(), ..field.clone() };
            fields.extend(inherited.fields.iter().map(reset));
        }
        fields.extend(self.own_fields(node.required_child("Properties")?)?);
        if fields.is_empty() {
            return Err(node.value_diagnostic(format!("this {} has no fields", node.text())));
        }
        Ok(fields)
    }

    /// The errors of all fields are returned, not reported: in an alias they count only if it is used.
    fn own_fields(&mut self, list: Element<'_>) -> Result<Vec<Field>, Error> {
        let mut fields = Vec::new();
        let mut errors = Errors::default();
        for node in list.children() {
            match errors.recover(self.field(node)) {
                Ok(Some(field)) => fields.push(field),
                Ok(None) => {}
                Err(fatal) => return errors.finish(Err(fatal)),
            }
        }
        errors.finish(Ok(fields))
    }

    fn field(&mut self, field: Element<'_>) -> Result<Field, Error> {
        let TypeWithDefault { ty, default } =
            self.build_type(field.required_child("Type")?, None)?;
        if let Some(ignored) = field.child("Default") {
            let message = format!(
                "the engine ignores this default of the field `{}`, since it is outside <Type>",
                field.name()
            );
            let help = "move it inside <Type>; if that names an alias, the alias must hold it";
            self.warn(ignored.diagnostic(message).with_help(help));
        }
        Ok(Field {
            name: field.checked_name()?,
            ty,
            type_default: default.clone(),
            default,
            persistent: self.flag(field, "Persistent", true),
            origin: field.origin(),
            comment: field.comment(),
        })
    }

    fn claim_type_name(&mut self, tag: Element<'_>) -> Result<String, Error> {
        let name = tag.value_as_name()?;
        if name.contains(' ') {
            return Err(tag.value_diagnostic(format!("the TypeName `{name}` has a space in it")));
        }
        if let Some(first) = self.types.type_names.get(&name) {
            return Err(tag
                .value_diagnostic(format!("the TypeName `{name}` is used twice"))
                .with_help(format!("it is first used at {first}")));
        }
        self.types.type_names.insert(name.clone(), tag.origin());
        Ok(name)
    }
}

/// Takes the place of a wrong type.
fn stand_in() -> TypeWithDefault {
    let scalar = Scalar::named("INT8").expect("INT8 is built in");
    TypeWithDefault { ty: Type::Scalar(scalar), default: Value::Int(0) }
}

fn converter(tag: Element<'_>) -> Result<String, Error> {
    let name = tag.value_as_name()?;
    if !name.contains('.') {
        return Err(tag.value_diagnostic(format!("`{name}` is not of the form `module.object`")));
    }
    Ok(name)
}

fn measure_fields(fields: &[Field]) -> Measure {
    let empty =
        Measure { min_size: 0, is_fixed: true, depth: 1, expanded: NODE_BYTES, has_mailbox: false };
    fields.iter().fold(empty, |sum, field| {
        let inner = field.ty.measure();
        Measure {
            min_size: sum.min_size.saturating_add(inner.min_size),
            is_fixed: sum.is_fixed && inner.is_fixed,
            depth: sum.depth.max(inner.depth + 1),
            expanded: sum.expanded.saturating_add(inner.expanded + field.name.len()),
            has_mailbox: sum.has_mailbox || inner.has_mailbox,
        }
    })
}

fn check_limits(measure: Measure, node: Element<'_>) -> Result<(), Error> {
    let message = if measure.depth > limits::TYPE_DEPTH {
        format!("types are nested deeper than the limit of {}", limits::TYPE_DEPTH)
    } else if measure.expanded > limits::EXPANDED_TYPE_BYTES {
        let limit = limits::EXPANDED_TYPE_BYTES >> 10;
        format!("with its aliases written out, this type passes the limit of {limit} KiB")
    } else if measure.min_size > limits::VALUE_BYTES {
        format!("a value of this type is larger than the limit of {} bytes", limits::VALUE_BYTES)
    } else {
        return Ok(());
    };
    Err(node.value_diagnostic(message))
}
