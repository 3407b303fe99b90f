//! What strangers may ask, and the cheap checks that come before any RSA.

use std::collections::HashMap;
use std::fmt;
use std::net::Ipv4Addr;
use std::time::Duration;

use bw_runtime::discovery::{Answer, ProbeReply, Process, Query};
use bw_runtime::login::{LoginReply, LoginRequest, LoginStatus, SystemSecrets, VERSION, cuckoo};
use bw_runtime::stream::Encode;

use super::admission::Admissions;
use super::rates::{Buckets, LogLimit, Rate};
use super::{Engine, Io, LoginJob, Route};
use crate::{Challenge, Game, Refusal};

/// Enough for the longest name and password with a key of 2,048 bits.
const MAX_BLOCKS: usize = 3;
const ENGINE: [u16; 3] = [14, 4, 1];
const MAX_ATTEMPTS: usize = 1 << 14;
/// A client asks this often at most, so a solved challenge need pay for no more decryptions.
const MAX_REPEATS: u8 = 10;
/// As long as a client may take to solve a challenge.
const ATTEMPT_LIFE: Duration = Duration::from_secs(300);
const DELAY: Duration = Duration::from_secs(1);
/// No reply may be longer than the request, which has at least one RSA block.
const MAX_MESSAGE: usize = 200;

pub(super) struct Gate {
    key_size: Option<usize>,
    attempts: HashMap<Route, Attempt>,
    addresses: Buckets<Ipv4Addr>,
    pub(super) wrong_keys: Buckets<Ipv4Addr>,
    refusal_log: LogLimit,
    pub(super) admissions: Admissions,
}

/// A login that has been challenged or is being worked on.
#[derive(Default)]
struct Attempt {
    since: Duration,
    challenge: Vec<u8>,
    /// Set once a solution has come.
    has_passed: Option<bool>,
    is_working: bool,
    /// The fingerprint of the login that came with the solution. It is good for no other.
    bound_to: Option<u64>,
    repeats: u8,
}

impl Gate {
    pub(super) fn new(key_size: Option<usize>) -> Self {
        Self {
            key_size,
            attempts: HashMap::new(),
            addresses: Buckets::default(),
            wrong_keys: Buckets::default(),
            refusal_log: LogLimit::default(),
            admissions: Admissions::default(),
        }
    }

    /// Forged addresses never answer their challenges, and must not keep others from getting one.
    /// So when there are too many, the older half goes, but for those that are being worked on.
    fn make_room(&mut self) {
        if self.attempts.len() >= MAX_ATTEMPTS {
            let mut times = Vec::from_iter(self.attempts.values().map(|attempt| attempt.since));
            let middle = *times.select_nth_unstable(MAX_ATTEMPTS / 2).1;
            self.attempts.retain(|_, attempt| attempt.is_working || attempt.since > middle);
        }
    }

    /// Ties the route's challenge to the first login that was checked with it.
    pub(super) fn bind(&mut self, route: Route, fingerprint: u64) {
        if let Some(attempt) = self.attempts.get_mut(&route) {
            attempt.bound_to.get_or_insert(fingerprint);
        }
    }

    /// Lets the route ask again. A solved challenge stays solved, in case the reply is lost.
    pub(super) fn end_work(&mut self, route: Route) {
        match self.attempts.get_mut(&route) {
            Some(attempt) if attempt.has_passed.is_some() => attempt.is_working = false,
            _ => drop(self.attempts.remove(&route)),
        }
    }
}

impl<G: Game> Engine<G> {
    pub(super) fn handle_login_request(
        &mut self,
        route: Route,
        request: LoginRequest,
        io: &mut impl Io,
    ) {
        match request {
            _ if self.is_stopping => {}
            LoginRequest::BaseApp(shown) => self.redeem_key(route, shown, io),
            LoginRequest::Probe { reply_id } if self.config.answers_probes && self.spend(route) => {
                let reply = ProbeReply::new(&self.config.name, "", self.stats.logins);
                self.answer(route, reply_id, &reply.to_bytes().unwrap_or_default(), io);
            }
            LoginRequest::Probe { .. } => {}
            // A slow login is answered under the id of the attempt that began it.
            LoginRequest::Login { .. }
                if self.gate.attempts.get(&route).is_some_and(|it| it.is_working) => {}
            LoginRequest::Login { solution, reply_id, version, params } => {
                match self.screen(route, solution.as_deref(), version, &params) {
                    Ok(None) => self.start_work(route, reply_id, params, io),
                    Ok(Some(challenge)) => self.reply(route, reply_id, &challenge, None, io),
                    Err(status) => self.refuse(route, reply_id, None, status.into(), io),
                }
            }
        }
    }

