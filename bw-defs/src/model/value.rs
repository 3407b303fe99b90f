//! Default values.

use std::sync::Arc;

use base64ct::{Base64, Encoding};

/// A default value. Its [`Type`](crate::Type) says how it is encoded. Clones are cheap.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A signed integer, within the range of its type.
    Int(i64),
    /// An unsigned integer, within the range of its type.
    UInt(u64),
    /// A float. That of a `FLOAT32` or a vector converts to `f32` exactly. It need not be finite.
    Float(f64),
    /// The content of a `STRING` or `BLOB`, valid UTF-8 for a `UNICODE_STRING` or `WSTRING`, the
    /// pickle of a `PYTHON`, or the 16 bytes that a `UDO_REF` has on the wire.
    Bytes(Arc<[u8]>),
    /// The elements of a sequence or the components of a vector.
    List(List),
    /// One value for each field of the dict, in order.
    Dict(Arc<[Value]>),
    /// Python's `None`: an absent `AllowNone` dict, or a `PYTHON`, `UDO_REF` or `MAILBOX` that is
    /// not set.
    None,
    /// Only the game's scripts know it: a `USER_TYPE`, a self-streamed dict or a Python expression.
    NeedsPython,
}

/// A list whose tail of equal elements is stored once, so that a large fixed array stays small.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct List {
    /// The elements that were written out.
    pub head: Arc<[Value]>,
    /// An element that follows them, and how many times (at least once).
    pub tail: Option<(Arc<Value>, usize)>,
}

impl List {
    /// The number of elements, the tail included.
    pub fn len(&self) -> usize {
        self.head.len() + self.tail.as_ref().map_or(0, |(_, count)| *count)
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every element, with the tail repeated.
    pub fn iter(&self) -> impl Iterator<Item = &Value> {
        let tail =
            self.tail.iter().flat_map(|(value, count)| std::iter::repeat_n(&**value, *count));
        self.head.iter().chain(tail)
    }
}

impl Value {
    /// Appends it as words that [`Self::from_words`] reads back. Generated code holds these.
    pub(crate) fn write_words(&self, words: &mut Vec<String>) {
        let mut parts = Vec::new();
        words.push(match self {
            Self::Int(number) => format!("i{number}"),
            Self::UInt(number) => format!("u{number}"),
            Self::Float(number) => format!("f{number:?}"),
            Self::Bytes(bytes) => format!("b{}", Base64::encode_string(bytes)),
            Self::None => "n".into(),
            Self::NeedsPython => "p".into(),
            Self::Dict(fields) => {
                parts.extend(&**fields);
                format!("d{}", fields.len())
            }
            Self::List(List { head, tail }) => {
                parts.extend(head.iter().chain(tail.iter().map(|(element, _)| &**element)));
                format!("l{},{}", head.len(), tail.as_ref().map_or(0, |(_, count)| *count))
            }
        });
        for part in parts {
            part.write_words(words);
        }
    }

    /// Reads the next of the values in [`Type::part_defaults`](crate::Type::part_defaults).
    pub fn from_words<'w>(words: &mut impl Iterator<Item = &'w str>) -> Option<Self> {
        let (kind, rest) = words.next()?.split_at_checked(1)?;
        let mut parts = |count: usize| -> Option<Arc<[Self]>> {
            (0..count).map(|_| Self::from_words(words)).collect()
        };
        Some(match kind {
            "i" => Self::Int(rest.parse().ok()?),
            "u" => Self::UInt(rest.parse().ok()?),
            "f" => Self::Float(rest.parse().ok()?),
            "b" => Self::Bytes(Base64::decode_vec(rest).ok()?.into()),
            "n" => Self::None,
            "p" => Self::NeedsPython,
            "d" => Self::Dict(parts(rest.parse().ok()?)?),
            "l" => {
                let (head, tail) = rest.split_once(',')?;
                let head = parts(head.parse().ok()?)?;
                let tail = match tail.parse().ok()? {
                    0 => None,
                    count => Some((Arc::new(Self::from_words(words)?), count)),
                };
                Self::List(List { head, tail })
            }
            _ => return None,
        })
    }
}
