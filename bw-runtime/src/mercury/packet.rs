//! A UDP packet: flags, a body, then footers that are read from the end.

use std::ops::Range;

use super::Seq;

/// The longest datagram that BigWorld receives.
pub const MAX_DATAGRAM: usize = 1472;
pub(super) const FLAGS_SIZE: usize = 2;

pub(super) mod flag {
    pub(crate) const REQUESTS: u16 = 0x0001;
    pub(crate) const PIGGYBACKS: u16 = 0x0002;
    pub(crate) const ACKS: u16 = 0x0004;
    pub(crate) const ON_CHANNEL: u16 = 0x0008;
    pub(crate) const RELIABLE: u16 = 0x0010;
    pub(crate) const FRAGMENT: u16 = 0x0020;
    pub(crate) const SEQUENCE: u16 = 0x0040;
    pub(crate) const CHECKSUM: u16 = 0x0100;
    pub(crate) const CUMULATIVE_ACK: u16 = 0x0400;
    /// Those of nearly every packet on a sound link.
    pub(crate) const USUAL: u16 = ON_CHANNEL | RELIABLE | SEQUENCE | CUMULATIVE_ACK;
    /// The others are for use between servers.
    pub(crate) const ALLOWED: u16 = 0x007F | CHECKSUM | CUMULATIVE_ACK;
}

/// Why a datagram was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PacketError {
    /// It is damaged, or was encrypted with another key.
    #[error("the packet does not decrypt")]
    Undecryptable,
    /// Its flags are unknown, contradict each other or do not suit where it arrived.
    #[error("the packet's flags are invalid")]
    BadFlags,
    /// It is too short for its footers, or longer than [`MAX_DATAGRAM`].
    #[error("the packet's length is impossible")]
    BadLength,
    /// Its checksum is wrong.
    #[error("the packet's checksum is wrong")]
    BadChecksum,
    /// A footer holds an impossible number.
    #[error("a footer of the packet is invalid")]
    BadFooter,
    /// It acknowledges a packet that was never sent.
    #[error("the packet acknowledges one that was never sent")]
    AcksUnsent,
}

/// Where the parts of a decrypted packet lie.
#[derive(Clone, Debug)]
pub struct Packet {
    pub(super) flags: u16,
    pub(super) body: Range<usize>,
    /// The first and last packets of the bundle.
    pub(super) fragment: Option<(Seq, Seq)>,
    /// Counted from the start of the body.
    pub(super) first_request: Option<usize>,
    pub(super) seq: Option<Seq>,
    pub(super) cumulative_ack: Option<Seq>,
    acks: Range<usize>,
    /// The entries, with their lengths.
    piggybacks: Range<usize>,
}

impl Packet {
    /// Checks a packet's footers. Those of its piggybacks are not looked into.
    #[inline(always)]
    pub fn parse(bytes: &[u8]) -> Result<Self, PacketError> {
        // With the flags known, the compiler leaves little but two reads.
        if Self::flags(bytes, 0)? == flag::USUAL {
            return Self::strip_footers(bytes, 0, flag::USUAL);
        }
        Self::parse_from(bytes, 0)
    }

    /// Its sequence number, if it is reliable.
    pub fn reliable_seq(&self) -> Option<Seq> {
        self.seq.filter(|_| self.has(flag::RELIABLE))
    }

