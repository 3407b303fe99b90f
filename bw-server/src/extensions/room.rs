use bw_runtime::SpaceId;

use crate::ClientId;

/// A space of its own, with members and plug-ins.
#[derive(Debug)]
pub struct Room {
    pub(super) space: SpaceId,
    pub(super) members: Vec<ClientId>,
}

impl Room {
    /// Its space, which also stands for the room itself.
    pub fn space(&self) -> SpaceId {
        self.space
    }

    /// Who is in it, in the order that they joined.
    pub fn members(&self) -> &[ClientId] {
        &self.members
    }
}
