//! Datagrams in batches: one system call for each batch on Linux, and one for each datagram elsewhere.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddrV4};
use std::ops::Range;

use mio::net::UdpSocket;

use crate::engine::Route;

pub(super) const BATCH: usize = 32;
/// More than any Mercury packet. A longer datagram is cut, and so fails its checks.
const MAX_DATAGRAM: usize = 2048;

type Buffers = [[u8; MAX_DATAGRAM]; BATCH];

#[derive(Default)]
pub(super) struct SendBatch {
    bytes: Vec<u8>,
    queued: Vec<(Range<usize>, SocketAddrV4)>,
    /// The address that they are all sent from, unless the system is left to choose.
    source: Option<Ipv4Addr>,
}

impl SendBatch {
    #[inline]
    pub(super) fn push(&mut self, socket: &UdpSocket, route: Route, datagram: &[u8]) {
        if route.local != self.source {
            self.flush(socket);
            self.source = route.local;
        }
        let start = self.bytes.len();
        self.bytes.extend_from_slice(datagram);
        self.queued.push((start..self.bytes.len(), route.address));
        if self.queued.len() == BATCH {
            self.flush(socket);
        }
    }

    /// A datagram that the system will not take is lost like any other, and is sent again.
    pub(super) fn flush(&mut self, socket: &UdpSocket) {
        let mut rest = &self.queued[..];
        while !rest.is_empty() {
            let sent = system::send(socket, self.source, &self.bytes, rest).unwrap_or(0);
            // After an error, the first datagram is dropped and the rest go on.
            rest = &rest[sent.max(1)..];
        }
        self.bytes.clear();
        self.queued.clear();
    }
}

pub(super) struct ReceiveBatch {
    buffers: Box<Buffers>,
    arrived: Vec<(usize, Option<Route>)>,
}

impl ReceiveBatch {
    pub(super) fn new() -> Self {
        Self { buffers: Box::new([[0; MAX_DATAGRAM]; BATCH]), arrived: Vec::new() }
    }

    /// Reads a batch, and returns whether there may be more.
    pub(super) fn receive(&mut self, socket: &UdpSocket) -> bool {
        self.arrived.clear();
        match system::receive(socket, &mut self.buffers, &mut self.arrived) {
            Ok(()) => self.arrived.len() == BATCH,
            Err(error) => error.kind() != ErrorKind::WouldBlock,
        }
    }

    pub(super) fn datagrams(&mut self) -> impl Iterator<Item = (Route, &mut [u8])> {
        let arrived = self.arrived.iter().zip(self.buffers.iter_mut());
        arrived.filter_map(|(&(length, from), buffer)| Some((from?, &mut buffer[..length])))
    }
}

/// Makes a socket on a wildcard address tell which of the machine's addresses each datagram came
/// to. A client's connected socket takes an answer from no other.
pub(super) fn report_local_addresses(socket: &UdpSocket) -> io::Result<()> {
    if socket.local_addr()?.ip().is_unspecified() { system::report_local(socket) } else { Ok(()) }
}

#[cfg(target_os = "linux")]
mod system {
    use std::io::{IoSlice, IoSliceMut};
    use std::os::fd::AsRawFd;

    use nix::libc::{in_addr, in_pktinfo};
    use nix::sys::socket::{
        ControlMessage, ControlMessageOwned, MsgFlags, MultiHeaders, SockaddrIn, recvmmsg,
        sendmmsg, setsockopt, sockopt,
    };

    use super::*;

    pub(super) fn report_local(socket: &UdpSocket) -> io::Result<()> {
        Ok(setsockopt(socket, sockopt::Ipv4PacketInfo, &true)?)
    }

