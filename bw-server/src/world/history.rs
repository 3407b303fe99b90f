//! What an entity has done that some watcher has yet to be told. Each event is encoded once.

use std::collections::VecDeque;

use bw_runtime::mercury::{Bundle, Length};
use bw_runtime::stream::Rest;

use super::ClientId;

/// A method or a property change, ready for any client that has selected its entity.
#[derive(Clone, Debug)]
pub(super) struct Encoded {
    pub(super) id: u8,
    pub(super) length: Length,
    pub(super) body: Vec<u8>,
}

impl Encoded {
    /// About its length on the wire.
    pub(super) fn size(&self) -> usize {
        2 + self.body.len()
    }

    #[inline]
    pub(super) fn write(&self, bundle: &mut Bundle) {
        bundle.message(self.id, self.length, &Rest(&self.body));
    }
}

/// Which watchers get an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reach {
    /// Those at this detail level or a finer one.
    Level(u8),
    /// Those within this distance.
    Within(f32),
    /// One of them.
    Only(ClientId),
}

/// A `SendLatestOnly` member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Latest {
    Property(usize),
    Method(usize),
}

/// How an event goes to watchers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Delivery {
    pub(super) reach: Reach,
    pub(super) replaces: Option<Latest>,
    pub(super) is_reliable: bool,
}

#[derive(Debug)]
pub(super) struct Event {
    pub(super) number: u64,
    /// The entity's stay in a space, whose watchers alone may hear of it.
    pub(super) stay: u32,
    pub(super) delivery: Delivery,
    pub(super) message: Encoded,
}

impl Event {
    fn size(&self) -> usize {
        size_of::<Self>() + self.message.body.len()
    }
}

#[derive(Debug, Default)]
pub(super) struct History {
    events: VecDeque<Event>,
    size: usize,
    /// The last event that was dropped though a watcher needed it.
    pub(super) lost: u64,
}

impl History {
    pub(super) fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    pub(super) fn push(&mut self, event: Event) {
        let Delivery { replaces, reach, .. } = event.delivery;
        let is_replaced = |old: &Event| {
            old.delivery.replaces == replaces
                && old.delivery.reach == reach
                && old.stay == event.stay
        };
        if let Some(at) = replaces.and_then(|_| self.events.iter().rposition(is_replaced)) {
            self.size -= self.events.remove(at).map_or(0, |old| old.size());
        }
        self.size += event.size();
        self.events.push_back(event);
    }

    #[inline]
    pub(super) fn after(&self, seen: u64, stay: u32) -> impl Iterator<Item = &Event> {
        let first = self.events.partition_point(|event| event.number <= seen);
        self.events.range(first..).filter(move |event| event.stay == stay)
    }

    /// Drops what nobody needs and the oldest beyond `most` bytes, and returns whether any is left.
    pub(super) fn trim(&mut self, needed_after: Option<u64>, most: usize) -> bool {
        let seen = needed_after.unwrap_or(u64::MAX);
        while let Some(old) = self.events.pop_front_if(|it| it.number <= seen || self.size > most) {
            self.size -= old.size();
            if old.number > seen {
                self.lost = old.number;
            }
        }
        self.events.shrink_to(2 * self.events.len().max(8));
        !self.events.is_empty()
    }
}
