//! Work that would block a frame, on a thread that lasts as long as the work.

use std::io;
use std::net::{SocketAddr, SocketAddrV4, ToSocketAddrs};
use std::sync::{Arc, Mutex};

use mio::Waker;

use crate::session::JobId;

pub(super) enum Finished {
    Resolved(JobId, io::Result<SocketAddrV4>),
    Solved(JobId, Result<Vec<u8>, String>),
}

pub(super) struct Job(Arc<Mutex<Option<Finished>>>);

impl Job {
    /// `failed` stands for the result if no thread can be started.
    pub(super) fn start(
        waker: &Arc<Waker>,
        work: impl FnOnce() -> Finished + Send + 'static,
        failed: impl FnOnce(io::Error) -> Finished,
    ) -> Self {
        let result = Arc::new(Mutex::new(None));
        let waker = waker.clone();
        let slot = result.clone();
        let started = std::thread::Builder::new().name("bw-login".into()).spawn(move || {
            let finished = work();
            if let Ok(mut slot) = slot.lock() {
                *slot = Some(finished);
            }
            waker.wake().ok();
        });
        match started {
            Ok(_) => Self(result),
            Err(error) => Self(Arc::new(Mutex::new(Some(failed(error))))),
        }
    }

    pub(super) fn take(&self) -> Option<Finished> {
        self.0.lock().ok()?.take()
    }
}

pub(super) fn resolve(host: &str, port: u16) -> io::Result<SocketAddrV4> {
    let found = (host, port).to_socket_addrs()?.find_map(|address| match address {
        SocketAddr::V4(address) => Some(address),
        SocketAddr::V6(_) => None,
    });
    found.ok_or_else(|| io::Error::other("the host has no IPv4 address"))
}
