//! Dicts with `AllowNone`.

use super::{
    DataType, Decode, DecodeError, Encode, Part, PathReader, Problem, Reader, ToValue, Value,
    Writer,
};

/// A dict with `AllowNone`.
impl<T: Encode> Encode for Option<T> {
    #[inline]
    fn encoded_len(&self) -> usize {
        1 + self.as_ref().map_or(0, T::encoded_len)
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>) {
        self.is_some().encode(writer);
        if let Some(value) = self {
            value.encode(writer);
        }
    }
}

impl<'a, T: Decode<'a>> Decode<'a> for Option<T> {
    #[inline]
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        let is_present: bool = reader.read()?;
        if is_present { reader.read().map(Some) } else { Ok(None) }
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::None, T::to_value)
    }
}

impl<T: DataType> DataType for Option<T> {
    fn change(&mut self, path: &mut PathReader<'_>) -> Result<Box<dyn Part>, DecodeError> {
        match self {
            Some(value) => value.change(path),
            None => Err(path.error(Problem::NotAContainer)),
        }
    }
}
