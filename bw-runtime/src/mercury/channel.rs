use std::time::Duration;

use super::{Bundle, LinkError, LinkStats, Messages, StreamChannel, UdpChannel};

/// An established link of either kind, for code that need not care which.
///
/// Each method is that of [`UdpChannel`], or its equal on a stream.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "UDP is the usual kind and the hot path")]
pub enum Channel {
    /// Over UDP.
    Udp(UdpChannel),
    /// Over TCP or WebSocket.
    Stream(StreamChannel),
}

impl Channel {
    /// Takes a datagram or a piece of the stream, and delivers the bundles that it completes.
    #[inline]
    pub fn receive(
        &mut self,
        now: Duration,
        bytes: &mut [u8],
        mut deliver: impl FnMut(Messages<'_>),
    ) -> Result<(), LinkError> {
        match self {
            Self::Udp(channel) => channel.receive(now, bytes, deliver),
            Self::Stream(channel) => {
                channel.push(now, bytes);
                while let Some(messages) = channel.next_bundle()? {
                    deliver(messages);
                }
                Ok(())
            }
        }
    }

    /// Queues a bundle.
    pub fn send(&mut self, bundle: &Bundle) {
        match self {
            Self::Udp(channel) => channel.send(bundle),
            Self::Stream(channel) => channel.send(bundle),
        }
    }

    /// Emits what is due to be sent.
    #[inline]
    pub fn transmit(&mut self, now: Duration, emit: impl FnMut(&[u8])) {
        match self {
            Self::Udp(channel) => channel.transmit(now, emit),
            Self::Stream(channel) => channel.transmit(emit),
        }
    }

    /// Emits the acknowledgements that no packet has carried yet.
    pub fn transmit_acks(&mut self, emit: impl FnMut(&[u8])) {
        if let Self::Udp(channel) = self {
            channel.transmit_acks(emit);
        }
    }

    /// When [`Self::transmit`] next has something to emit.
    pub fn deadline(&self) -> Option<Duration> {
        match self {
            Self::Udp(channel) => channel.deadline(),
            Self::Stream(channel) => channel.has_output().then_some(Duration::ZERO),
        }
    }

    /// Whether [`Self::transmit_acks`] has something to emit.
    pub fn owes_ack(&self) -> bool {
        matches!(self, Self::Udp(channel) if channel.owes_ack())
    }

    /// Whether the channel has nothing left to send or to resend. A stream's socket may still hold
    /// bytes.
    pub fn is_settled(&self) -> bool {
        match self {
            Self::Udp(channel) => channel.unacknowledged() == 0,
            Self::Stream(channel) => !channel.has_output(),
        }
    }

    /// Whether new bundles should be held back. For a stream, only its socket knows.
    pub fn is_congested(&self) -> bool {
        matches!(self, Self::Udp(channel) if channel.is_congested())
    }

    /// When the peer last showed itself alive.
    pub fn last_heard(&self) -> Option<Duration> {
        match self {
            Self::Udp(channel) => channel.last_heard(),
            Self::Stream(channel) => channel.last_heard(),
        }
    }

    /// When to give the link up if its oldest packet stays unacknowledged: `timeout` after that
    /// packet began to hold up the rest. This catches a path that drops long datagrams, where the
    /// peer is still heard.
    #[inline]
    pub fn stall_deadline(&self, timeout: Duration) -> Option<Duration> {
        let Self::Udp(channel) = self else { return None };
        let since = channel.waiting_since()?;
        // A peer that fell silent at about the same time is simply gone, and times out as that.
        let is_heard = channel.last_heard()?.saturating_sub(since) > timeout / 4;
        since.checked_add(timeout).filter(|_| is_heard)
    }

    /// How many packets the peer has yet to acknowledge. A stream has none.
    pub fn unacknowledged(&self) -> usize {
        match self {
            Self::Udp(channel) => channel.unacknowledged(),
            Self::Stream(_) => 0,
        }
    }

    /// The counts so far.
    pub fn stats(&self) -> LinkStats {
        match self {
            Self::Udp(channel) => channel.stats(),
            Self::Stream(channel) => channel.stats(),
        }
    }
}
