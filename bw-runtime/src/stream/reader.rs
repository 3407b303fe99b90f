//! A cursor over received bytes, which also bounds what decoding them allocates.

use super::{DecodeError, Problem};

/// A cursor over received bytes.
///
/// ```
/// use bw_runtime::stream::Reader;
///
/// let mut reader = Reader::new(b"\x07\x02hi");
/// assert_eq!(reader.read::<u8>()?, 7);
/// assert_eq!(reader.read::<&str>()?, "hi");
/// reader.finish()?;
/// # Ok::<(), bw_runtime::stream::DecodeError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
    /// How much more memory the values that it reads may allocate.
    memory_left: usize,
}

impl<'a> Reader<'a> {
    /// A reader at the start of `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, memory_left: usize::MAX }
    }

    /// Makes reading fail with [`Problem::TooLarge`] before the values' arrays and dicts take more
    /// than this many bytes of memory. One byte on the wire can stand for hundreds.
    #[inline]
    pub fn limit_memory(&mut self, bytes: usize) {
        self.memory_left = bytes;
    }

    /// What is left of [the limit](Self::limit_memory).
    #[inline]
    pub(crate) fn memory_left(&self) -> usize {
        self.memory_left
    }

    /// Counts `count` parts of `size` bytes against the limit, before they are allocated.
    #[inline]
    pub(crate) fn reserve(&mut self, count: usize, size: usize) -> Result<(), DecodeError> {
        let left = self.memory_left.checked_sub(count.saturating_mul(size));
        self.memory_left = left.ok_or_else(|| self.error(Problem::TooLarge))?;
        Ok(())
    }

    /// Runs `read` over `bytes`, which it must use up. An error gets its offset within them.
    #[inline(always)]
    pub fn whole<T>(
        bytes: &'a [u8],
        read: impl FnOnce(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        let mut reader = Self::new(bytes);
        match read(&mut reader) {
            Ok(value) if reader.is_empty() => Ok(value),
            Ok(_) => Err(unread(reader.rest).within(bytes)),
            Err(error) => Err(error.within(bytes)),
        }
    }

    /// The bytes not yet read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Whether everything has been read.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    /// Fails unless everything has been read.
    #[inline]
    pub fn finish(&self) -> Result<(), DecodeError> {
        if self.is_empty() { Ok(()) } else { Err(unread(self.rest)) }
    }

    /// Takes the next `length` bytes.
    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], DecodeError> {
        self.try_take(length).ok_or_else(|| truncated(self.rest, length))
    }

    #[inline(always)]
    pub(super) fn try_take(&mut self, length: usize) -> Option<&'a [u8]> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    /// Takes the next `N` bytes.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<&'a [u8; N], DecodeError> {
        let (taken, rest) = self.rest.split_first_chunk().ok_or_else(|| truncated(self.rest, N))?;
        self.rest = rest;
        Ok(taken)
    }

    /// A reader of the next `N` bytes, whose own bounds checks the compiler removes.
    #[doc(hidden)]
    #[inline]
    pub fn fixed<const N: usize>(&mut self) -> Result<Self, DecodeError> {
        Ok(Self::new(self.array::<N>()?))
    }

    /// Reads a packed length: one byte, or `FF` and three more.
    #[inline]
    pub fn length(&mut self) -> Result<usize, DecodeError> {
        match *self.array()? {
            [0xFF] => {
                let &[low, middle, high] = self.array()?;
                Ok(u32::from_le_bytes([low, middle, high, 0]) as usize)
            }
            [short] => Ok(short.into()),
        }
    }

    /// Reads a packed length and that many bytes.
    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8], DecodeError> {
        let length = self.length()?;
        self.take(length)
    }

    /// Fails unless `count` values of at least `size` bytes can follow, before room is made.
    #[inline]
    pub(crate) fn require(&self, count: usize, size: usize) -> Result<(), DecodeError> {
        let needed = count.saturating_mul(size);
        if needed <= self.rest.len() { Ok(()) } else { Err(truncated(self.rest, needed)) }
    }

    /// Reads `count` elements, naming the one that fails.
    #[inline]
    pub(crate) fn elements<T>(
        &mut self,
        count: usize,
        mut read: impl FnMut(&mut Self) -> Result<T, DecodeError>,
    ) -> Result<Vec<T>, DecodeError> {
        let mut elements = Vec::new();
        for index in 0..count {
            // One byte can stand for a large element, so room is made only as elements prove real.
            if index == elements.capacity() {
                elements.reserve_exact(index.max(256).min(count - index));
            }
            elements.push(read(self).map_err(|error| error.in_element(index))?);
        }
        Ok(elements)
    }

    /// An error at the present position.
    #[doc(hidden)]
    #[inline(always)]
    pub fn error(self, problem: Problem) -> DecodeError {
        DecodeError::at(self.rest, problem)
    }

    /// The error for an index that names none of `count` members.
    #[doc(hidden)]
    #[cold]
    pub fn no_such_index(&self, index: usize, count: usize) -> DecodeError {
        self.error(Problem::NoSuchIndex { index, count })
    }
}

// These take the bytes, which fit two registers. A whole reader would have to live in memory.
#[cold]
fn truncated(rest: &[u8], needed: usize) -> DecodeError {
    DecodeError::at(rest, Problem::Truncated { needed, left: rest.len() })
}

#[cold]
fn unread(rest: &[u8]) -> DecodeError {
    DecodeError::at(rest, Problem::Unread(rest.len()))
}
