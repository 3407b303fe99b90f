//! Arrays of small values that take any `N` bytes.
//!
//! Each element passes whole, and by value, through a function. The compiler then shuffles its
//! fields within a register, several elements at a time, where it would move them one by one.

use super::{Decode, DecodeError, Encode, Reader, Writer};

/// The methods of [`Encode`] or [`Decode`] for runs of a `Copy` type of this fixed size.
#[doc(hidden)]
#[macro_export]
macro_rules! __plain {
    (encode, $size:expr) => {
        #[inline]
        fn encode_all(elements: &[Self], writer: &mut $crate::stream::Writer<'_>) {
            writer.plain::<Self, { $size }>(elements);
        }
    };
    (decode, $size:expr) => {
        #[inline]
        fn decode_all(
            count: usize,
            reader: &mut $crate::stream::Reader<'_>,
        ) -> Result<Vec<Self>, $crate::stream::DecodeError> {
            reader.plain::<Self, { $size }>(count)
        }
    };
}

#[inline]
fn pack<T: Encode, const N: usize>(value: T) -> [u8; N] {
    let mut bytes = [0; N];
    value.encode(&mut Writer::new(&mut bytes));
    bytes
}

#[inline]
fn unpack<T: for<'a> Decode<'a>, const N: usize>(bytes: [u8; N]) -> T {
    T::from_plain(&bytes)
}

impl Writer<'_> {
    #[doc(hidden)]
    #[inline]
    pub fn plain<T: Encode + Copy, const N: usize>(&mut self, elements: &[T]) {
        let (rooms, _) = self.take(N * elements.len()).as_chunks_mut::<N>();
        for (bytes, room) in elements.iter().copied().map(pack).zip(rooms) {
            *room = bytes;
        }
    }
}

impl Reader<'_> {
    #[doc(hidden)]
    #[inline]
    pub fn plain<T: for<'a> Decode<'a>, const N: usize>(
        &mut self,
        count: usize,
    ) -> Result<Vec<T>, DecodeError> {
        let (chunks, _) = self.take(count.saturating_mul(N))?.as_chunks::<N>();
        Ok(chunks.iter().copied().map(unpack).collect())
    }
}
