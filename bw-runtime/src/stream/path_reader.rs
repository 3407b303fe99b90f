//! Follows the bit string that leads to a changed part, through the types on the way.

use std::fmt::Debug;
use std::ops::Range;

use super::path_writer::index_bits;
use super::{
    Decode, DecodeError, MAX_LENGTH, Name, Nested, Part, Problem, Reader, Step, ToValue, Writer,
};

/// The type of a property, or of a part of one.
pub trait DataType: for<'a> Decode<'a> + ToValue + Debug + Send + Sync + 'static {
    /// Applies a change to something inside this value, and returns what it replaced.
    ///
    /// On an error the value is as it was.
    fn change(&mut self, path: &mut PathReader<'_>) -> Result<Box<dyn Part>, DecodeError> {
        Err(path.error(Problem::NotAContainer))
    }
}

impl<T: DataType> Part for T {
    /// Only the decoder knows a generated type's parts, so it is asked what a copy takes.
    fn weight(&self) -> usize {
        if T::SIZE.is_some() {
            return size_of::<T>();
        }
        let mut bytes = vec![0; self.encoded_len()];
        self.encode(&mut Writer::new(&mut bytes));
        let mut reader = Reader::new(&bytes);
        T::decode(&mut reader).ok();
        size_of::<T>() + bytes.len() + (usize::MAX - reader.memory_left())
    }
}

/// What a change does within an array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// It replaces this element or goes on inside it.
    Child(usize),
    /// It replaces these elements.
    Slice(Range<usize>),
}

/// Reads the path of a nested change. Each container reads its own step, because the width of an
/// index depends on the container's present length.
#[derive(Debug)]
pub struct PathReader<'a> {
    body: &'a [u8],
    bits_read: usize,
    is_slice: bool,
    is_at_leaf: bool,
    path: Vec<Step>,
    /// How much more memory the new part may allocate.
    pub(super) memory_left: usize,
    /// The bytes of the elements that a slice has moved along.
    pub(super) shifted: usize,
}

impl<'a> PathReader<'a> {
    pub(super) fn new(body: &'a [u8], is_slice: bool) -> Self {
        Self {
            body,
            bits_read: 0,
            is_slice,
            is_at_leaf: false,
            path: Vec::new(),
            memory_left: usize::MAX,
            shifted: 0,
        }
    }

    /// Whether the child chosen last is the one to replace.
    pub(crate) fn is_at_leaf(&self) -> bool {
        self.is_at_leaf
    }

    /// Reads which of a dict's `count` fields is meant.
    pub(crate) fn field(
        &mut self,
        count: usize,
        name: impl FnOnce(usize) -> Name,
    ) -> Result<usize, DecodeError> {
        let index = self.member(count)?;
        self.path.push(Step::Field(name(index)));
        Ok(index)
    }

    /// Reads which of a dict's fields is meant, given their names.
    pub fn field_among(&mut self, names: &[&'static str]) -> Result<usize, DecodeError> {
        self.field(names.len(), |index| names[index].into())
    }

    /// Reads which part of an array of `length` elements is meant.
    pub(crate) fn element(&mut self, length: usize) -> Result<Target, DecodeError> {
        let target = self.step(length)?;
        if let Target::Child(index) = target {
            self.path.push(Step::Index(index));
        }
        Ok(target)
    }

    /// Replaces the chosen child, or goes on inside it.
    pub fn visit<T: DataType>(&mut self, child: &mut T) -> Result<Box<dyn Part>, DecodeError> {
        if !self.is_at_leaf {
            return child.change(self);
        }
        Ok(Box::new(std::mem::replace(child, self.value(Reader::read)?)))
    }

    /// Reads the one value that follows the path.
    pub(crate) fn value<T>(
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
        self.is_at_leaf = self.bits(1)? == 0;
        if self.is_at_leaf && self.is_slice {
            let width = index_bits(count + 1);
            let start = self.bits(width)?;
            let end = self.bits(width)?;
            if start > end || end > count {
                return Err(self.error(Problem::BadSlice));
            }
            return Ok(Target::Slice(start..end));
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
