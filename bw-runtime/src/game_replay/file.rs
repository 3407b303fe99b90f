//! The container: blocks of JSON, then packets that are compressed and encrypted.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver};
use std::{fmt, io, thread};

use bw_defs::Dialect;
use flate2::{Decompress, FlushDecompress, Status};
use serde_json::Value as Json;

use super::error::GameReplayError;
use super::game::{Game, Version};
use super::layout::Layout;
use super::packet::{Packet, sized};
use crate::stream::{DecodeError, Reader};

/// The first bytes of every game's replay.
pub const MAGIC: [u8; 4] = [0x12, 0x32, 0x34, 0x11];
/// The longest file: 64 MiB.
pub const MAX_FILE: usize = 64 << 20;
/// The most bytes that its packets may inflate to: 256 MiB.
pub const MAX_PACKETS: usize = 256 << 20;
const ZLIB_HEADER: [u8; 2] = [0x78, 0xDA];
const CIPHER_BLOCK: usize = 8;
/// This much is decrypted at a time.
const CHUNK: usize = 32 << 10;

/// A game's replay, read without definitions. See the [module](super).
pub struct GameReplayFile {
    game: Game,
    version: Version,
    metadata: Json,
    second_block: Vec<u8>,
    /// They are parsed when asked for, which takes as long as a tenth of the match.
    results: OnceLock<Option<Json>>,
    pub(super) layout: Layout,
    pub(super) stream: Vec<u8>,
    /// Whether the stream is as long as the file says, and its checksum is right.
    is_whole: bool,
}

/// The parts of a file, as they lie in it.
struct Container<'a> {
    metadata: &'a [u8],
    second_block: &'a [u8],
    inflated_length: usize,
    cipher_text: &'a [u8],
}

impl GameReplayFile {
    /// Reads a file. One that is cut off among its packets opens, but is not [whole](Self::check_whole).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, GameReplayError> {
        let file = File::open(path)?;
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MAX_FILE as u64) as usize);
        file.take(MAX_FILE as u64 + 1).read_to_end(&mut bytes)?;
        Self::from_bytes(&bytes)
    }

    /// Reads a file's content, as [`Self::open`] does.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, GameReplayError> {
        let after_magic = bytes.strip_prefix(&MAGIC).ok_or(GameReplayError::NotAReplay)?;
        if bytes.len() > MAX_FILE {
            return Err(GameReplayError::TooLong(MAX_FILE));
        }
        let container = Container::read(after_magic)
            .map_err(|_| GameReplayError::Damaged("it ends before its packets"))?;
        if container.inflated_length > MAX_PACKETS {
            return Err(GameReplayError::TooLong(MAX_PACKETS));
        }
        let metadata = parse_json(container.metadata)
            .filter(Json::is_object)
            .ok_or(GameReplayError::Damaged("its metadata is no JSON object"))?;
        let game = recognise(&container, &metadata)?;
        let version = metadata[game.version_key()].as_str().and_then(Version::find);
        let version = version.ok_or(GameReplayError::Damaged("its metadata names no version"))?;

        let (stream, is_whole) = unpack_packets(game, &container)?;
        let layout = Layout::of(game, &version);
        let second_block = container.second_block.into();
        let results = OnceLock::new();
        Ok(Self { game, version, metadata, second_block, results, layout, stream, is_whole })
    }

    /// The game that recorded it.
    pub fn game(&self) -> Game {
        self.game
    }

    /// The game's version, whose definitions it needs.
    pub fn version(&self) -> &Version {
        &self.version
    }

    /// The dialect to read those definitions by.
    pub fn dialect(&self) -> Dialect {
        self.game.dialect(&self.version)
    }

    /// The JSON object at its start: the map, the players and the like.
    pub fn metadata(&self) -> &Json {
        &self.metadata
    }

    /// The battle's results, if the file has them.
    pub fn results(&self) -> Option<&Json> {
        let text = || self.text_of(self.layout.results).unwrap_or(&self.second_block);
        self.results.get_or_init(|| parse_json(text())).as_ref()
    }

    /// The digest of the game's definitions in hex, if it records one that ours can be compared with.
    pub fn digest(&self) -> Option<&str> {
        str::from_utf8(self.text_of(self.layout.digest)?).ok()
    }

    /// Every packet that is whole, in order.
    pub fn packets(&self) -> impl Iterator<Item = Packet<'_>> {
        let mut reader = Reader::new(&self.stream);
        std::iter::from_fn(move || Packet::read(&mut reader).ok())
    }

    /// Fails if packets are missing or damaged.
    pub fn check_whole(&self) -> Result<(), GameReplayError> {
        let mut packets = 0;
        let mut length = 0;
        for packet in self.packets() {
            packets += 1;
            length += packet.length();
        }
        self.check_end(packets, length)
    }

    /// Fails unless these packets, which take this many bytes, are all that the file should have.
    pub(super) fn check_end(&self, packets: usize, length: usize) -> Result<(), GameReplayError> {
        if self.is_whole && length == self.stream.len() {
            Ok(())
        } else {
            Err(GameReplayError::CutOff { packets })
        }
    }

    /// The text in the first packet of this type.
    fn text_of(&self, kind: Option<u32>) -> Option<&[u8]> {
        let kind = kind?;
        let packet = self.packets().find(|packet| packet.kind == kind)?;
        Reader::whole(packet.body, sized).ok()
    }
}

