use std::cell::Cell;
use std::time::Duration;

use super::incoming::Incoming;
use super::mtu::Mtu;
use super::outgoing::Outgoing;
use super::packet::flag;
use super::{
    Blowfish, Bundle, DEFAULT_MTU, LinkError, LinkStats, Messages, Packet, PacketError, Seq,
};
use crate::prefetch::prefetch;

/// One end of a reliable, ordered channel over UDP.
///
/// Times are counted from any fixed moment. See the [module](super) for an example.
#[derive(Debug)]
pub struct UdpChannel {
    cipher: Option<Blowfish>,
    incoming: Incoming,
    outgoing: Outgoing,
    mtu: Mtu,
    /// Bare acknowledgements are numbered apart from reliable packets.
    last_bare_ack: Seq,
    last_heard: Option<Duration>,
    stats: LinkStats,
}

thread_local! {
    /// Where a datagram is put together. One for each channel would seldom be in the cache.
    static DATAGRAM: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

impl UdpChannel {
    /// A new channel that takes bundles of up to `max_bundle` bytes.
    pub fn new(cipher: Option<Blowfish>, max_bundle: usize) -> Self {
        Self::starting_at(Seq::default(), cipher, max_bundle)
    }

    /// A channel whose packets are numbered from `first` both ways. BigWorld starts at 0.
    #[doc(hidden)]
    pub fn starting_at(first: Seq, cipher: Option<Blowfish>, max_bundle: usize) -> Self {
        let mtu = Mtu::new(DEFAULT_MTU);
        Self {
            cipher,
            incoming: Incoming::new(first, max_bundle),
            outgoing: Outgoing::new(first, mtu),
            mtu,
            last_bare_ack: Seq::default(),
            last_heard: None,
            stats: LinkStats::default(),
        }
    }

    /// Sets the path's MTU, before anything is sent. Give [its bundles](Bundle::with_mtu) the same.
    pub fn with_mtu(mut self, mtu: usize) -> Self {
        self.mtu = Mtu::new(mtu);
        self.outgoing.set_mtu(self.mtu);
        self
    }

    /// Takes a datagram, decrypting it in place, and delivers each bundle that is now in order.
    ///
    /// A damaged or foreign datagram is counted, and changes nothing else.
    #[inline]
    pub fn receive(
        &mut self,
        now: Duration,
        datagram: &mut [u8],
        mut deliver: impl FnMut(Messages<'_>),
    ) -> Result<(), LinkError> {
        self.stats.packets_received += 1;
        self.stats.bytes_received += datagram.len() as u64;
        let bytes = match decrypt(self.cipher.as_ref(), datagram) {
            Ok(bytes) => bytes,
            Err(error) => return self.discard(error),
        };
        // Borrowed from the `Result`: moving a struct that was just written stalls the processor.
        let parsed = Packet::parse(bytes);
        let packet = match parsed {
            Ok(ref packet) => packet,
            Err(error) => return self.discard(error),
        };
        if let Err(error) = self.check(packet, bytes) {
            return self.discard(error);
        }
        self.outgoing.on_acks(now, packet.cumulative_ack, packet.acks(bytes));
        if self.incoming.accept(packet, bytes, &mut self.stats, &mut deliver)? {
            self.last_heard = Some(now);
        }
        Ok(())
    }

    /// Queues a bundle for the next [`Self::transmit`], and keeps it until it is acknowledged.
    ///
    /// Nothing limits the queue: hold bundles back while the channel [is congested].
    ///
    /// [is congested]: Self::is_congested
    pub fn send(&mut self, bundle: &Bundle) {
        self.outgoing.push(bundle);
    }

    /// Emits the datagrams that are due: resends, then new packets.
    #[inline]
    pub fn transmit(&mut self, now: Duration, mut emit: impl FnMut(&[u8])) {
        let Self { cipher, incoming, outgoing, stats, mtu, .. } = self;
        let mut packets = 0;
        let mut bytes = 0;
        outgoing.transmit(now, stats, |packet| {
            bytes += finish(packet, incoming, *mtu, cipher.as_ref(), &mut emit);
            packets += 1;
        });
        stats.packets_sent += packets;
        stats.bytes_sent += bytes;
    }

    /// Emits the acknowledgements that no packet has carried yet.
    pub fn transmit_acks(&mut self, mut emit: impl FnMut(&[u8])) {
        self.incoming.schedule_extra_ack();
        while self.incoming.owes_ack() {
            self.last_bare_ack = self.last_bare_ack.plus(1);
            let [low, high] = (flag::ON_CHANNEL | flag::SEQUENCE).to_le_bytes();
            let [a, b, c, d] = self.last_bare_ack.get().to_le_bytes();
            let packet = [low, high, a, b, c, d];
            let cipher = self.cipher.as_ref();
            self.stats.bytes_sent +=
                finish(&packet, &mut self.incoming, self.mtu, cipher, &mut emit);
            self.stats.packets_sent += 1;
        }
        self.incoming.end_round();
    }

    /// Makes the next [`Self::transmit_acks`] emit a datagram, to show the peer that this end is alive.
    pub fn keep_alive(&mut self) {
        self.incoming.repeat_ack();
    }

    /// When [`Self::transmit`] next has something to emit.
    pub fn deadline(&self) -> Option<Duration> {
        self.outgoing.deadline()
    }

    /// Whether [`Self::transmit_acks`] has something to emit.
    pub fn owes_ack(&self) -> bool {
        self.incoming.owes_ack() || self.incoming.has_extra_acks()
    }

    /// How many packets are in flight or waiting for the window.
    pub fn unacknowledged(&self) -> usize {
        self.outgoing.unacknowledged()
    }

    /// Whether the window is full, so that a new bundle would have to wait.
    pub fn is_congested(&self) -> bool {
        self.outgoing.is_congested()
    }

    /// Since when the oldest packet in flight has been holding up the rest.
    #[inline]
    pub(super) fn waiting_since(&self) -> Option<Duration> {
        self.outgoing.waiting_since()
    }

    /// When a valid packet that was no repeat last arrived.
    pub fn last_heard(&self) -> Option<Duration> {
        self.last_heard
    }

    #[inline]
    pub(crate) fn prefetch_queue(&self) {
        self.outgoing.prefetch();
    }

    #[inline]
    pub(crate) fn prefetch_cipher(&self) {
        if let Some(cipher) = &self.cipher {
            prefetch(&*cipher.0);
        }
    }

    #[inline]
    pub(crate) fn prefetch_packet(&self) {
        self.outgoing.prefetch_packet();
    }

    /// The counts so far.
    pub fn stats(&self) -> LinkStats {
        let times = self.outgoing.round_trip();
        LinkStats {
            round_trip: times.mean(),
            latest_round_trip: times.latest,
            round_trips_timed: times.count,
            ..self.stats
        }
    }

    /// A bad datagram is no fault of the link.
    #[cold]
    fn discard(&mut self, error: PacketError) -> Result<(), LinkError> {
        tracing::debug!(%error, "dropped a datagram");
        self.stats.dropped += 1;
        Ok(())
    }

    /// Checks a whole packet before any of it takes effect.
    #[inline(always)]
    fn check(&mut self, packet: &Packet, bytes: &[u8]) -> Result<(), PacketError> {
        let was_sent = |end| self.outgoing.has_sent_before(end);
        if !packet.cumulative_ack.is_none_or(was_sent)
            || !packet.acks(bytes).all(|seq| was_sent(seq.plus(1)))
        {
            return Err(PacketError::AcksUnsent);
        }
        self.incoming.check(packet, bytes)
    }
}

#[inline(always)]
pub(super) fn decrypt<'a>(
    cipher: Option<&Blowfish>,
    datagram: &'a mut [u8],
) -> Result<&'a mut [u8], PacketError> {
    match cipher {
        Some(cipher) => cipher.open(datagram),
        None => Ok(datagram),
    }
}

/// Adds the latest acknowledgements to a packet, encrypts it and emits it. Returns its length.
#[inline]
fn finish(
    packet: &[u8],
    incoming: &mut Incoming,
    mtu: Mtu,
    cipher: Option<&Blowfish>,
    emit: &mut impl FnMut(&[u8]),
) -> u64 {
    // A connection that is dropped as its thread ends may outlive the buffer.
    let mut datagram = DATAGRAM.try_with(Cell::take).unwrap_or_default();
    datagram.clear();
    datagram.extend_from_slice(packet);
    let room = mtu.max_packet().saturating_sub(packet.len());
    let [low, high] = incoming.write_acks(&mut datagram, room).to_le_bytes();
    datagram[0] |= low;
    datagram[1] |= high;
    if let Some(cipher) = cipher {
        cipher.seal(&mut datagram);
    }
    emit(&datagram);
    let length = datagram.len() as u64;
    DATAGRAM.try_with(|kept| kept.set(datagram)).ok();
    length
}
