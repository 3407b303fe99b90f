//! From a checked password to a login key, with one session for each account.
//!
//! A second login takes over from the first only when it presents its login key. That key travels
//! under the client's own cipher key, so someone who replays a recorded login never learns it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use bw_runtime::login::{BaseAppLogin, LoginReply, LoginStatus, SystemSecrets};
use bw_runtime::mercury::Blowfish;

use super::{Checked, Engine, Io, Route, StorageJob, Verdict, guarded};
use crate::backend::name_key;
use crate::world::Identity;
use crate::{Applicant, ClientId, Departure, Game, GameError, Refusal, Save};

const KEY_LIFE: Duration = Duration::from_secs(30);
/// How many past logins are remembered, so that a recorded one cannot be played again.
const MAX_REMEMBERED: usize = 1 << 16;

/// A login that has been let in and has not yet opened its session.
pub(super) struct Ticket {
    pub(super) identity: Identity,
    pub(super) cipher: Blowfish,
    route: Route,
    reply_id: u32,
    secret: u64,
    /// The login key and when it lapses. There is none while the account's saves are being read.
    key: Option<(u32, Duration)>,
    /// Whether the account had a session, so that its saves can be read only after that has ended.
    takes_over: bool,
    /// The request to answer when they have been.
    opening: Option<(Route, BaseAppLogin)>,
    /// Whether a stream to present the key on is still to be let past the limit on addresses.
    is_owed_stream: bool,
}

/// A name that has a ticket, a session or both.
struct Presence {
    address: Ipv4Addr,
    session: Option<ClientId>,
}

/// Its maps go by [`holder`].
#[derive(Default)]
pub(super) struct Admissions {
    tickets: HashMap<Arc<str>, Ticket>,
    keys: HashMap<u32, Arc<str>>,
    present: HashMap<Arc<str>, Presence>,
    hasher: RandomState,
    remembered: HashSet<u64>,
    in_order: VecDeque<u64>,
}

/// What may have only one session. Guests' names that look alike are one. Accounts that do, and
/// are older than that rule, are not.
pub(super) fn holder(name: &Arc<str>, is_guest: bool) -> Arc<str> {
    if is_guest { name_key(name).into() } else { name.clone() }
}

impl Admissions {
    pub(super) fn begin_session(&mut self, holder: &str, client: ClientId) {
        if let Some(presence) = self.present.get_mut(holder) {
            presence.session = Some(client);
        }
    }

    pub(super) fn end_session(&mut self, identity: &Identity) {
        let holder = holder(&identity.name, identity.is_guest);
        if !self.tickets.contains_key(&holder) {
            self.present.remove(&holder);
        } else if let Some(presence) = self.present.get_mut(&holder) {
            presence.session = None;
        }
    }

    /// Returns whether a login from this address has its key, and needs a stream to present it on.
    pub(super) fn take_owed_stream(&mut self, address: Ipv4Addr) -> bool {
        let mut tickets = self.tickets.values_mut();
        let owed = tickets.find(|it| it.is_owed_stream && *it.route.address.ip() == address);
        owed.is_some_and(|ticket| std::mem::take(&mut ticket.is_owed_stream))
    }

    /// The holders of the tickets whose keys have lapsed.
    pub(super) fn lapsed(&self, now: Duration) -> Vec<Arc<str>> {
        let has_lapsed = |ticket: &Ticket| ticket.key.is_some_and(|(_, until)| now >= until);
        let lapsed = self.tickets.iter().filter(|(_, ticket)| has_lapsed(ticket));
        lapsed.map(|(holder, _)| holder.clone()).collect()
    }

    fn session_of(&self, holder: &str) -> Option<ClientId> {
        self.present.get(holder)?.session
    }

    fn remember(&mut self, secret: u64) {
        self.remembered.insert(secret);
        self.in_order.push_back(secret);
        if self.in_order.len() > MAX_REMEMBERED {
            self.in_order.pop_front().map(|oldest| self.remembered.remove(&oldest));
        }
    }
}

/// A random key that is not 0 and is fit for its use.
pub(super) fn random_key(is_fit: impl Fn(u32) -> bool) -> u32 {
    loop {
        let key = u32::from_le_bytes(SystemSecrets::bytes());
        if key != 0 && is_fit(key) {
            return key;
        }
    }
}

