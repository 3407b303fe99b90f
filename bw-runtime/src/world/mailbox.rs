use std::{fmt, mem};

use super::record::Presence;
use super::{AnyEntity, Connectivity, Subject, World};
use crate::mercury::Messages;
use crate::protocol::{ClientMessage, ServerCall, Side};
use crate::schema::{EntityType, Schema};
use crate::stream::{Encode, MAX_LENGTH, TooLong};
use crate::{EntityId, SendError};

/// An entity type with exposed base methods.
pub trait HasBase: EntityType {
    /// Its mailbox.
    type Base<'w>: From<Mailbox<'w, Self::Schema>>;
}

/// An entity type with exposed cell methods.
pub trait HasCell: EntityType {
    /// Its mailbox.
    type Cell<'w>: From<Mailbox<'w, Self::Schema>>;
}

/// Sends calls to the base or the cell of an entity on the server. Generated mailboxes wrap it.
pub struct Mailbox<'w, S: Schema> {
    entity: AnyEntity<'w, S>,
    side: Side,
}

impl<'w, S: Schema> Mailbox<'w, S> {
    #[inline]
    pub(super) fn new(entity: AnyEntity<'w, S>, side: Side) -> Self {
        Self { entity, side }
    }

    /// Queues a call of the method with this exposed index. It leaves with the next send.
    #[inline]
    pub fn call(self, index: usize, args: impl Encode) -> Result<(), SendError> {
        let world = self.entity.world();
        let side = self.side;
        let call = ServerCall { side, target: self.target(index)?, index, args };
        let constants = &world.schema.info().constants;
        let (_, length) = call.measure(constants);
        let longest = world.limits.longest_call(world.tick_rate());
        TooLong::check(length, longest.min(MAX_LENGTH)).map_err(SendError::TooLong)?;
        let subject = Subject::Exposed(self.entity.record.type_id, side, index);
        let mut outbox = world.outbox();
        outbox.check_room(length, world.limits.max_queue)?;
        outbox.queue_moves_reliably(world.player, world.space);
        outbox.call(subject, |bundle| call.write(bundle, constants));
        Ok(())
    }

    /// Refuses what the server would drop without a word.
    fn target(self, index: usize) -> Result<EntityId, SendError> {
        let Self { entity, side } = self;
        let method = entity.type_info().exposed(side).get(index).ok_or(SendError::NoSuchMethod)?;
        if !entity.is_player() && (side == Side::Base || method.is_own_client_only) {
            return Err(SendError::NotThePlayer);
        }
        let has_cell = entity.record.presence != Presence::Nowhere && !entity.id().is_client_only();
        if side == Side::Cell && !has_cell {
            return Err(SendError::NoCell);
        }
        Ok(if entity.is_player() { EntityId::NONE } else { entity.id() })
    }
}

impl<S: Schema> World<S> {
    /// Runs `act` as if there were a server, and returns the calls that it made, which are never
    /// sent. It lets a test see what stubs say.
    ///
    /// ```
    /// # bw_runtime::bw_entities!("doc-res");
    /// use bw_runtime::{Pose, SpaceId, World};
    ///
    /// let mut world = World::new(Entities);
    /// world.play_offline(Avatar::default(), SpaceId(1), Pose::default(), &mut ());
    /// let calls = world.record_calls(|world| {
    ///     world.player_as::<Avatar>().unwrap().cell().say("hi").unwrap();
    /// });
    /// assert_eq!(calls[0].args, b"\x02hi");
    /// ```
    pub fn record_calls(&mut self, act: impl FnOnce(&mut Self)) -> Vec<ServerCall<Vec<u8>>> {
        let outbox = self.outbox_mut();
        let connectivity = mem::replace(&mut outbox.connectivity, Connectivity::Recording);
        let had_calls = outbox.has_calls;
        let queued = mem::take(&mut outbox.bundle);
        act(self);
        let outbox = self.outbox_mut();
        outbox.connectivity = connectivity;
        outbox.has_calls = had_calls;
        let mut recorded = mem::replace(&mut outbox.bundle, queued).as_bytes().to_vec();

        let mut messages = Messages::new(&mut recorded);
        let mut calls = Vec::new();
        while let Ok(Some(message)) = messages.next(|id| Some(ClientMessage::length(id))) {
            let call = ServerCall::decode(message.id, message.body, &self.schema.info().constants);
            if let Ok(Some(ServerCall { side, target, index, args })) = call {
                calls.push(ServerCall { side, target, index, args: args.0.to_vec() });
            }
        }
        calls
    }
}

impl<S: Schema> Clone for Mailbox<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Schema> Copy for Mailbox<'_, S> {}

impl<S: Schema> fmt::Debug for Mailbox<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.side, self.entity)
    }
}
