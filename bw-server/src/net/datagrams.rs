//! Datagrams in batches: one system call for each batch on Linux, and one for each datagram elsewhere.

use std::io::{self, ErrorKind};
use std::net::SocketAddrV4;
use std::ops::Range;

use mio::net::UdpSocket;

const BATCH: usize = 32;
/// More than any Mercury packet. A longer datagram is cut, and so fails its checks.
const LONGEST: usize = 2048;

type Buffers = [[u8; LONGEST]; BATCH];

#[derive(Default)]
pub(super) struct Outgoing {
    bytes: Vec<u8>,
    queued: Vec<(Range<usize>, SocketAddrV4)>,
}

impl Outgoing {
    #[inline]
    pub(super) fn push(&mut self, socket: &UdpSocket, to: SocketAddrV4, datagram: &[u8]) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(datagram);
        self.queued.push((start..self.bytes.len(), to));
        if self.queued.len() == BATCH {
            self.flush(socket);
        }
    }

    /// A datagram that the system will not take is lost like any other, and is sent again.
    pub(super) fn flush(&mut self, socket: &UdpSocket) {
        let mut rest = &self.queued[..];
        while !rest.is_empty() {
            rest = &rest[system::send(socket, &self.bytes, rest).unwrap_or(0).max(1)..];
        }
        self.bytes.clear();
        self.queued.clear();
    }
}

pub(super) struct Incoming {
    buffers: Box<Buffers>,
    arrived: Vec<(usize, Option<SocketAddrV4>)>,
}

impl Incoming {
    pub(super) fn new() -> Self {
        Self { buffers: Box::new([[0; LONGEST]; BATCH]), arrived: Vec::new() }
    }

    /// Reads a batch, and returns whether there may be more.
    pub(super) fn receive(&mut self, socket: &UdpSocket) -> bool {
        self.arrived.clear();
        match system::receive(socket, &mut self.buffers, &mut self.arrived) {
            Ok(()) => self.arrived.len() == BATCH,
            Err(error) => error.kind() != ErrorKind::WouldBlock,
        }
    }

    pub(super) fn datagrams(&mut self) -> impl Iterator<Item = (SocketAddrV4, &mut [u8])> {
        let arrived = self.arrived.iter().zip(self.buffers.iter_mut());
        arrived.filter_map(|(&(length, from), buffer)| Some((from?, &mut buffer[..length])))
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::io::{IoSlice, IoSliceMut};
    use std::os::fd::AsRawFd;

    use nix::sys::socket::{MsgFlags, MultiHeaders, SockaddrIn, recvmmsg, sendmmsg};

    use super::*;

    /// Sends some from the front, and returns how many.
    pub(super) fn send(
        socket: &UdpSocket,
        bytes: &[u8],
        queued: &[(Range<usize>, SocketAddrV4)],
    ) -> io::Result<usize> {
        let slices =
            Vec::from_iter(queued.iter().map(|(range, _)| [IoSlice::new(&bytes[range.clone()])]));
        let addresses = Vec::from_iter(queued.iter().map(|&(_, to)| Some(SockaddrIn::from(to))));
        let mut headers = MultiHeaders::preallocate(queued.len(), None);
        Ok(sendmmsg(socket.as_raw_fd(), &mut headers, &slices, addresses, [], MsgFlags::empty())?
            .count())
    }

    pub(super) fn receive(
        socket: &UdpSocket,
        buffers: &mut Buffers,
        arrived: &mut Vec<(usize, Option<SocketAddrV4>)>,
    ) -> io::Result<()> {
        let mut slices = buffers.each_mut().map(|buffer| [IoSliceMut::new(buffer)]);
        let mut headers = MultiHeaders::<SockaddrIn>::preallocate(BATCH, None);
        let results =
            recvmmsg(socket.as_raw_fd(), &mut headers, &mut slices, MsgFlags::empty(), None)?;
        arrived.extend(results.map(|it| (it.bytes, it.address.map(Into::into))));
        Ok(())
    }
}

#[cfg(not(target_os = "linux"))]
use portable as system;

#[cfg(any(test, not(target_os = "linux")))]
mod portable {
    use super::*;

    pub(super) fn send(
        socket: &UdpSocket,
        bytes: &[u8],
        queued: &[(Range<usize>, SocketAddrV4)],
    ) -> io::Result<usize> {
        let (range, to) = queued[0].clone();
        socket.send_to(&bytes[range], to.into()).map(|_| 1)
    }

    pub(super) fn receive(
        socket: &UdpSocket,
        buffers: &mut Buffers,
        arrived: &mut Vec<(usize, Option<SocketAddrV4>)>,
    ) -> io::Result<()> {
        buffers.iter_mut().try_for_each(|buffer| {
            let (length, from) = socket.recv_from(buffer)?;
            arrived.push((length, crate::net::sockets::as_v4(from)));
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::sockets::as_v4;

    #[test]
    fn each_path_reads_what_the_other_sends_and_a_refused_datagram_stops_no_other() {
        let socket = UdpSocket::bind(([127, 0, 0, 1], 0).into()).unwrap();
        let own = as_v4(socket.local_addr().unwrap()).unwrap();
        let (mut outgoing, mut incoming) = (Outgoing::default(), Incoming::new());
        let read = |incoming: &mut Incoming| {
            Vec::from_iter(incoming.datagrams().map(|(from, it)| (from, it.to_vec())))
        };

        outgoing.push(&socket, own, b"first");
        outgoing.push(&socket, SocketAddrV4::new(*own.ip(), 0), b"to no port");
        outgoing.push(&socket, own, b"last");
        outgoing.flush(&socket);
        while incoming.arrived.len() < 2 {
            portable::receive(&socket, &mut incoming.buffers, &mut incoming.arrived).ok();
        }
        assert_eq!(read(&mut incoming), [(own, b"first".into()), (own, b"last".into())]);

        assert_eq!(portable::send(&socket, b"-back", &[(1..5, own)]).unwrap(), 1);
        while !incoming.receive(&socket) && incoming.arrived.is_empty() {}
        assert_eq!(read(&mut incoming), [(own, b"back".into())]);
    }
}
