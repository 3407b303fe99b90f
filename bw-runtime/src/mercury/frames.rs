//! Bundles as frames of a byte stream, with the cipher's chain running on across them.

use std::ops::Range;

use super::blowfish::BLOCK;
use super::{Blowfish, Bundle, LinkError};

/// A client's first frame.
pub(super) const GREETING: &[u8] = b"TCP\r\n\r\n";

const SHORT_HEADER: usize = 2;
const LONG_HEADER: usize = 6;

#[derive(Debug, Default)]
pub(super) struct FrameReader {
    bytes: Vec<u8>,
    /// Where the next frame starts.
    start: usize,
    /// How far the bytes are decrypted, once there is a cipher.
    clear: usize,
    chain: u64,
}

impl FrameReader {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.bytes.drain(..self.start);
        self.clear = self.clear.saturating_sub(self.start);
        self.start = 0;
        if self.bytes.is_empty() {
            self.bytes.shrink_to(16 * 1024);
        }
        self.bytes.extend_from_slice(bytes);
    }

    /// Where the next whole frame lies, without its length.
    pub(super) fn next(
        &mut self,
        cipher: Option<&Blowfish>,
        limit: usize,
    ) -> Result<Option<Range<usize>>, LinkError> {
        let mut readable = self.bytes.len();
        if let Some(cipher) = cipher {
            self.clear = self.clear.max(self.start);
            readable -= (readable - self.clear) % BLOCK;
            cipher.decrypt(&mut self.bytes[self.clear..readable], &mut self.chain);
            self.clear = readable;
        }
        let (header, length) = match self.bytes[self.start..readable] {
            [0xFF, 0xFF, a, b, c, d, ..] => {
                (LONG_HEADER, u32::from_le_bytes([a, b, c, d]) as usize)
            }
            [0xFF, 0xFF, ..] | [_] | [] => return Ok(None),
            [low, high, ..] => (SHORT_HEADER, u16::from_le_bytes([low, high]).into()),
        };
        if length > limit {
            return Err(LinkError::BundleTooLong(limit));
        }
        let padded = (header + length).next_multiple_of(if cipher.is_some() { BLOCK } else { 1 });
        if self.start + padded > readable {
            return Ok(None);
        }
        let frame = self.start + header;
        self.start += padded;
        Ok(Some(frame..frame + length))
    }

    pub(super) fn frame(&mut self, range: Range<usize>) -> &mut [u8] {
        &mut self.bytes[range]
    }
}

#[derive(Debug, Default)]
pub(super) struct FrameWriter {
    pub(super) bytes: Vec<u8>,
    chain: u64,
}

impl FrameWriter {
    pub(super) fn greeting(&mut self) {
        self.frame(&[], GREETING, None);
    }

    pub(super) fn bundle(&mut self, bundle: &Bundle, cipher: Option<&Blowfish>) {
        match bundle.request_offset() {
            None => self.frame(&[0], bundle.as_bytes(), cipher),
            Some(offset) => {
                let [a, b, c, d] = (offset as u32 + 5).to_le_bytes();
                self.frame(&[1, a, b, c, d], bundle.as_bytes(), cipher);
            }
        }
    }

    fn frame(&mut self, flags: &[u8], messages: &[u8], cipher: Option<&Blowfish>) {
        let start = self.bytes.len();
        let length = flags.len() + messages.len();
        // A stock peer cannot decrypt a frame of 65534 bytes behind the short header.
        if length < 0xFFFE {
            self.bytes.extend_from_slice(&(length as u16).to_le_bytes());
        } else {
            self.bytes.extend([0xFF, 0xFF].iter().chain(&(length as u32).to_le_bytes()));
        }
        self.bytes.extend_from_slice(flags);
        self.bytes.extend_from_slice(messages);
        if let Some(cipher) = cipher {
            self.bytes.resize(start + (self.bytes.len() - start).next_multiple_of(BLOCK), 0);
            cipher.encrypt(&mut self.bytes[start..], &mut self.chain);
        }
    }
}
