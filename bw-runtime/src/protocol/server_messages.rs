use std::net::SocketAddrV4;

use bstr::BStr;

use super::table::messages;
use super::{MethodIds, PROPERTY_IDS, PackedMove};
use crate::mercury::{Length, REPLY};
use crate::stream::Rest;
use crate::{EntityId, Pose, SpaceId, Vector3};

messages! {
    /// A message to a client, other than a [`PackedMove`], a method or a whole property.
    ServerMessage<'a> {
        /// The session key, if the server is set to repeat it.
        0 "authenticate" Authenticate { key: u32 }
        /// The bandwidth that the server allows itself.
        1 "bandwidthNotification" Bandwidth { bits_per_second: u32 }
        /// The server's tick rate.
        2 "updateFrequencyNotification" Frequency { ticks_per_second: u8 }
        /// The whole tick number.
        3 "setGameTime" GameTime { tick: u32 }
        /// Every entity goes, or all but the player's base.
        4 "resetEntities" ResetEntities { keep_player: bool }
        /// The player, with its base properties in declaration order.
        5 "createBasePlayer" CreateBasePlayer { id: EntityId, type_id: u16, properties: Rest<'a> }
        /// The player's place in a space, with its cell properties in declaration order.
        6 "createCellPlayer" CreateCellPlayer {
            space: SpaceId, vehicle: EntityId, position: Vector3, scale: f32,
            roll: f32, pitch: f32, yaw: f32, properties: Rest<'a>
        }
        /// Adds an entry to a space's data or, with key 0xFFFF, deletes it.
        7 "spaceData" SpaceData { space: SpaceId, entry: u64, key: u16, value: Rest<'a> }
        /// A wrapped [`Creation`](super::Creation) with packed angles.
        8 "createEntity" CreateEntity { wrapped: Rest<'a> }
        /// A wrapped [`Creation`](super::Creation) with exact angles.
        9 "createEntityDetailed" CreateEntityDetailed { wrapped: Rest<'a> }
        /// An entity has come into range. The client is to ask for it.
        10 "enterAoI" Enter { id: EntityId, alias: u8 }
        /// A passenger has come into range. The client is to ask for it.
        11 "enterAoIOnVehicle" EnterOnVehicle { id: EntityId, vehicle: EntityId, alias: u8 }
        /// An entity has gone out of range, with a cache stamp for each detail level.
        12 "leaveAoI" Leave { id: EntityId, stamps: Rest<'a> }
        /// The low byte of the tick number.
        13 "tickSync" TickSync { tick: u8 }
        /// Packed positions are relative to this move of the client's own.
        14 "relativePositionReference" ReferenceToMove { number: u8 }
        /// Packed positions are relative to this point.
        15 "relativePosition" Reference { position: Vector3 }
        /// The frame of a passenger's next moves.
        16 "setVehicle" SetVehicle { id: EntityId, vehicle: EntityId }
        /// Selects an entity by its alias.
        17 "selectAliasedEntity" SelectAlias { alias: u8 }
        /// Selects an entity.
        18 "selectEntity" Select { id: EntityId }
        /// Selects the player.
        19 "selectPlayerEntity" SelectPlayer {}
        /// Overrules the client's own moves.
        20 "forcedPosition" ForcedPosition {
            id: EntityId, space: SpaceId, vehicle: EntityId, pose: Pose
        }
        /// An exact volatile move, which also selects.
        21 "avatarUpdateNoAliasDetailed" Detailed { id: EntityId, pose: Pose }
        /// An exact volatile move of the entity with this alias, which also selects it.
        22 "avatarUpdateAliasDetailed" DetailedAlias { alias: u8, pose: Pose }
        /// An exact volatile move of the player, which also selects it.
        23 "avatarUpdatePlayerDetailed" DetailedPlayer { pose: Pose }
        /// Gives or takes control of an entity's movement.
        48 "controlEntity" Control { id: EntityId, is_on: bool }
        /// Bytes for a voice chat.
        49 "voiceData" Voice { data: Rest<'a> }
        /// The player is rolled back to a backup: base properties, then cell properties.
        50 "restoreClient" Restore {
            id: EntityId, space: SpaceId, vehicle: EntityId, pose: Pose, properties: Rest<'a>
        }
        /// The session goes on at another address.
        51 "switchBaseApp" SwitchBaseApp { address: SocketAddrV4, resets: bool }
        /// Opens a download.
        52 "resourceHeader" DownloadHeader { id: u16, description: &'a BStr }
        /// A piece of a download.
        53 "resourceFragment" DownloadFragment { id: u16, counter: u8, is_last: bool, data: Rest<'a> }
        /// The server has ended the session. A stock server's reason is always 0, and ours gives 1
        /// when it drops a client for a fault.
        54 "loggedOff" LoggedOff { reason: u8 }
        /// Teleports the selected entity.
        55 "detailedPosition" Teleport { pose: Pose }
        /// Replaces a part of a property of the selected entity.
        56 "nestedEntityProperty" Nested { change: Rest<'a> }
        /// Replaces a run of elements in a property of the selected entity.
        57 "sliceEntityProperty" Slice { change: Rest<'a> }
        /// Tagged properties of the selected entity.
        58 "updateEntity" UpdateEntity { properties: Rest<'a> }
    }
}

impl ServerMessage<'_> {
    /// The length of message `id`, unless it depends on the selected entity's type.
    #[inline]
    pub fn length(id: u8) -> Option<Length> {
        const LENGTHS: [Option<Length>; MethodIds::FIRST_CLIENT as usize] = {
            let mut lengths = [None; _];
            let mut id = 0;
            while id < lengths.len() {
                lengths[id] = match PackedMove::size(id as u8) {
                    Some(size) => Some(Length::Fixed(size)),
                    None => ServerMessage::length_in_table(id as u8),
                };
                id += 1;
            }
            lengths
        };
        *LENGTHS.get(usize::from(id))?
    }

    /// The length of message `id`, if it is fixed.
    #[inline]
    pub(crate) fn size(id: u8) -> Option<u32> {
        match Self::length(id)? {
            Length::Fixed(size) => Some(size),
            Length::Variable(_) => None,
        }
    }

    /// Whether message `id` creates an entity, or the player's cell.
    pub(crate) fn is_creation(id: u8) -> bool {
        matches!(id, 5 | 6 | 8 | 9)
    }

    /// BigWorld's name for any message to a client. All packed moves share one.
    pub fn name(id: u8) -> &'static str {
        Self::name_in_table(id).unwrap_or(match id {
            REPLY => "reply",
            _ if PROPERTY_IDS.contains(&id) => "entityProperty",
            MethodIds::FIRST_CLIENT.. => "entityMethod",
            _ => "avatarUpdate",
        })
    }
}
