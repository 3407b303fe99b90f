//! The messages between a client and a BaseApp, read and written in one place.
//!
//! [`ServerMessage`] and [`ClientMessage`] are what is on the wire. A session turns the
//! server's into [`Update`]s, which have plain ids and absolute poses.
//!
//! ```
//! use bw_runtime::mercury::{Bundle, Transport};
//! use bw_runtime::protocol::ServerMessage;
//!
//! let mut bundle = Bundle::new(Transport::Udp);
//! ServerMessage::TickSync { tick: 24 }.write(&mut bundle);
//! assert_eq!(bundle.as_bytes(), [13, 24]);
//! assert_eq!(ServerMessage::decode(13, &[24]), Ok(Some(ServerMessage::TickSync { tick: 24 })));
//! ```

mod aliases;
mod client_messages;
mod creation;
mod error;
mod member_ids;
pub(crate) mod move_run;
mod packed_move;
pub mod packing;
pub(crate) mod resolver;
mod sent_positions;
mod server_messages;
mod table;
mod update;

pub use client_messages::{ClientMessage, PackedPose, ServerCall, Side};
pub use creation::Creation;
pub use error::ProtocolError;
pub use member_ids::{MethodIds, PROPERTY_IDS, Slot, property_id};
pub use packed_move::{NO_ALIAS, PackedDirection, PackedMove, PackedPosition, Who};
pub use server_messages::ServerMessage;
pub use update::{Move, ON_GROUND, Update};

pub(crate) use resolver::{Layout, Resolver};
