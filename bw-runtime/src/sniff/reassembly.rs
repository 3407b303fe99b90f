//! One direction of a TCP connection, put back in order.

use std::collections::BTreeMap;

/// The most that may wait behind a missing segment. No sender has so much in flight.
const MAX_HELD: usize = 16 << 20;
/// What a waiting segment counts for, besides its bytes.
const SEGMENT_WEIGHT: usize = 64;

#[derive(Default)]
pub(super) struct Reassembly {
    /// The sequence number of the stream's first byte, once that is known.
    pub(super) start: Option<u32>,
    delivered: u64,
    /// By their offset in the stream.
    held: BTreeMap<u64, Vec<u8>>,
    weight: usize,
}

impl Reassembly {
    /// Takes a segment, and returns the bytes that are now in order and were not before.
    pub(super) fn add(&mut self, sequence: u32, payload: &[u8]) -> Vec<u8> {
        let mut ready = Vec::new();
        if payload.is_empty() {
            return ready;
        }
        let next = self.start.get_or_insert(sequence).wrapping_add(self.delivered as u32);
        let ahead = sequence.wrapping_sub(next) as i32;
        let fresh = payload.get(ahead.min(0).unsigned_abs() as usize..).unwrap_or_default();
        if ahead > 0 {
            let held = self.held.entry(self.delivered + ahead as u64).or_default();
            if held.len() < fresh.len() {
                self.weight +=
                    fresh.len() - held.len() + SEGMENT_WEIGHT * usize::from(held.is_empty());
                *held = fresh.into();
            }
            return ready;
        }
        ready.extend_from_slice(fresh);
        self.delivered += fresh.len() as u64;
        while let Some(first) = self.held.first_entry().filter(|it| *it.key() <= self.delivered) {
            let (offset, bytes) = first.remove_entry();
            let fresh = bytes.get((self.delivered - offset) as usize..).unwrap_or_default();
            ready.extend_from_slice(fresh);
            self.delivered += fresh.len() as u64;
            self.weight -= bytes.len() + SEGMENT_WEIGHT;
        }
        ready
    }

    pub(super) fn has_gap(&self) -> bool {
        !self.held.is_empty()
    }

    pub(super) fn is_overfull(&self) -> bool {
        self.weight > MAX_HELD
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlaps_and_disorder_across_the_wrap() {
        let start = u32::MAX - 2;
        let mut stream = Reassembly { start: Some(start), ..Reassembly::default() };
        let mut add = |at, text: &str| stream.add(start.wrapping_add(at), text.as_bytes());
        assert_eq!(add(4, "e"), b"");
        assert_eq!(add(4, "efg"), b"");
        assert_eq!(add(5, "f"), b"");
        assert_eq!(add(0, "ab"), b"ab");
        assert_eq!(add(0, "a"), b"");
        assert_eq!(add(1, "bcde"), b"cdefg");
        assert_eq!((stream.has_gap(), stream.weight), (false, 0));
    }
}
