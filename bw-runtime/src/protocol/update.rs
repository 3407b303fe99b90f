use std::borrow::Cow;
use std::net::SocketAddrV4;

use bstr::BStr;

use crate::{Direction, EntityId, Pose, SpaceId, Vector3};

/// The height that stands for "wherever the ground is".
pub const ON_GROUND: f32 = -13000.0;

/// Where the server says that an entity is. Parts that are `None` are as before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Move {
    /// The entity.
    pub id: EntityId,
    /// The vehicle in whose frame the pose is given.
    pub vehicle: EntityId,
    /// The position. Its y may be [`ON_GROUND`].
    pub position: Option<Vector3>,
    /// How far each coordinate may be from the truth.
    pub error: Vector3,
    /// Yaw, pitch and roll.
    pub angles: [Option<f32>; 3],
    /// Whether it is one of a stream of moves, to be smoothed, and not a teleport.
    pub is_volatile: bool,
}

impl Move {
    /// The pose that it leads to, with what it leaves out taken from `before`.
    #[inline(always)]
    pub(crate) fn applied_to(&self, before: Pose) -> Pose {
        let [yaw, pitch, roll] = self.angles;
        let direction = Direction {
            yaw: yaw.unwrap_or(before.direction.yaw),
            pitch: pitch.unwrap_or(before.direction.pitch),
            roll: roll.unwrap_or(before.direction.roll),
        };
        Pose { position: self.position.unwrap_or(before.position), direction }
    }

    /// A move with every part, and no error.
    #[inline]
    pub fn exact(id: EntityId, vehicle: EntityId, pose: Pose, is_volatile: bool) -> Self {
        let Pose { position, direction } = pose;
        let angles = [direction.yaw, direction.pitch, direction.roll].map(Some);
        Self { id, vehicle, position: Some(position), error: Vector3::ZERO, angles, is_volatile }
    }
}

/// One thing that a server or a recording says, with no alias, selection or packing left in it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text covers its fields")]
pub enum Update<'a> {
    /// The server's tick rate.
    Frequency { ticks_per_second: u8 },
    /// The whole tick number.
    GameTime { tick: u32 },
    /// The low byte of the tick number.
    Tick { tick: u8 },
    /// The bandwidth that the server allows itself.
    Bandwidth { bits_per_second: u32 },
    /// Every entity goes, or all but the player's base.
    Reset { keep_player: bool },
    /// The player, with its base properties in declaration order.
    CreateBasePlayer { id: EntityId, type_id: u16, properties: &'a [u8] },
    /// The player's place in a space, with its cell properties in declaration order.
    CreateCellPlayer { space: SpaceId, vehicle: EntityId, pose: Pose, properties: &'a [u8] },
    /// The player is rolled back to a backup: base properties, then cell properties.
    Restore { id: EntityId, space: SpaceId, vehicle: EntityId, pose: Pose, properties: &'a [u8] },
    /// An entity has come into range, and is to be asked for.
    Enter { id: EntityId },
    /// An entity, with tagged properties.
    Create { id: EntityId, type_id: u16, vehicle: EntityId, pose: Pose, properties: Cow<'a, [u8]> },
    /// An entity has gone out of range, with its cache stamps.
    Leave { id: EntityId, stamps: &'a [u8] },
    /// An entity has moved.
    Move(Move),
    /// The server overrules the client's own moves.
    ForcedPosition { id: EntityId, space: SpaceId, vehicle: EntityId, pose: Pose },
    /// The client gains or loses control of an entity's movement.
    Control { id: EntityId, is_on: bool },
    /// A client method, by its exposed index.
    Method { id: EntityId, index: usize, args: &'a [u8] },
    /// A whole property, by its client index.
    Property { id: EntityId, index: usize, value: &'a [u8] },
    /// A change that starts with a path.
    Nested { id: EntityId, is_slice: bool, change: &'a [u8] },
    /// Tagged properties.
    Properties { id: EntityId, properties: &'a [u8] },
    /// Adds an entry to a space's data or, with key 0xFFFF, deletes it.
    SpaceData { space: SpaceId, entry: u64, key: u16, value: &'a [u8] },
    /// Opens a download.
    DownloadHeader { id: u16, description: &'a BStr },
    /// A piece of a download.
    DownloadFragment { id: u16, is_last: bool, data: &'a [u8] },
    /// Bytes for a voice chat.
    Voice { data: &'a [u8] },
    /// The session goes on at another address.
    SwitchBaseApp { address: SocketAddrV4, resets: bool },
    /// The server has ended the session.
    LoggedOff,
}
