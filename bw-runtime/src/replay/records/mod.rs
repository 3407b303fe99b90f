//! What a tick of a replay holds. [`Record`] belongs to no file format, and [`RecordDecoder`] reads
//! BigWorld's.

mod decoder;

pub(super) use self::decoder::{RecordDecoder, decompress_tick};
use crate::protocol::Update;
use crate::{EntityId, SpaceId};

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
