//! Reading values.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use bw_runtime::Value as BwValue;

use crate::error::{BwResult, Failure, bad_argument, guard, not_found};
use crate::pointers::{required, text};

/// What a value holds.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum BwValueKind {
    /// A dict with `AllowNone` that is absent, or an empty `UDO_REF`.
    BW_VALUE_NONE,
    /// Any integer type.
    BW_VALUE_INT,
    /// A `FLOAT32` or a `FLOAT64`.
    BW_VALUE_FLOAT,
    /// A `UNICODE_STRING` or a `WSTRING`, as UTF-8.
    BW_VALUE_TEXT,
    /// A `STRING`, a `BLOB`, or the bytes of a `PYTHON`, a `MAILBOX` or a user's type.
    BW_VALUE_BYTES,
    /// A `UDO_REF`.
    BW_VALUE_GUID,
    /// An `ARRAY`, a `TUPLE` or a vector.
    BW_VALUE_LIST,
    /// A `FIXED_DICT` or a `CLASS`.
    BW_VALUE_DICT,
}

/// Borrowed bytes. They may hold zeros, and do not end in one: print them with `%.*s`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BwBytes {
    /// The first. It is never NULL.
    pub data: *const c_char,
    /// How many there are.
    pub length: usize,
}

impl From<&[u8]> for BwBytes {
    fn from(bytes: &[u8]) -> Self {
        let data = if bytes.is_empty() { c"".as_ptr() } else { bytes.as_ptr().cast() };
        Self { data, length: bytes.len() }
    }
}

/// The id of a user data object. All zeros is none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BwGuid {
    /// Its four parts.
    pub words: [u32; 4],
}

fn kind_of(value: &BwValue) -> BwValueKind {
    match value {
        BwValue::None => BwValueKind::BW_VALUE_NONE,
        BwValue::Int(_) => BwValueKind::BW_VALUE_INT,
        BwValue::Float(_) | BwValue::Double(_) => BwValueKind::BW_VALUE_FLOAT,
        BwValue::Text(_) => BwValueKind::BW_VALUE_TEXT,
        BwValue::String(_) | BwValue::Blob(_) => BwValueKind::BW_VALUE_BYTES,
        BwValue::Guid(_) => BwValueKind::BW_VALUE_GUID,
        BwValue::List(_) => BwValueKind::BW_VALUE_LIST,
        BwValue::Dict(_) => BwValueKind::BW_VALUE_DICT,
    }
}

fn expected(what: &str, value: &BwValue) -> Failure {
    match value {
        BwValue::Int(number) => bad_argument(format_args!("{number} is not {what}")),
        _ => bad_argument(format_args!("a {:?} is not {what}", kind_of(value))),
    }
}

/// Runs the body of a function that gets one thing from a value.
fn get<T>(
    value: Option<&BwValue>,
    out: Option<&mut MaybeUninit<T>>,
    read: impl FnOnce(&BwValue) -> Result<T, Failure>,
) -> BwResult {
    guard(|| {
        required(out, "out")?.write(read(required(value, "value")?)?);
        Ok(())
    })
}

/// Says what a value holds. Any thread may call this while the value is valid.
#[unsafe(no_mangle)]
pub extern "C" fn bw_value_kind(
    value: Option<&BwValue>,
    out: Option<&mut MaybeUninit<BwValueKind>>,
) -> BwResult {
    get(value, out, |value| Ok(kind_of(value)))
}

/// Copies an integer that fits. Any thread may call this while the value is valid.
#[unsafe(no_mangle)]
pub extern "C" fn bw_value_int(
    value: Option<&BwValue>,
    out: Option<&mut MaybeUninit<i64>>,
) -> BwResult {
    get(value, out, |value| value.as_i64().ok_or_else(|| expected("an int64_t", value)))
}

