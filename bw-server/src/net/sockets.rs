//! The listening sockets, and the engine's way out through them.

use std::io;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::sync::Arc;

use mio::net::{TcpListener, UdpSocket};
use mio::{Interest, Registry, Token};
use socket2::SockRef;

use super::address::as_v4;
use super::datagrams::{SendBatch, report_local_addresses};
use super::streams::Streams;
use super::workers::Workers;
use crate::Config;
use crate::engine::{AccountJob, Io, MAX_PENDING_STREAMS, Outlet, Route, StorageJob, StreamId};
use crate::world::BackgroundJob;

pub(super) const WAKER: Token = Token(0);
pub(super) const UDP: Token = Token(1);
pub(super) const LISTENER: Token = Token(2);
pub(super) const DISCOVERY: Token = Token(3);
/// Streams count up from here, and no token is used twice.
pub(super) const FIRST_STREAM: usize = 16;

/// Every client's datagrams may arrive while one tick is being sent. The system may give less.
const BUFFER_SIZE: usize = 8 << 20;
/// Descriptors for all that is not a client.
const SPARE_DESCRIPTORS: usize = 64;

pub(super) struct Sockets {
    pub(super) udp: Arc<UdpSocket>,
    pub(super) listener: Option<TcpListener>,
    pub(super) discovery: Option<UdpSocket>,
    pub(super) address: SocketAddrV4,
}

impl Sockets {
    pub(super) fn bind(config: &Config, registry: &Registry) -> io::Result<Self> {
        // A port that the system chose for UDP may be taken for TCP.
        let tries = if config.address.port() == 0 { 16 } else { 1 };
        let mut bound = Self::bind_once(config, registry);
        for _ in 1..tries {
            if bound.is_ok() {
                break;
            }
            bound = Self::bind_once(config, registry);
        }
        let mut sockets = bound?;
        report_local_addresses(&sockets.udp)?;
        if let Some(listener) = &mut sockets.listener {
            registry.register(listener, LISTENER, Interest::READABLE)?;
            reserve_descriptors(config.max_clients);
        }
        if let Some(address) = config.discovery_address {
            let named = |error: io::Error| {
                io::Error::new(error.kind(), format!("for discovery, {address}: {error}"))
            };
            let socket = sockets.discovery.insert(UdpSocket::bind(address.into()).map_err(named)?);
            report_local_addresses(socket)?;
            registry.register(socket, DISCOVERY, Interest::READABLE)?;
        }
        Ok(sockets)
    }

    fn bind_once(config: &Config, registry: &Registry) -> io::Result<Self> {
        let udp = std::net::UdpSocket::bind(config.address)?;
        udp.set_nonblocking(true)?;
        SockRef::from(&udp).set_recv_buffer_size(BUFFER_SIZE).ok();
        SockRef::from(&udp).set_send_buffer_size(BUFFER_SIZE).ok();
        let address = SocketAddrV4::new(*config.address.ip(), udp.local_addr()?.port());
        let has_streams = config.transports.iter().any(|transport| transport.is_stream());
        let listener = if has_streams { Some(TcpListener::bind(address.into())?) } else { None };
        let mut udp = UdpSocket::from_std(udp);
        registry.register(&mut udp, UDP, Interest::READABLE)?;
        Ok(Self { udp: udp.into(), listener, discovery: None, address })
    }
}

/// The engine's [`Io`], on the system's sockets and threads.
pub(super) struct SystemIo {
    pub(super) sockets: Sockets,
    pub(super) datagrams: SendBatch,
    pub(super) streams: Streams,
    pub(super) workers: Workers,
}

impl SystemIo {
    pub(super) fn flush(&mut self) {
        self.datagrams.flush(&self.sockets.udp);
    }
}

impl Io for SystemIo {
    #[inline]
    fn send(&mut self, route: Route, bytes: &[u8]) {
        match route.stream {
            Some(stream) => self.streams.send(stream, bytes),
            None => self.datagrams.push(&self.sockets.udp, route, bytes),
        }
    }

    fn open_outlet(&mut self) -> Option<Box<dyn Outlet>> {
        self.flush();
        Some(Box::new(SocketOutlet {
            socket: self.sockets.udp.clone(),
            batch: SendBatch::default(),
        }))
    }

    fn close(&mut self, stream: StreamId) {
        self.streams.remove(stream);
    }

    fn reroute(&mut self, route: Route) {
        self.streams.reroute(route);
    }

    fn is_backlogged(&self, stream: StreamId) -> bool {
        self.streams.is_backlogged(stream)
    }

    fn own_address(&self, route: Route) -> SocketAddrV4 {
        let bound = self.sockets.address;
        if !bound.ip().is_unspecified() {
            return bound;
        }
        let local = route.local.or_else(|| source_for(route.address));
        local.map_or(bound, |ip| SocketAddrV4::new(ip, bound.port()))
    }

    fn use_accounts(&mut self, job: AccountJob) -> bool {
        self.workers.logins.try_send(job).is_ok()
    }

    fn use_storage(&mut self, job: StorageJob) {
        self.workers.use_storage(job);
    }

    fn run_in_background(&mut self, job: BackgroundJob) {
        self.workers.background.send(job).ok();
    }
}

struct SocketOutlet {
    socket: Arc<UdpSocket>,
    batch: SendBatch,
}

impl Outlet for SocketOutlet {
    fn send(&mut self, route: Route, datagram: &[u8]) {
        self.batch.push(&self.socket, route, datagram);
    }
}

impl Drop for SocketOutlet {
    fn drop(&mut self) {
        self.batch.flush(&self.socket);
    }
}

/// Raises the process's limit of open files, since each client on a stream needs one.
fn reserve_descriptors(clients: usize) {
    let needed = clients.saturating_add(SPARE_DESCRIPTORS) as u64;
    match rlimit::increase_nofile_limit(needed.saturating_add(MAX_PENDING_STREAMS as u64)) {
        Ok(allowed) if allowed >= needed => {}
        Ok(allowed) => tracing::warn!(
            "{clients} clients over TCP need {needed} file descriptors, and the limit is {allowed}: \
             raise it with `ulimit -n {needed}`"
        ),
        Err(error) => tracing::warn!(%error, "cannot raise the limit of file descriptors"),
    }
}

/// The address that the system sends from to reach `peer`. Nothing is sent to find out.
fn source_for(peer: SocketAddrV4) -> Option<Ipv4Addr> {
    let socket = std::net::UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).ok()?;
    socket.connect(peer).ok()?;
    as_v4(socket.local_addr().ok()?).map(|address| *address.ip())
}
