//! Reads other clients' sessions from their packets, both ways, given a key.
//!
//! A [`Sniffer`] takes the UDP datagrams and TCP segments of a capture, finds the logins among them
//! whatever their ports, and keeps a [`World`](crate::World) for each client. It does no I/O.
//!
//! ```
//! # bw_runtime::bw_entities!("doc-res");
//! # let (private_key, capture) = (None, Vec::<(_, _, _, Vec<u8>)>::new());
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
mod logins;
mod reassembly;
mod scene;
mod sighting;
mod tcp;
mod udp;

use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddrV4;
use std::time::Duration;

pub use logins::Keys;
pub use sighting::{Sighting, Totals};
pub use tcp::Segment;

use self::scene::Scene;
use self::tcp::TcpLink;
use self::udp::UdpLink;
use crate::Way;
use crate::schema::Schema;

/// The most UDP links, and the most TCP links, that are followed at once.
pub const MAX_LINKS: usize = 1 << 16;

const SWEEP_PERIOD: Duration = Duration::from_secs(1);

/// Takes a client's number and what was seen of it.
type Tell<'t, S> = dyn FnMut(u32, Sighting<'_, '_, S>) + 't;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ends {
    client: SocketAddrV4,
    server: SocketAddrV4,
}

/// The reader of a capture. See the [module](self).
///
/// Each method takes a function that is told of each [`Sighting`], with the number of its client,
/// from 1. Times are counted from any fixed moment, and addresses are the source and the
/// destination. Packets of other protocols are ignored.
pub struct Sniffer<S: Schema> {
    scene: Scene<S>,
    udp: BTreeMap<Ends, UdpLink>,
    tcp: BTreeMap<Ends, TcpLink>,
    next_sweep: Duration,
    scratch: Vec<u8>,
}

impl<S: Schema + Clone> Sniffer<S> {
    /// A sniffer that has seen nothing.
    pub fn new(schema: S, keys: Keys) -> Self {
        let (udp, tcp, next_sweep, scratch) = Default::default();
        Self { scene: Scene::new(schema, keys), udp, tcp, next_sweep, scratch }
    }

    /// Takes the payload of a UDP datagram.
    pub fn datagram(
        &mut self,
        time: Duration,
        addresses: (SocketAddrV4, SocketAddrV4),
        payload: &[u8],
        mut tell: impl FnMut(u32, Sighting<'_, '_, S>),
    ) {
        self.advance(time, &mut tell);
        self.read_datagram(addresses, payload, &mut tell);
    }

    /// Takes a TCP segment, in any order and however often.
    pub fn segment(
        &mut self,
        time: Duration,
        addresses: (SocketAddrV4, SocketAddrV4),
        segment: Segment<'_>,
        mut tell: impl FnMut(u32, Sighting<'_, '_, S>),
    ) {
        self.advance(time, &mut tell);
        self.read_segment(addresses, segment, &mut tell);
    }

    /// Ends the capture, and gives up waiting for what is missing from it.
    pub fn finish(mut self, mut tell: impl FnMut(u32, Sighting<'_, '_, S>)) -> Totals {
        self.sweep(Duration::MAX, &mut tell);
        self.scene.forget_logins(0);
        self.scene.totals
    }

    fn advance(&mut self, time: Duration, tell: &mut Tell<'_, S>) {
        let now = self.scene.now.max(time);
        self.scene.now = now;
        if now >= self.next_sweep {
            self.next_sweep = now.saturating_add(SWEEP_PERIOD);
            self.sweep(now, tell);
        }
    }

    /// Forgets all that is over by this time, so that memory does not grow with the capture.
    fn sweep(&mut self, time: Duration, tell: &mut Tell<'_, S>) {
        let scene = &mut self.scene;
        self.udp.retain(|_, link| link.survives(time, scene, tell));
        self.tcp.retain(|_, link| link.survives(time, scene, tell));
        scene.sweep(time, tell);
    }
}

impl<S: Schema> fmt::Debug for Sniffer<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sniffer").field("totals", &self.scene.totals).finish_non_exhaustive()
    }
}

/// The link that a packet belongs to, and which way it goes.
fn find<L>(
    links: &mut BTreeMap<Ends, L>,
    (from, to): (SocketAddrV4, SocketAddrV4),
) -> Option<(&mut L, Way)> {
    let up = Ends { client: from, server: to };
    if links.contains_key(&up) {
        Some((links.get_mut(&up)?, Way::ToServer))
    } else {
        Some((links.get_mut(&Ends { client: to, server: from })?, Way::ToClient))
    }
}
