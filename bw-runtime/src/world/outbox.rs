//! All that users can do through a shared reference to the world: queue messages, and ask for
//! changes that the world makes once no callback is running.

use std::sync::{Arc, Weak};

use super::{Motion, Subject, Traffic, Way};
use crate::filter::Filter;
use crate::mercury::{Bundle, Transport};
use crate::protocol::ClientMessage;
use crate::schema::Schema;
use crate::{EntityId, SendError};

/// Whether what is queued can get to a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Offline,
    Switching,
    Online { session_key: u32 },
}

pub(super) enum Command<S: Schema> {
    SetFilter(EntityId, Option<Box<dyn Filter>>),
    Spawn { id: EntityId, type_id: u16, properties: S::Properties, motion: Motion },
    Despawn(EntityId),
}

/// The latest move that this client has made of one entity.
#[derive(Clone, Copy, Debug)]
pub(super) struct Steering {
    pub(super) id: EntityId,
    pub(super) motion: Motion,
    pub(super) is_applied: bool,
    pub(super) is_sent: bool,
}

pub(crate) struct Outbox<S: Schema> {
    pub(crate) reach: Reach,
    pub(crate) bundle: Bundle,
    /// Whether the bundle should leave without waiting for the regular send.
    pub(crate) is_urgent: bool,
    pub(crate) traffic: Option<Traffic>,
    /// Sorted by id.
    pub(super) steering: Vec<Steering>,
    pub(super) commands: Vec<Command<S>>,
    /// Whether there are commands, or moves to apply.
    pub(super) has_work: bool,
    /// The entity that is entering the area of interest, and its blockers so far.
    pub(super) entering: Option<(EntityId, Weak<()>)>,
    pub(super) last_client_only: Option<EntityId>,
}

impl<S: Schema> Default for Outbox<S> {
    fn default() -> Self {
        Self {
            reach: Reach::Offline,
            bundle: Bundle::new(Transport::Udp),
            is_urgent: false,
            traffic: None,
            steering: Vec::new(),
            commands: Vec::new(),
            has_work: false,
            entering: None,
            last_client_only: None,
        }
    }
}

impl<S: Schema> Outbox<S> {
    /// The bundle, opened with the session key, if there is a session.
    #[inline]
    pub(crate) fn open(&mut self) -> Result<&mut Bundle, SendError> {
        match self.reach {
            Reach::Offline => return Err(SendError::Offline),
            Reach::Switching => return Err(SendError::Switching),
            Reach::Online { session_key: key } if self.bundle.is_empty() => {
                ClientMessage::Authenticate { key }.write(&mut self.bundle);
                self.count(Subject::Message(1), 0);
            }
            Reach::Online { .. } => {}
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

    pub(crate) fn urgent_message(&mut self, message: ClientMessage<'_>) {
        self.message(message);
        self.is_urgent = !self.bundle.is_empty();
    }

    /// Queues a user's call, whose body has `length` bytes.
    #[inline]
    pub(super) fn call(
        &mut self,
        subject: Subject,
        length: usize,
        max_queue: usize,
        write: impl FnOnce(&mut Bundle),
    ) -> Result<(), SendError> {
        if !self.bundle.is_empty() && self.bundle.len() + length > max_queue {
            return Err(SendError::QueueFull);
        }
        let bundle = self.open()?;
        let start = bundle.len();
        write(bundle);
        self.count(subject, start);
        Ok(())
    }

    /// Whether a regular send would have a move in it.
    pub(crate) fn has_moves(&self, repeats: bool) -> bool {
        self.steering.iter().any(|it| !it.id.is_client_only() && (repeats || !it.is_sent))
    }

    pub(super) fn steer(&mut self, id: EntityId, motion: Motion) {
        let steering = Steering { id, motion, is_applied: false, is_sent: false };
        match self.steering.binary_search_by_key(&id, |it| it.id) {
            Ok(at) => self.steering[at] = steering,
            Err(at) => self.steering.insert(at, steering),
        }
        self.has_work = true;
    }

    pub(super) fn unapplied(&self, id: EntityId) -> Option<Motion> {
        let steering = &self.steering[self.steering.binary_search_by_key(&id, |it| it.id).ok()?];
        (!steering.is_applied).then_some(steering.motion)
    }

    pub(super) fn stop_steering(&mut self, id: EntityId) {
        if let Ok(at) = self.steering.binary_search_by_key(&id, |it| it.id) {
            self.steering.remove(at);
        }
    }

    pub(super) fn command(&mut self, command: Command<S>) {
        self.commands.push(command);
        self.has_work = true;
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
