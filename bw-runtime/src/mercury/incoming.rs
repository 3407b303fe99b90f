//! The receiving half of a UDP channel: order, and what to acknowledge.

use std::collections::VecDeque;

use super::fragments::{Assembler, Piece};
use super::packet::flag;
use super::{LinkError, LinkStats, Messages, Packet, PacketError, Seq};

/// How far ahead of a gap packets are kept. Later ones are not acknowledged, so they come again.
const WINDOW: usize = 512;
/// How many selective acks are repeated, in case the packet that first held them was lost.
const REPEATED_ACKS: usize = 32;
/// After a sign of loss, acks go out this many more times even with nothing to carry them.
/// Otherwise a resend would have to survive both ways before the sender learnt anything.
const EXTRA_ACKS: u8 = 60;

#[derive(Debug)]
pub(super) struct Incoming {
    pub(super) expected: Seq,
    /// Packets from `expected` on. The first is always missing.
    pub(super) held: VecDeque<Option<(Piece, Box<[u8]>)>>,
    /// Held packets in order of arrival, of which the last `unsent_acks` were never acknowledged.
    acks: VecDeque<Seq>,
    unsent_acks: usize,
    owes_ack: bool,
    extra_acks: u8,
    has_acked_this_round: bool,
    pub(super) reliable: Assembler,
    unreliable: Assembler,
    last_unreliable: Option<Seq>,
    max_bundle: usize,
    /// Those of the packet that was last checked, in order.
    piggybacks: Vec<Packet>,
}

impl Incoming {
    pub(super) fn new(expected: Seq, max_bundle: usize) -> Self {
        Self {
            expected,
            held: VecDeque::new(),
            acks: VecDeque::new(),
            unsent_acks: 0,
            owes_ack: false,
            extra_acks: 0,
            has_acked_this_round: false,
            reliable: Assembler::default(),
            unreliable: Assembler::default(),
            last_unreliable: None,
            max_bundle,
            piggybacks: Vec::new(),
        }
    }

    pub(super) fn owes_ack(&self) -> bool {
        self.owes_ack || self.unsent_acks > 0
    }

    pub(super) fn repeat_ack(&mut self) {
        self.owes_ack = true;
    }

    pub(super) fn has_extra_acks(&self) -> bool {
        self.extra_acks > 0
    }

    /// After a sign of loss, a round that has carried no ack owes one.
    #[inline]
    pub(super) fn schedule_extra_ack(&mut self) {
        self.owes_ack |= self.has_extra_acks() && !self.has_acked_this_round;
    }

    /// A round is all that is sent up to the end of one `UdpChannel::transmit_acks`.
    #[inline]
    pub(super) fn end_round(&mut self) {
        self.extra_acks = self.extra_acks.saturating_sub(1);
        self.has_acked_this_round = false;
    }

    /// Checks that a packet belongs on a channel, and so do its piggybacks at any depth.
    #[inline(always)]
    pub(super) fn check(&mut self, packet: &Packet, bytes: &[u8]) -> Result<(), PacketError> {
        if !packet.has(flag::ON_CHANNEL) {
            return Err(PacketError::BadFlags);
        }
        self.piggybacks.clear();
        if packet.has(flag::PIGGYBACKS) {
            self.collect_piggybacks(packet, bytes)?;
        }
        Ok(())
    }

