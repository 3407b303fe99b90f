//! Values to bytes.

use super::{MAX_LENGTH, TooLong, Writer};

/// The longest string with its length. Nothing this short can hold a length that overflows.
const MAX_VALUE: usize = MAX_LENGTH + 4;

/// Something that can be written as BigWorld writes it.
///
/// The length is known first, so a message header needs no patching and a value that is too long
/// is refused before any of it is written.
///
/// ```
/// use bw_runtime::stream::Encode;
///
/// assert_eq!("hi".to_bytes()?, b"\x02hi");
/// assert_eq!((7u8, -2i16).to_bytes()?, [7, 0xFE, 0xFF]);
/// # Ok::<(), bw_runtime::stream::TooLong>(())
/// ```
pub trait Encode {
    /// Set if every value takes this many bytes and any such bytes are a value.
    const SIZE: Option<usize> = None;

    /// The number of bytes that [`Self::encode`] writes.
    fn encoded_len(&self) -> usize;

    /// Writes the value. The writer must have room for [`Self::encoded_len`] bytes.
    fn encode(&self, writer: &mut Writer<'_>);

    /// Writes the elements of an array, without their count.
    #[doc(hidden)]
    #[inline]
    fn encode_all(elements: &[Self], writer: &mut Writer<'_>)
    where
        Self: Sized,
    {
        encode_elements(elements, writer);
    }

    /// Writes the value at the start of `buffer`, and returns its length.
    #[inline(always)]
    fn encode_into(&self, buffer: &mut [u8]) -> Result<usize, TooLong> {
        let length = TooLong::check(self.encoded_len(), buffer.len().min(MAX_VALUE))?;
        self.encode(&mut Writer::new(&mut buffer[..length]));
        Ok(length)
    }

    /// Appends the value to `bytes`.
    #[inline]
    fn append_to(&self, bytes: &mut Vec<u8>) -> Result<(), TooLong> {
        let start = bytes.len();
        bytes.resize(start + TooLong::check(self.encoded_len(), MAX_VALUE)?, 0);
        self.encode(&mut Writer::new(&mut bytes[start..]));
        Ok(())
    }

    /// The value's bytes.
    fn to_bytes(&self) -> Result<Vec<u8>, TooLong> {
        let mut bytes = Vec::new();
        self.append_to(&mut bytes)?;
        Ok(bytes)
    }
}

#[inline]
pub(super) fn encode_elements<T: Encode>(elements: &[T], writer: &mut Writer<'_>) {
    match T::SIZE {
        Some(size @ 1..) => {
            let room = writer.take(size * elements.len());
            for (element, room) in elements.iter().zip(room.chunks_exact_mut(size)) {
                element.encode(&mut Writer::new(room));
            }
        }
        _ => elements.iter().for_each(|element| element.encode(writer)),
    }
}

impl<T: Encode + ?Sized> Encode for &T {
    const SIZE: Option<usize> = T::SIZE;

    #[inline]
    fn encoded_len(&self) -> usize {
        T::encoded_len(self)
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>) {
        T::encode(self, writer);
    }
}

/// No arguments.
impl Encode for () {
    const SIZE: Option<usize> = Some(0);

    #[inline]
    fn encoded_len(&self) -> usize {
        0
    }

    #[inline]
    fn encode(&self, _: &mut Writer<'_>) {}
}

/// Two values back to back. Nested pairs make an argument list of any length.
impl<A: Encode, B: Encode> Encode for (A, B) {
    const SIZE: Option<usize> = match (A::SIZE, B::SIZE) {
        (Some(a), Some(b)) => Some(a + b),
        _ => None,
    };

    #[inline]
    fn encoded_len(&self) -> usize {
        self.0.encoded_len() + self.1.encoded_len()
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>) {
        self.0.encode(writer);
        self.1.encode(writer);
    }
}
