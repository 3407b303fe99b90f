//! The channel of each client that has a session.

use std::time::Duration;

use bw_runtime::mercury::{Channel, LinkError, LinkStats};
use bw_runtime::support::{prefetch, prefetch_cipher, prefetch_packet, prefetch_queue};
use foldhash::{HashMap, HashSet};
use slotmap::{DefaultKey, SecondaryMap};

use super::dispatch::{ClientAllowance, Dispatcher};
use super::io::Io;
use super::route::Route;
use crate::rates::{Bucket, Outage};
use crate::{ClientId, Departure, Game};

/// How long a new session may take to show that its address is real.
const VALIDATION_TIMEOUT: Duration = Duration::from_secs(20);
/// Datagrams beyond this are not even decrypted. Anyone can forge them, so they cost no session.
const MAX_DATAGRAMS_PER_SECOND: u64 = 1000;
/// What a stream may carry each second besides messages: framing, padding and pings.
const STREAM_OVERHEAD: u64 = 32 << 10;

pub(super) struct Peer {
    allowance: ClientAllowance,
    route: Route,
    channel: Channel,
    opened: Duration,
    /// Whether a bundle from it has been delivered. Until then it is sent nothing but its session key.
    is_validated: bool,
    last_update: Duration,
    /// The last time that its link carried nothing.
    outage: Outage,
    /// For datagrams, or for the raw bytes of a stream.
    input: Bucket,
}

impl Peer {
    pub(super) fn new(
        client: ClientId,
        route: Route,
        channel: Channel,
        session_key: u32,
        now: Duration,
    ) -> Self {
        Self {
            allowance: ClientAllowance::new(client, session_key),
            route,
            channel,
            opened: now,
            is_validated: false,
            last_update: now,
            outage: Outage::default(),
            input: Bucket::default(),
        }
    }

    /// Gives a datagram or a stream's bytes to the channel, and dispatches the bundles that are whole.
    #[inline]
    pub(super) fn receive<G: Game>(&mut self, bytes: &mut [u8], to: &mut Dispatcher<'_, G>) {
        prefetch_cipher(&self.channel);
        let client = self.allowance.client;
        let now = to.now;
        if self.route.stream.is_some() {
            let per_second = 2 * u64::from(to.config.limits.bytes_per_second) + STREAM_OVERHEAD;
            if !self.input.take(now, bytes.len(), to.rate(per_second, 8)) {
                to.world.clients.disconnect(client, Departure::Flooding);
                return;
            }
        } else {
            // Over UDP even an idle client acknowledges each tick, so silence is the link's doing.
            if let Some(last_heard) = self.channel.last_heard() {
                self.outage.note(last_heard, now, to.config.tick());
            }
            to.excused = to.excused.max(self.outage.excused(now));
            if !self.input.take(now, 1, to.rate(MAX_DATAGRAMS_PER_SECOND, 1)) {
                return;
            }
        }

        let unacknowledged_since = self.channel.stall_deadline(Duration::ZERO);
        to.lag = now.saturating_sub(unacknowledged_since.unwrap_or(now));
        let received = self.channel.receive(now, bytes, |messages| {
            if !self.is_validated {
                self.is_validated = true;
                to.world.send_game_time(client);
            }
            if let Err(fault) = to.dispatch(&mut self.allowance, messages) {
                to.world.clients.disconnect(client, fault);
            }
        });
        match received {
            Ok(()) => {}
            Err(LinkError::Closed) => to.world.clients.disconnect(client, Departure::LoggedOff),
            Err(error) => to.world.clients.disconnect(client, Departure::Broken(error.to_string())),
        }
    }

    /// Sends this tick's bundle if the link has room, and what the channel has to resend. `update`
    /// gets the channel only if it has.
    #[inline]
    pub(super) fn send_update(
        &mut self,
        now: Duration,
        is_backlogged: bool,
        update: impl FnOnce(Option<&mut Channel>),
        mut send: impl FnMut(Route, &[u8]),
    ) {
        let route = self.route;
        if is_backlogged || self.channel.is_congested() {
            update(None);
        } else if self.is_validated {
            update(Some(&mut self.channel));
            self.last_update = now;
        }
        // Pongs then wait in the channel, which bounds them.
        if !is_backlogged {
            self.channel.transmit(now, |bytes| send(route, bytes));
        }
        self.channel.transmit_acks(|bytes| send(route, bytes));
    }

