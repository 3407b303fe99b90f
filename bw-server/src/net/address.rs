use std::net::{SocketAddr, SocketAddrV4};

/// Mercury knows only IPv4.
pub(super) fn as_v4(address: SocketAddr) -> Option<SocketAddrV4> {
    match address {
        SocketAddr::V4(address) => Some(address),
        SocketAddr::V6(_) => None,
    }
}
