//! Sorts what arrives: to a session, to one that has ended, or to the login.

use std::io::ErrorKind;
use std::time::Duration;

use bw_runtime::login::LoginRequest;
use bw_runtime::mercury::Messages;

use super::Engine;
use super::dispatch::Dispatcher;
use super::io::Io;
use super::login_app::EncryptedLogin;
use super::pending_streams::BadStream;
use super::route::{Route, StreamId};
use crate::{Departure, Game};

impl<G: Game> Engine<G> {
    /// Handles datagrams in order, and meanwhile starts to load what the later ones will need.
    pub(crate) fn receive_batch(&mut self, datagrams: &mut [(Route, &mut [u8])], io: &mut impl Io) {
        let senders =
            Vec::from_iter(datagrams.iter().map(|(route, _)| self.peers.client_at(*route)));
        for (at, (route, datagram)) in datagrams.iter_mut().enumerate() {
            if let Some(&Some(second)) = senders.get(at + 2) {
                self.peers.prefetch(second);
                self.world.prefetch_client(second);
            }
            if let Some(&Some(next)) = senders.get(at + 1) {
                self.world.prefetch_player(next);
                self.peers.prefetch_channel(next);
            }
            self.receive(*route, datagram, io);
        }
    }

    /// Handles a datagram, or some bytes of a stream.
    #[inline]
    pub(crate) fn receive(&mut self, route: Route, bytes: &mut [u8], io: &mut impl Io) {
        if let Some(peer) = self.peers.peer_at(route) {
            let mut dispatcher = Dispatcher {
                game: &mut self.game,
                world: &mut self.world,
                stats: &mut self.stats,
                config: &self.config,
                now: self.clock.now,
                excused: self.clock.excused(),
                lag: Duration::ZERO,
            };
            peer.receive(bytes, &mut dispatcher);
            self.end_leaving_sessions(io);
        } else if self.condemned.contains(route) {
            self.condemned.receive(route, bytes, self.clock.now);
        } else if let Some(stream) = route.stream {
            if self.receive_login_stream(route, stream, bytes, io).is_err() {
                self.close_stream(route, io);
            }
        } else {
            self.receive_login_datagram(route, bytes, io);
        }
    }

    /// Returns whether a new stream may stay open.
    pub(crate) fn accept_stream(&mut self, stream: StreamId, route: Route) -> bool {
        self.login_app.accept_stream(stream, route, &mut self.pending_logins, &self.clock)
    }

    /// The peer has closed a stream, which is an `UnexpectedEof`, or it has failed.
    pub(crate) fn stream_ended(&mut self, route: Route, cause: ErrorKind, io: &mut impl Io) {
        if let Some(client) = self.peers.client_at(route) {
            let departure = match cause {
                ErrorKind::UnexpectedEof => Departure::LoggedOff,
                ErrorKind::TimedOut => Departure::TimedOut,
                other => Departure::Lost(other),
            };
            self.world.clients.disconnect(client, departure);
            self.end_leaving_sessions(io);
        }
        self.close_stream(route, io);
    }

    /// The answer to a search for servers, from a server that listens on `port`.
    pub(crate) fn answer_search(
        &mut self,
        route: Route,
        datagram: &[u8],
        port: u16,
    ) -> Option<Vec<u8>> {
        let digest = self.world.definitions().client.digest;
        self.login_app.answer_search(route, datagram, port, digest, &self.clock)
    }

    fn receive_login_datagram(&mut self, route: Route, datagram: &mut [u8], io: &mut impl Io) {
        let Ok(messages) = Messages::off_channel(datagram) else { return };
        let Some(request) = LoginRequest::read(messages, false) else { return };
        let allows_datagrams = self.config.transports.iter().any(|it| !it.is_stream());
        if allows_datagrams || matches!(request, LoginRequest::Probe { .. }) {
            self.handle_login_request(route, request, io);
        }
    }

    fn receive_login_stream(
        &mut self,
        mut route: Route,
        stream: StreamId,
        bytes: &[u8],
        io: &mut impl Io,
    ) -> Result<(), BadStream> {
        let login_app = &mut self.login_app;
        let opened =
            login_app.streams.receive(stream, bytes, &self.config.transports, self.clock.now)?;
        if let Some(handshake) = opened {
            let logins = &mut self.pending_logins;
            match login_app.accept_handshake(route, &handshake, logins, &self.clock) {
                Ok(client) if client == route => {}
                Ok(client) => {
                    route = client;
                    io.reroute(route);
                }
                Err(status) => {
                    login_app.streams.refuse(route, status, io);
                    return Err(BadStream);
                }
            }
        }
        login_app.streams.transmit(route, io);
        while let Some(request) = self.login_app.streams.next_request(stream)? {
            self.handle_login_request(route, request, io);
        }
        Ok(())
    }

    fn handle_login_request(&mut self, route: Route, request: LoginRequest, io: &mut impl Io) {
        if self.is_stopping() {
            return;
        }
        match request {
            LoginRequest::Login { reply_id, version, params, solution } => {
                let login = EncryptedLogin { reply_id, version, params, solution };
                self.login_app.handle_login(route, login, &self.clock, &mut *self.secrets, io);
            }
            LoginRequest::Probe { reply_id } => {
                self.login_app.handle_probe(route, reply_id, self.stats.logins, &self.clock, io);
            }
            LoginRequest::BaseApp(request) => self.handle_base_app_login(route, request, io),
        }
    }

    fn close_stream(&mut self, route: Route, io: &mut impl Io) {
        self.condemned.remove(route);
        self.login_app.streams.close(route, io);
    }
}
