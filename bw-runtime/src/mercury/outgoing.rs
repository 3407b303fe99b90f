//! The sending half of a UDP channel: the window, and when to send again.
//!
//! Every packet with messages is reliable, as nearly all of BigWorld's own are, and a lost one is
//! sent again whole, with fresh acknowledgements.

use std::collections::VecDeque;
use std::time::Duration;

use super::packet::flag;
use super::round_trip::RoundTrip;
use super::{Bundle, LinkStats, Seq};
use crate::prefetch::prefetch;

/// How many packets may be in flight. A stock receiver loses those more than 256 ahead.
const WINDOW: usize = 255;
const MOST_RESENDS_AT_ONCE: usize = 32;
/// For a packet that is lost again and again. Under such loss the measured round trip is mostly
/// waiting, and a peer that hears so little would give no sign of life.
const STUBBORN_TIMEOUT: Duration = Duration::from_millis(200);
/// How much memory is kept for later packets: eight full ones, or many that are small.
const MOST_SPARE_BYTES: usize = 12 << 10;

#[derive(Debug)]
struct Kept {
    /// The packet without its acknowledgements.
    bytes: Vec<u8>,
    first_sent: Duration,
    last_sent: Duration,
    /// An ack of any packet after this one shows that the last send was lost.
    mark: Seq,
    resends: u8,
    is_acked: bool,
}

#[derive(Debug)]
pub(super) struct Outgoing {
    /// The oldest packet not yet acknowledged, which is the first of `kept`.
    oldest: Seq,
    kept: VecDeque<Kept>,
    /// How many of `kept` have been sent. The rest wait for the window.
    sent: usize,
    highest_ack: Seq,
    round_trip: RoundTrip,
    spare: Vec<Vec<u8>>,
    spare_bytes: usize,
}

impl Outgoing {
    pub(super) fn new(first: Seq) -> Self {
        Self {
            oldest: first,
            kept: VecDeque::new(),
            sent: 0,
            highest_ack: first,
            round_trip: RoundTrip::default(),
            spare: Vec::new(),
            spare_bytes: 0,
        }
    }

    pub(super) fn unacknowledged(&self) -> usize {
        self.kept.len()
    }

    pub(super) fn is_congested(&self) -> bool {
        self.kept.len() >= WINDOW / 2
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        self.kept.front().into_iter().for_each(prefetch);
        prefetch(&*self.spare);
    }

    pub(super) fn round_trip(&self) -> &RoundTrip {
        &self.round_trip
    }

    pub(super) fn push(&mut self, bundle: &Bundle) {
        let count = bundle.packet_count();
        // A stock receiver compares a bundle's first and last numbers as plain integers.
        while self.next().plus(count - 1).get() < self.next().get() {
            self.keep(&[], None, None);
        }
        let fragment = (count > 1).then(|| (self.next(), self.next().plus(count - 1)));
        for index in 0..count {
            let range = bundle.packet(index);
            self.keep(&bundle.as_bytes()[range.clone()], fragment, bundle.request_footer(&range));
        }
    }

    /// Whether everything before `end` has been sent, so that the peer could have it.
    #[inline]
    pub(super) fn has_sent_before(&self, end: Seq) -> bool {
        !self.oldest.plus(self.sent).is_before(end)
    }

    #[inline]
    pub(super) fn acknowledge(
        &mut self,
        now: Duration,
        cumulative: Option<Seq>,
        selective: impl Iterator<Item = Seq>,
    ) {
        let (oldest, sent) = (self.oldest, self.sent);
        let before = cumulative.map(|end| end.since(oldest)).filter(|&count| count <= sent);
        let selective = selective.map(|seq| seq.since(oldest)).filter(|&index| index < sent);
        // Only the newest is timed: the acks of the others may have been lost on the way.
        let mut newest = None;
        (0..before.unwrap_or(0)).chain(selective).for_each(|index| {
            if !std::mem::replace(&mut self.kept[index].is_acked, true) {
                newest = newest.max(Some(index));
            }
        });
        let Some(newest) = newest else { return };
        let Kept { first_sent, resends, .. } = self.kept[newest];
        self.round_trip.record(now.saturating_sub(first_sent), resends > 0);
        if self.highest_ack.is_before(oldest.plus(newest)) {
            self.highest_ack = oldest.plus(newest);
        }
        while let Some(done) = self.kept.pop_front_if(|kept| kept.is_acked) {
            self.oldest = self.oldest.plus(1);
            self.sent -= 1;
            if self.spare_bytes + done.bytes.capacity() <= MOST_SPARE_BYTES {
                self.spare_bytes += done.bytes.capacity();
                self.spare.push(done.bytes);
            }
        }
    }

