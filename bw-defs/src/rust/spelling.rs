//! Definition types, written as Rust types.

use super::{Names, Shape, TypeNames};
use crate::{SequenceKind, Type};

/// How an argument gets from a variant of `Call` to a stub's parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// As a copy.
    Copy,
    /// As a reference.
    Reference,
    /// As an `Option` of a reference.
    Optional,
}

/// Writes types for one place in the code.
#[derive(Clone, Copy, Debug)]
pub struct Speller<'a> {
    /// The names.
    pub names: &'a Names<'a>,
    /// The path of the runtime crate from there.
    pub runtime: &'a str,
    /// The path of the `types` module from there.
    pub types: &'a str,
}

impl<'a> Speller<'a> {
    /// The generated type that stands for a dict or a user type.
    pub fn named(&self, ty: &Type) -> Option<&'a TypeNames> {
        self.names.table.get(ty)
    }

    /// As a property or a field holds it.
    pub fn owned(&self, ty: &Type) -> String {
        let bw = self.runtime;
        let plain = match ty {
            Type::Int8 => "i8",
            Type::Int16 => "i16",
            Type::Int32 => "i32",
            Type::Int64 => "i64",
            Type::UInt8 => "u8",
            Type::UInt16 => "u16",
            Type::UInt32 => "u32",
            Type::UInt64 => "u64",
            Type::Float32 => "f32",
            Type::Float64 => "f64",
            Type::UnicodeString => "String",
            Type::Vector2 => return format!("{bw}::Vector2"),
            Type::Vector3 => return format!("{bw}::Vector3"),
            Type::Vector4 => return format!("{bw}::Vector4"),
            Type::String => return format!("{bw}::BString"),
            Type::WString => return format!("{bw}::stream::WideString"),
            Type::Blob => return format!("{bw}::stream::Blob"),
            Type::Python => return format!("{bw}::stream::Pickle"),
            Type::Mailbox => return format!("{bw}::stream::EntityAddress"),
            Type::UdoRef => return format!("{bw}::stream::Guid"),
            Type::Sequence(sequence) => {
                let element = self.owned(&sequence.element);
                return match sequence.len {
                    Some(len) => format!("[{element}; {len}]"),
                    None if self.has_long_counts() => format!("{bw}::stream::LongVec<{element}>"),
                    None => format!("Vec<{element}>"),
                };
            }
            Type::User(_) | Type::Dict(_) => return optional(ty, self.path(ty)),
        };
        plain.into()
    }

    /// As a variant of `Call` holds it: borrowed from the packet for `lifetime`, if it can be.
    pub fn received(&self, ty: &Type, lifetime: &str) -> String {
        match ty {
            Type::UnicodeString => format!("&{lifetime} str"),
            Type::String => format!("&{lifetime} {}::BStr", self.runtime),
            Type::Blob | Type::Python => format!("{}<&{lifetime} [u8]>", self.owned(ty)),
            _ if self.is_bytes(ty) => optional(ty, format!("{}<&{lifetime} [u8]>", self.path(ty))),
            _ => self.owned(ty),
        }
    }

    /// Whether [`Self::received`] borrows.
    pub fn borrows(&self, ty: &Type) -> bool {
        matches!(ty, Type::UnicodeString | Type::String) || self.is_bytes(ty)
    }

    /// As a stub's method is given it, with references of `lifetime`, which may be empty.
    pub fn parameter(&self, ty: &Type, lifetime: &str) -> String {
        match (ty, self.passing(ty)) {
            (Type::Blob, _) => format!("&{lifetime} [u8]"),
            (Type::WString, _) => format!("&{lifetime} str"),
            (Type::Sequence(it), _) if it.len.is_none() => {
                format!("&{lifetime} [{}]", self.owned(&it.element))
            }
            (_, Passing::Copy) => self.received(ty, lifetime),
            (_, Passing::Reference) => format!("&{lifetime} {}", self.owned(ty)),
            (_, Passing::Optional) => format!("Option<&{lifetime} {}>", self.path(ty)),
        }
    }

    /// How [`Self::received`] becomes [`Self::parameter`].
    pub fn passing(&self, ty: &Type) -> Passing {
        match ty {
            Type::Blob | Type::WString | Type::Sequence(_) => Passing::Reference,
            _ if self.is_bytes(ty) => Passing::Copy,
            Type::Dict(dict) if dict.allow_none => Passing::Optional,
            Type::Dict(_) | Type::User(_) => Passing::Reference,
            _ => Passing::Copy,
        }
    }

    /// The name and the type of the parameter of a property's hook.
    pub fn hook_parameter(&self, ty: &Type) -> (&'static str, String) {
        match ty {
            _ if self.has_parts(ty) => {
                ("change", format!("&{}::Change<{}>", self.runtime, self.owned(ty)))
            }
            Type::Python | Type::User(_) | Type::Dict(_) => ("old", format!("&{}", self.owned(ty))),
            _ => ("old", self.parameter(ty, "")),
        }
    }

    /// Whether a server can change a part of it.
    pub fn has_parts(&self, ty: &Type) -> bool {
        match ty {
            Type::Sequence(sequence) => sequence.kind == SequenceKind::Array,
            Type::Dict(dict) => !dict.self_streamed,
            _ => false,
        }
    }

    /// Whether it is a wrapper of bytes that a client cannot look into.
    pub fn is_bytes(&self, ty: &Type) -> bool {
        let is_wrapper =
            |it: &TypeNames| matches!(it.shape, Shape::Bytes(_)) && it.replacement.is_none();
        matches!(ty, Type::Blob | Type::Python) || self.named(ty).is_some_and(is_wrapper)
    }

    /// Whether the count of a sequence takes four bytes.
    pub fn has_long_counts(&self) -> bool {
        self.names.definitions.dialect.wide_array_counts()
    }

    /// The path of a dict or a user type, or of the user's own in its place.
    pub fn path(&self, ty: &Type) -> String {
        let named = self.named(ty).expect("every type of a named member is named");
        named.replacement.clone().unwrap_or_else(|| format!("{}::{}", self.types, named.name))
    }
}

fn optional(ty: &Type, spelled: String) -> String {
    match ty {
        Type::Dict(dict) if dict.allow_none => format!("Option<{spelled}>"),
        _ => spelled,
    }
}
