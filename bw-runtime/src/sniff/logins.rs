//! What passes between clients and LoginApps, kept until their sessions begin.

use std::collections::VecDeque;
use std::fmt;

use bstr::BString;

use super::scene::Scene;
use super::{Ends, Sighting, Tell};
use crate::login::{LoginMessage, LoginParams, LoginReply, LoginStatus, PrivateKey, VERSION};
use crate::mercury::{Blowfish, MAX_DATAGRAM, Messages};
use crate::schema::Schema;
use crate::stream::Decode;

/// How many logins can be under way at once.
const MAX_LOGINS: usize = 4096;
/// A stock client gives up after ten.
const MAX_ATTEMPTS: usize = 32;

/// What opens the sessions of a capture. A login in the clear needs nothing.
#[derive(Clone, Default)]
pub struct Keys {
    /// The LoginApp's key, which opens every session whose login is in the capture.
    pub private_key: Option<PrivateKey>,
    /// The Blowfish keys of single sessions.
    pub ciphers: Vec<Blowfish>,
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keys").finish_non_exhaustive()
    }
}

pub(super) struct Login {
    client: u32,
    ends: Ends,
    /// As they were sent, to know a repeat by.
    params: Vec<u8>,
    reply_ids: Vec<u32>,
    cipher_key: Option<Vec<u8>>,
    /// The acceptance or the refusal. An acceptance is still encrypted.
    answer: Option<Vec<u8>>,
    has_session: bool,
}

impl Login {
    fn cipher(&self) -> Option<Blowfish> {
        Blowfish::new(self.cipher_key.as_ref()?).ok()
    }

    fn awaits_session(&self) -> bool {
        let status = self.answer.as_ref().and_then(|answer| answer.first());
        status == Some(&LoginStatus::LOGGED_ON.0) && !self.has_session
    }

    /// Whether it was accepted, and no key shows that it was sent to this link's BaseApp.
    fn is_locked(&self, keys: &Keys, link: Ends) -> bool {
        let Some(answer) = &self.answer else { return false };
        let opens = |cipher| match LoginReply::decode(answer, Some(cipher)) {
            Ok(LoginReply::Accepted { base_app, .. }) => base_app.ip() == link.server.ip(),
            _ => false,
        };
        self.awaits_session() && self.cipher_key.is_none() && !keys.ciphers.iter().any(opens)
    }

    /// The server's greeting, if this cipher shows that it gave out this login key.
    fn greeting(&self, cipher: &Blowfish, wanted: u32) -> Option<BString> {
        match LoginReply::decode(self.answer.as_ref()?, Some(cipher)) {
            Ok(LoginReply::Accepted { login_key, message, .. }) if login_key == wanted => {
                Some(message)
            }
            _ => None,
        }
    }
}

/// The latest first.
pub(super) type Logins = VecDeque<Login>;

impl<S: Schema + Clone> Scene<S> {
    /// Takes a bundle that may be a request to log in, and returns whether it is.
    pub(super) fn read_request(
        &mut self,
        ends: Ends,
        mut messages: Messages<'_>,
        tell: &mut Tell<'_, S>,
    ) -> bool {
        while let Ok(Some(message)) = messages.next(LoginMessage::length) {
            // Other versions of the protocol are at least refused in the same words.
            if let Some(LoginMessage::Login { reply_id, version, params }) =
                LoginMessage::decode(message)
                && version[3] == VERSION[3]
                && params.len() <= MAX_DATAGRAM
            {
                self.note_attempt(ends, reply_id, params, tell);
                return true;
            }
        }
        false
    }

    /// Takes a bundle that may be the answer to a login, and returns whether it is.
    pub(super) fn read_answer(
        &mut self,
        ends: Ends,
        mut messages: Messages<'_>,
        tell: &mut Tell<'_, S>,
    ) -> bool {
        let reply = messages.next(|_| None).ok().flatten().and_then(|it| it.as_reply());
        let Some((id, answer)) = reply else { return false };
        let is_asker = |login: &&mut Login| login.ends == ends && login.reply_ids.contains(&id);
        let Some(login) = self.logins.iter_mut().find(is_asker) else { return false };
        if login.answer.is_none() {
            match LoginReply::decode(answer, None) {
                Ok(LoginReply::Challenged { .. }) => return true,
                Ok(LoginReply::Refused { status, message }) => {
                    tell(login.client, Sighting::Refused { status, message: message.as_ref() });
                }
                _ => {}
            }
            login.answer = Some(answer[..answer.len().min(MAX_DATAGRAM)].into());
        }
        true
    }

