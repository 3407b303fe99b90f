//! The values of each scalar [`Encoding`]: read, written, and made from a default.

use std::borrow::Cow;

use bw_defs::Encoding;

use super::error::EncodeError;
use crate::Value;
use crate::stream::{
    ALLOCATION_OVERHEAD, Blob, DecodeError, Encode, EntityAddress, Guid, Pickle, Reader, Rest,
    Step, ToValue, Utf16, WideString,
};

#[inline(always)]
pub(super) fn read(encoding: Encoding, reader: &mut Reader<'_>) -> Result<Value, DecodeError> {
    Ok(match encoding {
        Encoding::Int(1) => reader.read::<i8>()?.into(),
        Encoding::Int(2) => reader.read::<i16>()?.into(),
        Encoding::Int(4) => reader.read::<i32>()?.into(),
        Encoding::Int(_) => reader.read::<i64>()?.into(),
        Encoding::UInt(1) => reader.read::<u8>()?.into(),
        Encoding::UInt(2) => reader.read::<u16>()?.into(),
        Encoding::UInt(4) => reader.read::<u32>()?.into(),
        Encoding::UInt(_) => reader.read::<u64>()?.into(),
        Encoding::Float32 => Value::Float(reader.read()?),
        Encoding::Float64 => Value::Double(reader.read()?),
        _ => return read_allocated(encoding, reader),
    })
}

fn read_allocated(encoding: Encoding, reader: &mut Reader<'_>) -> Result<Value, DecodeError> {
    reader.reserve(1, fixed_allocation(encoding))?;
    Ok(match encoding {
        Encoding::Int(_) | Encoding::UInt(_) | Encoding::Float32 | Encoding::Float64 => {
            unreachable!("numbers are read inline")
        }
        Encoding::Vector(count) => {
            let components = reader.take(4 * count)?.as_chunks().0.iter();
            Value::List(components.map(|&bytes| f32::from_le_bytes(bytes).into()).collect())
        }
        Encoding::String => Value::String(reader.read()?),
        Encoding::Utf8 => Value::Text(reader.read()?),
        Encoding::Utf16 => Value::Text(reader.read::<WideString>()?.0),
        Encoding::Blob => Value::Blob(reader.read::<Blob>()?.0),
        Encoding::Pickle => Value::Blob(reader.read::<Pickle>()?.0),
        Encoding::Mailbox => reader.read::<EntityAddress>()?.to_value(),
        Encoding::Guid => reader.read::<Guid>()?.to_value(),
    })
}

/// The memory that [`read_allocated`] takes for any value, besides the bytes of a string.
fn fixed_allocation(encoding: Encoding) -> usize {
    match encoding {
        Encoding::Guid => 0,
        Encoding::Vector(count) => ALLOCATION_OVERHEAD + count * size_of::<Value>(),
        _ => ALLOCATION_OVERHEAD,
    }
}

