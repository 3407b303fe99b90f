//! The container: a header, metadata and chunks of ticks, each signed in a chain.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::ops::Range;
use std::path::Path;

use bstr::BString;

use super::{ReplayError, ReplayKey};
use crate::login::VERSION;
use crate::stream::{DecodeError, Reader};
use crate::{Digest, Hash};

/// The longest chunk of ticks, and the most that one tick's new entities may inflate to: 64 MiB.
pub const MAX_BLOCK: usize = 64 << 20;
/// The longest metadata: 1 MiB.
pub const MAX_METADATA: usize = 1 << 20;

/// The part of the header that is signed.
const SIGNED_HEADER: usize = 35;
const SIZE_FIELD: usize = 4;

/// What a replay says of itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// That of the definitions that it was recorded with.
    pub digest: Digest,
    /// The server's ticks a second. It is never 0.
    pub tick_rate: u8,
    /// When the recording began, in seconds since 1970.
    pub created: u32,
    /// How many ticks it has, unless it was still being recorded. This is not signed.
    pub ticks: Option<u32>,
    /// The keys and values that the server's script gave it.
    pub metadata: Vec<(BString, BString)>,
}

/// One tick, as it is stored.
pub(super) struct Tick<'a> {
    pub(super) game_time: u32,
    pub(super) wrapped: &'a [u8],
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
    blocks: Blocks<R>,
    header: Header,
    /// The first chunk's offset, and the signature before it.
    start: (u64, Vec<u8>),
    /// The ticks of the present block that are still to come.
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
    /// The same from any source, such as a [`Cursor`](io::Cursor) over bytes.
    pub fn new(source: R, key: Option<ReplayKey>) -> Result<Self, ReplayError> {
        let (bytes, signature) = Default::default();
        let mut blocks = Blocks { source, key, offset: 0, bytes, is_whole: false, signature };
        let mut header = blocks.header()?;
        let content = blocks.next(MAX_METADATA)?.ok_or(ReplayError::CutOff { ticks: 0 })?;
        header.metadata = read_pairs(&blocks.bytes[content])
            .map_err(|_| blocks.damaged("the metadata is not pairs of strings"))?;
        let start = (blocks.end(), blocks.signature.clone());
        Ok(Self { blocks, header, start, unread: 0..0, position: 0, next_game_time: None })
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

    /// At the source's end, or after [`ReplayError::CutOff`], a later call looks for more.
    pub(super) fn next_tick(&mut self) -> Result<Option<Tick<'_>>, ReplayError> {
        if self.unread.is_empty() {
            let Some(content) = self.blocks.next(MAX_BLOCK)? else {
                let is_all = self.header.ticks.is_none_or(|ticks| ticks == self.position);
                return if is_all && self.blocks.bytes.is_empty() {
                    Ok(None)
                } else {
                    Err(ReplayError::CutOff { ticks: self.position })
                };
            };
            self.unread = content;
        }
        let mut reader = Reader::new(&self.blocks.bytes[self.unread.clone()]);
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
        let blocks = &mut self.blocks;
        // Relative, since the replay need not be at the start of its source.
        blocks.source.seek_relative(self.start.0 as i64 - blocks.end() as i64)?;
        (blocks.offset, blocks.signature) = self.start.clone();
        blocks.bytes.clear();
        blocks.is_whole = false;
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

fn read_pairs(bytes: &[u8]) -> Result<Vec<(BString, BString)>, DecodeError> {
    let mut reader = Reader::new(bytes);
    let mut pairs = Vec::new();
    while !reader.is_empty() {
        pairs.push((reader.read()?, reader.read()?));
    }
    Ok(pairs)
}

fn read_tick<'a>(reader: &mut Reader<'a>) -> Result<Tick<'a>, DecodeError> {
    let [game_time, size]: [u32; 2] = reader.read()?;
    Ok(Tick { game_time, wrapped: reader.take(size as usize)? })
}

/// The signed blocks of a source that may still be growing.
struct Blocks<R> {
    source: R,
    key: Option<ReplayKey>,
    /// Where the present block starts.
    offset: u64,
    /// As much of it as has come.
    bytes: Vec<u8>,
    is_whole: bool,
    /// That of the last whole block, with its padding. All have one length.
    signature: Vec<u8>,
}

impl<R: Read> Blocks<R> {
    fn header(&mut self) -> Result<Header, ReplayError> {
        const CUT_OFF: ReplayError = ReplayError::CutOff { ticks: 0 };
        self.fill(SIGNED_HEADER)?;
        if let Some(&version) = self.bytes.first_chunk().filter(|&&it| it != VERSION) {
            return Err(ReplayError::WrongVersion(version));
        }
        let &[.., low, high] = self.bytes.first_chunk::<SIGNED_HEADER>().ok_or(CUT_OFF)?;
        let end = SIGNED_HEADER + usize::from(u16::from_le_bytes([low, high]));
        if !self.fill(end + 4)? {
            return Err(CUT_OFF);
        }
        self.accept(SIGNED_HEADER..end)?;
        let header = Header {
            digest: Hash(self.field(4)),
            tick_rate: self.bytes[20],
            created: u32::from_le_bytes(self.field(21)),
            ticks: Some(u32::from_le_bytes(self.field(end))).filter(|&ticks| ticks != 0),
            metadata: Vec::new(),
        };
        if header.tick_rate == 0 { Err(self.damaged("the tick rate is 0")) } else { Ok(header) }
    }

    /// Where the next block's content lies in `bytes`, once all of it has come.
    fn next(&mut self, limit: usize) -> Result<Option<Range<usize>>, ReplayError> {
        if std::mem::take(&mut self.is_whole) {
            self.offset = self.end();
            self.bytes.clear();
        }
        if !self.fill(SIZE_FIELD)? {
            return Ok(None);
        }
        let size = u32::from_le_bytes(self.field(0)) as usize;
        if size > limit {
            return Err(self.damaged("its size is over the limit"));
        }
        let signature = SIZE_FIELD + size..SIZE_FIELD + size + self.signature.len();
        if !self.fill(signature.end)? {
            return Ok(None);
        }
        self.accept(signature).map(|()| Some(SIZE_FIELD..SIZE_FIELD + size))
    }

    /// Checks the signature that lies here, of all that is before it.
    fn accept(&mut self, signature: Range<usize>) -> Result<(), ReplayError> {
        let block = &self.bytes[..signature.start];
        let signature = &self.bytes[signature];
        if self.key.as_ref().is_some_and(|key| !key.has_signed(&self.signature, block, signature)) {
            return Err(ReplayError::BadSignature { offset: self.offset });
        }
        signature.clone_into(&mut self.signature);
        self.is_whole = true;
        Ok(())
    }

    /// Whether `length` bytes are there. Room is made only for those that really come.
    fn fill(&mut self, length: usize) -> io::Result<bool> {
        let missing = length.saturating_sub(self.bytes.len());
        match self.source.by_ref().take(missing as u64).read_to_end(&mut self.bytes) {
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => Err(error),
            _ => Ok(self.bytes.len() >= length),
        }
    }

    fn field<const N: usize>(&self, at: usize) -> [u8; N] {
        *self.bytes[at..].first_chunk().expect("the block has been filled this far")
    }

    fn end(&self) -> u64 {
        self.offset + self.bytes.len() as u64
    }

    fn damaged(&self, what: &'static str) -> ReplayError {
        ReplayError::Damaged { offset: self.offset, what }
    }
}
