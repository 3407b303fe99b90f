//! What the games put inside blobs: pickles, zlib and MessagePack, in any layering.

mod data;
mod pickle;
#[cfg(test)]
mod tests;

use std::io::Read;

use flate2::bufread::ZlibDecoder;
use rmpv::ValueRef;

pub use self::data::{Data, Global};
use crate::Value;

/// How deep values and layers may lie within each other.
const MAX_DEPTH: usize = 64;
/// The most memory that unpacking one blob may take, in all and for each of its bytes.
const MAX_MEMORY: usize = 32 << 20;
const MAX_MEMORY_PER_BYTE: usize = 4096;
/// Shorter runs of any bytes often pass for MessagePack.
const MIN_BARE_MESSAGE_PACK: usize = 16;
/// How a pickle of protocol 2 starts in Base64, which is how Korabli sends some.
const BASE64_PICKLE: &[u8] = b"gA";

impl Data {
    /// The content of a blob, if all of it is a pickle, zlib or MessagePack. Strings inside are
    /// unpacked in turn.
    ///
    /// Nothing is run. A blob gives `None` if it is nested deeper than 64, or would take more than
    /// 32 MiB or more than 4,096 times its length.
    pub fn unpack(blob: &[u8]) -> Option<Self> {
        Unpacker::for_bytes(blob).layer(blob, 0)
    }

    /// The [content](Self::unpack) of a value that is a blob or a `STRING`.
    pub fn inside(value: &Value) -> Option<Self> {
        match value {
            Value::Blob(bytes) => Self::unpack(bytes),
            Value::String(bytes) => Self::unpack(bytes),
            _ => None,
        }
    }

    /// The [content](Self::unpack) of each run of zlib in a [raw packet](crate::Event::RawPacket)
    /// that follows its own length in four bytes. Korabli and Warplanes record their rosters so.
    pub fn within_packet(mut body: &[u8]) -> Vec<Self> {
        /// A try that fails may have read far, so there must be few.
        const MAX_FAILURES: usize = 4;
        let mut found = Vec::new();
        let mut failures = 0;
        let mut unpacker = Unpacker::for_bytes(body);
        while let Some((length, rest)) = body.split_first_chunk()
            && failures < MAX_FAILURES
        {
            body = &body[1..];
            let Some((blob @ [0x78, ..], after)) =
                rest.split_at_checked(u32::from_le_bytes(*length) as usize)
            else {
                continue;
            };
            match unpacker.zlib(blob, 0) {
                Some(data) => {
                    found.push(data);
                    body = after;
                }
                None => failures += 1,
            }
        }
        found
    }
}

struct Unpacker {
    memory_left: usize,
}

impl Unpacker {
    fn for_bytes(bytes: &[u8]) -> Self {
        Self { memory_left: bytes.len().saturating_mul(MAX_MEMORY_PER_BYTE).min(MAX_MEMORY) }
    }

    fn spend(&mut self, bytes: usize) -> Option<()> {
        let left = self.memory_left.checked_sub(bytes);
        // Once it has run out, nothing more fits, so that no half-unpacked value is passed off as whole.
        self.memory_left = left.unwrap_or(0);
        left.map(drop)
    }

    /// Pays for one more value at this depth.
    fn enter(&mut self, depth: usize) -> Option<()> {
        self.spend(if depth > MAX_DEPTH { usize::MAX } else { size_of::<Data>() })
    }

    fn layer(&mut self, bytes: &[u8], depth: usize) -> Option<Data> {
        match bytes {
            [0x78, 0x01 | 0x5E | 0x9C | 0xDA, ..] => self.zlib(bytes, depth),
            // Warplanes marks what it has compressed, and what it has not.
            [b'_', b'z', rest @ ..] => self.zlib(rest, depth),
            [b'_', b'n', rest @ ..] => pickle::read(rest, self, depth),
            [.., b'.'] if let Some(data) = pickle::read(bytes, self, depth) => Some(data),
            _ if bytes.starts_with(BASE64_PICKLE) => {
                self.spend(bytes.len())?;
                pickle::read(&data_encoding::BASE64.decode(bytes).ok()?, self, depth)
            }
            _ if bytes.len() >= MIN_BARE_MESSAGE_PACK => {
                self.convert(&self.message_pack(bytes).filter(is_plausible)?, depth)
            }
            _ => None,
        }
    }

