//! What the engine asks of its host, which is `net` or the test kit.

use std::net::SocketAddrV4;
use std::sync::Arc;

use super::checker::{LoginJob, LoginResult};
use super::route::{Route, StreamId};
use crate::world::BackgroundJob;
use crate::{GameError, Save, SaveId};

/// What the engine needs done.
pub(crate) trait Io {
    fn send(&mut self, route: Route, bytes: &[u8]);
    fn close(&mut self, stream: StreamId);
    /// Gives a stream another address, under which all that comes from it is reported from now on.
    fn reroute(&mut self, route: Route);
    fn is_backlogged(&self, stream: StreamId) -> bool;
    /// The address at which a peer reaches this server.
    fn own_address(&self, route: Route) -> SocketAddrV4;
    /// Starts to check a login off the tick thread. Returns false if too many are waiting.
    fn check_login(&mut self, job: LoginJob) -> bool;
    fn use_storage(&mut self, job: StorageJob);
    fn run_in_background(&mut self, job: BackgroundJob);
}

/// These are done in order, so a load sees every earlier save.
pub(crate) enum StorageJob {
    Load(Arc<str>),
    Store(SaveId, Vec<Save>),
}

/// Work that has come back from another thread.
pub(crate) enum JobResult {
    Checked(Box<LoginResult>),
    Loaded(Arc<str>, Result<Vec<Save>, GameError>),
    Stored(SaveId),
}
