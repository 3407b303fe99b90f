//! The bit string that leads to a changed part, read and written.

use std::ops::Range;

use super::{
    DecodeError, Encode, MAX_LENGTH, Name, Nested, Part, Problem, Reader, Step, Wire, Writer,
};

/// The number of bits that tell `count` things apart.
pub const fn index_bits(count: usize) -> u32 {
    usize::BITS - count.saturating_sub(1).leading_zeros()
}

/// What a change does within an array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// It replaces this element or goes on inside it.
    Child(usize),
    /// It replaces these elements.
    Slice(Range<usize>),
}

/// A nested change on its way down a value. Each container reads its own step, because the width
/// of an index depends on the container's present length.
#[derive(Debug)]
pub struct Descent<'a> {
    body: &'a [u8],
    bits_read: usize,
    is_slice: bool,
    arrived: bool,
    path: Vec<Step>,
    /// How much more memory the new part may allocate.
    pub(super) memory_left: usize,
    /// The bytes of the elements that a slice has moved along.
    pub(super) shifted: usize,
}

impl<'a> Descent<'a> {
    pub(super) fn new(body: &'a [u8], is_slice: bool) -> Self {
        Self {
            body,
            bits_read: 0,
            is_slice,
            arrived: false,
            path: Vec::new(),
            memory_left: usize::MAX,
            shifted: 0,
        }
    }

    /// Whether the child chosen last is the one to replace.
    pub fn has_arrived(&self) -> bool {
        self.arrived
    }

    /// Reads which of a dict's `count` fields is meant.
    pub fn field(
        &mut self,
        count: usize,
        name: impl FnOnce(usize) -> Name,
    ) -> Result<usize, DecodeError> {
        let index = self.member(count)?;
        self.path.push(Step::Field(name(index)));
        Ok(index)
    }

