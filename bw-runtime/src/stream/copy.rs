//! Copying the bytes of a string.

/// Most strings are short enough that two overlapping moves beat a call of `memcpy`.
#[inline(always)]
pub(super) fn copy(from: &[u8], to: &mut [u8]) {
    #[inline(always)]
    fn ends<const N: usize>(from: &[u8], to: &mut [u8]) {
        let last = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..][..N].copy_from_slice(&from[last..][..N]);
    }
    // As a tree, any length takes three comparisons at most.
    let length = from.len();
    if length < 16 {
        match length {
            8.. => ends::<8>(from, to),
            4.. => ends::<4>(from, to),
            _ => to.copy_from_slice(from),
        }
    } else if length > 64 {
        to.copy_from_slice(from);
    } else if length > 32 {
        ends::<32>(from, to);
    } else {
        ends::<16>(from, to);
    }
}
