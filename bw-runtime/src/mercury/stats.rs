use std::ops::AddAssign;
use std::time::Duration;

/// What has crossed a link. Over TCP a packet is a frame, and nothing is lost or timed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LinkStats {
    /// The smoothed time from a send to its acknowledgement, once one has been timed. It includes
    /// the wait for the peer's next send, up to a tick.
    pub round_trip: Option<Duration>,
    /// The last time from a packet's first send to its acknowledgement, with any resends between.
    pub latest_round_trip: Duration,
    /// How many of those there have been.
    pub round_trips_timed: u64,
    /// Packets sent, resends and bare acknowledgements included.
    pub packets_sent: u64,
    /// Packets received, whatever became of them.
    pub packets_received: u64,
    /// Bytes sent, without IP and UDP or TCP headers.
    pub bytes_sent: u64,
    /// Bytes received, likewise.
    pub bytes_received: u64,
    /// Reliable packets sent for the first time.
    pub reliable_sent: u64,
    /// Reliable packets received for the first time.
    pub reliable_received: u64,
    /// Sends that repeated a reliable packet.
    pub resent: u64,
    /// Reliable packets that a later one overtook: they were lost or reordered.
    pub missed: u64,
    /// Packets received again.
    pub duplicates: u64,
    /// Datagrams dropped as damaged or foreign.
    pub dropped: u64,
}

impl LinkStats {
    /// The share of reliable sends that were resends, from 0 to 1.
    pub fn loss_out(&self) -> f32 {
        self.resent as f32 / (self.reliable_sent + self.resent).max(1) as f32
    }

    /// The share of the peer's reliable packets that did not come in their turn, from 0 to 1.
    pub fn loss_in(&self) -> f32 {
        (self.missed as f32 / self.reliable_received.max(1) as f32).min(1.0)
    }
}

/// Adds the counts. The round trips stay as they are.
impl AddAssign for LinkStats {
    fn add_assign(&mut self, other: Self) {
        self.round_trips_timed += other.round_trips_timed;
        self.packets_sent += other.packets_sent;
        self.packets_received += other.packets_received;
        self.bytes_sent += other.bytes_sent;
        self.bytes_received += other.bytes_received;
        self.reliable_sent += other.reliable_sent;
        self.reliable_received += other.reliable_received;
        self.resent += other.resent;
        self.missed += other.missed;
        self.duplicates += other.duplicates;
        self.dropped += other.dropped;
    }
}
