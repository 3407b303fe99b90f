/// A packet's sequence number, which wraps at 2²⁸.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seq(u32);

impl Seq {
    const COUNT: u32 = 1 << 28;

    /// The sequence number `number`, if it is below 2²⁸.
    #[inline]
    pub const fn new(number: u32) -> Option<Self> {
        if number < Self::COUNT { Some(Self(number)) } else { None }
    }

    /// The number on the wire.
    #[inline]
    pub const fn get(self) -> u32 {
        self.0
    }

    /// Whether this one comes first, taking the shorter way round.
    #[inline]
    pub const fn is_before(self, other: Self) -> bool {
        self.since(other) > Self::COUNT as usize / 2
    }

    #[inline]
    pub(super) const fn plus(self, steps: usize) -> Self {
        Self(self.0.wrapping_add(steps as u32) % Self::COUNT)
    }

    /// The steps forward from `earlier` to this one.
    #[inline]
    pub(super) const fn since(self, earlier: Self) -> usize {
        (self.0.wrapping_sub(earlier.0) % Self::COUNT) as usize
    }
}
