//! What a witness needs of the world for one update.

use std::collections::BTreeSet;

use bw_runtime::{EntityId, Vector3};

use crate::Definitions;
use crate::world::entities::{Entities, Header};
use crate::world::entity_cache::EntityCache;
use crate::world::quiet_turns::Ranges;
use crate::world::settings::Settings;
use crate::world::spaces::Space;

pub(in crate::world) struct AoiContext<'w> {
    pub(in crate::world) definitions: &'w Definitions,
    pub(in crate::world) settings: &'w Settings,
    /// By kind.
    pub(in crate::world) ranges: &'w [Ranges],
    pub(in crate::world) space: &'w Space,
    pub(in crate::world) entities: &'w Entities,
    /// The slot of its player.
    pub(in crate::world) player: usize,
    /// The entities that the game has added to the AoI.
    pub(in crate::world) manual: Option<&'w BTreeSet<EntityId>>,
}

impl AoiContext<'_> {
    #[inline(always)]
    pub(super) fn ranges_of(&self, header: &Header) -> &Ranges {
        &self.ranges[usize::from(header.kind_index)]
    }

    /// Whether an entity is one of the [neighbours](super::neighbours).
    #[inline(always)]
    pub(super) fn is_neighbour(&self, header: &Header, centre: Vector3) -> bool {
        let radius = self.settings.radius;
        self.ranges_of(header).enters_by_distance
            & (header.distance_squared(centre) <= radius * radius)
    }

    /// Whether an entity that is in the AoI stays there.
    #[inline(always)]
    pub(super) fn keeps(&self, cache: &EntityCache, centre: Vector3) -> bool {
        let header = &self.entities.headers[cache.slot()];
        if cache.has_left_space(header) || cache.has_lost_events(self.entities) {
            return false;
        }
        header.distance_squared(centre) <= self.ranges_of(header).kept_squared
            || self.manual.is_some_and(|manual| manual.contains(&header.id))
    }
}