/// Appends a value, which may come as it was decoded or as JSON gives it.
pub(super) fn write(
    encoding: Encoding,
    value: &Value,
    out: &mut Vec<u8>,
) -> Result<(), EncodeError> {
    let expected = |what: &str| EncodeError::expected(what, value);
    let text = || value.as_str().ok_or_else(|| expected("text"));
    let bytes = || as_bytes(value).ok_or_else(|| expected("bytes, as {\"hex\": \"..\"}"));
    match encoding {
        Encoding::Int(size) | Encoding::UInt(size) => {
            let span = 1i128 << (8 * size);
            let min = if matches!(encoding, Encoding::Int(_)) { -span / 2 } else { 0 };
            let max = min + span - 1;
            match *value {
                Value::Int(number) if (min..=max).contains(&number) => {
                    put(Rest(&number.to_le_bytes()[..size]), out)
                }
                _ => Err(expected(&format!("an integer from {min} to {max}"))),
            }
        }
        Encoding::Float32 => put(as_f32(value).ok_or_else(|| expected("a 32-bit float"))?, out),
        Encoding::Float64 => put(as_f64(value).ok_or_else(|| expected("a number"))?, out),
        Encoding::Vector(count) => {
            let Some(components) = value.as_list().filter(|list| list.len() == count) else {
                return Err(expected(&format!("{count} numbers")));
            };
            for (at, component) in components.iter().enumerate() {
                write(Encoding::Float32, component, out)
                    .map_err(|error| error.under(Step::Index(at)))?;
            }
            Ok(())
        }
        Encoding::String => put(&*as_bytes(value).ok_or_else(|| expected("text or bytes"))?, out),
        Encoding::Utf8 => put(text()?, out),
        Encoding::Utf16 => put(Utf16(text()?), out),
        Encoding::Blob => put(&*bytes()?, out),
        Encoding::Pickle if bytes()?.is_empty() => Err(expected("a pickle")),
        Encoding::Pickle => put(&*bytes()?, out),
        Encoding::Mailbox if bytes()?.len() == 12 => put(Rest(&bytes()?), out),
        Encoding::Mailbox => Err(expected("12 bytes")),
        Encoding::Guid => {
            put(as_guid(value).ok_or_else(|| expected("null or {\"guid\": \"..\"}"))?, out)
        }
    }
}

pub(super) fn put(value: impl Encode, out: &mut Vec<u8>) -> Result<(), EncodeError> {
    value.append_to(out).map_err(EncodeError::new)
}

/// A default of the definitions, as [`read`] would give it.
pub(super) fn default_value(encoding: Encoding, default: &bw_defs::Value) -> Value {
    use bw_defs::Value as Given;
    match (encoding, default) {
        (_, &Given::Int(number)) => number.into(),
        (_, &Given::UInt(number)) => number.into(),
        (Encoding::Float64, &Given::Float(number)) => number.into(),
        (_, &Given::Float(number)) => (number as f32).into(),
        (_, Given::List(components)) => {
            Value::List(components.iter().map(|it| default_value(encoding, it)).collect())
        }
        (Encoding::String, Given::Bytes(bytes)) => Value::String(bytes[..].into()),
        (Encoding::Utf8 | Encoding::Utf16, Given::Bytes(bytes)) => {
            String::from_utf8_lossy(bytes).to_value()
        }
        (Encoding::Guid, Given::Bytes(bytes)) => Reader::new(bytes).read::<Guid>().ok().to_value(),
        (Encoding::Guid, _) => Value::None,
        (_, Given::Bytes(bytes)) if !bytes.is_empty() => Value::Blob(bytes.to_vec()),
        (Encoding::Pickle, _) => Pickle::default().to_value(),
        (Encoding::Mailbox, _) => EntityAddress::default().to_value(),
        _ => Value::Blob(Vec::new()),
    }
}

fn as_f64(value: &Value) -> Option<f64> {
    match value.as_str() {
        Some(name @ ("nan" | "inf" | "-inf")) => name.parse().ok(),
        _ => value.as_f64(),
    }
}

fn as_f32(value: &Value) -> Option<f32> {
    if let Value::Float(exact) = *value {
        return Some(exact);
    }
    let wide = as_f64(value)?;
    let narrow = wide as f32;
    let overflows = wide.is_finite() && !narrow.is_finite();
    if overflows { None } else { Some(narrow) }
}

/// The text of a dict that has only this key.
fn tagged<'v>(value: &'v Value, key: &str) -> Option<&'v str> {
    match value {
        Value::Dict(fields) if fields.len() == 1 => value.get(key)?.as_str(),
        _ => None,
    }
}

fn as_bytes(value: &Value) -> Option<Cow<'_, [u8]>> {
    value
        .as_bytes()
        .map(Cow::Borrowed)
        .or_else(|| hex::decode(tagged(value, "hex")?).ok().map(Cow::Owned))
}

fn as_guid(value: &Value) -> Option<Guid> {
    match *value {
        Value::None => Some(Guid::default()),
        Value::Guid(guid) => Some(guid),
        _ => tagged(value, "guid")?.parse().ok(),
    }
}
