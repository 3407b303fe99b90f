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
    /// The longest call to the server: 4,096 bytes. A stock server acknowledges a longer one and
    /// never delivers it, nor anything after it.
    pub max_call: usize,
    /// The most bytes that may wait to be sent: 256 KiB. Beyond it a call gets
    /// [`SendError::QueueFull`](crate::SendError::QueueFull).
    pub max_queue: usize,
    /// The longest bundle from the server: 17 MiB, which holds the longest possible string.
    pub max_bundle: usize,
    /// The most entities: 65,536.
    pub max_entities: usize,
    /// The most that properties, space data and unfinished downloads may hold together, counted
    /// in bytes on the wire: 64 MiB.
    pub max_stored: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_call: 4096,
            max_queue: 256 << 10,
            max_bundle: 17 << 20,
            max_entities: 1 << 16,
            max_stored: 64 << 20,
        }
    }
}
