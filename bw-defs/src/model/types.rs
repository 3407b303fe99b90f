//! Data types.

use std::fmt;
use std::sync::Arc;

use crate::limits::NODE_BYTES;
use crate::{Origin, Value};

/// The type of a property, argument, field or element, with aliases resolved. Clones are cheap.
///
/// It displays as ProcessDefs shows it.
///
/// ```
/// let definitions = bw_defs::Loader::new().root("../defs-fixtures/arena/res").load()?;
/// let colour = definitions.aliases.iter().find(|alias| alias.name == "COLOUR").unwrap();
/// assert_eq!(colour.ty.to_string(), "ARRAY size 3 of (UINT8)");
/// assert_eq!(colour.ty.size(), Some(3));
/// # Ok::<(), bw_defs::Error>(())
/// ```
#[derive(Clone, Debug)]
pub enum Type {
    /// `INT8`.
    Int8,
    /// `INT16`.
    Int16,
    /// `INT32`.
    Int32,
    /// `INT64`.
    Int64,
    /// `UINT8`.
    UInt8,
    /// `UINT16`.
    UInt16,
    /// `UINT32`.
    UInt32,
    /// `UINT64`.
    UInt64,
    /// `FLOAT32`, also written `FLOAT`.
    Float32,
    /// `FLOAT64`.
    Float64,
    /// `VECTOR2`.
    Vector2,
    /// `VECTOR3`.
    Vector3,
    /// `VECTOR4`.
    Vector4,
    /// `STRING`: any bytes.
    String,
    /// `UNICODE_STRING`: UTF-8.
    UnicodeString,
    /// `WSTRING`, in the `stargate` dialect only: a 4-byte count, then UTF-16LE.
    WString,
    /// `BLOB`.
    Blob,
    /// `PYTHON`: a pickle.
    Python,
    /// `MAILBOX`: 12 bytes. Only `warplanes` and `stargate` let one reach a client.
    Mailbox,
    /// `UDO_REF`: the 16-byte id of a user data object.
    UdoRef,
    /// `USER_TYPE`: bytes made by the script object named here, its `implementedBy`.
    User(Arc<str>),
    /// `ARRAY` or `TUPLE`.
    Sequence(Arc<Sequence>),
    /// `FIXED_DICT` or `CLASS`. There is one `Arc` for each place that defines one, however often it
    /// is used, so [`Arc::ptr_eq`] tells dicts apart.
    Dict(Arc<Dict>),
}

/// An `ARRAY` or a `TUPLE`.
#[derive(Debug)]
pub struct Sequence {
    /// Which of the two it is.
    pub kind: SequenceKind,
    /// The type of the elements.
    pub element: Type,
    /// The default of one element.
    pub element_default: Value,
    /// The fixed number of elements (at least 1). Without one, a count precedes them on the wire.
    pub len: Option<usize>,
    /// `persistAsBlob`, which changes the digest but not the bytes.
    pub persist_as_blob: bool,
    pub(crate) measure: Measure,
}

/// The two sequences are encoded alike, but only an array is changed in part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SequenceKind {
    /// `ARRAY`.
    Array,
    /// `TUPLE`.
    Tuple,
}

/// A `FIXED_DICT` or a `CLASS`.
#[derive(Debug)]
pub struct Dict {
    /// Which of the two it is.
    pub kind: DictKind,
    /// Its `TypeName`.
    pub type_name: Option<String>,
    /// The alias that defines it, unless it is written inline (also inside another alias).
    pub alias: Option<String>,
    /// At least one field, in wire order with those of its `Parent` first. Names can repeat.
    pub fields: Vec<Field>,
    /// Whether a flag byte precedes it, which is 0 for `None`.
    pub allow_none: bool,
    /// Its converter, as `module.object`.
    pub implemented_by: Option<String>,
    /// Whether that converter streams itself, by the `self_streaming` option or by its source. If
    /// so, the wire has a length and opaque bytes in place of the fields.
    pub self_streamed: bool,
    /// Where it is defined.
    pub origin: Origin,
    /// The comment before it.
    pub comment: Option<Arc<str>>,
    pub(crate) measure: Measure,
}

/// The two dicts are encoded alike, but a class never counts as having a fixed size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DictKind {
    /// `FIXED_DICT`.
    FixedDict,
    /// `CLASS`.
    Class,
}

/// A field of a [`Dict`].
#[derive(Clone, Debug)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// Its entry in the dict's own `Default`, or else the default of its type.
    pub default: Value,
    /// Whether it is stored when the property is.
    pub persistent: bool,
    /// Where it is declared.
    pub origin: Origin,
    /// The comment before it.
    pub comment: Option<Arc<str>>,
    /// What a dict that inherits the field starts from.
    pub(crate) type_default: Value,
}

/// A named type from `alias.xml`.
#[derive(Clone, Debug)]
pub struct Alias {
    /// Its name.
    pub name: String,
    /// The type that it stands for.
    pub ty: Type,
    /// The default of a property or field of this type.
    pub default: Value,
    /// Where it is defined.
    pub origin: Origin,
    /// The comment before it.
    pub comment: Option<Arc<str>>,
}

/// Facts about a whole type tree, kept at each container so that no question needs a walk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Measure {
    pub(crate) min_size: usize,
    pub(crate) is_fixed: bool,
    pub(crate) depth: usize,
    pub(crate) expanded: usize,
    pub(crate) has_mailbox: bool,
}

