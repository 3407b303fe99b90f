//! The table of entities. An entity's place in it is its slot.

use bw_runtime::protocol::packing::{pack_angle, pack_angles};
use bw_runtime::support::MAX_LENGTH;
use bw_runtime::{EntityId, Motion, Pose, SpaceId, Vector3};
use foldhash::HashMap;

use super::client_id::ClientId;
use super::history::Histories;
use crate::{ControllerId, Definitions, Kind, State};

/// The longest chain of vehicles that is followed. A passenger may have one fewer under it.
const MAX_VEHICLE_DEPTH: usize = 8;
/// An entry of an AoI has 26 bits for a slot.
const MAX_SLOTS: usize = 1 << 26;

/// What witnesses read of an entity. A quiet turn needs only the first cache line.
///
/// Leaving a space, a teleport and a change of vehicle each take an event's number. So one
/// comparison tells a witness that nothing of any kind has happened.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(super) struct Header {
    /// The number of its latest event. Its creation is number 1.
    pub(super) last_event: u64,
    /// In the space's own coordinates.
    pub(super) position: Vector3,
    pub(super) id: EntityId,
    pub(super) vehicle: EntityId,
    pub(super) controller: Option<ClientId>,
    pub(super) kind_index: u16,
    pub(super) on_ground: bool,
    /// Those of `pose`.
    pub(super) angles: PackedAngles,
    /// Relative to the vehicle. Only [`Self::set_pose`] changes it.
    pub(super) pose: Pose,
    pub(super) space: SpaceId,
    /// When it last left a space, which takes it out of every AoI.
    pub(super) left_space_at: u64,
    /// When it last moved other than smoothly.
    pub(super) teleported_at: u64,
    /// When its vehicle last changed.
    pub(super) boarded_at: u64,
    /// How many witnesses have it in their AoI.
    pub(super) witnesses: u32,
}

/// A direction in each of the forms that moves have, packed once for all its witnesses.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PackedAngles {
    pub(super) yaw_pitch_roll: [u8; 3],
    /// In a move without the roll, the pitch is less fine.
    pub(super) coarse_pitch: u8,
}

/// Height plays no part in who sees whom.
#[inline]
pub(super) fn distance_squared(from: Vector3, to: Vector3) -> f32 {
    let x = from.x - to.x;
    let z = from.z - to.z;
    x * x + z * z
}

impl Header {
    pub(super) fn next_event(&mut self) -> u64 {
        self.last_event += 1;
        self.last_event
    }

    #[inline]
    pub(super) fn set_pose(&mut self, pose: Pose) {
        self.pose = pose;
        self.angles = PackedAngles {
            yaw_pitch_roll: pack_angles(pose.direction),
            coarse_pitch: pack_angle(pose.direction.pitch),
        };
    }

    #[inline]
    pub(super) fn distance_squared(&self, point: Vector3) -> f32 {
        distance_squared(self.position, point)
    }

    #[inline]
    pub(super) fn kind<'d>(&self, definitions: &'d Definitions) -> &'d Kind {
        &definitions.kinds[usize::from(self.kind_index)]
    }

    #[inline]
    pub(super) fn has_volatile_position(&self, definitions: &Definitions) -> bool {
        self.kind(definitions).volatile[0] >= 0.0
    }

    #[inline]
    pub(super) fn motion(&self) -> Motion {
        Motion { pose: self.pose, vehicle: self.vehicle, on_ground: self.on_ground }
    }
}

/// An entity's properties, and whose it is.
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
    /// For each property, how often it has changed.
    pub(super) revisions: Box<[u32]>,
    /// Whether it is new, or a `Persistent` property has changed since its last save.
    pub(super) is_unsaved: bool,
    /// Whether an open transaction has destroyed it.
    pub(super) is_doomed: bool,
    /// The timer that destroys it, while it lingers without its client.
    pub(super) linger: Option<ControllerId>,
}

impl Record {
    pub(super) fn revise(&mut self, index: usize) {
        self.revisions[index] = self.revisions[index].wrapping_add(1);
    }
}

/// A property that cannot be sent or saved is refused while there is still a handler to blame.
pub(super) fn checked_size(size: usize) -> usize {
    assert!(size <= MAX_LENGTH, "a property is over 16 MiB");
    size
}

/// What the updates of some witnesses have left to be changed, by slot.
#[derive(Default)]
pub(super) struct Effects {
    pub(super) entered: Vec<usize>,
    pub(super) left: Vec<usize>,
    /// The events after these are still to be sent.
    pub(super) needed: Vec<(usize, u64)>,
    /// Whether any witness has passed over an entity.
    pub(super) is_behind: bool,
}

