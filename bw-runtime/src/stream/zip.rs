//! The wrapper around a created entity or a replay's tick: a level, then plain or zlib data.

use std::borrow::Cow;

use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use super::{DecodeError, Problem, Reader};

/// Reads a wrapper. At level 0 its content is all that the reader has left.
///
/// Inflating stops at the stated length, which cannot exceed [`MAX_LENGTH`](super::MAX_LENGTH).
pub fn read<'a>(reader: &mut Reader<'a>) -> Result<Cow<'a, [u8]>, DecodeError> {
    let start = *reader;
    match reader.read::<u8>()? {
        0 => reader.take(reader.rest().len()).map(Cow::Borrowed),
        1..=9 => {
            let stated = reader.length()?;
            let packed = reader.bytes()?;
            let plain = decompress_to_vec_zlib_with_limit(packed, stated);
            plain.map(Cow::Owned).map_err(|_| start.error(Problem::BadCompression))
        }
        _ => Err(start.error(Problem::BadCompression)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compressed_wrapper_is_inflated() {
        let wrapped = b"\x01\x08\x0b\x78\x01\x4b\x4c\x84\x00\x00\x0d\xac\x03\x09";
        assert_eq!(*read(&mut Reader::new(wrapped)).unwrap(), *b"aaaaaaaa");
    }
}