    /// Takes the packet that was last [checked](Self::check), and returns whether any of it was new.
    #[inline]
    pub(super) fn accept(
        &mut self,
        packet: &Packet,
        bytes: &mut [u8],
        stats: &mut LinkStats,
        deliver: &mut impl FnMut(Messages<'_>),
    ) -> Result<bool, LinkError> {
        let mut is_new = false;
        // Piggybacks come first, and the last index is the packet that carries them. One call serves
        // all, so that the delivery is inlined only once.
        for index in 0..=self.piggybacks.len() {
            let piggyback = self.piggybacks.get(index).cloned();
            is_new |=
                self.accept_one(piggyback.as_ref().unwrap_or(packet), bytes, stats, deliver)?;
        }
        Ok(is_new)
    }

    fn collect_piggybacks(&mut self, carrier: &Packet, bytes: &[u8]) -> Result<(), PacketError> {
        carrier.parse_piggybacks(bytes, &mut self.piggybacks)?;
        let mut searched = 0;
        while let Some(piggyback) = self.piggybacks.get(searched).cloned() {
            if piggyback.reliable_seq().is_none() {
                return Err(PacketError::BadFlags);
            }
            piggyback.parse_piggybacks(bytes, &mut self.piggybacks)?;
            searched += 1;
        }
        let expected = self.expected;
        self.piggybacks.sort_unstable_by_key(|packet| packet.seq.map(|seq| seq.since(expected)));
        Ok(())
    }

    #[inline]
    fn accept_one(
        &mut self,
        packet: &Packet,
        bytes: &mut [u8],
        stats: &mut LinkStats,
        deliver: &mut impl FnMut(Messages<'_>),
    ) -> Result<bool, LinkError> {
        let Some(seq) = packet.seq else { return Ok(false) };
        let piece = Piece { seq, fragment: packet.fragment, first_request: packet.first_request };
        let body = &mut bytes[packet.body.clone()];
        if !packet.has(flag::RELIABLE) {
            return Ok(self.accept_unreliable(piece, body, deliver));
        }

        self.owes_ack = true;
        if seq != self.expected {
            return Ok(self.hold(piece, body, stats));
        }
        stats.reliable_received += 1;
        self.advance(piece, body, deliver)?;
        while let Some((piece, mut body)) = self.held.front_mut().and_then(Option::take) {
            self.advance(piece, &mut body, deliver)?;
        }
        if !self.acks.is_empty() {
            self.forget_passed_acks();
        }
        Ok(true)
    }

    /// Appends the acknowledgement footers, in at most `room` bytes, and returns their flags.
    #[inline]
    pub(super) fn write_acks(&mut self, packet: &mut Vec<u8>, room: usize) -> u16 {
        let mut flags = flag::CUMULATIVE_ACK;
        let fitting = (room.saturating_sub(4 + 1) / 4).min(u8::MAX.into());
        let fresh = self.unsent_acks.min(fitting);
        let sent_before = self.acks.len() - self.unsent_acks;
        let repeated = sent_before.min(REPEATED_ACKS).min(fitting - fresh);
        if fresh + repeated > 0 {
            for seq in self.acks.range(sent_before - repeated..sent_before + fresh) {
                packet.extend_from_slice(&seq.get().to_le_bytes());
            }
            packet.push((fresh + repeated) as u8);
            flags |= flag::ACKS;
        }
        packet.extend_from_slice(&self.expected.get().to_le_bytes());
        self.unsent_acks -= fresh;
        self.owes_ack = false;
        self.has_acked_this_round = true;
        flags
    }

    #[inline]
    pub(super) fn advance(
        &mut self,
        piece: Piece,
        body: &mut [u8],
        deliver: &mut impl FnMut(Messages<'_>),
    ) -> Result<(), LinkError> {
        self.expected = self.expected.plus(1);
        self.held.pop_front();
        self.reliable.add(piece, body, self.max_bundle, deliver)
    }

    fn accept_unreliable(
        &mut self,
        piece: Piece,
        body: &mut [u8],
        deliver: &mut impl FnMut(Messages<'_>),
    ) -> bool {
        if self.last_unreliable.is_some_and(|last| !last.is_before(piece.seq)) {
            return false;
        }
        self.last_unreliable = Some(piece.seq);
        if piece.fragment.is_none_or(|(first, _)| first == piece.seq) {
            self.unreliable = Assembler::default();
        }
        // An unreliable bundle with a piece missing is simply lost.
        self.unreliable.add(piece, body, self.max_bundle, deliver).ok();
        true
    }

    fn hold(&mut self, piece: Piece, body: &[u8], stats: &mut LinkStats) -> bool {
        self.extra_acks = EXTRA_ACKS;
        let ahead = piece.seq.since(self.expected);
        if ahead >= WINDOW {
            stats.duplicates += u64::from(piece.seq.is_before(self.expected));
            return false;
        }
        if ahead >= self.held.len() {
            stats.missed += (ahead - self.held.len()) as u64;
            self.held.resize_with(ahead + 1, || None);
        }
        let is_new = self.held[ahead].is_none();
        if is_new {
            self.held[ahead] = Some((piece, body.into()));
            stats.reliable_received += 1;
        } else {
            // The sender missed our ack, so it is owed again.
            stats.duplicates += 1;
            self.retain_acks(|seq| seq != piece.seq);
        }
        self.acks.push_back(piece.seq);
        self.unsent_acks += 1;
        is_new
    }

    pub(super) fn forget_passed_acks(&mut self) {
        let expected = self.expected;
        self.retain_acks(|seq| expected.is_before(seq));
    }

    fn retain_acks(&mut self, keep: impl Fn(Seq) -> bool) {
        let unsent = self.acks.range(self.acks.len() - self.unsent_acks..);
        self.unsent_acks = unsent.filter(|&&seq| keep(seq)).count();
        self.acks.retain(|&seq| keep(seq));
    }
}
