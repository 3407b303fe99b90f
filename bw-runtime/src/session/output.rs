use std::net::SocketAddrV4;

use crate::login::Puzzle;
use crate::mercury::Transport;

/// One socket of a session. No id is used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LinkId(pub(super) u32);

/// One piece of work that a session has handed out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct JobId(pub(super) u32);

/// Something that a [`Session`](super::Session) needs done.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text covers its fields")]
pub enum Output<'a> {
    /// Open a socket on a new local port, which exchanges data with `address` alone.
    Open { link: LinkId, address: SocketAddrV4, transport: Transport },
    /// Open a connection for [`Transport::Hosted`]. `name` is the address that was given to
    /// [`Session::log_on`](super::Session::log_on), in any form that you understand, such as a URL.
    ///
    /// The first connection is to the LoginApp. For a later one, `base_app` is the address that the
    /// server has named, and you decide whether and how to reach it. Behind a proxy, that is
    /// usually by `name` again.
    Connect { link: LinkId, name: &'a str, base_app: Option<SocketAddrV4> },
    /// Send one datagram, or the next bytes of a stream. On a hosted connection, send them as one
    /// message.
    Send { link: LinkId, bytes: &'a [u8] },
    /// Close the socket.
    Close { link: LinkId },
    /// Look up a host, and answer with [`Session::resolved`](super::Session::resolved).
    Resolve { job: JobId, host: String, port: u16 },
    /// Solve a challenge, and answer with [`Session::solved`](super::Session::solved).
    Solve { job: JobId, puzzle: Puzzle },
}
