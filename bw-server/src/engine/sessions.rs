//! The opening and the end of a session.

use bw_runtime::Transport;
use bw_runtime::login::BaseAppLogin;
use bw_runtime::mercury::{Blowfish, Bundle, Channel, UdpChannel};

use super::Engine;
use super::io::Io;
use super::peers::Peer;
use super::pending_logins::{PendingLogin, UserId};
use super::pending_streams::Recognised;
use super::route::Route;
use crate::Game;
use crate::world::Leaving;

/// A client's whole queue of calls, with room to spare.
const MIN_BUNDLE_LIMIT: usize = 512 << 10;

impl<G: Game> Engine<G> {
    /// Answers the request in which a login has presented its key, on a new channel.
    pub(super) fn open_session(
        &mut self,
        user: UserId,
        login: PendingLogin,
        route: Route,
        request: BaseAppLogin,
        io: &mut impl Io,
    ) {
        let now = self.clock.now;
        let (transport, mut channel) = self.open_channel(route, login.cipher);
        let session_key = self.secrets.new_key(&|key| key != request.login_key);
        let mut bundle = Bundle::new(transport);
        bundle.reply(request.reply_id, &session_key);
        channel.send(&bundle);
        channel.transmit(now, |bytes| io.send(route, bytes));

        let name = &*login.identity.name;
        tracing::info!(name, address = %route.address, %transport, "logged in");
        let client = self.world.add_client(login.identity, route.address, transport);
        self.pending_logins.begin_session(user, login.route.ip(), client);
        self.peers.insert(Peer::new(client, route, channel, session_key, now));
        self.stats.logins += 1;
        self.stats.clients += 1;
    }

    /// Ends the sessions of all that have been given a departure.
    #[inline]
    pub(super) fn end_leaving_sessions(&mut self, io: &mut impl Io) {
        while let Some(leaving) = self.world.clients.next_leaving() {
            self.end_session(leaving, io);
        }
    }

    fn open_channel(&mut self, route: Route, cipher: Blowfish) -> (Transport, Channel) {
        let max_bundle = MIN_BUNDLE_LIMIT.max(2 * self.config.limits.max_call);
        if let Some(stream) = route.stream
            && let Some(Recognised { transport, mut channel }) =
                self.login_app.streams.remove(stream)
        {
            channel.encrypt(Some(cipher));
            channel.set_max_bundle(max_bundle);
            return (transport, Channel::Stream(channel));
        }
        let channel = UdpChannel::new(Some(cipher), max_bundle).with_mtu(self.config.mtu);
        (Transport::default(), Channel::Udp(channel))
    }

    fn end_session(&mut self, leaving: Leaving, io: &mut impl Io) {
        let Leaving { client, departure, is_connected } = leaving;
        if is_connected {
            self.run_game(|game, world| game.on_disconnect(world, client, &departure));
        }
        let Some((route, mut channel)) = self.peers.remove(client) else { return };
        if let Some(identity) = self.world.remove_client(client, |bundle| channel.send(bundle)) {
            tracing::info!(name = &*identity.name, %departure, "left");
            self.pending_logins.end_session(&UserId::new(&identity.name, identity.is_guest));
            if !identity.is_guest {
                self.world.saves.cache.close_account(&identity.name);
            }
        }
        if let Channel::Stream(stream) = &mut channel {
            stream.close();
        }
        channel.transmit(self.clock.now, |bytes| io.send(route, bytes));
        self.condemned.insert(route, channel, &departure, self.clock.now);
        self.stats.clients -= 1;
        if !departure.is_orderly() {
            self.stats.dropped += 1;
        }
    }
}
