//! The detail level at which a client sees an entity, and what it has of the finer ones.

use std::collections::BTreeMap;

/// Six labelled detail levels, and the outermost.
const MAX_LEVELS: u8 = 7;

/// The present level in the low four bits, and the finest so far in the high four. 0 is the finest.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DetailLevels(u8);

impl DetailLevels {
    /// How many levels four bits can name.
    pub(super) const VALUES: usize = 16;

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
    pub(super) fn next(self, levels: &[(f32, f32)], distance: f32) -> Option<u8> {
        let [inner, outer] = Self::edges(levels, self.current().into());
        if distance > outer {
            return Some(self.current() + 1);
        }
        (distance < inner).then(|| self.current() - 1)
    }

    /// The least and the greatest distance at which an entity stays at a level.
    #[inline]
    pub(super) fn edges(levels: &[(f32, f32)], level: usize) -> [f32; 2] {
        let inner = levels.get(level.wrapping_sub(1)).map_or(0.0, |&(edge, _)| edge);
        // With a negative hysteresis, it could go out and in for ever.
        let outer = levels.get(level).map(|(edge, hysteresis)| edge + hysteresis.max(0.0));
        [inner, outer.unwrap_or(f32::INFINITY)]
    }
}

/// By entity slot and level, the last event of which a client has that level's values. There is a
/// stamp only if the client has missed a change since, or has kept the entity from an earlier visit.
#[derive(Default)]
pub(super) struct Stamps(BTreeMap<(usize, u8), u64>);

impl Stamps {
    /// An earlier stamp stands.
    pub(super) fn keep(&mut self, slot: usize, level: u8, stamp: u64) {
        self.0.entry((slot, level)).or_insert(stamp);
    }

    pub(super) fn take(&mut self, slot: usize, level: u8) -> Option<u64> {
        self.0.remove(&(slot, level))
    }

    pub(super) fn forget(&mut self, slot: usize) {
        for level in 0..MAX_LEVELS {
            self.take(slot, level);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_is_left_beyond_its_hysteresis_and_a_negative_one_counts_as_none() {
        let [inner, outer] = [0, 1].map(DetailLevels::starting_at);
        let next = |level: DetailLevels, hysteresis, distance| {
            level.next(&[(100.0, hysteresis)], distance)
        };
        assert_eq!([104.0, 106.0].map(|it| next(inner, 5.0, it)), [None, Some(1)]);
        assert_eq!([99.0, 101.0].map(|it| next(outer, 5.0, it)), [Some(0), None]);
        assert_eq!(next(inner, -5.0, 97.0), None);
    }
}