    #[inline]
    pub(super) fn prefetch_channel(&self) {
        prefetch_queue(&self.channel);
        prefetch_cipher(&self.channel);
    }

    /// The stage after [`Self::prefetch_channel`].
    #[inline]
    pub(super) fn prefetch_for_sending(&self) {
        prefetch_packet(&self.channel);
        prefetch_cipher(&self.channel);
    }

    /// Why its link is past saving, if it is.
    #[inline]
    pub(super) fn expiry(&self, now: Duration, timeout: Duration) -> Option<Departure> {
        if !self.is_validated && now >= self.opened + VALIDATION_TIMEOUT {
            return Some(Departure::TimedOut);
        }
        // A client on a stream need never speak, and the system notices when it has vanished.
        if self.route.stream.is_some() {
            let is_too_slow = self.is_validated && now >= self.last_update + timeout;
            return is_too_slow.then_some(Departure::TooSlow);
        }
        if self.channel.last_heard().is_some_and(|last_heard| now >= last_heard + timeout) {
            return Some(Departure::TimedOut);
        }
        let is_stalled =
            self.channel.stall_deadline(timeout).is_some_and(|deadline| now >= deadline);
        is_stalled.then_some(Departure::Stalled)
    }
}

#[derive(Default)]
pub(crate) struct Peers {
    /// The counts of the links whose sessions have ended.
    ended: LinkStats,
    by_client: SecondaryMap<DefaultKey, Box<Peer>>,
    routes: HashMap<Route, ClientId>,
}

impl Peers {
    pub(super) fn insert(&mut self, peer: Peer) {
        let client = peer.allowance.client;
        self.routes.insert(peer.route, client);
        self.by_client.insert(client.key, Box::new(peer));
    }

    /// Forgets a client, and returns its route and its channel.
    pub(super) fn remove(&mut self, client: ClientId) -> Option<(Route, Channel)> {
        let peer = self.by_client.remove(client.key)?;
        self.routes.remove(&peer.route);
        self.ended += peer.channel.stats();
        Some((peer.route, peer.channel))
    }

    #[inline]
    pub(super) fn client_at(&self, route: Route) -> Option<ClientId> {
        self.routes.get(&route).copied()
    }

    #[inline]
    pub(super) fn peer_at(&mut self, route: Route) -> Option<&mut Peer> {
        let client = self.client_at(route)?;
        self.by_client.get_mut(client.key).map(Box::as_mut)
    }

    /// Starts to load a client's peer.
    #[inline]
    pub(super) fn prefetch(&self, client: ClientId) {
        if let Some(peer) = self.by_client.get(client.key) {
            prefetch(&**peer);
        }
    }

    /// The stage after [`Self::prefetch`].
    #[inline]
    pub(super) fn prefetch_channel(&self, client: ClientId) {
        if let Some(peer) = self.by_client.get(client.key) {
            peer.prefetch_channel();
        }
    }

    /// The counts of all links since the start.
    #[cfg(feature = "admin")]
    pub(crate) fn totals(&self) -> LinkStats {
        let mut totals = self.ended;
        self.by_client.values().for_each(|peer| totals += peer.channel.stats());
        totals
    }

    /// The counts of a client's link, and how long it has been open at the time `now`.
    #[cfg(feature = "admin")]
    pub(crate) fn link(&self, client: ClientId, now: Duration) -> Option<(LinkStats, Duration)> {
        let peer = self.by_client.get(client.key)?;
        Some((peer.channel.stats(), now.saturating_sub(peer.opened)))
    }

    pub(super) fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.by_client.values().map(|peer| peer.allowance.client)
    }

    /// Every peer with its client's key, in the order of those.
    pub(super) fn all_mut(&mut self) -> impl Iterator<Item = (DefaultKey, &mut Peer)> {
        self.by_client.iter_mut().map(|(key, peer)| (key, &mut **peer))
    }

    /// The clients whose streams have more than they can send.
    pub(super) fn backlogged(&self, io: &impl Io) -> HashSet<ClientId> {
        let is_backlogged = |route: &Route| route.stream.is_some_and(|it| io.is_backlogged(it));
        self.routes.iter().filter(|(route, _)| is_backlogged(route)).map(|(_, &id)| id).collect()
    }
}
