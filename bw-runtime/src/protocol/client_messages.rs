use std::fmt;

use super::packing::{pack_angles, unpack_angles};
use super::table::messages;
use super::{MethodIds, Slot};
use crate::mercury::{Bundle, Length, REPLY};
use crate::stream::{Decode, DecodeError, Encode, Reader, Rest, Writer};
use crate::{Constants, EntityId, Pose, SpaceId, Vector3};

messages! {
    /// A message to a BaseApp, other than a [`ServerCall`].
    ClientMessage<'a> {
        /// Presents the login key. It is a request, sent outside the channel.
        0 "baseAppLogin" BaseAppLogin { key: u32, attempt: u8 }
        /// The session key, which opens every bundle.
        1 "authenticate" Authenticate { key: u32 }
        /// The player's move, numbered so that the server can refer to it.
        2 "avatarUpdateImplicit" Move { pose: PackedPose, number: u8 }
        /// The player's move, when its vehicle or its on-ground flag has changed.
        3 "avatarUpdateExplicit" MoveExplicit {
            vehicle: EntityId, pose: PackedPose, on_ground: bool, number: u8
        }
        /// The move of another entity that the client controls.
        4 "avatarUpdateWardImplicit" WardMove { id: EntityId, pose: PackedPose }
        /// The move of another entity that the client controls, when its vehicle has changed.
        5 "avatarUpdateWardExplicit" WardMoveExplicit {
            id: EntityId, space: SpaceId, vehicle: EntityId, pose: PackedPose, on_ground: bool
        }
        /// Acknowledges a forced position of the player.
        6 "ackPhysicsCorrection" AckCorrection {}
        /// Acknowledges a forced position of another entity.
        7 "ackWardPhysicsCorrection" AckWardCorrection { id: EntityId }
        /// Asks for an entity that has entered, with the cache stamps of what the client has.
        8 "requestEntityUpdate" RequestEntity { id: EntityId, stamps: Rest<'a> }
        /// The client is ready for entities, after a login or a reset.
        9 "enableEntities" EnableEntities {}
        /// Acknowledges a restore.
        10 "restoreClientAck" AckRestore { unused: i32 }
        /// Ends the session.
        11 "disconnectClient" Disconnect { reason: u8 }
    }
}

impl ClientMessage<'_> {
    /// The length of any message to a BaseApp.
    #[inline]
    pub fn length(id: u8) -> Length {
        Self::length_in_table(id).unwrap_or(Length::Variable(2))
    }

    /// BigWorld's name for any message to a BaseApp.
    pub fn name(id: u8) -> &'static str {
        Self::name_in_table(id).unwrap_or(match id {
            REPLY => "reply",
            MethodIds::FIRST_BASE.. => "baseEntityMethod",
            _ => "cellEntityMethod",
        })
    }
}

/// A pose as a client sends it: the position exact, and a byte for each angle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PackedPose {
    position: Vector3,
    angles: [u8; 3],
}

impl From<Pose> for PackedPose {
    #[inline]
    fn from(pose: Pose) -> Self {
        Self { position: pose.position, angles: pack_angles(pose.direction) }
    }
}

impl From<PackedPose> for Pose {
    #[inline]
    fn from(packed: PackedPose) -> Self {
        Self { position: packed.position, direction: unpack_angles(packed.angles) }
    }
}

impl Encode for PackedPose {
    const SIZE: Option<usize> = Some(15);

    #[inline]
    fn encoded_len(&self) -> usize {
        15
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>) {
        (self.position, self.angles).encode(writer);
    }
}

impl Decode<'_> for PackedPose {
    #[inline]
    fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        Ok(Self { position: reader.read()?, angles: reader.read()? })
    }
}

/// The half of an entity on the server that a method runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    /// The half that holds the connection. Only the player's can be called.
    Base,
    /// The half that has a position.
    Cell,
}

impl Side {
    /// The message ids of this side's exposed methods.
    #[inline]
    pub fn ids(self, constants: &Constants) -> MethodIds {
        match self {
            Self::Base => MethodIds::base(constants),
            Self::Cell => MethodIds::cell(constants),
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Base => "base",
            Self::Cell => "cell",
        })
    }
}

/// A client's call of an exposed method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ServerCall<A> {
    /// Where it runs.
    pub side: Side,
    /// Whose method it is. [`EntityId::NONE`] stands for the player.
    pub target: EntityId,
    /// The method's exposed index.
    pub index: usize,
    /// The arguments.
    pub args: A,
}

impl<'a> ServerCall<Rest<'a>> {
    /// Reads the body of message `id`, if that id is a call's.
    #[inline]
    pub fn decode(
        id: u8,
        body: &'a [u8],
        constants: &Constants,
    ) -> Result<Option<Self>, DecodeError> {
        let side = match id {
            ..MethodIds::FIRST_CELL | REPLY => return Ok(None),
            MethodIds::FIRST_CELL..MethodIds::FIRST_BASE => Side::Cell,
            MethodIds::FIRST_BASE.. => Side::Base,
        };
        Reader::whole(body, |reader| {
            let target = if side == Side::Cell { reader.read()? } else { EntityId::NONE };
            let index = side.ids(constants).read_index(id, reader)?;
            Ok(Some(Self { side, target, index, args: reader.read()? }))
        })
    }
}

impl<A: Encode> ServerCall<A> {
    /// The call's message id and the length of its body.
    #[inline]
    pub fn measure(&self, constants: &Constants) -> (u8, usize) {
        let slot = self.slot(constants);
        let target = if self.side == Side::Cell { 4 } else { 0 };
        (slot.id, target + slot.encoded_len() + self.args.encoded_len())
    }

    /// Adds the call to a bundle.
    #[inline]
    pub fn write(&self, bundle: &mut Bundle, constants: &Constants) {
        let slot = self.slot(constants);
        let length = Length::Variable(2);
        match self.side {
            Side::Base => bundle.message(slot.id, length, &(slot, &self.args)),
            Side::Cell => bundle.message(slot.id, length, &(self.target, (slot, &self.args))),
        }
    }

    #[inline]
    fn slot(&self, constants: &Constants) -> Slot {
        self.side.ids(constants).slot(self.index)
    }
}