#[derive(Default)]
pub(super) struct Entities {
    pub(super) headers: Vec<Header>,
    /// A destroyed entity has no record, but keeps its slot until it has left the last AoI.
    records: Vec<Option<Record>>,
    pub(super) histories: Histories,
    slots: HashMap<EntityId, usize>,
    free: Vec<usize>,
    last_id: i32,
}

impl Entities {
    /// Adds an entity that is in no space, and returns its slot.
    pub(super) fn insert(&mut self, state: Box<dyn State>, definitions: &Definitions) -> usize {
        let count = definitions.kinds[state.kind()].properties.len();
        let mut sizes = Vec::with_capacity(count);
        let mut bytes = Vec::new();
        for index in 0..count {
            bytes.clear();
            state.write(index, &mut bytes);
            sizes.push(checked_size(bytes.len()));
        }
        let id = self.next_id();
        let slot = self.free_slot();
        self.headers[slot] =
            Header { id, kind_index: state.kind() as u16, last_event: 1, ..Header::default() };
        self.records[slot] = Some(Record {
            state,
            client: None,
            owner: None,
            changed_at: vec![1; count].into(),
            sizes: sizes.into(),
            revisions: vec![0; count].into(),
            is_unsaved: true,
            is_doomed: false,
            linger: None,
        });
        self.slots.insert(id, slot);
        slot
    }

    pub(super) fn remove(&mut self, slot: usize) {
        self.slots.remove(&self.headers[slot].id);
        self.records[slot] = None;
        self.free_if_unused(slot);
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

    pub(super) fn remove_witness(&mut self, slot: usize) {
        self.headers[slot].witnesses -= 1;
        self.free_if_unused(slot);
    }

    pub(super) fn apply(&mut self, effects: Effects) {
        for slot in effects.entered {
            self.headers[slot].witnesses += 1;
        }
        for (slot, number) in effects.needed {
            self.histories.keep_after(slot, number);
        }
        for slot in effects.left {
            self.remove_witness(slot);
        }
        self.histories.is_anyone_behind |= effects.is_behind;
    }

    /// An entity's pose in its space's coordinates, whatever it rides.
    #[inline]
    pub(super) fn world_pose(&self, slot: usize) -> Pose {
        let header = &self.headers[slot];
        self.pose_in_space(header.pose, header.vehicle)
    }

    /// A pose on a vehicle, or on none, in the space's coordinates.
    #[inline]
    pub(super) fn pose_in_space(&self, pose: Pose, vehicle: EntityId) -> Pose {
        if vehicle == EntityId::NONE {
            return pose;
        }
        self.vehicle_chain(vehicle)
            .fold(pose, |pose, vehicle| self.headers[vehicle].pose.to_outer(pose))
    }

    /// Whether a placed entity can make this move: its vehicle is in its space, and not on top of it.
    #[inline]
    pub(super) fn can_move(&self, slot: usize, motion: &Motion) -> bool {
        if !motion.pose.is_possible() {
            return false;
        }
        if motion.vehicle == EntityId::NONE {
            return true;
        }
        let mut depth = 0;
        for vehicle in self.vehicle_chain(motion.vehicle) {
            if vehicle == slot || self.headers[vehicle].space != self.headers[slot].space {
                return false;
            }
            depth += 1;
        }
        (1..MAX_VEHICLE_DEPTH).contains(&depth)
    }

    /// The slots of a vehicle and of those that carry it.
    fn vehicle_chain(&self, first: EntityId) -> impl Iterator<Item = usize> {
        let carrier = |&slot: &usize| self.find(self.headers[slot].vehicle);
        std::iter::successors(self.find(first), carrier).take(MAX_VEHICLE_DEPTH)
    }

    fn free_slot(&mut self) -> usize {
        if let Some(slot) = self.free.pop() {
            return slot;
        }
        assert!(self.headers.len() < MAX_SLOTS, "there are over 67 million entities");
        self.headers.push(Header::default());
        self.records.push(None);
        self.histories.add_slot();
        self.headers.len() - 1
    }

    fn free_if_unused(&mut self, slot: usize) {
        if self.records[slot].is_none() && self.headers[slot].witnesses == 0 {
            // The next entity in this slot numbers its events afresh.
            self.histories.clear(slot);
            self.free.push(slot);
        }
    }

    /// Ids rise, so one comes round again only after two thousand million others.
    fn next_id(&mut self) -> EntityId {
        loop {
            self.last_id += 1;
            if EntityId(self.last_id).is_client_only() {
                self.last_id = 1;
            }
            if !self.slots.contains_key(&EntityId(self.last_id)) {
                return EntityId(self.last_id);
            }
        }
    }
}
