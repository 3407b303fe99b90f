//! From a checked password to a login key, and from that to a session. An account has one session.
//!
//! A second login takes over from the first only when it presents its login key. That key travels
//! under the client's own cipher key, so someone who replays a recorded login never learns it.

use std::sync::Arc;

use bw_runtime::login::{BaseAppLogin, LoginStatus};

use super::Engine;
use super::checker::{AccountJob, AuthenticatedLogin, LoginResult};
use super::io::{Io, StorageJob};
use super::panics::catch_panic;
use super::pending_logins::{LoginState, PendingLogin, UserId};
use super::route::Route;
use crate::world::Identity;
use crate::{Applicant, Departure, Game, GameError, Refusal, Save};

/// What has become of a login that was not refused.
enum Admission {
    /// It has been sent its key, or is a replay that gets no answer.
    Finished,
    /// It gets its key when its saves have been read.
    LoadingSaves,
}

impl<G: Game> Engine<G> {
    pub(super) fn on_login_checked(&mut self, result: LoginResult, io: &mut impl Io) {
        let LoginResult { route, reply_id, fingerprint, name, outcome } = result;
        self.login_app.attempts.bind(route, fingerprint);
        let admission = match outcome {
            Ok(login) => self.admit(route, reply_id, login, io),
            Err(refusal) => Err(refusal),
        };
        match admission {
            Ok(Admission::LoadingSaves) => {}
            Ok(Admission::Finished) => self.login_app.attempts.finish(route),
            Err(refusal) => {
                self.login_app.attempts.finish(route);
                self.login_app.refuse(route, reply_id, name.as_deref(), refusal, &self.clock, io);
            }
        }
    }

    pub(super) fn on_saves_loaded(
        &mut self,
        account: &Arc<str>,
        saves: Result<Vec<Save>, GameError>,
        io: &mut impl Io,
    ) {
        let user = UserId::new(account, false);
        let Some(login) = self.pending_logins.get(&user) else { return };
        let PendingLogin { route, reply_id, state, .. } = *login;
        if !matches!(state, LoginState::KeyPresented { .. }) {
            self.login_app.attempts.finish(route);
        }
        match saves {
            Ok(saves) => self.world.saves.cache.fill_account(account, saves),
            Err(error) => {
                tracing::error!(account = &**account, %error, "cannot load an account's saves");
                self.cancel_login(&user);
                let refusal = LoginStatus::DB_GENERAL_FAILURE.into();
                self.login_app.refuse(route, reply_id, Some(account), refusal, &self.clock, io);
                return;
            }
        }
        if let LoginState::KeyPresented { route, request } = state {
            self.complete_login(user, route, request, io);
        } else {
            self.pending_logins.issue_key(&user, self.clock.now, &mut *self.secrets);
            self.send_key(&user, route, reply_id, io);
        }
    }

    pub(super) fn on_signed_up(
        &mut self,
        account: Arc<str>,
        outcome: Result<(), Refusal>,
        io: &mut impl Io,
    ) {
        let Err(refusal) = outcome else {
            tracing::info!(name = &*account, "signed up");
            return self.load_saves(account, io);
        };
        let user = UserId::new(&account, false);
        let Some(&PendingLogin { route, reply_id, .. }) = self.pending_logins.get(&user) else {
            return;
        };
        self.cancel_login(&user);
        self.login_app.refuse(route, reply_id, Some(&account), refusal, &self.clock, io);
    }

    /// A login key works once. A wrong one gets no answer.
    pub(super) fn handle_base_app_login(
        &mut self,
        route: Route,
        request: BaseAppLogin,
        io: &mut impl Io,
    ) {
        let is_guessing = self.login_app.is_guessing_keys(route, &self.clock);
        let Some(user) = self.pending_logins.redeem_key(route, request, is_guessing) else {
            self.login_app.note_wrong_key(route, &self.clock);
            return;
        };
        let Some(login) = self.pending_logins.get(&user) else { return };
        if let Some(password) = login.new_password.clone() {
            let name = login.identity.name.clone();
            let job = AccountJob::SignUp { name: name.clone(), password, address: route.address };
            if !(self.login_app.take_sign_up(route, &self.clock) && io.use_accounts(job)) {
                self.on_signed_up(name, Err(LoginStatus::RATE_LIMITED.into()), io);
            }
            return;
        }
        if !login.takes_over {
            self.complete_login(user, route, request, io);
            return;
        }
        let account = login.identity.name.clone();
        if let Some(old) = self.pending_logins.session_of(&user) {
            self.world.clients.disconnect(old, Departure::Replaced);
            self.end_leaving_sessions(io);
        }
        self.load_saves(account, io);
    }

    /// Drops a login that has not opened a session.
    pub(super) fn cancel_login(&mut self, user: &UserId) {
        let Some(login) = self.pending_logins.remove(user) else { return };
        if !login.identity.is_guest && !self.pending_logins.is_online(user) {
            self.world.saves.cache.close_account(&login.identity.name);
        }
    }

