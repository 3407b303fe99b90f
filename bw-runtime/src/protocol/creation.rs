use super::packing::{pack_angle, unpack_angle};
use crate::mercury::{Bundle, Length};
use crate::stream::{DecodeError, Encode, Reader};
use crate::{Direction, EntityId, Pose};

/// The content of `createEntity` and `createEntityDetailed`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Creation {
    /// The new entity.
    pub id: EntityId,
    /// Its type.
    pub type_id: u16,
    /// Its pose, on its vehicle if it has one.
    pub pose: Pose,
    /// Whether the angles are floats rather than a byte each.
    pub is_detailed: bool,
}

impl Creation {
    /// Reads unwrapped content, and leaves the reader at the tagged properties.
    pub fn decode(reader: &mut Reader<'_>, is_detailed: bool) -> Result<Self, DecodeError> {
        let id = reader.read()?;
        let type_id = reader.read()?;
        let position = reader.read()?;
        let [yaw, pitch, roll] =
            if is_detailed { reader.read()? } else { reader.array()?.map(unpack_angle) };
        let pose = Pose { position, direction: Direction { yaw, pitch, roll } };
        Ok(Self { id, type_id, pose, is_detailed })
    }

    /// The unwrapped content, with its tagged properties, as [`Self::decode`] reads it.
    pub fn to_bytes(&self, properties: &[u8]) -> Vec<u8> {
        let Direction { yaw, pitch, roll } = self.pose.direction;
        let mut bytes = Vec::new();
        (self.id, (self.type_id, self.pose.position)).append_to(&mut bytes).ok();
        if self.is_detailed {
            [yaw, pitch, roll].append_to(&mut bytes).ok();
        } else {
            bytes.extend([yaw, pitch, roll].map(pack_angle));
        }
        bytes.extend_from_slice(properties);
        bytes
    }

    /// Adds the message to a bundle, uncompressed, with its tagged properties.
    pub fn write(&self, bundle: &mut Bundle, properties: &impl Encode) {
        let Direction { yaw, pitch, roll } = self.pose.direction;
        let angles = [yaw, pitch, roll];
        let length = Length::Variable(2);
        let head = (0u8, (self.id, (self.type_id, self.pose.position)));
        if self.is_detailed {
            bundle.message(9, length, &(head, (angles, properties)));
        } else {
            bundle.message(8, length, &(head, (angles.map(pack_angle), properties)));
        }
    }
}
