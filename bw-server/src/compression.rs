//! BigWorld's compression stream, which wraps a created entity or a replay's tick.

use bw_runtime::stream::Writer;
use bw_runtime::support::{MAX_LENGTH, length_size};
use miniz_oxide::deflate::compress_to_vec_zlib;

/// Wraps bytes at a zlib level from 1 to 9. Those that it would not shorten go as they are.
pub(crate) fn compress(plain: &[u8], level: u8) -> Vec<u8> {
    let packed = compress_to_vec_zlib(plain, level);
    let size = 1 + length_size(plain.len()) + length_size(packed.len()) + packed.len();
    if size > plain.len() || plain.len() > MAX_LENGTH {
        return [&[0], plain].concat();
    }
    let mut wrapped = vec![0; size];
    let mut writer = Writer::new(&mut wrapped);
    writer.put(&[level]);
    writer.length(plain.len());
    writer.bytes(&packed);
    wrapped
}

#[cfg(test)]
mod tests {
    use bw_runtime::stream::Reader;
    use bw_runtime::support::read_zip;

    use super::*;

    #[test]
    fn what_would_not_be_shortened_goes_as_it_is() {
        assert_eq!(compress(b"short", 9), b"\0short");
        let wrapped = compress(&[7; 300], 1);
        assert_eq!(wrapped[..5], [1, 0xFF, 44, 1, 0]);
        assert_eq!(*read_zip(&mut Reader::new(&wrapped)).unwrap(), [7; 300]);
    }
}
