//! What passes between clients and LoginApps, kept until their sessions begin.

use std::collections::VecDeque;
use std::fmt;

use bstr::BString;

use super::endpoints::Endpoints;
use super::sighting::{Observer, Sighting};
use crate::login::{LoginParams, LoginReply, LoginRequest, LoginStatus, PrivateKey, VERSION};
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

struct Login {
    client: u32,
    endpoints: Endpoints,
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
    fn is_locked(&self, keys: &Keys, link: Endpoints) -> bool {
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

pub(super) struct Logins {
    pub(super) keys: Keys,
    /// The latest first.
    recent: VecDeque<Login>,
    /// How many clients there have been.
    pub(super) count: u32,
    /// How many were accepted, and forgotten before their session began.
    pub(super) missing: u64,
}

impl Logins {
    pub(super) fn new(keys: Keys) -> Self {
        Self { keys, recent: VecDeque::new(), count: 0, missing: 0 }
    }

    /// Takes a request, and returns whether it is one to log in.
    pub(super) fn read_request<S: Schema>(
        &mut self,
        endpoints: Endpoints,
        request: &LoginRequest,
        observer: &mut Observer<'_, S>,
    ) -> bool {
        let LoginRequest::Login { reply_id, version, params, .. } = request else { return false };
        // Other versions of the protocol are at least refused in the same words.
        let is_login = version[3] == VERSION[3] && params.len() <= MAX_DATAGRAM;
        if is_login {
            self.note_attempt(endpoints, *reply_id, params, observer);
        }
        is_login
    }

    /// Takes a bundle that may be the answer to a login, and returns whether it is.
    pub(super) fn read_answer<S: Schema>(
        &mut self,
        endpoints: Endpoints,
        mut messages: Messages<'_>,
        observer: &mut Observer<'_, S>,
    ) -> bool {
        let reply = messages.next(|_| None).ok().flatten().and_then(|it| it.as_reply());
        let Some((id, answer)) = reply else { return false };
        let is_requester =
            |login: &&mut Login| login.endpoints == endpoints && login.reply_ids.contains(&id);
        let Some(login) = self.recent.iter_mut().find(is_requester) else { return false };
        if login.answer.is_none() {
            match LoginReply::decode(answer, None) {
                Ok(LoginReply::Challenged { .. }) => return true,
                Ok(LoginReply::Refused { status, message }) => {
                    observer(login.client, Sighting::Refused { status, message: message.as_ref() });
                }
                _ => {}
            }
            login.answer = Some(answer[..answer.len().min(MAX_DATAGRAM)].into());
        }
        true
    }

    /// The ciphers that a new session may have, the likeliest first.
    pub(super) fn ciphers(&self, endpoints: Endpoints) -> impl Iterator<Item = Blowfish> {
        let waiting = self.recent.iter().filter(|login| !login.has_session);
        // Behind a NAT, only the login key ties the two together.
        let (near, far): (Vec<_>, Vec<_>) =
            waiting.partition(|login| login.endpoints.client == endpoints.client);
        let own = near.into_iter().chain(far).filter_map(Login::cipher);
        own.chain(self.keys.ciphers.iter().cloned())
    }

    /// The client that was given this login key, and its greeting.
    pub(super) fn claim<S: Schema>(
        &mut self,
        endpoints: Endpoints,
        login_key: u32,
        cipher: Option<&Blowfish>,
        observer: &mut Observer<'_, S>,
    ) -> (u32, BString) {
        let waiting = || self.recent.iter().enumerate().filter(|(_, login)| !login.has_session);
        let by_key = waiting().find_map(|(at, it)| Some((at, it.greeting(cipher?, login_key)?)));
        let by_address = || waiting().find(|(_, login)| login.endpoints.client == endpoints.client);
        let by_host = || {
            let mut near =
                waiting().filter(|(_, it)| it.endpoints.client.ip() == endpoints.client.ip());
            near.rfind(|(_, login)| cipher.is_none() && login.is_locked(&self.keys, endpoints))
        };
        let guess = || by_address().or_else(by_host).map(|(at, _)| (at, BString::default()));
        match by_key.or_else(guess) {
            Some((at, greeting)) => {
                self.recent[at].has_session = true;
                (self.recent[at].client, greeting)
            }
            None => (self.announce(endpoints, None, observer), BString::default()),
        }
    }

    /// Keeps only so many of the latest.
    pub(super) fn truncate(&mut self, kept: usize) {
        let forgotten = self.recent.drain(kept.min(self.recent.len())..);
        self.missing += forgotten.filter(Login::awaits_session).count() as u64;
    }

    fn note_attempt<S: Schema>(
        &mut self,
        endpoints: Endpoints,
        reply_id: u32,
        params: &[u8],
        observer: &mut Observer<'_, S>,
    ) {
        let earlier = self.recent.iter().position(|login| login.endpoints == endpoints);
        let is_repeat = |it: &Login| it.params == params || it.reply_ids.contains(&reply_id);
        if let Some(at) = earlier.filter(|&at| is_repeat(&self.recent[at])) {
            return add_attempt(&mut self.recent[at], reply_id);
        }
        let plain = self.keys.private_key.as_ref().and_then(|key| key.decrypt(params));
        let read = LoginParams::from_bytes(plain.as_deref().unwrap_or(params)).ok();
        let cipher_key = read.map(|params| params.cipher_key.to_vec());
        // A client may encrypt each attempt anew.
        if let Some(login) = earlier.map(|at| &mut self.recent[at])
            && login.cipher_key == cipher_key
            && (cipher_key.is_some() || login.answer.is_none())
        {
            return add_attempt(login, reply_id);
        }
        let client = self.announce(endpoints, read, observer);
        self.truncate(MAX_LOGINS - 1);
        self.recent.push_front(Login {
            client,
            endpoints,
            params: params.into(),
            reply_ids: vec![reply_id],
            cipher_key,
            answer: None,
            has_session: false,
        });
    }

    fn announce<S: Schema>(
        &mut self,
        endpoints: Endpoints,
        params: Option<LoginParams>,
        observer: &mut Observer<'_, S>,
    ) -> u32 {
        self.count = self.count.wrapping_add(1);
        let user = params.map(|it| it.user);
        let digest = params.and_then(|it| it.digest);
        observer(self.count, Sighting::Login { address: endpoints.client, user, digest });
        self.count
    }
}

fn add_attempt(login: &mut Login, reply_id: u32) {
    if login.reply_ids.len() < MAX_ATTEMPTS && !login.reply_ids.contains(&reply_id) {
        login.reply_ids.push(reply_id);
    }
}
