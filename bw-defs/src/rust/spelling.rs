//! Definition types, written as Rust types.

use super::{Names, Shape, TypeNames};
use crate::{Encoding, SequenceKind, Type};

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
///
/// ```
/// use bw_defs::rust::{Names, Speller};
/// use bw_defs::{Scalar, Type};
///
/// let definitions = bw_defs::Loader::new().root("../defs-fixtures/arena/res").load()?;
/// let names = Names::new(&definitions);
/// let speller = Speller { names: &names, runtime: "bw_runtime", types: "types" };
/// let string = Type::Scalar(Scalar::named("STRING").unwrap());
/// assert_eq!(speller.owned(&string), "bw_runtime::BString");
/// assert_eq!(speller.received(&string, "'a"), "&'a bw_runtime::BStr");
/// # Ok::<(), bw_defs::Error>(())
/// ```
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

    /// The type as a property or a field holds it.
    pub fn owned(&self, ty: &Type) -> String {
        let bw = self.runtime;
        match ty {
            Type::Scalar(scalar) => match scalar.rust_type.strip_prefix("bw::") {
                Some(path) => format!("{bw}::{path}"),
                None => scalar.rust_type.to_owned(),
            },
            Type::Sequence(sequence) => {
                let element = self.owned(&sequence.element);
                match sequence.len {
                    Some(len) => format!("[{element}; {len}]"),
                    None if self.has_long_counts() => format!("{bw}::stream::LongVec<{element}>"),
                    None => format!("Vec<{element}>"),
                }
            }
            Type::User(_) | Type::Dict(_) => optional(ty, self.path(ty)),
        }
    }

    /// The type as a variant of `Call` holds it: borrowed from the packet for `lifetime`, if it
    /// can be.
    pub fn received(&self, ty: &Type, lifetime: &str) -> String {
        match ty.encoding() {
            Some(Encoding::Utf8) => format!("&{lifetime} str"),
            Some(Encoding::String) => format!("&{lifetime} {}::BStr", self.runtime),
            Some(Encoding::Blob | Encoding::Pickle) => {
                format!("{}<&{lifetime} [u8]>", self.owned(ty))
            }
            _ if self.is_bytes(ty) => optional(ty, format!("{}<&{lifetime} [u8]>", self.path(ty))),
            _ => self.owned(ty),
        }
    }

    /// Whether [`Self::received`] borrows.
    pub fn borrows(&self, ty: &Type) -> bool {
        matches!(ty.encoding(), Some(Encoding::Utf8 | Encoding::String)) || self.is_bytes(ty)
    }

    /// The type as a stub's method is given it, with references of `lifetime`, which may be empty.
    pub fn parameter(&self, ty: &Type, lifetime: &str) -> String {
        match ty {
            Type::Scalar(it) if it.encoding == Encoding::Blob => format!("&{lifetime} [u8]"),
            Type::Scalar(it) if it.encoding == Encoding::Utf16 => format!("&{lifetime} str"),
            Type::Sequence(it) if it.len.is_none() => {
                format!("&{lifetime} [{}]", self.owned(&it.element))
            }
            _ => match self.passing(ty) {
                Passing::Copy => self.received(ty, lifetime),
                Passing::Reference => format!("&{lifetime} {}", self.owned(ty)),
                Passing::Optional => format!("Option<&{lifetime} {}>", self.path(ty)),
            },
        }
    }

    /// How [`Self::received`] becomes [`Self::parameter`].
    pub fn passing(&self, ty: &Type) -> Passing {
        match ty {
            Type::Scalar(scalar) => match scalar.encoding {
                Encoding::Blob | Encoding::Utf16 => Passing::Reference,
                _ => Passing::Copy,
            },
            Type::Dict(_) | Type::User(_) if self.is_bytes(ty) => Passing::Copy,
            Type::Dict(dict) if dict.allow_none => Passing::Optional,
            Type::Dict(_) | Type::User(_) | Type::Sequence(_) => Passing::Reference,
        }
    }

    /// The name and the type of the parameter of a property's hook.
    pub fn hook_parameter(&self, ty: &Type) -> (&'static str, String) {
        if self.has_parts(ty) {
            ("change", format!("&{}::Change<{}>", self.runtime, self.owned(ty)))
        } else if self.named(ty).is_some() || ty.encoding() == Some(Encoding::Pickle) {
            ("old", format!("&{}", self.owned(ty)))
        } else {
            ("old", self.parameter(ty, ""))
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
        matches!(ty.encoding(), Some(Encoding::Blob | Encoding::Pickle))
            || self.named(ty).is_some_and(is_wrapper)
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
