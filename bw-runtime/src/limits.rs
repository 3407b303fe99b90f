/// Bounds on what a connection sends and keeps.
///
/// ```
/// use bw_runtime::Limits;
///
/// // For a server whose `rateLimit/maxBytesPerSecond` has been raised.
/// let limits = Limits { max_call: 100_000, ..Limits::default() };
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The longest call to the server. A stock server acknowledges one that is too long and never
    /// delivers it, nor anything after it.
    ///
    /// A stock server's limit is 40,960 bytes divided by its tick rate. If this is left at its
    /// default of 4,096, the client follows that rule. Any other value is the limit at every tick
    /// rate.
    pub max_call: usize,
    /// The most bytes that may wait to be sent: 256 KiB. Beyond it a call gets
    /// [`SendError::QueueFull`](crate::SendError::QueueFull).
    pub max_queue: usize,
    /// The longest bundle from the server: 17 MiB, which holds the longest possible string.
    pub max_bundle: usize,
    /// The most entities: 65,536.
    pub max_entities: usize,
    /// The most that properties, space data and unfinished downloads may take of memory together,
    /// and the most that one message may decode to: 64 MiB.
    pub max_stored: usize,
}

impl Limits {
    /// The longest call that a stock server delivers at its usual ten ticks a second.
    pub const STOCK_MAX_CALL: usize = 4096;

    /// The longest call to a server with this many ticks a second.
    #[inline]
    pub fn longest_call(&self, tick_rate: u8) -> usize {
        match self.max_call {
            Self::STOCK_MAX_CALL => 10 * Self::STOCK_MAX_CALL / usize::from(tick_rate.max(1)),
            max_call => max_call,
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_call: Self::STOCK_MAX_CALL,
            max_queue: 256 << 10,
            max_bundle: 17 << 20,
            max_entities: 1 << 16,
            max_stored: 64 << 20,
        }
    }
}
