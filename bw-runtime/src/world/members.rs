//! Methods and properties from the server.
//!
//! An `index` here is the wire's: a method's exposed index, or a property's client index.

use super::World;
use super::record::Presence;
use crate::protocol::ProtocolError;
use crate::schema::{MemberInfo, Schema, TypeInfo};
use crate::stream::{DecodeError, Edit, Reader};
use crate::{AnyEntity, EntityId, Event, Handler};

impl<S: Schema> World<S> {
    #[inline]
    pub(super) fn call_method(
        &mut self,
        id: EntityId,
        index: usize,
        args: &[u8],
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        let slot = self.find(id)?;
        let type_id = self.records[slot].type_id;
        // Arguments are not stored, so their memory is limited for each call, and counts as work.
        let mut memory_left = self.limits.max_stored;
        let call = Reader::whole(args, |reader| {
            reader.limit_memory(memory_left);
            let call = self.schema.decode_call(type_id, index, reader);
            memory_left = reader.memory_left();
            call
        });
        let allocated = self.limits.max_stored - memory_left;
        if allocated > 0 {
            self.work.earn_from_bytes(args.len());
            self.work.spend(allocated);
            self.work.check()?;
        }
        let call = call.map_err(|error| {
            let info = self.type_info(type_id);
            name_member(error, info, &info.client_methods, index)
        })?;
        if self.is_notified(slot) {
            handler.keep_call(AnyEntity::new(self, &self.records[slot]), index, args);
            self.emit(handler, slot, Event::Call(call));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn set_property(
        &mut self,
        id: EntityId,
        index: usize,
        value: &[u8],
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        let slot = self.find(id)?;
        self.charge_memory(value.len())?;
        self.work.earn_from_bytes(value.len());
        self.edit(slot, index, &mut Edit::whole(value), value, handler)
    }

    pub(super) fn change_property(
        &mut self,
        id: EntityId,
        is_slice: bool,
        change: &[u8],
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        let slot = self.find(id)?;
        self.charge_memory(change.len())?;
        self.work.earn_from_bytes(change.len());
        let count = self.type_info(self.records[slot].type_id).properties.len();
        let (index, mut edit) = Edit::nested(change, is_slice, count)?;
        self.edit(slot, index, &mut edit, change, handler)
    }

    pub(super) fn set_properties(
        &mut self,
        id: EntityId,
        tagged: &[u8],
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        let slot = self.find(id)?;
        self.charge_memory(tagged.len())?;
        self.work.earn_from_bytes(tagged.len());
        each_tagged(tagged, |index, edit| self.edit(slot, index, edit, tagged, handler))
    }

    #[inline]
    fn edit(
        &mut self,
        slot: usize,
        index: usize,
        edit: &mut Edit<'_>,
        message: &[u8],
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        let record = &mut self.records[slot];
        edit.limit_memory(self.limits.max_stored);
        let change = edit_named(&self.schema, record.type_id, &mut record.properties, index, edit);
        self.work.spend_on_shifting(edit.shifted());
        self.charge_decoded(edit.memory_left())?;
        let change = change.map_err(|error| error.within(message))?;
        if self.is_notified(slot) {
            self.emit(handler, slot, Event::Changed(change));
        }
        Ok(())
    }

    #[inline]
    fn is_notified(&self, slot: usize) -> bool {
        let record = &self.records[slot];
        record.presence == Presence::InWorld || record.id == self.player
    }
}

/// Reads tagged properties without events, and takes what they allocate from `memory_left`.
pub(super) fn read_tagged<S: Schema>(
    schema: &S,
    type_id: u16,
    properties: &mut S::Properties,
    tagged: &[u8],
    memory_left: &mut usize,
) -> Result<(), ProtocolError> {
    each_tagged(tagged, |index, edit| {
        edit.limit_memory(*memory_left);
        let change = edit_named(schema, type_id, properties, index, edit);
        *memory_left = edit.memory_left();
        change.map_err(|error| error.within(tagged))?;
        Ok(())
    })
}

/// Reads the player's properties, which come with no tags, without events, and takes what they
/// allocate from `memory_left`. In some dialects a count of components follows the player's own
/// properties, and the components' properties follow that.
pub(super) fn read_plain<'i, S: Schema>(
    schema: &S,
    type_id: u16,
    properties: &mut S::Properties,
    indices: impl Iterator<Item = &'i u8>,
    plain: &[u8],
    memory_left: &mut usize,
) -> Result<(), DecodeError> {
    let mut edit = Edit::run(Reader::new(plain));
    edit.limit_memory(*memory_left);
    let own = schema.info().get(type_id).map_or(0, |info| info.own_properties);
    let mut is_count_due = schema.counts_components();
    for &index in indices {
        if is_count_due && usize::from(index) >= own {
            is_count_due = false;
            edit.reader().take(1).map_err(|error| error.within(plain))?;
        }
        let change = edit_named(schema, type_id, properties, index.into(), &mut edit);
        *memory_left = edit.memory_left();
        change.map_err(|error| error.within(plain))?;
    }
    // Early versions of these games lack the count.
    if is_count_due && edit.reader().rest().len() == 1 {
        return Ok(());
    }
    edit.reader().finish().map_err(|error| error.within(plain))
}

fn each_tagged(
    tagged: &[u8],
    mut apply: impl FnMut(usize, &mut Edit<'_>) -> Result<(), ProtocolError>,
) -> Result<(), ProtocolError> {
    // With no properties, the count is left out too.
    let Some((&count, rest)) = tagged.split_first() else { return Ok(()) };
    let mut edit = Edit::run(Reader::new(rest));
    for _ in 0..count {
        let index = edit.reader().read::<u8>().map_err(|error| error.within(tagged))?;
        apply(index.into(), &mut edit)?;
    }
    Ok(edit.reader().finish().map_err(|error| error.within(tagged))?)
}

#[inline]
fn edit_named<S: Schema>(
    schema: &S,
    type_id: u16,
    properties: &mut S::Properties,
    index: usize,
    edit: &mut Edit<'_>,
) -> Result<S::Change, DecodeError> {
    schema.edit(properties, index, edit).map_err(|error| match schema.info().get(type_id) {
        Some(info) => name_member(error, info, &info.properties, index),
        None => error,
    })
}

#[cold]
fn name_member(
    error: DecodeError,
    info: &TypeInfo,
    members: &[MemberInfo],
    index: usize,
) -> DecodeError {
    let name = members.get(index).map_or_else(|| format!("#{index}").into(), |it| it.name.clone());
    error.in_member(&info.name, &name)
}
