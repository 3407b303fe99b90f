//! The threads that keep RSA, password hashes and the disk off the tick.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use mio::Waker;

use crate::GameError;
use crate::backend::Vault;
use crate::engine::{Checker, Done, LoginJob, StorageJob};

const MAX_WAITING_LOGINS: usize = 1024;
const MAX_CHECKERS: usize = 4;
const RETRY: Duration = Duration::from_secs(1);

/// The storage thread, which ends with an error if saves were lost.
type Keeper = JoinHandle<Result<(), GameError>>;

pub(super) struct Workers {
    pub(super) logins: SyncSender<LoginJob>,
    storage: Option<(Sender<StorageJob>, Keeper)>,
    pub(super) done: Receiver<Done>,
}

#[derive(Clone)]
struct Reporter(Sender<Done>, Arc<Waker>);

impl Reporter {
    /// Returns whether the server is still there.
    fn report(&self, done: Done) -> bool {
        self.0.send(done).is_ok() && self.1.wake().is_ok()
    }
}

impl Workers {
    pub(super) fn start(checker: Checker, vault: Vault, waker: Arc<Waker>) -> io::Result<Self> {
        let (logins, waiting) = mpsc::sync_channel(MAX_WAITING_LOGINS);
        let (reports, done) = mpsc::channel();
        let shared = Arc::new((checker, Mutex::new(waiting)));
        let reporter = Reporter(reports, waker);
        // One core is left for the tick.
        let count = thread::available_parallelism()
            .map_or(1, |cores| cores.get() - 1)
            .clamp(1, MAX_CHECKERS);
        for _ in 0..count {
            let shared = shared.clone();
            let reporter = reporter.clone();
            thread::Builder::new().name("bw-login".into()).spawn(move || {
                let next = || shared.1.lock().ok()?.recv().ok();
                while next().is_some_and(|job| reporter.report(shared.0.run(job))) {}
            })?;
        }
        let (jobs, queue) = mpsc::channel();
        let keeper = thread::Builder::new()
            .name("bw-storage".into())
            .spawn(move || keep(vault, &queue, &reporter))?;
        Ok(Self { logins, storage: Some((jobs, keeper)), done })
    }

    pub(super) fn use_storage(&self, job: StorageJob) {
        self.storage.as_ref().map(|(jobs, _)| jobs.send(job));
    }

    /// Waits until every save is written, or has failed for the last time.
    pub(super) fn finish(&mut self) -> Result<(), GameError> {
        let Some((jobs, keeper)) = self.storage.take() else { return Ok(()) };
        drop(jobs);
        keeper.join().unwrap_or_else(|_| Err("the storage thread panicked".into()))
    }
}

fn keep(
    mut vault: Vault,
    queue: &Receiver<StorageJob>,
    reporter: &Reporter,
) -> Result<(), GameError> {
    loop {
        let first = queue.recv_timeout(RETRY);
        let is_last = matches!(first, Err(RecvTimeoutError::Disconnected));
        // All that has piled up goes in one transaction.
        let mut loads = Vec::new();
        for job in first.into_iter().chain(queue.try_iter()) {
            match job {
                StorageJob::Store(last, saves) => vault.add(last, saves),
                StorageJob::Load(account) => loads.push(account),
            }
        }
        match vault.flush() {
            Ok(stored) => drop(stored.map(|last| reporter.report(Done::Stored(last)))),
            Err(error) if is_last => return Err(error),
            Err(error) => tracing::error!(%error, "cannot save, and will try again"),
        }
        if is_last {
            return Ok(());
        }
        for account in loads {
            let saves = vault.load(&account);
            reporter.report(Done::Loaded(account, saves));
        }
    }
}
