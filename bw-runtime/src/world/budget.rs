//! What a server's messages may cost a client: memory, and work beyond reading them.

use super::World;
use crate::protocol::ProtocolError;
use crate::schema::Schema;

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
pub(super) struct Work {
    /// `None` once it has run out.
    left: Option<usize>,
}

impl Default for Work {
    fn default() -> Self {
        Self { left: Some(MAX_WORK) }
    }
}

impl Work {
    #[inline]
    pub(super) fn add_frame(&mut self) {
        self.left = Some((self.left.unwrap_or(0) + WORK_PER_FRAME).min(MAX_WORK));
    }

    pub(super) fn add_wire_bytes(&mut self, bytes: usize) {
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
    pub(super) fn check(&self) -> Result<(), ProtocolError> {
        match self.left {
            Some(_) => Ok(()),
            None => Err(ProtocolError::OverLimit("work for its bytes")),
        }
    }
}

impl<S: Schema> World<S> {
    /// Fails if the server has caused more work than its bytes pay for.
    #[inline]
    pub(crate) fn check_work(&self) -> Result<(), ProtocolError> {
        self.work.check()
    }

    /// Allows a frame's work more, for a recorded tick that is played without a frame of its own.
    #[cfg(feature = "replay")]
    pub(crate) fn allow_work(&mut self) {
        self.work.add_frame();
    }

    /// Pays for the memory that decoding has taken, given what is left of `max_stored`.
    #[inline]
    pub(super) fn charge_decoded(&mut self, memory_left: usize) -> Result<(), ProtocolError> {
        let allocated = self.limits.max_stored - memory_left;
        if allocated == 0 {
            return Ok(());
        }
        self.work.spend(allocated);
        self.work.check()?;
        self.stored += allocated;
        self.charge(0)
    }

    /// Pays for the defaults of a new entity's properties.
    pub(super) fn charge_defaults(&mut self, type_id: u16) -> Result<(), ProtocolError> {
        let index = usize::from(type_id);
        if self.default_weights.get(index).is_none_or(Option::is_none) {
            let defaults =
                self.schema.create(type_id).ok_or(ProtocolError::UnknownType(type_id))?;
            self.default_weights.resize(self.default_weights.len().max(index + 1), None);
            self.default_weights[index] = Some(self.weight(type_id, &defaults));
        }
        self.charge(self.default_weights[index].unwrap_or_default())
    }

    /// Notes that `bytes` more may be stored, and fails if the server has stored too much.
    ///
    /// Counting exactly at each change would cost more than the change. So the sum only grows,
    /// and is put right when it passes the limit by half.
    #[inline]
    pub(super) fn charge(&mut self, bytes: usize) -> Result<(), ProtocolError> {
        self.stored += bytes;
        let limit = self.limits.max_stored;
        if self.stored > limit.saturating_add(limit / 2) { self.recount(bytes) } else { Ok(()) }
    }

    #[cold]
    fn recount(&mut self, coming: usize) -> Result<(), ProtocolError> {
        let live = self.records.iter().map(|record| (record.type_id, &record.properties));
        let entities = live.chain(self.cache.iter());
        let weights = entities.map(|(type_id, properties)| self.weight(type_id, properties));
        self.stored =
            weights.sum::<usize>() + self.space_data.weight() + self.downloads.weight() + coming;
        if self.stored > self.limits.max_stored {
            return Err(ProtocolError::OverLimit("stored bytes"));
        }
        Ok(())
    }

    fn weight(&self, type_id: u16, properties: &S::Properties) -> usize {
        let indices = 0..self.type_info(type_id).properties.len();
        let parts = indices.filter_map(|index| self.schema.property(properties, index));
        parts.map(|part| part.weight()).sum()
    }
}
