//! The link of each client that has a session, from its opening to its end.

use std::time::Duration;

use bw_runtime::Transport;
use bw_runtime::login::BaseAppLogin;
use bw_runtime::mercury::{Bundle, Channel, LinkError, Messages, UdpChannel};
use bw_runtime::protocol::ClientMessage;
use bw_runtime::support::{prefetch, prefetch_channel};

use super::admission::{Ticket, holder, random_key};
use super::rates::{Bucket, Outage, Rate};
use super::{Engine, Io, Route, ServerStats, guarded};
use crate::world::Inbound;
use crate::{ClientId, Departure, Game, Limits, World};

/// A client's whole queue of calls, with room to spare.
const MIN_BUNDLE_LIMIT: usize = 512 << 10;
/// How long a new session may take to show that its address is real.
const FIRST_WORD: Duration = Duration::from_secs(20);
const LINGER: Duration = Duration::from_secs(2);
/// Datagrams beyond this are not even decrypted. Anyone can forge them, so they cost no session.
const DATAGRAMS: Rate = Rate::per_second(1000, 1);
/// What a stream may carry each second besides messages: framing, padding and pings.
const STREAM_OVERHEAD: u64 = 32 << 10;

pub(super) struct Peer {
    pub(super) client: ClientId,
    route: Route,
    channel: Channel,
    session_key: u32,
    opened: Duration,
    /// Whether it has sent a sound packet. Until then it is sent nothing but its session key.
    is_heard: bool,
    last_served: Duration,
    /// The last time that its link carried nothing.
    outage: Outage,
    /// For datagrams, or for the raw bytes of a stream.
    input: Bucket,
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
    /// How far back its unused allowance still counts.
    excused: Duration,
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
        Ticket { identity, cipher, .. }: Ticket,
        BaseAppLogin { login_key, reply_id }: BaseAppLogin,
        io: &mut impl Io,
    ) {
        let max_bundle = MIN_BUNDLE_LIMIT.max(2 * self.config.limits.max_call);
        let stream = route.stream.and_then(|stream| self.strangers.remove(&stream)?.channel);
        let (transport, mut channel) = match stream {
            Some((transport, mut channel)) => {
                channel.encrypt(Some(cipher));
                channel.set_max_bundle(max_bundle);
                (transport, Channel::Stream(channel))
            }
            None => {
                let channel = UdpChannel::new(Some(cipher), max_bundle).with_mtu(self.config.mtu);
                (Transport::default(), Channel::Udp(channel))
            }
        };
        let session_key = random_key(|key| key != login_key);
        let mut bundle = Bundle::new(transport);
        bundle.reply(reply_id, &session_key);
        channel.send(&bundle);
        channel.transmit(self.now, |bytes| io.send(route, bytes));

        tracing::info!(name = &*identity.name, address = %route.address, %transport, "logged in");
        let holder = holder(&identity.name, identity.is_guest);
        let client = self.world.add_client(identity, route.address, transport);
        self.gate.admissions.begin_session(&holder, client);
        self.peers.resize_with(self.peers.len().max(client.slot() + 1), || None);
        self.peers[client.slot()] = Some(Box::new(Peer {
            client,
            route,
            channel,
            session_key,
            opened: self.now,
            is_heard: false,
            last_served: self.now,
            outage: Outage::default(),
            input: Bucket::default(),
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
        let Self { game, world, stats, config, peers, now, pause, .. } = self;
        let Some(peer) = &mut peers[client.slot()] else { return };
        prefetch(&**peer);
        prefetch_channel(&peer.channel);
        // Over UDP even an idle client acknowledges each tick, so silence is the link's doing.
        if let (None, Some(last_heard)) = (peer.route.stream, peer.channel.last_heard()) {
            peer.outage.note(last_heard, *now, config.tick());
        }
        let excused = pause.excused(*now).max(peer.outage.excused(*now));
        if peer.route.stream.is_some() {
            let per_second = 2 * u64::from(config.limits.bytes_per_second) + STREAM_OVERHEAD;
            if !peer.input.take(
                *now,
                bytes.len(),
                Rate::per_second(per_second, 8).excusing(excused),
            ) {
                return world.dismiss(client, Departure::Flooding);
            }
        } else if !peer.input.take(*now, 1, DATAGRAMS.excusing(excused)) {
            return;
        }
        let Peer { channel, session_key, messages, bytes: allowance, caused, is_heard, .. } =
            &mut **peer;
        let limits = &config.limits;
        let now = *now;
        let session_key = *session_key;
        let mut hearing = Hearing {
            game,
            world,
            stats,
            limits,
            now,
            excused,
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
        let now = self.now;
        let timeout = self.config.timeout;
        for peer in self.peers.iter_mut().flatten() {
            let Peer { client, route, .. } = **peer;
            self.world.prefetch(client);
            prefetch_channel(&peer.channel);
            let is_backlogged = route.stream.is_some_and(|stream| io.is_backlogged(stream));
            if is_backlogged || peer.channel.is_congested() {
                self.world.hold(client);
            } else if peer.is_heard {
                self.world.serve(client, |bundle| peer.channel.send(bundle));
                peer.last_served = now;
            }
            // Pongs then wait in the channel, which bounds them.
            if !is_backlogged {
                peer.channel.transmit(now, |bytes| io.send(route, bytes));
            }
            peer.channel.acknowledge(|bytes| io.send(route, bytes));
            if let Some(departure) = peer.expiry(now, timeout) {
                self.world.dismiss(client, departure);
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
            self.gate.admissions.end_session(&identity);
            if !identity.is_guest {
                self.world.close_account(&identity.name);
            }
        }
        channel.transmit(self.now, |bytes| io.send(route, bytes));
        self.routes.remove(&route);
        self.closing.insert(route, (channel, self.now + LINGER));
        self.stats.clients -= 1;
        self.stats.dropped += u64::from(!departure.is_orderly());
    }
}

impl Peer {
    /// Why its link is past saving, if it is.
    #[inline]
    fn expiry(&self, now: Duration, timeout: Duration) -> Option<Departure> {
        if !self.is_heard && now >= self.opened + FIRST_WORD {
            return Some(Departure::TimedOut);
        }
        // A client on a stream need never speak, and the system notices when it has vanished.
        if self.route.stream.is_some() {
            return (self.is_heard && now >= self.last_served + timeout)
                .then_some(Departure::TooSlow);
        }
        if self.channel.last_heard().is_some_and(|last_heard| now >= last_heard + timeout) {
            return Some(Departure::TimedOut);
        }
        let is_stalled =
            self.channel.stall_deadline(timeout).is_some_and(|deadline| now >= deadline);
        is_stalled.then_some(Departure::Stalled)
    }
}

impl<G: Game> Hearing<'_, G> {
    #[inline]
    fn rate(&self, per_second: u32, burst_seconds: u64) -> Rate {
        Rate::per_second(per_second.into(), burst_seconds).excusing(self.excused)
    }

    #[inline]
    fn bundle(&mut self, mut messages: Messages<'_>) -> Result<(), Departure> {
        let rate = self.rate(self.limits.bytes_per_second, 8);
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
            let rate = self.rate(self.limits.messages_per_second, 2);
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
                let rate = self.rate(per_second, 4);
                if !self.caused.take(self.now, caused, rate) {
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
    tracing::error!(reason = ?message, "the game failed, and a client is dropped for it");
    Departure::GameFailed(message)
}
