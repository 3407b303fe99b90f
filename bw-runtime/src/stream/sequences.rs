//! `ARRAY` and `TUPLE`.

use std::ops::{Deref, DerefMut};

use super::decode::{decode_elements, footprint};
use super::encode::encode_elements;
use super::{
    DataType, Decode, DecodeError, Encode, Part, PathReader, Problem, Reader, Target, ToValue,
    Value, Writer, length_size,
};

#[inline]
fn elements_len<T: Encode>(elements: &[T]) -> usize {
    match T::SIZE {
        Some(size) => size * elements.len(),
        None => elements.iter().map(T::encoded_len).sum(),
    }
}

impl<T: Encode> Encode for [T] {
    #[inline]
    fn encoded_len(&self) -> usize {
        length_size(self.len()) + elements_len(self)
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>) {
        writer.length(self.len());
        T::encode_all(self, writer);
    }
}

impl<T: ToValue> ToValue for [T] {
    fn to_value(&self) -> Value {
        Value::List(self.iter().map(T::to_value).collect())
    }
}

impl<'a> Decode<'a> for &'a [u8] {
    #[inline]
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        reader.bytes()
    }
}

impl<T: Encode> Encode for Vec<T> {
    #[inline]
    fn encoded_len(&self) -> usize {
        self.as_slice().encoded_len()
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>) {
        self.as_slice().encode(writer);
    }
}

impl<'a, T: Decode<'a>> Decode<'a> for Vec<T> {
    #[inline]
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        T::decode_all(reader.length()?, reader)
    }
}

impl<T: ToValue> ToValue for Vec<T> {
    fn to_value(&self) -> Value {
        self.as_slice().to_value()
    }
}

impl<T: DataType> DataType for Vec<T> {
    fn change(&mut self, path: &mut PathReader<'_>) -> Result<Box<dyn Part>, DecodeError> {
        match path.element(self.len())? {
            Target::Child(index) => path.visit(&mut self[index]),
            Target::Slice(range) => {
                let new = path.slice(range.start, footprint::<T>(), Reader::read)?;
                Ok(Box::new(path.splice(self, range, new)?))
            }
        }
    }
}

impl<T: Encode, const N: usize> Encode for [T; N] {
    const SIZE: Option<usize> = match T::SIZE {
        Some(size) => Some(size * N),
        None => None,
    };

    #[inline]
    fn encoded_len(&self) -> usize {
        elements_len(self)
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>) {
        encode_elements(self, writer);
    }
}

impl<'a, T: Decode<'a>, const N: usize> Decode<'a> for [T; N] {
    #[inline]
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        if let Some(size) = T::SIZE {
            let bytes = reader.take(size * N)?;
            return Ok(std::array::from_fn(|index| T::from_plain(&bytes[index * size..][..size])));
        }
        match decode_elements(N, reader)?.try_into() {
            Ok(array) => Ok(array),
            Err(_) => unreachable!("N elements were read"),
        }
    }
}

impl<T: ToValue, const N: usize> ToValue for [T; N] {
    fn to_value(&self) -> Value {
        self.as_slice().to_value()
    }
}

impl<T: DataType, const N: usize> DataType for [T; N] {
    fn change(&mut self, path: &mut PathReader<'_>) -> Result<Box<dyn Part>, DecodeError> {
        match path.element(N)? {
            Target::Child(index) => path.visit(&mut self[index]),
            Target::Slice(range) => {
                let mut elements: Vec<T> =
                    path.slice(range.start, footprint::<T>(), Reader::read)?;
                if elements.len() != range.len() {
                    return Err(path.error(Problem::BadSlice));
                }
                self[range].swap_with_slice(&mut elements);
                Ok(Box::new(elements))
            }
        }
    }
}

/// A sequence that travels with a four-byte count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Long<S>(pub S);

/// An `ARRAY` or `TUPLE` of the dialects whose counts take four bytes.
pub type LongVec<T> = Long<Vec<T>>;

impl<S> Deref for Long<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.0
    }
}

impl<S> DerefMut for Long<S> {
    fn deref_mut(&mut self) -> &mut S {
        &mut self.0
    }
}

impl<T> From<Vec<T>> for LongVec<T> {
    fn from(elements: Vec<T>) -> Self {
        Self(elements)
    }
}

impl<T: Encode, S: Deref<Target = [T]>> Encode for Long<S> {
    fn encoded_len(&self) -> usize {
        4 + elements_len(&self.0)
    }

    fn encode(&self, writer: &mut Writer<'_>) {
        (self.0.len() as u32).encode(writer);
        T::encode_all(&self.0, writer);
    }
}

impl<'a, T: Decode<'a>> Decode<'a> for LongVec<T> {
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        T::decode_all(reader.read::<u32>()? as usize, reader).map(Self)
    }
}

impl<S: ToValue> ToValue for Long<S> {
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl<T: DataType> DataType for LongVec<T> {
    fn change(&mut self, path: &mut PathReader<'_>) -> Result<Box<dyn Part>, DecodeError> {
        self.0.change(path)
    }
}