impl<G: Game> Engine<G> {
    pub(super) fn checked(&mut self, verdict: Verdict, io: &mut impl Io) {
        let Verdict { route, reply_id, fingerprint, name, outcome } = verdict;
        self.gate.bind(route, fingerprint);
        match outcome.and_then(|checked| self.admit(route, reply_id, checked, io)) {
            Ok(true) => {}
            Ok(false) => self.gate.end_work(route),
            Err(refusal) => {
                self.gate.end_work(route);
                self.refuse(route, reply_id, name.as_deref(), refusal, io);
            }
        }
    }

    pub(super) fn loaded(
        &mut self,
        name: &Arc<str>,
        saves: Result<Vec<Save>, GameError>,
        io: &mut impl Io,
    ) {
        let Some(ticket) = self.gate.admissions.tickets.get(name) else { return };
        let Ticket { route, reply_id, opening, .. } = *ticket;
        if opening.is_none() {
            self.gate.end_work(route);
        }
        match saves {
            Ok(saves) => self.world.fill_account(name, saves),
            Err(error) => {
                tracing::error!(account = &**name, %error, "cannot load an account's saves");
                self.cancel_ticket(name);
                let refusal = LoginStatus::DB_GENERAL_FAILURE.into();
                return self.refuse(route, reply_id, Some(name), refusal, io);
            }
        }
        match opening {
            Some((route, shown)) => self.use_ticket(name, route, shown, io),
            None => self.accept(name, reply_id, io),
        }
    }

    /// A login key works once. A wrong one gets no answer.
    pub(super) fn redeem_key(&mut self, route: Route, shown: BaseAppLogin, io: &mut impl Io) {
        let address = *route.address.ip();
        let rate = self.login_rate();
        let is_guessing = self.gate.wrong_keys.is_empty(&address, self.now, rate);
        let Admissions { tickets, keys, .. } = &mut self.gate.admissions;
        let holder = keys.get(&shown.login_key).cloned();
        let ticket = holder.as_ref().and_then(|holder| tickets.get_mut(holder));
        // A lucky guess would lack the cipher key, but it would spoil someone's login.
        let ticket = ticket.filter(|it| !is_guessing || *it.route.address.ip() == address);
        let (Some(holder), Some(ticket)) = (holder, ticket) else {
            if !self.is_trusted(route) {
                self.gate.wrong_keys.take(address, self.now, rate);
            }
            return self.log_refusal(route, None, "the login key is wrong, or has lapsed");
        };
        keys.remove(&shown.login_key);
        ticket.key = None;
        if !ticket.takes_over {
            return self.use_ticket(&holder, route, shown, io);
        }
        ticket.opening = Some((route, shown));
        if let Some(old) = self.gate.admissions.session_of(&holder) {
            self.world.dismiss(old, Departure::Replaced);
            self.see_off(io);
        }
        self.load_account(holder, io);
    }

    /// Drops a ticket that has not opened a session.
    pub(super) fn cancel_ticket(&mut self, holder: &str) {
        let admissions = &mut self.gate.admissions;
        let Some(ticket) = admissions.tickets.remove(holder) else { return };
        if let Some((key, _)) = ticket.key {
            admissions.keys.remove(&key);
        }
        if admissions.session_of(holder).is_none() {
            admissions.present.remove(holder);
            if !ticket.identity.is_guest {
                self.world.close_account(holder);
            }
        }
    }

    fn use_ticket(&mut self, holder: &str, route: Route, shown: BaseAppLogin, io: &mut impl Io) {
        // While saves were being read, the stream may have closed or the route been taken.
        let is_closed = route.stream.is_some_and(|stream| !self.strangers.contains_key(&stream));
        if is_closed || self.is_stopping || self.routes.contains_key(&route) {
            return self.cancel_ticket(holder);
        }
        let admissions = &mut self.gate.admissions;
        if let Some(ticket) = admissions.tickets.remove(holder) {
            let presence = Presence { address: *ticket.route.address.ip(), session: None };
            admissions.present.insert(holder.into(), presence);
            self.open_session(route, ticket, shown, io);
        }
    }

    fn load_account(&mut self, name: Arc<str>, io: &mut impl Io) {
        self.world.open_account(name.clone());
        self.hand_over_saves(io);
        io.use_storage(StorageJob::Load(name));
    }

