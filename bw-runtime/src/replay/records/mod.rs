//! What a tick of a replay holds. [`Record`] belongs to no file format, and [`RecordDecoder`] reads
//! BigWorld's.

mod decoder;
mod encoder;

pub(super) use self::decoder::{RecordDecoder, decompress_tick};
pub use self::encoder::RecordEncoder;
use crate::protocol::Update;
use crate::{EntityId, SpaceId};

// The first byte of each kind of record.
const CREATE: u8 = 0;
const MOVE: u8 = 1;
const MOVE_ON_GROUND: u8 = 2;
const METHOD: u8 = 3;
const PROPERTY: u8 = 4;
const DELETE: u8 = 5;
const PLAYER_STATE: u8 = 6;
const AOI_CHANGE: u8 = 7;
const SPACE_DATA: u8 = 8;
const FINISH: u8 = 9;

/// The id that a replay's space gets, since a recording does not name it.
pub(super) const SPACE: SpaceId = SpaceId(1);

/// One thing that happened in a tick.
pub(super) enum Record<'a> {
    /// Something that a server could also have told a client.
    Update(Update<'a>),
    /// An entity gained a client, and has these little-endian ids in its area of interest.
    ClientGained { player: EntityId, aoi: &'a [[u8; 4]] },
    /// An entity lost its client.
    ClientLost { player: EntityId },
    /// An entity entered or left a player's area of interest.
    AoiChange { player: EntityId, entity: EntityId, has_entered: bool },
    /// The server stopped recording.
    Finish,
}
