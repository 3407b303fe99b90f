//! The link of each client that has a session, from its opening to its end.

use std::time::Duration;

use bw_runtime::Transport;
use bw_runtime::mercury::{Bundle, Channel, LinkError, Messages, UdpChannel};
use bw_runtime::protocol::ClientMessage;

use super::admission::{Ticket, random_key};
use super::gate::KeyShown;
use super::rates::{Bucket, Rate};
use super::{Engine, Io, Route, ServerStats, guarded};
use crate::world::Inbound;
use crate::{ClientId, Departure, Game, Limits, World};

/// A client's whole queue of calls, with room to spare.
const LEAST_BUNDLE_LIMIT: usize = 512 << 10;
/// How long a new session may take to show that its address is real.
const FIRST_WORD: Duration = Duration::from_secs(20);
const LINGER: Duration = Duration::from_secs(2);
/// Datagrams beyond this are not even decrypted. Anyone can forge them, so they cost no session.
const DATAGRAMS: Rate = Rate { per_second: 1000, burst: 1 };

pub(super) struct Peer {
    pub(super) client: ClientId,
    route: Route,
    channel: Channel,
    session_key: u32,
    opened: Duration,
    /// Whether it has sent a sound packet. Until then it is sent nothing but its session key.
    is_heard: bool,
    last_served: Duration,
    datagrams: Bucket,
    messages: Bucket,
    bytes: Bucket,
    caused: Bucket,
}

/// Handles one client's bundles.
struct Hearing<'a, G> {
    game: &'a mut G,
    world: &'a mut World,
    stats: &'a mut ServerStats,
    limits: &'a Limits,
    now: Duration,
    client: ClientId,
    session_key: u32,
    messages: &'a mut Bucket,
    bytes: &'a mut Bucket,
    caused: &'a mut Bucket,
}

impl<G: Game> Engine<G> {
    pub(super) fn open_session(
        &mut self,
        route: Route,
        KeyShown { login_key, reply_id }: KeyShown,
        io: &mut impl Io,
    ) {
        let Some(Ticket { identity, cipher, .. }) = self.gate.admissions.redeem(login_key) else {
            // A guess gets no answer, and a lucky one would still lack the cipher key.
            return;
        };
        let max_bundle = LEAST_BUNDLE_LIMIT.max(2 * self.config.limits.max_call);
        let stream = route.stream.and_then(|stream| self.strangers.remove(&stream)?.channel);
        let (transport, mut channel) = match stream {
            Some((transport, mut channel)) => {
                channel.encrypt(Some(cipher));
                channel.set_max_bundle(max_bundle);
                (transport, Channel::Stream(channel))
            }
            None => (Transport::Udp, Channel::Udp(UdpChannel::new(Some(cipher), max_bundle))),
        };
        let (session_key, mut bundle) =
            (random_key(|key| key != login_key), Bundle::new(transport));
        bundle.reply(reply_id, &session_key);
        channel.send(&bundle);
        channel.transmit(self.now, |bytes| io.send(route, bytes));

        tracing::info!(name = &*identity.name, address = %route.address, %transport, "logged in");
        let client = self.world.add_client(identity, route.address, transport);
        self.peers.resize_with(self.peers.len().max(client.slot() + 1), || None);
        self.peers[client.slot()] = Some(Box::new(Peer {
            client,
            route,
            channel,
            session_key,
            opened: self.now,
            is_heard: false,
            last_served: self.now,
            datagrams: Bucket::default(),
            messages: Bucket::default(),
            bytes: Bucket::default(),
            caused: Bucket::default(),
        }));
        self.routes.insert(route, client);
        self.stats.logins += 1;
        self.stats.clients += 1;
    }

    #[inline]
    pub(super) fn hear_peer(&mut self, client: ClientId, bytes: &mut [u8]) {
        let Self { game, world, stats, config, peers, now, .. } = self;
        let Some(peer) = &mut peers[client.slot()] else { return };
        bw_runtime::__prefetch(&**peer);
        peer.channel.prefetch();
        if peer.route.stream.is_none() && !peer.datagrams.take(*now, 1, DATAGRAMS) {
            return;
        }
        let Peer { channel, session_key, messages, bytes: allowance, caused, is_heard, .. } =
            &mut **peer;
        let (limits, now, session_key) = (&config.limits, *now, *session_key);
        let mut hearing = Hearing {
            game,
            world,
            stats,
            limits,
            now,
            client,
            session_key,
            messages,
            bytes: allowance,
            caused,
        };
        let received = channel.receive(now, bytes, |messages| {
            if !std::mem::replace(is_heard, true) {
                hearing.world.greet(client);
            }
            hearing
                .bundle(messages)
                .unwrap_or_else(|departure| hearing.world.dismiss(client, departure));
        });
        match received {
            Ok(()) => {}
            Err(LinkError::Closed) => world.dismiss(client, Departure::LoggedOff),
            Err(error) => world.dismiss(client, Departure::Broken(error.to_string())),
        }
    }

