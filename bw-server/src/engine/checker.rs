//! The slow half of a login, which runs off the tick thread: RSA, and the password.

use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddrV4;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bw_runtime::login::{LoginParams, LoginStatus, PrivateKey};
use bw_runtime::mercury::Blowfish;
use bw_runtime::stream::Reader;
use bw_runtime::{BStr, BString, Digest};

use super::guesses::Guesses;
use super::io::JobResult;
use super::login_key::LoginKey;
use super::route::Route;
use crate::backend::{MAX_CREDENTIAL, is_valid_name, name_key};
use crate::{Authenticator, Config, Credentials, Refusal};

pub(crate) enum AccountJob {
    Check(LoginJob),
    SignUp { name: Arc<str>, password: BString, address: SocketAddrV4 },
}

pub(crate) struct LoginJob {
    pub(super) route: Route,
    pub(super) reply_id: u32,
    pub(super) params: Vec<u8>,
    pub(super) now: Duration,
    /// Whether its address is spared the limits.
    pub(super) is_trusted: bool,
    /// The fingerprint of the one login that its challenge was solved for, once that is known.
    pub(super) bound_to: Option<u64>,
}

/// What has come of a [`LoginJob`].
pub(crate) struct LoginResult {
    pub(super) route: Route,
    pub(super) reply_id: u32,
    /// It is the same for every repeat of a login, though a stock client encrypts each afresh.
    pub(super) fingerprint: u64,
    /// The name that was given, if it could be read.
    pub(super) name: Option<String>,
    pub(super) outcome: Result<AuthenticatedLogin, Refusal>,
}

/// A login whose password is right, or that needs none yet: a guest's or a newcomer's.
pub(crate) struct AuthenticatedLogin {
    pub(super) name: Arc<str>,
    pub(super) password: BString,
    pub(super) is_guest: bool,
    /// Whether its account is still to be made.
    pub(super) signs_up: bool,
    pub(super) cipher: Blowfish,
    /// A keyed hash of the cipher key and the nonce, which no repeat of a login changes.
    pub(super) secret_hash: u64,
}

pub(crate) struct LoginChecker {
    /// Without one, logins come in the clear.
    key: Option<LoginKey>,
    authenticator: Arc<dyn Authenticator>,
    digest: Digest,
    admits_guests: bool,
    allows_sign_up: bool,
    /// Its hashes are only compared with each other, so its key shows in nothing that is sent.
    hasher: RandomState,
    guesses: Mutex<Guesses>,
}

impl LoginChecker {
    pub(crate) fn new(
        key: Option<PrivateKey>,
        authenticator: Arc<dyn Authenticator>,
        digest: Digest,
        config: &Config,
    ) -> Self {
        Self {
            key: key.map(LoginKey::new),
            authenticator,
            digest,
            admits_guests: config.guests,
            allows_sign_up: config.sign_up,
            hasher: RandomState::new(),
            guesses: Mutex::default(),
        }
    }

    pub(crate) fn run(&self, job: AccountJob) -> JobResult {
        match job {
            AccountJob::Check(job) => JobResult::Checked(Box::new(self.open(job))),
            AccountJob::SignUp { name, password, address } => {
                let credentials = Credentials { name: &name, password: password.as_ref(), address };
                let outcome = without_panic(|| self.authenticator.sign_up(&credentials));
                JobResult::SignedUp(name, outcome)
            }
        }
    }

    fn open(&self, job: LoginJob) -> LoginResult {
        let plain = match &self.key {
            Some(key) => key.decrypt(&job.params),
            None => Some(job.params.clone()),
        };
        let fingerprint = self.hasher.hash_one(&plain);
        let params = plain.as_deref().and_then(|plain| Reader::new(plain).read().ok());
        let name = params.as_ref().and_then(|params: &LoginParams<'_>| {
            str::from_utf8(params.user).ok().filter(|name| is_valid_name(name))
        });
        let outcome = if job.bound_to.is_some_and(|bound_to| bound_to != fingerprint) {
            Err(LoginStatus::CHALLENGE_ERROR.into())
        } else if let Some(params) = &params {
            without_panic(|| self.check(&job, params, name))
        } else {
            // One answer for all that is unreadable, so that it says nothing about the padding.
            Err(LoginStatus::MALFORMED_REQUEST.into())
        };
        let name = name.map(String::from);
        LoginResult { route: job.route, reply_id: job.reply_id, fingerprint, name, outcome }
    }

    fn check(
        &self,
        job: &LoginJob,
        params: &LoginParams<'_>,
        name: Option<&str>,
    ) -> Result<AuthenticatedLogin, Refusal> {
        let LoginParams { password, cipher_key, digest, nonce, .. } = *params;
        if password.len() > MAX_CREDENTIAL {
            return Err(LoginStatus::MALFORMED_REQUEST.into());
        }
        let cipher = Blowfish::new(cipher_key).map_err(|_| LoginStatus::MALFORMED_REQUEST)?;
        if digest != Some(self.digest) {
            let message = format!("the server's digest is {}", self.digest);
            return Err(Refusal { status: LoginStatus::BAD_DIGEST, message });
        }
        let name = name.ok_or(LoginStatus::ILLEGAL_CHARACTERS)?;
        let may_sign_up = self.allows_sign_up && !password.is_empty();
        let is_new =
            (may_sign_up || self.admits_guests) && !self.authenticator.has_account(name)?;
        if is_new && name_key(name).is_empty() {
            return Err(LoginStatus::ILLEGAL_CHARACTERS.into());
        }
        let name = if is_new { name.into() } else { self.authenticate(job, name, password)? };
        Ok(AuthenticatedLogin {
            name: name.into(),
            password: password.into(),
            is_guest: is_new && !may_sign_up,
            signs_up: is_new && may_sign_up,
            cipher,
            secret_hash: self.hasher.hash_one((cipher_key, nonce)),
        })
    }

    /// Checks a password within the limits on guessing, and returns the account's own spelling.
    fn authenticate(&self, job: &LoginJob, name: &str, password: &BStr) -> Result<String, Refusal> {
        let key = self.hasher.hash_one(name_key(name));
        let address = job.route.address;
        if !job.is_trusted && !self.guesses().allows(key, *address.ip(), job.now) {
            let message = "too many wrong passwords; try again later".into();
            return Err(Refusal { status: LoginStatus::RATE_LIMITED, message });
        }
        let account = self.authenticator.account_name(name)?;
        let outcome =
            self.authenticator.authenticate(&Credentials { name: &account, password, address });
        if !job.is_trusted {
            match &outcome {
                Ok(()) => self.guesses().note_right(key, *address.ip()),
                Err(refusal) if is_servers_fault(refusal.status) => {}
                Err(_) => self.guesses().note_wrong(key, *address.ip(), job.now),
            }
        }
        outcome?;
        Ok(account)
    }

    fn guesses(&self) -> MutexGuard<'_, Guesses> {
        self.guesses.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn without_panic<T>(work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(LoginStatus::AUTH_SERVICE_GENERAL_FAILURE.into()))
}

fn is_servers_fault(status: LoginStatus) -> bool {
    [
        LoginStatus::DB_GENERAL_FAILURE,
        LoginStatus::DB_NOT_READY,
        LoginStatus::AUTH_SERVICE_UNREACHABLE,
        LoginStatus::AUTH_SERVICE_INVALID_RESPONSE,
        LoginStatus::AUTH_SERVICE_GENERAL_FAILURE,
    ]
    .contains(&status)
}
