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
#[allow(missing_docs, reason = "each variant's text covers its fields")]
pub enum Output<'a> {
    /// Open a socket on a new local port, which exchanges data with `address` alone.
    Open { link: LinkId, address: SocketAddrV4, transport: Transport },
    /// Send one datagram, or the next bytes of a stream.
    Send { link: LinkId, bytes: &'a [u8] },
    /// Close the socket.
    Close { link: LinkId },
    /// Look up a host, and answer with [`Session::resolved`](super::Session::resolved).
    Resolve { job: JobId, host: String, port: u16 },
    /// Solve a challenge, and answer with [`Session::solved`](super::Session::solved).
    Solve { job: JobId, puzzle: Puzzle },
}