    /// Sends some from the front, and returns how many.
    pub(super) fn send(
        socket: &UdpSocket,
        source: Option<Ipv4Addr>,
        bytes: &[u8],
        queued: &[(Range<usize>, SocketAddrV4)],
    ) -> io::Result<usize> {
        let slices =
            Vec::from_iter(queued.iter().map(|(range, _)| [IoSlice::new(&bytes[range.clone()])]));
        let addresses = Vec::from_iter(queued.iter().map(|&(_, to)| Some(SockaddrIn::from(to))));
        let info = source.map(|source| in_pktinfo {
            ipi_ifindex: 0,
            ipi_spec_dst: in_addr { s_addr: source.to_bits().to_be() },
            ipi_addr: in_addr { s_addr: 0 },
        });
        let control = info.as_ref().map(ControlMessage::Ipv4PacketInfo);
        let space = info.map(|_| nix::cmsg_space!(in_pktinfo));
        let mut headers = MultiHeaders::preallocate(queued.len(), space);
        let socket = socket.as_raw_fd();
        let flags = MsgFlags::empty();
        Ok(sendmmsg(socket, &mut headers, &slices, addresses, control.as_slice(), flags)?.count())
    }

    pub(super) fn receive(
        socket: &UdpSocket,
        buffers: &mut Buffers,
        arrived: &mut Vec<(usize, Option<Route>)>,
    ) -> io::Result<()> {
        let mut slices = buffers.each_mut().map(|buffer| [IoSliceMut::new(buffer)]);
        let space = Some(nix::cmsg_space!(in_pktinfo));
        let mut headers = MultiHeaders::<SockaddrIn>::preallocate(BATCH, space);
        let results =
            recvmmsg(socket.as_raw_fd(), &mut headers, &mut slices, MsgFlags::empty(), None)?;
        for result in results {
            let local = match result.cmsgs().ok().and_then(|mut messages| messages.next()) {
                Some(ControlMessageOwned::Ipv4PacketInfo(info)) => {
                    Some(Ipv4Addr::from_bits(u32::from_be(info.ipi_spec_dst.s_addr)))
                }
                _ => None,
            };
            let route = result.address.map(|it| Route { address: it.into(), local, stream: None });
            arrived.push((result.bytes, route));
        }
        Ok(())
    }
}

#[cfg(not(target_os = "linux"))]
use portable as system;

#[cfg(any(test, not(target_os = "linux")))]
mod portable {
    use super::*;

    /// Here the system chooses the address that an answer is sent from.
    #[cfg(not(target_os = "linux"))]
    pub(super) fn report_local(_: &UdpSocket) -> io::Result<()> {
        Ok(())
    }

    pub(super) fn send(
        socket: &UdpSocket,
        _source: Option<Ipv4Addr>,
        bytes: &[u8],
        queued: &[(Range<usize>, SocketAddrV4)],
    ) -> io::Result<usize> {
        let (range, to) = queued[0].clone();
        socket.send_to(&bytes[range], to.into()).map(|_| 1)
    }

    pub(super) fn receive(
        socket: &UdpSocket,
        buffers: &mut Buffers,
        arrived: &mut Vec<(usize, Option<Route>)>,
    ) -> io::Result<()> {
        for buffer in buffers {
            let (length, from) = socket.recv_from(buffer)?;
            let address = crate::net::address::as_v4(from);
            arrived.push((
                length,
                address.map(|address| Route { address, local: None, stream: None }),
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::address::as_v4;

    #[test]
    fn each_path_reads_what_the_other_sends_and_a_refused_datagram_stops_no_other() {
        let socket = UdpSocket::bind(([127, 0, 0, 1], 0).into()).unwrap();
        let own = as_v4(socket.local_addr().unwrap()).unwrap();
        let mut outgoing = SendBatch::default();
        let mut incoming = ReceiveBatch::new();
        let read = |incoming: &mut ReceiveBatch| {
            Vec::from_iter(incoming.datagrams().map(|(from, it)| (from.address, it.to_vec())))
        };

        let to = |address| Route { address, local: None, stream: None };
        outgoing.push(&socket, to(own), b"first");
        outgoing.push(&socket, to(SocketAddrV4::new(*own.ip(), 0)), b"to no port");
        outgoing.push(&socket, to(own), b"last");
        outgoing.flush(&socket);
        while incoming.arrived.len() < 2 {
            portable::receive(&socket, &mut incoming.buffers, &mut incoming.arrived).ok();
        }
        assert_eq!(read(&mut incoming), [(own, b"first".into()), (own, b"last".into())]);

        assert_eq!(portable::send(&socket, None, b"-back", &[(1..5, own)]).unwrap(), 1);
        while !incoming.receive(&socket) && incoming.arrived.is_empty() {}
        assert_eq!(read(&mut incoming), [(own, b"back".into())]);
    }
}