impl Type {
    /// The bytes that every value takes, or `None` if the engine treats the size as variable.
    pub fn size(&self) -> Option<usize> {
        let measure = self.measure();
        measure.is_fixed.then_some(measure.min_size)
    }

    /// A lower bound on the bytes that a value takes, which counts any length as one byte. Never 0.
    pub fn min_size(&self) -> usize {
        self.measure().min_size
    }

    /// ProcessDefs' `isConst`: whether a script cannot change a value in place.
    pub fn is_const(&self) -> bool {
        match self {
            Self::Vector2 | Self::Vector3 | Self::Vector4 => false,
            Self::Python | Self::UdoRef | Self::User(_) | Self::Dict(_) => false,
            Self::Sequence(sequence) => {
                sequence.kind == SequenceKind::Tuple && sequence.element.is_const()
            }
            _ => true,
        }
    }

    /// Whether a `TUPLE` is anywhere in it.
    pub fn has_tuple(&self) -> bool {
        match self {
            Self::Sequence(it) => it.kind == SequenceKind::Tuple || it.element.has_tuple(),
            Self::Dict(dict) => dict.fields.iter().any(|field| field.ty.has_tuple()),
            _ => false,
        }
    }

    /// All that decides what its bytes mean, and no more: `[{kind: UINT16, wear: FLOAT32}?; 2]`.
    ///
    /// Servers store this beside saved values, so its form never changes.
    pub fn layout(&self) -> String {
        match self {
            Self::User(converter) => format!("bytes by {converter}"),
            Self::Sequence(sequence) => match sequence.len {
                Some(len) => format!("[{}; {len}]", sequence.element.layout()),
                None => format!("[{}]", sequence.element.layout()),
            },
            Self::Dict(dict) => {
                let fields =
                    dict.fields.iter().map(|it| format!("{}: {}", it.name, it.ty.layout()));
                let content = match dict.implemented_by.as_ref().filter(|_| dict.self_streamed) {
                    Some(converter) => format!("bytes by {converter}"),
                    None => format!("{{{}}}", Vec::from_iter(fields).join(", ")),
                };
                content + if dict.allow_none { "?" } else { "" }
            }
            _ => self.keyword().into(),
        }
    }

    /// The built-in name, such as `UINT8` or `FIXED_DICT`.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Int8 => "INT8",
            Self::Int16 => "INT16",
            Self::Int32 => "INT32",
            Self::Int64 => "INT64",
            Self::UInt8 => "UINT8",
            Self::UInt16 => "UINT16",
            Self::UInt32 => "UINT32",
            Self::UInt64 => "UINT64",
            Self::Float32 => "FLOAT32",
            Self::Float64 => "FLOAT64",
            Self::Vector2 => "VECTOR2",
            Self::Vector3 => "VECTOR3",
            Self::Vector4 => "VECTOR4",
            Self::String => "STRING",
            Self::UnicodeString => "UNICODE_STRING",
            Self::WString => "WSTRING",
            Self::Blob => "BLOB",
            Self::Python => "PYTHON",
            Self::Mailbox => "MAILBOX",
            Self::UdoRef => "UDO_REF",
            Self::User(_) => "USER_TYPE",
            Self::Sequence(sequence) if sequence.kind == SequenceKind::Array => "ARRAY",
            Self::Sequence(_) => "TUPLE",
            Self::Dict(dict) if dict.kind == DictKind::FixedDict => "FIXED_DICT",
            Self::Dict(_) => "CLASS",
        }
    }

    pub(crate) fn measure(&self) -> Measure {
        let size = match self {
            Self::Sequence(sequence) => return sequence.measure,
            Self::Dict(dict) => return dict.measure,
            Self::Int8 | Self::UInt8 => Some(1),
            Self::Int16 | Self::UInt16 => Some(2),
            Self::Int32 | Self::UInt32 | Self::Float32 => Some(4),
            Self::Int64 | Self::UInt64 | Self::Float64 | Self::Vector2 => Some(8),
            Self::Vector3 | Self::Mailbox => Some(12),
            Self::Vector4 | Self::UdoRef => Some(16),
            Self::String | Self::UnicodeString | Self::WString => None,
            Self::Blob | Self::Python | Self::User(_) => None,
        };
        Measure {
            min_size: size.unwrap_or(1),
            is_fixed: size.is_some(),
            depth: 1,
            expanded: NODE_BYTES
                + if let Self::User(converter) = self { converter.len() } else { 0 },
            has_mailbox: matches!(self, Self::Mailbox),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.keyword())?;
        match self {
            Self::User(converter) => write!(f, " by {converter}"),
            Self::Sequence(sequence) => {
                if let Some(len) = sequence.len {
                    write!(f, " size {len}")?;
                }
                write!(f, " of ({})", sequence.element)
            }
            Self::Dict(dict) => {
                if let Some(name) = &dict.type_name {
                    write!(f, " name:{name}")?;
                }
                if let Some(converter) = &dict.implemented_by {
                    write!(f, " [Implemented by {converter}]")?;
                }
                if dict.allow_none {
                    f.write_str(" [None Allowed]")?;
                }
                dict.fields.iter().enumerate().try_for_each(|(position, field)| {
                    let lead = if position == 0 { " props" } else { "," };
                    write!(f, "{lead} {}:({})", field.name, field.ty)
                })
            }
            _ => Ok(()),
        }
    }
}
