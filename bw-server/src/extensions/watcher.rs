//! Notices that an extension's folder has changed. The tick only asks for scans and collects them.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::manifest::Manifest;
use super::registry::Registry;
use super::scanner::{Change, Scanner};
use crate::world::BackgroundJob;

const SCAN_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct FolderWatcher {
    /// Once the server has started, only the job that is scanning locks it.
    scanner: Arc<Mutex<Scanner>>,
    /// Where the result of the scan that is under way will come.
    pending: Option<Receiver<Vec<Change>>>,
    next_scan: Duration,
}

impl FolderWatcher {
    pub(super) fn new(folder: PathBuf, registry: Registry) -> Self {
        let scanner = Arc::new(Mutex::new(Scanner::new(folder, registry)));
        Self { scanner, pending: None, next_scan: Duration::ZERO }
    }

    /// Reads every extension's name and manifest. It waits for the disk, before the first tick.
    pub(super) fn start(&mut self) -> Result<Vec<(String, Manifest)>, String> {
        self.pending = None;
        self.next_scan = Duration::ZERO;
        lock(&self.scanner).read_all()
    }

    /// The changes that the last scan has found, if it has just finished.
    pub(super) fn take_changes(&mut self, now: Duration) -> Vec<Change> {
        let Some(pending) = &self.pending else { return Vec::new() };
        match pending.try_recv() {
            Err(TryRecvError::Empty) => {
                // The scanner tells time by counting scans, so a slow one must not shorten the gap.
                self.next_scan = now + SCAN_INTERVAL;
                Vec::new()
            }
            finished => {
                self.pending = None;
                finished.unwrap_or_default()
            }
        }
    }

    /// A scan to run off the tick thread, if one is due.
    pub(super) fn next_job(&mut self, now: Duration) -> Option<BackgroundJob> {
        if self.pending.is_some() || now < self.next_scan {
            return None;
        }
        let (sender, receiver) = mpsc::channel();
        self.pending = Some(receiver);
        self.next_scan = now + SCAN_INTERVAL;
        let scanner = self.scanner.clone();
        Some(Box::new(move || {
            sender.send(lock(&scanner).scan()).ok();
        }))
    }
}

fn lock(scanner: &Mutex<Scanner>) -> MutexGuard<'_, Scanner> {
    scanner.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_jobs_read_the_folder_and_a_slow_one_is_followed_by_a_full_interval() {
        let folder = tempfile::tempdir().unwrap();
        let mut watcher = FolderWatcher::new(folder.path().into(), Registry::new());
        assert!(watcher.start().unwrap().is_empty());
        fs::create_dir(folder.path().join("new")).unwrap();
        fs::write(folder.path().join("new/Extension.xml"), "<Extension/>").unwrap();

        let slow_job = watcher.next_job(Duration::ZERO).unwrap();
        for now in (1..=10).map(Duration::from_secs) {
            assert!(watcher.take_changes(now).is_empty() && watcher.next_job(now).is_none());
        }
        slow_job();
        let now = Duration::from_millis(10_100);
        assert!(watcher.take_changes(now).is_empty() && watcher.next_job(now).is_none());

        let mut counts = Vec::new();
        for now in (11..=13).map(Duration::from_secs) {
            let job = watcher.next_job(now).unwrap();
            job();
            counts.push(watcher.take_changes(now).len());
        }
        assert_eq!(counts, [0, 1, 0]);
    }
}
