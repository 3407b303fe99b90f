//! The 24 packed `avatarUpdate` messages, whose id says which parts they have.

use crate::EntityId;
use crate::mercury::{Bundle, Length};
use crate::stream::{DecodeError, Encode, Reader, Writer};

const FIRST_ID: u8 = 24;

/// How a packed move names its entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Who {
    /// In full.
    Id(EntityId),
    /// By the alias that it got on entering.
    Alias(u8),
}

/// The position in a packed move, in the forms of [`packing`](super::packing).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// x and z, then y.
    Full([u8; 3], u16),
    /// x and z. The height is the ground's.
    OnGround([u8; 3]),
    /// It is as before.
    Unchanged,
}

/// The angles in a packed move. Those left out are as before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Angles {
    /// As [`pack_angles`](super::packing::pack_angles) makes them.
    YawPitchRoll([u8; 3]),
    /// Each as [`pack_angle`](super::packing::pack_angle) makes it.
    YawPitch([u8; 2]),
    /// Likewise.
    Yaw(u8),
    /// No angle.
    Unchanged,
}

/// A volatile move, which also selects its entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PackedMove {
    /// The entity.
    pub who: Who,
    /// Its offset from the reference position, or its position on its vehicle.
    pub place: Place,
    /// Its direction.
    pub angles: Angles,
}

impl PackedMove {
    /// The size of the body of message `id`, if that is a packed move.
    #[inline]
    pub const fn size(id: u8) -> Option<u32> {
        let variant = id.wrapping_sub(FIRST_ID) as usize;
        if variant >= 24 {
            return None;
        }
        Some([4, 1][variant / 12] + [5, 3, 0][variant / 4 % 3] + 3 - variant as u32 % 4)
    }

    /// Reads the body of message `id`, if that is a packed move.
    #[inline]
    pub fn decode(id: u8, body: &[u8]) -> Result<Option<Self>, DecodeError> {
        let variant @ ..24 = id.wrapping_sub(FIRST_ID) else { return Ok(None) };
        Reader::whole(body, |reader| {
            let who =
                if variant < 12 { Who::Id(reader.read()?) } else { Who::Alias(reader.read()?) };
            let place = match variant / 4 % 3 {
                0 => Place::Full(*reader.array()?, reader.read()?),
                1 => Place::OnGround(*reader.array()?),
                _ => Place::Unchanged,
            };
            let angles = match variant % 4 {
                0 => Angles::YawPitchRoll(*reader.array()?),
                1 => Angles::YawPitch(*reader.array()?),
                2 => Angles::Yaw(reader.read()?),
                _ => Angles::Unchanged,
            };
            Ok(Some(Self { who, place, angles }))
        })
    }

    /// Its message id.
    #[inline]
    pub fn id(&self) -> u8 {
        let who = match self.who {
            Who::Id(_) => 0,
            Who::Alias(_) => 12,
        };
        let place = match self.place {
            Place::Full(..) => 0,
            Place::OnGround(_) => 4,
            Place::Unchanged => 8,
        };
        let angles = match self.angles {
            Angles::YawPitchRoll(_) => 0,
            Angles::YawPitch(_) => 1,
            Angles::Yaw(_) => 2,
            Angles::Unchanged => 3,
        };
        FIRST_ID + who + place + angles
    }

    /// Adds the move to a bundle.
    #[inline]
    pub fn write(&self, bundle: &mut Bundle) {
        bundle.message(self.id(), Length::Fixed(self.encoded_len() as u32), self);
    }
}

impl Encode for PackedMove {
    #[inline]
    fn encoded_len(&self) -> usize {
        Self::size(self.id()).unwrap_or_default() as usize
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>) {
        match self.who {
            Who::Id(id) => id.encode(writer),
            Who::Alias(alias) => alias.encode(writer),
        }
        match self.place {
            Place::Full(xz, y) => (xz, y).encode(writer),
            Place::OnGround(xz) => writer.put(&xz),
            Place::Unchanged => {}
        }
        match self.angles {
            Angles::YawPitchRoll(angles) => writer.put(&angles),
            Angles::YawPitch(angles) => writer.put(&angles),
            Angles::Yaw(yaw) => yaw.encode(writer),
            Angles::Unchanged => {}
        }
    }
}
