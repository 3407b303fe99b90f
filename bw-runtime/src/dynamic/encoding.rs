//! [`Value`]s to bytes. A value may come as it was decoded or as JSON gives it.

use std::borrow::Cow;
use std::error::Error;
use std::fmt;

use super::codec::{Codec, Count, Shape};
use crate::Value;
use crate::stream::{Encode, Guid, MAX_LENGTH, Name, Rest, Step, Utf16, Writer, length_size};

/// A value that does not fit its type.
///
/// It displays as `Avatar.equip.weapon.kind: expected an integer from 0 to 65535, not -1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EncodeError {
    member: Option<(Name, Name)>,
    path: Vec<Step>,
    problem: String,
}

impl EncodeError {
    pub(super) fn new(problem: impl fmt::Display) -> Self {
        Self { member: None, path: Vec::new(), problem: problem.to_string() }
    }

    /// The way from the member down to the faulty part.
    pub fn path(&self) -> &[Step] {
        &self.path
    }

    pub(super) fn under(mut self, step: Step) -> Self {
        self.path.insert(0, step);
        self
    }

    pub(super) fn in_member(self, entity: &Name, member: &Name) -> Self {
        Self { member: Some((entity.clone(), member.clone())), ..self }
    }
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.member {
            Some((entity, member)) => write!(f, "{entity}.{member}")?,
            None => f.write_str("value")?,
        }
        self.path.iter().try_for_each(|step| write!(f, "{step}"))?;
        write!(f, ": {}", self.problem)
    }
}

impl Error for EncodeError {}

impl Codec {
    /// The bytes of a value.
    ///
    /// Besides what decoding gives, it takes an integer for a float, `"nan"`, `"inf"` and `"-inf"`,
    /// text for a `STRING`, `{"hex": ".."}` for any bytes, `{"guid": ".."}`, and a dict's fields in
    /// any order.
    pub fn encode(&self, value: &Value) -> Result<Vec<u8>, EncodeError> {
        let mut bytes = Vec::new();
        self.write(value, &mut bytes).map(|()| bytes)
    }

    pub(super) fn write(&self, value: &Value, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        let expected = |what: &str| {
            let shown = value.to_string();
            let cut = if shown.len() > 40 { "..." } else { "" };
            EncodeError::new(format!(
                "expected {what}, not {}{cut}",
                &shown[..shown.floor_char_boundary(40)]
            ))
        };
        let text = || value.as_str().ok_or_else(|| expected("text"));
        let bytes = || as_bytes(value).ok_or_else(|| expected("bytes, as {\"hex\": \"..\"}"));
        match &self.0 {
            &Shape::Int { size, is_signed } => {
                let span = 1i128 << (8 * size);
                let least = if is_signed { -span / 2 } else { 0 };
                match *value {
                    Value::Int(number) if (least..least + span).contains(&number) => {
                        put(Rest(&number.to_le_bytes()[..size]), out)
                    }
                    _ => Err(expected(&format!("an integer from {least} to {}", least + span - 1))),
                }
            }
            Shape::Float => put(as_f32(value).ok_or_else(|| expected("a 32-bit float"))?, out),
            Shape::Double => put(as_f64(value).ok_or_else(|| expected("a number"))?, out),
            &Shape::Vector(count) => {
                let components = value.as_list().filter(|list| list.len() == count);
                Codec(Shape::Float).write_each(
                    components.ok_or_else(|| expected(&format!("{count} numbers")))?,
                    out,
                )
            }
            Shape::String => put(&*as_bytes(value).ok_or_else(|| expected("text or bytes"))?, out),
            Shape::Text => put(text()?, out),
            Shape::WideText => put(Utf16(text()?), out),
            Shape::Blob => put(&*bytes()?, out),
            Shape::Pickle if bytes()?.is_empty() => Err(expected("a pickle")),
            Shape::Pickle => put(&*bytes()?, out),
            Shape::Address if bytes()?.len() == 12 => put(Rest(&bytes()?), out),
            Shape::Address => Err(expected("12 bytes")),
            Shape::Guid => {
                put(as_guid(value).ok_or_else(|| expected("null or {\"guid\": \"..\"}"))?, out)
            }
            Shape::Sequence { element, count, .. } => {
                let list = value.as_list().filter(|list| list.len() <= MAX_LENGTH);
                let list = list.ok_or_else(|| expected("a list"))?;
                match *count {
                    Count::Fixed(count) if count == list.len() => {}
                    Count::Fixed(count) => return Err(expected(&format!("a list of {count}"))),
                    Count::Long => put(list.len() as u32, out)?,
                    Count::Packed => put(Packed(list.len()), out)?,
                }
                element.write_each(list, out)
            }
            Shape::Dict(fields) => match value {
                Value::Dict(given) => write_fields(fields, given, out),
                _ => Err(expected("a dict")),
            },
            Shape::Optional(_) if *value == Value::None => put(false, out),
            Shape::Optional(inner) => put(true, out).and_then(|()| inner.write(value, out)),
        }
    }

    fn write_each(&self, values: &[Value], out: &mut Vec<u8>) -> Result<(), EncodeError> {
        let mut values = values.iter().enumerate();
        values.try_for_each(|(at, value)| {
            self.write(value, out).map_err(|e| e.under(Step::Index(at)))
        })
    }
}

fn write_fields(
    fields: &[(Name, Codec)],
    given: &[(Name, Value)],
    out: &mut Vec<u8>,
) -> Result<(), EncodeError> {
    // Two fields can share a name, so the one in the same place is preferred.
    for (at, (name, codec)) in fields.iter().enumerate() {
        let found = given.get(at).into_iter().chain(given).find(|(other, _)| other == name);
        let (_, value) =
            found.ok_or_else(|| EncodeError::new(format!("the field `{name}` is missing")))?;
        codec.write(value, out).map_err(|error| error.under(Step::Field(name.clone())))?;
    }
    let is_known = |(at, name): (usize, &Name)| {
        fields.get(at).into_iter().chain(fields).any(|it| it.0 == *name)
    };
    match given.iter().map(|(name, _)| name).enumerate().find(|&field| !is_known(field)) {
        Some((_, name)) => Err(EncodeError::new(format!("there is no field `{name}`"))),
        None => Ok(()),
    }
}

fn put(value: impl Encode, out: &mut Vec<u8>) -> Result<(), EncodeError> {
    value.append_to(out).map_err(EncodeError::new)
}

struct Packed(usize);

impl Encode for Packed {
    fn encoded_len(&self) -> usize {
        length_size(self.0)
    }

    fn encode(&self, writer: &mut Writer<'_>) {
        writer.length(self.0);
    }
}

fn as_f64(value: &Value) -> Option<f64> {
    let named = value.as_str().filter(|name| ["nan", "inf", "-inf"].contains(name));
    value.as_f64().or_else(|| named?.parse().ok())
}

fn as_f32(value: &Value) -> Option<f32> {
    match *value {
        Value::Float(exact) => Some(exact),
        _ => as_f64(value)
            .filter(|&it| (it as f32).is_finite() == it.is_finite())
            .map(|it| it as f32),
    }
}

/// The text of a dict that has only this key.
fn tagged<'v>(value: &'v Value, key: &str) -> Option<&'v str> {
    matches!(value, Value::Dict(fields) if fields.len() == 1).then(|| value.get(key)?.as_str())?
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
