//! Where the player was at each of its last 256 moves. A server may name any of them by its number,
//! as the origin of packed positions.

use std::collections::BTreeMap;

use super::packing::reference_for;
use crate::Vector3;

/// Origins are in whole metres, so nearly all fit in sixteen bits.
#[derive(Debug)]
pub(super) struct SentPositions {
    near: Box<[[i16; 3]; 256]>,
    /// Those that do not.
    far: BTreeMap<u8, Vector3>,
}

impl Default for SentPositions {
    fn default() -> Self {
        Self { near: Box::new([[0; 3]; 256]), far: BTreeMap::new() }
    }
}

impl SentPositions {
    pub(super) fn note(&mut self, number: u8, position: Vector3) {
        let reference = reference_for(position);
        let near = reference.to_array().map(|axis| axis as i16);
        if Vector3::from(near.map(f32::from)) == reference {
            self.near[usize::from(number)] = near;
            self.far.remove(&number);
        } else {
            self.far.insert(number, reference);
        }
    }

    pub(super) fn reference(&self, number: u8) -> Vector3 {
        let near = self.near[usize::from(number)].map(f32::from);
        self.far.get(&number).copied().unwrap_or(near.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_gives_its_latest_position_rounded_however_far_out_that_is() {
        let mut sent = SentPositions::default();
        for (x, rounded) in [(-2.6, -3.0), (32_767.5, 32_768.0), (-1e9, -1e9), (32_767.4, 32_767.0)]
        {
            sent.note(9, Vector3::new(x, 0.5, 7.0));
            assert_eq!(sent.reference(9), Vector3::new(rounded, 1.0, 7.0));
        }
        assert_eq!(sent.reference(10), Vector3::ZERO);
    }
}
