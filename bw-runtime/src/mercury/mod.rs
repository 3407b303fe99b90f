//! BigWorld's transport: bundles of messages over encrypted, reliable UDP, or over a stream.
//!
//! Nothing here touches a socket or a clock, and both ends of a link run the same code:
//!
//! ```
//! use std::time::Duration;
//! use bw_runtime::mercury::{Blowfish, Bundle, Length, Transport, UdpChannel};
//!
//! let end = || UdpChannel::new(Blowfish::new(b"secret").ok(), 1 << 20);
//! let mut near = end();
//! let mut far = end();
//! let now = Duration::ZERO;
//!
//! let mut bundle = Bundle::new(Transport::Udp);
//! bundle.message(7, Length::Fixed(4), &1234u32);
//! near.send(&bundle);
//! let mut datagram = Vec::new();
//! near.transmit(now, |bytes| datagram = bytes.to_vec());
//!
//! let mut bodies = Vec::new();
//! far.receive(now, &mut datagram, |mut messages| {
//!     while let Ok(Some(message)) = messages.next(|_| Some(Length::Fixed(4))) {
//!         bodies.push(message.body.to_vec());
//!     }
//! })?;
//! assert_eq!(bodies, [1234u32.to_le_bytes()]);
//! # Ok::<(), bw_runtime::mercury::LinkError>(())
//! ```

mod blowfish;
mod bundle;
mod channel;
mod congestion;
mod error;
mod fragments;
mod frames;
mod incoming;
mod messages;
pub(crate) mod mtu;
mod outgoing;
pub(crate) mod packet;
#[cfg(feature = "sniff")]
pub(crate) mod passive;
mod round_trip;
pub(crate) mod seq;
mod stats;
mod stream_channel;
#[cfg(test)]
mod tests;
mod transport;
mod udp_channel;

pub use blowfish::{BadKeyLength, Blowfish};
pub use bundle::{Bundle, Length};
pub use channel::Channel;
pub use error::{BundleError, LinkError};
pub use messages::{Message, Messages, REPLY};
pub use mtu::DEFAULT_MTU;
pub use packet::{MAX_DATAGRAM, PacketError};
pub use stats::LinkStats;
pub use stream_channel::StreamChannel;
pub use transport::{Handshake, Transport};
pub use udp_channel::UdpChannel;

pub(crate) use mtu::IP_AND_UDP_HEADERS;
pub(crate) use packet::Packet;
pub(crate) use seq::Seq;
