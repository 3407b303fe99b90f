//! The sending half of a UDP channel: what may be in flight, and when to send it again.
//!
//! Every packet with messages is reliable, as nearly all of BigWorld's own are. A lost one is sent
//! again under its own number, with fresh acknowledgements and without its unreliable messages.
//!
//! Resends follow acknowledgements. While none comes, only the oldest packet is sent again, as a
//! probe, so a link in trouble gets less traffic and never more.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use super::congestion::Congestion;
use super::mtu::Mtu;
use super::packet::{FLAGS_SIZE, flag};
use super::round_trip::RoundTrip;
use super::{Bundle, LinkStats, Seq};
use crate::prefetch::{prefetch, prefetch_items};

/// How far past the oldest packet others may be sent. A stock receiver loses those over 256 ahead.
const WINDOW: usize = 255;
/// Where the back-off of probes ends, unless the round trip is longer. Fewer probes would let a
/// link that loses nine packets in ten fall silent for a whole time-out.
const MAX_BACK_OFF: Duration = Duration::from_millis(500);
/// A peer that is still heard when a packet has been missing for this long is on a lossy link.
const LOSSY_AFTER: Duration = Duration::from_secs(3);
/// The time between probes on a lossy link, whose measured round trip is mostly waiting.
const LOSSY_PROBE_INTERVAL: Duration = Duration::from_millis(200);
/// How many packets must get through at the first try before a link no longer counts as lossy.
const CLEAN_ACKS_NEEDED: u8 = 8;
/// If no first try gets through, a packet is resent whole this often, so that moves still arrive.
const MAX_TRIMMED_IN_A_ROW: u8 = 15;
/// The flags, and the footers for a fragment, a request and the number.
const MAX_FLAGS_AND_FOOTERS: usize = 16;
/// On a sound link, a packet is acknowledged within two ticks.
const USUAL_IN_FLIGHT: usize = 2;
/// How much memory is kept for later packets: eight full ones, or many that are small.
const MAX_SPARE_BYTES: usize = 12 << 10;

/// A packet without its acknowledgements.
#[derive(Debug, Default)]
struct Content {
    bytes: Vec<u8>,
    /// Where its unreliable messages are.
    unreliable: Vec<Range<u16>>,
}

impl Content {
    fn drop_unreliable(&mut self) {
        for range in self.unreliable.drain(..).rev() {
            self.bytes.drain(usize::from(range.start)..usize::from(range.end));
        }
    }
}

#[derive(Debug)]
struct Unacked {
    content: Content,
    /// Its share of the congestion window.
    cost: usize,
    first_sent: Duration,
    last_sent: Duration,
    /// An ack of any packet after this one shows that the last send was lost.
    loss_threshold: Seq,
    resends: u8,
    is_acked: bool,
}

#[derive(Debug)]
pub(super) struct Outgoing {
    /// The oldest packet not yet acknowledged, which is the first of `unacked`.
    oldest: Seq,
    /// When it became the oldest.
    oldest_since: Duration,
    unacked: VecDeque<Unacked>,
    /// How many of `unacked` have been sent. The rest wait for the window.
    sent: usize,
    /// The cost of all in `unacked` that are not acknowledged.
    outstanding: usize,
    highest_ack: Seq,
    /// When a packet was last acknowledged for the first time.
    last_ack: Duration,
    /// The probes since then.
    probes: u8,
    /// Above zero while the link counts as lossy.
    clean_acks_needed: u8,
    trimmed_in_a_row: u8,
    round_trip: RoundTrip,
    congestion: Congestion,
    spare: Vec<Content>,
    spare_bytes: usize,
}

impl Outgoing {
    pub(super) fn new(first: Seq, mtu: Mtu) -> Self {
        Self {
            oldest: first,
            oldest_since: Duration::ZERO,
            unacked: VecDeque::with_capacity(USUAL_IN_FLIGHT),
            sent: 0,
            outstanding: 0,
            highest_ack: first,
            last_ack: Duration::ZERO,
            probes: 0,
            clean_acks_needed: 0,
            trimmed_in_a_row: 0,
            round_trip: RoundTrip::default(),
            congestion: Congestion::new(mtu),
            spare: Vec::with_capacity(USUAL_IN_FLIGHT),
            spare_bytes: 0,
        }
    }

    pub(super) fn set_mtu(&mut self, mtu: Mtu) {
        self.congestion = Congestion::new(mtu);
    }

    pub(super) fn unacknowledged(&self) -> usize {
        self.unacked.len()
    }

    #[inline]
    pub(super) fn is_congested(&self) -> bool {
        self.outstanding >= self.congestion.window() || self.unacked.len() >= WINDOW / 2
    }