impl fmt::Debug for GameReplayFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GameReplayFile")
            .field("game", &self.game)
            .field("version", &self.version)
            .finish_non_exhaustive()
    }
}

impl<'a> Container<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        let mut blocks: [&[u8]; 2] = [&[]; 2];
        for index in 0..reader.read::<u32>()? as usize {
            let block = sized(&mut reader)?;
            if let Some(kept) = blocks.get_mut(index) {
                *kept = block;
            }
        }
        let inflated_length = reader.read::<u32>()? as usize;
        // Some versions round this up, and zlib finds its own end.
        let _packed_length: u32 = reader.read()?;
        let [metadata, second_block] = blocks;
        Ok(Self { metadata, second_block, inflated_length, cipher_text: reader.rest() })
    }
}

/// The file does not name its game, but only that game's key makes zlib of it.
fn recognise(container: &Container<'_>, metadata: &Json) -> Result<Game, GameReplayError> {
    let first_block = container.cipher_text.get(..CIPHER_BLOCK);
    let first_block =
        first_block.ok_or(GameReplayError::Damaged("it has a header and no packets"))?;
    // These two share a key.
    let ships = if metadata.get("vehicles").is_some() { Game::Warships } else { Game::Korabli };
    let mut games = [ships, Game::Tanks, Game::Warplanes].into_iter();
    let game = games.find(|game| {
        let mut plain = first_block.to_vec();
        game.cipher().decrypt(&mut plain, &mut 0);
        plain.starts_with(&ZLIB_HEADER)
    });
    game.ok_or(GameReplayError::Damaged("no game's key opens its packets"))
}

/// As much of the packets as can be read, and whether that is all of them.
///
/// Decrypting takes nearly as long as inflating, so a second thread does it meanwhile.
fn unpack_packets(game: Game, container: &Container<'_>) -> io::Result<(Vec<u8>, bool)> {
    thread::scope(|scope| {
        let (sender, chunks) = mpsc::channel();
        thread::Builder::new().spawn_scoped(scope, move || {
            let cipher = game.cipher();
            let mut chain = 0;
            for chunk in container.cipher_text.chunks(CHUNK) {
                let mut plain = chunk[..chunk.len() / CIPHER_BLOCK * CIPHER_BLOCK].to_vec();
                cipher.decrypt(&mut plain, &mut chain);
                if sender.send(plain).is_err() {
                    break;
                }
            }
        })?;
        Ok(inflate(chunks, container.inflated_length))
    })
}

fn inflate(chunks: Receiver<Vec<u8>>, stated_length: usize) -> (Vec<u8>, bool) {
    let mut inflater = Decompress::new(true);
    // Inflating stops at the capacity. The spare byte shows a stream that is longer than stated.
    let mut stream = Vec::with_capacity(stated_length + 1);
    for chunk in chunks {
        match inflater.decompress_vec(&chunk, &mut stream, FlushDecompress::None) {
            Ok(Status::Ok) if stream.len() <= stated_length => {}
            Ok(Status::StreamEnd) if stream.len() == stated_length => return (stream, true),
            _ => break,
        }
    }
    (stream, false)
}

fn parse_json(bytes: &[u8]) -> Option<Json> {
    serde_json::from_str(&String::from_utf8_lossy(bytes)).ok()
}
