//! A limit on the memory that a server's messages take.

use super::World;
use crate::protocol::ProtocolError;
use crate::schema::Schema;

#[derive(Default)]
pub(super) struct Memory {
    /// At least what is stored, in bytes. It is recounted when it passes the limit.
    stored: usize,
    /// By type id, the memory that the defaults of its properties take, once that is known.
    default_weights: Vec<Option<usize>>,
}

impl<S: Schema> World<S> {
    /// Pays for the memory that decoding has taken, given what is left of `max_stored`.
    #[inline]
    pub(super) fn charge_decoded(&mut self, memory_left: usize) -> Result<(), ProtocolError> {
        let allocated = self.limits.max_stored - memory_left;
        if allocated == 0 {
            return Ok(());
        }
        self.work.spend(allocated);
        self.work.check()?;
        self.memory.stored += allocated;
        self.charge_memory(0)
    }

    /// Pays for the defaults of a new entity's properties.
    pub(super) fn charge_defaults(&mut self, type_id: u16) -> Result<(), ProtocolError> {
        let index = usize::from(type_id);
        if self.memory.default_weights.get(index).is_none_or(Option::is_none) {
            let defaults =
                self.schema.create(type_id).ok_or(ProtocolError::UnknownType(type_id))?;
            self.memory
                .default_weights
                .resize(self.memory.default_weights.len().max(index + 1), None);
            self.memory.default_weights[index] = Some(self.weight(type_id, &defaults));
        }
        self.charge_memory(self.memory.default_weights[index].unwrap_or_default())
    }

    /// Notes that `bytes` more may be stored, and fails if the server has stored too much.
    ///
    /// Counting exactly at each change would cost more than the change. So the sum only grows,
    /// and is put right when it passes the limit by half.
    #[inline]
    pub(super) fn charge_memory(&mut self, bytes: usize) -> Result<(), ProtocolError> {
        self.memory.stored += bytes;
        let limit = self.limits.max_stored;
        if self.memory.stored > limit.saturating_add(limit / 2) {
            self.recount(bytes)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn recount(&mut self, coming: usize) -> Result<(), ProtocolError> {
        let live = self.records.iter().map(|record| (record.type_id, &record.properties));
        let entities = live.chain(self.cache.iter());
        let weights = entities.map(|(type_id, properties)| self.weight(type_id, properties));
        self.memory.stored =
            weights.sum::<usize>() + self.space_data.weight() + self.downloads.weight() + coming;
        if self.memory.stored > self.limits.max_stored {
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
