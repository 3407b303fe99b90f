//! Data types.

use std::fmt;
use std::sync::Arc;

use crate::limits::NODE_BYTES;
use crate::{Encoding, Origin, Scalar, Value};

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
    /// A number, a vector, a string or another built-in type that holds no other.
    Scalar(&'static Scalar),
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
    /// How it is streamed, if it is a [`Scalar`].
    pub fn encoding(&self) -> Option<Encoding> {
        match self {
            Self::Scalar(scalar) => Some(scalar.encoding),
            _ => None,
        }
    }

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
            Self::Scalar(scalar) => scalar.encoding.is_const(),
            Self::User(_) | Self::Dict(_) => false,
            Self::Sequence(sequence) => {
                sequence.kind == SequenceKind::Tuple && sequence.element.is_const()
            }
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
        // No Python name has these, and they would end it early for a reader.
        let opaque =
            |name: &str| format!("bytes by {}", name.replace([',', ';', '?', ']', '}'], "_"));
        match self {
            Self::User(converter) => opaque(converter),
            Self::Sequence(sequence) => match sequence.len {
                Some(len) => format!("[{}; {len}]", sequence.element.layout()),
                None => format!("[{}]", sequence.element.layout()),
            },
            Self::Dict(dict) => {
                let fields =
                    dict.fields.iter().map(|it| format!("{}: {}", it.name, it.ty.layout()));
                let content = match &dict.implemented_by {
                    Some(converter) if dict.self_streamed => opaque(converter),
                    _ => format!("{{{}}}", Vec::from_iter(fields).join(", ")),
                };
                content + if dict.allow_none { "?" } else { "" }
            }
            _ => self.keyword().into(),
        }
    }

    /// The default of each element and field, in the order that they stand in the
    /// [layout](Self::layout), as words for [`Value::from_words`].
    pub fn part_defaults(&self) -> String {
        let mut words = Vec::new();
        self.write_part_defaults(&mut words);
        words.join(" ")
    }

    pub(crate) fn write_part_defaults(&self, words: &mut Vec<String>) {
        match self {
            Self::Sequence(sequence) => {
                sequence.element_default.write_words(words);
                sequence.element.write_part_defaults(words);
            }
            Self::Dict(dict) if !dict.self_streamed => {
                for field in &dict.fields {
                    field.default.write_words(words);
                    field.ty.write_part_defaults(words);
                }
            }
            _ => {}
        }
    }

    /// The built-in name, such as `UINT8` or `FIXED_DICT`.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Scalar(scalar) => scalar.keyword,
            Self::User(_) => "USER_TYPE",
            Self::Sequence(sequence) if sequence.kind == SequenceKind::Array => "ARRAY",
            Self::Sequence(_) => "TUPLE",
            Self::Dict(dict) if dict.kind == DictKind::FixedDict => "FIXED_DICT",
            Self::Dict(_) => "CLASS",
        }
    }

    pub(crate) fn measure(&self) -> Measure {
        let variable = Measure {
            min_size: 1,
            is_fixed: false,
            depth: 1,
            expanded: NODE_BYTES,
            has_mailbox: false,
        };
        match self {
            Self::Scalar(Scalar { encoding, .. }) => Measure {
                min_size: encoding.size().unwrap_or(1),
                is_fixed: encoding.size().is_some(),
                has_mailbox: *encoding == Encoding::Mailbox,
                ..variable
            },
            Self::User(converter) => Measure { expanded: NODE_BYTES + converter.len(), ..variable },
            Self::Sequence(sequence) => sequence.measure,
            Self::Dict(dict) => dict.measure,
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
                for (position, field) in dict.fields.iter().enumerate() {
                    let lead = if position == 0 { " props" } else { "," };
                    write!(f, "{lead} {}:({})", field.name, field.ty)?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
