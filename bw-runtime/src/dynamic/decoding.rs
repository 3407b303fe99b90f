//! Bytes to [`Value`]s, whole and in part.

use super::codec::{Codec, Count, Shape};
use super::scalar;
use crate::stream::{
    ALLOCATION_OVERHEAD, DecodeError, Edit, Name, Part, PathReader, Problem, Reader, Target,
};
use crate::{Change, Value};

impl Codec {
    /// Reads a value that fills `bytes` exactly.
    pub fn decode(&self, bytes: &[u8]) -> Result<Value, DecodeError> {
        Reader::whole(bytes, |reader| self.read(reader))
    }

    /// Reads one value and leaves the reader after it.
    #[inline(always)]
    pub fn read(&self, reader: &mut Reader<'_>) -> Result<Value, DecodeError> {
        match self.0 {
            Shape::Scalar(encoding) => scalar::read(encoding, reader),
            _ => self.read_container(reader),
        }
    }

    fn read_container(&self, reader: &mut Reader<'_>) -> Result<Value, DecodeError> {
        Ok(match &self.0 {
            Shape::Scalar(_) => unreachable!("scalars are read inline"),
            Shape::Sequence { element, count, .. } => {
                reader.reserve(1, ALLOCATION_OVERHEAD)?;
                let count = match *count {
                    Count::Fixed(count) => count,
                    Count::Packed => reader.length()?,
                    Count::Long => reader.read::<u32>()? as usize,
                };
                reader.require(count, 1)?;
                reader.reserve(count, size_of::<Value>())?;
                Value::List(reader.elements(count, |reader| element.read(reader))?)
            }
            Shape::Dict(fields) => {
                reader
                    .reserve(1, ALLOCATION_OVERHEAD + fields.len() * size_of::<(Name, Value)>())?;
                let mut values = Vec::with_capacity(fields.len());
                for (name, codec) in fields.iter() {
                    let value = codec.read(reader).map_err(|error| error.in_field(name.clone()))?;
                    values.push((name.clone(), value));
                }
                Value::Dict(values)
            }
            Shape::Optional(inner) => {
                let is_present: bool = reader.read()?;
                if is_present { inner.read(reader)? } else { Value::None }
            }
        })
    }

    /// Applies a received change to a value of this type. On an error the value is as it was.
    pub(super) fn edit(
        &self,
        value: &mut Value,
        edit: &mut Edit<'_>,
    ) -> Result<Change<Value>, DecodeError> {
        let descend = |value: &mut Value, path: &mut PathReader<'_>| {
            // As in generated code, a TUPLE property is only ever replaced whole.
            if let Shape::Sequence { has_parts: false, .. } = self.0 {
                return Err(path.error(Problem::NotAContainer));
            }
            self.change(value, path).map(|old| Box::new(old) as Box<dyn Part>)
        };
        edit.change_with(value, |reader| self.read(reader), descend)
    }

    fn change(&self, value: &mut Value, path: &mut PathReader<'_>) -> Result<Value, DecodeError> {
        match (&self.0, value) {
            (Shape::Optional(inner), value) => inner.change(value, path),
            (Shape::Dict(fields), Value::Dict(values)) if fields.len() == values.len() => {
                let index = path.field(fields.len(), |index| fields[index].0.clone())?;
                fields[index].1.visit(&mut values[index].1, path)
            }
            (Shape::Sequence { element, count, .. }, Value::List(elements)) => {
                let range = match path.element(elements.len())? {
                    Target::Child(index) => return element.visit(&mut elements[index], path),
                    Target::Slice(range) => range,
                };
                let new =
                    path.slice(range.start, size_of::<Value>(), |reader| element.read(reader))?;
                if matches!(count, Count::Fixed(_)) && new.len() != range.len() {
                    return Err(path.error(Problem::BadSlice));
                }
                Ok(Value::List(path.splice(elements, range, new)?))
            }
            _ => Err(path.error(Problem::NotAContainer)),
        }
    }

    fn visit(&self, child: &mut Value, path: &mut PathReader<'_>) -> Result<Value, DecodeError> {
        if !path.is_at_leaf() {
            return self.change(child, path);
        }
        Ok(std::mem::replace(child, path.value(|reader| self.read(reader))?))
    }
}
