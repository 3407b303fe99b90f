//! What a LoginApp does for those who have no session: the cheap checks that come before any RSA,
//! and every reply.

use std::fmt;
use std::net::Ipv4Addr;
use std::time::Duration;

use bw_runtime::Digest;
use bw_runtime::discovery::{Answer, ProbeReply, Process, Query};
use bw_runtime::login::{LoginReply, LoginStatus, VERSION};
use bw_runtime::mercury::Handshake;
use bw_runtime::mercury::{Blowfish, Bundle};
use bw_runtime::stream::{Encode, Rest};

use super::attempts::{Attempts, ChallengeOutcome};
use super::checker::{AccountJob, LoginJob};
use super::clock::Clock;
use super::io::Io;
use super::pending_logins::PendingLogins;
use super::pending_streams::PendingStreams;
use super::route::{Route, StreamId};
use super::secrets::SecretSource;
use super::web_clients;
use crate::rates::{Buckets, LogLimit, Rate};
use crate::{Challenge, Config, Refusal};

/// Enough for the longest name and password with a key of 2,048 bits.
const MAX_BLOCKS: usize = 3;
const ENGINE_VERSION: [u16; 3] = [14, 4, 1];
/// No reply may be longer than the request, which has at least one RSA block.
const MAX_MESSAGE: usize = 200;
/// How long a stream may take to open a session.
const STREAM_TIMEOUT: Duration = Duration::from_secs(20);
const STREAM_TIMEOUT_WITH_CHALLENGE: Duration = Duration::from_secs(90);
/// They need no password, so from forged addresses they could take every place of a client.
const MAX_PENDING_SIGN_UPS: usize = 64;
const TOO_MANY_STREAMS: &str = "too many streams are being opened";

/// A login as it has arrived, with its credentials still encrypted.
pub(super) struct EncryptedLogin {
    pub(super) reply_id: u32,
    pub(super) version: [u8; 4],
    pub(super) params: Vec<u8>,
    pub(super) solution: Option<Vec<u8>>,
}

pub(super) struct LoginApp {
    config: Config,
    /// The length of an RSA block, if logins are encrypted.
    key_size: Option<usize>,
    pub(super) attempts: Attempts,
    pub(super) streams: PendingStreams,
    /// Each address's allowance of logins, probes and new streams.
    requests: Buckets<Ipv4Addr>,
    wrong_keys: Buckets<Ipv4Addr>,
    sign_ups: Buckets<Ipv4Addr>,
    refusals: u64,
    refusal_log: LogLimit,
}

impl LoginApp {
    pub(super) fn new(config: Config, key_size: Option<usize>) -> Self {
        Self {
            config,
            key_size,
            attempts: Attempts::default(),
            streams: PendingStreams::default(),
            requests: Buckets::default(),
            wrong_keys: Buckets::default(),
            sign_ups: Buckets::default(),
            refusals: 0,
            refusal_log: LogLimit::default(),
        }
    }

    /// How many logins, or parts of one, have been refused.
    pub(super) fn refusals(&self) -> u64 {
        self.refusals
    }

    /// Refuses a sign-up that is over a limit. `pending` others have yet to present their keys.
    pub(super) fn check_sign_up(
        &self,
        route: Route,
        pending: usize,
        clock: &Clock,
    ) -> Result<(), Refusal> {
        let is_spent = self.sign_ups.is_empty(&route.ip(), clock.now, self.sign_up_rate());
        if self.is_trusted(route) || !(is_spent || pending >= MAX_PENDING_SIGN_UPS) {
            return Ok(());
        }
        let message = "too many new accounts; try again later".into();
        Err(Refusal { status: LoginStatus::RATE_LIMITED, message })
    }

    /// Counts a sign-up against an address that has shown itself to be real, if it has one left.
    pub(super) fn take_sign_up(&mut self, route: Route, clock: &Clock) -> bool {
        self.is_trusted(route) || self.sign_ups.take(route.ip(), clock.now, self.sign_up_rate())
    }

    fn sign_up_rate(&self) -> Rate {
        Rate::per_hour(self.config.limits.sign_ups_per_hour.into())
    }

    /// Whether the route's address is spared the limits on addresses.
    pub(super) fn is_trusted(&self, route: Route) -> bool {
        self.config.limits.trusts_loopback && route.ip().is_loopback()
    }

    /// Returns whether a new stream may stay open.
    pub(super) fn accept_stream(
        &mut self,
        stream: StreamId,
        route: Route,
        pending_logins: &mut PendingLogins,
        clock: &Clock,
    ) -> bool {
        if self.streams.is_full() {
            self.log_refusal(route, None, TOO_MANY_STREAMS, clock);
            return false;
        }
        // A proxy's stream is counted when it says whom it is for.
        if !self.is_proxy(route) && !self.count_stream(route, pending_logins, clock) {
            return false;
        }
        let timeout = match self.config.challenge {
            Challenge::None => STREAM_TIMEOUT,
            Challenge::Delay | Challenge::CuckooCycle => STREAM_TIMEOUT_WITH_CHALLENGE,
        };
        self.streams.insert(stream, route, clock.now + timeout);
        true
    }