    /// The answer to a search for servers, from a server that listens on `port`.
    pub(crate) fn answer_search(
        &mut self,
        route: Route,
        datagram: &[u8],
        port: u16,
    ) -> Option<Vec<u8>> {
        let query = Query::decode(datagram).filter(|_| self.spend(route))?;
        let user = &*self.config.name;
        let digest = self.world.definitions().client.digest.to_string();
        let port = self.config.public_address.map_or(port, |it| it.port());
        let login_app = Process {
            pid: 1,
            port,
            version: ENGINE,
            user: user.into(),
            digest: digest.into(),
            ..Process::default()
        };
        Answer::to(&query, vec![login_app]).to_datagram().ok()
    }

    /// Whether the route's address is spared the limits on addresses.
    pub(super) fn is_trusted(&self, route: Route) -> bool {
        self.config.limits.trusts_loopback && route.address.ip().is_loopback()
    }

    pub(super) fn login_rate(&self) -> Rate {
        let rate = Rate::per_second(self.config.limits.logins_per_second.into(), 4);
        rate.excusing(self.pause.excused(self.now))
    }

    /// Takes one from the allowance of the route's address.
    pub(super) fn spend(&mut self, route: Route) -> bool {
        let rate = self.login_rate();
        self.is_trusted(route) || self.gate.addresses.take(*route.address.ip(), self.now, rate)
    }

    /// Counts and logs a login, or a part of one, that is turned away.
    pub(super) fn log_refusal(
        &mut self,
        route: Route,
        name: Option<&str>,
        reason: impl fmt::Display,
    ) {
        self.stats.refused_logins += 1;
        if self.gate.refusal_log.allows(self.now) {
            tracing::warn!(address = %route.address, name, "refused a login: {reason}");
        }
    }

    pub(super) fn refuse(
        &mut self,
        route: Route,
        reply_id: u32,
        name: Option<&str>,
        Refusal { status, message }: Refusal,
        io: &mut impl Io,
    ) {
        match message.as_str() {
            "" => self.log_refusal(route, name, status),
            message => self.log_refusal(route, name, format_args!("{status}: {message:?}")),
        }
        // These two would be read as something other than a refusal.
        let is_refusal = ![LoginStatus::LOGGED_ON, LoginStatus::CHALLENGE_ISSUED].contains(&status);
        let status = if is_refusal { status } else { LoginStatus::CUSTOM_DEFINED_ERROR };
        let message = message[..message.floor_char_boundary(MAX_MESSAGE)].into();
        self.reply(route, reply_id, &LoginReply::Refused { status, message }, None, io);
    }

    pub(super) fn expire_logins(&mut self) {
        let now = self.now;
        self.gate
            .attempts
            .retain(|_, attempt| attempt.is_working || now < attempt.since + ATTEMPT_LIFE);
        let time = now.saturating_sub(self.pause.excused(now));
        self.gate.addresses.expire(time);
        self.gate.wrong_keys.expire(time);
        for key in self.gate.admissions.lapsed(now) {
            self.cancel_ticket(&key);
        }
        if let Some(count) = self.gate.refusal_log.take_left_out(now) {
            tracing::warn!(count, "refused more logins");
        }
    }

