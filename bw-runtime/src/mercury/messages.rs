//! Reading a run of messages.

use super::bundle::escape;
use super::packet::{FLAGS_SIZE, flag};
use super::{BundleError, Length, Packet, PacketError};

/// The id of a reply. Its body is the request's reply id, then the answer.
pub const REPLY: u8 = 0xFF;

const NO_REQUEST: usize = usize::MAX;

/// One received message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Message<'a> {
    /// Its id, which has another meaning in each direction.
    pub id: u8,
    /// What a reply must quote, if it is a request.
    pub reply_id: Option<u32>,
    /// Its bytes after the header.
    pub body: &'a [u8],
}

impl<'a> Message<'a> {
    /// The reply id and the answer, if this is a reply.
    pub fn as_reply(&self) -> Option<(u32, &'a [u8])> {
        let (reply_id, answer) = self.body.split_first_chunk().filter(|_| self.id == REPLY)?;
        Some((u32::from_le_bytes(*reply_id), answer))
    }
}

/// The first request of one packet. Both places are counted from the start of the bundle.
#[derive(Clone, Copy, Debug)]
pub(super) struct RequestChain {
    pub(super) packet_start: usize,
    pub(super) first: usize,
}

/// A cursor over a received bundle.
///
/// It is not an iterator, because a message's length can depend on what the one before it did.
#[derive(Debug)]
pub struct Messages<'a> {
    rest: &'a mut [u8],
    length: usize,
    is_udp: bool,
    next_request: usize,
    packet_start: usize,
    later_chains: &'a [RequestChain],
}

impl<'a> Messages<'a> {
    /// The messages of a datagram that belongs to no channel. It must be one plain packet.
    pub fn off_channel(datagram: &'a mut [u8]) -> Result<Self, PacketError> {
        let packet = Packet::parse(datagram)?;
        if packet.has(!(flag::REQUESTS | flag::CHECKSUM)) {
            return Err(PacketError::BadFlags);
        }
        Ok(Self::of_packet(&mut datagram[packet.body], packet.first_request))
    }