    /// The ciphers that the session with this login key may have, the likeliest first.
    pub(super) fn ciphers(&self, ends: Ends, login_key: u32) -> impl Iterator<Item = Blowfish> {
        let switching = self.clients.values().filter(move |it| it.session_key == Some(login_key));
        let waiting = self.logins.iter().filter(|login| !login.has_session);
        // Behind a NAT, only the login key ties the two together.
        let (near, far): (Vec<_>, Vec<_>) =
            waiting.partition(|login| login.ends.client == ends.client);
        let own = near.into_iter().chain(far).filter_map(Login::cipher);
        switching.map(|it| it.cipher.clone()).chain(own).chain(self.keys.ciphers.iter().cloned())
    }

    /// The client that was given this login key, and its greeting.
    pub(super) fn claim_login(
        &mut self,
        ends: Ends,
        login_key: u32,
        cipher: Option<&Blowfish>,
        tell: &mut Tell<'_, S>,
    ) -> (u32, BString) {
        let waiting = || self.logins.iter().enumerate().filter(|(_, login)| !login.has_session);
        let by_key = waiting().find_map(|(at, it)| Some((at, it.greeting(cipher?, login_key)?)));
        let by_address = || waiting().find(|(_, login)| login.ends.client == ends.client);
        let by_host = || {
            let mut near = waiting().filter(|(_, it)| it.ends.client.ip() == ends.client.ip());
            near.rfind(|(_, login)| cipher.is_none() && login.is_locked(&self.keys, ends))
        };
        let guess = || by_address().or_else(by_host).map(|(at, _)| (at, BString::default()));
        match by_key.or_else(guess) {
            Some((at, greeting)) => {
                self.logins[at].has_session = true;
                (self.logins[at].client, greeting)
            }
            None => (self.announce(ends, None, tell), BString::default()),
        }
    }

    /// Keeps only so many of the latest.
    pub(super) fn forget_logins(&mut self, kept: usize) {
        let forgotten = self.logins.drain(kept.min(self.logins.len())..);
        self.totals.missing += forgotten.filter(Login::awaits_session).count() as u64;
    }

    fn note_attempt(&mut self, ends: Ends, reply_id: u32, params: &[u8], tell: &mut Tell<'_, S>) {
        let earlier = self.logins.iter().position(|login| login.ends == ends);
        let is_repeat = |it: &Login| it.params == params || it.reply_ids.contains(&reply_id);
        if let Some(at) = earlier.filter(|&at| is_repeat(&self.logins[at])) {
            return add_attempt(&mut self.logins[at], reply_id);
        }
        let plain = self.keys.private_key.as_ref().and_then(|key| key.decrypt(params));
        let read = LoginParams::from_bytes(plain.as_deref().unwrap_or(params)).ok();
        let cipher_key = read.map(|params| params.cipher_key.to_vec());
        // A client may encrypt each attempt anew.
        if let Some(login) = earlier.map(|at| &mut self.logins[at])
            && login.cipher_key == cipher_key
            && (cipher_key.is_some() || login.answer.is_none())
        {
            return add_attempt(login, reply_id);
        }
        let client = self.announce(ends, read, tell);
        self.forget_logins(MAX_LOGINS - 1);
        self.logins.push_front(Login {
            client,
            ends,
            params: params.into(),
            reply_ids: vec![reply_id],
            cipher_key,
            answer: None,
            has_session: false,
        });
    }

    fn announce(&mut self, ends: Ends, params: Option<LoginParams>, tell: &mut Tell<'_, S>) -> u32 {
        self.totals.logins = self.totals.logins.wrapping_add(1);
        let user = params.map(|it| it.user);
        let digest = params.and_then(|it| it.digest);
        tell(self.totals.logins, Sighting::Login { address: ends.client, user, digest });
        self.totals.logins
    }
}

fn add_attempt(login: &mut Login, reply_id: u32) {
    if login.reply_ids.len() < MAX_ATTEMPTS && !login.reply_ids.contains(&reply_id) {
        login.reply_ids.push(reply_id);
    }
}
