//! A socket that never blocks, of either kind.

use std::io::{self, ErrorKind, Read};
use std::net::{Ipv4Addr, SocketAddrV4};

use mio::net::{TcpStream, UdpSocket};
use mio::{Interest, Registry, Token};

use crate::mercury::Transport;
use crate::send_buffer::{SendBuffer, is_blocked};

/// Calls are held back long before this. Only answers to WebSocket pings can pile up so far.
const MAX_UNSENT: usize = 32 << 20;

pub(super) enum Socket {
    /// It is connected, so the system turns away datagrams from anyone else.
    Udp(UdpSocket),
    Tcp {
        stream: TcpStream,
        unsent: SendBuffer,
    },
}

impl Socket {
    pub(super) fn open(
        address: SocketAddrV4,
        transport: Transport,
        registry: &Registry,
        token: Token,
    ) -> io::Result<Self> {
        if !transport.is_stream() {
            let local = if address.ip().is_loopback() {
                Ipv4Addr::LOCALHOST
            } else {
                Ipv4Addr::UNSPECIFIED
            };
            let mut socket = UdpSocket::bind((local, 0).into())?;
            socket.connect(address.into())?;
            registry.register(&mut socket, token, Interest::READABLE)?;
            return Ok(Self::Udp(socket));
        }
        let mut stream = TcpStream::connect(address.into())?;
        // Some systems refuse this until the connection is made, and it only costs latency.
        stream.set_nodelay(true).ok();
        registry.register(&mut stream, token, Interest::READABLE)?;
        Ok(Self::Tcp { stream, unsent: SendBuffer::default() })
    }

    pub(super) fn is_udp(&self) -> bool {
        matches!(self, Self::Udp(_))
    }

    /// The length of what was read, or `None` if nothing is waiting.
    #[inline]
    pub(super) fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Option<usize>> {
        match self {
            Self::Udp(socket) => unless_blocked(socket.recv(buffer)),
            Self::Tcp { stream, .. } => match unless_blocked(stream.read(buffer))? {
                Some(0) => Err(ErrorKind::UnexpectedEof.into()),
                read => Ok(read),
            },
        }
    }

    /// A datagram that the system has no room for is lost like any other, and is sent again.
    #[inline]
    pub(super) fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Udp(socket) => {
                unless_blocked(socket.send(bytes))?;
                Ok(())
            }
            Self::Tcp { unsent, .. } if unsent.len() > MAX_UNSENT => {
                Err(ErrorKind::QuotaExceeded.into())
            }
            Self::Tcp { stream, unsent } => unsent.send(stream, bytes),
        }
    }

    /// Writes what a stream could not take before, and returns whether some is still left.
    pub(super) fn flush(&mut self) -> io::Result<bool> {
        let Self::Tcp { stream, unsent } = self else { return Ok(false) };
        unsent.flush(stream)?;
        if unsent.is_empty() {
            return Ok(false);
        }
        // On Windows, a refused connection looks like one that is still being made.
        stream.take_error()?.map_or(Ok(true), Err)
    }

    /// Has the poll report room in a stream for as long as bytes wait for it.
    #[inline]
    pub(super) fn update_interest(&mut self, registry: &Registry, token: Token) -> io::Result<()> {
        let Self::Tcp { stream, unsent } = self else { return Ok(()) };
        let interest = match unsent.take_interest_change() {
            None => return Ok(()),
            Some(true) => Interest::READABLE | Interest::WRITABLE,
            Some(false) => Interest::READABLE,
        };
        registry.reregister(stream, token, interest)
    }
}

#[inline]
fn unless_blocked(result: io::Result<usize>) -> io::Result<Option<usize>> {
    match result {
        Err(error) if is_blocked(&error) => Ok(None),
        other => other.map(Some),
    }
}