    /// The bytes as what they hold, else as text, else as they are.
    fn string(&mut self, bytes: &[u8], depth: usize) -> Option<Data> {
        if let Some(data) = self.layer(bytes, depth + 1) {
            return Some(data);
        }
        self.enter(depth)?;
        self.spend(bytes.len())?;
        Some(match str::from_utf8(bytes) {
            Ok(text) => Data::Text(text.into()),
            Err(_) => Data::Bytes(bytes.into()),
        })
    }

    fn zlib(&mut self, mut packed: &[u8], depth: usize) -> Option<Data> {
        self.enter(depth)?;
        let mut plain = Vec::new();
        let limit = self.memory_left as u64 + 1;
        let inflated = ZlibDecoder::new(&mut packed).take(limit).read_to_end(&mut plain);
        self.spend(plain.len())?;
        if inflated.is_err() || !packed.is_empty() {
            return None;
        }
        // Only structured data is worth compressing, so here any MessagePack is believed.
        match self.message_pack(&plain) {
            Some(value) => self.convert(&value, depth),
            None => self.string(&plain, depth),
        }
    }

    /// Only an array or a map is taken for MessagePack, since nearly any byte is one of its scalars.
    fn message_pack<'b>(&self, mut bytes: &'b [u8]) -> Option<ValueRef<'b>> {
        if !matches!(bytes.first()?, 0x80..=0x9F | 0xDC..=0xDF) {
            return None;
        }
        // The library has no limit on memory, and each byte may become a value.
        if bytes.len().saturating_mul(size_of::<ValueRef<'_>>()) > self.memory_left {
            return None;
        }
        let value = rmpv::decode::read_value_ref_with_max_depth(&mut bytes, 2 * MAX_DEPTH).ok()?;
        bytes.is_empty().then_some(value)
    }

    fn convert(&mut self, value: &ValueRef<'_>, depth: usize) -> Option<Data> {
        self.enter(depth)?;
        Some(match value {
            ValueRef::Nil => Data::None,
            &ValueRef::Boolean(flag) => Data::Bool(flag),
            ValueRef::Integer(number) => Data::Int(match number.as_u64() {
                Some(unsigned) => unsigned.into(),
                None => number.as_i64()?.into(),
            }),
            &ValueRef::F32(number) => Data::Float(number.into()),
            &ValueRef::F64(number) => Data::Float(number),
            ValueRef::String(text) => self.string(text.as_bytes(), depth)?,
            ValueRef::Binary(bytes) => self.string(bytes, depth)?,
            ValueRef::Array(elements) => {
                let elements = elements.iter().map(|element| self.convert(element, depth + 1));
                Data::List(elements.collect::<Option<_>>()?)
            }
            ValueRef::Map(entries) => {
                let mut pairs = Vec::new();
                for (key, value) in entries {
                    pairs.push((self.convert(key, depth + 1)?, self.convert(value, depth + 1)?));
                }
                Data::Dict(pairs)
            }
            &ValueRef::Ext(code, bytes) => {
                let args = vec![Data::Int(code.into()), self.string(bytes, depth + 1)?];
                Data::Global(Box::new(Global { args, ..Global::named("msgpack.ExtType".into()) }))
            }
        })
    }
}

/// Other bytes that happen to parse as MessagePack have strings that are no text, or odd extensions.
fn is_plausible(value: &ValueRef<'_>) -> bool {
    match value {
        ValueRef::String(text) => text.is_str(),
        ValueRef::Ext(code, _) => (0..16).contains(code),
        ValueRef::Array(elements) => elements.iter().all(is_plausible),
        ValueRef::Map(entries) => {
            entries.iter().all(|(key, value)| is_plausible(key) && is_plausible(value))
        }
        _ => true,
    }
}
