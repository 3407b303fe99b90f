//! What happens in a world, the handlers that receive it, and its description as text.

mod description;
mod handler;

use bstr::BStr;

pub use self::description::{EventDescription, EventDetail};
pub use self::handler::{Handler, from_fn};
use crate::login::LogOnError;
use crate::protocol::{Move, ProtocolError};
use crate::schema::Schema;
use crate::world::SpaceEntry;
use crate::{EntityId, LogOffReason, SpaceId};

/// Something that has happened to an entity or to the session.
///
/// An entity's life runs `Created`, `EnterAoi`, `EnterWorld`, `Entered`, and later `LeaveWorld`,
/// `Left`, `LeaveAoi`, `Destroyed`. A passenger can go through the middle part several times.
///
/// [`describe`](Self::describe) gives any event as text, or as names and values.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a, S: Schema> {
    /// The server called a client method.
    Call(S::Call<'a>),
    /// A property changed. The entity holds the new value.
    Changed(S::Change),
    /// The player's properties were set with no event for each, as when the server goes back to a
    /// backup. Any copy that you have made of them is out of date.
    PropertiesReset,
    /// The server reported a move, which is about to go to the entity's filter.
    ServerMove(Move),
    /// The entity's pose was set. With a filter, that is every frame.
    Moved,
    /// The server overruled this client's moves of the entity, which has its new pose.
    Corrected,

    /// The entity exists, with its first properties and no place yet.
    Created,
    /// It is now the player.
    BecomePlayer,
    /// It has a place. This is the moment to [block its entry](crate::AnyEntity::block_entry).
    EnterAoi,
    /// It is in the world, and shows among [`World::entities`](crate::World::entities).
    EnterWorld,
    /// It and the passengers that were waiting for it are in the world.
    Entered,
    /// It is about to leave the world. Its passengers have left.
    LeaveWorld,
    /// It has left the world.
    Left,
    /// It no longer has a place.
    LeaveAoi,
    /// It is no longer the player.
    BecomeNonPlayer,
    /// It is about to be forgotten.
    Destroyed,
    /// This client gained or lost control of its movement.
    ChangeControl {
        /// Whether this client now moves it.
        is_controlled: bool,
        /// Whether it is neither the player nor yet in the world.
        is_initialising: bool,
    },
    /// The server began or ceased to stream its moves.
    ChangeVolatile(bool),
    /// It is in another space.
    ChangeSpace,

    /// The login succeeded.
    LoggedOn {
        /// The server's greeting, usually empty.
        message: &'a BStr,
    },
    /// The login failed.
    LogOnFailed(&'a LogOnError),
    /// The session ended. Its entities stay until the next login or
    /// [`World::clear`](crate::World::clear).
    LoggedOff(&'a LogOffReason),
    /// The server took every entity away, or all but the player's base.
    EntitiesReset,
    /// An entry of a space's data was added or deleted.
    SpaceData {
        /// The space.
        space: SpaceId,
        /// The entry.
        entry: &'a SpaceEntry,
        /// Whether it was added.
        is_added: bool,
    },
    /// A download is complete.
    Download {
        /// The id that the server's script gave it.
        id: u16,
        /// The description that came with it.
        description: &'a BStr,
        /// All of its bytes.
        data: &'a [u8],
    },
    /// Bytes for a voice chat.
    Voice(&'a [u8]),
    /// A message could not be applied, and the session goes on. It changed nothing, unless it set
    /// several properties: those before the faulty one stay set.
    Skipped(&'a ProtocolError),
    /// A packet of a game's replay whose type is not understood, such as the camera's.
    RawPacket {
        /// Its type, whose meaning depends on the game and its version.
        kind: u32,
        /// Its content.
        body: &'a [u8],
    },
    /// Something that only a replay reports.
    Replay(ReplayEvent),
}

/// What a replay reports beyond what a server would.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplayEvent {
    /// A tick has been played.
    Tick {
        /// Its place in the file, from 0.
        index: u32,
        /// Whether it was played on the way to another.
        is_seeking: bool,
    },
    /// The entity gained or lost a client.
    Player {
        /// Whether it has one now.
        has_client: bool,
    },
    /// Another entity entered or left this player's area of interest.
    Sight {
        /// The other entity, which may not have been created yet.
        entity: EntityId,
        /// Whether it entered.
        is_seen: bool,
    },
    /// There are no more ticks.
    Finished,
}
