//! A limit on the work that a server's messages cause beyond being read.

use crate::protocol::ProtocolError;

/// The work that may be done at once. It is counted in bytes of decoded values.
const MAX_WORK: usize = 512 << 20;
const WORK_PER_FRAME: usize = 4 << 20;
const WORK_PER_WIRE_BYTE: usize = 256;
/// Bringing a passenger into the world, or taking it out.
const PASSENGER_WORK: usize = 1 << 10;
/// Moving this many bytes along an array is as much work as decoding one.
const SHIFTED_BYTES_PER_WORK: usize = 8;

/// A few bytes can move a whole array or a crowd of passengers. Such work is paid for by frames and
/// by the bytes that arrive, so that time grows no faster than they do.
#[derive(Debug)]
pub(crate) struct WorkBudget {
    /// `None` once it has run out.
    left: Option<usize>,
}

impl Default for WorkBudget {
    fn default() -> Self {
        Self { left: Some(MAX_WORK) }
    }
}

impl WorkBudget {
    #[inline]
    pub(crate) fn add_frame(&mut self) {
        self.left = Some((self.left.unwrap_or(0) + WORK_PER_FRAME).min(MAX_WORK));
    }

    pub(super) fn earn_from_bytes(&mut self, bytes: usize) {
        let earned = bytes.saturating_mul(WORK_PER_WIRE_BYTE);
        self.left = self.left.map(|left| left.saturating_add(earned).min(MAX_WORK));
    }

    pub(super) fn spend_on_passengers(&mut self, count: usize) {
        self.spend(count * PASSENGER_WORK);
    }

    pub(super) fn spend_on_shifting(&mut self, bytes: usize) {
        self.spend(bytes / SHIFTED_BYTES_PER_WORK);
    }

    pub(super) fn spend(&mut self, work: usize) {
        self.left = self.left.and_then(|left| left.checked_sub(work));
    }

    #[inline]
    pub(crate) fn check(&self) -> Result<(), ProtocolError> {
        match self.left {
            Some(_) => Ok(()),
            None => Err(ProtocolError::OverLimit("work for its bytes")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_runs_out_unless_bytes_pay_for_it() {
        let mut work = WorkBudget::default();
        work.spend(MAX_WORK);
        work.earn_from_bytes(4);
        work.spend_on_passengers(1);
        assert_eq!(work.check(), Ok(()));
        work.spend(1);
        assert_eq!(work.check(), Err(ProtocolError::OverLimit("work for its bytes")));
    }
}
