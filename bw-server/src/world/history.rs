//! Each entity's event history: what it has done that some witness has yet to send.
//!
//! An event is encoded once, and each witness only copies its bytes.

use std::collections::VecDeque;
use std::ops::Index;

use bw_runtime::Vector3;
use bw_runtime::mercury::{Bundle, Length};
use bw_runtime::stream::Rest;

use super::client_id::ClientId;

/// In ticks. While a witness is behind, an event is kept for one whole period, and then for as long
/// as a witness asks for it once in each.
pub(super) const PERIOD: usize = 8;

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
    /// The entity's `left_space_at` at the time. Only witnesses in its space of then may send it.
    pub(super) left_space_at: u64,
    /// Where the entity was, for a witness that sends this after the entity has left its space.
    pub(super) position: Vector3,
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
            && old.left_space_at == self.left_space_at
    }
}

#[derive(Debug, Default)]
pub(super) struct History {
    events: VecDeque<Event>,
    size: usize,
    /// The events after this one outlast the present period.
    needed_after: u64,
    /// The last event that was dropped. A witness that is behind it has lost events.
    pub(super) last_lost: u64,
}

impl History {
    /// The events after the one with this number, for as long as the entity stayed in its space.
    #[inline]
    pub(super) fn after(&self, number: u64) -> impl Iterator<Item = &Event> {
        let first = self.events.partition_point(|event| event.number <= number);
        self.events.range(first..).take_while(move |event| event.left_space_at <= number)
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

    /// Drops the events up to `last`, and the oldest beyond `max_size` bytes.
    fn trim(&mut self, last: u64, max_size: usize) {
        while let Some(old) =
            self.events.pop_front_if(|event| event.number <= last || self.size > max_size)
        {
            self.size -= old.size();
            self.last_lost = old.number;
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
    /// Whether a witness has passed over an entity in this tick.
    pub(super) is_anyone_behind: bool,
    /// The ticks of the present period so far.
    ticks: usize,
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
            history.needed_after = 0;
        }
        history.push(event);
    }

    /// Keeps the events after the one with this number through the end of this period.
    pub(super) fn keep_after(&mut self, slot: usize, number: u64) {
        let history = &mut self.by_slot[slot];
        history.needed_after = history.needed_after.min(number);
    }

    /// Ends a tick. It drops what nobody needs, and each history's oldest events beyond `max_size` bytes.
    pub(super) fn trim(&mut self, max_size: usize) {
        let is_anyone_behind = std::mem::take(&mut self.is_anyone_behind);
        self.ticks = (self.ticks + 1) % PERIOD;
        // A slot that changed hands in this tick can be listed twice.
        self.in_use.sort_unstable();
        self.in_use.dedup();
        for &slot in &self.in_use {
            let history = &mut self.by_slot[slot];
            if !is_anyone_behind {
                history.trim(u64::MAX, max_size);
            } else if self.ticks == 0 {
                history.trim(history.needed_after, max_size);
                history.needed_after = history.events.back().map_or(0, |event| event.number);
            } else {
                history.trim(0, max_size);
            }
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
            histories.push(
                0,
                Event { number, left_space_at: 0, position: Vector3::ZERO, delivery, message },
            );
        }
        histories
    }

    fn numbers(histories: &Histories) -> Vec<u64> {
        histories[0].after(0).map(|event| event.number).collect()
    }

    #[test]
    fn a_latest_only_event_replaces_that_of_its_own_member() {
        let health = Some(LatestOnly::Property(0));
        let howl = Some(LatestOnly::Method(0));
        assert_eq!(numbers(&histories(&[health, None, howl, None, health])), [2, 3, 4, 5]);
    }

    fn end_period(histories: &mut Histories, max_size: usize) {
        for _ in 0..PERIOD {
            histories.is_anyone_behind = true;
            histories.trim(max_size);
        }
    }

    #[test]
    fn events_last_a_period_and_then_while_a_witness_asks_for_them() {
        let mut histories = histories(&[None; 4]);
        end_period(&mut histories, usize::MAX);
        assert_eq!(numbers(&histories), [1, 2, 3, 4]);
        histories.keep_after(0, 2);
        histories.keep_after(0, 3);
        end_period(&mut histories, usize::MAX);
        assert_eq!((numbers(&histories), histories[0].last_lost), (vec![3, 4], 2));
        end_period(&mut histories, usize::MAX);
        assert!(numbers(&histories).is_empty());
    }

    #[test]
    fn all_go_at_once_when_nobody_is_behind() {
        let mut histories = histories(&[None; 4]);
        histories.trim(usize::MAX);
        assert!(numbers(&histories).is_empty());
    }

    #[test]
    fn a_needed_event_beyond_the_limit_is_marked_as_lost() {
        let mut histories = histories(&[None; 4]);
        end_period(&mut histories, size_of::<Event>());
        assert_eq!((numbers(&histories), histories[0].last_lost), (vec![4], 3));
    }
}
