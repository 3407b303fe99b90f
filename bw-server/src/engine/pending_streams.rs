//! Streams that have been accepted and have no session yet.

use std::collections::BTreeMap;
use std::net::SocketAddrV4;
use std::time::Duration;

use bw_runtime::Transport;
use bw_runtime::login::LoginRequest;
use bw_runtime::mercury::{Bundle, StreamChannel};
use bw_runtime::stream::Rest;

use super::io::Io;
use super::route::{Route, StreamId};

pub(crate) const MAX_PENDING_STREAMS: usize = 4096;
/// The longest frame from such a stream.
const MAX_FRAME: usize = 2048;
/// The bytes that it may send in all.
const MAX_BYTES: u64 = 32 << 10;

/// A stream's channel, which is made when the first byte has shown its transport.
pub(super) struct Recognised {
    pub(super) transport: Transport,
    pub(super) channel: StreamChannel,
}

struct PendingStream {
    address: SocketAddrV4,
    recognised: Option<Recognised>,
    deadline: Duration,
}

/// The stream has sent what no login sends, and is to be closed.
pub(super) struct BadStream;

#[derive(Default)]
pub(super) struct PendingStreams(BTreeMap<StreamId, PendingStream>);

impl PendingStreams {
    pub(super) fn is_full(&self) -> bool {
        self.0.len() >= MAX_PENDING_STREAMS
    }

    pub(super) fn contains(&self, id: StreamId) -> bool {
        self.0.contains_key(&id)
    }

    pub(super) fn insert(&mut self, id: StreamId, address: SocketAddrV4, deadline: Duration) {
        self.0.insert(id, PendingStream { address, recognised: None, deadline });
    }

    /// Forgets a stream, and returns its channel if it has one.
    pub(super) fn remove(&mut self, id: StreamId) -> Option<Recognised> {
        self.0.remove(&id)?.recognised
    }

    /// Takes a stream's bytes, and answers its transport's handshake.
    pub(super) fn receive(
        &mut self,
        route: Route,
        bytes: &[u8],
        allowed: &[Transport],
        now: Duration,
        io: &mut impl Io,
    ) -> Result<(), BadStream> {
        let Some(stream) = route.stream.and_then(|id| self.0.get_mut(&id)) else { return Ok(()) };
        let Recognised { transport, channel } = match &mut stream.recognised {
            Some(recognised) => recognised,
            None => {
                let transport = Transport::recognise(bytes).ok_or(BadStream)?;
                let channel = StreamChannel::accept(transport, MAX_FRAME);
                stream.recognised.insert(Recognised { transport, channel })
            }
        };
        channel.push(now, bytes);
        channel.transmit(|bytes| io.send(route, bytes));
        if !allowed.contains(transport) || channel.stats().bytes_received > MAX_BYTES {
            return Err(BadStream);
        }
        Ok(())
    }

    /// The next request that has come whole, if the stream is still pending.
    pub(super) fn next_request(&mut self, id: StreamId) -> Result<Option<LoginRequest>, BadStream> {
        let Some(recognised) = self.recognised(id) else { return Ok(None) };
        match recognised.channel.next_bundle() {
            Ok(Some(messages)) => LoginRequest::read(messages, true).map(Some).ok_or(BadStream),
            Ok(None) => Ok(None),
            Err(_) => Err(BadStream),
        }
    }

    pub(super) fn reply(&mut self, route: Route, reply_id: u32, body: &[u8], io: &mut impl Io) {
        let Some(recognised) = route.stream.and_then(|id| self.recognised(id)) else { return };
        let mut bundle = Bundle::new(recognised.transport);
        bundle.reply(reply_id, &Rest(body));
        recognised.channel.send(&bundle);
        recognised.channel.transmit(|bytes| io.send(route, bytes));
    }

    pub(super) fn close_expired(&mut self, now: Duration, io: &mut impl Io) {
        for (id, stream) in self.0.extract_if(.., |_, stream| now >= stream.deadline) {
            tracing::debug!(address = %stream.address, "closed a stream that never logged in");
            io.close(id);
        }
    }

    fn recognised(&mut self, id: StreamId) -> Option<&mut Recognised> {
        self.0.get_mut(&id)?.recognised.as_mut()
    }
}
