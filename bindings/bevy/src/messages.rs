//! What the server says, as messages and for observers.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use bw_runtime::stream::Reader;
use bw_runtime::support::Generated;
use bw_runtime::{BString, EntityId, LogOffReason, LogOnError, SpaceEntry};

/// The server has called a client method. It is both a message and an event for observers.
///
/// Observers run while the entity still exists, even if it leaves in the same frame.
#[derive(Message, EntityEvent, Clone, Debug)]
pub struct ClientCall<S: Generated> {
    /// The entity whose method it is.
    pub entity: Entity,
    /// That entity's id on the server.
    pub id: EntityId,
    pub(crate) schema: S,
    pub(crate) type_id: u16,
    pub(crate) index: usize,
    pub(crate) args: Arc<[u8]>,
}

impl<S: Generated> ClientCall<S> {
    /// The method and its arguments, as the macro's `EntityCall`.
    pub fn get(&self) -> S::Call<'_> {
        let decode = |reader: &mut _| self.schema.decode_call(self.type_id, self.index, reader);
        Reader::whole(&self.args, decode).expect("it was decoded when it arrived")
    }
}

/// Something that has happened to the session.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SessionEvent {
    /// The login succeeded.
    LoggedOn,
    /// The login failed.
    LogOnFailed(LogOnError),
    /// The session ended. Its entities stay until the next login.
    LoggedOff(LogOffReason),
    /// An entry of the space's data was added or deleted.
    SpaceData {
        /// The entry.
        entry: SpaceEntry,
        /// Whether it was added.
        is_added: bool,
    },
    /// A download is complete.
    Download {
        /// The id that the server's script gave it.
        id: u16,
        /// The description that came with it.
        description: BString,
        /// All of its bytes.
        data: Vec<u8>,
    },
}
