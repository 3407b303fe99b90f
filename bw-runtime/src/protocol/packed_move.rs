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
        Reader::whole(body, |reader| Ok(Some(Self::of(id, reader.take(size as usize)?))))
    }

    /// Reads a move whose id and body are known to be right.
    #[inline(always)]
    pub(super) fn of(id: u8, body: &[u8]) -> Self {
        let variant = id - FIRST_ID;
        let (who, rest) = match (variant, body) {
            (12.., &[alias, ref rest @ ..]) => (Who::Alias(alias), rest),
            (_, &[a, b, c, d, ref rest @ ..]) => {
                (Who::Id(EntityId(i32::from_le_bytes([a, b, c, d]))), rest)
            }
            _ => unreachable!("the body has its size"),
        };
        let (place, rest) = match (variant / 4, rest) {
            (0 | 3, &[a, b, c, low, high, ref rest @ ..]) => {
                (PackedPosition::Full([a, b, c], u16::from_le_bytes([low, high])), rest)
            }
            (1 | 4, &[a, b, c, ref rest @ ..]) => (PackedPosition::OnGround([a, b, c]), rest),
            _ => (PackedPosition::Unchanged, rest),
        };
        let angles = match *rest {
            [yaw] => PackedDirection::Yaw(yaw),
            [yaw, pitch] => PackedDirection::YawPitch([yaw, pitch]),
            [yaw, pitch, roll] => PackedDirection::YawPitchRoll([yaw, pitch, roll]),
            _ => PackedDirection::Unchanged,
        };
        Self { who, place, angles }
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
        // It is put together from its end, in registers. Bytes that had been written to memory one
        // by one would stall the processor when they were copied.
        let mut word = 0u128;
        let mut length = 0;
        let mut put = |part: &[u8]| {
            for &byte in part.iter().rev() {
                word = word << 8 | u128::from(byte);
            }
            length += part.len();
        };
        match self.angles {
            PackedDirection::YawPitchRoll(angles) => put(&angles),
            PackedDirection::YawPitch(angles) => put(&angles),
            PackedDirection::Yaw(yaw) => put(&[yaw]),
            PackedDirection::Unchanged => {}
        }
        match self.place {
            PackedPosition::Full(xz, y) => {
                put(&y.to_le_bytes());
                put(&xz);
            }
            PackedPosition::OnGround(xz) => put(&xz),
            PackedPosition::Unchanged => {}
        }
        match self.who {
            Who::Id(id) => put(&id.0.to_le_bytes()),
            Who::Alias(alias) => put(&[alias]),
        }
        put(&[self.id()]);
        bundle.short_message(word.to_le_bytes(), length);
    }
}
