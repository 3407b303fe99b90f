//! How much of a datagram is left for a packet, and of a packet for messages.

use std::ops::RangeInclusive;

/// The MTU that is assumed unless another is set. Tunnels and mobile networks carry this much.
pub const DEFAULT_MTU: usize = 1280;
/// The MTUs that can be set: from the least that IPv4 promises to the most that BigWorld receives.
pub const MTU_RANGE: RangeInclusive<usize> = 576..=1500;
/// What IP and UDP add to a datagram.
pub const IP_AND_UDP_HEADERS: usize = 28;

/// The cipher's magic number and padding count.
const CIPHER_TRAILER: usize = 5;
/// The flags, the fragment, request and sequence footers, and room for acknowledgements.
const FLAGS_AND_FOOTERS: usize = 24;

/// The longest IP packet that a path carries.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mtu(usize);

impl Mtu {
    pub(super) const LARGEST: Self = Self(*MTU_RANGE.end());

    pub(super) fn new(bytes: usize) -> Self {
        Self(bytes.clamp(*MTU_RANGE.start(), *MTU_RANGE.end()))
    }

    pub(super) const fn get(self) -> usize {
        self.0
    }

    /// The longest packet that still fits when it is padded to whole blocks and encrypted.
    #[inline]
    pub(super) const fn max_packet(self) -> usize {
        (self.0 - IP_AND_UDP_HEADERS) / 8 * 8 - CIPHER_TRAILER
    }

    /// The most message bytes that go in one packet.
    pub(super) const fn max_body(self) -> usize {
        self.max_packet() - FLAGS_AND_FOOTERS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_gives_the_sizes_of_the_original() {
        assert_eq!((Mtu::LARGEST.max_packet(), Mtu::LARGEST.max_body()), (1467, 1443));
        assert_eq!(Mtu::new(9000).get(), 1500);
    }
}
