//! What the engine asks of its host, which is `net` or the test kit.

use std::net::SocketAddrV4;
use std::sync::Arc;

use super::checker::{AccountJob, LoginResult};
use super::route::{Route, StreamId};
use crate::backend::{BufferedStorage, Lookup};
use crate::world::BackgroundJob;
use crate::{ControllerId, GameError, Refusal, Save, SaveId, Write};

/// What the engine needs done.
pub(crate) trait Io {
    fn send(&mut self, route: Route, bytes: &[u8]);
    fn send_held(&mut self, held: Held) {
        held.pieces().for_each(|(route, bytes)| self.send(route, bytes));
    }
    /// A way for another thread to send datagrams, after all that have been sent so far.
    fn open_outlet(&mut self) -> Option<Box<dyn Outlet>>;
    fn close(&mut self, stream: StreamId);
    /// Gives a stream another address, under which all that comes from it is reported from now on.
    fn reroute(&mut self, route: Route);
    fn is_backlogged(&self, stream: StreamId) -> bool;
    /// The address at which a peer reaches this server.
    fn own_address(&self, route: Route) -> SocketAddrV4;
    /// Starts work on a login, off the tick thread. Returns false if too many are waiting.
    fn use_accounts(&mut self, job: AccountJob) -> bool;
    fn use_storage(&mut self, job: StorageJob);
    fn run_in_background(&mut self, job: BackgroundJob);
}

/// It may hold datagrams back until it is dropped.
pub(crate) trait Outlet: Send {
    fn send(&mut self, route: Route, datagram: &[u8]);
}

/// Bytes that only the tick thread can send, with the route and the length of each piece.
#[derive(Default)]
pub(crate) struct Held {
    bytes: Vec<u8>,
    pieces: Vec<(Route, usize)>,
}

impl Held {
    pub(super) fn push(&mut self, route: Route, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.pieces.push((route, bytes.len()));
    }

    pub(crate) fn pieces(&self) -> impl Iterator<Item = (Route, &[u8])> {
        let mut rest = &self.bytes[..];
        self.pieces
            .iter()
            .filter_map(move |&(route, length)| Some((route, rest.split_off(..length)?)))
    }
}

/// These are done in order, so a load sees every earlier save.
pub(crate) enum StorageJob {
    Load(Arc<str>),
    Find(ControllerId, Lookup),
    Store(SaveId, Vec<Write>),
}

impl StorageJob {
    /// Before one that [reads](Self::is_read), the storage must be flushed.
    pub(crate) fn run(self, storage: &mut BufferedStorage, mut report: impl FnMut(JobResult)) {
        if self.is_read() {
            for (account, keys) in storage.take_removed() {
                report(JobResult::Removed(account, keys));
            }
        }
        match self {
            Self::Load(account) => {
                report(JobResult::Loaded(account.clone(), storage.load(&account)))
            }
            Self::Find(id, lookup) => report(JobResult::Found(id, storage.find(&lookup))),
            Self::Store(last, writes) => storage.add(last, writes),
        }
    }

    pub(crate) fn is_read(&self) -> bool {
        !matches!(self, Self::Store(..))
    }
}

/// Work that has come back from another thread.
pub(crate) enum JobResult {
    Checked(Box<LoginResult>),
    Loaded(Arc<str>, Result<Vec<Save>, GameError>),
    SignedUp(Arc<str>, Result<(), Refusal>),
    Found(ControllerId, Result<Vec<Save>, GameError>),
    Stored(SaveId),
    /// Another program has removed this account, whose saves had these keys.
    Removed(String, Vec<Vec<u8>>),
}
