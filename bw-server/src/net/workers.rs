//! The threads that keep RSA, password hashes and the disk off the tick.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use mio::Waker;

use crate::GameError;
use crate::backend::BufferedStorage;
use crate::engine::{AccountJob, JobResult, LoginChecker, StorageJob};
use crate::world::BackgroundJob;

const MAX_WAITING_LOGINS: usize = 1024;
const MAX_LOGIN_THREADS: usize = 4;
const BACKGROUND_THREADS: usize = 4;
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Workers {
    pub(super) logins: SyncSender<AccountJob>,
    storage: Option<StorageThread>,
    /// These have threads of their own, so that a slow job holds up no save.
    pub(super) background: Sender<BackgroundJob>,
    pub(super) results: Receiver<JobResult>,
}

struct StorageThread {
    jobs: Sender<StorageJob>,
    /// It ends with an error if saves were lost.
    handle: JoinHandle<Result<(), GameError>>,
}

/// The way back to the tick thread.
#[derive(Clone)]
struct Reporter {
    results: Sender<JobResult>,
    waker: Arc<Waker>,
}

impl Reporter {
    /// Returns whether the server is still there.
    fn report(&self, result: JobResult) -> bool {
        self.results.send(result).is_ok() && self.waker.wake().is_ok()
    }
}

impl Workers {
    pub(super) fn start(
        checker: LoginChecker,
        storage: BufferedStorage,
        waker: Arc<Waker>,
    ) -> io::Result<Self> {
        let (result_sender, results) = mpsc::channel();
        let reporter = Reporter { results: result_sender, waker };

        let (logins, login_queue) = mpsc::sync_channel(MAX_WAITING_LOGINS);
        let login_queue = Arc::new(Mutex::new(login_queue));
        let checker = Arc::new(checker);
        // One core is left for the tick.
        let spare_cores = thread::available_parallelism().map_or(1, |cores| cores.get() - 1);
        for _ in 0..spare_cores.clamp(1, MAX_LOGIN_THREADS) {
            let checker = checker.clone();
            let queue = login_queue.clone();
            let reporter = reporter.clone();
            thread::Builder::new()
                .name("bw-login".into())
                .spawn(move || run_logins(&checker, &queue, &reporter))?;
        }

        let (background, background_queue) = mpsc::channel::<BackgroundJob>();
        let background_queue = Arc::new(Mutex::new(background_queue));
        for _ in 0..BACKGROUND_THREADS {
            let queue = background_queue.clone();
            thread::Builder::new().name("bw-background".into()).spawn(move || {
                while let Some(job) = next_job(&queue) {
                    job();
                }
            })?;
        }

        let (jobs, storage_queue) = mpsc::channel();
        let handle = thread::Builder::new()
            .name("bw-storage".into())
            .spawn(move || run_storage(storage, &storage_queue, &reporter))?;
        Ok(Self { logins, storage: Some(StorageThread { jobs, handle }), background, results })
    }

    pub(super) fn use_storage(&self, job: StorageJob) {
        if let Some(storage) = &self.storage {
            storage.jobs.send(job).ok();
        }
    }

    /// Waits until every save is written, or has failed for the last time.
    pub(super) fn finish(&mut self) -> Result<(), GameError> {
        let Some(StorageThread { jobs, handle }) = self.storage.take() else { return Ok(()) };
        drop(jobs);
        handle.join().unwrap_or_else(|_| Err("the storage thread panicked".into()))
    }
}

/// The lock is held only while this thread waits for a job.
fn next_job<T>(queue: &Mutex<Receiver<T>>) -> Option<T> {
    queue.lock().ok()?.recv().ok()
}

fn run_logins(checker: &LoginChecker, queue: &Mutex<Receiver<AccountJob>>, reporter: &Reporter) {
    while let Some(job) = next_job(queue) {
        let result = checker.run(job);
        if !reporter.report(result) {
            return;
        }
    }
}

fn run_storage(
    mut storage: BufferedStorage,
    queue: &Receiver<StorageJob>,
    reporter: &Reporter,
) -> Result<(), GameError> {
    loop {
        let first = queue.recv_timeout(RETRY_INTERVAL);
        let is_last = matches!(first, Err(RecvTimeoutError::Disconnected));
        // All that has piled up goes in one transaction.
        let jobs = first.into_iter().chain(queue.try_iter());
        let (reads, stores): (Vec<_>, Vec<_>) = jobs.partition(StorageJob::is_read);
        for job in stores {
            job.run(&mut storage, drop);
        }
        match storage.flush() {
            Ok(Some(last)) => {
                reporter.report(JobResult::Stored(last));
            }
            Ok(None) => {}
            Err(error) if is_last => return Err(error),
            Err(error) => tracing::error!(%error, "cannot save, and will try again"),
        }
        if is_last {
            return Ok(());
        }
        for job in reads {
            job.run(&mut storage, |result| _ = reporter.report(result));
        }
    }
}