    pub(super) fn serve_peers(&mut self, io: &mut impl Io) {
        let (now, timeout) = (self.now, self.config.timeout);
        for peer in self.peers.iter_mut().flatten() {
            let Peer { client, route, .. } = **peer;
            self.world.prefetch(client);
            peer.channel.prefetch();
            let is_stuck =
                peer.channel.is_congested() || route.stream.is_some_and(|it| io.is_backlogged(it));
            if is_stuck {
                self.world.hold(client);
            } else if peer.is_heard {
                self.world.serve(client, |bundle| peer.channel.send(bundle));
                peer.last_served = now;
            }
            peer.channel.transmit(now, |bytes| io.send(route, bytes));
            peer.channel.acknowledge(|bytes| io.send(route, bytes));

            // A client with nothing to say still acknowledges over UDP, and a stream shows its own end.
            let last_heard =
                peer.channel.last_heard().filter(|_| route.stream.is_none()).unwrap_or(now);
            if now >= last_heard + timeout || !peer.is_heard && now >= peer.opened + FIRST_WORD {
                self.world.dismiss(client, Departure::TimedOut);
            } else if peer.is_heard && now >= peer.last_served + timeout {
                self.world.dismiss(client, Departure::TooSlow);
            }
        }
    }

    /// Ends the sessions of all that have been dismissed.
    #[inline]
    pub(super) fn see_off(&mut self, io: &mut impl Io) {
        while let Some((client, departure, was_connected)) = self.world.next_leaving() {
            self.end_session(client, &departure, was_connected, io);
        }
    }

    fn end_session(
        &mut self,
        client: ClientId,
        departure: &Departure,
        was_connected: bool,
        io: &mut impl Io,
    ) {
        if was_connected {
            self.run_game(|game, world| game.on_disconnect(world, client, departure));
        }
        let Some(peer) = self.peers[client.slot()].take() else { return };
        let Peer { route, mut channel, .. } = *peer;
        if let Some(identity) = self.world.remove_client(client, |bundle| channel.send(bundle)) {
            tracing::info!(name = &*identity.name, %departure, "left");
            self.gate.admissions.release(&identity.name);
            self.world.close_account(&identity.name);
        }
        channel.transmit(self.now, |bytes| io.send(route, bytes));
        self.routes.remove(&route);
        self.closing.insert(route, (channel, self.now + LINGER));
        self.stats.clients -= 1;
        let is_orderly =
            matches!(departure, Departure::LoggedOff | Departure::Dismissed | Departure::Shutdown);
        self.stats.dropped += u64::from(!is_orderly);
    }
}

impl<G: Game> Hearing<'_, G> {
    #[inline]
    fn bundle(&mut self, mut messages: Messages<'_>) -> Result<(), Departure> {
        let rate = Rate { per_second: self.limits.bytes_per_second, burst: 8 };
        if !self.bytes.take(self.now, messages.remaining().max(1), rate) {
            return Err(Departure::Flooding);
        }
        let mut is_authentic = false;
        while !self.world.is_leaving(self.client) {
            let next = messages.next(|id| Some(ClientMessage::length(id)));
            let Some(message) = next.map_err(|error| Departure::Broken(error.to_string()))? else {
                break;
            };
            if message.body.len() > self.limits.max_call {
                return Err(Departure::Broken(format!(
                    "a message is over the limit of {} bytes",
                    self.limits.max_call
                )));
            }
            let inbound = match ClientMessage::decode(message.id, message.body) {
                Ok(Some(ClientMessage::Authenticate { key })) => {
                    is_authentic = key == self.session_key;
                    continue;
                }
                _ if is_authentic => self.world.receive(self.client, message)?,
                _ => Inbound::Refused,
            };
            let rate = Rate { per_second: self.limits.messages_per_second, burst: 2 };
            if !matches!(inbound, Inbound::Answer) && !self.messages.take(self.now, 1, rate) {
                return Err(Departure::Flooding);
            }
            self.act(inbound)?;
        }
        Ok(())
    }

    #[inline]
    fn act(&mut self, inbound: Inbound<'_>) -> Result<(), Departure> {
        let Self { game, world, client, .. } = self;
        match inbound {
            Inbound::Answer => {}
            Inbound::Refused => self.stats.refused += 1,
            Inbound::Connect => {
                let connected = guarded(*game, world, |game, world| {
                    game.on_connect(world, *client).map_err(|e| e.to_string())
                });
                connected.flatten().map_err(failure)?;
            }
            Inbound::Call(request) => {
                self.stats.calls += 1;
                world.caused = 0;
                let decoded = guarded(*game, world, |game, world| game.on_call(world, &request))
                    .map_err(failure)?;
                decoded.map_err(|error| Departure::Broken(error.to_string()))?;
                let per_second = self.limits.caused_bytes_per_second;
                let caused = world.caused.min(per_second as usize);
                if !self.caused.take(self.now, caused, Rate { per_second, burst: 4 }) {
                    return Err(Departure::Flooding);
                }
            }
            Inbound::Move(entity, motion) => {
                let is_allowed =
                    guarded(*game, world, |game, world| game.allows_move(world, entity, &motion))
                        .map_err(failure)?;
                self.stats.refused += u64::from(!is_allowed);
                world.finish_move(entity, is_allowed.then_some(motion));
            }
        }
        Ok(())
    }
}

fn failure(message: String) -> Departure {
    tracing::error!(?message, "the game failed, and a client is dropped for it");
    Departure::GameFailed(message)
}
