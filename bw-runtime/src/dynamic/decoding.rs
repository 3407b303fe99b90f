//! Bytes to [`Value`]s, whole and in part.

use super::codec::{Codec, Count, Shape};
use crate::stream::{
    ALLOCATION_OVERHEAD, Blob, DecodeError, Descent, Edit, EntityAddress, Guid, Name, Part, Pickle,
    Problem, Reader, Target, ToValue, WideString,
};
use crate::{Change, Value};

impl Codec {
    /// Reads a value that fills `bytes` exactly.
    pub fn decode(&self, bytes: &[u8]) -> Result<Value, DecodeError> {
        Reader::whole(bytes, |reader| self.read(reader))
    }

    /// Reads one value and leaves the reader after it.
    pub fn read(&self, reader: &mut Reader<'_>) -> Result<Value, DecodeError> {
        reader.reserve(1, self.fixed_allocation())?;
        Ok(match &self.0 {
            &Shape::Int { size, is_signed } => {
                let bytes = reader.take(size)?;
                let is_negative = is_signed && bytes[size - 1] >= 0x80;
                let mut wide = [if is_negative { 0xFF } else { 0 }; 16];
                wide[..size].copy_from_slice(bytes);
                Value::Int(i128::from_le_bytes(wide))
            }
            Shape::Float => Value::Float(reader.read()?),
            Shape::Double => Value::Double(reader.read()?),
            &Shape::Vector(count) => {
                let components = reader.take(4 * count)?.as_chunks().0.iter();
                Value::List(components.map(|&bytes| f32::from_le_bytes(bytes).into()).collect())
            }
            Shape::String => Value::String(reader.read()?),
            Shape::Text => Value::Text(reader.read()?),
            Shape::WideText => Value::Text(reader.read::<WideString>()?.0),
            Shape::Blob => Value::Blob(reader.read::<Blob>()?.0),
            Shape::Pickle => Value::Blob(reader.read::<Pickle>()?.0),
            Shape::Address => reader.read::<EntityAddress>()?.to_value(),
            Shape::Guid => reader.read::<Guid>()?.to_value(),
            Shape::Sequence { element, count, .. } => {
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
                let mut values = Vec::with_capacity(fields.len());
                for (name, codec) in fields.iter() {
                    let value = codec.read(reader).map_err(|error| error.in_field(name.clone()))?;
                    values.push((name.clone(), value));
                }
                Value::Dict(values)
            }
            Shape::Optional(inner) if reader.read()? => inner.read(reader)?,
            Shape::Optional(_) => Value::None,
        })
    }

    /// The memory that any value of this type allocates, whatever its bytes and elements are.
    fn fixed_allocation(&self) -> usize {
        match &self.0 {
            Shape::Int { .. } | Shape::Float | Shape::Double | Shape::Guid | Shape::Optional(_) => {
                0
            }
            Shape::Vector(count) => ALLOCATION_OVERHEAD + count * size_of::<Value>(),
            Shape::Dict(fields) => ALLOCATION_OVERHEAD + fields.len() * size_of::<(Name, Value)>(),
            _ => ALLOCATION_OVERHEAD,
        }
    }

    /// Applies a received change to a value of this type. On an error the value is as it was.
    pub fn edit(
        &self,
        value: &mut Value,
        edit: &mut Edit<'_>,
    ) -> Result<Change<Value>, DecodeError> {
        let descend = |value: &mut Value, descent: &mut Descent<'_>| {
            // As in generated code, a TUPLE property is only ever replaced whole.
            if let Shape::Sequence { has_parts: false, .. } = self.0 {
                return Err(descent.error(Problem::NotAContainer));
            }
            self.change(value, descent).map(|old| Box::new(old) as Box<dyn Part>)
        };
        edit.change_with(value, |reader| self.read(reader), descend)
    }

    fn change(&self, value: &mut Value, descent: &mut Descent<'_>) -> Result<Value, DecodeError> {
        match (&self.0, value) {
            (Shape::Optional(inner), value) => inner.change(value, descent),
            (Shape::Dict(fields), Value::Dict(values)) if fields.len() == values.len() => {
                let index = descent.field(fields.len(), |index| fields[index].0.clone())?;
                fields[index].1.visit(&mut values[index].1, descent)
            }
            (Shape::Sequence { element, count, .. }, Value::List(elements)) => {
                let range = match descent.element(elements.len())? {
                    Target::Child(index) => return element.visit(&mut elements[index], descent),
                    Target::Slice(range) => range,
                };
                let new = descent
                    .slice(range.start, size_of::<Value>(), |reader| element.read(reader))?;
                if matches!(count, Count::Fixed(_)) && new.len() != range.len() {
                    return Err(descent.error(Problem::BadSlice));
                }
                Ok(Value::List(descent.splice(elements, range, new)?))
            }
            _ => Err(descent.error(Problem::NotAContainer)),
        }
    }

    fn visit(&self, child: &mut Value, descent: &mut Descent<'_>) -> Result<Value, DecodeError> {
        if !descent.has_arrived() {
            return self.change(child, descent);
        }
        Ok(std::mem::replace(child, descent.value(|reader| self.read(reader))?))
    }
}
