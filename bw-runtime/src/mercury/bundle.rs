//! Writing a run of messages.

use std::iter::repeat_n;
use std::ops::Range;

use super::mtu::Mtu;
use super::packet::{FLAGS_SIZE, flag};
use super::{DEFAULT_MTU, REPLY, Transport};
use crate::prefetch::prefetch_room;
use crate::stream::{Encode, TooLong, Writer};

/// How a message's length is known. Nothing on the wire says which kind an id has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// Its body always has this many bytes.
    Fixed(u32),
    /// Its header holds the length, in this many bytes: 1 to 4.
    Variable(u8),
}

/// The value of a length field that stands for "a four-byte length follows".
#[inline]
pub(super) const fn escape(width: u8) -> usize {
    (u32::MAX >> (32 - 8 * width as u32)) as usize
}

/// Messages that are sent together and delivered together.
#[derive(Clone, Debug)]
pub struct Bundle {
    bytes: Vec<u8>,
    is_udp: bool,
    /// The most bytes of it that go in one packet.
    max_body: usize,
    /// Where each packet but the first starts, as far as the last header.
    cuts: Vec<usize>,
    packet_start: usize,
    request: Option<usize>,
    /// The runs of unreliable messages, in order. No message in them lies across a cut.
    unreliable: Vec<Range<usize>>,
}

/// An empty bundle for UDP.
impl Default for Bundle {
    fn default() -> Self {
        Self::new(Transport::default())
    }
}

impl Bundle {
    /// An empty bundle. Requests and long messages are laid out differently on a stream.
    pub fn new(transport: Transport) -> Self {
        Self::with_mtu(transport, DEFAULT_MTU)
    }

    /// An empty bundle whose packets fit a path with this MTU.
    pub fn with_mtu(transport: Transport, mtu: usize) -> Self {
        Self {
            bytes: Vec::new(),
            is_udp: !transport.is_stream(),
            max_body: Mtu::new(mtu).max_body(),
            cuts: Vec::new(),
            packet_start: 0,
            request: None,
            unreliable: Vec::new(),
        }
    }

    /// The bytes of its messages.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// How many bytes its messages take.
    #[inline]
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Whether it has no message.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Empties it. It keeps its memory for the next messages, unless that is far more than these
    /// took.
    pub fn clear(&mut self) {
        let used = self.len();
        self.bytes.clear();
        let ample = 4 * used.clamp(32, self.max_body);
        if used > 0 && self.bytes.capacity() > ample {
            self.bytes.shrink_to(ample / 2);
        }
        self.cuts.clear();
        self.packet_start = 0;
        self.request = None;
        self.unreliable.clear();
    }

    /// Adds a message.
    ///
    /// # Panics
    ///
    /// If the length is fixed and the body has another.
    #[inline]
    pub fn message(&mut self, id: u8, length: Length, body: &impl Encode) {
        self.write(id, length, &(), body);
    }

    /// Adds a message of fixed length, which with its id is the first `length` of `bytes`.
    /// Copying them all and cutting back is quicker than copying a varying number.
    #[inline(always)]
    pub(crate) fn short_message(&mut self, bytes: [u8; 16], length: usize) {
        let start = self.len();
        if start >= self.packet_start + self.max_body {
            self.cut_before(1);
        }
        self.bytes.extend_from_slice(&bytes);
        self.bytes.truncate(start + length);
    }

    /// How many more bytes fit in the packet that is being filled.
    #[inline]
    pub(crate) fn room_in_packet(&self) -> usize {
        (self.packet_start + self.max_body).saturating_sub(self.len())
    }

    /// Adds whole unreliable messages, for which there is [room](Self::room_in_packet).
    #[inline]
    pub(crate) fn append_unreliable(&mut self, messages: &[u8]) {
        let start = self.len();
        self.bytes.extend_from_slice(messages);
        self.mark_unreliable(start);
    }

    /// Lets a resend leave out the last message, which starts at the offset `start`.
    ///
    /// It then arrives in its turn or not at all, so no other message may depend on it.
    #[inline]
    pub fn mark_unreliable(&mut self, start: usize) {
        let end = self.len();
        // Either of two packets can be lost alone, so a message that lies across both must stay.
        if end > self.packet_start + self.max_body {
            return;
        }
        match self.unreliable.last_mut() {
            Some(run) if run.end == start => run.end = end,
            _ => self.unreliable.push(start..end),
        }
    }

    #[inline]
    pub(crate) fn prefetch(&self) {
        prefetch_room(&self.bytes);
        prefetch_room(&self.unreliable);
    }

    /// Enough for a client's move.
    #[cfg(feature = "swarm")]
    #[inline]
    pub(crate) fn prefetch_start(&self) {
        crate::prefetch::prefetch_items(self.bytes.as_ptr(), 32);
        prefetch_room(&self.unreliable);
    }

