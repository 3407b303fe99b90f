//! Accepted TCP connections, with what each has yet to send.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Read};
use std::time::Duration;

use bw_runtime::support::SendBuffer;
use mio::net::TcpStream;
use mio::{Interest, Registry, Token};
use socket2::{SockRef, TcpKeepalive};

use crate::engine::{Route, StreamId};

struct Stream {
    socket: TcpStream,
    route: Route,
    unsent: SendBuffer,
    /// What a write failed with. The system tells it only once, and then shows a plain end.
    failure: Option<ErrorKind>,
}

pub(super) struct Streams {
    open: HashMap<StreamId, Stream>,
    registry: Registry,
}

impl Streams {
    pub(super) fn new(registry: Registry) -> Self {
        Self { open: HashMap::new(), registry }
    }

    pub(super) fn insert(&mut self, id: StreamId, socket: TcpStream, route: Route) {
        self.open
            .insert(id, Stream { socket, route, unsent: SendBuffer::default(), failure: None });
    }

    pub(super) fn remove(&mut self, id: StreamId) {
        self.open.remove(&id);
    }

    pub(super) fn route(&self, id: StreamId) -> Option<Route> {
        self.open.get(&id).map(|stream| stream.route)
    }

    pub(super) fn reroute(&mut self, route: Route) {
        if let Some(stream) = route.stream.and_then(|id| self.open.get_mut(&id)) {
            stream.route = route;
        }
    }

    pub(super) fn is_backlogged(&self, id: StreamId) -> bool {
        self.open.get(&id).is_some_and(|stream| !stream.unsent.is_empty())
    }

    /// Sends what was left over, then `bytes`. A failure shows when the stream is next read.
    pub(super) fn send(&mut self, id: StreamId, bytes: &[u8]) {
        let Some(Stream { socket, unsent, failure, .. }) = self.open.get_mut(&id) else { return };
        // A broken pipe only follows an end that the reader sees for itself.
        if let Err(error) = unsent.send(socket, bytes)
            && error.kind() != ErrorKind::BrokenPipe
        {
            failure.get_or_insert(error.kind());
        }
        let interest = match unsent.take_interest_change() {
            None => return,
            Some(true) => Interest::READABLE | Interest::WRITABLE,
            Some(false) => Interest::READABLE,
        };
        if let Err(error) = self.registry.reregister(socket, Token(id.0), interest) {
            failure.get_or_insert(error.kind());
        }
    }

    /// The length of what was read, or `None` if nothing is waiting. The end is an error.
    pub(super) fn read(&mut self, id: StreamId, buffer: &mut [u8]) -> io::Result<Option<usize>> {
        let Some(stream) = self.open.get_mut(&id) else { return Ok(None) };
        match stream.socket.read(buffer) {
            Ok(0) => Err(stream.failure.unwrap_or(ErrorKind::UnexpectedEof).into()),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
            read => read.map(Some),
        }
    }
}

/// A client on a stream need never speak, so the system is asked to notice when it has vanished.
pub(super) fn tune(socket: &TcpStream, timeout: Duration) {
    socket.set_nodelay(true).ok();
    let socket = SockRef::from(socket);
    // A large buffer would hide a stalled client for minutes.
    socket.set_send_buffer_size(128 << 10).ok();
    #[cfg(target_os = "linux")]
    socket.set_tcp_user_timeout(Some(timeout)).ok();
    socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(timeout)).ok();
}
