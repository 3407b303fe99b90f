//! Writes the records that [`RecordDecoder`](super::RecordDecoder) reads.

use super::{CREATE, DELETE, FINISH, METHOD, MOVE, MOVE_ON_GROUND, PROPERTY, SPACE_DATA};
use crate::protocol::Creation;
use crate::stream::{Encode, Rest};
use crate::{BStr, Direction, EntityId, Motion, Vector3};

/// The records of one tick of a replay.
#[derive(Debug, Default)]
pub struct RecordEncoder(Vec<u8>);

impl RecordEncoder {
    /// `tagged` starts with the count of its properties, even if that is 0.
    pub fn create(&mut self, id: EntityId, type_id: u16, motion: Motion, tagged: &[u8]) {
        let creation = Creation { id, type_id, pose: motion.pose, is_detailed: true };
        let uncompressed = 0u8;
        self.add(CREATE, (motion.vehicle, (uncompressed, Rest(&creation.to_bytes(tagged)))));
    }

    /// A move.
    pub fn move_entity(&mut self, id: EntityId, Motion { pose, vehicle, on_ground }: Motion) {
        let Vector3 { x, y, z } = pose.position;
        let Direction { yaw, pitch, roll } = pose.direction;
        if on_ground {
            self.add(MOVE_ON_GROUND, (id, ([x, z, roll, pitch, yaw], vehicle)));
        } else {
            self.add(MOVE, (id, ([x, y, z, roll, pitch, yaw], vehicle)));
        }
    }

    /// A call, as the message that a client would get.
    pub fn method(&mut self, id: EntityId, message_id: u8, body: &[u8]) {
        self.add(METHOD, ((id, message_id), (body.len() as u32, Rest(body))));
    }

    /// The body of a nested or a slice change.
    pub fn property(&mut self, id: EntityId, is_slice: bool, body: &[u8]) {
        self.add(PROPERTY, ((id, u8::from(is_slice)), (body.len() as u32, Rest(body))));
    }

    /// An entity has left the space.
    pub fn delete(&mut self, id: EntityId) {
        self.add(DELETE, id);
    }

    /// An entry of the space's data.
    pub fn space_data(&mut self, entry: u64, key: u16, value: &[u8]) {
        self.add(SPACE_DATA, ((entry, key), BStr::new(value)));
    }

    /// The recording ends.
    pub fn finish(&mut self) {
        self.0.push(FINISH);
    }

    /// Takes the records so far.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.0)
    }

    fn add(&mut self, kind: u8, body: impl Encode) {
        (kind, body).append_to(&mut self.0).expect("an entry of space data is under 16 MiB");
    }
}