    fn admit(
        &mut self,
        route: Route,
        reply_id: u32,
        login: AuthenticatedLogin,
        io: &mut impl Io,
    ) -> Result<Admission, Refusal> {
        let user = UserId::new(&login.name, login.is_guest);
        let earlier = self.pending_logins.get(&user);
        let earlier = earlier.filter(|it| matches!(it.state, LoginState::KeyIssued { .. }));
        if self.pending_logins.has_seen(login.secret_hash) {
            // A repeat whose reply was lost is answered again. From anywhere else it is a replay.
            if let Some(earlier) = earlier
                && earlier.secret_hash == login.secret_hash
                && earlier.route.ip() == route.ip()
            {
                self.send_key(&user, route, reply_id, io);
            }
            return Ok(Admission::Finished);
        }
        // A client that never used its key should not lock its account for the key's life.
        if earlier.is_some() && !login.is_guest {
            self.cancel_login(&user);
        }
        if self.is_stopping() {
            return Err(LoginStatus::SERVER_NOT_READY.into());
        }
        self.world.check_ban(&login.name)?;
        let has_account = !login.is_guest && !login.signs_up;
        let takes_over = has_account
            && self.pending_logins.session_of(&user).is_some()
            && self.pending_logins.get(&user).is_none();
        if !takes_over {
            self.check_capacity(&user, route)?;
        }
        if login.signs_up {
            // A guest may be using the name.
            self.check_capacity(&UserId::new(&login.name, true), route)?;
            self.login_app.check_sign_up(route, self.pending_logins.sign_ups(), &self.clock)?;
        }
        let pending = PendingLogin {
            identity: self.ask_game(&login, route)?,
            new_password: login.signs_up.then_some(login.password),
            cipher: login.cipher,
            route,
            reply_id,
            secret_hash: login.secret_hash,
            takes_over,
            is_owed_stream: route.stream.is_some(),
            state: LoginState::Admitted,
        };
        self.pending_logins.insert(user.clone(), pending);
        if has_account && !takes_over {
            self.load_saves(login.name, io);
            return Ok(Admission::LoadingSaves);
        }
        self.pending_logins.issue_key(&user, self.clock.now, &mut *self.secrets);
        self.send_key(&user, route, reply_id, io);
        Ok(Admission::Finished)
    }

    fn check_capacity(&self, user: &UserId, route: Route) -> Result<(), Refusal> {
        if self.pending_logins.is_online(user) {
            return Err(LoginStatus::ALREADY_LOGGED_IN.into());
        }
        if self.pending_logins.online_count() >= self.config.max_clients {
            return Err(LoginStatus::BASEAPP_OVERLOAD.into());
        }
        let max_at_address = self.config.limits.clients_per_address;
        if !self.login_app.is_trusted(route)
            && self.pending_logins.online_count_at(route.ip()) >= max_at_address
        {
            let message = "too many clients from this address".into();
            return Err(Refusal { status: LoginStatus::RATE_LIMITED, message });
        }
        Ok(())
    }

    fn ask_game(&mut self, login: &AuthenticatedLogin, route: Route) -> Result<Identity, Refusal> {
        let mut applicant = Applicant {
            name: &login.name,
            password: login.password.as_ref(),
            address: route.address,
            is_guest: login.is_guest,
            attachment: None,
        };
        match catch_panic(&mut self.world, |world| self.game.admit(world, &mut applicant)) {
            Ok(Ok(())) => Ok(Identity {
                name: login.name.clone(),
                is_guest: login.is_guest,
                attachment: applicant.attachment,
            }),
            Ok(Err(refusal)) => Err(refusal),
            Err(_) => Err(LoginStatus::CUSTOM_DEFINED_ERROR.into()),
        }
    }

    fn load_saves(&mut self, account: Arc<str>, io: &mut impl Io) {
        self.world.saves.cache.open_account(&account);
        self.submit_saves(io);
        io.use_storage(StorageJob::Load(account));
    }

    fn send_key(&mut self, user: &UserId, route: Route, reply_id: u32, io: &mut impl Io) {
        if let Some(login) = self.pending_logins.get(user)
            && let LoginState::KeyIssued { key, .. } = login.state
        {
            self.login_app.send_login_key(route, reply_id, key, &login.cipher, io);
        }
    }

    fn complete_login(
        &mut self,
        user: UserId,
        route: Route,
        request: BaseAppLogin,
        io: &mut impl Io,
    ) {
        // Since it was let in, the stream may have closed, a ban begun or the route been taken.
        let is_closed = route.stream.is_some_and(|stream| !self.login_app.streams.contains(stream));
        let name = self.pending_logins.get(&user).map(|login| &login.identity.name);
        let is_banned = name.is_some_and(|name| self.world.check_ban(name).is_err());
        if is_closed || is_banned || self.is_stopping() || self.peers.client_at(route).is_some() {
            self.cancel_login(&user);
        } else if let Some(login) = self.pending_logins.remove(&user) {
            self.open_session(user, login, route, request, io);
        }
    }
}
