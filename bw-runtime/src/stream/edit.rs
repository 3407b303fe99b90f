use super::{Change, DecodeError, Descent, Part, Problem, Reader, Wire};

/// A received change to one property, waiting for the property itself.
///
/// Whole values, nested changes and the streams that create an entity all take this form, so a
/// schema needs one `match` over its properties. A faulty change alters nothing.
#[derive(Debug)]
pub struct Edit<'a> {
    reader: Reader<'a>,
    /// Whether the value must use up the reader.
    is_alone: bool,
    descent: Option<Descent<'a>>,
}

impl<'a> Edit<'a> {
    /// A new value that fills `body`.
    #[inline]
    pub fn whole(body: &'a [u8]) -> Self {
        Self { reader: Reader::new(body), is_alone: true, descent: None }
    }

    /// A run of new values, each of which takes what it needs.
    #[inline]
    pub fn run(reader: Reader<'a>) -> Self {
        Self { reader, is_alone: false, descent: None }
    }

    /// The body of a nested or slice message for an entity with `count` client properties.
    /// Returns the index of the property too.
    pub fn nested(
        body: &'a [u8],
        is_slice: bool,
        count: usize,
    ) -> Result<(usize, Self), DecodeError> {
        let mut descent = Descent::new(body, is_slice);
        let index = descent.member(count).map_err(|error| error.within(body))?;
        let reader = descent.values();
        let descent = (!descent.has_arrived()).then_some(descent);
        Ok((index, Self { reader, is_alone: true, descent }))
    }

    /// Bounds the memory of the new values, as [`Reader::limit_memory`] does.
    #[inline]
    pub(crate) fn limit_memory(&mut self, bytes: usize) {
        self.reader.limit_memory(bytes);
        if let Some(descent) = &mut self.descent {
            descent.memory_left = bytes;
        }
    }

    #[inline]
    pub(crate) fn memory_left(&self) -> usize {
        self.descent.as_ref().map_or(self.reader.memory_left(), |descent| descent.memory_left)
    }

    /// The bytes of the elements that a slice has moved along.
    #[inline]
    pub(crate) fn shifted(&self) -> usize {
        self.descent.as_ref().map_or(0, |descent| descent.shifted)
    }

    /// What a [run](Self::run) has not yet read.
    #[inline]
    pub fn reader(&mut self) -> &mut Reader<'a> {
        &mut self.reader
    }

    /// Applies the change to a property that has no parts, and returns its old value.
    #[inline]
    pub fn replace<T: Wire>(&mut self, property: &mut T) -> Result<T, DecodeError> {
        match &self.descent {
            Some(descent) => Err(descent.error(Problem::NotAContainer)),
            None => self.swap(property, Reader::read),
        }
    }

    /// Applies the change to an array or a dict.
    #[inline]
    pub fn change<T: Wire>(&mut self, property: &mut T) -> Result<Change<T>, DecodeError> {
        self.change_with(property, Reader::read, T::change)
    }

    #[inline]
    pub(crate) fn change_with<T>(
        &mut self,
        property: &mut T,
        read: impl FnOnce(&mut Reader<'a>) -> Result<T, DecodeError>,
        descend: impl FnOnce(&mut T, &mut Descent<'a>) -> Result<Box<dyn Part>, DecodeError>,
    ) -> Result<Change<T>, DecodeError> {
        match &mut self.descent {
            Some(descent) => {
                descend(property, descent).map(|old| Change::Nested(descent.finish(old)))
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
        if self.is_alone {
            self.reader.finish()?;
        }
        Ok(std::mem::replace(property, new))
    }
}
