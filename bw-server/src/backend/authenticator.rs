//! The interface to accounts.

use std::net::SocketAddrV4;

use bw_runtime::BStr;
use bw_runtime::login::LoginStatus;

use crate::Refusal;

/// What a login presents.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Credentials<'a> {
    /// The account's name: not empty, and with no control characters.
    pub name: &'a str,
    /// The password.
    pub password: &'a BStr,
    /// Where the login came from.
    pub address: SocketAddrV4,
}

/// Checks passwords. It runs off the tick thread, so it may be slow.
pub trait Authenticator: Send + Sync {
    /// Whether these are an account's name and its password.
    fn authenticate(&self, credentials: &Credentials<'_>) -> Result<(), Refusal>;

    /// Whether a name is an account's, and so not free for a [guest](crate::Config::guests).
    fn has_account(&self, _name: &str) -> Result<bool, Refusal> {
        Ok(true)
    }

    /// The account's own spelling of `name`, which a player may have typed in another case. The
    /// server gives that spelling to [`authenticate`](Self::authenticate), to
    /// [`Storage`](crate::Storage) and to the game. By default, and if there is no such account, it
    /// is `name` itself.
    ///
    /// ```
    /// use bw_server::{Authenticator, Memory};
    ///
    /// let memory = Memory::default().with_account("alice", "wonderland");
    /// assert_eq!(memory.account_name("ALICE").unwrap(), "alice");
    /// ```
    fn account_name(&self, name: &str) -> Result<String, Refusal> {
        Ok(name.into())
    }

    /// Adds an account for someone who [signs up](crate::Config::sign_up), or refuses if the name
    /// has been taken meanwhile. By default it refuses everyone.
    fn sign_up(&self, _credentials: &Credentials<'_>) -> Result<(), Refusal> {
        Err(LoginStatus::REGISTRATION_NOT_ALLOWED.into())
    }
}

/// The one answer to an unknown name and to a wrong password, so that names cannot be probed.
pub(super) fn wrong_credentials() -> Refusal {
    Refusal { status: LoginStatus::INVALID_PASSWORD, message: "wrong name or password".into() }
}
