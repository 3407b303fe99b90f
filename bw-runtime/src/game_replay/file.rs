//! The container: blocks of JSON, then packets that are compressed and encrypted.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value as Json;

use super::error::GameReplayError;
use super::game::{Game, Version};
use super::layout::Layout;
use super::packet::{Packet, sized};
use crate::mercury::Blowfish;
use crate::stream::{DecodeError, Reader, zip};

/// The first bytes of every game's replay.
pub const MAGIC: [u8; 4] = [0x12, 0x32, 0x34, 0x11];
/// The longest file: 64 MiB.
pub const MAX_FILE: usize = 64 << 20;
/// The most bytes that its packets may inflate to: 256 MiB.
pub const MAX_PACKETS: usize = 256 << 20;
const ZLIB_HEADER: [u8; 2] = [0x78, 0xDA];
const CIPHER_BLOCK: usize = 8;

/// A game's replay, read without definitions. See the [module](super).
pub struct GameReplayFile {
    game: Game,
    version: Version,
    metadata: Json,
    results: Option<Json>,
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
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_FILE as u64 + 1).read_to_end(&mut bytes)?;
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

        let packed = decrypt(game, container.cipher_text);
        let (stream, is_whole) = match zip::inflate(&packed, container.inflated_length) {
            Ok(stream) => {
                let is_whole = stream.len() == container.inflated_length;
                (stream, is_whole)
            }
            Err(start) => (start, false),
        };
        let layout = Layout::of(game, &version);
        let mut file = Self { game, version, metadata, results: None, layout, stream, is_whole };
        let results = file.text_of(layout.results).unwrap_or(container.second_block);
        file.results = parse_json(results);
        Ok(file)
    }

    /// The game that recorded it.
    pub fn game(&self) -> Game {
        self.game
    }

    /// The game's version, whose definitions it needs.
    pub fn version(&self) -> &Version {
        &self.version
    }

    /// The JSON object at its start: the map, the players and the like.
    pub fn metadata(&self) -> &Json {
        &self.metadata
    }

    /// The battle's results, if the file has them.
    pub fn results(&self) -> Option<&Json> {
        self.results.as_ref()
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
    let game = games.find(|&game| decrypt(game, first_block).starts_with(&ZLIB_HEADER));
    game.ok_or(GameReplayError::Damaged("no game's key opens its packets"))
}

fn decrypt(game: Game, cipher_text: &[u8]) -> Vec<u8> {
    let mut bytes = cipher_text[..cipher_text.len() / CIPHER_BLOCK * CIPHER_BLOCK].to_vec();
    let cipher = Blowfish::new(&game.cipher_key()).expect("16 bytes are a valid key");
    cipher.decrypt(&mut bytes, &mut 0);
    bytes
}

fn parse_json(bytes: &[u8]) -> Option<Json> {
    serde_json::from_str(&String::from_utf8_lossy(bytes)).ok()
}
