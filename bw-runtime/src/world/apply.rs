//! Applies what a server or a recording says.
//!
//! Replays and the sniffer call `apply`. A session calls `apply_borrowed`, or on its fast path
//! `apply_tick` and `apply_move`.

use std::borrow::Cow;

use super::World;
use super::space_data::{DELETE, ENTRY_WEIGHT};
use crate::mercury::Length;
use crate::protocol::{Layout, Move, NO_ALIAS, ProtocolError, Update};
use crate::schema::{Schema, TypeInfo};
use crate::{EntityId, Event, Handler, SpaceId};

/// The bytes of a creation before its properties.
const CREATION_HEADER: usize = 25;

impl<S: Schema> World<S> {
    /// Applies one update, telling `handler` what comes of it.
    ///
    /// After an error that [is skippable](ProtocolError::is_skippable), later updates can still be
    /// applied.
    #[inline]
    pub fn apply(
        &mut self,
        update: Update<'_>,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        self.apply_borrowed(&update, handler)
    }

    #[inline(always)]
    pub(crate) fn apply_borrowed(
        &mut self,
        update: &Update<'_>,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        self.apply_deferred(handler);
        match *update {
            Update::Move(ref moved) => self.move_from_server(moved, NO_ALIAS, handler),
            Update::Method { id, index, args } => self.call_method(id, index, args, handler),
            Update::Property { id, index, value } => self.set_property(id, index, value, handler),
            Update::Tick { tick } => {
                self.clock.sync(tick);
                Ok(())
            }
            _ => self.apply_uncommon(update, handler),
        }
    }

    #[inline]
    pub(crate) fn apply_tick(&mut self, tick: u8, handler: &mut impl Handler<S>) {
        self.apply_deferred(handler);
        self.clock.sync(tick);
    }

    #[inline(always)]
    pub(crate) fn apply_move(
        &mut self,
        moved: &Move,
        alias: u8,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        self.apply_deferred(handler);
        self.move_from_server(moved, alias, handler)
    }

    #[inline(never)]
    fn apply_uncommon(
        &mut self,
        update: &Update<'_>,
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        match *update {
            Update::Frequency { ticks_per_second } => self.clock.set_frequency(ticks_per_second),
            Update::GameTime { tick } => self.clock.set_tick(tick),
            Update::Reset { keep_player } => {
                self.check_room_to_answer()?;
                self.reset(keep_player, handler);
            }
            Update::CreateBasePlayer { id, type_id, properties } => {
                self.create_base_player(id, type_id, properties, handler)?;
            }
            Update::CreateCellPlayer { space, vehicle, pose, properties } => {
                self.create_cell_player((space, vehicle), pose, properties, handler)?;
            }
            Update::Restore { id, space, vehicle, pose, properties } => {
                self.restore(id, (space, vehicle), pose, properties, handler)?;
            }
            Update::Enter { id } => self.request_entity(id)?,
            Update::Create { id, type_id, vehicle, pose, ref properties } => {
                // Properties that were inflated did not cross the wire at this length.
                let on_wire = if let Cow::Borrowed(bytes) = properties { bytes.len() } else { 0 };
                self.work.earn_from_bytes(CREATION_HEADER + on_wire);
                self.create_entity(id, type_id, vehicle, pose, properties, handler)?;
            }
            Update::Leave { id, stamps } => self.leave(id, stamps, handler)?,
            Update::ForcedPosition { id, space, vehicle, pose } => {
                self.force_position(id, (space, vehicle), pose, handler)?;
            }
            Update::Control { id, is_on } => self.control(id, is_on, handler)?,
            Update::Nested { id, is_slice, change } => {
                self.change_property(id, is_slice, change, handler)?;
            }
            Update::Properties { id, properties } => {
                self.set_properties(id, properties, handler)?
            }
            Update::SpaceData { space, entry, key, value } => {
                self.change_space_data(space, entry, key, value, handler)?;
            }
            Update::DownloadHeader { id, description } => {
                self.charge_memory(description.len())?;
                self.downloads.open(id, description);
            }
            Update::DownloadFragment { id, is_last, data } => {
                self.charge_memory(data.len())?;
                if let Some(download) = self.downloads.append(id, data, is_last) {
                    let description = download.description.as_ref();
                    self.announce(
                        handler,
                        Event::Download { id, description, data: &download.data },
                    );
                }
            }
            Update::Voice { data } => self.announce(handler, Event::Voice(data)),
            Update::SwitchBaseApp { .. } | Update::LoggedOff => self.downloads.clear(),
            Update::Bandwidth { .. } => {}
            Update::Move(_)
            | Update::Method { .. }
            | Update::Property { .. }
            | Update::Tick { .. } => {
                unreachable!("the frequent updates are applied inline")
            }
        }
        self.work.check()
    }

    fn change_space_data(
        &mut self,
        space: SpaceId,
        id: u64,
        key: u16,
        bytes: &[u8],
        handler: &mut impl Handler<S>,
    ) -> Result<(), ProtocolError> {
        if key == DELETE {
            if space == self.space
                && let Some(entry) = &self.space_data.remove(id)
            {
                self.announce(handler, Event::SpaceData { space, entry, is_added: false });
            }
            return Ok(());
        }
        if space != self.space {
            return Err(ProtocolError::Unexpected("data of a space that the player is not in"));
        }
        self.charge_memory(ENTRY_WEIGHT + bytes.len())?;
        let is_new = self.space_data.add(id, key, bytes);
        if is_new && let Some(entry) = self.space_data.get(id) {
            self.announce(handler, Event::SpaceData { space, entry, is_added: true });
        }
        Ok(())
    }

    #[inline]
    pub(super) fn find(&self, id: EntityId) -> Result<usize, ProtocolError> {
        self.records.find(id).ok_or(ProtocolError::UnknownEntity(id))
    }

    /// The type of an entity that exists, or whose creation was skipped.
    #[inline]
    pub(crate) fn type_of(&self, id: EntityId) -> Option<&TypeInfo> {
        match self.records.get(id) {
            Some(record) => Some(self.type_info(record.type_id)),
            None => self.skipped.get(&id).map(|&type_id| self.type_info(type_id)),
        }
    }
}

impl<S: Schema> Layout for World<S> {
    #[inline]
    fn method_length(&self, entity: EntityId, index: usize) -> Option<Length> {
        Some(self.type_of(entity)?.client_methods.get(index)?.length)
    }

    #[inline]
    fn property_length(&self, entity: EntityId, index: usize) -> Option<Length> {
        Some(self.type_of(entity)?.properties.get(index)?.length)
    }
}
