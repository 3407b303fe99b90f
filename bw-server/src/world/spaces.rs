//! Spaces, their data, and the grid that finds what is near.

use std::collections::BTreeMap;

use bw_runtime::protocol::ServerMessage;
use bw_runtime::stream::Rest;
use bw_runtime::{SpaceId, Vector3};
use foldhash::HashMap;

use super::World;

const DELETE: u16 = 0xFFFF;
/// Keys from here up are for the server alone.
const FIRST_PRIVATE_KEY: u16 = 0x4000;

pub(super) struct Space {
    pub(super) grid: Grid,
    /// Entities that are seen from beyond the usual radius, which every agent looks at.
    pub(super) landmarks: Vec<usize>,
    /// Each entry's key and value, by entry id.
    data: BTreeMap<u64, (u16, Vec<u8>)>,
}

impl Space {
    pub(super) fn data_messages(&self, space: SpaceId) -> impl Iterator<Item = ServerMessage<'_>> {
        let public = self.data.iter().filter(|(_, (key, _))| *key < FIRST_PRIVATE_KEY);
        public.map(move |(&entry, (key, value))| ServerMessage::SpaceData {
            space,
            entry,
            key: *key,
            value: Rest(value),
        })
    }
}

/// Squares as wide as a view's radius, so that a view touches at most nine.
pub(super) struct Grid {
    side: f32,
    squares: HashMap<(i32, i32), Vec<usize>>,
}

impl Grid {
    #[inline]
    fn square(&self, x: f32, z: f32) -> (i32, i32) {
        ((x / self.side).floor() as i32, (z / self.side).floor() as i32)
    }

    pub(super) fn insert(&mut self, slot: usize, at: Vector3) {
        self.squares.entry(self.square(at.x, at.z)).or_default().push(slot);
    }

    pub(super) fn remove(&mut self, slot: usize, at: Vector3) {
        let square = self.square(at.x, at.z);
        let Some(slots) = self.squares.get_mut(&square) else { return };
        if let Some(index) = slots.iter().position(|&other| other == slot) {
            slots.swap_remove(index);
        }
        if slots.is_empty() {
            self.squares.remove(&square);
        }
    }

    #[inline]
    pub(super) fn shift(&mut self, slot: usize, from: Vector3, to: Vector3) {
        if self.square(from.x, from.z) != self.square(to.x, to.z) {
            self.remove(slot, from);
            self.insert(slot, to);
        }
    }

    /// Visits all that are within `radius` of a point, and some that are not.
    #[inline]
    pub(super) fn visit(&self, point: Vector3, radius: f32, mut visit: impl FnMut(usize)) {
        let (left, near) = self.square(point.x - radius, point.z - radius);
        let (right, far) = self.square(point.x + radius, point.z + radius);
        let count =
            (f64::from(right) - f64::from(left) + 1.0) * (f64::from(far) - f64::from(near) + 1.0);
        if count > self.squares.len().max(16) as f64 {
            return self.squares.values().flatten().copied().for_each(visit);
        }
        for square in (left..=right).flat_map(|x| (near..=far).map(move |z| (x, z))) {
            self.squares.get(&square).into_iter().flatten().copied().for_each(&mut visit);
        }
    }

    fn all(&self) -> Vec<usize> {
        let mut slots: Vec<_> = self.squares.values().flatten().copied().collect();
        slots.sort_unstable();
        slots
    }
}

impl World {
    /// Makes an empty space. Entities in different spaces never see each other.
    pub fn create_space(&mut self) -> SpaceId {
        self.last_space.0 += 1;
        let grid = Grid { side: self.settings.radius, squares: HashMap::default() };
        self.spaces
            .insert(self.last_space, Space { grid, landmarks: Vec::new(), data: BTreeMap::new() });
        self.last_space
    }

    /// Ends a space. Players in it are left nowhere, and all other entities in it are destroyed.
    pub fn destroy_space(&mut self, space: SpaceId) {
        for slot in self.spaces.get(&space).map(|space| space.grid.all()).unwrap_or_default() {
            match self.entities.record(slot).client {
                Some(_) => self.unplace(slot),
                None => self.destroy(self.entities.spots[slot].id),
            }
        }
        self.spaces.remove(&space);
    }

    /// Adds an entry to a space's data, which every player in it gets, and returns the entry's id.
    ///
    /// Keys 0 to 2 are the time of day and scenery, 256 to 16383 are the game's own, and higher
    /// ones never leave the server.
    ///
    /// # Panics
    ///
    /// If there is no such space.
    pub fn add_space_data(&mut self, space: SpaceId, key: u16, value: impl AsRef<[u8]>) -> u64 {
        self.last_entry += 1;
        let entry = self.last_entry;
        let value = value.as_ref();
        self.space_mut(space).data.insert(entry, (key, value.to_vec()));
        if key < FIRST_PRIVATE_KEY {
            self.tell_space(
                space,
                ServerMessage::SpaceData { space, entry, key, value: Rest(value) },
            );
        }
        entry
    }

    /// Deletes an entry that [`Self::add_space_data`] made.
    pub fn remove_space_data(&mut self, space: SpaceId, entry: u64) {
        let removed = self.spaces.get_mut(&space).and_then(|space| space.data.remove(&entry));
        if removed.is_some_and(|(key, _)| key < FIRST_PRIVATE_KEY) {
            self.tell_space(
                space,
                ServerMessage::SpaceData { space, entry, key: DELETE, value: Rest(&[]) },
            );
        }
    }

    pub(super) fn space_mut(&mut self, space: SpaceId) -> &mut Space {
        self.spaces.get_mut(&space).unwrap_or_else(|| panic!("there is no space {space}"))
    }

    fn tell_space(&mut self, space: SpaceId, message: ServerMessage<'_>) {
        for slot in self.spaces[&space].grid.all() {
            if let Some(client) = self.clients.with_cell(self.entities.record(slot).client) {
                client.outbox.message(self.tick, message);
            }
        }
    }
}