    #[inline]
    pub(super) fn has(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    #[inline]
    pub(super) fn acks<'a>(&self, bytes: &'a [u8]) -> impl Iterator<Item = Seq> + use<'a> {
        bytes[self.acks.clone()]
            .as_chunks()
            .0
            .iter()
            .filter_map(|&n| Seq::new(u32::from_le_bytes(n)))
    }

    /// Parses the piggybacks of this packet, but not theirs.
    pub(super) fn parse_piggybacks(
        &self,
        bytes: &[u8],
        found: &mut Vec<Self>,
    ) -> Result<(), PacketError> {
        let mut footers = Footers { bytes, start: self.piggybacks.start, end: self.piggybacks.end };
        while footers.start < footers.end {
            let (packet, _) = footers.piggyback()?;
            found.push(Self::parse_from(&bytes[..packet.end], packet.start)?);
        }
        Ok(())
    }

    fn parse_from(bytes: &[u8], start: usize) -> Result<Self, PacketError> {
        Self::strip_footers(bytes, start, Self::flags(bytes, start)?)
    }

    #[inline]
    fn flags(bytes: &[u8], start: usize) -> Result<u16, PacketError> {
        match bytes[start..] {
            [low, high, _, ..] if bytes.len() <= MAX_DATAGRAM => {
                Ok(u16::from_le_bytes([low, high]))
            }
            _ => Err(PacketError::BadLength),
        }
    }

    #[inline(always)]
    fn strip_footers(bytes: &[u8], start: usize, flags: u16) -> Result<Self, PacketError> {
        let has = |flag: u16| flags & flag != 0;
        if has(!flag::ALLOWED)
            || has(flag::ON_CHANNEL | flag::FRAGMENT) && !has(flag::SEQUENCE)
            || has(flag::RELIABLE | flag::CUMULATIVE_ACK) && !has(flag::ON_CHANNEL)
        {
            return Err(PacketError::BadFlags);
        }

        let mut footers = Footers { bytes, start: start + FLAGS_SIZE, end: bytes.len() };
        if has(flag::CHECKSUM) && footers.array()? != checksum(&bytes[start..footers.end]) {
            return Err(PacketError::BadChecksum);
        }
        let piggybacks_end = footers.end;
        let mut is_last = !has(flag::PIGGYBACKS);
        while !is_last {
            is_last = footers.piggyback()?.1;
        }
        let piggybacks = footers.end..piggybacks_end;
        let cumulative_ack = has(flag::CUMULATIVE_ACK).then(|| footers.seq()).transpose()?;
        let acks = if has(flag::ACKS) { footers.acks()? } else { 0..0 };
        let seq = has(flag::SEQUENCE).then(|| footers.seq()).transpose()?;
        let request = has(flag::REQUESTS).then(|| footers.array()).transpose()?;
        let fragment = seq.filter(|_| has(flag::FRAGMENT));
        let fragment = fragment.map(|seq| footers.fragment(seq)).transpose()?;

        let body = footers.start..footers.end;
        let first_request = request.map(|offset| {
            let offset = usize::from(u16::from_le_bytes(offset)).checked_sub(FLAGS_SIZE);
            offset.filter(|&offset| offset < body.len()).ok_or(PacketError::BadFooter)
        });
        let first_request = first_request.transpose()?;
        Ok(Self { flags, body, fragment, first_request, seq, cumulative_ack, acks, piggybacks })
    }
}

/// What is left of a packet as its footers are stripped.
struct Footers<'a> {
    bytes: &'a [u8],
    start: usize,
    end: usize,
}

impl Footers<'_> {
    #[inline]
    fn take(&mut self, length: usize) -> Result<Range<usize>, PacketError> {
        if length > self.end - self.start {
            return Err(PacketError::BadLength);
        }
        self.end -= length;
        Ok(self.end..self.end + length)
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N], PacketError> {
        self.bytes[self.take(N)?].try_into().map_err(|_| PacketError::BadLength)
    }

    #[inline(always)]
    fn seq(&mut self) -> Result<Seq, PacketError> {
        Seq::new(u32::from_le_bytes(self.array()?)).ok_or(PacketError::BadFooter)
    }

    fn acks(&mut self) -> Result<Range<usize>, PacketError> {
        let [count @ 1..=255] = self.array()? else { return Err(PacketError::BadFooter) };
        let end = self.end;
        for _ in 0..count {
            self.seq()?;
        }
        Ok(self.end..end)
    }

    fn fragment(&mut self, seq: Seq) -> Result<(Seq, Seq), PacketError> {
        let last = self.seq()?;
        let first = self.seq()?;
        let holds_seq = first.is_before(last) && seq.since(first) <= last.since(first);
        holds_seq.then_some((first, last)).ok_or(PacketError::BadFooter)
    }

    /// The next piggyback, and whether it is the last, whose length is inverted.
    fn piggyback(&mut self) -> Result<(Range<usize>, bool), PacketError> {
        let length = i16::from_le_bytes(self.array()?);
        let is_last = length < 0;
        Ok((self.take(if is_last { !length } else { length } as usize)?, is_last))
    }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut sum = [0; 4];
    for (at, byte) in bytes.iter().enumerate() {
        sum[at % 4] ^= byte;
    }
    sum
}
