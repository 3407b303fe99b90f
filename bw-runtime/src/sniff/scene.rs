//! The clients of a capture, apart from the links that carry them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::client::Client;
use super::logins::{Keys, Logins};
use super::{Ends, Sighting, Tell, Totals};
use crate::mercury::{Blowfish, Messages};
use crate::protocol::ClientMessage;
use crate::schema::Schema;
use crate::{LogOffReason, Way};

/// How long a session may be silent. Ten times a stock server's limit, which a game can raise.
pub(super) const MAX_SILENCE: Duration = Duration::from_secs(300);
/// How long a link may take to open. A login key lasts 30 seconds.
pub(super) const MAX_OPENING: Duration = Duration::from_secs(40);
/// How long the stragglers of what has ended are still known for what they are.
pub(super) const LINGER: Duration = Duration::from_secs(5);

/// What ties a link to its client, which has one link after another.
#[derive(Clone, Copy)]
pub(super) struct Seat {
    client: u32,
    link: u32,
}

/// A client's first words to a BaseApp.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Knock {
    pub(super) login_key: u32,
    pub(super) reply_id: u32,
}

impl Knock {
    /// Reads a bundle, if it is this request and nothing else.
    pub(super) fn read(messages: &mut Messages<'_>) -> Option<Self> {
        let message = messages.next(|id| Some(ClientMessage::length(id))).ok()??;
        match ClientMessage::decode(message.id, message.body) {
            Ok(Some(ClientMessage::BaseAppLogin { key, .. })) if messages.remaining() == 0 => {
                Some(Self { login_key: key, reply_id: message.reply_id? })
            }
            _ => None,
        }
    }
}

pub(super) struct Scene<S: Schema> {
    schema: S,
    pub(super) keys: Keys,
    pub(super) logins: Logins,
    pub(super) clients: BTreeMap<u32, Client<S>>,
    pub(super) totals: Totals,
    pub(super) now: Duration,
}

impl<S: Schema + Clone> Scene<S> {
    pub(super) fn new(schema: S, keys: Keys) -> Self {
        let (logins, clients, totals, now) = Default::default();
        Self { schema, keys, logins, clients, totals, now }
    }

    /// Gives a link that `cipher` opens to its client: a new one, or one that is changing BaseApp.
    pub(super) fn seat(
        &mut self,
        ends: Ends,
        login_key: u32,
        cipher: &Blowfish,
        tell: &mut Tell<'_, S>,
    ) -> Seat {
        if let Some(client) = self.clients.values_mut().find(|it| it.session_key == Some(login_key))
        {
            return Seat { client: client.number, link: client.take_new_link() };
        }
        let (number, greeting) = self.claim_login(ends, login_key, Some(cipher), tell);
        let client = Client::new(self.schema.clone(), number, cipher.clone(), greeting, self.now);
        self.clients.insert(number, client);
        self.totals.sessions += 1;
        Seat { client: number, link: 0 }
    }

    pub(super) fn report_locked(&mut self, ends: Ends, login_key: u32, tell: &mut Tell<'_, S>) {
        self.totals.locked += 1;
        let (client, _) = self.claim_login(ends, login_key, None, tell);
        tell(client, Sighting::Locked);
    }

    pub(super) fn read(
        &mut self,
        seat: Seat,
        way: Way,
        messages: Messages<'_>,
        tell: &mut Tell<'_, S>,
    ) {
        let Some(client) = self.clients.get_mut(&seat.client) else { return };
        let traffic = &mut self.totals.traffic;
        match way {
            Way::ToServer => client.read_up(messages, traffic, tell),
            // A client ignores a BaseApp that it has left, but its last calls still arrive.
            Way::ToClient if client.link != seat.link => {}
            Way::ToClient => client.read_down(self.now, messages, traffic, tell),
        }
    }

    /// Reports a gap, before whatever `read_on` finds behind it.
    pub(super) fn cross_gap(
        &mut self,
        seat: Seat,
        way: Way,
        tell: &mut Tell<'_, S>,
        read_on: impl FnOnce(&mut Self, &mut Tell<'_, S>),
    ) {
        self.totals.gaps += 1;
        tell(seat.client, Sighting::Gap(way));
        if let (Way::ToClient, Some(client)) = (way, self.current(seat)) {
            // The reply that opens the session may be what is missing.
            client.open(tell);
        }
        read_on(self, tell);
        if let (Way::ToServer, Some(client)) = (way, self.current(seat)) {
            client.awaits_player = true;
        }
    }

    /// Ends the session, unless it has gone on over another link.
    pub(super) fn end(&mut self, seat: Seat, reason: LogOffReason, tell: &mut Tell<'_, S>) {
        let now = self.now;
        if let Some(client) = self.current(seat) {
            client.end(now, reason, tell);
        }
    }

    /// Notes a sign of life.
    pub(super) fn touch(&mut self, seat: Seat) {
        let now = self.now;
        if let Some(client) = self.current(seat) {
            client.touch(now);
        }
    }

    /// When a link that was last used at `last_heard` can be forgotten.
    pub(super) fn expiry(&self, seat: Seat, last_heard: Duration) -> Duration {
        let client = self.clients.get(&seat.client).filter(|client| client.link == seat.link);
        client.map_or(last_heard.saturating_add(LINGER), |client| client.expiry)
    }

    pub(super) fn sweep(&mut self, time: Duration, tell: &mut Tell<'_, S>) {
        for (_, mut client) in self.clients.extract_if(.., |_, client| client.expiry <= time) {
            // The end of the capture is not the end of a session.
            if client.expiry <= self.now || client.has_asked_to_leave {
                client.end(self.now, LogOffReason::TimedOut, tell);
            }
        }
    }

    fn current(&mut self, seat: Seat) -> Option<&mut Client<S>> {
        self.clients.get_mut(&seat.client).filter(|client| client.link == seat.link)
    }
}
