//! The built-in types that hold no other type, as one table.

/// A built-in type that holds no other type, such as `UINT8`, `VECTOR3` or `STRING`.
///
/// ```
/// use bw_defs::{Encoding, Scalar, Type};
///
/// let scalar = Scalar::named("INT16").unwrap();
/// assert_eq!(scalar.encoding, Encoding::Int(2));
/// assert_eq!(Type::Scalar(scalar).size(), Some(2));
/// ```
#[derive(Debug, PartialEq, Eq)]
pub struct Scalar {
    /// Its name in the definitions.
    pub keyword: &'static str,
    /// How its values are streamed.
    pub encoding: Encoding,
    /// The type that generated code holds it in. `bw::` stands for the runtime crate.
    pub(crate) rust_type: &'static str,
    /// The word, and the number if there is one, that it adds to the digest.
    pub(crate) digest: (&'static str, Option<usize>),
}

static SCALARS: &[Scalar] = &[
    row("INT8", Encoding::Int(1), "i8", ("Int", Some(1))),
    row("INT16", Encoding::Int(2), "i16", ("Int", Some(2))),
    row("INT32", Encoding::Int(4), "i32", ("Int", Some(4))),
    row("INT64", Encoding::Int(8), "i64", ("Int", Some(8))),
    row("UINT8", Encoding::UInt(1), "u8", ("Uint", Some(1))),
    row("UINT16", Encoding::UInt(2), "u16", ("Uint", Some(2))),
    row("UINT32", Encoding::UInt(4), "u32", ("Uint", Some(4))),
    row("UINT64", Encoding::UInt(8), "u64", ("Uint", Some(8))),
    row("FLOAT32", Encoding::Float32, "f32", ("Float", None)),
    row("FLOAT64", Encoding::Float64, "f64", ("Float64", None)),
    row("VECTOR2", Encoding::Vector(2), "bw::Vector2", ("Vector", Some(2))),
    row("VECTOR3", Encoding::Vector(3), "bw::Vector3", ("Vector", Some(3))),
    row("VECTOR4", Encoding::Vector(4), "bw::Vector4", ("Vector", Some(4))),
    row("STRING", Encoding::String, "bw::BString", ("String", None)),
    row("UNICODE_STRING", Encoding::Utf8, "String", ("UnicodeString", None)),
    // The stock engine lacks this type, so its word in the digest is ours.
    row("WSTRING", Encoding::Utf16, "bw::stream::WideString", ("WString", None)),
    row("BLOB", Encoding::Blob, "bw::stream::Blob", ("Blob", None)),
    row("PYTHON", Encoding::Pickle, "bw::stream::Pickle", ("Python", None)),
    row("MAILBOX", Encoding::Mailbox, "bw::stream::EntityAddress", ("MailBox", None)),
    row("UDO_REF", Encoding::Guid, "bw::stream::Guid", ("UserDataObjectLinkDataType", None)),
];

const fn row(
    keyword: &'static str,
    encoding: Encoding,
    rust_type: &'static str,
    digest: (&'static str, Option<usize>),
) -> Scalar {
    Scalar { keyword, encoding, rust_type, digest }
}

impl Scalar {
    /// The type with this name, in whichever dialect. `FLOAT` is another name for `FLOAT32`.
    pub fn named(keyword: &str) -> Option<&'static Self> {
        let keyword = if keyword == "FLOAT" { "FLOAT32" } else { keyword };
        SCALARS.iter().find(|scalar| scalar.keyword == keyword)
    }
}

/// How the values of a [`Scalar`] are streamed. Numbers are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// A signed integer of this many bytes.
    Int(usize),
    /// An unsigned integer of this many bytes.
    UInt(usize),
    /// A 32-bit float.
    Float32,
    /// A 64-bit float.
    Float64,
    /// This many 32-bit floats.
    Vector(usize),
    /// A packed length, then bytes that are usually text.
    String,
    /// A packed length, then UTF-8.
    Utf8,
    /// A 4-byte count, then UTF-16.
    Utf16,
    /// A packed length, then any bytes.
    Blob,
    /// A packed length, then a Python pickle.
    Pickle,
    /// The 12 bytes of a mailbox. Only some dialects let one reach a client.
    Mailbox,
    /// The 16-byte id of a user data object.
    Guid,
}

impl Encoding {
    /// The bytes that every value takes, or `None` if that varies.
    pub const fn size(self) -> Option<usize> {
        match self {
            Self::Int(size) | Self::UInt(size) => Some(size),
            Self::Float32 => Some(4),
            Self::Float64 => Some(8),
            Self::Vector(count) => Some(4 * count),
            Self::Mailbox => Some(12),
            Self::Guid => Some(16),
            Self::String | Self::Utf8 | Self::Utf16 | Self::Blob | Self::Pickle => None,
        }
    }

    /// Whether a script cannot change a value in place.
    pub(crate) const fn is_const(self) -> bool {
        !matches!(self, Self::Vector(_) | Self::Pickle | Self::Guid)
    }
}
