//! [`Value`]s through serde.
//!
//! Numbers, text, lists and dicts are themselves, and None is null. Bytes that are not UTF-8 text
//! are `{"hex": ".."}`, a `UDO_REF` is `{"guid": ".."}`, and a float that is not finite is `"nan"`,
//! `"inf"` or `"-inf"`.

use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Name, Step, Value};

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(text) = self.as_str() {
            return serializer.serialize_str(text);
        }
        match self {
            Self::None => serializer.serialize_none(),
            &Self::Int(number) => match (i64::try_from(number), u64::try_from(number)) {
                (Ok(number), _) => serializer.serialize_i64(number),
                (_, Ok(number)) => serializer.serialize_u64(number),
                _ => serializer.serialize_i128(number),
            },
            &Self::Float(number) if number.is_finite() => serializer.serialize_f32(number),
            &Self::Double(number) if number.is_finite() => serializer.serialize_f64(number),
            Self::Float(_) | Self::Double(_) => {
                serializer.serialize_str(&self.to_string().to_lowercase())
            }
            Self::Text(_) | Self::String(_) | Self::Blob(_) => {
                serializer.collect_map([("hex", hex::encode(self.as_bytes().unwrap_or_default()))])
            }
            Self::Guid(guid) => serializer.collect_map([("guid", guid.to_string())]),
            Self::List(elements) => serializer.collect_seq(elements),
            Self::Dict(fields) => {
                serializer.collect_map(fields.iter().map(|(name, it)| (name, it)))
            }
        }
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

/// An index, a field's name, or a slice's start and end.
impl Serialize for Step {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Index(index) => index.serialize(serializer),
            Self::Field(name) => name.serialize(serializer),
            Self::Slice(range) => {
                let mut pair = serializer.serialize_seq(Some(2))?;
                pair.serialize_element(&range.start)?;
                pair.serialize_element(&range.end)?;
                pair.end()
            }
        }
    }
}

/// Only a type can tell `{"hex": ".."}` from a dict, so that is left to the codec that encodes it.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

macro_rules! visit {
    ($($method:ident($($name:ident: $type:ty)?) => $value:expr;)+) => {$(
        fn $method<E: de::Error>(self, $($name: $type)?) -> Result<Value, E> {
            Ok($value)
        }
    )+};
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    visit! {
        visit_unit() => Value::None;
        visit_none() => Value::None;
        visit_bool(flag: bool) => Value::Int(flag.into());
        visit_i64(number: i64) => number.into();
        visit_u64(number: u64) => number.into();
        visit_f64(number: f64) => number.into();
        visit_str(text: &str) => text.into();
        visit_bytes(bytes: &[u8]) => Value::Blob(bytes.to_vec());
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Value, A::Error> {
        let mut list = Vec::new();
        while let Some(element) = elements.next_element()? {
            list.push(element);
        }
        Ok(Value::List(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut fields = Vec::new();
        while let Some((name, value)) = entries.next_entry::<String, Value>()? {
            fields.push((name.into(), value));
        }
        Ok(Value::Dict(fields))
    }
}
