//! From a checked password to a login key, with one session for each account.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use bw_runtime::login::{LoginReply, LoginStatus, SystemSecrets};
use bw_runtime::mercury::Blowfish;

use super::{Checked, Engine, Io, Route, StorageJob, guarded};
use crate::world::Identity;
use crate::{Applicant, Game, GameError, Refusal, Save};

const KEY_LIFE: Duration = Duration::from_secs(30);
/// How many past logins are remembered, so that a recorded one cannot be played again.
const MOST_REMEMBERED: usize = 1 << 16;

/// A login that has been let in and has not yet opened its session.
pub(super) struct Ticket {
    pub(super) identity: Identity,
    pub(super) cipher: Blowfish,
    route: Route,
    reply_id: u32,
    secret: u64,
    /// The login key and when it lapses, once the account's saves are loaded.
    key: Option<(u32, Duration)>,
}

#[derive(Default)]
pub(super) struct Admissions {
    tickets: HashMap<Arc<str>, Ticket>,
    keys: HashMap<u32, Arc<str>>,
    /// The address of each name that has a ticket or a session.
    present: HashMap<Arc<str>, Ipv4Addr>,
    hasher: RandomState,
    remembered: HashSet<u64>,
    in_order: VecDeque<u64>,
}

impl Admissions {
    /// A login key works once.
    pub(super) fn redeem(&mut self, login_key: u32) -> Option<Ticket> {
        self.tickets.remove(&self.keys.remove(&login_key)?)
    }

    pub(super) fn release(&mut self, name: &str) {
        self.present.remove(name);
        if let Some((key, _)) = self.tickets.remove(name).and_then(|ticket| ticket.key) {
            self.keys.remove(&key);
        }
    }

    /// Drops the tickets whose keys have lapsed, and returns their names.
    pub(super) fn expire(&mut self, now: Duration) -> Vec<Arc<str>> {
        let lapsed = self
            .tickets
            .iter()
            .filter(|(_, ticket)| ticket.key.is_some_and(|(_, until)| now >= until));
        let names: Vec<_> = lapsed.map(|(name, _)| name.clone()).collect();
        names.iter().for_each(|name| self.release(name));
        names
    }

    fn remember(&mut self, secret: u64) {
        self.remembered.insert(secret);
        self.in_order.push_back(secret);
        if self.in_order.len() > MOST_REMEMBERED {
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
    pub(super) fn checked(
        &mut self,
        route: Route,
        reply_id: u32,
        verdict: Result<Checked, Refusal>,
        io: &mut impl Io,
    ) {
        match verdict.and_then(|checked| self.admit(route, reply_id, checked, io)) {
            Ok(true) => {}
            Ok(false) => self.gate.end_work(route),
            Err(refusal) => {
                self.gate.end_work(route);
                self.refuse(route, reply_id, refusal, io);
            }
        }
    }

    pub(super) fn loaded(
        &mut self,
        name: &Arc<str>,
        saves: Result<Vec<Save>, GameError>,
        io: &mut impl Io,
    ) {
        let Some(&Ticket { route, reply_id, .. }) = self.gate.admissions.tickets.get(name) else {
            return;
        };
        self.gate.end_work(route);
        match saves {
            Ok(saves) => {
                self.world.fill_account(name, saves);
                self.accept(name, reply_id, io);
            }
            Err(error) => {
                tracing::error!(account = &**name, %error, "cannot load an account's saves");
                self.gate.admissions.release(name);
                self.world.close_account(name);
                self.refuse(route, reply_id, LoginStatus::DB_GENERAL_FAILURE.into(), io);
            }
        }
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
        let admissions = &mut self.gate.admissions;
        let secret = admissions.hasher.hash_one(secret);
        let ticket = admissions.tickets.get(&name).filter(|ticket| ticket.key.is_some());
        if admissions.remembered.contains(&secret) {
            // A repeat whose reply was lost is answered again. From anywhere else it is a replay.
            if ticket.is_some_and(|it| {
                it.secret == secret && it.route.address.ip() == route.address.ip()
            }) {
                self.send_key(&name, route, reply_id, io);
            }
            return Ok(false);
        }
        // A client that never used its key should not lock its account for the key's life.
        if ticket.is_some() && !is_guest {
            admissions.release(&name);
            self.world.close_account(&name);
        }
        self.check_room(&name, route)?;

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
        admissions.present.insert(name.clone(), *route.address.ip());
        admissions
            .tickets
            .insert(name.clone(), Ticket { identity, cipher, route, reply_id, secret, key: None });
        if is_guest {
            self.accept(&name, reply_id, io);
        } else {
            self.world.open_account(name.clone());
            self.hand_over_saves(io);
            io.use_storage(StorageJob::Load(name));
        }
        Ok(!is_guest)
    }

    fn check_room(&self, name: &str, route: Route) -> Result<(), Refusal> {
        let (present, limits, ip) =
            (&self.gate.admissions.present, &self.config.limits, route.address.ip());
        let is_trusted = limits.trusts_loopback && ip.is_loopback();
        if self.is_stopping {
            Err(LoginStatus::SERVER_NOT_READY.into())
        } else if present.contains_key(name) {
            Err(LoginStatus::ALREADY_LOGGED_IN.into())
        } else if present.len() >= self.config.max_clients {
            Err(LoginStatus::BASEAPP_OVERLOAD.into())
        } else if !is_trusted
            && present.values().filter(|&other| other == ip).count() >= limits.clients_per_address
        {
            Err(Refusal {
                status: LoginStatus::RATE_LIMITED,
                message: "too many clients from this address".into(),
            })
        } else {
            Ok(())
        }
    }

    fn accept(&mut self, name: &Arc<str>, reply_id: u32, io: &mut impl Io) {
        let Admissions { tickets, keys, .. } = &mut self.gate.admissions;
        let Some(ticket) = tickets.get_mut(name) else { return };
        let (key, route) = (random_key(|key| !keys.contains_key(&key)), ticket.route);
        ticket.key = Some((key, self.now + KEY_LIFE));
        keys.insert(key, name.clone());
        self.send_key(name, route, reply_id, io);
    }

    fn send_key(&mut self, name: &str, route: Route, reply_id: u32, io: &mut impl Io) {
        let Some(Ticket { key: Some((login_key, _)), cipher, .. }) =
            self.gate.admissions.tickets.get(name)
        else {
            return;
        };
        let base_app = self.config.public_address.unwrap_or_else(|| io.own_address(route.address));
        let (reply, cipher) = (
            LoginReply::Accepted { base_app, login_key: *login_key, message: "".into() },
            cipher.clone(),
        );
        self.reply(route, reply_id, &reply, Some(&cipher), io);
    }
}
