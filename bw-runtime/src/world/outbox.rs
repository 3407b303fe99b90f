//! All that users can do through a shared reference to the world: queue messages, and ask for
//! changes that the world makes once no callback is running.

use std::sync::{Arc, Weak};

use super::{Motion, Subject, Traffic, Way};
use crate::filter::Filter;
use crate::mercury::Bundle;
use crate::protocol::ClientMessage;
use crate::schema::Schema;
use crate::{EntityId, SendError, SpaceId};

/// Whether what is queued can get to a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Connectivity {
    Offline,
    Switching,
    Online {
        session_key: u32,
    },
    /// Calls are taken, for a test to look at.
    Recording,
}

pub(super) enum Command<S: Schema> {
    SetFilter(EntityId, Option<Box<dyn Filter>>),
    Spawn { id: EntityId, type_id: u16, properties: S::Properties, motion: Motion },
    Despawn(EntityId),
}

/// The latest move that this client has made of one entity.
#[derive(Clone, Copy, Debug)]
pub(super) struct OwnMove {
    pub(super) id: EntityId,
    pub(super) motion: Motion,
    pub(super) is_applied: bool,
    /// Whether it has been queued in a message that no resend leaves out.
    pub(super) is_sent_reliably: bool,
}

/// A move of the player that was queued ahead of a call, and has yet to get its number.
#[derive(Clone, Copy, Debug)]
pub(super) struct UnnumberedMove {
    /// Where the number goes in the bundle.
    pub(super) offset: usize,
    pub(super) motion: Motion,
}

pub(crate) struct Outbox<S: Schema> {
    pub(crate) connectivity: Connectivity,
    pub(crate) bundle: Bundle,
    /// Whether the bundle should leave without waiting for the regular send.
    pub(crate) is_urgent: bool,
    /// Whether the bundle holds a call.
    pub(crate) has_calls: bool,
    pub(crate) traffic: Option<Traffic>,
    pub(super) unnumbered: Vec<UnnumberedMove>,
    /// Whether any of `own_moves` may not have been sent reliably.
    has_unreliable_moves: bool,
    /// Sorted by id.
    pub(super) own_moves: Vec<OwnMove>,
    pub(super) commands: Vec<Command<S>>,
    /// Whether there are commands, or moves to apply.
    pub(super) has_deferred: bool,
    /// The entity that is entering the area of interest, and its blockers so far.
    pub(super) entering: Option<(EntityId, Weak<()>)>,
    pub(super) last_client_only: Option<EntityId>,
}

impl<S: Schema> Default for Outbox<S> {
    fn default() -> Self {
        Self {
            connectivity: Connectivity::Offline,
            bundle: Bundle::default(),
            is_urgent: false,
            has_calls: false,
            traffic: None,
            unnumbered: Vec::new(),
            has_unreliable_moves: false,
            own_moves: Vec::new(),
            commands: Vec::new(),
            has_deferred: false,
            entering: None,
            last_client_only: None,
        }
    }
}

impl<S: Schema> Outbox<S> {
    /// The bundle, opened with the session key, if there is a session.
    #[inline]
    pub(crate) fn open(&mut self) -> Result<&mut Bundle, SendError> {
        match self.connectivity {
            Connectivity::Offline => return Err(SendError::Offline),
            Connectivity::Switching => return Err(SendError::Switching),
            Connectivity::Online { session_key: key } if self.bundle.is_empty() => {
                ClientMessage::Authenticate { key }.write(&mut self.bundle);
                self.count(Subject::Message(1), 0);
            }
            Connectivity::Online { .. } | Connectivity::Recording => {}
        }
        Ok(&mut self.bundle)
    }

    /// Queues a message of the protocol's own. With no session there is nobody to owe it to.
    pub(crate) fn message(&mut self, message: ClientMessage<'_>) {
        if let Ok(bundle) = self.open() {
            let start = bundle.len();
            message.write(bundle);
            self.count(Subject::Message(message.id()), start);
        }
    }

    #[cfg(feature = "swarm")]
    #[inline]
    pub(crate) fn prefetch(&self) {
        crate::prefetch::prefetch(&self.own_moves[..self.own_moves.len().min(1)]);
        self.bundle.prefetch_start();
    }

