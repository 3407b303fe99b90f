//! The bytes of the records in BigWorld's replay file.

use std::borrow::Cow;

use super::{
    AOI_CHANGE, CREATE, DELETE, FINISH, METHOD, MOVE, MOVE_ON_GROUND, PLAYER_STATE, PROPERTY,
    Record, SPACE, SPACE_DATA,
};
use crate::protocol::{Creation, MethodIds, Move, ON_GROUND, ProtocolError, Update};
use crate::replay::container::MAX_BLOCK;
use crate::schema::Schema;
use crate::stream::{DecodeError, Edit, Reader, zip};
use crate::{Direction, Pose, Vector3};

/// The bytes of the records in a tick's payload.
pub(in crate::replay) fn decompress_tick(payload: &[u8]) -> Result<Cow<'_, [u8]>, DecodeError> {
    if payload.is_empty() { Ok(Cow::Borrowed(payload)) } else { Reader::whole(payload, zip::read) }
}

/// A cursor over the records of one tick.
pub(in crate::replay) struct RecordDecoder<'a> {
    /// All of the records. The offset in an error counts from their start.
    bytes: &'a [u8],
    reader: Reader<'a>,
    /// What compressed creations have inflated to. A small tick could otherwise take minutes.
    inflated: usize,
}

impl<'a> RecordDecoder<'a> {
    pub(in crate::replay) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, reader: Reader::new(bytes), inflated: 0 }
    }

    /// The next record. After an error the rest of the tick cannot be read.
    pub(in crate::replay) fn next(
        &mut self,
        schema: &impl Schema,
    ) -> Result<Option<Record<'a>>, ProtocolError> {
        if self.reader.is_empty() {
            return Ok(None);
        }
        match self.read_record(schema) {
            Ok(record) => Ok(Some(record)),
            Err(ProtocolError::Decode(error)) => Err(error.within(self.bytes).into()),
            Err(error) => Err(error),
        }
    }

    fn read_record(&mut self, schema: &impl Schema) -> Result<Record<'a>, ProtocolError> {
        let reader = &mut self.reader;
        Ok(match reader.read::<u8>()? {
            CREATE => Record::Update(self.read_creation(schema)?),
            MOVE => Record::Update(Update::Move(read_move(reader, false)?)),
            MOVE_ON_GROUND => Record::Update(Update::Move(read_move(reader, true)?)),
            METHOD => {
                let id = reader.read()?;
                let message_id = reader.read()?;
                if !MethodIds::CLIENT.contains(&message_id) {
                    return Err(ProtocolError::UnknownMember { entity: id, id: message_id });
                }
                let ids = MethodIds::client(&schema.info().constants);
                let mut args = Reader::new(read_sized(reader)?);
                let index = ids.read_index(message_id, &mut args)?;
                Record::Update(Update::Method { id, index, args: args.rest() })
            }
            PROPERTY => {
                let id = reader.read()?;
                let is_slice = reader.read::<u8>()? == 1;
                Record::Update(Update::Nested { id, is_slice, change: read_sized(reader)? })
            }
            DELETE => Record::Update(Update::Leave { id: reader.read()?, stamps: &[] }),
            PLAYER_STATE => {
                let player = reader.read()?;
                let has_client = reader.read::<u8>()? != 0;
                if has_client {
                    let length = (reader.read::<u32>()? as usize).saturating_mul(4);
                    Record::ClientGained { player, aoi: reader.take(length)?.as_chunks().0 }
                } else {
                    Record::ClientLost { player }
                }
            }
            AOI_CHANGE => {
                let player = reader.read()?;
                let entity = reader.read()?;
                Record::AoiChange { player, entity, has_entered: reader.read::<u8>()? != 0 }
            }
            SPACE_DATA => {
                let entry = reader.read()?;
                let key = reader.read()?;
                let value = reader.bytes()?;
                Record::Update(Update::SpaceData { space: SPACE, entry, key, value })
            }
            FINISH => Record::Finish,
            _ => return Err(ProtocolError::Unexpected("a record of an unknown kind")),
        })
    }

    fn read_creation(&mut self, schema: &impl Schema) -> Result<Update<'a>, ProtocolError> {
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

fn read_move(reader: &mut Reader<'_>, is_on_ground: bool) -> Result<Move, DecodeError> {
    let id = reader.read()?;
    let x = reader.read()?;
    let y = if is_on_ground { ON_GROUND } else { reader.read()? };
    let [z, roll, pitch, yaw] = reader.read()?;
    let pose = Pose { position: Vector3::new(x, y, z), direction: Direction { yaw, pitch, roll } };
    Ok(Move::exact(id, reader.read()?, pose, true))
}

fn read_sized<'a>(reader: &mut Reader<'a>) -> Result<&'a [u8], DecodeError> {
    let size = reader.read::<u32>()?;
    reader.take(size as usize)
}
