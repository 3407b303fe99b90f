//! Streams that have been accepted and have no session yet.

use std::collections::BTreeMap;
use std::time::Duration;

use bw_runtime::Transport;
use bw_runtime::login::LoginRequest;
use bw_runtime::mercury::{Bundle, Handshake, StreamChannel};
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
    route: Route,
    recognised: Option<Recognised>,
    has_opened: bool,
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

    pub(super) fn insert(&mut self, id: StreamId, route: Route, deadline: Duration) {
        self.0.insert(id, PendingStream { route, recognised: None, has_opened: false, deadline });
    }

    /// Forgets a stream, and returns its channel if it has one.
    pub(super) fn remove(&mut self, id: StreamId) -> Option<Recognised> {
        self.0.remove(&id)?.recognised
    }

    /// Takes a stream's bytes. If they complete its handshake, it returns that, for the caller to
    /// judge before [`Self::transmit`] answers. A transport with no handshake has an empty one.
    pub(super) fn receive(
        &mut self,
        id: StreamId,
        bytes: &[u8],
        allowed: &[Transport],
        now: Duration,
    ) -> Result<Option<Handshake>, BadStream> {
        let Some(stream) = self.0.get_mut(&id) else { return Ok(None) };
        let Recognised { transport, channel } = match &mut stream.recognised {
            Some(recognised) => recognised,
            None => {
                let transport = Transport::recognise(bytes).ok_or(BadStream)?;
                let channel = StreamChannel::accept(transport, MAX_FRAME);
                stream.recognised.insert(Recognised { transport, channel })
            }
        };
        channel.push(now, bytes);
        if !allowed.contains(transport) || channel.stats().bytes_received > MAX_BYTES {
            return Err(BadStream);
        }
        let handshake = channel.handshake();
        if stream.has_opened || handshake.is_none() && !channel.is_open() {
            return Ok(None);
        }
        stream.has_opened = true;
        Ok(Some(handshake.cloned().unwrap_or_default()))
    }

    /// Answers a stream's handshake and its pings.
    pub(super) fn transmit(&mut self, route: Route, io: &mut impl Io) {
        if let Some(recognised) = route.stream.and_then(|id| self.recognised(id)) {
            recognised.channel.transmit(|bytes| io.send(route, bytes));
        }
    }

    /// Forgets a stream whose handshake is refused, and answers that with an HTTP status.
    pub(super) fn refuse(&mut self, route: Route, status: &str, io: &mut impl Io) {
        let recognised = route.stream.and_then(|id| self.remove(id));
        if recognised.is_some_and(|it| it.channel.handshake().is_some()) {
            io.send(route, format!("HTTP/1.1 {status}\r\nContent-Length: 0\r\n\r\n").as_bytes());
        }
    }

    /// Closes a stream in good order, whether or not it is pending.
    pub(super) fn close(&mut self, route: Route, io: &mut impl Io) {
        let Some(id) = route.stream else { return };
        if let Some(stream) = self.0.remove(&id).filter(|stream| stream.has_opened)
            && let Some(Recognised { mut channel, .. }) = stream.recognised
        {
            channel.close();
            channel.transmit(|bytes| io.send(route, bytes));
        }
        io.close(id);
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
        let expired = self.0.values().filter(|stream| now >= stream.deadline);
        for route in Vec::from_iter(expired.map(|stream| stream.route)) {
            tracing::debug!(address = %route.address, "closed a stream that never logged in");
            self.close(route, io);
        }
    }

    fn recognised(&mut self, id: StreamId) -> Option<&mut Recognised> {
        self.0.get_mut(&id)?.recognised.as_mut()
    }
}
