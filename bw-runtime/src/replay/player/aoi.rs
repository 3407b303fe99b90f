//! The area of interest of each player in a replay.

use std::collections::{BTreeMap, BTreeSet};

use crate::EntityId;
use crate::protocol::ProtocolError;

/// The most players and entities in their areas of interest, all counted together.
const MAX_ENTRIES: usize = 1 << 21;

#[derive(Default)]
pub(super) struct AreasOfInterest {
    by_player: BTreeMap<EntityId, BTreeSet<EntityId>>,
    entries: usize,
}

impl AreasOfInterest {
    pub(super) fn players(&self) -> impl Iterator<Item = EntityId> {
        self.by_player.keys().copied()
    }

    pub(super) fn seen_by(&self, player: EntityId) -> impl Iterator<Item = EntityId> {
        self.by_player.get(&player).into_iter().flatten().copied()
    }

    /// Gives an empty area to an entity that has none.
    pub(super) fn add_player(&mut self, player: EntityId) -> Result<(), ProtocolError> {
        self.count_entry()?;
        self.by_player.insert(player, BTreeSet::new());
        Ok(())
    }

    /// Removes an entity's area, and returns whether it had one.
    pub(super) fn remove_player(&mut self, player: EntityId) -> bool {
        let Some(aoi) = self.by_player.remove(&player) else { return false };
        self.entries -= 1 + aoi.len();
        true
    }

    /// Puts an entity into a player's area or takes it out, and returns whether that is a change.
    pub(super) fn set(
        &mut self,
        player: EntityId,
        entity: EntityId,
        is_inside: bool,
    ) -> Result<bool, ProtocolError> {
        let Some(aoi) = self.by_player.get_mut(&player) else {
            return Err(ProtocolError::Unexpected("the sight of an entity with no client"));
        };
        if aoi.contains(&entity) == is_inside {
            return Ok(false);
        }
        if is_inside {
            aoi.insert(entity);
            self.count_entry()?;
        } else {
            aoi.remove(&entity);
            self.entries -= 1;
        }
        Ok(true)
    }

    fn count_entry(&mut self) -> Result<(), ProtocolError> {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            return Err(ProtocolError::OverLimit("entities in players' sight"));
        }
        Ok(())
    }
}
