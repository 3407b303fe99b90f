//! Finds what is near a point.

use bw_runtime::Vector3;
use foldhash::HashMap;

/// Items such as entity slots, in squares. A search no wider than a square's side touches nine.
pub(super) struct Grid<T> {
    side: f32,
    squares: HashMap<(i32, i32), Vec<T>>,
}

/// A block of squares, by two of its corners.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Squares([(i32, i32); 2]);

#[inline]
pub(super) fn square_of(x: f32, z: f32, side: f32) -> (i32, i32) {
    ((x / side).floor() as i32, (z / side).floor() as i32)
}

impl<T: Copy + Ord> Grid<T> {
    pub(super) fn new(side: f32) -> Self {
        Self { side, squares: HashMap::default() }
    }

    pub(super) fn insert(&mut self, item: T, at: Vector3) {
        self.squares.entry(self.square(at.x, at.z)).or_default().push(item);
    }

    pub(super) fn remove(&mut self, item: T, at: Vector3) {
        let square = self.square(at.x, at.z);
        let Some(items) = self.squares.get_mut(&square) else { return };
        if let Some(index) = items.iter().position(|&other| other == item) {
            items.swap_remove(index);
        }
        if items.is_empty() {
            self.squares.remove(&square);
        }
    }

    #[inline]
    pub(super) fn relocate(&mut self, item: T, from: Vector3, to: Vector3) {
        if self.square(from.x, from.z) != self.square(to.x, to.z) {
            self.remove(item, from);
            self.insert(item, to);
        }
    }

    /// Visits all that are within `radius` of a point, and some that are not.
    #[inline]
    pub(super) fn visit(&self, point: Vector3, radius: f32, mut visit: impl FnMut(T)) {
        let Squares([(left, near), (right, far)]) = self.squares_around(point, radius);
        let width = f64::from(right) - f64::from(left) + 1.0;
        let depth = f64::from(far) - f64::from(near) + 1.0;
        if width * depth > self.squares.len().max(16) as f64 {
            for square in self.occupied_squares() {
                self.visit_square(square, &mut visit);
            }
            return;
        }
        for x in left..=right {
            for z in near..=far {
                self.visit_square((x, z), &mut visit);
            }
        }
    }

    /// The squares that [`Self::visit`] needs.
    #[inline]
    pub(super) fn squares_around(&self, point: Vector3, radius: f32) -> Squares {
        Squares([-radius, radius].map(|offset| self.square(point.x + offset, point.z + offset)))
    }

    /// Every item, in rising order.
    pub(super) fn all(&self) -> Vec<T> {
        let mut items: Vec<_> = self.squares.values().flatten().copied().collect();
        items.sort_unstable();
        items
    }

    pub(super) fn is_empty(&self) -> bool {
        self.squares.is_empty()
    }

    #[inline]
    fn square(&self, x: f32, z: f32) -> (i32, i32) {
        square_of(x, z, self.side)
    }

    #[inline]
    fn visit_square(&self, square: (i32, i32), visit: &mut impl FnMut(T)) {
        let Some(items) = self.squares.get(&square) else { return };
        for &item in items {
            visit(item);
        }
    }

    /// They are sorted, because the map's own order differs from run to run.
    fn occupied_squares(&self) -> Vec<(i32, i32)> {
        let mut squares: Vec<_> = self.squares.keys().copied().collect();
        squares.sort_unstable();
        squares
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_of_any_radius_goes_through_the_squares_in_order() {
        let mut grid = Grid::new(10.0);
        for slot in 0..50usize {
            grid.insert(slot, Vector3::new(slot as f32 * 10.0 + 5.0, 0.0, 0.0));
        }
        for (radius, count) in [(10.0, 2), (1e6, 50)] {
            let mut found = Vec::new();
            grid.visit(Vector3::ZERO, radius, |slot| found.push(slot));
            assert_eq!(found, Vec::from_iter(0..count));
        }
    }
}
