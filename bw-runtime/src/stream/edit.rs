//! One received change, applied to one property.

use super::{Change, DataType, DecodeError, Part, PathReader, Problem, Reader};

/// A received change to one property, waiting for the property itself.
///
/// Whole values, nested changes and the streams that create an entity all take this form, so a
/// schema needs one `match` over its properties. A faulty change alters nothing.
#[derive(Debug)]
pub struct Edit<'a> {
    reader: Reader<'a>,
    /// Whether the value must use up the reader.
    must_use_all: bool,
    path: Option<PathReader<'a>>,
}

impl<'a> Edit<'a> {
    /// A new value that fills `body`.
    #[inline]
    pub fn whole(body: &'a [u8]) -> Self {
        Self { reader: Reader::new(body), must_use_all: true, path: None }
    }

    /// A run of new values, each of which takes what it needs.
    #[inline]
    pub fn run(reader: Reader<'a>) -> Self {
        Self { reader, must_use_all: false, path: None }
    }

    /// The body of a nested or slice message for an entity with `count` client properties.
    /// Returns the index of the property too.
    pub fn nested(
        body: &'a [u8],
        is_slice: bool,
        count: usize,
    ) -> Result<(usize, Self), DecodeError> {
        let mut path = PathReader::new(body, is_slice);
        let index = path.member(count).map_err(|error| error.within(body))?;
        let reader = path.values();
        let path = if path.is_at_leaf() { None } else { Some(path) };
        Ok((index, Self { reader, must_use_all: true, path }))
    }

    /// Bounds the memory of the new values, as [`Reader::limit_memory`] does.
    #[inline]
    pub(crate) fn limit_memory(&mut self, bytes: usize) {
        self.reader.limit_memory(bytes);
        if let Some(path) = &mut self.path {
            path.memory_left = bytes;
        }
    }

    #[inline]
    pub(crate) fn memory_left(&self) -> usize {
        self.path.as_ref().map_or(self.reader.memory_left(), |path| path.memory_left)
    }

    /// The bytes of the elements that a slice has moved along.
    #[inline]
    pub(crate) fn shifted(&self) -> usize {
        self.path.as_ref().map_or(0, |path| path.shifted)
    }

    /// What a [run](Self::run) has not yet read.
    #[inline]
    pub fn reader(&mut self) -> &mut Reader<'a> {
        &mut self.reader
    }

    /// Applies the change to a property that has no parts, and returns its old value.
    #[inline]
    pub fn replace<T: DataType>(&mut self, property: &mut T) -> Result<T, DecodeError> {
        match &self.path {
            Some(path) => Err(path.error(Problem::NotAContainer)),
            None => self.swap(property, Reader::read),
        }
    }

    /// Applies the change to an array or a dict.
    #[inline]
    pub fn change<T: DataType>(&mut self, property: &mut T) -> Result<Change<T>, DecodeError> {
        self.change_with(property, Reader::read, T::change)
    }

    #[inline]
    pub(crate) fn change_with<T>(
        &mut self,
        property: &mut T,
        read: impl FnOnce(&mut Reader<'a>) -> Result<T, DecodeError>,
        descend: impl FnOnce(&mut T, &mut PathReader<'a>) -> Result<Box<dyn Part>, DecodeError>,
    ) -> Result<Change<T>, DecodeError> {
        match &mut self.path {
            Some(path) => {
                let old = descend(property, path)?;
                Ok(Change::Nested(path.finish(old)))
            }
            None => self.swap(property, read).map(Change::Replaced),
        }
    }

    #[inline]
    fn swap<T>(
        &mut self,
        property: &mut T,
        read: impl FnOnce(&mut Reader<'a>) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        let new = read(&mut self.reader)?;
        if self.must_use_all {
            self.reader.finish()?;
        }
        Ok(std::mem::replace(property, new))
    }
}
