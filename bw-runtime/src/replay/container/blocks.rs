//! The blocks of a replay file. Each is signed together with the signature before it.

use std::io::{self, Read, Seek};
use std::ops::Range;

use super::header::Header;
use super::key::ReplayKey;
use crate::Hash;
use crate::login::VERSION;
use crate::replay::error::ReplayError;

// The header: the version, these fields, and the length of a signature.
const DIGEST_AT: usize = 4;
const TICK_RATE_AT: usize = 20;
const CREATED_AT: usize = 21;
/// The part of the header that is signed. The signature and the number of ticks follow it.
const SIGNED_HEADER: usize = 35;
const TICK_COUNT_FIELD: usize = 4;
/// What precedes the content of every later block.
const SIZE_FIELD: usize = 4;

/// Reads and verifies the blocks of a source that may still be growing.
pub(super) struct BlockReader<R> {
    source: R,
    key: Option<ReplayKey>,
    /// Where the current block starts.
    offset: u64,
    /// As much of the current block as has arrived.
    bytes: Vec<u8>,
    is_complete: bool,
    /// The signature of the last complete block, with its padding. All have one length.
    signature: Vec<u8>,
}

/// A place between two blocks, from which reading can start again.
pub(super) struct Checkpoint {
    offset: u64,
    previous_signature: Vec<u8>,
}

impl<R: Read> BlockReader<R> {
    pub(super) fn new(source: R, key: Option<ReplayKey>) -> Self {
        Self {
            source,
            key,
            offset: 0,
            bytes: Vec::new(),
            is_complete: false,
            signature: Vec::new(),
        }
    }

    /// Reads the first block. The metadata is in the next, and is left empty.
    pub(super) fn read_header(&mut self) -> Result<Header, ReplayError> {
        const CUT_OFF: ReplayError = ReplayError::CutOff { ticks: 0 };
        self.fill(SIGNED_HEADER)?;
        if let Some(&version) = self.bytes.first_chunk()
            && version != VERSION
        {
            return Err(ReplayError::WrongVersion(version));
        }
        let &[.., low, high] = self.bytes.first_chunk::<SIGNED_HEADER>().ok_or(CUT_OFF)?;
        let signature_end = SIGNED_HEADER + usize::from(u16::from_le_bytes([low, high]));
        if !self.fill(signature_end + TICK_COUNT_FIELD)? {
            return Err(CUT_OFF);
        }
        self.verify(SIGNED_HEADER..signature_end)?;

        let tick_rate = self.bytes[TICK_RATE_AT];
        if tick_rate == 0 {
            return Err(self.damaged("the tick rate is 0"));
        }
        let ticks = u32::from_le_bytes(self.field(signature_end));
        Ok(Header {
            digest: Hash(self.field(DIGEST_AT)),
            tick_rate,
            created: u32::from_le_bytes(self.field(CREATED_AT)),
            ticks: if ticks == 0 { None } else { Some(ticks) },
            metadata: Vec::new(),
        })
    }

    /// Where the next block's content lies in [`Self::bytes`], once all of the block has arrived.
    pub(super) fn next(&mut self, limit: usize) -> Result<Option<Range<usize>>, ReplayError> {
        if self.is_complete {
            self.start_block_at(self.end());
        }
        if !self.fill(SIZE_FIELD)? {
            return Ok(None);
        }
        let size = u32::from_le_bytes(self.field(0)) as usize;
        if size > limit {
            return Err(self.damaged("its size is over the limit"));
        }
        let content = SIZE_FIELD..SIZE_FIELD + size;
        let signature = content.end..content.end + self.signature.len();
        if !self.fill(signature.end)? {
            return Ok(None);
        }
        self.verify(signature)?;
        Ok(Some(content))
    }

    /// As much of the current block as has arrived.
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The place after the current block, which must be complete.
    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint { offset: self.end(), previous_signature: self.signature.clone() }
    }

    pub(super) fn seek(&mut self, checkpoint: &Checkpoint) -> io::Result<()>
    where
        R: Seek,
    {
        // Relative, since the replay need not be at the start of its source.
        self.source.seek_relative(checkpoint.offset as i64 - self.end() as i64)?;
        self.start_block_at(checkpoint.offset);
        self.signature.clone_from(&checkpoint.previous_signature);
        Ok(())
    }

    /// An error that names the current block.
    pub(super) fn damaged(&self, what: &'static str) -> ReplayError {
        ReplayError::Damaged { offset: self.offset, what }
    }

    fn start_block_at(&mut self, offset: u64) {
        self.offset = offset;
        self.bytes.clear();
        self.is_complete = false;
    }

    /// Checks the signature that lies here against all that is before it, and completes the block.
    fn verify(&mut self, signature: Range<usize>) -> Result<(), ReplayError> {
        let block = &self.bytes[..signature.start];
        let signature = &self.bytes[signature];
        if let Some(key) = &self.key
            && !key.has_signed(&self.signature, block, signature)
        {
            return Err(ReplayError::BadSignature { offset: self.offset });
        }
        signature.clone_into(&mut self.signature);
        self.is_complete = true;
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
}
