//! A poor network, made of a seed.

use std::collections::BTreeMap;
use std::time::Duration;

/// The most datagrams that are held. More are lost, as in a router.
const MOST_HELD: usize = 8192;

/// How badly one direction of a link treats datagrams. The default is a perfect link.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BadLink {
    /// The share that is lost, from 0 to 1.
    pub loss: f32,
    /// The share that arrives twice.
    pub duplication: f32,
    /// The share that is held for up to `jitter` longer, so that others overtake it.
    pub reordering: f32,
    /// How long each takes.
    pub latency: Duration,
    /// The most that a reordered one takes beyond that.
    pub jitter: Duration,
    /// The same seed and the same traffic give the same fate to each datagram.
    pub seed: u64,
}

impl BadLink {
    /// A poor wireless link: 10% loss, 80 ms each way, and a third held for up to 120 ms more.
    pub const POOR: Self = Self {
        loss: 0.1,
        duplication: 0.01,
        reordering: 0.3,
        latency: Duration::from_millis(80),
        jitter: Duration::from_millis(120),
        seed: 0,
    };
}

/// Datagrams on their way through a [`BadLink`], each with a label such as its destination.
///
/// ```
/// use std::time::Duration;
/// use bw_runtime::{BadLink, LinkSimulator};
///
/// let second = Duration::from_secs(1);
/// let mut link = LinkSimulator::new(BadLink { latency: second, ..BadLink::default() });
/// link.push(Duration::ZERO, "server", b"hello");
/// assert_eq!(link.pop(second / 2), None);
/// assert_eq!(link.pop(second), Some(("server", b"hello".to_vec())));
/// ```
#[derive(Clone, Debug)]
pub struct LinkSimulator<L> {
    conditions: BadLink,
    random: u64,
    pushed: u64,
    held: BTreeMap<(Duration, u64), (L, Vec<u8>)>,
}

impl<L: Clone> LinkSimulator<L> {
    /// An empty link.
    pub fn new(conditions: BadLink) -> Self {
        Self { conditions, random: conditions.seed, pushed: 0, held: BTreeMap::new() }
    }

    /// Changes the conditions for datagrams to come.
    pub fn set(&mut self, conditions: BadLink) {
        (self.conditions, self.random) = (conditions, conditions.seed);
    }

    /// Sends a datagram.
    pub fn push(&mut self, now: Duration, label: L, datagram: &[u8]) {
        let BadLink { loss, duplication, reordering, latency, jitter, .. } = self.conditions;
        if self.draw() < loss || self.held.len() >= MOST_HELD {
            return;
        }
        for _ in 0..if self.draw() < duplication { 2 } else { 1 } {
            let extra =
                if self.draw() < reordering { jitter.mul_f32(self.draw()) } else { Duration::ZERO };
            self.pushed += 1;
            self.held
                .insert((now + latency + extra, self.pushed), (label.clone(), datagram.to_vec()));
        }
    }

    /// The next datagram that has arrived by `now`.
    pub fn pop(&mut self, now: Duration) -> Option<(L, Vec<u8>)> {
        self.held.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }

    /// When the next one arrives.
    pub fn deadline(&self) -> Option<Duration> {
        self.held.first_key_value().map(|((due, _), _)| *due)
    }

    /// A number from 0 up to 1, by SplitMix64.
    fn draw(&mut self) -> f32 {
        self.random = self.random.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.random ^ self.random >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed >> 40) as f32 / (1 << 24) as f32
    }
}
