//! Bytes to values.

use super::{DecodeError, Encode, Reader};

/// Something that can be read from BigWorld's bytes, possibly borrowing them.
///
/// ```
/// use bw_runtime::stream::Decode;
///
/// assert_eq!(<&str>::from_bytes(b"\x02hi")?, "hi");
/// assert!(i16::from_bytes(&[1]).is_err());
/// # Ok::<(), bw_runtime::stream::DecodeError>(())
/// ```
pub trait Decode<'a>: Encode + Sized {
    /// Reads one value and leaves the reader after it.
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError>;

    /// Reads a type with a [`SIZE`](Encode::SIZE) from that many bytes.
    ///
    /// With no `Result` around them, the parts of a struct stay in registers.
    #[doc(hidden)]
    #[inline]
    fn from_plain(bytes: &'a [u8]) -> Self {
        match Self::decode(&mut Reader::new(bytes)) {
            Ok(value) => value,
            Err(_) => unreachable!("a type with a SIZE accepts any bytes of that size"),
        }
    }

    /// Reads the elements of an array, after their count.
    #[doc(hidden)]
    #[inline]
    fn decode_all(count: usize, reader: &mut Reader<'a>) -> Result<Vec<Self>, DecodeError> {
        decode_elements(count, reader)
    }

    /// Reads a value that fills `bytes` exactly.
    #[inline]
    fn from_bytes(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        Reader::whole(bytes, Self::decode)
    }
}

impl<'a> Reader<'a> {
    /// Reads one value.
    #[inline]
    pub fn read<T: Decode<'a>>(&mut self) -> Result<T, DecodeError> {
        T::decode(self)
    }

    /// Reads a field or an argument, naming it in an error.
    #[doc(hidden)]
    #[inline]
    pub fn field<T: Decode<'a>>(&mut self, name: &'static str) -> Result<T, DecodeError> {
        T::decode(self).map_err(|error| error.in_field(name))
    }
}

/// The most memory that an element takes, besides the bytes of its strings and its own arrays.
pub(super) const fn footprint<T: Encode>() -> usize {
    match T::SIZE {
        Some(_) => size_of::<T>(),
        // It may consist of strings, each of 24 bytes with an allocation of at least 32.
        None => size_of::<T>() * 7 / 3,
    }
}

#[inline]
pub(super) fn decode_elements<'a, T: Decode<'a>>(
    count: usize,
    reader: &mut Reader<'a>,
) -> Result<Vec<T>, DecodeError> {
    if let Some(size @ 1..) = T::SIZE {
        let bytes = reader.take(count.saturating_mul(size))?;
        reader.reserve(count, footprint::<T>())?;
        return Ok(bytes.chunks_exact(size).map(T::from_plain).collect());
    }
    reader.require(count, 1)?;
    reader.reserve(count, footprint::<T>())?;
    reader.elements(count, Reader::read)
}
