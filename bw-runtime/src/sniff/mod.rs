//! Reads other clients' sessions from their packets, both ways, given a key.
//!
//! A [`Sniffer`] takes the UDP datagrams and TCP segments of a capture, finds the logins among them
//! whatever their ports, and keeps a [`World`](crate::World) for each client. It does no I/O.
//!
//! ```
//! # bw_runtime::bw_entities!("doc-res");
//! # let private_key = None;
//! # let capture = Vec::<(_, _, _, Vec<u8>)>::new();
//! use bw_runtime::sniff::{Keys, Sighting, Sniffer};
//!
//! let mut sniffer = Sniffer::new(Entities, Keys { private_key, ..Keys::default() });
//! let mut print = |client, sighting: Sighting<'_, '_, _>| {
//!     if let Sighting::Call { info, call } = sighting {
//!         println!("client {client} calls {}", info.exposed(call.side)[call.index].name);
//!     }
//! };
//! for (time, from, to, payload) in capture {
//!     sniffer.datagram(time, (from, to), &payload, &mut print);
//! }
//! let totals = sniffer.finish(&mut print);
//! println!("{} sessions", totals.sessions);
//! ```

mod client;
mod endpoints;
mod links;
mod logins;
mod reassembly;
mod sessions;
mod sighting;
mod tcp;
mod udp;

use std::fmt;
use std::net::SocketAddrV4;
use std::time::Duration;

pub use links::MAX_LINKS;
pub use logins::Keys;
pub use sighting::{Sighting, Totals};
pub use tcp::Segment;

use self::endpoints::Endpoints;
use self::links::Links;
use self::sessions::Sessions;
use self::sighting::Observer;
use self::tcp::TcpLink;
use self::udp::UdpLink;
use crate::schema::Schema;

const SWEEP_PERIOD: Duration = Duration::from_secs(1);

/// The reader of a capture. See the [module](self).
///
/// Each method takes a function that is told of each [`Sighting`], with the number of its client,
/// from 1. Times are counted from any fixed moment, and addresses are the source and the
/// destination. Packets of other protocols are ignored.
pub struct Sniffer<S: Schema> {
    sessions: Sessions<S>,
    udp: Links<UdpLink>,
    tcp: Links<TcpLink>,
    next_sweep: Duration,
    scratch: Vec<u8>,
}

impl<S: Schema + Clone> Sniffer<S> {
    /// A sniffer that has seen nothing.
    pub fn new(schema: S, keys: Keys) -> Self {
        Self {
            sessions: Sessions::new(schema, keys),
            udp: Links::new(),
            tcp: Links::new(),
            next_sweep: Duration::ZERO,
            scratch: Vec::new(),
        }
    }

    /// Takes the payload of a UDP datagram.
    pub fn datagram(
        &mut self,
        time: Duration,
        (client, server): (SocketAddrV4, SocketAddrV4),
        payload: &[u8],
        mut observer: impl FnMut(u32, Sighting<'_, '_, S>),
    ) {
        self.advance(time, &mut observer);
        let assumed = Endpoints { client, server };
        self.udp.read_datagram(
            assumed,
            payload,
            &mut self.scratch,
            &mut self.sessions,
            &mut observer,
        );
    }

    /// Takes a TCP segment, in any order and however often.
    pub fn segment(
        &mut self,
        time: Duration,
        (client, server): (SocketAddrV4, SocketAddrV4),
        segment: Segment<'_>,
        mut observer: impl FnMut(u32, Sighting<'_, '_, S>),
    ) {
        self.advance(time, &mut observer);
        let assumed = Endpoints { client, server };
        self.tcp.read_segment(assumed, segment, &mut self.sessions, &mut observer);
    }

    /// Ends the capture, and gives up waiting for what is missing from it.
    pub fn finish(mut self, mut observer: impl FnMut(u32, Sighting<'_, '_, S>)) -> Totals {
        self.sweep(Duration::MAX, &mut observer);
        self.sessions.finish()
    }

    fn advance(&mut self, time: Duration, observer: &mut Observer<'_, S>) {
        let now = self.sessions.now.max(time);
        self.sessions.now = now;
        if now >= self.next_sweep {
            self.next_sweep = now.saturating_add(SWEEP_PERIOD);
            self.sweep(now, observer);
        }
    }

    /// Forgets all that is over by this time, so that memory does not grow with the capture.
    fn sweep(&mut self, time: Duration, observer: &mut Observer<'_, S>) {
        let sessions = &mut self.sessions;
        self.udp.sweep(time, sessions, observer);
        self.tcp.sweep(time, sessions, observer);
        sessions.sweep(time, observer);
    }
}

impl<S: Schema> fmt::Debug for Sniffer<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sniffer").field("totals", &self.sessions.totals).finish_non_exhaustive()
    }
}
