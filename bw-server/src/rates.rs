//! Token buckets, for limits and for the log.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::Duration;

/// An allowance that refills steadily. It holds the time at which it will be full again.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bucket(Duration);

/// How fast a bucket refills, and how much it holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate {
    /// It gains this much in each `period`.
    amount: u64,
    period: Duration,
    /// It holds what it gains in this time.
    burst: Duration,
    /// How far back it may refill beyond that, after an [`Outage`].
    excused: Duration,
}

impl Rate {
    #[inline]
    pub(crate) const fn per_second(amount: u64, burst_seconds: u64) -> Self {
        let burst = Duration::from_secs(burst_seconds);
        Self { amount, period: Duration::from_secs(1), burst, excused: Duration::ZERO }
    }

    pub(crate) const fn per_minute(amount: u64) -> Self {
        let minute = Duration::from_secs(60);
        Self { amount, period: minute, burst: minute, excused: Duration::ZERO }
    }

    pub(crate) const fn per_hour(amount: u64) -> Self {
        let hour = Duration::from_secs(3600);
        Self { amount, period: hour, burst: hour, excused: Duration::ZERO }
    }

    #[inline]
    pub(crate) const fn excusing(self, excused: Duration) -> Self {
        Self { excused, ..self }
    }
}

impl Bucket {
    /// Takes `amount` if there is that much.
    #[inline]
    pub(crate) fn take(&mut self, now: Duration, amount: usize, rate: Rate) -> bool {
        let cost = (amount as u64 * rate.period.as_nanos() as u64).checked_div(rate.amount);
        let Some(cost) = cost.map(Duration::from_nanos) else { return false };
        let full_at = self.0.max(now.saturating_sub(rate.excused)) + cost;
        let has_enough = full_at <= now + rate.burst;
        if has_enough {
            self.0 = full_at;
        }
        has_enough
    }

    pub(crate) fn is_empty(mut self, now: Duration, rate: Rate) -> bool {
        !self.take(now, 1, rate)
    }
}

/// A bucket for each of many keys, such as addresses, in bounded memory.
pub(crate) struct Buckets<K>(HashMap<K, Bucket>);

impl<K> Default for Buckets<K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Eq + Hash> Buckets<K> {
    const MAX_KEYS: usize = 1 << 16;

    pub(crate) fn take(&mut self, key: K, now: Duration, rate: Rate) -> bool {
        // Forged addresses must not fill the table and so shut others out. The fuller half goes.
        if self.0.len() >= Self::MAX_KEYS {
            let mut times = Vec::from_iter(self.0.values().map(|bucket| bucket.0));
            let (_, &mut middle, _) = times.select_nth_unstable(Self::MAX_KEYS / 2);
            self.0.retain(|_, bucket| bucket.0 > middle);
        }
        self.0.entry(key).or_default().take(now, 1, rate)
    }

    pub(crate) fn is_empty(&self, key: &K, now: Duration, rate: Rate) -> bool {
        self.0.get(key).is_some_and(|bucket| bucket.is_empty(now, rate))
    }

    /// Whether the key's bucket has been full ever since `time`.
    pub(crate) fn is_unused_since(&self, key: &K, time: Duration) -> bool {
        self.0.get(key).is_none_or(|bucket| bucket.0 <= time)
    }

    /// Forgets the buckets that have been full since `time`.
    pub(crate) fn expire(&mut self, time: Duration) {
        self.0.retain(|_, bucket| bucket.0 > time);
    }
}

/// A time in which the server was not reading, or a link carried nothing. What a client sent
/// meanwhile then arrives at once, and is no flood.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outage {
    began: Duration,
    excused_until: Duration,
}

impl Outage {
    /// How late a sign of life must be, beyond a tick, to show an outage.
    const MIN_GAP: Duration = Duration::from_millis(300);
    /// How long a client may take to send what has piled up.
    const CATCH_UP: Duration = Duration::from_secs(10);
    const MAX_EXCUSE: Duration = Duration::from_secs(60);

    /// Notes a sign of life, of which there should be one in each `tick`.
    #[inline]
    pub(crate) fn note(&mut self, previous: Duration, now: Duration, tick: Duration) {
        if now > previous + tick + Self::MIN_GAP {
            if previous >= self.excused_until {
                self.began = previous;
            }
            self.excused_until = now + Self::CATCH_UP;
        }
    }

    /// How far back unused allowance still counts.
    #[inline]
    pub(crate) fn excused(&self, now: Duration) -> Duration {
        if now < self.excused_until {
            (now - self.began).min(Self::MAX_EXCUSE)
        } else {
            Duration::ZERO
        }
    }
}

/// Keeps one kind of log message to ten at once, and then one a second.
#[derive(Debug, Default)]
pub(crate) struct LogLimit {
    bucket: Bucket,
    left_out: u64,
}

impl LogLimit {
    const RATE: Rate = Rate::per_second(1, 10);

    /// Whether a message may be logged. If not, it is counted.
    pub(crate) fn allows(&mut self, now: Duration) -> bool {
        let is_allowed = self.left_out == 0 && self.bucket.take(now, 1, Self::RATE);
        if !is_allowed {
            self.left_out += 1;
        }
        is_allowed
    }

    /// How many have been left out, if any have and that may now be logged.
    pub(crate) fn take_left_out(&mut self, now: Duration) -> Option<u64> {
        if self.left_out == 0 || !self.bucket.take(now, 1, Self::RATE) {
            return None;
        }
        Some(std::mem::take(&mut self.left_out))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn an_outage_is_excused_once_and_not_for_ever() {
        let mut bucket = Bucket::default();
        let mut outage = Outage::default();
        let mut take_all = |now, outage: Outage| {
            let rate = Rate::per_second(100, 2).excusing(outage.excused(now));
            (0..).take_while(|_| bucket.take(now, 1, rate)).count()
        };
        outage.note(10 * SECOND, 15 * SECOND, SECOND / 10);
        assert_eq!(take_all(15 * SECOND, outage), 700);
        assert_eq!(take_all(16 * SECOND, outage), 100);
        assert_eq!(take_all(40 * SECOND, outage), 200);
    }

    #[test]
    fn every_message_is_logged_or_counted() {
        let mut limit = LogLimit::default();
        assert_eq!((0..500).filter(|_| limit.allows(SECOND)).count(), 10);
        assert_eq!(limit.take_left_out(SECOND), None);
        assert_eq!(limit.take_left_out(2 * SECOND), Some(490));
        assert_eq!(limit.take_left_out(9 * SECOND), None);
    }

    #[test]
    fn a_full_table_keeps_the_emptiest_buckets() {
        let mut buckets = Buckets::default();
        let rate = Rate::per_minute(3);
        for _ in 0..3 {
            assert!(buckets.take(0, SECOND, rate));
        }
        assert!((1..200_000).all(|key| buckets.take(key, SECOND, rate)));
        assert!(buckets.0.len() <= Buckets::<u32>::MAX_KEYS && buckets.is_empty(&0, SECOND, rate));
    }
}
