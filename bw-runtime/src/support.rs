//! What generated code and this project's other crates need, and users do not.
//!
//! It is no part of the public API, and may change in any release.

pub use bw_macros::expand;

pub use crate::mercury::mtu::{IP_AND_UDP_HEADERS, MTU_RANGE};
pub use crate::mercury::packet::Packet;
#[cfg(feature = "sniff")]
pub use crate::mercury::passive::PassiveChannel;
pub use crate::mercury::seq::Seq;
pub use crate::prefetch::{
    prefetch, prefetch_channel, prefetch_for_receiving, prefetch_for_sending,
};
pub use crate::protocol::resolver::{Layout, Resolver};
pub use crate::send_buffer::SendBuffer;
pub use crate::world::mailbox::{HasBase, HasCell};
