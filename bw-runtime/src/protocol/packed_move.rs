//! The 24 packed `avatarUpdate` messages, whose id says which parts they have.

use crate::EntityId;
use crate::mercury::Bundle;
use crate::stream::{DecodeError, Reader};

const FIRST_ID: u8 = 24;

/// The alias of an entity that has none.
pub const NO_ALIAS: u8 = 255;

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
pub enum PackedPosition {
    /// x and z, then y.
    Full([u8; 3], u16),
    /// x and z. The height is the ground's.
    OnGround([u8; 3]),
    /// It is as before.
    Unchanged,
}

/// The angles in a packed move. Those left out are as before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PackedDirection {
    /// As [`pack_angles`](super::packing::pack_angles) makes them.
    YawPitchRoll([u8; 3]),
    /// Each as [`pack_angle`](super::packing::pack_angle) makes it.
    YawPitch([u8; 2]),
    /// As [`pack_angle`](super::packing::pack_angle) makes it.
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
    pub place: PackedPosition,
    /// Its direction.
    pub angles: PackedDirection,
}

impl PackedMove {
    /// The size of the body of message `id`, if that is a packed move.
    #[inline]
    pub const fn size(id: u8) -> Option<u32> {
        const SIZES: [u8; 24] = {
            let mut sizes = [0; 24];
            let mut at = 0;
            while at < sizes.len() {
                let id_size = [4, 1][at / 12];
                let position_size = [5, 3, 0][at / 4 % 3];
                let angle_count = 3 - at as u8 % 4;
                sizes[at] = id_size + position_size + angle_count;
                at += 1;
            }
            sizes
        };
        let variant = id.wrapping_sub(FIRST_ID) as usize;
        if variant < SIZES.len() { Some(SIZES[variant] as u32) } else { None }
    }

    /// Reads the body of message `id`, if that is a packed move.
    #[inline]
    pub fn decode(id: u8, body: &[u8]) -> Result<Option<Self>, DecodeError> {
        let Some(size) = Self::size(id) else { return Ok(None) };
        let (who, place, angles) =
            Self::split(id, Reader::whole(body, |it| it.take(size as usize))?);
        let angles = match *angles {
            [yaw] => PackedDirection::Yaw(yaw),
            [yaw, pitch] => PackedDirection::YawPitch([yaw, pitch]),
            [yaw, pitch, roll] => PackedDirection::YawPitchRoll([yaw, pitch, roll]),
            _ => PackedDirection::Unchanged,
        };
        Ok(Some(Self { who, place, angles }))
    }

    /// The parts of a move whose id and body are known to be right. The last is its angles.
    #[inline(always)]
    pub(super) fn split(id: u8, body: &[u8]) -> (Who, PackedPosition, &[u8]) {
        let (who, variant, rest) = match (id - FIRST_ID, body) {
            (variant @ 12.., &[alias, ref rest @ ..]) => (Who::Alias(alias), variant - 12, rest),
            (variant, &[a, b, c, d, ref rest @ ..]) => {
                (Who::Id(EntityId(i32::from_le_bytes([a, b, c, d]))), variant, rest)
            }
            _ => unreachable!("the body has its size"),
        };
        match (variant, rest) {
            (..4, &[a, b, c, low, high, ref angles @ ..]) => {
                (who, PackedPosition::Full([a, b, c], u16::from_le_bytes([low, high])), angles)
            }
            (..8, &[a, b, c, ref angles @ ..]) => {
                (who, PackedPosition::OnGround([a, b, c]), angles)
            }
            _ => (who, PackedPosition::Unchanged, rest),
        }
    }

    /// Its message id.
    #[inline]
    pub fn id(&self) -> u8 {
        let who = match self.who {
            Who::Id(_) => 0,
            Who::Alias(_) => 12,
        };
        let place = match self.place {
            PackedPosition::Full(..) => 0,
            PackedPosition::OnGround(_) => 4,
            PackedPosition::Unchanged => 8,
        };
        let angles = match self.angles {
            PackedDirection::YawPitchRoll(_) => 0,
            PackedDirection::YawPitch(_) => 1,
            PackedDirection::Yaw(_) => 2,
            PackedDirection::Unchanged => 3,
        };
        FIRST_ID + who + place + angles
    }

    /// Adds the move to a bundle.
    #[inline(always)]
    pub fn write(&self, bundle: &mut Bundle) {
        // It is put together in registers. Bytes that had been written to memory one by one would
        // stall the processor when they were copied.
        let three = |[a, b, c]: [u8; 3]| u64::from(u32::from_le_bytes([a, b, c, 0]));
        let (angles, angle_count) = match self.angles {
            PackedDirection::YawPitchRoll(angles) => (three(angles), 3),
            PackedDirection::YawPitch(angles) => (u16::from_le_bytes(angles).into(), 2),
            PackedDirection::Yaw(yaw) => (yaw.into(), 1),
            PackedDirection::Unchanged => (0, 0),
        };
        let (pose, position_size) = match self.place {
            PackedPosition::Full(xz, y) => (three(xz) | u64::from(y) << 24 | angles << 40, 5),
            PackedPosition::OnGround(xz) => (three(xz) | angles << 24, 3),
            PackedPosition::Unchanged => (angles, 0),
        };
        let (body, id_size) = match self.who {
            Who::Id(id) => (u128::from(id.0 as u32) | u128::from(pose) << 32, 4),
            Who::Alias(alias) => (u128::from(alias) | u128::from(pose) << 8, 1),
        };
        let message = u128::from(self.id()) | body << 8;
        bundle.short_message(message.to_le_bytes(), 1 + id_size + position_size + angle_count);
    }
}
