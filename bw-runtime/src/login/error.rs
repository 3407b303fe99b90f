use std::error::Error;
use std::net::SocketAddrV4;
use std::{fmt, io};

use bstr::BString;

use super::LoginStatus;
use crate::Digest;

/// Why a login failed.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum LogOnError {
    /// The server said no.
    Refused {
        /// Its reason.
        status: LoginStatus,
        /// Its words for the user, often none.
        message: BString,
        /// The digest that this client sent.
        digest: Digest,
    },
    /// There is no public key, and sending the password in the clear is not allowed.
    NoPublicKey,
    /// The name and password do not fit in a login request.
    TooLong,
    /// A session or a login is under way already.
    AlreadyActive,
    /// The address is malformed, or names no IPv4 host.
    BadAddress {
        /// The address as it was given.
        address: String,
        /// What was wrong.
        reason: String,
    },
    /// No socket could be opened.
    Socket(String),
    /// The LoginApp never answered. The operating system may have said why.
    NoLoginAppResponse(Option<io::ErrorKind>),
    /// The BaseApp at this address never answered.
    NoBaseAppResponse(SocketAddrV4),
    /// The server named a BaseApp that [is not allowed](crate::Config::allows_base_app).
    BaseAppNotAllowed(SocketAddrV4),
    /// An answer could not be read or cannot be right. The text says which.
    BadReply(String),
    /// The server's challenge could not be solved.
    Challenge {
        /// Its type.
        kind: BString,
        /// What went wrong.
        reason: String,
    },
    /// The client logged off first.
    Cancelled,
}

impl LogOnError {
    /// The server's verdict, if it gave one.
    pub fn status(&self) -> Option<LoginStatus> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }
}

impl fmt::Display for LogOnError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused { status, message, digest } => {
                status.fmt(f)?;
                if !message.is_empty() {
                    write!(f, ": {message:?}")?;
                }
                if *status == LoginStatus::BAD_DIGEST {
                    write!(
                        f,
                        "; our digest is {digest}, and `bw defs diff OURS THEIRS` shows why"
                    )?;
                }
                Ok(())
            }
            Self::NoPublicKey => f.write_str(
                "with no public key the password would travel in the clear; give the server's \
                 key, or set `allows_unencrypted_login`",
            ),
            Self::TooLong => f.write_str("the name and password are too long for a login request"),
            Self::AlreadyActive => f.write_str("a session or a login is under way already"),
            Self::BadAddress { address, reason } => write!(f, "cannot use {address:?}: {reason}"),
            Self::Socket(reason) => write!(f, "cannot open a socket: {reason}"),
            Self::NoLoginAppResponse(None) => f.write_str("the server did not answer"),
            Self::NoLoginAppResponse(Some(kind)) => write!(f, "the server did not answer ({kind})"),
            Self::NoBaseAppResponse(address) => {
                write!(f, "the BaseApp at {address} did not answer")
            }
            Self::BaseAppNotAllowed(address) => {
                write!(f, "the server named a BaseApp at {address}, which is not allowed")
            }
            Self::BadReply(what) => write!(f, "the server's answer is unusable: {what}"),
            Self::Challenge { kind, reason } => {
                write!(f, "the {kind:?} challenge failed: {reason}")
            }
            Self::Cancelled => f.write_str("the login was cancelled"),
        }
    }
}

/// The same as `Display`, because this is what `main` prints for `?`.
impl fmt::Debug for LogOnError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error for LogOnError {}
