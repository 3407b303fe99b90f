//! The two addresses of a link.

use std::net::SocketAddrV4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Endpoints {
    pub(super) client: SocketAddrV4,
    pub(super) server: SocketAddrV4,
}

impl Endpoints {
    pub(super) fn reversed(self) -> Self {
        Self { client: self.server, server: self.client }
    }
}
