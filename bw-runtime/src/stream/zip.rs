//! The wrapper around a created entity or a replay's tick: a level, then plain or zlib data.

use std::borrow::Cow;

use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::inflate_flags::{
    TINFL_FLAG_PARSE_ZLIB_HEADER, TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF,
};
use miniz_oxide::inflate::core::{DecompressorOxide, decompress};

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
            let plain = inflate(packed, stated);
            plain.map(Cow::Owned).ok_or_else(|| start.error(Problem::BadCompression))
        }
        _ => Err(start.error(Problem::BadCompression)),
    }
}

/// The content of zlib data. There is none if that is damaged, cut off or longer than `limit`.
///
/// The library has such a function, but only with the feature that builds its compressor too.
fn inflate(mut packed: &[u8], limit: usize) -> Option<Vec<u8>> {
    const FLAGS: u32 = TINFL_FLAG_PARSE_ZLIB_HEADER | TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
    let mut decompressor = Box::<DecompressorOxide>::default();
    // The limit is only what the sender states, so room is made as the content proves real.
    let mut plain = vec![0; limit.min(2 * packed.len())];
    let mut length = 0;
    loop {
        let (status, read, written) =
            decompress(&mut decompressor, packed, &mut plain, length, FLAGS);
        length += written;
        match status {
            TINFLStatus::Done => {
                plain.truncate(length);
                return Some(plain);
            }
            TINFLStatus::HasMoreOutput if plain.len() < limit => {
                packed = &packed[read..];
                plain.resize(limit.min(2 * plain.len()), 0);
            }
            _ => return None,
        }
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

    #[test]
    fn inflating_grows_up_to_the_limit_and_no_further() {
        let packed = b"\x78\x9c\x4b\x4c\x1c\x05\xa3\x60\x14\x0c\x77\x00\x00\xf9\xd8\x7a\xf8";
        assert_eq!(inflate(packed, 1000), Some(vec![b'a'; 1000]));
        assert_eq!(inflate(packed, 5000), Some(vec![b'a'; 1000]));
        assert_eq!(inflate(packed, 999), None);
        for length in 0..packed.len() {
            assert!(inflate(&packed[..length], 1000).is_none(), "cut at {length}");
        }
    }
}
