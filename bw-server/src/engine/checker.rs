//! The slow half of a login, which runs off the tick thread: RSA, and the password.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use bw_runtime::login::{LoginParams, LoginStatus, PrivateKey};
use bw_runtime::mercury::Blowfish;
use bw_runtime::stream::Reader;
use bw_runtime::{BString, Digest};

use super::{Done, Route};
use crate::backend::name_key;
use crate::{Authenticator, Credentials, Refusal};

/// The most bytes in a name or a password, as on a stock server.
pub(crate) const LONGEST_CREDENTIAL: usize = 256;

pub(crate) fn is_valid_name(name: &str) -> bool {
    (1..=LONGEST_CREDENTIAL).contains(&name.len())
        && name == name.trim()
        && !name.contains(char::is_control)
}

pub(crate) struct LoginJob {
    pub(super) route: Route,
    pub(super) reply_id: u32,
    pub(super) params: Vec<u8>,
}

/// A login whose password is right, or is a guest's.
pub(crate) struct Checked {
    pub(super) name: Arc<str>,
    pub(super) password: BString,
    pub(super) is_guest: bool,
    pub(super) cipher: Blowfish,
    /// The cipher key and the nonce, which are the same in every repeat of a login.
    pub(super) secret: (Vec<u8>, u32),
}

pub(crate) struct Checker {
    /// Without one, logins come in the clear.
    pub(crate) key: Option<PrivateKey>,
    pub(crate) authenticator: Arc<dyn Authenticator>,
    pub(crate) digest: Digest,
    pub(crate) admits_guests: bool,
}

impl Checker {
    pub(crate) fn run(&self, job: LoginJob) -> Done {
        let verdict = catch_unwind(AssertUnwindSafe(|| self.check(&job)));
        let verdict =
            verdict.unwrap_or_else(|_| Err(LoginStatus::AUTH_SERVICE_GENERAL_FAILURE.into()));
        Done::Checked { route: job.route, reply_id: job.reply_id, verdict }
    }

    fn check(&self, job: &LoginJob) -> Result<Checked, Refusal> {
        // One answer for all that is unreadable, so that it says nothing about the padding.
        let malformed = || Refusal::from(LoginStatus::MALFORMED_REQUEST);
        let plain =
            self.key.as_ref().map_or(Some(job.params.clone()), |key| key.decrypt(&job.params));
        let plain = plain.ok_or_else(malformed)?;
        let LoginParams { user, password, cipher_key, digest, nonce } =
            Reader::new(&plain).read().map_err(|_| malformed())?;
        let cipher =
            Blowfish::new(cipher_key).ok().filter(|_| password.len() <= LONGEST_CREDENTIAL);
        let cipher = cipher.ok_or_else(malformed)?;

        if digest != Some(self.digest) {
            let message = format!("the server's digest is {}", self.digest);
            return Err(Refusal { status: LoginStatus::BAD_DIGEST, message });
        }
        let name = str::from_utf8(user).ok().filter(|name| is_valid_name(name));
        let name = name.ok_or(LoginStatus::ILLEGAL_CHARACTERS)?;
        let is_guest = self.admits_guests && !self.authenticator.has_account(name)?;
        if is_guest && name_key(name).is_empty() {
            return Err(LoginStatus::ILLEGAL_CHARACTERS.into());
        }
        let spelling =
            if is_guest { name.into() } else { self.authenticator.account_name(name)? };
        let name = spelling.as_str();
        if !is_guest {
            self.authenticator.authenticate(&Credentials {
                name,
                password,
                address: job.route.address,
            })?;
        }
        Ok(Checked {
            name: name.into(),
            password: password.into(),
            is_guest,
            cipher,
            secret: (cipher_key.into(), nonce),
        })
    }
}