    /// Overwrites one byte of a message that was added before its value was known.
    pub(crate) fn patch(&mut self, offset: usize, byte: u8) {
        self.bytes[offset] = byte;
    }

    /// Adds a message that asks for a reply.
    ///
    /// # Panics
    ///
    /// If the bundle has a request already. No BigWorld client or BaseApp sends two together.
    pub fn request(&mut self, id: u8, length: Length, reply_id: u32, body: &impl Encode) {
        assert!(self.request.is_none(), "a bundle holds one request");
        self.request = Some(self.len());
        // After the reply id comes the offset of the next request, and there is none.
        if self.is_udp {
            self.write(id, length, &(reply_id, 0u16), body);
        } else {
            self.write(id, length, &(reply_id, u32::MAX), body);
        }
    }

    /// Adds the reply to a request.
    pub fn reply(&mut self, reply_id: u32, answer: &impl Encode) {
        self.message(REPLY, Length::Variable(4), &(reply_id, answer));
    }

    /// The bundle as one datagram outside any channel, as a login travels.
    pub fn to_datagram(&self) -> Result<Vec<u8>, TooLong> {
        TooLong::check(self.len(), Mtu::LARGEST.max_body())?;
        let flags = if self.request.is_some() { flag::REQUESTS } else { 0 };
        let mut datagram = [&flags.to_le_bytes(), self.as_bytes()].concat();
        datagram.extend(self.request_footer(&(0..self.len())).iter().flatten());
        Ok(datagram)
    }

    #[inline]
    fn write(&mut self, id: u8, length: Length, request: &impl Encode, body: &impl Encode) {
        let size = body.encoded_len();
        let (width, is_escaped) = match length {
            Length::Fixed(fixed) => {
                assert!(size == fixed as usize, "a fixed-size message has another size");
                (0, false)
            }
            Length::Variable(width) => (usize::from(width), width < 4 && size >= escape(width)),
        };
        let header = 1 + width + request.encoded_len();
        let start = self.len();
        if start + header > self.packet_start + self.max_body {
            self.cut_before(header);
        }

        // Unlike `resize`, this needs no call for a size that is known when compiling.
        self.bytes.extend(repeat_n(0, header + size + if is_escaped { 4 } else { 0 }));
        let mut writer = Writer::new(&mut self.bytes[start..]);
        id.encode(&mut writer);
        writer.put(&if is_escaped { u32::MAX } else { size as u32 }.to_le_bytes()[..width]);
        if is_escaped && !self.is_udp {
            (size as u32).encode(&mut writer);
        }
        request.encode(&mut writer);
        body.encode(&mut writer);
        if is_escaped && self.is_udp {
            // The true length takes the place of the body's first four bytes, which go to the end.
            let body = &mut self.bytes[start + header..];
            body.copy_within(..4, size);
            body[..4].copy_from_slice(&(size as u32).to_le_bytes());
        }
    }

    /// A body may be cut anywhere, but a header must lie within one packet.
    #[cold]
    fn cut_before(&mut self, header: usize) {
        while self.len() + header > self.packet_start + self.max_body {
            self.packet_start = self.len().min(self.packet_start + self.max_body);
            self.cuts.push(self.packet_start);
        }
    }

    pub(super) fn request_offset(&self) -> Option<usize> {
        self.request
    }

    pub(super) fn packet_count(&self) -> usize {
        self.cuts.len() + (self.len() - self.packet_start).div_ceil(self.max_body).max(1)
    }

    /// The bytes that go in packet number `index`.
    pub(super) fn packet(&self, index: usize) -> Range<usize> {
        let start = |index: usize| match index.checked_sub(self.cuts.len()) {
            Some(later) => self.len().min(self.packet_start + later * self.max_body),
            None => index.checked_sub(1).map_or(0, |cut| self.cuts[cut]),
        };
        start(index)..start(index + 1)
    }

    /// The runs of unreliable messages in one packet's bytes.
    #[inline]
    pub(super) fn unreliable_within(
        &self,
        packet: &Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> {
        let first = self.unreliable.partition_point(|run| run.end <= packet.start);
        let runs = self.unreliable[first..].iter().take_while(|run| run.start < packet.end);
        runs.map(|run| run.start.max(packet.start)..run.end.min(packet.end))
    }

    pub(super) fn request_footer(&self, packet: &Range<usize>) -> Option<[u8; 2]> {
        let request = self.request.filter(|request| packet.contains(request))?;
        Some(((request - packet.start + FLAGS_SIZE) as u16).to_le_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stream::Rest;

    #[test]
    fn clearing_gives_back_the_memory_of_a_long_message() {
        let mut bundle = Bundle::default();
        bundle.message(1, Length::Variable(4), &Rest(&[0; 100_000]));
        bundle.clear();
        assert!(bundle.bytes.capacity() <= 4 * DEFAULT_MTU);
    }
}