    pub(crate) fn urgent_message(&mut self, message: ClientMessage<'_>) {
        self.message(message);
        self.is_urgent = !self.bundle.is_empty();
    }

    /// Empties the bundle, which has been sent or never will be.
    pub(crate) fn clear(&mut self) {
        self.bundle.clear();
        self.unnumbered.clear();
        self.is_urgent = false;
        self.has_calls = false;
    }

    /// Fails unless a call whose body has `length` bytes can be queued.
    #[inline]
    pub(super) fn check_room(&mut self, length: usize, max_queue: usize) -> Result<(), SendError> {
        if !self.bundle.is_empty() && self.bundle.len() + length > max_queue {
            return Err(SendError::QueueFull);
        }
        self.open()?;
        Ok(())
    }

    /// Queues a user's call, for which there [is room](Self::check_room).
    #[inline]
    pub(super) fn call(&mut self, subject: Subject, write: impl FnOnce(&mut Bundle)) {
        let start = self.bundle.len();
        write(&mut self.bundle);
        self.count(subject, start);
        self.has_calls = true;
    }

    /// Queues each latest move that the server might not get otherwise, so that what is queued next
    /// cannot overtake it.
    ///
    /// Only the session knows which vehicle the server has on record, so these moves name theirs.
    #[inline]
    pub(super) fn queue_moves_reliably(&mut self, player: EntityId, space: SpaceId) {
        if !self.has_unreliable_moves || !matches!(self.connectivity, Connectivity::Online { .. }) {
            return;
        }
        self.has_unreliable_moves = false;
        for index in 0..self.own_moves.len() {
            let OwnMove { id, motion, is_sent_reliably, .. } = self.own_moves[index];
            if is_sent_reliably || id.is_client_only() {
                continue;
            }
            self.own_moves[index].is_sent_reliably = true;
            let vehicle = motion.vehicle;
            let pose = motion.pose.into();
            let on_ground = motion.on_ground;
            if id == player {
                self.message(ClientMessage::MoveExplicit { vehicle, pose, on_ground, number: 0 });
                self.unnumbered.push(UnnumberedMove { offset: self.bundle.len() - 1, motion });
            } else {
                let on_ground = false;
                self.message(ClientMessage::WardMoveExplicit {
                    id,
                    space,
                    vehicle,
                    pose,
                    on_ground,
                });
            }
        }
    }

    /// Whether a regular send would have a move in it.
    pub(crate) fn has_moves(&self, repeats: bool) -> bool {
        self.own_moves.iter().any(|it| !it.id.is_client_only() && (repeats || !it.is_sent_reliably))
    }

    pub(super) fn set_own_move(&mut self, id: EntityId, motion: Motion) {
        let own_move = OwnMove { id, motion, is_applied: false, is_sent_reliably: false };
        match self.own_moves.binary_search_by_key(&id, |it| it.id) {
            Ok(at) => self.own_moves[at] = own_move,
            Err(at) => self.own_moves.insert(at, own_move),
        }
        self.has_deferred = true;
        self.has_unreliable_moves = true;
    }

    pub(super) fn unapplied(&self, id: EntityId) -> Option<Motion> {
        let own_move =
            &self.own_moves[self.own_moves.binary_search_by_key(&id, |it| it.id).ok()?];
        (!own_move.is_applied).then_some(own_move.motion)
    }

    pub(super) fn forget_own_move(&mut self, id: EntityId) {
        if let Ok(at) = self.own_moves.binary_search_by_key(&id, |it| it.id) {
            self.own_moves.remove(at);
        }
    }

    pub(super) fn command(&mut self, command: Command<S>) {
        self.commands.push(command);
        self.has_deferred = true;
    }

    /// A token that counts only if `id` is the entity now entering.
    pub(super) fn blocker(&mut self, id: EntityId) -> Arc<()> {
        let Some((_, blockers)) = self.entering.as_mut().filter(|(entering, _)| *entering == id)
        else {
            return Arc::default();
        };
        let token = blockers.upgrade().unwrap_or_default();
        *blockers = Arc::downgrade(&token);
        token
    }

    #[inline]
    fn count(&mut self, subject: Subject, start: usize) {
        if let Some(traffic) = &mut self.traffic {
            traffic.count(Way::ToServer, subject, self.bundle.len() - start);
        }
    }
}
