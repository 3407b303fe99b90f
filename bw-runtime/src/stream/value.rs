//! Values whose type is known only at run time.

use std::fmt;
use std::ops::Index;

use bstr::BString;

use super::{Guid, Name};

/// Any value that definitions can describe.
///
/// It displays much as Python would show it, with control characters escaped.
///
/// ```
/// use bw_runtime::stream::{ToValue, Value};
///
/// let value = Value::Dict(vec![("gems".into(), [4u8, 5].to_value())]);
/// assert_eq!(value["gems"][1].as_i64(), Some(5));
/// assert_eq!(value.to_string(), "{gems: [4, 5]}");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// A dict with `AllowNone` that is absent, or an empty `UDO_REF`.
    #[default]
    None,
    /// Any integer type.
    Int(i128),
    /// A `FLOAT32`.
    Float(f32),
    /// A `FLOAT64`.
    Double(f64),
    /// A `UNICODE_STRING` or `WSTRING`.
    Text(String),
    /// A `STRING`, which may hold any bytes.
    String(BString),
    /// A `BLOB`, or the bytes of a `PYTHON`, `USER_TYPE`, `MAILBOX` or self-streamed value.
    Blob(Vec<u8>),
    /// A `UDO_REF`.
    Guid(Guid),
    /// An `ARRAY`, a `TUPLE` or a vector.
    List(Vec<Value>),
    /// A `FIXED_DICT` or `CLASS`, with its fields in stream order.
    Dict(Vec<(Name, Value)>),
}

impl Value {
    #[doc(hidden)]
    pub fn of_each(parts: &[&dyn ToValue]) -> Vec<Self> {
        parts.iter().map(|part| part.to_value()).collect()
    }

    #[doc(hidden)]
    pub fn of_fields(names: &[&'static str], fields: &[&dyn ToValue]) -> Self {
        Self::Dict(names.iter().map(|&name| name.into()).zip(Self::of_each(fields)).collect())
    }

    /// The number, if it is an integer that fits.
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Self::Int(number) => number.try_into().ok(),
            _ => None,
        }
    }

    /// The number, of any kind.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number.into()),
            Self::Double(number) => Some(number),
            _ => None,
        }
    }

    /// The text of a string of either kind, if it is UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::String(bytes) => str::from_utf8(bytes).ok(),
            _ => None,
        }
    }

    /// The bytes of a string or a blob.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Text(text) => Some(text.as_bytes()),
            Self::String(bytes) => Some(bytes),
            Self::Blob(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// The elements of a list.
    pub fn as_list(&self) -> Option<&[Value]> {
        match self {
            Self::List(elements) => Some(elements),
            _ => None,
        }
    }

    /// A dict's field.
    pub fn get(&self, field: &str) -> Option<&Value> {
        match self {
            Self::Dict(fields) => fields.iter().find(|(name, _)| &**name == field).map(|f| &f.1),
            _ => None,
        }
    }
}

/// A dict's field, or [`Value::None`].
impl Index<&str> for Value {
    type Output = Value;

    fn index(&self, field: &str) -> &Value {
        self.get(field).unwrap_or(&Value::None)
    }
}

/// A list's element, or [`Value::None`].
impl Index<usize> for Value {
    type Output = Value;

    fn index(&self, index: usize) -> &Value {
        self.as_list().and_then(|elements| elements.get(index)).unwrap_or(&Value::None)
    }
}

macro_rules! from {
    ($variant:ident: $($type:ty),+) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}

from!(Int: u8, u16, u32, u64, i8, i16, i32, i64);
from!(Float: f32);
from!(Double: f64);
from!(Text: &str, String);
from!(List: Vec<Value>);

/// Something that can be shown as an untyped [`Value`].
pub trait ToValue {
    /// A copy as a tree, with the definitions' own field names.
    fn to_value(&self) -> Value;
}

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Value {
        T::to_value(self)
    }
}

impl ToValue for Value {
    fn to_value(&self) -> Value {
        self.clone()
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { ", " };
        match self {
            Self::None => f.write_str("None"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Double(number) => write!(f, "{number:?}"),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::String(bytes) => write!(f, "{bytes:?}"),
            Self::Blob(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
            Self::Guid(guid) => write!(f, "{guid}"),
            Self::List(elements) => {
                f.write_str("[")?;
                for (index, element) in elements.iter().enumerate() {
                    write!(f, "{}{element}", comma(index))?;
                }
                f.write_str("]")
            }
            Self::Dict(fields) => {
                f.write_str("{")?;
                for (index, (name, value)) in fields.iter().enumerate() {
                    write!(f, "{}{name}: {value}", comma(index))?;
                }
                f.write_str("}")
            }
        }
    }
}
