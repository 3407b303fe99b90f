//! What the server says about a space as a whole.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use bstr::BStr;

use crate::stream::Reader;

pub(super) const DELETE: u16 = 0xFFFF;
/// What an entry counts for, besides its bytes, so that empty ones are limited too.
pub(super) const ENTRY_WEIGHT: usize = 64;

/// One entry of a space's data. Several may share a key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpaceEntry {
    /// What the server calls this entry.
    pub id: u64,
    /// What kind of entry it is. From 256 up, the game decides.
    pub key: u16,
    /// Its bytes.
    pub bytes: Vec<u8>,
}

/// The meaning of a [`SpaceEntry`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpaceValue<'a> {
    /// How the day passes.
    TimeOfDay {
        /// The time of day at game time 0.
        initial: f32,
        /// Game seconds for each real second.
        rate: f32,
    },
    /// Scenery to load.
    Geometry {
        /// Where to put it: a matrix by rows, with the translation in the last.
        transform: [[f32; 4]; 4],
        /// Its resource path.
        path: &'a BStr,
        /// Whether the server has not loaded it too.
        is_client_only: bool,
    },
    /// The game's own bytes.
    User(&'a [u8]),
    /// A key of the engine's that is unknown, or bytes too short for their key.
    Unknown,
}

impl SpaceEntry {
    /// Reads the bytes as the key says.
    pub fn value(&self) -> SpaceValue<'_> {
        let mut reader = Reader::new(&self.bytes);
        let known = match self.key {
            0 => reader
                .read::<[f32; 2]>()
                .map(|[initial, rate]| SpaceValue::TimeOfDay { initial, rate }),
            1 | 2 => reader.read().map(|transform| SpaceValue::Geometry {
                transform,
                path: reader.rest().into(),
                is_client_only: self.key == 2,
            }),
            256..0x8000 => Ok(SpaceValue::User(&self.bytes)),
            _ => Ok(SpaceValue::Unknown),
        };
        known.unwrap_or(SpaceValue::Unknown)
    }
}

#[derive(Debug, Default)]
pub(super) struct SpaceData(BTreeMap<u64, SpaceEntry>);

impl SpaceData {
    pub(super) fn iter(&self) -> impl Iterator<Item = &SpaceEntry> {
        self.0.values()
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn weight(&self) -> usize {
        self.iter().map(|entry| ENTRY_WEIGHT + entry.bytes.len()).sum()
    }

    /// Returns whether the entry is new. One with the id of another is ignored.
    pub(super) fn add(&mut self, id: u64, key: u16, bytes: &[u8]) -> bool {
        let Entry::Vacant(vacant) = self.0.entry(id) else { return false };
        vacant.insert(SpaceEntry { id, key, bytes: bytes.to_vec() });
        true
    }

    pub(super) fn get(&self, id: u64) -> Option<&SpaceEntry> {
        self.0.get(&id)
    }

    pub(super) fn remove(&mut self, id: u64) -> Option<SpaceEntry> {
        self.0.remove(&id)
    }
}
