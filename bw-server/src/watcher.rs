//! Notices that files have changed. The tick only asks for scans and collects them.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use encoding_rs_io::DecodeReaderBytesBuilder;
use walkdir::{DirEntry, WalkDir};

use crate::world::BackgroundJob;

/// The most files in an extension's folder, or among the scripts.
pub(crate) const MAX_FILES: usize = 1000;
const MAX_TEXT: u64 = 1 << 20;

/// What looks at the disk, off the tick thread.
pub(crate) trait Scan: Send + 'static {
    type Change: Send;

    /// The time from the end of one scan to the next.
    const INTERVAL: Duration;

    fn scan(&mut self) -> Vec<Self::Change>;
}

pub(crate) struct Watcher<S: Scan> {
    /// Once the server has started, only the job that is scanning locks it.
    scanner: Arc<Mutex<S>>,
    /// Where the result of the scan that is under way will come.
    pending: Option<Receiver<Vec<S::Change>>>,
    next_scan: Duration,
}

impl<S: Scan> Watcher<S> {
    pub(crate) fn new(scanner: S) -> Self {
        Self { scanner: Arc::new(Mutex::new(scanner)), pending: None, next_scan: Duration::ZERO }
    }

    /// Lends the scanner for the first reading, which may wait for the disk.
    pub(crate) fn start(&mut self) -> MutexGuard<'_, S> {
        self.pending = None;
        self.next_scan = Duration::ZERO;
        lock(&self.scanner)
    }

    /// The changes that the last scan has found, if it has just finished.
    pub(crate) fn take_changes(&mut self, now: Duration) -> Vec<S::Change> {
        let Some(pending) = &self.pending else { return Vec::new() };
        match pending.try_recv() {
            Err(TryRecvError::Empty) => {
                // The scanner tells time by counting scans, so a slow one must not shorten the gap.
                self.next_scan = now + S::INTERVAL;
                Vec::new()
            }
            finished => {
                self.pending = None;
                finished.unwrap_or_default()
            }
        }
    }

    pub(crate) fn is_due(&self, now: Duration) -> bool {
        self.pending.is_none() && now >= self.next_scan
    }

    /// A scan to run off the tick thread, after `prepare`.
    pub(crate) fn next_job(
        &mut self,
        now: Duration,
        prepare: impl FnOnce(&mut S) + Send + 'static,
    ) -> BackgroundJob {
        let (sender, receiver) = mpsc::channel();
        self.pending = Some(receiver);
        self.next_scan = now + S::INTERVAL;
        let scanner = self.scanner.clone();
        Box::new(move || {
            let mut scanner = lock(&scanner);
            prepare(&mut scanner);
            sender.send(scanner.scan()).ok();
        })
    }
}

fn lock<S>(scanner: &Mutex<S>) -> MutexGuard<'_, S> {
    scanner.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A folder whose changes are reported once it has stayed the same for some scans. An editor may be
/// halfway through a save.
#[derive(Default)]
pub(crate) struct Settling {
    fingerprint: Option<u64>,
    /// The scans until its last change is reported, or 0 if it has been.
    scans_left: u8,
}

impl Settling {
    pub(crate) fn settled(fingerprint: u64) -> Self {
        Self { fingerprint: Some(fingerprint), scans_left: 0 }
    }

    /// Has the next scan report it, changed or not.
    pub(crate) fn force(&mut self) {
        self.scans_left = 1;
    }

    /// Notes one scan, and returns whether it is now time to report a change.
    pub(crate) fn note(&mut self, fingerprint: u64, settling_scans: u8) -> bool {
        if self.fingerprint.replace(fingerprint) != Some(fingerprint) {
            self.scans_left = settling_scans;
            return false;
        }
        let is_due = self.scans_left == 1;
        self.scans_left = self.scans_left.saturating_sub(1);
        is_due
    }
}

/// A file, or all that is in a folder, in order. Editors' hidden files do not count.
pub(crate) fn walk(path: &Path) -> Result<Vec<DirEntry>, String> {
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let is_hidden =
        |it: &DirEntry| it.depth() > 0 && it.file_name().as_encoded_bytes().starts_with(b".");
    let entries =
        Vec::from_iter(walk.filter_entry(|it| !is_hidden(it)).flatten().take(MAX_FILES + 2));
    if entries.len() > MAX_FILES + 1 {
        return Err(format!("its folder has more than {MAX_FILES} files"));
    }
    Ok(entries)
}

/// A number that changes when any file does.
pub(crate) fn fingerprint(path: &Path) -> Result<u64, String> {
    let mut hasher = DefaultHasher::new();
    for entry in walk(path)? {
        let file = entry.metadata().ok().filter(|it| it.is_file());
        (entry.path(), file.map(|it| (it.len(), it.modified().ok()))).hash(&mut hasher);
    }
    Ok(hasher.finish())
}

/// Reads UTF-8, or UTF-16 with its byte order mark.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let mut builder = DecodeReaderBytesBuilder::new();
    let decoder = builder.utf8_passthru(true).strip_bom(true).build(File::open(path)?);
    let mut text = String::new();
    if decoder.take(MAX_TEXT + 1).read_to_string(&mut text)? as u64 > MAX_TEXT {
        return Err(io::Error::other("it is over 1 MiB"));
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Counter(u32);

    impl Scan for Counter {
        type Change = u32;

        const INTERVAL: Duration = Duration::from_secs(1);

        fn scan(&mut self) -> Vec<u32> {
            self.0 += 1;
            vec![self.0]
        }
    }

    #[test]
    fn only_jobs_scan_and_a_slow_one_is_followed_by_a_full_interval() {
        let mut watcher = Watcher::new(Counter(0));
        let slow_job = watcher.next_job(Duration::ZERO, |_| {});
        for now in (1..=10).map(Duration::from_secs) {
            assert!(watcher.take_changes(now).is_empty() && !watcher.is_due(now));
        }
        slow_job();
        let now = Duration::from_millis(10_100);
        assert_eq!(watcher.take_changes(now), [1]);
        assert!(!watcher.is_due(now) && watcher.is_due(Duration::from_secs(11)));
    }
}
