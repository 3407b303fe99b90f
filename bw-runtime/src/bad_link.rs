//! A simulated network link with loss, delay and a limited rate, repeatable from a seed.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use crate::mercury::IP_AND_UDP_HEADERS;

/// The most datagrams that are held. More are lost, as in a router.
const MAX_HELD: usize = 8192;

/// How badly one direction of a link treats datagrams. The default is a perfect link.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BadLink {
    /// The share that is lost, from 0 to 1.
    pub loss: f32,
    /// How many are lost in a row, on average. At 1 or less, losses are independent.
    pub burst: f32,
    /// The share that arrives twice.
    pub duplication: f32,
    /// The share that is held for up to `jitter` longer, so that others overtake it.
    pub reordering: f32,
    /// How long each datagram takes to arrive.
    pub latency: Duration,
    /// The longest extra delay of a reordered datagram.
    pub jitter: Duration,
    /// A limit on the rate, with a queue in front of it.
    pub bottleneck: Option<Bottleneck>,
    /// The longest IP packet that gets through. A datagram takes 28 bytes more than its length.
    pub mtu: Option<usize>,
    /// Seeds the random choices, so that a run with equal traffic can be repeated.
    pub seed: u64,
}

/// The narrowest part of a [`BadLink`]. Its bytes include the 28 of each IP and UDP header.
///
/// ```
/// use bw_runtime::{BadLink, Bottleneck};
///
/// let modem = Bottleneck { bytes_per_second: 7_000, queue: 16_000 };
/// let link = BadLink { bottleneck: Some(modem), ..BadLink::PERFECT };
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bottleneck {
    /// How fast it carries. At 0 everything waits.
    pub bytes_per_second: u32,
    /// The most bytes that wait for it. A datagram that does not fit is lost.
    pub queue: usize,
}

impl BadLink {
    /// A link that carries everything at once.
    pub const PERFECT: Self = Self {
        loss: 0.0,
        burst: 0.0,
        duplication: 0.0,
        reordering: 0.0,
        latency: Duration::ZERO,
        jitter: Duration::ZERO,
        bottleneck: None,
        mtu: None,
        seed: 0,
    };

    /// A poor wireless link: 10% loss, 80 ms each way, and a third held for up to 120 ms more.
    pub const POOR: Self = Self {
        loss: 0.1,
        duplication: 0.01,
        reordering: 0.3,
        latency: Duration::from_millis(80),
        jitter: Duration::from_millis(120),
        ..Self::PERFECT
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
    /// Whether the last datagram was lost, which goes on in a burst.
    is_losing: bool,
    /// Those that wait for the bottleneck, and their bytes in all.
    queue: VecDeque<(L, Vec<u8>)>,
    queued_bytes: usize,
    /// When the first of the queue began to cross the bottleneck.
    crossing_since: Duration,
    /// The time of the latest push or pop.
    now: Duration,
    /// Those that are past the bottleneck, by when they arrive and then in order.
    in_transit: BTreeMap<(Duration, u64), (L, Vec<u8>)>,
    dispatched: u64,
}

impl<L: Clone> LinkSimulator<L> {
    /// An empty link.
    pub fn new(conditions: BadLink) -> Self {
        Self {
            conditions,
            random: conditions.seed,
            is_losing: false,
            queue: VecDeque::new(),
            queued_bytes: 0,
            crossing_since: Duration::ZERO,
            now: Duration::ZERO,
            in_transit: BTreeMap::new(),
            dispatched: 0,
        }
    }

    /// Changes the conditions for datagrams to come, and for those that wait for the bottleneck.
    pub fn set(&mut self, conditions: BadLink) {
        self.conditions = conditions;
        self.random = conditions.seed;
        self.crossing_since = self.now;
    }

    /// Sends a datagram.
    pub fn push(&mut self, now: Duration, label: L, datagram: &[u8]) {
        self.advance(now);
        let size = datagram.len() + IP_AND_UDP_HEADERS;
        let BadLink { mtu, bottleneck, .. } = self.conditions;
        let is_too_long = mtu.is_some_and(|mtu| size > mtu);
        let is_full = bottleneck.is_some_and(|it| self.queued_bytes + size > it.queue)
            || self.queue.len() + self.in_transit.len() >= MAX_HELD;
        let is_lost = self.loses_next();
        if is_lost || is_too_long || is_full {
            return;
        }
        if self.queue.is_empty() {
            self.crossing_since = now;
        }
        self.queue.push_back((label, datagram.to_vec()));
        self.queued_bytes += size;
        self.advance(now);
    }

    /// The next datagram that has arrived by `now`.
    pub fn pop(&mut self, now: Duration) -> Option<(L, Vec<u8>)> {
        self.advance(now);
        let first = self.in_transit.first_entry().filter(|first| first.key().0 <= now)?;
        Some(first.remove())
    }