    /// Returns whether work on the login goes on.
    fn admit(
        &mut self,
        route: Route,
        reply_id: u32,
        checked: Checked,
        io: &mut impl Io,
    ) -> Result<bool, Refusal> {
        let Checked { name, password, is_guest, cipher, secret } = checked;
        let holder = holder(&name, is_guest);
        let admissions = &mut self.gate.admissions;
        let secret = admissions.hasher.hash_one(secret);
        let ticket = admissions.tickets.get(&holder).filter(|ticket| ticket.key.is_some());
        if admissions.remembered.contains(&secret) {
            // A repeat whose reply was lost is answered again. From anywhere else it is a replay.
            if ticket.is_some_and(|it| {
                it.secret == secret && it.route.address.ip() == route.address.ip()
            }) {
                self.send_key(&holder, route, reply_id, io);
            }
            return Ok(false);
        }
        // A client that never used its key should not lock its account for the key's life.
        if ticket.is_some() && !is_guest {
            self.cancel_ticket(&holder);
        }
        let admissions = &self.gate.admissions;
        let takes_over = !is_guest
            && admissions.session_of(&holder).is_some()
            && !admissions.tickets.contains_key(&holder);
        if self.is_stopping {
            return Err(LoginStatus::SERVER_NOT_READY.into());
        }
        if !takes_over {
            self.check_room(&holder, route)?;
        }

        let mut applicant = Applicant {
            name: &name,
            password: password.as_ref(),
            address: route.address,
            is_guest,
            attachment: None,
        };
        guarded(&mut self.game, &mut self.world, |game, world| game.admit(world, &mut applicant))
            .unwrap_or_else(|_| Err(LoginStatus::CUSTOM_DEFINED_ERROR.into()))?;
        let identity = Identity { attachment: applicant.attachment, name: name.clone(), is_guest };

        let admissions = &mut self.gate.admissions;
        admissions.remember(secret);
        let presence = Presence { address: *route.address.ip(), session: None };
        admissions.present.entry(holder.clone()).or_insert(presence);
        let ticket = Ticket {
            identity,
            cipher,
            route,
            reply_id,
            secret,
            key: None,
            takes_over,
            opening: None,
            is_owed_stream: route.stream.is_some(),
        };
        admissions.tickets.insert(holder.clone(), ticket);
        let must_load = !is_guest && !takes_over;
        if must_load {
            self.load_account(name, io);
        } else {
            self.accept(&holder, reply_id, io);
        }
        Ok(must_load)
    }

    fn check_room(&self, holder: &str, route: Route) -> Result<(), Refusal> {
        let present = &self.gate.admissions.present;
        let neighbours = || present.values().filter(|it| it.address == *route.address.ip()).count();
        if present.contains_key(holder) {
            Err(LoginStatus::ALREADY_LOGGED_IN.into())
        } else if present.len() >= self.config.max_clients {
            Err(LoginStatus::BASEAPP_OVERLOAD.into())
        } else if !self.is_trusted(route) && neighbours() >= self.config.limits.clients_per_address
        {
            Err(Refusal {
                status: LoginStatus::RATE_LIMITED,
                message: "too many clients from this address".into(),
            })
        } else {
            Ok(())
        }
    }

    fn accept(&mut self, holder: &Arc<str>, reply_id: u32, io: &mut impl Io) {
        let Admissions { tickets, keys, .. } = &mut self.gate.admissions;
        let Some(ticket) = tickets.get_mut(holder) else { return };
        let key = random_key(|key| !keys.contains_key(&key));
        let route = ticket.route;
        ticket.key = Some((key, self.now + KEY_LIFE));
        keys.insert(key, holder.clone());
        self.send_key(holder, route, reply_id, io);
    }

    fn send_key(&mut self, holder: &str, route: Route, reply_id: u32, io: &mut impl Io) {
        let Some(ticket) = self.gate.admissions.tickets.get(holder) else { return };
        let Some((login_key, _)) = ticket.key else { return };
        let cipher = ticket.cipher.clone();
        let base_app = self.config.public_address.unwrap_or_else(|| io.own_address(route));
        let reply = LoginReply::Accepted { base_app, login_key, message: "".into() };
        self.reply(route, reply_id, &reply, Some(&cipher), io);
    }
}
