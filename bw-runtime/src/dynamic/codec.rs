//! A type of the definitions, prepared for reading and writing.

use std::collections::HashMap;
use std::sync::Arc;

use bw_defs::{Dialect, SequenceKind, Type};

use crate::Value;
use crate::stream::{Guid, Name, Pickle, Reader, ToValue};

/// Reads and writes the values of one type.
///
/// ```
/// use bw_runtime::Value;
/// use bw_runtime::dynamic::{Codec, Dialect, defs::Type};
///
/// let codec = Codec::new(&Type::Int16, Dialect::Stock);
/// assert_eq!(codec.decode(&[0xFE, 0xFF])?, Value::Int(-2));
/// assert_eq!(codec.encode(&Value::Int(-2))?, [0xFE, 0xFF]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Codec(pub(super) Shape);

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Int { size: usize, is_signed: bool },
    Float,
    Double,
    Vector(usize),
    String,
    Text,
    WideText,
    Blob,
    Pickle,
    Address,
    Guid,
    Sequence { element: Arc<Codec>, count: Count, has_parts: bool },
    Dict(Arc<[(Name, Codec)]>),
    Optional(Arc<Codec>),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Count {
    Fixed(usize),
    Packed,
    Long,
}

impl Codec {
    /// The codec of a type, by the rules of a dialect.
    pub fn new(ty: &Type, dialect: Dialect) -> Self {
        Compiler::new(dialect).compile(ty)
    }

    /// A default of the definitions, as a value of this type.
    pub fn default_value(&self, default: &bw_defs::Value) -> Value {
        use bw_defs::Value as Given;
        match (&self.0, default) {
            (Shape::Optional(_), Given::None) => Value::None,
            (Shape::Optional(inner), _) => inner.default_value(default),
            (_, &Given::Int(number)) => number.into(),
            (_, &Given::UInt(number)) => number.into(),
            (Shape::Double, &Given::Float(number)) => number.into(),
            (_, &Given::Float(number)) => (number as f32).into(),
            (Shape::Sequence { element, .. }, Given::List(list)) => {
                Value::List(list.iter().map(|it| element.default_value(it)).collect())
            }
            (_, Given::List(list)) => {
                Value::List(list.iter().map(|it| self.default_value(it)).collect())
            }
            (Shape::Dict(fields), Given::Dict(values)) => {
                let field = |((name, codec), value): (&(Name, Codec), _)| {
                    (name.clone(), codec.default_value(value))
                };
                Value::Dict(fields.iter().zip(&**values).map(field).collect())
            }
            (Shape::String, Given::Bytes(bytes)) => Value::String(bytes[..].into()),
            (Shape::Text | Shape::WideText, Given::Bytes(bytes)) => {
                String::from_utf8_lossy(bytes).to_value()
            }
            (Shape::Guid, Given::Bytes(bytes)) => Reader::new(bytes).read::<Guid>().ok().to_value(),
            (Shape::Guid, _) => Value::None,
            (_, Given::Bytes(bytes)) if !bytes.is_empty() => Value::Blob(bytes.to_vec()),
            (Shape::Pickle, _) => Pickle::default().to_value(),
            (Shape::Address, _) => Value::Blob(vec![0; 12]),
            _ => Value::Blob(Vec::new()),
        }
    }
}

/// Makes each dict's codec once, however often the dict is used.
pub(super) struct Compiler {
    dialect: Dialect,
    dicts: HashMap<usize, Codec>,
}

impl Compiler {
    pub(super) fn new(dialect: Dialect) -> Self {
        Self { dialect, dicts: HashMap::new() }
    }

    pub(super) fn compile(&mut self, ty: &Type) -> Codec {
        let size = ty.min_size();
        Codec(match ty {
            Type::Int8 | Type::Int16 | Type::Int32 | Type::Int64 => {
                Shape::Int { size, is_signed: true }
            }
            Type::UInt8 | Type::UInt16 | Type::UInt32 | Type::UInt64 => {
                Shape::Int { size, is_signed: false }
            }
            Type::Float32 => Shape::Float,
            Type::Float64 => Shape::Double,
            Type::Vector2 | Type::Vector3 | Type::Vector4 => Shape::Vector(size / 4),
            Type::String => Shape::String,
            Type::UnicodeString => Shape::Text,
            Type::WString => Shape::WideText,
            Type::Blob | Type::User(_) => Shape::Blob,
            Type::Python => Shape::Pickle,
            Type::Mailbox => Shape::Address,
            Type::UdoRef => Shape::Guid,
            Type::Sequence(sequence) => {
                let counted =
                    if self.dialect.wide_array_counts() { Count::Long } else { Count::Packed };
                Shape::Sequence {
                    element: Arc::new(self.compile(&sequence.element)),
                    count: sequence.len.map_or(counted, Count::Fixed),
                    has_parts: sequence.kind == SequenceKind::Array,
                }
            }
            Type::Dict(dict) => {
                let key = Arc::as_ptr(dict).addr();
                if let Some(known) = self.dicts.get(&key) {
                    return known.clone();
                }
                let fields =
                    dict.fields.iter().map(|it| (it.name.clone().into(), self.compile(&it.ty)));
                let shape =
                    if dict.self_streamed { Shape::Blob } else { Shape::Dict(fields.collect()) };
                let shape =
                    if dict.allow_none { Shape::Optional(Arc::new(Codec(shape))) } else { shape };
                self.dicts.insert(key, Codec(shape.clone()));
                shape
            }
        })
    }
}