    /// When [`Self::pop`] should next be called.
    pub fn deadline(&self) -> Option<Duration> {
        let arrival = self.in_transit.first_key_value().map(|((due, _), _)| *due);
        [arrival, self.next_crossing()].into_iter().flatten().min()
    }

    /// The bytes that wait for the bottleneck.
    pub fn queued(&self) -> usize {
        self.queued_bytes
    }

    /// When the first of the queue will be past the bottleneck.
    fn next_crossing(&self) -> Option<Duration> {
        let (_, datagram) = self.queue.front()?;
        let Some(bottleneck) = self.conditions.bottleneck else { return Some(self.crossing_since) };
        let size = (datagram.len() + IP_AND_UDP_HEADERS) as u64;
        let crossing = Duration::from_secs(size).checked_div(bottleneck.bytes_per_second)?;
        Some(self.crossing_since + crossing)
    }

    fn advance(&mut self, now: Duration) {
        self.now = now;
        while let Some(crossed) = self.next_crossing().filter(|&crossed| crossed <= now)
            && let Some((label, datagram)) = self.queue.pop_front()
        {
            self.crossing_since = crossed;
            self.queued_bytes -= datagram.len() + IP_AND_UDP_HEADERS;
            if self.next_random() < self.conditions.duplication {
                self.dispatch(crossed, label.clone(), datagram.clone());
            }
            self.dispatch(crossed, label, datagram);
        }
    }

    fn dispatch(&mut self, now: Duration, label: L, datagram: Vec<u8>) {
        let BadLink { reordering, latency, jitter, .. } = self.conditions;
        let is_reordered = self.next_random() < reordering;
        let extra = if is_reordered { jitter.mul_f32(self.next_random()) } else { Duration::ZERO };
        self.dispatched += 1;
        self.in_transit.insert((now + latency + extra, self.dispatched), (label, datagram));
    }

    /// Bursts follow Gilbert's model: two states, with the chances that give `loss` on average.
    fn loses_next(&mut self) -> bool {
        let BadLink { loss, burst, .. } = self.conditions;
        let chance = if burst <= 1.0 || loss <= 0.0 || burst * (1.0 - loss) <= 1.0 {
            // At such a loss, runs are that long by chance alone.
            loss
        } else if self.is_losing {
            1.0 - 1.0 / burst
        } else {
            loss / (1.0 - loss) / burst
        };
        self.is_losing = self.next_random() < chance;
        self.is_losing
    }

    /// A number from 0 up to 1, by SplitMix64.
    fn next_random(&mut self) -> f32 {
        self.random = self.random.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.random ^ self.random >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        (mixed >> 40) as f32 / (1 << 24) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn arrivals(link: &mut LinkSimulator<u32>, now: Duration) -> Vec<u32> {
        std::iter::from_fn(|| link.pop(now)).map(|(label, _)| label).collect()
    }

    #[test]
    fn a_bottleneck_spaces_datagrams_out_and_loses_what_its_queue_cannot_hold() {
        let narrow = |bytes_per_second| BadLink {
            bottleneck: Some(Bottleneck { bytes_per_second, queue: 400 }),
            ..BadLink::PERFECT
        };
        let mut link = LinkSimulator::new(narrow(100));
        for label in 0..6 {
            link.push(Duration::ZERO, label, &[0; 72]);
        }
        assert_eq!((link.queued(), link.deadline()), (400, Some(SECOND)));
        assert_eq!(arrivals(&mut link, 2 * SECOND), [0, 1]);

        link.set(narrow(0));
        assert_eq!((arrivals(&mut link, 9 * SECOND), link.deadline()), (vec![], None));
        link.set(narrow(200));
        assert_eq!(arrivals(&mut link, 9 * SECOND + SECOND / 2), [2]);
        assert_eq!((arrivals(&mut link, 99 * SECOND), link.queued()), (vec![3], 0));
    }

    #[test]
    fn the_mtu_counts_the_headers() {
        let mut link = LinkSimulator::new(BadLink { mtu: Some(1280), ..BadLink::PERFECT });
        link.push(Duration::ZERO, 0, &[0; 1252]);
        link.push(Duration::ZERO, 1, &[0; 1253]);
        assert_eq!(arrivals(&mut link, SECOND), [0]);
    }

    #[test]
    fn bursts_have_their_length_and_keep_the_share_of_loss() {
        let mut link =
            LinkSimulator::<()>::new(BadLink { loss: 0.2, burst: 8.0, ..BadLink::PERFECT });
        let losses = Vec::from_iter((0..200_000).map(|_| link.loses_next()));
        let lost = losses.iter().filter(|&&is_lost| is_lost).count() as f32;
        let bursts = losses.windows(2).filter(|pair| pair == &[false, true]).count() as f32;
        assert!((0.19..0.21).contains(&(lost / 200_000.0)), "{lost}");
        assert!((7.5..8.5).contains(&(lost / bursts)), "{bursts}");
    }
}
