//! The table of entities. What every agent reads each tick lies apart from the rest.

use bw_runtime::support::MAX_LENGTH;
use bw_runtime::{EntityId, Pose, SpaceId, Vector3};
use foldhash::HashMap;

use super::ClientId;
use super::history::History;
use super::saves::Binding;
use crate::State;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spot {
    /// In the space's own coordinates.
    pub(super) position: Vector3,
    /// Changes when it leaves a space, which ends every sight of it.
    pub(super) stay: u32,
    /// Changes when it moves other than smoothly.
    pub(super) jumps: u32,
    pub(super) id: EntityId,
    pub(super) space: SpaceId,
    pub(super) vehicle: EntityId,
    /// Relative to the vehicle.
    pub(super) pose: Pose,
    pub(super) on_ground: bool,
    pub(super) kind: u16,
    pub(super) controller: Option<ClientId>,
    /// How many agents have it in view.
    pub(super) watchers: u32,
    /// The number of its latest event. Its creation is number 1.
    pub(super) latest: u64,
    /// The last event that the agent furthest behind has seen, if any is behind.
    pub(super) needed_after: Option<u64>,
}

impl Spot {
    /// Height plays no part in who sees whom.
    #[inline]
    pub(super) fn distance_squared(&self, point: Vector3) -> f32 {
        let x = self.position.x - point.x;
        let z = self.position.z - point.z;
        x * x + z * z
    }
}

pub(super) struct Record {
    pub(super) state: Box<dyn State>,
    /// The client that plays it.
    pub(super) client: Option<ClientId>,
    /// The client that it goes with when that one leaves.
    pub(super) owner: Option<ClientId>,
    /// For each property, the event that last changed it.
    pub(super) changed_at: Box<[u64]>,
    /// For each property, its length in bytes.
    pub(super) sizes: Box<[usize]>,
    pub(super) binding: Option<Binding>,
}

/// A property that cannot be sent or saved is refused while there is still a handler to blame.
pub(super) fn checked_size(size: usize) -> usize {
    assert!(size <= MAX_LENGTH, "a property is over 16 MiB");
    size
}

#[derive(Default)]
pub(super) struct Entities {
    pub(super) spots: Vec<Spot>,
    /// A destroyed entity has no record, but keeps its slot until its last watcher has been told.
    records: Vec<Option<Record>>,
    pub(super) histories: Vec<History>,
    /// The slots whose history is not empty.
    pub(super) eventful: Vec<usize>,
    slots: HashMap<EntityId, usize>,
    free: Vec<usize>,
    last_id: i32,
}

impl Entities {
    pub(super) fn insert(&mut self, state: Box<dyn State>, properties: usize) -> usize {
        let mut bytes = Vec::new();
        let size = |index| {
            bytes.clear();
            state.write(index, &mut bytes);
            checked_size(bytes.len())
        };
        let sizes = (0..properties).map(size).collect();
        let id = self.next_id();
        let slot = self.free.pop().unwrap_or_else(|| {
            self.spots.push(Spot::default());
            self.records.push(None);
            self.histories.push(History::default());
            self.spots.len() - 1
        });
        self.spots[slot] = Spot { id, kind: state.kind() as u16, latest: 1, ..Spot::default() };
        let changed_at = vec![1; properties].into();
        self.records[slot] =
            Some(Record { state, client: None, owner: None, changed_at, sizes, binding: None });
        self.slots.insert(id, slot);
        slot
    }

    pub(super) fn remove(&mut self, slot: usize) {
        self.slots.remove(&self.spots[slot].id);
        self.records[slot] = None;
        self.free_if_forgotten(slot);
    }

    #[inline]
    pub(super) fn find(&self, id: EntityId) -> Option<usize> {
        self.slots.get(&id).copied()
    }

    pub(super) fn is_live(&self, slot: usize) -> bool {
        self.records[slot].is_some()
    }

    pub(super) fn live(&self) -> impl Iterator<Item = usize> {
        (0..self.records.len()).filter(|&slot| self.is_live(slot))
    }

    pub(super) fn record(&self, slot: usize) -> &Record {
        self.records[slot].as_ref().expect("a live entity")
    }

    pub(super) fn record_mut(&mut self, slot: usize) -> &mut Record {
        self.records[slot].as_mut().expect("a live entity")
    }

    pub(super) fn unwatch(&mut self, slot: usize) {
        self.spots[slot].watchers -= 1;
        self.free_if_forgotten(slot);
    }

    pub(super) fn trim_histories(&mut self, most: usize) {
        let Self { spots, histories, eventful, .. } = self;
        // A slot that changed hands in this tick can be listed twice.
        eventful.sort_unstable();
        eventful.dedup();
        eventful.retain(|&slot| histories[slot].trim(spots[slot].needed_after.take(), most));
    }

    fn free_if_forgotten(&mut self, slot: usize) {
        if self.records[slot].is_none() && self.spots[slot].watchers == 0 {
            // Its next tenant numbers its events afresh.
            self.histories[slot] = History::default();
            self.free.push(slot);
        }
    }

    /// Ids rise, so one comes round again only after two thousand million others.
    fn next_id(&mut self) -> EntityId {
        loop {
            self.last_id =
                if EntityId(self.last_id + 1).is_client_only() { 1 } else { self.last_id + 1 };
            if !self.slots.contains_key(&EntityId(self.last_id)) {
                return EntityId(self.last_id);
            }
        }
    }
}