    /// Since when the oldest packet has been holding up the rest.
    #[inline]
    pub(super) fn waiting_since(&self) -> Option<Duration> {
        let oldest = self.unacked.front().filter(|_| self.sent > 0)?;
        Some(oldest.first_sent.max(self.oldest_since))
    }

    #[inline]
    pub(super) fn prefetch(&self) {
        prefetch_items(self.unacked.as_slices().0.as_ptr(), USUAL_IN_FLIGHT);
        prefetch_items(self.spare.as_ptr(), USUAL_IN_FLIGHT);
    }

    /// The memory that the next packet is likely to get: that of the one before it.
    #[inline]
    pub(super) fn prefetch_packet(&self) {
        if let Some(content) = self.unacked.front().map(|it| &it.content).or(self.spare.last()) {
            prefetch(&content.bytes[..]);
            prefetch_items(content.unreliable.as_ptr(), 1);
        }
    }

    pub(super) fn round_trip(&self) -> &RoundTrip {
        &self.round_trip
    }

    pub(super) fn push(&mut self, bundle: &Bundle) {
        let count = bundle.packet_count();
        // A stock receiver compares a bundle's first and last numbers as plain integers.
        while self.next().plus(count - 1).get() < self.next().get() {
            self.push_packet(bundle, 0..0, None);
        }
        let fragment = (count > 1).then(|| (self.next(), self.next().plus(count - 1)));
        for index in 0..count {
            self.push_packet(bundle, bundle.packet(index), fragment);
        }
    }

    /// Whether everything before `end` has been sent, so that the peer could have it.
    #[inline]
    pub(super) fn has_sent_before(&self, end: Seq) -> bool {
        !self.oldest.plus(self.sent).is_before(end)
    }

    /// Takes the acknowledgements of a packet that has arrived, which may be none.
    #[inline]
    pub(super) fn on_acks(
        &mut self,
        now: Duration,
        cumulative: Option<Seq>,
        selective: impl Iterator<Item = Seq>,
    ) {
        if self
            .unacked
            .front()
            .is_some_and(|it| it.resends >= 2 && now > it.first_sent + LOSSY_AFTER)
        {
            self.clean_acks_needed = CLEAN_ACKS_NEEDED;
        }
        let oldest = self.oldest;
        let sent = self.sent;
        let before = cumulative.map(|end| end.since(oldest)).filter(|&count| count <= sent);
        let selective = selective.map(|seq| seq.since(oldest)).filter(|&index| index < sent);
        let mut newest = None;
        let mut acked = 0;
        for index in (0..before.unwrap_or(0)).chain(selective) {
            let packet = &mut self.unacked[index];
            if !packet.is_acked {
                packet.is_acked = true;
                acked += packet.cost;
                newest = newest.max(Some(index));
            }
        }
        let Some(newest) = newest else { return };

        self.congestion.on_ack(acked, self.outstanding);
        self.outstanding -= acked;
        self.last_ack = now;
        self.probes = 0;
        if self.highest_ack.is_before(oldest.plus(newest)) {
            self.highest_ack = oldest.plus(newest);
        }
        // Only the newest is timed: the acks of the others may have been lost on the way.
        let Unacked { first_sent, resends, .. } = self.unacked[newest];
        self.round_trip.record(now.saturating_sub(first_sent), resends > 0);
        if resends == 0 {
            self.clean_acks_needed = self.clean_acks_needed.saturating_sub(1);
            self.trimmed_in_a_row = 0;
        }
        self.forget_acknowledged(now);
    }

    /// Hands over the packets that are overdue, then new ones, as far as the window allows.
    #[inline]
    pub(super) fn transmit(
        &mut self,
        now: Duration,
        stats: &mut LinkStats,
        mut emit: impl FnMut(&[u8]),
    ) {
        let mut in_flight = 0;
        for index in 0..self.unacked.len().min(WINDOW) {
            if in_flight >= self.congestion.window() {
                break;
            }
            if self.unacked[index].is_acked {
                continue;
            }
            in_flight += self.unacked[index].cost;
            if index == self.sent {
                let packet = &mut self.unacked[index];
                packet.first_sent = now;
                packet.last_sent = now;
                emit(&packet.content.bytes);
                self.sent += 1;
                stats.reliable_sent += 1;
            } else if self.resend_time(index).is_some_and(|due| due <= now) {
                emit(self.prepare_resend(index, now));
                stats.resent += 1;
            }
        }
    }

    /// When [`Self::transmit`] next has something to hand over.
    pub(super) fn deadline(&self) -> Option<Duration> {
        let mut in_flight = 0;
        let mut deadline: Option<Duration> = None;
        for (index, packet) in self.unacked.iter().enumerate().take(WINDOW) {
            if in_flight >= self.congestion.window() {
                break;
            }
            if index == self.sent {
                return Some(Duration::ZERO);
            }
            if !packet.is_acked {
                in_flight += packet.cost;
                deadline = deadline.into_iter().chain(self.resend_time(index)).min();
            }
        }
        deadline
    }

