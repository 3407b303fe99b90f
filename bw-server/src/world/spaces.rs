//! Spaces, their data, and where in them entities are.

use std::collections::BTreeMap;

use bw_runtime::protocol::ServerMessage;
use bw_runtime::stream::Rest;
use bw_runtime::{EntityId, Motion, Pose, SpaceId};

use super::entities::Entities;
use super::grid::Grid;
use crate::Definitions;

/// Keys of space data from here up are for the server alone.
pub(super) const FIRST_PRIVATE_KEY: u16 = 0x4000;
/// The key that tells a client to delete an entry of space data.
pub(super) const DELETE_KEY: u16 = 0xFFFF;

pub(super) struct Space {
    /// Its squares are as wide as the AoI's radius.
    pub(super) grid: Grid<usize>,
    name: Option<String>,
    /// Entities that are seen from beyond the usual radius, which every witness looks at.
    pub(super) with_appeal_radius: Vec<usize>,
    /// Each entry's key and value, by entry id.
    data: BTreeMap<u64, (u16, Vec<u8>)>,
}

pub(super) struct Spaces {
    by_id: BTreeMap<SpaceId, Space>,
    by_name: BTreeMap<String, SpaceId>,
    aoi_radius: f32,
    last_id: SpaceId,
    last_entry: u64,
    /// The slots of the entities that are on a vehicle.
    passengers: Vec<usize>,
    /// The slots of the entities that have moved, entered or left, once triggers ask for them.
    pub(super) moved: Option<Vec<usize>>,
}

impl Spaces {
    pub(super) fn new(aoi_radius: f32) -> Self {
        Self {
            by_id: BTreeMap::new(),
            by_name: BTreeMap::new(),
            aoi_radius,
            last_id: SpaceId::NONE,
            last_entry: 0,
            passengers: Vec::new(),
            moved: None,
        }
    }

    pub(super) fn create(&mut self, name: Option<&str>) -> SpaceId {
        self.last_id.0 += 1;
        self.by_name.extend(name.map(|name| (name.into(), self.last_id)));
        let space = Space {
            name: name.map(String::from),
            grid: Grid::new(self.aoi_radius),
            with_appeal_radius: Vec::new(),
            data: BTreeMap::new(),
        };
        self.by_id.insert(self.last_id, space);
        self.last_id
    }

    /// Its entities must have left.
    pub(super) fn remove(&mut self, id: SpaceId) {
        if let Some(name) = self.by_id.remove(&id).and_then(|space| space.name) {
            self.by_name.remove(&name);
        }
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = SpaceId> {
        self.by_id.keys().copied()
    }

    pub(super) fn named(&self, name: &str) -> Option<SpaceId> {
        self.by_name.get(name).copied()
    }

    pub(super) fn name_of(&self, id: SpaceId) -> Option<&str> {
        self.get(id)?.name.as_deref()
    }

    #[inline]
    pub(super) fn get(&self, id: SpaceId) -> Option<&Space> {
        self.by_id.get(&id)
    }

    /// The slots of a space's entities, in rising order.
    pub(super) fn entities_in(&self, id: SpaceId) -> Vec<usize> {
        self.get(id).map(|space| space.grid.all()).unwrap_or_default()
    }

    pub(super) fn next_entry(&mut self) -> u64 {
        self.last_entry += 1;
        self.last_entry
    }

    pub(super) fn add_data(&mut self, id: SpaceId, entry: u64, key: u16, value: &[u8]) {
        if let Some(space) = self.by_id.get_mut(&id) {
            space.data.insert(entry, (key, value.to_vec()));
        }
    }

    /// Returns the entry's key, if there was such an entry.
    pub(super) fn remove_data(&mut self, id: SpaceId, entry: u64) -> Option<u16> {
        let (key, _) = self.by_id.get_mut(&id)?.data.remove(&entry)?;
        Some(key)
    }

    /// All the data that a client in this space gets.
    pub(super) fn data_messages(&self, space: SpaceId) -> impl Iterator<Item = ServerMessage<'_>> {
        let entries = self.by_id[&space].data.iter();
        let public = entries.filter(|(_, (key, _))| *key < FIRST_PRIVATE_KEY);
        public.map(move |(&entry, (key, value))| ServerMessage::SpaceData {
            space,
            entry,
            key: *key,
            value: Rest(value),
        })
    }

