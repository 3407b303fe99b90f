//! A recorded packet, and the update that it stands for.

use super::layout::Layout;
use crate::protocol::{Move, Update};
use crate::stream::{DecodeError, Reader};
use crate::{Direction, EntityId, Pose, SpaceId, Vector3};

/// The types that are the same in all games.
const BASE_PLAYER: u32 = 0x00;
const CELL_PLAYER: u32 = 0x01;
const LEAVE: u32 = 0x04;
const CREATE: u32 = 0x05;
const PROPERTY: u32 = 0x07;
const METHOD: u32 = 0x08;
const MOVE: u32 = 0x0A;

const HEADER_LENGTH: usize = 12;

/// One packet of a game's replay, as it lies in the file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Packet<'a> {
    /// Its type, whose meaning depends on the game and its version.
    pub kind: u32,
    /// Seconds since the recording began. In Tanks and Warplanes, a packet can have an earlier time
    /// than the one before it.
    pub time: f32,
    /// Its content.
    pub body: &'a [u8],
}

impl<'a> Packet<'a> {
    #[inline]
    pub(super) fn read(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        let length = reader.read::<u32>()? as usize;
        Ok(Self { kind: reader.read()?, time: reader.read()?, body: reader.take(length)? })
    }

    /// Its length in the stream.
    pub(super) fn length(&self) -> usize {
        HEADER_LENGTH + self.body.len()
    }

    /// The update that it stands for, if its type is known. `first_type_id` is the schema's.
    #[inline(always)]
    pub(super) fn decode(
        &self,
        layout: &Layout,
        first_type_id: u16,
    ) -> Result<Option<Update<'a>>, DecodeError> {
        let type_id = |reader: &mut Reader<'a>| -> Result<u16, DecodeError> {
            let recorded: u16 = reader.read()?;
            reader.take(if layout.has_long_creations { 4 } else { 0 })?;
            Ok(recorded.wrapping_sub(layout.first_type_id).wrapping_add(first_type_id))
        };
        let mut reader = Reader::new(self.body);
        let r = &mut reader;
        let update = match self.kind {
            BASE_PLAYER => Update::CreateBasePlayer {
                id: r.read()?,
                type_id: type_id(r)?,
                properties: sized(r)?,
            },
            CELL_PLAYER => {
                let _player: EntityId = r.read()?;
                let space = r.read()?;
                r.take(if layout.has_long_creations { 2 } else { 0 })?;
                Update::CreateCellPlayer {
                    space,
                    vehicle: r.read()?,
                    pose: pose(r)?,
                    properties: sized(r)?,
                }
            }
            LEAVE => Update::Leave { id: r.read()?, stamps: &[] },
            CREATE => {
                let id = r.read()?;
                let type_id = type_id(r)?;
                let _space: SpaceId = r.read()?;
                Update::Create {
                    id,
                    type_id,
                    vehicle: r.read()?,
                    pose: pose(r)?,
                    properties: sized(r)?.into(),
                }
            }
            PROPERTY => Update::Property { id: r.read()?, index: index(r)?, value: sized(r)? },
            METHOD => Update::Method { id: r.read()?, index: index(r)?, args: sized(r)? },
            MOVE => Update::Move(read_move(r, layout)?),
            kind if kind == layout.nested_change => {
                Update::Nested { id: r.read()?, is_slice: r.read::<u8>()? != 0, change: sized(r)? }
            }
            kind if Some(kind) == layout.properties => {
                Update::Properties { id: r.read()?, properties: sized(r)? }
            }
            kind if Some(kind) == layout.own_move => {
                Update::Move(Move::exact(r.read()?, r.read()?, pose(r)?, true))
            }
            kind if Some(kind) == layout.results => {
                sized(r)?;
                r.finish()?;
                return Ok(None);
            }
            _ => return Ok(None),
        };
        reader.finish()?;
        Ok(Some(update))
    }
}

/// Reads a four-byte length and that many bytes.
#[inline]
pub(super) fn sized<'a>(reader: &mut Reader<'a>) -> Result<&'a [u8], DecodeError> {
    let length = reader.read::<u32>()? as usize;
    reader.take(length)
}

#[inline]
fn index(reader: &mut Reader<'_>) -> Result<usize, DecodeError> {
    Ok(reader.read::<u32>()? as usize)
}

#[inline]
fn direction(reader: &mut Reader<'_>) -> Result<Direction, DecodeError> {
    let [yaw, pitch, roll] = reader.read()?;
    Ok(Direction { yaw, pitch, roll })
}

#[inline]
fn pose(reader: &mut Reader<'_>) -> Result<Pose, DecodeError> {
    Ok(Pose { position: reader.read()?, direction: direction(reader)? })
}

#[inline]
fn read_move(reader: &mut Reader<'_>, layout: &Layout) -> Result<Move, DecodeError> {
    let id = reader.read()?;
    reader.take(if layout.move_has_space { 4 } else { 0 })?;
    let vehicle = reader.read()?;
    let position = reader.read()?;
    let error: Vector3 = reader.read()?;
    let pose = Pose { position, direction: direction(reader)? };
    let is_volatile = reader.read::<u8>()? != 0;
    Ok(Move { error, ..Move::exact(id, vehicle, pose, is_volatile) })
}
