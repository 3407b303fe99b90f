//! Writes the file that [`ReplayFile`](super::ReplayFile) reads.

use std::collections::BTreeMap;
use std::io::{self, Seek, SeekFrom, Write};

use super::signing_key::ReplaySigningKey;
use super::{MAX_BLOCK, MAX_METADATA};
use crate::Digest;
use crate::login::{SystemSecrets, VERSION};
use crate::stream::Encode;

const TICKS_PER_CHUNK: u32 = 10;

/// A replay that is being written. Whole chunks can be played while it grows.
pub struct ReplayWriter<W> {
    sink: W,
    key: ReplaySigningKey,
    signature: [u8; ReplaySigningKey::SIGNATURE_LENGTH],
    /// Where the header has the number of ticks.
    count_at: u64,
    chunk: Vec<u8>,
    ticks: u32,
}

impl<W: Write + Seek> ReplayWriter<W> {
    /// Writes the header and the metadata. `created` is in seconds since 1970.
    pub fn new(
        mut sink: W,
        key: ReplaySigningKey,
        digest: Digest,
        tick_rate: u8,
        created: u32,
        metadata: &BTreeMap<String, String>,
    ) -> io::Result<Self> {
        let mut header = [&VERSION[..], &digest.0, &[tick_rate], &created.to_le_bytes()].concat();
        header.extend(SystemSecrets::bytes::<8>());
        header.extend((ReplaySigningKey::SIGNATURE_LENGTH as u16).to_le_bytes());
        let signature = key.sign(&[], &header);
        sink.write_all(&[&header[..], &signature].concat())?;
        let count_at = sink.stream_position()?;
        sink.write_all(&[0; 4])?;

        let mut writer = Self { sink, key, signature, count_at, chunk: Vec::new(), ticks: 0 };
        for (key, value) in metadata {
            (key.as_str(), value.as_str())
                .append_to(&mut writer.chunk)
                .map_err(io::Error::other)?;
        }
        writer.write_block(MAX_METADATA)?;
        Ok(writer)
    }

    /// Adds the tick after the last. Its payload is nothing, or its records in a compression stream.
    pub fn add_tick(&mut self, game_time: u32, payload: &[u8]) -> io::Result<()> {
        if !self.chunk.is_empty() && self.chunk.len() + 8 + payload.len() > MAX_BLOCK {
            self.write_block(MAX_BLOCK)?;
        }
        self.chunk.extend(game_time.to_le_bytes());
        self.chunk.extend((payload.len() as u32).to_le_bytes());
        self.chunk.extend_from_slice(payload);
        self.ticks += 1;
        if self.ticks.is_multiple_of(TICKS_PER_CHUNK) {
            self.write_block(MAX_BLOCK)?;
        }
        Ok(())
    }

    /// Writes the last chunk, and puts the number of ticks into the header.
    pub fn finish(mut self) -> io::Result<W> {
        if !self.chunk.is_empty() {
            self.write_block(MAX_BLOCK)?;
        }
        self.sink.seek(SeekFrom::Start(self.count_at))?;
        self.sink.write_all(&self.ticks.to_le_bytes())?;
        Ok(self.sink)
    }

    fn write_block(&mut self, limit: usize) -> io::Result<()> {
        if self.chunk.len() > limit {
            return Err(io::Error::other(format!("a block of a replay is over {limit} bytes")));
        }
        let mut block = [&(self.chunk.len() as u32).to_le_bytes()[..], &self.chunk].concat();
        self.chunk.clear();
        self.signature = self.key.sign(&self.signature, &block);
        block.extend(self.signature);
        self.sink.write_all(&block)
    }
}
