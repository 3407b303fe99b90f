//! Proximity triggers. Only an entity that has moved is looked at, so the idle cost nothing.

use std::collections::{BTreeMap, BTreeSet};

use bw_runtime::{EntityId, SpaceId, Vector3};
use foldhash::HashMap;

use super::{ControllerId, Due, This, of_slot};
use crate::Editor;
use crate::world::entities::Entities;
use crate::world::grid::Grid;
use crate::world::spaces::Spaces;

/// The side of the finest squares, in metres. Those of the AoI's grid are far too wide.
const FINEST_SIDE: f32 = 16.0;

/// What a trigger has noticed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proximity {
    /// This entity has come within the radius, or was there when the trigger was made.
    Entered(EntityId),
    /// This entity has left the radius or the space, or has been destroyed.
    Left(EntityId),
}

/// Where an entity was at the last step.
#[derive(Clone, Copy, PartialEq)]
struct Spot {
    id: EntityId,
    space: SpaceId,
    position: Vector3,
}

impl Spot {
    /// Whether another entity is within a level distance.
    fn is_near(&self, other: &Self, radius: f32) -> bool {
        let offset = other.position - self.position;
        self.space == other.space
            && self.id != other.id
            && offset.x * offset.x + offset.z * offset.z <= radius * radius
    }
}

struct Trigger {
    slot: usize,
    radius: f32,
    /// Triggers of about one radius share a grid whose squares are at least that wide.
    level: u8,
    centre: Option<Spot>,
    inside: BTreeSet<EntityId>,
}

#[derive(Default)]
pub(super) struct Triggers {
    table: HashMap<ControllerId, Trigger>,
    by_slot: BTreeSet<(usize, ControllerId)>,
    /// Each entity with each trigger that it is inside.
    holding: BTreeSet<(EntityId, ControllerId)>,
    grids: BTreeMap<(SpaceId, u8), Grid<ControllerId>>,
    new: Vec<ControllerId>,
    /// By slot.
    spots: Vec<Option<Spot>>,
    entity_grids: BTreeMap<SpaceId, Grid<usize>>,
}

impl Triggers {
    fn insert(&mut self, id: ControllerId, slot: usize, radius: f32) {
        let level = (radius / FINEST_SIDE).log2().ceil().clamp(0.0, 32.0) as u8;
        self.table
            .insert(id, Trigger { slot, radius, level, centre: None, inside: BTreeSet::new() });
        self.by_slot.insert((slot, id));
        self.new.push(id);
    }

    pub(super) fn remove(&mut self, id: ControllerId) {
        let Some(trigger) = self.table.remove(&id) else { return };
        self.by_slot.remove(&(trigger.slot, id));
        for entity in trigger.inside {
            self.holding.remove(&(entity, id));
        }
        if let Some(centre) = trigger.centre {
            take_out(&mut self.grids, (centre.space, trigger.level), id, centre.position);
        }
    }

    pub(super) fn step(&mut self, spaces: &mut Spaces, entities: &Entities, due: &mut Due) {
        let mut moved = match spaces.moved.take() {
            Some(moved) => moved,
            // Moves are listed only from the first trigger on.
            None if self.table.is_empty() => return,
            None => Vec::from_iter(entities.live()),
        };
        moved.sort_unstable();
        moved.dedup();
        self.spots.resize(entities.headers.len(), None);
        let mut shifted = std::mem::take(&mut self.new);
        for &slot in &moved {
            self.update_spot(slot, entities, due);
            shifted.extend(of_slot(&self.by_slot, slot));
        }
        for id in shifted {
            self.look_around(id, due);
        }
        for &slot in &moved {
            if let Some(spot) = self.spots[slot] {
                self.tell_triggers(spot, due);
            }
        }
        moved.clear();
        spaces.moved = Some(moved);
    }

    fn update_spot(&mut self, slot: usize, entities: &Entities, due: &mut Due) {
        let header = &entities.headers[slot];
        let new = Spot { id: header.id, space: header.space, position: header.position };
        let new = Some(new).filter(|spot| spot.space != SpaceId::NONE);
        let old = std::mem::replace(&mut self.spots[slot], new);
        relocate(&mut self.entity_grids, |space| space, FINEST_SIDE, slot, old, new);
        if let Some(old) = old.filter(|old| new.is_none_or(|new| new.id != old.id)) {
            for id in Vec::from_iter(of_slot(&self.holding, old.id)) {
                self.set_inside(id, old.id, false, due);
            }
        }
    }