    /// Judges a stream's handshake. Returns the route to the client itself, or the HTTP status with
    /// which it is refused.
    pub(super) fn accept_handshake(
        &mut self,
        mut route: Route,
        handshake: &Handshake,
        pending_logins: &mut PendingLogins,
        clock: &Clock,
    ) -> Result<Route, &'static str> {
        if self.is_proxy(route) {
            if let Some(header) = &handshake.forwarded_for {
                let Some(client) = web_clients::forwarded_client(&self.config, header) else {
                    self.log_refusal(route, None, "`X-Forwarded-For` is malformed", clock);
                    return Err("400 Bad Request");
                };
                route.address.set_ip(client);
            }
            if !self.count_stream(route, pending_logins, clock) {
                return Err("429 Too Many Requests");
            }
        }
        let own = route.local.unwrap_or(*self.config.address.ip());
        if let Some(origin) = &handshake.origin
            && !web_clients::allows_origin(&self.config, origin, own)
        {
            let reason = format_args!("the site {origin:?} is not in `allowed_origins`");
            self.log_refusal(route, None, reason, clock);
            return Err("403 Forbidden");
        }
        Ok(route)
    }

    /// Refuses a login, challenges it, or passes it on to be checked.
    pub(super) fn handle_login(
        &mut self,
        route: Route,
        login: EncryptedLogin,
        clock: &Clock,
        secrets: &mut dyn SecretSource,
        io: &mut impl Io,
    ) {
        // A slow login is answered under the id of the attempt that began it.
        if self.attempts.is_in_progress(route) {
            return;
        }
        if let Err(status) = self.check_request(route, &login, clock) {
            self.refuse(route, login.reply_id, None, status.into(), clock, io);
            return;
        }
        let solution = login.solution.as_deref();
        match self.attempts.challenge(route, self.config.challenge, solution, clock.now, secrets) {
            ChallengeOutcome::Passed => self.start_check(route, login, clock, io),
            ChallengeOutcome::Issued(reply) => self.reply(route, login.reply_id, &reply, None, io),
            ChallengeOutcome::Failed => {
                let refusal = LoginStatus::CHALLENGE_ERROR.into();
                self.refuse(route, login.reply_id, None, refusal, clock, io);
            }
        }
    }

    /// `logins` is the number of sessions that have begun.
    pub(super) fn handle_probe(
        &mut self,
        route: Route,
        reply_id: u32,
        logins: u64,
        clock: &Clock,
        io: &mut impl Io,
    ) {
        if self.config.answers_probes && self.take_allowance(route, clock) {
            let reply = ProbeReply::new(&self.config.name, "", logins);
            self.send_reply(route, reply_id, &reply.to_bytes().unwrap_or_default(), io);
        }
    }

    /// The answer to a search for servers, from a server that listens on `port`.
    pub(super) fn answer_search(
        &mut self,
        route: Route,
        datagram: &[u8],
        port: u16,
        digest: Digest,
        clock: &Clock,
    ) -> Option<Vec<u8>> {
        let query = Query::decode(datagram)?;
        if !self.take_allowance(route, clock) {
            return None;
        }
        let login_app = Process {
            pid: 1,
            port: self.config.public_address.map_or(port, |address| address.port()),
            version: ENGINE_VERSION,
            user: self.config.name.as_str().into(),
            digest: digest.to_string().into(),
            ..Process::default()
        };
        Answer::to(&query, vec![login_app]).to_datagram().ok()
    }

    /// Tells a client that it may open a session, and with which key.
    pub(super) fn send_login_key(
        &mut self,
        route: Route,
        reply_id: u32,
        login_key: u32,
        cipher: &Blowfish,
        io: &mut impl Io,
    ) {
        let base_app = self.config.public_address.unwrap_or_else(|| io.own_address(route));
        let reply = LoginReply::Accepted { base_app, login_key, message: "".into() };
        self.reply(route, reply_id, &reply, Some(cipher), io);
    }

    pub(super) fn refuse(
        &mut self,
        route: Route,
        reply_id: u32,
        name: Option<&str>,
        refusal: Refusal,
        clock: &Clock,
        io: &mut impl Io,
    ) {
        let Refusal { status, message } = refusal;
        if message.is_empty() {
            self.log_refusal(route, name, status, clock);
        } else {
            self.log_refusal(route, name, format_args!("{status}: {message:?}"), clock);
        }
        // These two would be read as something other than a refusal.
        let is_refusal = ![LoginStatus::LOGGED_ON, LoginStatus::CHALLENGE_ISSUED].contains(&status);
        let status = if is_refusal { status } else { LoginStatus::CUSTOM_DEFINED_ERROR };
        let message = message[..message.floor_char_boundary(MAX_MESSAGE)].into();
        self.reply(route, reply_id, &LoginReply::Refused { status, message }, None, io);
    }

    /// Whether the route's address has used up its allowance of wrong login keys.
    pub(super) fn is_guessing_keys(&self, route: Route, clock: &Clock) -> bool {
        self.wrong_keys.is_empty(&route.ip(), clock.now, self.rate(clock))
    }

    pub(super) fn note_wrong_key(&mut self, route: Route, clock: &Clock) {
        if !self.is_trusted(route) {
            self.wrong_keys.take(route.ip(), clock.now, self.rate(clock));
        }
        self.log_refusal(route, None, "the login key is wrong, or has lapsed", clock);
    }

    /// Forgets old attempts and full allowances.
    pub(super) fn expire(&mut self, clock: &Clock) {
        self.attempts.expire(clock.now);
        let time = clock.now.saturating_sub(clock.excused());
        self.requests.expire(time);
        self.wrong_keys.expire(time);
        self.sign_ups.expire(time);
        if let Some(count) = self.refusal_log.take_left_out(clock.now) {
            tracing::warn!(count, "refused more logins");
        }
    }

    fn check_request(
        &mut self,
        route: Route,
        login: &EncryptedLogin,
        clock: &Clock,
    ) -> Result<(), LoginStatus> {
        if !self.take_allowance(route, clock) {
            return Err(LoginStatus::RATE_LIMITED);
        }
        if login.version != VERSION {
            return Err(LoginStatus::BAD_PROTOCOL_VERSION);
        }
        if let Some(size) = self.key_size
            && !(1..=MAX_BLOCKS).any(|blocks| login.params.len() == blocks * size)
        {
            return Err(LoginStatus::MALFORMED_REQUEST);
        }
        Ok(())
    }

    /// If the checkers are swamped, a datagram gets no answer, and its client asks again in a second.
    fn start_check(
        &mut self,
        route: Route,
        login: EncryptedLogin,
        clock: &Clock,
        io: &mut impl Io,
    ) {
        let EncryptedLogin { reply_id, params, .. } = login;
        let job = LoginJob {
            route,
            reply_id,
            params,
            now: clock.now,
            is_trusted: self.is_trusted(route),
            bound_to: self.attempts.bound_to(route),
        };
        if io.use_accounts(AccountJob::Check(job)) {
            self.attempts.begin(route, clock.now);
        } else if route.stream.is_some() {
            self.refuse(route, reply_id, None, LoginStatus::DBAPP_OVERLOAD.into(), clock, io);
        }
    }

    fn rate(&self, clock: &Clock) -> Rate {
        Rate::per_second(self.config.limits.logins_per_second.into(), 4).excusing(clock.excused())
    }

    fn is_proxy(&self, route: Route) -> bool {
        self.config.trusted_proxies.contains(&route.ip())
    }

    /// Returns whether this address may open another stream.
    fn count_stream(
        &mut self,
        route: Route,
        pending_logins: &mut PendingLogins,
        clock: &Clock,
    ) -> bool {
        let is_allowed =
            pending_logins.take_owed_stream(route.ip()) || self.take_allowance(route, clock);
        if !is_allowed {
            self.log_refusal(route, None, TOO_MANY_STREAMS, clock);
        }
        is_allowed
    }

    /// Takes one request from the allowance of the route's address, if it has one left.
    fn take_allowance(&mut self, route: Route, clock: &Clock) -> bool {
        self.is_trusted(route) || self.requests.take(route.ip(), clock.now, self.rate(clock))
    }

    fn log_refusal(
        &mut self,
        route: Route,
        name: Option<&str>,
        reason: impl fmt::Display,
        clock: &Clock,
    ) {
        self.refusals += 1;
        if self.refusal_log.allows(clock.now) {
            tracing::warn!(address = %route.address, name, "refused a login: {reason}");
        }
    }

    fn reply(
        &mut self,
        route: Route,
        reply_id: u32,
        reply: &LoginReply,
        cipher: Option<&Blowfish>,
        io: &mut impl Io,
    ) {
        self.send_reply(route, reply_id, &reply.encode(cipher).unwrap_or_default(), io);
    }

    fn send_reply(&mut self, route: Route, reply_id: u32, body: &[u8], io: &mut impl Io) {
        if route.stream.is_some() {
            self.streams.reply(route, reply_id, body, io);
            return;
        }
        let mut bundle = Bundle::default();
        bundle.reply(reply_id, &Rest(body));
        if let Ok(datagram) = bundle.to_datagram() {
            io.send(route, &datagram);
        }
    }
}
