//! Finds each label a place near its point, where it covers no other.

use std::f32::consts::TAU;

use unicode_width::UnicodeWidthStr;

use super::Point;

const HEIGHT: f32 = 15.0;
/// A generous guess, since the viewer chooses the font.
const LETTER_WIDTH: f32 = 7.4;
/// The room that a marker takes on each side of its point.
const MARKER: f32 = 7.0;
const RINGS: u8 = 14;
const DIRECTIONS: u8 = 12;

/// Left, top, right and bottom.
pub(super) type Area = [f32; 4];

pub(super) struct Placer {
    bounds: Area,
    taken: Vec<Area>,
}

impl Placer {
    pub(super) fn new(bounds: Area, markers: impl Iterator<Item = Point>) -> Self {
        let taken =
            markers.map(|[x, y]| [x - MARKER, y - MARKER, x + MARKER, y + MARKER]).collect();
        Self { bounds, taken }
    }

    /// The nearest free place, or in a crowd the one beside the point.
    pub(super) fn place(&mut self, text: &str, [x, y]: Point) -> Area {
        let width = text.width() as f32 * LETTER_WIDTH;
        let candidate = |ring: u8, direction: u8| {
            let (sin, cos) = (f32::from(direction) / f32::from(DIRECTIONS) * TAU).sin_cos();
            let distance = MARKER + 3.0 + f32::from(ring) * 11.0;
            // The edge that faces the point lies on the ring.
            let left = x + cos * distance + ((cos * 2.0).clamp(-1.0, 1.0) - 1.0) * width / 2.0;
            let top = y + sin * distance + (sin - 1.0) * HEIGHT / 2.0;
            [left, top, left + width, top + HEIGHT]
        };
        let mut candidates =
            (0..RINGS).flat_map(|ring| (0..DIRECTIONS).map(move |at| candidate(ring, at)));
        let area = candidates.find(|area| self.is_free(area)).unwrap_or(candidate(0, 0));
        self.taken.push(area);
        area
    }

    fn is_free(&self, &[left, top, right, bottom]: &Area) -> bool {
        let [min_x, min_y, max_x, max_y] = self.bounds;
        let overlaps = |it: &Area| left < it[2] && it[0] < right && top < it[3] && it[1] < bottom;
        left >= min_x
            && top >= min_y
            && right <= max_x
            && bottom <= max_y
            && !self.taken.iter().any(overlaps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_of_one_point_in_a_corner_stay_inside_and_apart() {
        let mut placer = Placer::new([0.0, 0.0, 500.0, 500.0], [[490.0, 10.0]].into_iter());
        let areas = [(); 6].map(|()| placer.place("Player", [490.0, 10.0]));
        for (at, a) in areas.iter().enumerate() {
            assert!(a[1] >= 0.0 && a[2] <= 500.0, "{a:?}");
            for b in &areas[..at] {
                assert!(
                    a[2] <= b[0] || b[2] <= a[0] || a[3] <= b[1] || b[3] <= a[1],
                    "{a:?} {b:?}"
                );
            }
        }
    }
}