    /// Puts an entity that is in no space into one.
    pub(super) fn enter(
        &mut self,
        slot: usize,
        id: SpaceId,
        pose: Pose,
        entities: &mut Entities,
        definitions: &Definitions,
    ) {
        let space = self.existing(id);
        let header = &mut entities.headers[slot];
        header.space = id;
        header.position = pose.position;
        header.set_pose(pose);
        header.on_ground = false;
        space.grid.insert(slot, pose.position);
        if header.kind(definitions).appeal_radius > 0.0 {
            space.with_appeal_radius.push(slot);
        }
        self.note_moved(slot);
    }

    /// Takes a placed entity off its vehicle and out of its space. Its passengers must have alighted.
    pub(super) fn leave(
        &mut self,
        slot: usize,
        entities: &mut Entities,
        definitions: &Definitions,
    ) {
        self.move_entity(slot, entities.world_pose(slot).into(), entities, definitions);
        let header = &mut entities.headers[slot];
        let space = self.existing(header.space);
        space.grid.remove(slot, header.position);
        space.with_appeal_radius.retain(|&other| other != slot);
        header.space = SpaceId::NONE;
        header.left_space_at = header.next_event();
        self.note_moved(slot);
    }

    /// Moves a placed entity, which witnesses see as a smooth move if its type is volatile.
    #[inline]
    pub(super) fn move_entity(
        &mut self,
        slot: usize,
        motion: Motion,
        entities: &mut Entities,
        definitions: &Definitions,
    ) {
        let Motion { pose, vehicle, on_ground } = motion;
        let header = &mut entities.headers[slot];
        let was_aboard = header.vehicle != EntityId::NONE;
        let is_aboard = vehicle != EntityId::NONE;
        if is_aboard && !was_aboard {
            self.passengers.push(slot);
        } else if was_aboard && !is_aboard {
            self.passengers.retain(|&passenger| passenger != slot);
        }
        let [position_range, yaw_range, ..] = header.kind(definitions).volatile;
        let has_only_turned = header.vehicle == vehicle && header.pose.position == pose.position;
        let is_streamed =
            position_range >= 0.0 || (has_only_turned && (yaw_range >= 0.0 || header.pose == pose));
        if !is_streamed {
            header.teleported_at = header.next_event();
        }
        if header.vehicle != vehicle {
            header.boarded_at = header.next_event();
        }
        header.vehicle = vehicle;
        header.set_pose(pose);
        header.on_ground = on_ground;
        self.update_position(slot, entities);
    }

    /// The slots of the entities that are directly on this vehicle.
    pub(super) fn passengers_of(&self, vehicle: EntityId, entities: &Entities) -> Vec<usize> {
        let all = self.passengers.iter().copied();
        all.filter(|&slot| entities.headers[slot].vehicle == vehicle).collect()
    }

    /// Brings passengers' places in the grid up to date with their vehicles.
    pub(super) fn carry_passengers(&mut self, entities: &mut Entities) {
        for index in 0..self.passengers.len() {
            self.update_position(self.passengers[index], entities);
        }
    }

    #[inline]
    fn update_position(&mut self, slot: usize, entities: &mut Entities) {
        let position = entities.world_pose(slot).position;
        let header = &mut entities.headers[slot];
        if header.position == position {
            return;
        }
        if let Some(space) = self.by_id.get_mut(&header.space) {
            space.grid.relocate(slot, header.position, position);
        }
        header.position = position;
        self.note_moved(slot);
    }

    #[inline]
    fn note_moved(&mut self, slot: usize) {
        if let Some(moved) = &mut self.moved {
            moved.push(slot);
        }
    }

    fn existing(&mut self, id: SpaceId) -> &mut Space {
        self.by_id.get_mut(&id).unwrap_or_else(|| panic!("there is no space {id}"))
    }
}
