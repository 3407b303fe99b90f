//! The entities that are within the usual radius of a player, and enter an AoI by their distance.
//!
//! Clients are updated by neighbourhood, so what one has gathered from the grid serves the next too.

use bw_runtime::{SpaceId, Vector3};

use super::AoiContext;
use crate::world::entities::{Header, distance_squared};
use crate::world::grid::Squares;

#[derive(Default)]
pub(super) struct Neighbours {
    /// What has been gathered in this tick.
    area: Option<(SpaceId, Squares)>,
    slots: Vec<usize>,
    // Apart, so that several are compared at once.
    xs: Vec<f32>,
    zs: Vec<f32>,
}

impl Neighbours {
    pub(super) fn forget(&mut self) {
        self.area = None;
    }

    /// How many there are. That is quicker than a search, and mostly shows that none is new.
    #[inline]
    pub(super) fn count(&mut self, cx: &AoiContext<'_>) -> usize {
        self.gather(cx);
        self.are_within(cx).map(u32::from).sum::<u32>() as usize
    }

    /// The slots of those that are new.
    #[inline]
    pub(super) fn search(
        &mut self,
        cx: &AoiContext<'_>,
        is_new: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = usize> {
        self.gather(cx);
        let gathered = self.slots.iter().copied().zip(self.are_within(cx));
        // Each half of the test is a toss-up, but both together are rare, so only that is a branch.
        gathered.filter(move |&(slot, is_within)| is_within & is_new(slot)).map(|(slot, _)| slot)
    }

    #[inline]
    fn are_within(&self, cx: &AoiContext<'_>) -> impl Iterator<Item = bool> + use<'_> {
        let centre = cx.entities.headers[cx.player].position;
        let radius = cx.settings.radius;
        let places = self.xs.iter().zip(&self.zs).map(|(&x, &z)| Vector3::new(x, 0.0, z));
        places.map(move |place| distance_squared(place, centre) <= radius * radius)
    }

    #[inline]
    fn gather(&mut self, cx: &AoiContext<'_>) {
        let headers = &cx.entities.headers;
        let Header { space, position: centre, .. } = headers[cx.player];
        // A distance can round down to the radius from just beyond it.
        let radius = cx.settings.radius * 1.000_01;
        let area = Some((space, cx.space.grid.squares_around(centre, radius)));
        if std::mem::replace(&mut self.area, area) == area {
            return;
        }
        self.slots.clear();
        cx.space.grid.visit(centre, radius, |slot| self.slots.push(slot));
        self.slots.retain(|&slot| cx.ranges_of(&headers[slot]).enters_by_distance);
        self.xs.splice(.., self.slots.iter().map(|&slot| headers[slot].position.x));
        self.zs.splice(.., self.slots.iter().map(|&slot| headers[slot].position.z));
    }
}
