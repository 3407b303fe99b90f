//! BigWorld's transport: bundles of messages over encrypted, reliable UDP, or over a stream.
//!
//! Nothing here touches a socket or a clock, and both ends of a link run the same code:
//!
//! ```
//! use std::time::Duration;
//! use bw_runtime::mercury::{Blowfish, Bundle, Length, Transport, UdpChannel};
//!
//! let end = || UdpChannel::new(Blowfish::new(b"secret").ok(), 1 << 20);
//! let (mut near, mut far, now) = (end(), end(), Duration::ZERO);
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
mod mtu;
mod outgoing;
mod packet;
mod pi;
mod round_trip;
mod seq;
mod stats;
mod stream_channel;
#[cfg(test)]
mod tests;
mod udp_channel;
#[cfg(feature = "websocket")]
mod websocket;

pub use blowfish::{BadKeyLength, Blowfish};
pub use bundle::{Bundle, Length};
pub use channel::{Channel, Transport};
pub use error::{BundleError, LinkError};
pub use messages::{Message, Messages, REPLY};
pub use mtu::{DEFAULT_MTU, IP_AND_UDP_HEADERS, MTU_RANGE};
pub use packet::{MAX_DATAGRAM, Packet, PacketError};
pub use seq::Seq;
pub use stats::LinkStats;
pub use stream_channel::StreamChannel;
pub use udp_channel::UdpChannel;
