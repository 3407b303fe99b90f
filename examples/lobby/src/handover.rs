//! All that passes from the lobby to a match.

use bw_server::ClientId;

pub(crate) struct Entrant {
    pub(crate) client: ClientId,
    pub(crate) name: String,
    pub(crate) team: u8,
}
