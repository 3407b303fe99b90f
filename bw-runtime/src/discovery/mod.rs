//! Finding servers on a LAN and asking one who it is: the messages of both ends, with no I/O.
//!
//! A client broadcasts a [`Query`] to [`PORT`], where each machine's `bwmachined` sends an
//! [`Answer`] that lists its LoginApps. A [`Search`] says when all have answered. A LoginApp itself
//! answers a [probe](crate::login::LoginMessage::Probe) with a [`ProbeReply`]. With the `net`
//! feature, `Finder` and `Prober` do the client's part on a socket.
//!
//! None of this is authenticated: anyone on the network can claim to be a server.
//!
//! ```
//! use bw_runtime::discovery::{Answer, Process, Query, Search};
//!
//! let mut search = Search::new(7);
//! let datagram = search.query().to_datagram()?;
//!
//! // The server's side.
//! let query = Query::decode(&datagram).unwrap();
//! let login_app = Process { pid: 1, port: 20013, ..Process::default() };
//! let datagram = Answer::to(&query, vec![login_app]).to_datagram()?;
//!
//! let found = search.receive([192, 0, 2, 1].into(), &datagram);
//! assert_eq!(found[0].address.to_string(), "192.0.2.1:20013");
//! assert!(search.ending().is_some());
//! # Ok::<(), bw_runtime::stream::TooLong>(())
//! ```

mod messages;
mod probe;
mod search;

use std::net::{Ipv4Addr, SocketAddrV4};

pub use messages::{Answer, MAX_DATAGRAM, Process, Query};
pub use probe::ProbeReply;
pub use search::{Ending, Finding, MAX_FOUND, Search, Server};

/// The UDP port of `bwmachined`.
pub const PORT: u16 = 20018;

/// Every `bwmachined` on the local network.
pub const BROADCAST: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::BROADCAST, PORT);
