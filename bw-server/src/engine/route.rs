use std::net::{Ipv4Addr, SocketAddrV4};

/// One TCP connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct StreamId(pub(crate) usize);

/// How to reach someone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Route {
    pub(crate) address: SocketAddrV4,
    /// The server's own address that they use, where the system tells it.
    pub(crate) local: Option<Ipv4Addr>,
    pub(crate) stream: Option<StreamId>,
}

impl Route {
    pub(super) fn ip(self) -> Ipv4Addr {
        *self.address.ip()
    }
}