    /// A challenge to set, if one is needed before any work is done.
    fn screen(
        &mut self,
        route: Route,
        solution: Option<&[u8]>,
        version: [u8; 4],
        params: &[u8],
    ) -> Result<Option<LoginReply>, LoginStatus> {
        if !self.spend(route) {
            return Err(LoginStatus::RATE_LIMITED);
        }
        if version != VERSION {
            return Err(LoginStatus::BAD_PROTOCOL_VERSION);
        }
        if self
            .gate
            .key_size
            .is_some_and(|size| !(1..=MAX_BLOCKS).any(|blocks| params.len() == blocks * size))
        {
            return Err(LoginStatus::MALFORMED_REQUEST);
        }
        let kind = match self.config.challenge {
            Challenge::None => return Ok(None),
            Challenge::Delay => "delay",
            Challenge::CuckooCycle => "cuckoo_cycle",
        };
        self.gate.make_room();
        // A login with no solution is a new one, which must earn its own.
        let is_spent = |it: &Attempt| it.has_passed.is_some() && solution.is_none();
        if self.gate.attempts.get(&route).is_some_and(is_spent) {
            self.gate.attempts.remove(&route);
        }
        let now = self.now;
        let is_delay = self.config.challenge == Challenge::Delay;
        let attempt = self.gate.attempts.entry(route).or_insert_with(|| {
            let prefix = format!("{:x}:", u64::from_le_bytes(SystemSecrets::bytes()));
            let challenge = if is_delay {
                delay().to_le_bytes().into()
            } else {
                cuckoo::challenge(&prefix, cuckoo::DEFAULT_EDGES)
            };
            Attempt { since: now, challenge, ..Attempt::default() }
        });
        if let Some(solution) = solution.filter(|_| attempt.has_passed.is_none()) {
            attempt.has_passed = Some(if is_delay {
                solution == attempt.challenge && now >= attempt.since + DELAY * 9 / 10
            } else {
                cuckoo::verify(&attempt.challenge, solution)
            });
        }
        match attempt.has_passed {
            None => Ok(Some(LoginReply::Challenged {
                kind: kind.into(),
                data: attempt.challenge.clone(),
            })),
            Some(true) if attempt.repeats < MAX_REPEATS => {
                attempt.repeats += 1;
                Ok(None)
            }
            Some(_) => Err(LoginStatus::CHALLENGE_ERROR),
        }
    }

    /// If the checkers are swamped there is no answer, and the client asks again in a second.
    fn start_work(&mut self, route: Route, reply_id: u32, params: Vec<u8>, io: &mut impl Io) {
        let now = self.now;
        let is_trusted = self.is_trusted(route);
        let bound_to = self.gate.attempts.get(&route).and_then(|attempt| attempt.bound_to);
        if io.check(LoginJob { route, reply_id, params, now, is_trusted, bound_to }) {
            let fresh = Attempt { since: now, ..Attempt::default() };
            self.gate.attempts.entry(route).or_insert(fresh).is_working = true;
        } else if route.stream.is_some() {
            self.refuse(route, reply_id, None, LoginStatus::DBAPP_OVERLOAD.into(), io);
        }
    }
}

/// The client sends it back, so it has digits that a forged address cannot know.
fn delay() -> f32 {
    let noise = u32::from_le_bytes(SystemSecrets::bytes()) >> 12;
    f32::from_bits(DELAY.as_secs_f32().to_bits() + noise)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delay_is_about_a_second_and_hard_to_guess() {
        let mut delays = Vec::from_iter((0..100).map(|_| delay()));
        delays.sort_by(f32::total_cmp);
        delays.dedup();
        assert!(delays.len() > 90 && delays.iter().all(|delay| (1.0..1.125).contains(delay)));
    }

    #[test]
    fn unanswered_challenges_give_way_to_new_ones() {
        let mut gate = Gate::new(None);
        let address = |ip| std::net::SocketAddrV4::new(Ipv4Addr::from_bits(ip), 1);
        let route = |ip| Route { address: address(ip), local: None, stream: None };
        let count = 3 * MAX_ATTEMPTS as u32;
        for ip in 0..count {
            gate.make_room();
            let since = Duration::from_millis(ip.into());
            let attempt = Attempt { since, is_working: ip == 0, ..Attempt::default() };
            gate.attempts.insert(route(ip), attempt);
            assert!(gate.attempts.len() <= MAX_ATTEMPTS);
        }
        assert!(
            [0].into_iter()
                .chain(count - 8000..count)
                .all(|ip| gate.attempts.contains_key(&route(ip)))
        );
    }
}
