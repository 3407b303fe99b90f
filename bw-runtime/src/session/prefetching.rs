//! The stages in which a swarm [prefetches](crate::prefetch) a session, once it has the struct.

use super::Session;
use crate::prefetch::{prefetch, prefetch_cipher, prefetch_packet, prefetch_queue};
use crate::schema::Schema;

/// Few clients see more entities than this.
const HOT_ENTITIES: usize = 128;

impl<S: Schema> Session<S> {
    /// The first stage: the link, the aliases and the outbox.
    #[inline]
    pub(crate) fn prefetch_parts(&mut self) {
        if let Some(link) = &self.link {
            prefetch(&**link);
        }
        prefetch(self.resolver.aliases.as_slice());
        self.world.outbox_mut().prefetch();
    }

    /// The second: the channel's packets and its cipher.
    #[inline]
    pub(crate) fn prefetch_channel(&self) {
        if let Some(channel) = self.channel() {
            prefetch_queue(channel);
            prefetch_cipher(channel);
        }
    }

    /// The last: the entities, and the next packet's memory.
    #[inline]
    pub(crate) fn prefetch_entities(&self) {
        let records = self.world.records.as_slice();
        prefetch(&records[..records.len().min(HOT_ENTITIES)]);
        if let Some(channel) = self.channel() {
            prefetch_packet(channel);
        }
    }
}
