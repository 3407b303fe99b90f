//! A type of the definitions, prepared for reading and writing.

use std::collections::HashMap;
use std::sync::Arc;

use bw_defs::{Dialect, Dict, Encoding, SequenceKind, Type};

use super::names::intern;
use super::scalar;
use crate::Value;
use crate::stream::Name;

/// Reads and writes the values of one type.
///
/// ```
/// use bw_runtime::Value;
/// use bw_runtime::dynamic::defs::{Scalar, Type};
/// use bw_runtime::dynamic::{Codec, Dialect};
///
/// let ty = Type::Scalar(Scalar::named("INT16").unwrap());
/// let codec = Codec::new(&ty, Dialect::Stock);
/// assert_eq!(codec.decode(&[0xFE, 0xFF])?, Value::Int(-2));
/// assert_eq!(codec.encode(&Value::Int(-2))?, [0xFE, 0xFF]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Codec(pub(super) Shape);

/// How a type is streamed, for a binding that converts its values to another language's.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Shape {
    Scalar(Encoding),
    Sequence { element: Arc<Codec>, count: Count, has_parts: bool },
    Dict(Arc<[(Name, Codec)]>),
    Optional(Arc<Codec>),
}

/// How the length of a sequence is known.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Count {
    Fixed(usize),
    Packed,
    Long,
}

impl Codec {
    /// The codec of a type, by the rules of a dialect.
    pub fn new(ty: &Type, dialect: Dialect) -> Self {
        Compiler::new(dialect).compile(ty)
    }

    #[doc(hidden)]
    pub fn from_shape(shape: Shape) -> Self {
        Self(shape)
    }

    #[doc(hidden)]
    pub fn shape(&self) -> &Shape {
        &self.0
    }

    /// A default of the definitions, as a value of this type.
    pub fn default_value(&self, default: &bw_defs::Value) -> Value {
        use bw_defs::Value as Given;
        match (&self.0, default) {
            (Shape::Optional(_), Given::None) => Value::None,
            (Shape::Optional(inner), _) => inner.default_value(default),
            (&Shape::Scalar(encoding), _) => scalar::default_value(encoding, default),
            (Shape::Sequence { element, .. }, Given::List(list)) => {
                Value::List(list.iter().map(|it| element.default_value(it)).collect())
            }
            (Shape::Dict(fields), Given::Dict(values)) => {
                let field = |((name, codec), value): (&(Name, Codec), _)| {
                    (name.clone(), codec.default_value(value))
                };
                Value::Dict(fields.iter().zip(&**values).map(field).collect())
            }
            _ => Value::Blob(Vec::new()),
        }
    }
}

/// Makes each dict's codec once, however often the dict is used.
pub(super) struct Compiler {
    pub(super) dialect: Dialect,
    dicts: HashMap<usize, Codec>,
}

impl Compiler {
    pub(super) fn new(dialect: Dialect) -> Self {
        Self { dialect, dicts: HashMap::new() }
    }

    pub(super) fn compile(&mut self, ty: &Type) -> Codec {
        match ty {
            Type::Scalar(scalar) => Codec(Shape::Scalar(scalar.encoding)),
            Type::User(_) => Codec(Shape::Scalar(Encoding::Blob)),
            Type::Sequence(sequence) => Codec(Shape::Sequence {
                element: Arc::new(self.compile(&sequence.element)),
                count: match sequence.len {
                    Some(len) => Count::Fixed(len),
                    None if self.dialect.wide_array_counts() => Count::Long,
                    None => Count::Packed,
                },
                has_parts: sequence.kind == SequenceKind::Array,
            }),
            Type::Dict(dict) => self.compile_dict(dict),
        }
    }

    fn compile_dict(&mut self, dict: &Arc<Dict>) -> Codec {
        let key = Arc::as_ptr(dict).addr();
        if let Some(known) = self.dicts.get(&key) {
            return known.clone();
        }
        let mut codec = if dict.self_streamed {
            Codec(Shape::Scalar(Encoding::Blob))
        } else {
            let mut fields = Vec::new();
            for field in &dict.fields {
                fields.push((intern(&field.name), self.compile(&field.ty)));
            }
            Codec(Shape::Dict(fields.into()))
        };
        if dict.allow_none {
            codec = Codec(Shape::Optional(Arc::new(codec)));
        }
        self.dicts.insert(key, codec.clone());
        codec
    }
}