    /// When a packet that is sent and not acknowledged is to be sent again.
    #[inline]
    fn resend_time(&self, index: usize) -> Option<Duration> {
        let packet = &self.unacked[index];
        if packet.loss_threshold.is_before(self.highest_ack) {
            Some(packet.last_sent)
        } else if index == 0 {
            Some(packet.last_sent + self.probe_interval())
        } else if self.last_ack > packet.last_sent {
            Some(packet.last_sent + self.round_trip.timeout())
        } else {
            None
        }
    }

    #[inline]
    fn probe_interval(&self) -> Duration {
        let timeout = self.round_trip.timeout();
        if self.unacked[0].resends == 0 {
            timeout
        } else if self.clean_acks_needed > 0 {
            LOSSY_PROBE_INTERVAL
        } else {
            (timeout * (1 << self.probes.min(8))).min(MAX_BACK_OFF).max(timeout)
        }
    }

    #[cold]
    fn prepare_resend(&mut self, index: usize, now: Duration) -> &[u8] {
        let packet = &mut self.unacked[index];
        if packet.loss_threshold.is_before(self.highest_ack) || self.last_ack > packet.last_sent {
            self.congestion.on_loss(now, packet.first_sent);
        } else {
            self.congestion.on_timeout(now, packet.first_sent);
            self.probes = self.probes.saturating_add(1);
        }
        if !packet.content.unreliable.is_empty() {
            if self.trimmed_in_a_row < MAX_TRIMMED_IN_A_ROW {
                self.trimmed_in_a_row += 1;
                packet.content.drop_unreliable();
            } else {
                self.trimmed_in_a_row = 0;
                packet.content.unreliable.clear();
            }
        }
        packet.last_sent = now;
        packet.loss_threshold = self.oldest.plus(self.sent);
        packet.resends = packet.resends.saturating_add(1);
        &packet.content.bytes
    }

    #[inline]
    fn forget_acknowledged(&mut self, now: Duration) {
        while let Some(packet) = self.unacked.front_mut().filter(|packet| packet.is_acked) {
            // Copying all of a packet whose flag was just set would stall the processor.
            let content = std::mem::take(&mut packet.content);
            self.unacked.pop_front();
            self.oldest = self.oldest.plus(1);
            self.oldest_since = now;
            self.sent -= 1;
            if self.spare_bytes + content.bytes.capacity() <= MAX_SPARE_BYTES {
                self.spare_bytes += content.bytes.capacity();
                self.spare.push(content);
            }
        }
    }

    fn next(&self) -> Seq {
        self.oldest.plus(self.unacked.len())
    }

    /// Makes the next packet of the bundle's bytes in `body`.
    fn push_packet(&mut self, bundle: &Bundle, body: Range<usize>, fragment: Option<(Seq, Seq)>) {
        let seq = self.next();
        let request = bundle.request_footer(&body);
        let mut flags = flag::ON_CHANNEL | flag::RELIABLE | flag::SEQUENCE;
        flags |= fragment.map_or(0, |_| flag::FRAGMENT) | request.map_or(0, |_| flag::REQUESTS);

        let mut content = self.spare.pop().unwrap_or_default();
        let Content { bytes, unreliable } = &mut content;
        self.spare_bytes -= bytes.capacity();
        bytes.clear();
        // Each of thousands of channels keeps a few, so none is much larger than its packet.
        let size = (body.len() + MAX_FLAGS_AND_FOOTERS).next_multiple_of(64);
        if bytes.capacity() > 4 * size {
            bytes.shrink_to(size);
        }
        bytes.reserve_exact(size);
        bytes.extend_from_slice(&flags.to_le_bytes());
        bytes.extend_from_slice(&bundle.as_bytes()[body.clone()]);
        if let Some((first, last)) = fragment {
            bytes.extend([first, last].iter().flat_map(|seq| seq.get().to_le_bytes()));
        }
        bytes.extend(request.iter().flatten());
        bytes.extend_from_slice(&seq.get().to_le_bytes());

        unreliable.clear();
        // A request's footer holds its offset, so nothing before it may be left out.
        if request.is_none() {
            let in_packet = |offset: usize| (offset - body.start + FLAGS_SIZE) as u16;
            for range in bundle.unreliable_within(&body) {
                unreliable.push(in_packet(range.start)..in_packet(range.end));
            }
        }

        let cost = self.congestion.cost(bytes.len());
        self.outstanding += cost;
        self.unacked.push_back(Unacked {
            content,
            cost,
            first_sent: Duration::ZERO,
            last_sent: Duration::ZERO,
            loss_threshold: seq,
            resends: 0,
            is_acked: false,
        });
    }
}