    /// The same, given the fields' names.
    pub fn field_among(&mut self, names: &[&'static str]) -> Result<usize, DecodeError> {
        self.field(names.len(), |index| names[index].into())
    }

    /// Reads which part of an array of `length` elements is meant.
    pub fn element(&mut self, length: usize) -> Result<Target, DecodeError> {
        let target = self.step(length)?;
        if let Target::Child(index) = target {
            self.path.push(Step::Index(index));
        }
        Ok(target)
    }

    /// Replaces the chosen child, or goes on inside it.
    pub fn visit<T: Wire>(&mut self, child: &mut T) -> Result<Box<dyn Part>, DecodeError> {
        if !self.arrived {
            return child.change(self);
        }
        Ok(Box::new(std::mem::replace(child, self.value(Reader::read)?)))
    }

    /// Reads the one value that follows the path.
    pub fn value<T>(
        &mut self,
        read: impl FnOnce(&mut Reader<'a>) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        let mut reader = self.values();
        let value = read(&mut reader).and_then(|value| reader.finish().map(|()| value));
        self.memory_left = reader.memory_left();
        value.map_err(|error| error.under(&self.path))
    }

    /// Reads the elements that a slice puts in at `start`. Each takes `footprint` bytes of memory.
    pub(crate) fn slice<T>(
        &mut self,
        start: usize,
        footprint: usize,
        mut read: impl FnMut(&mut Reader<'a>) -> Result<T, DecodeError>,
    ) -> Result<Vec<T>, DecodeError> {
        let mut reader = self.values();
        let mut elements = Vec::new();
        while !reader.is_empty() {
            let index = start + elements.len();
            let element = reader.reserve(1, footprint).and_then(|()| read(&mut reader));
            self.memory_left = reader.memory_left();
            elements.push(element.map_err(|error| error.in_element(index).under(&self.path))?);
        }
        self.path.push(Step::Slice(start..start + elements.len()));
        Ok(elements)
    }

    /// Puts `new` in the place of a range of a list, and returns what was there.
    pub(crate) fn splice<T>(
        &mut self,
        list: &mut Vec<T>,
        range: Range<usize>,
        new: Vec<T>,
    ) -> Result<Vec<T>, DecodeError> {
        let length = list.len() - range.len() + new.len();
        if length > MAX_LENGTH {
            return Err(self.error(Problem::BadSlice));
        }
        if length != list.len() {
            self.shifted = size_of_val(&list[range.end..]);
        }
        // Spare room is not counted against any limit, so there must be little of it.
        let room = length + length / 8;
        if length > list.capacity() {
            list.reserve_exact(room - list.len());
        }
        let old = list.splice(range, new).collect();
        if list.capacity() > room + length / 8 + 4 {
            list.shrink_to(room);
        }
        Ok(old)
    }

    /// An error at the place reached so far.
    #[cold]
    pub fn error(&self, problem: Problem) -> DecodeError {
        DecodeError::at(&self.body[self.bits_read / 8..], problem).under(&self.path)
    }

    pub(super) fn member(&mut self, count: usize) -> Result<usize, DecodeError> {
        match self.step(count)? {
            Target::Child(index) => Ok(index),
            Target::Slice(_) => Err(self.error(Problem::BadSlice)),
        }
    }

    pub(super) fn values(&self) -> Reader<'a> {
        let mut reader = Reader::new(&self.body[self.bits_read.div_ceil(8)..]);
        reader.limit_memory(self.memory_left);
        reader
    }

    pub(super) fn finish(&mut self, old: Box<dyn Part>) -> Nested {
        Nested { path: std::mem::take(&mut self.path), old }
    }

    fn step(&mut self, count: usize) -> Result<Target, DecodeError> {
        self.arrived = self.bits(1)? == 0;
        if self.arrived && self.is_slice {
            let width = index_bits(count + 1);
            let start = self.bits(width)?;
            let end = self.bits(width)?;
            let fits = start <= end && end <= count;
            return fits
                .then_some(Target::Slice(start..end))
                .ok_or_else(|| self.error(Problem::BadSlice));
        }
        match self.bits(index_bits(count))? {
            index if index < count => Ok(Target::Child(index)),
            index => Err(self.error(Problem::NoSuchIndex { index, count })),
        }
    }

    fn bits(&mut self, width: u32) -> Result<usize, DecodeError> {
        let mut number = 0;
        for _ in 0..width {
            let Some(byte) = self.body.get(self.bits_read / 8) else {
                return Err(self.error(Problem::Truncated { needed: 1, left: 0 }));
            };
            number = number << 1 | usize::from(byte >> (7 - self.bits_read % 8) & 1);
            self.bits_read += 1;
        }
        Ok(number)
    }
}

/// Writes the path of a nested change. The new values follow it.
///
/// ```
/// use bw_runtime::stream::{Encode, PathWriter};
///
/// // Property 3 of 5, element 2 of 3, then field 1 of 2.
/// let path = PathWriter::default().enter(3, 5).enter(2, 3).replace(1, 2);
/// assert_eq!((path, 7i16).to_bytes().unwrap(), [0xBC, 0x80, 7, 0]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct PathWriter {
    bytes: Vec<u8>,
    bits_written: usize,
}

impl PathWriter {
    /// Steps into child `index` of `count`.
    pub fn enter(self, index: usize, count: usize) -> Self {
        self.bits(1, 1).bits(index, index_bits(count))
    }

    /// Ends the path at child `index` of `count`.
    pub fn replace(self, index: usize, count: usize) -> Self {
        self.bits(0, 1).bits(index, index_bits(count))
    }

    /// Ends the path at a range of an array that has `length` elements before the change.
    pub fn slice(self, range: Range<usize>, length: usize) -> Self {
        let width = index_bits(length + 1);
        self.bits(0, 1).bits(range.start, width).bits(range.end, width)
    }

    fn bits(mut self, number: usize, width: u32) -> Self {
        for bit in (0..width).rev() {
            let byte = self.bits_written / 8;
            let used = self.bits_written % 8;
            self.bytes.resize(byte + 1, 0);
            self.bytes[byte] |= ((number >> bit & 1) as u8) << (7 - used);
            self.bits_written += 1;
        }
        self
    }
}

impl Encode for PathWriter {
    fn encoded_len(&self) -> usize {
        self.bytes.len()
    }

    fn encode(&self, writer: &mut Writer<'_>) {
        writer.put(&self.bytes);
    }
}
