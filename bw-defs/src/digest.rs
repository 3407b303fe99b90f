//! The MD5 that a client presents at login.

use std::fmt;
use std::str::FromStr;

use crate::{DictKind, Entity, MethodKind, SequenceKind, StreamSize, Type};

/// An MD5 of definitions. Its text form is 32 hex digits, written in upper case.
///
/// ```
/// let digest: bw_defs::Digest = "172979c855e4a320d39f44129f620839".parse()?;
/// assert_eq!(digest.0[0], 0x17);
/// assert_eq!(digest.to_string(), "172979C855E4A320D39F44129F620839");
/// # Ok::<(), bw_defs::ParseDigestError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digest(pub [u8; 16]);

impl Digest {
    pub(crate) fn of_entities<'a>(entities: impl IntoIterator<Item = &'a Entity>) -> Self {
        let mut bytes = Vec::new();
        for entity in entities {
            describe_entity(entity, &mut bytes);
        }
        Self(md5::compute(bytes).0)
    }
}

impl Entity {
    /// The digest of a set that has this as its only client type.
    pub fn digest(&self) -> Digest {
        Digest::of_entities([self])
    }
}

impl Type {
    /// The MD5 of what this type adds to the digest.
    pub fn digest(&self) -> Digest {
        let mut bytes = Vec::new();
        describe_type(self, &mut bytes);
        Digest(md5::compute(bytes).0)
    }
}

fn describe_entity(entity: &Entity, out: &mut Vec<u8>) {
    out.extend(entity.name.as_bytes());
    for property in entity.client_properties() {
        put_number(property.client_index.unwrap_or_default(), out);
        describe_member(&property.name, property.stream_size, property.header_width, out);
        put_number(property.flags.bits().into(), out);
        describe_type(&property.ty, out);
    }
    for kind in MethodKind::ALL {
        let exposed = entity.methods(kind).iter().filter(|method| method.is_exposed());
        for (position, method) in exposed.enumerate() {
            describe_member(&method.name, method.stream_size, method.header_width, out);
            out.push(method.flag_bits());
            for arg in &method.args {
                describe_type(&arg.ty, out);
            }
            // The place in the order of declaration, not the exposed index.
            put_number(position, out);
        }
    }
}

fn describe_member(name: &str, size: StreamSize, header_width: u8, out: &mut Vec<u8>) {
    if header_width != 1 && matches!(size, StreamSize::Variable(_)) {
        put_number(header_width.into(), out);
    }
    out.extend(name.as_bytes());
}

fn describe_type(ty: &Type, out: &mut Vec<u8>) {
    let (word, number) = match ty {
        Type::Scalar(scalar) => scalar.digest,
        Type::User(_) => ("User", None),
        Type::Sequence(sequence) => match sequence.kind {
            SequenceKind::Array => ("Array", sequence.len.or(Some(0))),
            SequenceKind::Tuple => ("Tuple", sequence.len.or(Some(0))),
        },
        Type::Dict(dict) => match dict.kind {
            DictKind::FixedDict => ("FixedDict", None),
            DictKind::Class => ("Class", None),
        },
    };
    out.extend(word.as_bytes());
    out.push(0);
    if let Some(number) = number {
        put_number(number, out);
    }

    match ty {
        Type::User(converter) => put_converter(converter, out),
        Type::Sequence(sequence) => {
            if sequence.persist_as_blob {
                put_number(0xFF_FFFF, out);
            }
            describe_type(&sequence.element, out);
        }
        Type::Dict(dict) => {
            if let Some(converter) = &dict.implemented_by {
                put_converter(converter, out);
            }
            out.push(dict.allow_none.into());
            for field in &dict.fields {
                out.extend(field.name.as_bytes());
                describe_type(&field.ty, out);
            }
        }
        _ => {}
    }
}

/// The module and the object are hashed without the dot between them.
fn put_converter(converter: &str, out: &mut Vec<u8>) {
    let (module, object) = converter.rsplit_once('.').unwrap_or((converter, ""));
    out.extend(module.as_bytes());
    out.extend(object.as_bytes());
}

/// The limits keep every number within 32 bits.
fn put_number(number: usize, out: &mut Vec<u8>) {
    out.extend((number as u32).to_le_bytes());
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032X}", u128::from_be_bytes(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Digest({self})")
    }
}

impl FromStr for Digest {
    type Err = ParseDigestError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match u128::from_str_radix(text, 16) {
            Ok(number) if text.len() == 32 && !text.starts_with('+') => {
                Ok(Self(number.to_be_bytes()))
            }
            _ => Err(ParseDigestError(())),
        }
    }
}

/// The text is not a [`Digest`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseDigestError(());

impl fmt::Display for ParseDigestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a digest is 32 hexadecimal digits")
    }
}

impl std::error::Error for ParseDigestError {}