/// Copies an integer that is not negative. Any thread may call this while the value is valid.
#[unsafe(no_mangle)]
pub extern "C" fn bw_value_uint(
    value: Option<&BwValue>,
    out: Option<&mut MaybeUninit<u64>>,
) -> BwResult {
    get(value, out, |value| {
        let number = if let &BwValue::Int(number) = value { number.try_into().ok() } else { None };
        number.ok_or_else(|| expected("a uint64_t", value))
    })
}

/// Copies a number of any type. Any thread may call this while the value is valid.
#[unsafe(no_mangle)]
pub extern "C" fn bw_value_float(
    value: Option<&BwValue>,
    out: Option<&mut MaybeUninit<f64>>,
) -> BwResult {
    get(value, out, |value| value.as_f64().ok_or_else(|| expected("a number", value)))
}

/// Lends the bytes of text, a string or a blob, for as long as the value is valid. Any thread may
/// call this meanwhile.
#[unsafe(no_mangle)]
pub extern "C" fn bw_value_bytes(
    value: Option<&BwValue>,
    out: Option<&mut MaybeUninit<BwBytes>>,
) -> BwResult {
    get(value, out, |value| Ok(value.as_bytes().ok_or_else(|| expected("bytes", value))?.into()))
}

/// Copies a `UDO_REF`, which may be empty. Any thread may call this while the value is valid.
#[unsafe(no_mangle)]
pub extern "C" fn bw_value_guid(
    value: Option<&BwValue>,
    out: Option<&mut MaybeUninit<BwGuid>>,
) -> BwResult {
    get(value, out, |value| match value {
        BwValue::Guid(guid) => Ok(BwGuid { words: guid.0 }),
        BwValue::None => Ok(BwGuid { words: [0; 4] }),
        _ => Err(expected("a guid", value)),
    })
}

/// Counts a list's elements or a dict's fields. Any thread may call this while the value is valid.
#[unsafe(no_mangle)]
pub extern "C" fn bw_value_count(
    value: Option<&BwValue>,
    out: Option<&mut MaybeUninit<usize>>,
) -> BwResult {
    get(value, out, |value| match value {
        BwValue::List(elements) => Ok(elements.len()),
        BwValue::Dict(fields) => Ok(fields.len()),
        _ => Err(expected("a list or a dict", value)),
    })
}

/// Lends a list's element or a dict's field by its place, for as long as the value is valid. Any
/// thread may call this meanwhile.
#[unsafe(no_mangle)]
pub extern "C" fn bw_value_at(
    value: Option<&BwValue>,
    index: usize,
    out: Option<&mut MaybeUninit<*const BwValue>>,
) -> BwResult {
    get(value, out, |value| {
        let part = match value {
            BwValue::List(elements) => elements.get(index),
            BwValue::Dict(fields) => fields.get(index).map(|(_, field)| field),
            _ => return Err(expected("a list or a dict", value)),
        };
        Ok(part.ok_or_else(|| not_found(format_args!("there is nothing at {index}")))? as *const _)
    })
}

/// Lends a dict's field by its name, for as long as the value is valid. Any thread may call this
/// meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_value_field(
    value: Option<&BwValue>,
    name: *const c_char,
    out: Option<&mut MaybeUninit<*const BwValue>>,
) -> BwResult {
    get(value, out, |value| {
        // SAFETY: The header requires a string that ends in a zero.
        let name = unsafe { text(name, "name") }?;
        let missing = || not_found(format_args!("there is no field {name:?}"));
        Ok(value.get(name).ok_or_else(missing)? as *const _)
    })
}

/// Lends the name of a dict's field, for as long as the value is valid. Any thread may call this
/// meanwhile.
#[unsafe(no_mangle)]
pub extern "C" fn bw_value_field_name(
    value: Option<&BwValue>,
    index: usize,
    out: Option<&mut MaybeUninit<BwBytes>>,
) -> BwResult {
    get(value, out, |value| {
        let BwValue::Dict(fields) = value else { return Err(expected("a dict", value)) };
        let missing = || not_found(format_args!("there is no field {index}"));
        Ok(fields.get(index).ok_or_else(missing)?.0.as_bytes().into())
    })
}
