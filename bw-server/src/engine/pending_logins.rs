//! Logins that have been let in and have yet to open their session, and who is online.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use bw_runtime::BString;
use bw_runtime::login::BaseAppLogin;
use bw_runtime::mercury::Blowfish;

use super::route::Route;
use super::secrets::SecretSource;
use crate::ClientId;
use crate::backend::name_key;
use crate::world::Identity;

const KEY_TIMEOUT: Duration = Duration::from_secs(30);
/// How many past logins are remembered, so that a recorded one cannot be played again.
const MAX_REMEMBERED: usize = 1 << 16;

/// What may have only one session. Guests' names that look alike are one user. Accounts that do,
/// and are older than that rule, are not.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct UserId(Arc<str>);

impl UserId {
    pub(super) fn new(name: &Arc<str>, is_guest: bool) -> Self {
        Self(if is_guest { name_key(name).into() } else { name.clone() })
    }
}

pub(super) struct PendingLogin {
    pub(super) identity: Identity,
    pub(super) cipher: Blowfish,
    pub(super) route: Route,
    pub(super) reply_id: u32,
    pub(super) secret_hash: u64,
    /// Whether the account had a session, so that its saves can be read only after that has ended.
    pub(super) takes_over: bool,
    /// The password of an account that is still to be made. That waits until the key has been
    /// presented, which shows that the address is real.
    pub(super) new_password: Option<BString>,
    /// Whether a stream to present the key on is still to be let past the limit on addresses.
    pub(super) is_owed_stream: bool,
    pub(super) state: LoginState,
}

#[derive(Clone, Copy)]
pub(super) enum LoginState {
    /// It has no key yet. An account's saves are read first, unless it takes a session over.
    Admitted,
    /// The client has been sent its login key, and must present it by the deadline.
    KeyIssued { key: u32, deadline: Duration },
    /// The key has come in this request. If it takes a session over, its saves are being read.
    KeyPresented { route: Route, request: BaseAppLogin },
}

/// A user that has a pending login, a session or both.
struct OnlineUser {
    address: Ipv4Addr,
    session: Option<ClientId>,
}

#[derive(Default)]
pub(super) struct PendingLogins {
    logins: BTreeMap<UserId, PendingLogin>,
    keys: HashMap<u32, UserId>,
    online: HashMap<UserId, OnlineUser>,
    /// The secrets' hashes of past logins, as a set and from the oldest.
    seen: HashSet<u64>,
    seen_in_order: VecDeque<u64>,
}

impl PendingLogins {
    pub(super) fn get(&self, user: &UserId) -> Option<&PendingLogin> {
        self.logins.get(user)
    }

    /// Whether a login with this secret has been let in before.
    pub(super) fn has_seen(&self, secret_hash: u64) -> bool {
        self.seen.contains(&secret_hash)
    }

    pub(super) fn session_of(&self, user: &UserId) -> Option<ClientId> {
        self.online.get(user)?.session
    }

    pub(super) fn is_online(&self, user: &UserId) -> bool {
        self.online.contains_key(user)
    }

    pub(super) fn sign_ups(&self) -> usize {
        self.logins.values().filter(|login| login.new_password.is_some()).count()
    }

    pub(super) fn online_count(&self) -> usize {
        self.online.len()
    }

    pub(super) fn online_count_at(&self, address: Ipv4Addr) -> usize {
        self.online.values().filter(|user| user.address == address).count()
    }

    pub(super) fn insert(&mut self, user: UserId, login: PendingLogin) {
        self.remember(login.secret_hash);
        let online = OnlineUser { address: login.route.ip(), session: None };
        self.online.entry(user.clone()).or_insert(online);
        self.logins.insert(user, login);
    }

    pub(super) fn issue_key(
        &mut self,
        user: &UserId,
        now: Duration,
        secrets: &mut dyn SecretSource,
    ) {
        let Some(login) = self.logins.get_mut(user) else { return };
        let key = secrets.new_key(&|key| !self.keys.contains_key(&key));
        login.state = LoginState::KeyIssued { key, deadline: now + KEY_TIMEOUT };
        self.keys.insert(key, user.clone());
    }

    /// Uses up the login key in a request, and returns whose it was.
    ///
    /// An address that is guessing can present only its own key. A lucky guess would lack the
    /// cipher key, but it would spoil someone's login.
    pub(super) fn redeem_key(
        &mut self,
        route: Route,
        request: BaseAppLogin,
        is_guessing: bool,
    ) -> Option<UserId> {
        let login = self.logins.get_mut(self.keys.get(&request.login_key)?)?;
        if is_guessing && login.route.ip() != route.ip() {
            return None;
        }
        login.state = LoginState::KeyPresented { route, request };
        self.keys.remove(&request.login_key)
    }

    /// Takes a login out. Its user stays online only if it has a session.
    pub(super) fn remove(&mut self, user: &UserId) -> Option<PendingLogin> {
        let login = self.logins.remove(user)?;
        if let LoginState::KeyIssued { key, .. } = login.state {
            self.keys.remove(&key);
        }
        if self.session_of(user).is_none() {
            self.online.remove(user);
        }
        Some(login)
    }

    /// `address` is the one that the login came from.
    pub(super) fn begin_session(&mut self, user: UserId, address: Ipv4Addr, client: ClientId) {
        self.online.insert(user, OnlineUser { address, session: Some(client) });
    }

    pub(super) fn end_session(&mut self, user: &UserId) {
        if !self.logins.contains_key(user) {
            self.online.remove(user);
        } else if let Some(online) = self.online.get_mut(user) {
            online.session = None;
        }
    }

    /// Returns whether a login from this address has its key, and needs a stream to present it on.
    pub(super) fn take_owed_stream(&mut self, address: Ipv4Addr) -> bool {
        for login in self.logins.values_mut() {
            if login.is_owed_stream && login.route.ip() == address {
                login.is_owed_stream = false;
                return true;
            }
        }
        false
    }

    /// The users whose keys were not presented in time.
    pub(super) fn expired(&self, now: Duration) -> Vec<UserId> {
        let mut expired = Vec::new();
        for (user, login) in &self.logins {
            if matches!(login.state, LoginState::KeyIssued { deadline, .. } if now >= deadline) {
                expired.push(user.clone());
            }
        }
        expired
    }

    fn remember(&mut self, secret_hash: u64) {
        self.seen.insert(secret_hash);
        self.seen_in_order.push_back(secret_hash);
        if self.seen_in_order.len() > MAX_REMEMBERED
            && let Some(oldest) = self.seen_in_order.pop_front()
        {
            self.seen.remove(&oldest);
        }
    }
}
