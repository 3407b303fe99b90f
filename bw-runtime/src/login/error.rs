use std::net::SocketAddrV4;
use std::{fmt, io};

use bstr::BString;

use super::LoginStatus;
use crate::Digest;

/// Why a login failed.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LogOnError {
    /// The server said no.
    #[error(fmt = describe_refusal)]
    Refused {
        /// Its reason.
        status: LoginStatus,
        /// Its words for the user, often none.
        message: BString,
        /// The digest that this client sent.
        digest: Digest,
    },
    /// There is no public key, and sending the password in the clear is not allowed.
    #[error(
        "with no public key the password would travel in the clear; give the server's \
                 key, or set `allows_unencrypted_login`"
    )]
    NoPublicKey,
    /// The name and password do not fit in a login request.
    #[error("the name and password are too long for a login request")]
    TooLong,
    /// A session or a login is under way already.
    #[error("a session or a login is under way already")]
    AlreadyActive,
    /// The address is malformed, or names no IPv4 host.
    #[error("cannot use {address:?}: {reason}")]
    BadAddress {
        /// The address as it was given.
        address: String,
        /// What was wrong.
        reason: String,
    },
    /// No socket could be opened.
    #[error("cannot open a socket: {0}")]
    Socket(String),
    /// The LoginApp never answered. The operating system may have said why.
    #[error("the server did not answer{}", .0.map(|kind| format!(" ({kind})")).unwrap_or_default())]
    NoLoginAppResponse(Option<io::ErrorKind>),
    /// The BaseApp at this address never answered.
    #[error("the BaseApp at {0} did not answer")]
    NoBaseAppResponse(SocketAddrV4),
    /// The server named a BaseApp that [is not allowed](crate::Config::allows_base_app).
    #[error("the server named a BaseApp at {0}, which is not allowed")]
    BaseAppNotAllowed(SocketAddrV4),
    /// An answer could not be read or cannot be right. The text says which.
    #[error("the server's answer is unusable: {0}")]
    BadReply(String),
    /// The server's challenge could not be solved.
    #[error("the {kind:?} challenge failed: {reason}")]
    Challenge {
        /// Its type.
        kind: BString,
        /// What went wrong.
        reason: String,
    },
    /// The client logged off first.
    #[error("the login was cancelled")]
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

/// Shows the message, because this is what `main` prints for `?`.
impl fmt::Debug for LogOnError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn describe_refusal(
    status: &LoginStatus,
    message: &BString,
    digest: &Digest,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    write!(f, "{status}")?;
    if !message.is_empty() {
        write!(f, ": {message:?}")?;
    }
    if *status == LoginStatus::BAD_DIGEST {
        write!(f, "; our digest is {digest}, and `bw defs diff OURS THEIRS` shows why")?;
    }
    Ok(())
}
