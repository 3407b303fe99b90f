//! One socket's worth of a session.

use std::net::SocketAddrV4;
use std::time::Duration;

use super::{LinkId, Output};
use crate::mercury::{Bundle, Channel, LinkError, Messages, Transport};

/// An idle client speaks only to acknowledge, and a server that is not heard backs off. Without
/// this, both could fall silent on a lossy link.
const KEEP_ALIVE: Duration = Duration::from_millis(250);

/// The other end of a link.
pub(super) enum Remote {
    Socket(SocketAddrV4),
    /// The host finds it.
    Named {
        name: String,
        base_app: Option<SocketAddrV4>,
    },
}

pub(super) struct Link {
    pub(super) id: LinkId,
    remote: Remote,
    transport: Transport,
    is_open: bool,
    last_sent: Duration,
    /// Over UDP, the link to a LoginApp has none.
    pub(super) channel: Option<Channel>,
    off_channel: Option<Vec<u8>>,
    /// Since when the socket of a stream has had more than it can send.
    pub(super) backlogged_since: Option<Duration>,
    /// How many packets have been queued since the last that held a call, if one did.
    packets_after_call: Option<usize>,
}

impl Link {
    pub(super) fn new(
        id: LinkId,
        remote: Remote,
        transport: Transport,
        channel: Option<Channel>,
    ) -> Self {
        Self {
            id,
            remote,
            transport,
            is_open: false,
            last_sent: Duration::ZERO,
            channel,
            off_channel: None,
            backlogged_since: None,
            packets_after_call: None,
        }
    }

    /// Sends a login request. Returns false if it does not fit in a datagram.
    pub(super) fn request(&mut self, bundle: &Bundle) -> bool {
        match &mut self.channel {
            Some(Channel::Stream(stream)) => stream.send(bundle),
            _ => self.off_channel = bundle.to_datagram().ok(),
        }
        self.transport.is_stream() || self.off_channel.is_some()
    }

    /// Queues a bundle on the channel.
    #[inline]
    pub(super) fn send(&mut self, bundle: &Bundle, has_calls: bool) {
        let Some(channel) = &mut self.channel else { return };
        let before = channel.unacknowledged();
        channel.send(bundle);
        let added = channel.unacknowledged() - before;
        self.packets_after_call =
            if has_calls { Some(0) } else { self.packets_after_call.map(|count| count + added) };
    }

    /// Whether a call is known not to have reached the server yet.
    pub(super) fn has_undelivered_calls(&self) -> bool {
        let (Some(channel), Some(later)) = (&self.channel, self.packets_after_call) else {
            return false;
        };
        channel.unacknowledged() > later || self.backlogged_since.is_some()
    }

    /// Whether the server has acknowledged all that was sent. A stream cannot tell.
    pub(super) fn is_acknowledged(&self) -> bool {
        !self.transport.is_stream() && self.is_settled()
    }

    /// When sending will have made no progress for `timeout`.
    #[inline]
    pub(super) fn stall_deadline(&self, timeout: Duration) -> Option<Duration> {
        match self.backlogged_since {
            Some(since) => since.checked_add(timeout),
            None => self.channel.as_ref()?.stall_deadline(timeout),
        }
    }

    #[inline]
    pub(super) fn receive(
        &mut self,
        now: Duration,
        bytes: &mut [u8],
        mut deliver: impl FnMut(Messages<'_>),
    ) -> Result<(), LinkError> {
        match &mut self.channel {
            Some(channel) => channel.receive(now, bytes, deliver),
            None => {
                if let Ok(messages) = Messages::off_channel(bytes) {
                    deliver(messages);
                }
                Ok(())
            }
        }
    }

    /// Returns whether anything was sent.
    #[inline]
    pub(super) fn transmit(
        &mut self,
        now: Duration,
        may_acknowledge: bool,
        out: &mut impl FnMut(Output<'_>),
    ) -> bool {
        let link = self.id;
        let mut has_sent = false;
        if !self.is_open {
            self.is_open = true;
            out(match self.remote {
                Remote::Socket(address) => {
                    Output::Open { link, address, transport: self.transport }
                }
                Remote::Named { ref name, base_app } => Output::Connect { link, name, base_app },
            });
        }
        if self.keep_alive_deadline().is_some_and(|deadline| now >= deadline)
            && let Some(Channel::Udp(channel)) = &mut self.channel
        {
            channel.keep_alive();
            self.last_sent = now;
        }
        let mut send = |bytes: &[u8]| {
            has_sent = true;
            out(Output::Send { link, bytes });
        };
        if let Some(datagram) = self.off_channel.take() {
            send(&datagram);
        }
        if let Some(channel) = &mut self.channel {
            channel.transmit(now, &mut send);
            if may_acknowledge {
                channel.transmit_acks(send);
            }
        }
        if has_sent {
            self.last_sent = now;
        }
        has_sent
    }

    pub(super) fn deadline(&self) -> Option<Duration> {
        if !self.is_open || self.off_channel.is_some() {
            return Some(Duration::ZERO);
        }
        self.channel.as_ref()?.deadline().into_iter().chain(self.keep_alive_deadline()).min()
    }

    #[inline]
    fn keep_alive_deadline(&self) -> Option<Duration> {
        let is_established = !self.transport.is_stream() && self.last_heard().is_some();
        is_established.then(|| self.last_sent + KEEP_ALIVE)
    }

    pub(super) fn owes_ack(&self) -> bool {
        self.channel.as_ref().is_some_and(Channel::owes_ack)
    }

    pub(super) fn is_congested(&self) -> bool {
        self.backlogged_since.is_some() || self.channel.as_ref().is_some_and(Channel::is_congested)
    }

    pub(super) fn is_settled(&self) -> bool {
        self.channel.as_ref().is_none_or(Channel::is_settled)
    }

    pub(super) fn last_heard(&self) -> Option<Duration> {
        self.channel.as_ref()?.last_heard()
    }
}
