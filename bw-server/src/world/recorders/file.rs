//! The thread that compresses, signs and writes one replay.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use bw_runtime::replay::ReplaySigningKey;
use bw_runtime::support::ReplayWriter;

use crate::World;
use crate::compression::compress;

/// The level that a stock server uses.
const COMPRESSION: u8 = 1;
/// A disk that is this many ticks behind ends the recording, so that it cannot fill the memory.
const MAX_WAITING_TICKS: usize = 6000;

/// The records of a tick, and how many ticks game time has then moved on by.
type Tick = (Vec<u8>, u32);

pub(super) struct FileThread {
    path: PathBuf,
    ticks: SyncSender<Tick>,
    thread: JoinHandle<()>,
}

impl FileThread {
    pub(super) fn start(
        world: &World,
        path: &Path,
        key: &ReplaySigningKey,
        metadata: &BTreeMap<String, String>,
    ) -> io::Result<Self> {
        let digest = world.definitions.client.digest;
        let created = world.unix_time().as_secs() as u32;
        let file = File::create_new(path)?;
        let tick_rate = world.settings.tick_rate;
        let writer = ReplayWriter::new(file, key.clone(), digest, tick_rate, created, metadata)?;
        let (ticks, queue) = mpsc::sync_channel(MAX_WAITING_TICKS);
        let first_tick = world.tick;
        let name = path.display().to_string();
        let thread = thread::Builder::new().name("bw-replay".into()).spawn(move || {
            if let Err(error) = write_ticks(writer, first_tick, queue) {
                tracing::error!(path = name, %error, "cannot write a replay");
            }
        })?;
        Ok(Self { path: path.into(), ticks, thread })
    }

    /// Returns whether the recording can go on.
    pub(super) fn add_tick(&self, records: Vec<u8>, ticks: u32) -> bool {
        let is_taken = self.ticks.try_send((records, ticks)).is_ok();
        if !is_taken {
            tracing::error!(path = %self.path.display(), "a replay ends early");
        }
        is_taken
    }

    /// The thread ends when it has written all that it has been given.
    pub(super) fn close(self) -> JoinHandle<()> {
        self.thread
    }
}

fn write_ticks(
    mut writer: ReplayWriter<File>,
    mut tick: u32,
    queue: Receiver<Tick>,
) -> io::Result<()> {
    for (records, ticks) in queue {
        let payload = if records.is_empty() { records } else { compress(&records, COMPRESSION) };
        writer.add_tick(tick, &payload)?;
        // A file may have no gap, so a tick that the server has skipped is an empty one.
        for skipped in 1..ticks {
            writer.add_tick(tick.wrapping_add(skipped), &[])?;
        }
        tick = tick.wrapping_add(ticks);
    }
    writer.finish()?.sync_all()
}
