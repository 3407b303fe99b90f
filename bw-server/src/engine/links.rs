//! Sorts what arrives: to a session, to one that is closing, or to the gate.

use std::io::ErrorKind;
use std::net::SocketAddrV4;
use std::time::Duration;

use bw_runtime::Transport;
use bw_runtime::login::{LoginReply, LoginRequest};
use bw_runtime::mercury::{Blowfish, Bundle, Messages, StreamChannel};
use bw_runtime::stream::Rest;

use super::{Engine, Io, Route, StreamId};
use crate::{Challenge, Departure, Game};

/// The longest frame from a stream that has not logged in.
const MAX_LOGIN_FRAME: usize = 2048;
pub(crate) const MAX_STRANGERS: usize = 4096;
/// The bytes that such a stream may send in all.
const MAX_STRANGE_BYTES: u64 = 32 << 10;
const PATIENCE: Duration = Duration::from_secs(20);
const PATIENCE_WITH_CHALLENGE: Duration = Duration::from_secs(90);

pub(super) struct Stranger {
    address: SocketAddrV4,
    /// Made when the first byte has shown which kind it is.
    pub(super) channel: Option<(Transport, StreamChannel)>,
    deadline: Duration,
}

impl<G: Game> Engine<G> {
    #[inline]
    pub(crate) fn receive(&mut self, route: Route, bytes: &mut [u8], io: &mut impl Io) {
        if let Some(&client) = self.routes.get(&route) {
            self.hear_peer(client, bytes);
            self.see_off(io);
        } else if let Some((channel, _)) = self.closing.get_mut(&route) {
            // Only acknowledgements still matter, and a stream has none.
            if route.stream.is_none() {
                channel.receive(self.now, bytes, |_| {}).ok();
            }
        } else if let Some(stream) = route.stream {
            self.hear_stranger(route, stream, bytes, io);
        } else if let Some(request) =
            Messages::off_channel(bytes).ok().and_then(|it| LoginRequest::read(it, false))
            && (self.config.transports.iter().any(|transport| !transport.is_stream())
                || matches!(request, LoginRequest::Probe { .. }))
        {
            self.handle_login_request(route, request, io);
        }
    }

    /// Returns whether a new stream is welcome.
    pub(crate) fn open_stream(&mut self, stream: StreamId, route: Route) -> bool {
        let patience = if self.config.challenge == Challenge::None {
            PATIENCE
        } else {
            PATIENCE_WITH_CHALLENGE
        };
        let address = route.address;
        let is_welcome = self.strangers.len() < MAX_STRANGERS
            && (self.gate.admissions.take_owed_stream(*address.ip()) || self.spend(route));
        if is_welcome {
            self.strangers
                .insert(stream, Stranger { address, channel: None, deadline: self.now + patience });
        } else {
            self.log_refusal(route, None, "too many streams are being opened");
        }
        is_welcome
    }

    /// The peer has closed a stream, which is an `UnexpectedEof`, or it has failed.
    pub(crate) fn stream_ended(&mut self, route: Route, cause: ErrorKind, io: &mut impl Io) {
        if let Some(&client) = self.routes.get(&route) {
            let departure = match cause {
                ErrorKind::UnexpectedEof => Departure::LoggedOff,
                ErrorKind::TimedOut => Departure::TimedOut,
                other => Departure::Lost(other),
            };
            self.world.dismiss(client, departure);
            self.see_off(io);
        }
        self.close_stream(route, io);
    }

    fn close_stream(&mut self, route: Route, io: &mut impl Io) {
        self.closing.remove(&route);
        if let Some(stream) = route.stream {
            self.strangers.remove(&stream);
            io.close(stream);
        }
    }

    pub(super) fn reply(
        &mut self,
        route: Route,
        reply_id: u32,
        reply: &LoginReply,
        cipher: Option<&Blowfish>,
        io: &mut impl Io,
    ) {
        self.answer(route, reply_id, &reply.encode(cipher).unwrap_or_default(), io);
    }

    pub(super) fn answer(&mut self, route: Route, reply_id: u32, answer: &[u8], io: &mut impl Io) {
        let Some(stream) = route.stream else {
            let mut bundle = Bundle::default();
            bundle.reply(reply_id, &Rest(answer));
            if let Ok(datagram) = bundle.to_datagram() {
                io.send(route, &datagram);
            }
            return;
        };
        if let Some((transport, channel)) =
            self.strangers.get_mut(&stream).and_then(|it| it.channel.as_mut())
        {
            let mut bundle = Bundle::new(*transport);
            bundle.reply(reply_id, &Rest(answer));
            channel.send(&bundle);
            channel.transmit(|bytes| io.send(route, bytes));
        }
    }

    /// Resends last words, and ends the links whose time is up.
    pub(super) fn tend_links(&mut self, io: &mut impl Io) {
        let now = self.now;
        self.closing.retain(|&route, (channel, until)| {
            channel.transmit(now, |bytes| io.send(route, bytes));
            channel.acknowledge(|bytes| io.send(route, bytes));
            // Closing a stream first could make the system throw away what the peer has not read.
            let lingers = now < *until && (route.stream.is_some() || !channel.is_settled());
            route.stream.filter(|_| !lingers).inspect(|&stream| io.close(stream));
            lingers
        });
        for (stream, stranger) in self.strangers.extract_if(|_, stranger| now >= stranger.deadline)
        {
            tracing::debug!(address = %stranger.address, "closed a stream that never logged in");
            io.close(stream);
        }
    }

    fn hear_stranger(&mut self, route: Route, stream: StreamId, bytes: &[u8], io: &mut impl Io) {
        let Some(stranger) = self.strangers.get_mut(&stream) else { return };
        if stranger.channel.is_none() {
            stranger.channel = Transport::recognise(bytes)
                .map(|transport| (transport, StreamChannel::accept(transport, MAX_LOGIN_FRAME)));
        }
        let Some((transport, channel)) = &mut stranger.channel else {
            return self.close_stream(route, io);
        };
        channel.push(self.now, bytes);
        channel.transmit(|bytes| io.send(route, bytes));
        if !self.config.transports.contains(transport)
            || channel.stats().bytes_received > MAX_STRANGE_BYTES
        {
            return self.close_stream(route, io);
        }
        while let Some((_, channel)) =
            self.strangers.get_mut(&stream).and_then(|it| it.channel.as_mut())
        {
            let request = match channel.next_bundle() {
                Ok(None) => return,
                Ok(Some(messages)) => LoginRequest::read(messages, true),
                Err(_) => None,
            };
            match request {
                Some(request) => self.handle_login_request(route, request, io),
                None => return self.close_stream(route, io),
            }
        }
    }
}
