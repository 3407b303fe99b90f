//! BigWorld's replay file: a header, metadata and chunks of ticks, each signed in a chain. It does
//! not look inside a tick.

mod blocks;
mod header;
mod key;
mod signing_key;
mod writer;

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::ops::Range;
use std::path::Path;

use self::blocks::{BlockReader, Checkpoint};
pub use self::header::Header;
use self::header::read_metadata;
pub use self::key::ReplayKey;
pub use self::signing_key::ReplaySigningKey;
pub use self::writer::ReplayWriter;
use super::error::ReplayError;
use crate::stream::{DecodeError, Reader};

/// The longest chunk of ticks, and the most that one tick's new entities may inflate to: 64 MiB.
pub const MAX_BLOCK: usize = 64 << 20;
/// The longest metadata: 1 MiB.
pub const MAX_METADATA: usize = 1 << 20;

/// One tick, as it is stored.
pub(super) struct Tick<'a> {
    pub(super) game_time: u32,
    /// Its records, which may be compressed.
    pub(super) payload: &'a [u8],
}

/// A replay as a file, read one chunk at a time.
///
/// With a key, nothing is handed on before its signature has been checked.
///
/// ```no_run
/// use bw_runtime::replay::{ReplayFile, ReplayKey};
///
/// let file = ReplayFile::open("match.replay", Some(ReplayKey::from_file("replay.pubkey")?))?;
/// println!("{:?}", file.header().metadata);
/// println!("{} ticks are signed", file.verify()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ReplayFile<R = BufReader<File>> {
    blocks: BlockReader<R>,
    header: Header,
    first_chunk: Checkpoint,
    /// The ticks of the current block that are still to come.
    unread: Range<usize>,
    position: u32,
    next_game_time: Option<u32>,
}

impl ReplayFile {
    /// Opens a file and reads its header. With no key, signatures are not checked.
    pub fn open(path: impl AsRef<Path>, key: Option<ReplayKey>) -> Result<Self, ReplayError> {
        let path = path.as_ref();
        let named = |it: io::Error| io::Error::new(it.kind(), format!("{}: {it}", path.display()));
        Self::new(BufReader::new(File::open(path).map_err(named)?), key)
    }
}

impl<R: Read> ReplayFile<R> {
    /// Reads the header from any source, such as a [`Cursor`](io::Cursor) over bytes. With no key,
    /// signatures are not checked.
    pub fn new(source: R, key: Option<ReplayKey>) -> Result<Self, ReplayError> {
        let mut blocks = BlockReader::new(source, key);
        let mut header = blocks.read_header()?;
        let content = blocks.next(MAX_METADATA)?.ok_or(ReplayError::CutOff { ticks: 0 })?;
        header.metadata = read_metadata(&blocks.bytes()[content])
            .map_err(|_| blocks.damaged("the metadata is not pairs of strings"))?;
        let first_chunk = blocks.checkpoint();
        Ok(Self { blocks, header, first_chunk, unread: 0..0, position: 0, next_game_time: None })
    }

    /// Its header and metadata.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Reads to the end, checking the signatures and the order and number of the ticks, but not
    /// their records. Returns how many ticks there are.
    pub fn verify(mut self) -> Result<u32, ReplayError> {
        while self.next_tick()?.is_some() {}
        Ok(self.position)
    }

    /// How many ticks have been read.
    pub(super) fn position(&self) -> u32 {
        self.position
    }

    /// The next tick. At the source's end, or after [`ReplayError::CutOff`], a later call looks for
    /// more.
    pub(super) fn next_tick(&mut self) -> Result<Option<Tick<'_>>, ReplayError> {
        if self.unread.is_empty() {
            let Some(content) = self.blocks.next(MAX_BLOCK)? else {
                let has_all_ticks = self.header.ticks.is_none_or(|ticks| ticks == self.position);
                return if has_all_ticks && self.blocks.bytes().is_empty() {
                    Ok(None)
                } else {
                    Err(ReplayError::CutOff { ticks: self.position })
                };
            };
            self.unread = content;
        }
        let mut reader = Reader::new(&self.blocks.bytes()[self.unread.clone()]);
        let tick =
            read_tick(&mut reader).map_err(|_| self.blocks.damaged("a tick is not whole"))?;
        if self.next_game_time.is_some_and(|expected| expected != tick.game_time) {
            return Err(self.blocks.damaged("a tick does not follow the one before it"));
        }
        if self.position == self.header.ticks.unwrap_or(u32::MAX) {
            return Err(self.blocks.damaged("there are more ticks than the header says"));
        }
        self.unread.start = self.unread.end - reader.rest().len();
        self.next_game_time = Some(tick.game_time.wrapping_add(1));
        self.position += 1;
        Ok(Some(tick))
    }

    pub(super) fn rewind(&mut self) -> io::Result<()>
    where
        R: Seek,
    {
        self.blocks.seek(&self.first_chunk)?;
        self.unread = 0..0;
        self.position = 0;
        self.next_game_time = None;
        Ok(())
    }
}

impl<R> fmt::Debug for ReplayFile<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReplayFile").field("header", &self.header).finish_non_exhaustive()
    }
}

fn read_tick<'a>(reader: &mut Reader<'a>) -> Result<Tick<'a>, DecodeError> {
    let [game_time, size]: [u32; 2] = reader.read()?;
    Ok(Tick { game_time, payload: reader.take(size as usize)? })
}