    /// Hands over the packets that are overdue, then the new ones that the window allows.
    #[inline]
    pub(super) fn transmit(
        &mut self,
        now: Duration,
        last_heard: Duration,
        stats: &mut LinkStats,
        mut emit: impl FnMut(&[u8]),
    ) {
        let next_new = self.oldest.plus(self.sent);
        let mut resent = 0;
        for index in 0..self.sent {
            if resent < MOST_RESENDS_AT_ONCE
                && self.resend_time(index, last_heard).is_some_and(|due| due <= now)
            {
                let kept = &mut self.kept[index];
                (kept.last_sent, kept.mark) = (now, next_new);
                kept.resends = kept.resends.saturating_add(1);
                emit(&kept.bytes);
                resent += 1;
            }
        }
        stats.resent += resent as u64;

        let sendable = self.kept.len().min(WINDOW);
        for kept in self.kept.range_mut(self.sent..sendable) {
            (kept.first_sent, kept.last_sent) = (now, now);
            emit(&kept.bytes);
            stats.reliable_sent += 1;
        }
        self.sent = sendable;
    }

    /// When [`Self::transmit`] next has something to hand over.
    pub(super) fn deadline(&self, last_heard: Duration) -> Option<Duration> {
        if self.sent < self.kept.len().min(WINDOW) {
            return Some(Duration::ZERO);
        }
        (0..self.sent).filter_map(|index| self.resend_time(index, last_heard)).min()
    }

    #[inline]
    fn resend_time(&self, index: usize, last_heard: Duration) -> Option<Duration> {
        let kept = &self.kept[index];
        if kept.is_acked {
            return None;
        }
        if kept.mark.is_before(self.highest_ack) {
            return Some(kept.last_sent);
        }
        // A silent peer gets only the oldest packet again, not a flood of them all.
        let is_worth_it = index == 0 || last_heard > kept.last_sent;
        let holds_others_up = index == 0 || self.oldest.plus(index).is_before(self.highest_ack);
        let is_stubborn = kept.resends >= 2 && holds_others_up;
        let longest = if is_stubborn { STUBBORN_TIMEOUT } else { Duration::MAX };
        is_worth_it.then(|| kept.last_sent + self.round_trip.timeout().min(longest))
    }

    fn next(&self) -> Seq {
        self.oldest.plus(self.kept.len())
    }

    fn keep(&mut self, body: &[u8], fragment: Option<(Seq, Seq)>, request: Option<[u8; 2]>) {
        let seq = self.next();
        let mut flags = flag::ON_CHANNEL | flag::RELIABLE | flag::SEQUENCE;
        flags |= fragment.map_or(0, |_| flag::FRAGMENT) | request.map_or(0, |_| flag::REQUESTS);
        let mut bytes = self.spare.pop().unwrap_or_default();
        self.spare_bytes -= bytes.capacity();
        bytes.clear();
        bytes.reserve(body.len() + 16);
        bytes.extend_from_slice(&flags.to_le_bytes());
        bytes.extend_from_slice(body);
        if let Some((first, last)) = fragment {
            bytes.extend([first, last].iter().flat_map(|seq| seq.get().to_le_bytes()));
        }
        bytes.extend(request.iter().flatten());
        bytes.extend_from_slice(&seq.get().to_le_bytes());
        self.kept.push_back(Kept {
            bytes,
            first_sent: Duration::ZERO,
            last_sent: Duration::ZERO,
            mark: seq,
            resends: 0,
            is_acked: false,
        });
    }
}
