//! [`Value`]s to bytes. A value may come as it was decoded or as JSON gives it.

use super::codec::{Codec, Count, Shape};
use super::error::EncodeError;
use super::scalar::{self, put};
use crate::Value;
use crate::stream::{Encode, MAX_LENGTH, Name, Step, Writer, length_size};

impl Codec {
    /// The bytes of a value.
    ///
    /// Besides what decoding gives, it takes an integer for a float, `"nan"`, `"inf"` and `"-inf"`,
    /// text for a `STRING`, `{"hex": ".."}` for any bytes, `{"guid": ".."}`, and a dict's fields in
    /// any order.
    pub fn encode(&self, value: &Value) -> Result<Vec<u8>, EncodeError> {
        let mut bytes = Vec::new();
        self.write(value, &mut bytes)?;
        Ok(bytes)
    }

    pub(super) fn write(&self, value: &Value, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        let expected = |what: &str| EncodeError::expected(what, value);
        match &self.0 {
            &Shape::Scalar(encoding) => scalar::write(encoding, value, out),
            Shape::Sequence { element, count, .. } => {
                let list = value.as_list().filter(|list| list.len() <= MAX_LENGTH);
                let list = list.ok_or_else(|| expected("a list"))?;
                match *count {
                    Count::Fixed(count) if count == list.len() => {}
                    Count::Fixed(count) => return Err(expected(&format!("a list of {count}"))),
                    Count::Long => put(list.len() as u32, out)?,
                    Count::Packed => put(Packed(list.len()), out)?,
                }
                for (at, item) in list.iter().enumerate() {
                    element.write(item, out).map_err(|error| error.under(Step::Index(at)))?;
                }
                Ok(())
            }
            Shape::Dict(fields) => match value {
                Value::Dict(given) => write_fields(fields, given, out),
                _ => Err(expected("a dict")),
            },
            Shape::Optional(_) if *value == Value::None => put(false, out),
            Shape::Optional(inner) => {
                put(true, out)?;
                inner.write(value, out)
            }
        }
    }
}

fn write_fields(
    fields: &[(Name, Codec)],
    given: &[(Name, Value)],
    out: &mut Vec<u8>,
) -> Result<(), EncodeError> {
    // Two fields can share a name, so the one in the same place is preferred.
    for (at, (name, codec)) in fields.iter().enumerate() {
        let mut candidates = given.get(at).into_iter().chain(given);
        let Some((_, value)) = candidates.find(|(other, _)| other == name) else {
            return Err(EncodeError::new(format!("the field `{name}` is missing")));
        };
        codec.write(value, out).map_err(|error| error.under(Step::Field(name.clone())))?;
    }
    for (at, (name, _)) in given.iter().enumerate() {
        let mut candidates = fields.get(at).into_iter().chain(fields);
        if !candidates.any(|(other, _)| other == name) {
            return Err(EncodeError::new(format!("there is no field `{name}`")));
        }
    }
    Ok(())
}

/// An array's count, as a packed length.
struct Packed(usize);

impl Encode for Packed {
    fn encoded_len(&self) -> usize {
        length_size(self.0)
    }

    fn encode(&self, writer: &mut Writer<'_>) {
        writer.length(self.0);
    }
}
