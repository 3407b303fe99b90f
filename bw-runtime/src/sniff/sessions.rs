//! The clients of a capture, apart from the links that carry them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::client::{Client, LINGER};
use super::endpoints::Endpoints;
use super::logins::{Keys, Logins};
use super::sighting::{Observer, Sighting, Totals};
use crate::mercury::{Blowfish, Messages};
use crate::schema::Schema;
use crate::{LogOffReason, Way};

/// What ties a link to its client, which has one link after another.
#[derive(Clone, Copy)]
pub(super) struct SessionLink {
    client: u32,
    link: u32,
}

pub(super) struct Sessions<S: Schema> {
    schema: S,
    pub(super) logins: Logins,
    clients: BTreeMap<u32, Client<S>>,
    pub(super) totals: Totals,
    pub(super) now: Duration,
}

impl<S: Schema + Clone> Sessions<S> {
    pub(super) fn new(schema: S, keys: Keys) -> Self {
        Self {
            schema,
            logins: Logins::new(keys),
            clients: BTreeMap::new(),
            totals: Totals::default(),
            now: Duration::ZERO,
        }
    }

    pub(super) fn finish(mut self) -> Totals {
        self.logins.truncate(0);
        Totals { logins: self.logins.count, missing: self.logins.missing, ..self.totals }
    }

    /// The ciphers that the session with this login key may have, the likeliest first.
    pub(super) fn ciphers(
        &self,
        endpoints: Endpoints,
        login_key: u32,
    ) -> impl Iterator<Item = Blowfish> {
        let switching = self.clients.values().filter(move |it| it.session_key == Some(login_key));
        switching.map(|client| client.cipher.clone()).chain(self.logins.ciphers(endpoints))
    }

    /// Gives a link that `cipher` opens to its client: a new one, or one that is changing BaseApp.
    pub(super) fn attach(
        &mut self,
        endpoints: Endpoints,
        login_key: u32,
        cipher: &Blowfish,
        observer: &mut Observer<'_, S>,
    ) -> SessionLink {
        if let Some(client) = self.clients.values_mut().find(|it| it.session_key == Some(login_key))
        {
            return SessionLink { client: client.number, link: client.take_new_link() };
        }
        let (number, greeting) = self.logins.claim(endpoints, login_key, Some(cipher), observer);
        let client = Client::new(self.schema.clone(), number, cipher.clone(), greeting, self.now);
        self.clients.insert(number, client);
        self.totals.sessions += 1;
        SessionLink { client: number, link: 0 }
    }

    pub(super) fn report_locked(
        &mut self,
        endpoints: Endpoints,
        login_key: u32,
        observer: &mut Observer<'_, S>,
    ) {
        self.totals.locked += 1;
        let (client, _) = self.logins.claim(endpoints, login_key, None, observer);
        observer(client, Sighting::Locked);
    }

    pub(super) fn read(
        &mut self,
        session: SessionLink,
        way: Way,
        messages: Messages<'_>,
        observer: &mut Observer<'_, S>,
    ) {
        let Some(client) = self.clients.get_mut(&session.client) else { return };
        let traffic = &mut self.totals.traffic;
        match way {
            Way::ToServer => client.read_from_client(messages, traffic, observer),
            // A client ignores a BaseApp that it has left, but its last calls still arrive.
            Way::ToClient if client.link != session.link => {}
            Way::ToClient => client.read_from_server(self.now, messages, traffic, observer),
        }
    }

    /// Reports a gap, before whatever `read_on` finds behind it.
    pub(super) fn cross_gap(
        &mut self,
        session: SessionLink,
        way: Way,
        observer: &mut Observer<'_, S>,
        read_on: impl FnOnce(&mut Self, &mut Observer<'_, S>),
    ) {
        self.totals.gaps += 1;
        observer(session.client, Sighting::Gap(way));
        if way == Way::ToClient
            && let Some(client) = self.current(session)
        {
            // The reply that opens the session may be what is missing.
            client.open(observer);
        }
        read_on(self, observer);
        if way == Way::ToServer
            && let Some(client) = self.current(session)
        {
            client.awaits_player = true;
        }
    }

    /// Ends the session, unless it has gone on over another link.
    pub(super) fn end(
        &mut self,
        session: SessionLink,
        reason: LogOffReason,
        observer: &mut Observer<'_, S>,
    ) {
        let now = self.now;
        if let Some(client) = self.current(session) {
            client.end(now, reason, observer);
        }
    }

    /// Notes a sign of life.
    pub(super) fn touch(&mut self, session: SessionLink) {
        let now = self.now;
        if let Some(client) = self.current(session) {
            client.touch(now);
        }
    }

    /// When a link that was last used at `last_heard` can be forgotten.
    pub(super) fn expiry(&self, session: SessionLink, last_heard: Duration) -> Duration {
        let client = self.clients.get(&session.client).filter(|client| client.link == session.link);
        client.map_or(last_heard.saturating_add(LINGER), |client| client.expiry)
    }

    pub(super) fn sweep(&mut self, time: Duration, observer: &mut Observer<'_, S>) {
        for (_, mut client) in self.clients.extract_if(.., |_, client| client.expiry <= time) {
            // The end of the capture is not the end of a session.
            if client.expiry <= self.now || client.has_asked_to_leave {
                client.end(self.now, LogOffReason::TimedOut, observer);
            }
        }
    }

    fn current(&mut self, session: SessionLink) -> Option<&mut Client<S>> {
        self.clients.get_mut(&session.client).filter(|client| client.link == session.link)
    }
}
