//! Writes the bit string that leads to a changed part.

use std::ops::Range;

use super::{Encode, Writer};

/// The number of bits that tell `count` things apart.
pub const fn index_bits(count: usize) -> u32 {
    usize::BITS - count.saturating_sub(1).leading_zeros()
}

/// Writes the path of a nested change. The new values follow it.
///
/// ```
/// use bw_runtime::stream::Encode;
/// use bw_runtime::support::PathWriter;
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
