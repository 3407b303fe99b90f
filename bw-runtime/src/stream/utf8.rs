//! Checking text. The standard check is a call that goes byte by byte at both ends, and takes
//! several times as long as the rest of a chat message.

/// The text of `bytes`, if they are UTF-8.
#[inline(always)]
#[expect(
    unsafe_code,
    reason = "safe Rust has no way from ASCII bytes to `&str` but to check again"
)]
pub(super) fn check(bytes: &[u8]) -> Option<&str> {
    if is_ascii(bytes) {
        // SAFETY: every byte is below 128, and ASCII is UTF-8.
        return Some(unsafe { str::from_utf8_unchecked(bytes) });
    }
    simdutf8::basic::from_utf8(bytes).ok()
}

/// Reads whole words, of which the last overlaps the one before.
#[inline(always)]
fn is_ascii(bytes: &[u8]) -> bool {
    let all = if let Some(&last) = bytes.last_chunk() {
        let mut all = u64::from_ne_bytes(last);
        let mut rest = bytes;
        while let Some((&word, later @ [_, ..])) = rest.split_first_chunk() {
            all |= u64::from_ne_bytes(word);
            if all & HIGH_BITS != 0 {
                break;
            }
            rest = later;
        }
        all
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u32::from_ne_bytes(first) | u32::from_ne_bytes(last)).into()
    } else if let (Some(first), Some(last)) = (bytes.first(), bytes.last()) {
        (first | bytes[bytes.len() / 2] | last).into()
    } else {
        0
    };
    all & HIGH_BITS == 0
}

const HIGH_BITS: u64 = u64::from_ne_bytes([0x80; 8]);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_high_bit_is_seen_in_any_place() {
        for length in 0..70 {
            let text = vec![0x7F; length];
            assert!(is_ascii(&text));
            for at in 0..length {
                let mut damaged = text.clone();
                damaged[at] = 0x80;
                assert_eq!(check(&damaged), None, "byte {at} of {length}");
            }
        }
        assert_eq!(check("größe".as_bytes()), Some("größe"));
    }
}
