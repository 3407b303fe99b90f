//! A cursor over bytes that are being written, and packed lengths.

use super::copy::copy;

/// The largest length or count that the packed form can hold.
pub const MAX_LENGTH: usize = 0xFF_FFFF;

/// How many bytes a packed length takes.
#[inline]
pub const fn length_size(length: usize) -> usize {
    if length < 0xFF { 1 } else { 4 }
}

/// A cursor over the room set aside for a value.
///
/// Writing past its end panics: it means that an `encoded_len` was wrong.
#[derive(Debug)]
pub struct Writer<'a> {
    room: &'a mut [u8],
}

impl<'a> Writer<'a> {
    /// A writer at the start of `room`.
    #[inline]
    pub fn new(room: &'a mut [u8]) -> Self {
        Self { room }
    }

    /// Takes the next `length` bytes, for the caller to fill.
    #[inline]
    pub fn take(&mut self, length: usize) -> &'a mut [u8] {
        let (taken, rest) = std::mem::take(&mut self.room).split_at_mut(length);
        self.room = rest;
        taken
    }

    /// A writer of the next `N` bytes, whose own bounds checks the compiler removes.
    #[doc(hidden)]
    #[inline]
    pub fn fixed<const N: usize>(&mut self) -> Self {
        Self::new(self.take(N))
    }

    /// Writes bytes as they are.
    #[inline]
    pub fn put(&mut self, bytes: &[u8]) {
        self.take(bytes.len()).copy_from_slice(bytes);
    }

    /// Writes a packed length of at most 16,777,215: one byte, or `FF` and three more.
    #[inline]
    pub fn length(&mut self, length: usize) {
        debug_assert!(length <= MAX_LENGTH);
        if length < 0xFF {
            self.put(&[length as u8]);
        } else {
            self.put(&((length as u32) << 8 | 0xFF).to_le_bytes());
        }
    }

    /// Writes a packed length and the bytes.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.length(bytes.len());
        copy(bytes, self.take(bytes.len()));
    }
}
