use std::time::Duration;

/// An allowance that refills steadily. It holds the time at which it will be full again.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bucket(Duration);

/// How fast a bucket refills, and how many seconds' worth it holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rate {
    pub(super) per_second: u32,
    pub(super) burst: u64,
}

impl Bucket {
    /// Takes `amount` if there is that much.
    #[inline]
    pub(super) fn take(&mut self, now: Duration, amount: usize, rate: Rate) -> bool {
        let cost = (amount as u64 * 1_000_000_000).checked_div(rate.per_second.into());
        let Some(cost) = cost.map(Duration::from_nanos) else { return false };
        let full_at = self.0.max(now) + cost;
        let has_enough = full_at <= now + Duration::from_secs(rate.burst);
        if has_enough {
            self.0 = full_at;
        }
        has_enough
    }

    pub(super) fn is_full(self, now: Duration) -> bool {
        self.0 <= now
    }
}
