//! The quick way to write many packed moves.

use super::{PackedDirection, PackedMove, PackedPosition, Who};
use crate::mercury::Bundle;

/// The id, an entity's id, a full position and three angles.
const LONGEST_MOVE: usize = 13;

/// Gathers unreliable moves, to add them to a bundle together. Their bytes are those that
/// [`PackedMove::write`] gives.
#[derive(Debug)]
pub struct MoveRun<'a> {
    buffer: &'a mut [u8],
    length: usize,
    /// A move is taken while the length is less.
    room: usize,
}

impl<'a> MoveRun<'a> {
    /// It has no room until it is [opened](Self::open).
    #[inline]
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, length: 0, room: 0 }
    }

    /// Takes moves for as long as they fit the bundle's present packet, and the bundle is shorter
    /// than `limit`. Nothing else may be added to the bundle until the run is [closed](Self::close).
    #[inline]
    pub fn open(&mut self, bundle: &Bundle, limit: usize) {
        let in_packet = bundle.room_in_packet().saturating_sub(LONGEST_MOVE);
        self.room = in_packet.min(limit.saturating_sub(bundle.len()));
    }

    /// Adds a move with the first `angle_count` of `angles`, and returns whether there was room.
    /// Without `y` it is on the ground.
    #[inline(always)]
    pub fn push(
        &mut self,
        who: Who,
        xz: [u8; 3],
        y: Option<u16>,
        angles: [u8; 3],
        angle_count: u8,
    ) -> bool {
        let rest = self.buffer.get_mut(self.length..).filter(|_| self.length < self.room);
        let Some(message) = rest.and_then(<[u8]>::first_chunk_mut::<LONGEST_MOVE>) else {
            return false;
        };
        let place = y.map_or(PackedPosition::OnGround(xz), |y| PackedPosition::Full(xz, y));
        message[0] =
            PackedMove { who, place, angles: PackedDirection::Unchanged }.id() - angle_count;
        let mut length = 1;
        let mut put = |part: &[u8]| {
            message[length..length + part.len()].copy_from_slice(part);
            length += part.len();
        };
        match who {
            Who::Id(id) => put(&id.0.to_le_bytes()),
            Who::Alias(alias) => put(&[alias]),
        }
        put(&xz);
        if let Some(y) = y {
            put(&y.to_le_bytes());
        }
        put(&angles);
        self.length += length - angles.len() + usize::from(angle_count);
        true
    }

    /// Adds the moves to the bundle.
    #[inline]
    pub fn close(&mut self, bundle: &mut Bundle) {
        if self.length > 0 {
            bundle.append_unreliable(&self.buffer[..self.length]);
        }
        (self.length, self.room) = (0, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::EntityId;

    #[test]
    fn it_writes_what_single_moves_do_and_stops_at_its_limit() {
        let (xz, angles) = ([1, 2, 3], [4, 5, 6]);
        let directions = [
            PackedDirection::Unchanged,
            PackedDirection::Yaw(4),
            PackedDirection::YawPitch([4, 5]),
            PackedDirection::YawPitchRoll(angles),
        ];
        let places = [
            (Some(0x0807), PackedPosition::Full(xz, 0x0807)),
            (None, PackedPosition::OnGround(xz)),
        ];
        let [mut singly, mut together] = [(); 2].map(|()| Bundle::default());
        let mut buffer = [0; 200];
        let mut run = MoveRun::new(&mut buffer);
        run.open(&together, 144);
        for who in [Who::Alias(9), Who::Id(EntityId(70_000))] {
            for (y, place) in places {
                for (direction, count) in directions.into_iter().zip(0..) {
                    PackedMove { who, place, angles: direction }.write(&mut singly);
                    assert!(run.push(who, xz, y, angles, count));
                }
            }
        }
        assert!(!run.push(Who::Alias(9), xz, None, angles, 0));
        run.close(&mut together);
        assert_eq!(together.as_bytes(), singly.as_bytes());
    }
}
