//! One direction of a UDP channel, as a capture shows it.

use super::fragments::Assembler;
use super::incoming::Incoming;
use super::udp_channel::decrypt;
use super::{Blowfish, LinkError, LinkStats, Messages, Packet, PacketError, Seq};

/// Puts a capture's packets in order. It sends nothing, and cannot ask for a packet again.
#[derive(Debug)]
pub struct PassiveChannel {
    cipher: Option<Blowfish>,
    incoming: Incoming,
    latest_ack: Seq,
    stats: LinkStats,
}

impl PassiveChannel {
    /// A channel that takes bundles of up to `max_bundle` bytes.
    pub fn new(cipher: Option<Blowfish>, max_bundle: usize) -> Self {
        Self {
            cipher,
            incoming: Incoming::new(Seq::default(), max_bundle),
            latest_ack: Seq::default(),
            stats: LinkStats::default(),
        }
    }

    /// Takes a datagram, decrypting it in place, and delivers each bundle that is now in order.
    pub fn receive(
        &mut self,
        datagram: &mut [u8],
        mut deliver: impl FnMut(Messages<'_>),
    ) -> Result<(), LinkError> {
        let Ok((packet, bytes)) = self.parse(datagram) else {
            self.stats.dropped += 1;
            return Ok(());
        };
        if let Some(ack) = packet.cumulative_ack
            && self.latest_ack.is_before(ack)
        {
            self.latest_ack = ack;
        }
        self.incoming.accept(&packet, bytes, &mut self.stats, &mut deliver)?;
        Ok(())
    }

    /// The counts of damaged, reliable and duplicate packets so far.
    pub fn stats(&self) -> LinkStats {
        self.stats
    }

    /// The reliable packet that is to be delivered next.
    pub(crate) fn expected(&self) -> Seq {
        self.incoming.expected
    }

    /// The reliable packet after the last that has come, in its turn or early.
    pub(crate) fn end_of_held(&self) -> Seq {
        self.expected().plus(self.incoming.held.len())
    }

    /// The packet that the sender expects from its peer.
    pub(crate) fn latest_ack(&self) -> Seq {
        self.latest_ack
    }

    /// Gives up on the packets before `end` that the capture lacks, and delivers each whole bundle
    /// that was waiting for them.
    pub(crate) fn skip_to(&mut self, end: Seq, mut deliver: impl FnMut(Messages<'_>)) {
        let incoming = &mut self.incoming;
        loop {
            if let Some((piece, mut body)) = incoming.held.front_mut().and_then(Option::take) {
                // A bundle with a piece missing is lost.
                incoming.advance(piece, &mut body, &mut deliver).ok();
            } else if incoming.expected.is_before(end) {
                let was_gap = incoming.held.pop_front().is_some();
                incoming.expected = if was_gap { incoming.expected.plus(1) } else { end };
                incoming.reliable = Assembler::default();
            } else {
                break;
            }
        }
        incoming.forget_passed_acks();
    }

    fn parse<'a>(&mut self, datagram: &'a mut [u8]) -> Result<(Packet, &'a mut [u8]), PacketError> {
        let bytes = decrypt(self.cipher.as_ref(), datagram)?;
        let packet = Packet::parse(bytes)?;
        self.incoming.check(&packet, bytes)?;
        Ok((packet, bytes))
    }
}