    /// Brings a trigger that is new, or has moved, up to date.
    fn look_around(&mut self, id: ControllerId, due: &mut Due) {
        let Some(trigger) = self.table.get_mut(&id) else { return };
        let Trigger { slot, radius, level, .. } = *trigger;
        let centre = self.spots[slot];
        let old = std::mem::replace(&mut trigger.centre, centre);
        relocate(&mut self.grids, |space| (space, level), side(level), id, old, centre);
        let mut near = BTreeSet::new();
        if let Some(centre) = centre {
            self.entity_grids[&centre.space].visit(centre.position, radius, |other| {
                let other = self.spots[other].filter(|other| centre.is_near(other, radius));
                near.extend(other.map(|other| other.id));
            });
        }
        for entity in Vec::from_iter(trigger.inside.symmetric_difference(&near).copied()) {
            self.set_inside(id, entity, near.contains(&entity), due);
        }
    }

    /// Tells the triggers that an entity has moved into, or out of.
    fn tell_triggers(&mut self, spot: Spot, due: &mut Due) {
        let mut candidates = Vec::from_iter(of_slot(&self.holding, spot.id));
        for (&(_, level), grid) in self.grids.range((spot.space, 0)..=(spot.space, u8::MAX)) {
            grid.visit(spot.position, side(level), |id| candidates.push(id));
        }
        for id in candidates {
            let Trigger { centre, radius, .. } = self.table[&id];
            self.set_inside(id, spot.id, centre.is_some_and(|it| it.is_near(&spot, radius)), due);
        }
    }

    fn set_inside(&mut self, id: ControllerId, entity: EntityId, is_inside: bool, due: &mut Due) {
        let Some(Trigger { inside, .. }) = self.table.get_mut(&id) else { return };
        if is_inside && inside.insert(entity) {
            self.holding.insert((entity, id));
            due.push(id, Proximity::Entered(entity), false);
        } else if !is_inside && inside.remove(&entity) {
            self.holding.remove(&(entity, id));
            due.push(id, Proximity::Left(entity), false);
        }
    }
}

fn side(level: u8) -> f32 {
    FINEST_SIDE * f32::from(level).exp2()
}

/// Moves an item within the grid of its space, or from one space's grid to another's.
fn relocate<K: Ord, T: Copy + Ord>(
    grids: &mut BTreeMap<K, Grid<T>>,
    key: impl Fn(SpaceId) -> K,
    side: f32,
    item: T,
    from: Option<Spot>,
    to: Option<Spot>,
) {
    if let (Some(from), Some(to)) = (from, to)
        && from.space == to.space
        && let Some(grid) = grids.get_mut(&key(to.space))
    {
        return grid.relocate(item, from.position, to.position);
    }
    if let Some(from) = from {
        take_out(grids, key(from.space), item, from.position);
    }
    if let Some(to) = to {
        grids.entry(key(to.space)).or_insert_with(|| Grid::new(side)).insert(item, to.position);
    }
}

fn take_out<K: Ord, T: Copy + Ord>(grids: &mut BTreeMap<K, Grid<T>>, key: K, item: T, at: Vector3) {
    let Some(grid) = grids.get_mut(&key) else { return };
    grid.remove(item, at);
    if grid.is_empty() {
        grids.remove(&key);
    }
}

impl<T> Editor<'_, T> {
    /// Calls `then` whenever another entity comes within `radius` metres of this one, ignoring
    /// height, and when it leaves again. Positions are compared once a tick.
    ///
    /// ```
    /// # bw_runtime::bw_entities!("../bw-runtime/doc-res", server);
    /// use bw_server::Proximity;
    ///
    /// fn guard(monster: &mut server::monster::Mut<'_>) {
    ///     monster.on_proximity(10.0, |this, event| {
    ///         if let Proximity::Entered(id) = event
    ///             && let Some(mut avatar) = this.world.get_mut::<server::Avatar>(id)
    ///         {
    ///             avatar.own_client().on_chat("Halt!");
    ///         }
    ///     });
    /// }
    /// ```
    ///
    /// # Panics
    ///
    /// If the radius is negative, or NaN.
    pub fn on_proximity(
        &mut self,
        radius: f32,
        then: impl FnMut(&mut This<'_, T>, Proximity) + Send + 'static,
    ) -> ControllerId {
        assert!(radius >= 0.0, "{radius} is no radius");
        let id = self.add_controller(then);
        let slot = self.slot;
        self.world.controllers.triggers.insert(id, slot, radius);
        id
    }
}