    /// The messages of a bare bundle with no requests, as it is laid out for UDP.
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self::of_packet(bytes, None)
    }

    #[inline]
    pub(super) fn of_packet(body: &'a mut [u8], first_request: Option<usize>) -> Self {
        Self {
            length: body.len(),
            rest: body,
            is_udp: true,
            next_request: first_request.unwrap_or(NO_REQUEST),
            packet_start: 0,
            later_chains: &[],
        }
    }

    pub(super) fn of_fragments(bytes: &'a mut [u8], chains: &'a [RequestChain]) -> Self {
        let mut messages = Self { later_chains: chains, ..Self::of_packet(bytes, None) };
        messages.start_next_chain();
        messages
    }

    /// The messages of a TCP frame, whose offsets are counted from its flags.
    pub(super) fn of_frame(frame: &'a mut [u8]) -> Option<Self> {
        let (header, first_request) = match *frame {
            [0, ..] => (1, None),
            [1, a, b, c, d, ..] => (5, Some(u32::from_le_bytes([a, b, c, d]) as usize)),
            _ => return None,
        };
        let length = frame.len();
        Some(Self { length, is_udp: false, ..Self::of_packet(&mut frame[header..], first_request) })
    }

    /// How many bytes are not yet read.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.rest.len()
    }

    /// Reads the next message if it is no request, is whole, and `size_of` its id gives a size.
    #[inline(always)]
    pub(crate) fn next_if_fixed(
        &mut self,
        size_of: impl FnOnce(u8) -> Option<u32>,
    ) -> Option<(u8, &'a [u8])> {
        let id = *self.rest.first().filter(|_| self.next_request == NO_REQUEST)?;
        let size = size_of(id)? as usize;
        (size < self.rest.len()).then(|| {
            let (message, rest) = std::mem::take(&mut self.rest).split_at_mut(1 + size);
            self.rest = rest;
            (id, &message[1..])
        })
    }

    /// Reads the next message, whose length is given by `length_of` its id.
    ///
    /// After an error the rest of the bundle cannot be read.
    #[inline]
    pub fn next(
        &mut self,
        length_of: impl FnOnce(u8) -> Option<Length>,
    ) -> Result<Option<Message<'a>>, BundleError> {
        let offset = self.length - self.rest.len();
        let Some(&id) = self.rest.first() else {
            let has_ended = self.next_request == NO_REQUEST;
            return if has_ended { Ok(None) } else { Err(BundleError::BadRequestOffset) };
        };
        let length = if id == REPLY { Some(Length::Variable(4)) } else { length_of(id) };
        if let Some(Length::Fixed(size)) = length
            && let Some((id, body)) = self.next_if_fixed(|_| Some(size))
        {
            return Ok(Some(Message { id, reply_id: None, body }));
        }
        self.rest.split_off_first_mut();
        let truncated = BundleError::Truncated(id);
        let (size, is_escaped) = match length.ok_or(BundleError::UnknownMessage(id))? {
            Length::Fixed(size) => (size as usize, false),
            Length::Variable(width) => {
                let size = self.number(width.into()).ok_or(truncated)?;
                (size, width < 4 && size == escape(width))
            }
        };
        if is_escaped || offset >= self.next_request {
            return self.uncommon(id, offset, size, is_escaped).map(Some);
        }
        let body = self.rest.split_off_mut(..size).ok_or(truncated)?;
        Ok(Some(Message { id, reply_id: None, body }))
    }

    /// The rest of a request, or of a message too long for its length field.
    #[cold]
    fn uncommon(
        &mut self,
        id: u8,
        offset: usize,
        mut size: usize,
        is_escaped: bool,
    ) -> Result<Message<'a>, BundleError> {
        let truncated = BundleError::Truncated(id);
        if offset > self.next_request {
            return Err(BundleError::BadRequestOffset);
        }
        if is_escaped && !self.is_udp {
            size = self.number(4).ok_or(truncated)?;
        }
        let is_request = offset == self.next_request;
        let reply_id = is_request.then(|| self.request_fields().ok_or(truncated)).transpose()?;
        let body = if is_escaped && self.is_udp {
            self.unescape()
        } else {
            self.rest.split_off_mut(..size).map(|body| &*body)
        };
        Ok(Message { id, reply_id, body: body.ok_or(truncated)? })
    }

    /// Moves a long body's first four bytes back from its end, over the length in their place.
    fn unescape(&mut self) -> Option<&'a [u8]> {
        let size = u32::from_le_bytes(*self.rest.first_chunk()?) as usize;
        let body = self.rest.split_off_mut(..size.checked_add(4)?)?;
        body.copy_within(size.., 0);
        Some(&body[..size])
    }

    fn request_fields(&mut self) -> Option<u32> {
        let reply_id = self.number(4)? as u32;
        if self.is_udp {
            match self.number(2)? {
                0 => self.start_next_chain(),
                next => self.next_request = (self.packet_start + next).saturating_sub(FLAGS_SIZE),
            }
        } else {
            let next = self.number(4)?;
            self.next_request = if next == u32::MAX as usize { NO_REQUEST } else { next };
        }
        Some(reply_id)
    }

    fn start_next_chain(&mut self) {
        let chain = self.later_chains.split_off_first();
        self.next_request = chain.map_or(NO_REQUEST, |chain| chain.first);
        self.packet_start = chain.map_or(0, |chain| chain.packet_start);
    }

    #[inline]
    fn number(&mut self, width: usize) -> Option<usize> {
        let bytes = self.rest.split_off_mut(..width)?;
        Some(match *bytes {
            [byte] => byte.into(),
            [low, high] => u16::from_le_bytes([low, high]).into(),
            _ => bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)),
        })
    }
}
