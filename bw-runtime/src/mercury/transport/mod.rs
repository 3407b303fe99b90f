//! The transports, and all that differs between them.
//!
//! Other code asks a [`Transport`] what it needs to know, and never names a variant. A transport
//! over a stream is a [`StreamFilter`] around Mercury's frames.

mod hosted;
#[cfg(feature = "websocket")]
mod websocket;

use std::fmt;
use std::str::FromStr;

use super::LinkError;

/// A stock peer misreads the 64-bit form of a WebSocket message's length.
const MAX_MESSAGE: usize = 0xFFFF;
/// A stock peer hangs on a WebSocket message of this length.
const FATAL_LENGTH: usize = 125;

/// What carries a connection. A stock server's TCP port speaks WebSocket or plain TCP, never both.
///
/// ```
/// use bw_runtime::Transport;
///
/// let transport: Transport = "tcp".parse()?;
/// assert!(transport.is_stream());
/// # Ok::<(), &str>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Transport {
    /// Mercury's own reliable channel.
    #[default]
    Udp,
    /// Frames on a TCP connection.
    Tcp,
    /// Frames inside WebSocket. It needs the feature `websocket`.
    #[cfg(feature = "websocket")]
    WebSocket,
    /// Frames on a connection that the host of a [`Session`](crate::session::Session) opens by name
    /// or URL, such as a browser's WebSocket. See [`Output::Connect`](crate::session::Output::Connect).
    Hosted,
}

/// Which end of a stream a channel is.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "websocket"), expect(dead_code, reason = "only a handshake reads them"))]
pub(super) enum Role<'a> {
    Client {
        host: &'a str,
        nonce: [u8; 16],
    },
    Server,
    /// It reads one direction of a capture.
    Passive {
        is_from_client: bool,
    },
}

/// The headers of a client's WebSocket handshake that decide whether a server lets it in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Handshake {
    /// `Origin`: the site of the page that connects. Only browsers send one.
    pub origin: Option<String>,
    /// `X-Forwarded-For`: addresses separated by commas. Each proxy adds the one that it heard.
    pub forwarded_for: Option<String>,
}

/// A layer between Mercury's frames and the connection.
pub(super) trait StreamFilter: fmt::Debug + Send + Sync {
    /// Takes bytes from the connection, and delivers the frames' bytes in them.
    fn receive(&mut self, bytes: &[u8], deliver: &mut dyn FnMut(&[u8])) -> Result<(), LinkError>;

    /// Emits what there is to send. It empties `frames` if it [is open](Self::is_open).
    fn transmit(&mut self, frames: &mut Vec<u8>, emit: &mut dyn FnMut(&[u8]));

    /// Whether any handshake is over.
    fn is_open(&self) -> bool {
        true
    }

    /// What the client said in its handshake, at a server's end.
    fn handshake(&self) -> Option<&Handshake> {
        None
    }

    /// Makes the next transmit end the stream in good order, after any frames.
    fn close(&mut self) {}

    fn set_max_bundle(&mut self, _max_bundle: usize) {}
}

impl Transport {
    /// The transports that run on sockets, which a server can listen for.
    pub const ALL: &[Self] = &[
        Self::Udp,
        Self::Tcp,
        #[cfg(feature = "websocket")]
        Self::WebSocket,
    ];

    /// Whether the connection itself delivers everything in order, so that Mercury need not.
    #[inline]
    pub fn is_stream(self) -> bool {
        self != Self::Udp
    }

    /// The transport of a stream from a client, judged by its first bytes. One byte is enough.
    pub fn recognise(first_bytes: &[u8]) -> Option<Self> {
        Self::ALL.iter().copied().find(|transport| {
            let opening = transport.opening();
            let length = opening.len().min(first_bytes.len());
            length > 0 && opening[..length] == first_bytes[..length]
        })
    }

    /// Whether the host finds the server, so that the session needs no address.
    pub(crate) fn is_hosted(self) -> bool {
        self == Self::Hosted
    }

    #[cfg_attr(not(feature = "websocket"), expect(unused_variables))]
    pub(super) fn filter(self, role: Role<'_>, max_bundle: usize) -> Option<Box<dyn StreamFilter>> {
        match self {
            Self::Udp | Self::Tcp => None,
            #[cfg(feature = "websocket")]
            Self::WebSocket => Some(Box::new(websocket::WebSocket::new(role, max_bundle))),
            Self::Hosted => Some(Box::new(hosted::Hosted)),
        }
    }

    /// How a client starts on a TCP connection.
    fn opening(self) -> &'static [u8] {
        match self {
            Self::Udp | Self::Hosted => b"",
            Self::Tcp => b"\x07\0TCP\r\n\r\n",
            #[cfg(feature = "websocket")]
            Self::WebSocket => b"GET /",
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Udp => "udp",
            Self::Tcp => "tcp",
            #[cfg(feature = "websocket")]
            Self::WebSocket => "websocket",
            Self::Hosted => "hosted",
        }
    }
}

impl FromStr for Transport {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL.iter().copied().find(|transport| transport.name() == name);
        found.ok_or("the transports are udp, tcp and, with its feature, websocket")
    }
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Cuts frames into WebSocket messages of lengths that a stock peer can read.
fn split_into_messages(frames: &[u8]) -> impl Iterator<Item = &[u8]> {
    let parts = frames.chunks(MAX_MESSAGE).flat_map(|chunk| {
        let (head, tail) = chunk.split_at(if chunk.len() == FATAL_LENGTH { 1 } else { 0 });
        [head, tail]
    });
    parts.filter(|part| !part.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stream_is_recognised_from_its_first_byte_on() {
        for &transport in Transport::ALL.iter().filter(|transport| transport.is_stream()) {
            let bytes = [transport.opening(), b"and more"].concat();
            for length in 1..=bytes.len() {
                assert_eq!(Transport::recognise(&bytes[..length]), Some(transport));
            }
        }
        assert_eq!(Transport::recognise(b""), None);
        assert_eq!(Transport::recognise(b"\x16\x03\x01"), None);
    }

    #[test]
    fn messages_avoid_the_lengths_that_a_stock_peer_misreads() {
        let lengths = |size| Vec::from_iter(split_into_messages(&vec![0; size]).map(<[u8]>::len));
        assert_eq!(lengths(124), [124]);
        assert_eq!(lengths(125), [1, 124]);
        assert_eq!(lengths(0xFFFF + 125), [0xFFFF, 1, 124]);
    }
}
