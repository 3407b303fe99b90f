//! What the server says about a space as a whole.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use bstr::BStr;

use super::World;
use crate::protocol::ProtocolError;
use crate::schema::Schema;
use crate::stream::Reader;
use crate::{Event, Handler, SpaceId};

const DELETE: u16 = 0xFFFF;
/// What an entry counts for, besides its bytes, so that empty ones are limited too.
const ENTRY_WEIGHT: usize = 64;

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
}

impl<S: Schema> World<S> {
    pub(super) fn change_space_data(
        &mut self,
        space: SpaceId,
        id: u64,
        key: u16,
        bytes: &[u8],
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        if key == DELETE {
            if space == self.space
                && let Some(entry) = &self.space_data.0.remove(&id)
            {
                self.announce(handler, Event::SpaceData { space, entry, is_added: false });
            }
            return Ok(());
        }
        if space != self.space {
            return Err(ProtocolError::Unexpected("data of a space that the player is not in"));
        }
        self.charge(ENTRY_WEIGHT + bytes.len())?;
        if let Entry::Vacant(vacant) = self.space_data.0.entry(id) {
            vacant.insert(SpaceEntry { id, key, bytes: bytes.to_vec() });
            let entry = &self.space_data.0[&id];
            self.announce(handler, Event::SpaceData { space, entry, is_added: true });
        }
        Ok(())
    }
}
