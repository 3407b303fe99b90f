//! One socket's worth of a session.

use std::net::SocketAddrV4;
use std::time::Duration;

use super::{LinkId, Output};
use crate::mercury::{Bundle, Channel, LinkError, Messages, Transport};

pub(super) struct Link {
    pub(super) id: LinkId,
    address: SocketAddrV4,
    transport: Transport,
    is_open: bool,
    /// Over UDP, the link to a LoginApp has none.
    pub(super) channel: Option<Channel>,
    off_channel: Option<Vec<u8>>,
    /// Whether the socket of a stream has more than it can send.
    pub(super) is_backlogged: bool,
}

impl Link {
    pub(super) fn new(
        id: LinkId,
        address: SocketAddrV4,
        transport: Transport,
        channel: Option<Channel>,
    ) -> Self {
        Self {
            id,
            address,
            transport,
            is_open: false,
            channel,
            off_channel: None,
            is_backlogged: false,
        }
    }

    /// Sends a login request. Returns false if it does not fit in a datagram.
    pub(super) fn request(&mut self, bundle: &Bundle) -> bool {
        match &mut self.channel {
            Some(Channel::Stream(stream)) => stream.send(bundle),
            _ => self.off_channel = bundle.to_datagram().ok(),
        }
        self.transport != Transport::Udp || self.off_channel.is_some()
    }

    #[inline]
    pub(super) fn receive(
        &mut self,
        now: Duration,
        bytes: &mut [u8],
        deliver: impl FnMut(Messages<'_>),
    ) -> Result<(), LinkError> {
        match &mut self.channel {
            Some(channel) => channel.receive(now, bytes, deliver),
            None => {
                Messages::off_channel(bytes).map(deliver).ok();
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
        let (link, mut has_sent) = (self.id, false);
        if !std::mem::replace(&mut self.is_open, true) {
            out(Output::Open { link, address: self.address, transport: self.transport });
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
                channel.acknowledge(send);
            }
        }
        has_sent
    }

    pub(super) fn deadline(&self) -> Option<Duration> {
        if !self.is_open || self.off_channel.is_some() {
            return Some(Duration::ZERO);
        }
        self.channel.as_ref()?.deadline()
    }

    pub(super) fn owes_ack(&self) -> bool {
        self.channel.as_ref().is_some_and(Channel::owes_ack)
    }

    pub(super) fn is_congested(&self) -> bool {
        self.is_backlogged || self.channel.as_ref().is_some_and(Channel::is_congested)
    }

    pub(super) fn is_settled(&self) -> bool {
        self.channel.as_ref().is_none_or(Channel::is_settled)
    }

    pub(super) fn last_heard(&self) -> Option<Duration> {
        self.channel.as_ref()?.last_heard()
    }
}
