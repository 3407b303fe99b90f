//! The detail level at which a client sees an entity, and what it has of the finer ones.

use std::collections::BTreeMap;

use crate::Kind;

/// Six labelled detail levels, and the outermost.
const MAX_LEVELS: u8 = 7;

/// The present level in the low four bits, and the finest so far in the high four. 0 is the finest.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DetailLevels(u8);

impl DetailLevels {
    pub(super) fn starting_at(level: u8) -> Self {
        Self(level << 4 | level)
    }

    #[inline]
    pub(super) fn current(self) -> u8 {
        self.0 & 0xF
    }

    /// Whether the client has ever been sent this level's values.
    pub(super) fn has_reached(self, level: u8) -> bool {
        self.0 >> 4 <= level
    }

    pub(super) fn go_to(&mut self, level: u8) {
        self.0 = (self.0 >> 4).min(level) << 4 | level;
    }

    /// The neighbouring level, if this distance is no longer within the present one.
    #[inline]
    pub(super) fn next(self, kind: &Kind, distance: f32) -> Option<u8> {
        let level = usize::from(self.current());
        if kind.levels.get(level).is_some_and(|(edge, hysteresis)| distance > edge + hysteresis) {
            return Some(self.current() + 1);
        }
        let (inner_edge, _) = kind.levels.get(level.wrapping_sub(1))?;
        (distance < *inner_edge).then(|| self.current() - 1)
    }
}

/// By entity slot and level, the last event of which a client has that level's values. There is a
/// stamp only if the client has missed a change since, or has kept the entity from an earlier visit.
#[derive(Default)]
pub(super) struct Stamps(BTreeMap<(u32, u8), u64>);

impl Stamps {
    /// An earlier stamp stands.
    pub(super) fn keep(&mut self, slot: u32, level: u8, stamp: u64) {
        self.0.entry((slot, level)).or_insert(stamp);
    }

    pub(super) fn take(&mut self, slot: u32, level: u8) -> Option<u64> {
        self.0.remove(&(slot, level))
    }

    pub(super) fn forget(&mut self, slot: usize) {
        for level in 0..MAX_LEVELS {
            self.take(slot as u32, level);
        }
    }
}
