//! Each entity's event history: what it has done that some witness has yet to send.
//!
//! An event is encoded once, and each witness only copies its bytes.

use std::collections::VecDeque;
use std::ops::Index;

use bw_runtime::mercury::{Bundle, Length};
use bw_runtime::stream::Rest;

use super::client_id::ClientId;

/// A method or a property change, ready for any client that has selected its entity.
#[derive(Clone, Debug)]
pub(super) struct EncodedMessage {
    pub(super) id: u8,
    pub(super) length: Length,
    pub(super) body: Vec<u8>,
}

impl EncodedMessage {
    /// About its length on the wire.
    pub(super) fn size(&self) -> usize {
        2 + self.body.len()
    }

    #[inline]
    pub(super) fn write(&self, bundle: &mut Bundle) {
        bundle.message(self.id, self.length, &Rest(&self.body));
    }
}

/// Which witnesses get an event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scope {
    /// Those at this detail level or a finer one.
    Level(u8),
    /// Those within this distance.
    Within(f32),
    /// That of one client.
    Only(ClientId),
}

/// A `SendLatestOnly` member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LatestOnly {
    Property(usize),
    Method(usize),
}

/// How an event goes to witnesses.
#[derive(Clone, Copy, Debug)]
pub(super) struct Delivery {
    pub(super) scope: Scope,
    pub(super) replaces: Option<LatestOnly>,
    pub(super) is_reliable: bool,
}

#[derive(Debug)]
pub(super) struct Event {
    pub(super) number: u64,
    /// The entity's `space_epoch` at the time. Only witnesses in that space may send it.
    pub(super) space_epoch: u32,
    pub(super) delivery: Delivery,
    pub(super) message: EncodedMessage,
}

impl Event {
    fn size(&self) -> usize {
        size_of::<Self>() + self.message.body.len()
    }

    fn replaces(&self, old: &Self) -> bool {
        old.delivery.replaces == self.delivery.replaces
            && old.delivery.scope == self.delivery.scope
            && old.space_epoch == self.space_epoch
    }
}

#[derive(Debug, Default)]
pub(super) struct History {
    events: VecDeque<Event>,
    size: usize,
    /// The last event that the witness furthest behind has sent, if any is behind in this tick.
    needed_after: Option<u64>,
    /// The last event that was dropped though a witness needed it.
    pub(super) last_lost: u64,
}

impl History {
    /// The events of one epoch that came after the one with this number.
    #[inline]
    pub(super) fn after(&self, number: u64, space_epoch: u32) -> impl Iterator<Item = &Event> {
        let first = self.events.partition_point(|event| event.number <= number);
        self.events.range(first..).filter(move |event| event.space_epoch == space_epoch)
    }

    fn push(&mut self, event: Event) {
        if event.delivery.replaces.is_some()
            && let Some(at) = self.events.iter().rposition(|old| event.replaces(old))
            && let Some(old) = self.events.remove(at)
        {
            self.size -= old.size();
        }
        self.size += event.size();
        self.events.push_back(event);
    }

    /// Drops every event, but for those that a witness has asked to keep in this tick. So a witness
    /// that passes over an entity must ask.
    fn trim(&mut self, max_size: usize) {
        let sent = self.needed_after.take().unwrap_or(u64::MAX);
        while let Some(old) =
            self.events.pop_front_if(|event| event.number <= sent || self.size > max_size)
        {
            self.size -= old.size();
            if old.number > sent {
                self.last_lost = old.number;
            }
        }
        self.events.shrink_to(2 * self.events.len().max(8));
    }
}

/// A history for each entity slot.
#[derive(Default)]
pub(super) struct Histories {
    by_slot: Vec<History>,
    /// The slots whose history is not empty.
    in_use: Vec<usize>,
}

impl Histories {
    pub(super) fn add_slot(&mut self) {
        self.by_slot.push(History::default());
    }

    pub(super) fn clear(&mut self, slot: usize) {
        self.by_slot[slot] = History::default();
    }

    pub(super) fn push(&mut self, slot: usize, event: Event) {
        let history = &mut self.by_slot[slot];
        if history.events.is_empty() {
            self.in_use.push(slot);
        }
        history.push(event);
    }

    /// Keeps the events after the one with this number through the next trim.
    pub(super) fn keep_after(&mut self, slot: usize, number: u64) {
        let history = &mut self.by_slot[slot];
        if !history.events.is_empty() {
            history.needed_after = Some(history.needed_after.unwrap_or(number).min(number));
        }
    }

    /// Drops what nobody needs, and each history's oldest events beyond `max_size` bytes.
    pub(super) fn trim(&mut self, max_size: usize) {
        // A slot that changed hands in this tick can be listed twice.
        self.in_use.sort_unstable();
        self.in_use.dedup();
        for &slot in &self.in_use {
            self.by_slot[slot].trim(max_size);
        }
        self.in_use.retain(|&slot| !self.by_slot[slot].events.is_empty());
    }
}

impl Index<usize> for Histories {
    type Output = History;

    #[inline]
    fn index(&self, slot: usize) -> &History {
        &self.by_slot[slot]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One slot, with an event for each item, numbered from 1.
    fn histories(replaces: &[Option<LatestOnly>]) -> Histories {
        let mut histories = Histories::default();
        histories.add_slot();
        for (number, &replaces) in (1..).zip(replaces) {
            let delivery = Delivery { scope: Scope::Level(0), replaces, is_reliable: true };
            let message = EncodedMessage { id: 0, length: Length::Fixed(0), body: Vec::new() };
            histories.push(0, Event { number, space_epoch: 0, delivery, message });
        }
        histories
    }

    fn numbers(histories: &Histories) -> Vec<u64> {
        histories[0].after(0, 0).map(|event| event.number).collect()
    }

    #[test]
    fn a_latest_only_event_replaces_that_of_its_own_member() {
        let health = Some(LatestOnly::Property(0));
        let howl = Some(LatestOnly::Method(0));
        assert_eq!(numbers(&histories(&[health, None, howl, None, health])), [2, 3, 4, 5]);
    }

    #[test]
    fn events_are_kept_for_the_witness_furthest_behind_for_one_tick() {
        let mut histories = histories(&[None; 4]);
        histories.keep_after(0, 2);
        histories.keep_after(0, 3);
        histories.trim(usize::MAX);
        assert_eq!(numbers(&histories), [3, 4]);
        histories.trim(usize::MAX);
        assert!(numbers(&histories).is_empty());
        assert_eq!(histories[0].last_lost, 0);
    }

    #[test]
    fn a_needed_event_beyond_the_limit_is_marked_as_lost() {
        let mut histories = histories(&[None; 4]);
        histories.keep_after(0, 1);
        histories.trim(size_of::<Event>());
        assert_eq!(numbers(&histories), [4]);
        assert_eq!(histories[0].last_lost, 3);
    }
}
