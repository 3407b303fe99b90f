//! The records of one tick.

use std::borrow::Cow;

use super::MAX_BLOCK;
use crate::protocol::{Creation, MethodIds, Move, ON_GROUND, ProtocolError, Update};
use crate::schema::Schema;
use crate::stream::{DecodeError, Edit, Reader, zip};
use crate::{Direction, EntityId, Pose, SpaceId, Vector3};

/// A recording does not name its space.
pub(super) const SPACE: SpaceId = SpaceId(1);

pub(super) enum Record<'a> {
    Update(Update<'a>),
    /// An entity has a client, which sees these entities.
    Joined {
        player: EntityId,
        sees: &'a [[u8; 4]],
    },
    Parted {
        player: EntityId,
    },
    Sight {
        player: EntityId,
        entity: EntityId,
        is_seen: bool,
    },
    End,
}

/// A cursor over a tick's records.
pub(super) struct Records<'a> {
    reader: Reader<'a>,
    /// What compressed creations have inflated to. A small tick could otherwise take minutes.
    inflated: usize,
}

impl<'a> Records<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { reader: Reader::new(bytes), inflated: 0 }
    }

    /// After an error the rest of the tick cannot be read.
    pub(super) fn next(
        &mut self,
        schema: &impl Schema,
    ) -> Result<Option<Record<'a>>, ProtocolError> {
        let reader = &mut self.reader;
        if reader.is_empty() {
            return Ok(None);
        }
        Ok(Some(match reader.read::<u8>()? {
            0 => Record::Update(self.creation(schema)?),
            kind @ (1 | 2) => Record::Update(Update::Move(movement(reader, kind == 2)?)),
            3 => {
                let id = reader.read()?;
                let message_id = reader.read()?;
                if !MethodIds::CLIENT.contains(&message_id) {
                    return Err(ProtocolError::UnknownMember { entity: id, id: message_id });
                }
                let ids = MethodIds::client(&schema.info().constants);
                let mut args = Reader::new(sized(reader)?);
                let index = ids.read_index(message_id, &mut args)?;
                Record::Update(Update::Method { id, index, args: args.rest() })
            }
            4 => {
                let id = reader.read()?;
                let is_slice = reader.read::<u8>()? == 1;
                Record::Update(Update::Nested { id, is_slice, change: sized(reader)? })
            }
            5 => Record::Update(Update::Leave { id: reader.read()?, stamps: &[] }),
            6 => match (reader.read()?, reader.read::<u8>()?) {
                (player, 0) => Record::Parted { player },
                (player, _) => {
                    let length = (reader.read::<u32>()? as usize).saturating_mul(4);
                    Record::Joined { player, sees: reader.take(length)?.as_chunks().0 }
                }
            },
            7 => {
                let player = reader.read()?;
                let entity = reader.read()?;
                Record::Sight { player, entity, is_seen: reader.read::<u8>()? != 0 }
            }
            8 => {
                let entry = reader.read()?;
                let key = reader.read()?;
                let value = reader.bytes()?;
                Record::Update(Update::SpaceData { space: SPACE, entry, key, value })
            }
            9 => Record::End,
            _ => return Err(ProtocolError::Unexpected("a record of an unknown kind")),
        }))
    }

    fn creation(&mut self, schema: &impl Schema) -> Result<Update<'a>, ProtocolError> {
        let vehicle = self.reader.read()?;
        let (Creation { id, type_id, pose, .. }, properties) = match zip::read(&mut self.reader)? {
            // Plain content has no length, so the next record starts where the properties end.
            Cow::Borrowed(rest) => {
                self.reader = Reader::new(rest);
                let (creation, tagged) = read_entity(&mut self.reader, schema)?;
                (creation, Cow::Borrowed(tagged))
            }
            Cow::Owned(content) => {
                self.inflated += content.len();
                if self.inflated > MAX_BLOCK {
                    return Err(ProtocolError::OverLimit("inflated bytes in a tick"));
                }
                let mut reader = Reader::new(&content);
                (Creation::decode(&mut reader, true)?, Cow::Owned(reader.rest().to_vec()))
            }
        };
        Ok(Update::Create { id, type_id, vehicle, pose, properties })
    }
}

/// A creation, and the bytes of its tagged properties.
fn read_entity<'a>(
    reader: &mut Reader<'a>,
    schema: &impl Schema,
) -> Result<(Creation, &'a [u8]), ProtocolError> {
    let creation = Creation::decode(reader, true)?;
    let type_id = creation.type_id;
    let mut scratch = schema.create(type_id).ok_or(ProtocolError::UnknownType(type_id))?;
    let mut edit = Edit::run(*reader);
    for _ in 0..edit.reader().read::<u8>()? {
        let index = edit.reader().read::<u8>()?;
        schema.edit(&mut scratch, index.into(), &mut edit)?;
    }
    let length = reader.rest().len() - edit.reader().rest().len();
    Ok((creation, reader.take(length)?))
}

fn movement(reader: &mut Reader<'_>, is_on_ground: bool) -> Result<Move, DecodeError> {
    let id = reader.read()?;
    let x = reader.read()?;
    let y = if is_on_ground { ON_GROUND } else { reader.read()? };
    let [z, roll, pitch, yaw] = reader.read()?;
    let pose = Pose { position: Vector3::new(x, y, z), direction: Direction { yaw, pitch, roll } };
    Ok(Move::exact(id, reader.read()?, pose, true))
}

fn sized<'a>(reader: &mut Reader<'a>) -> Result<&'a [u8], DecodeError> {
    let size = reader.read::<u32>()?;
    reader.take(size as usize)
}
