//! What a stream's socket has not yet taken.

use std::io::{self, ErrorKind, Write};

/// How much memory an empty buffer keeps.
const SPARE_CAPACITY: usize = 4096;

/// The bytes that wait for a non-blocking socket, in order.
#[derive(Debug, Default)]
pub struct SendBuffer {
    bytes: Vec<u8>,
    awaits_room: bool,
}

impl SendBuffer {
    /// How many bytes wait.
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Whether the socket has taken everything.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Writes what was waiting and then `bytes`, and keeps what the socket does not take.
    pub fn send(&mut self, socket: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
        self.bytes.extend_from_slice(bytes);
        self.flush(socket)
    }

    /// Writes as much as the socket takes. One that is still connecting takes nothing.
    pub fn flush(&mut self, socket: &mut impl Write) -> io::Result<()> {
        while !self.bytes.is_empty() {
            let written = match socket.write(&self.bytes) {
                Ok(0) => return Ok(()),
                Ok(written) => written,
                Err(error) if is_blocked(&error) => return Ok(()),
                Err(error) => return Err(error),
            };
            self.bytes.drain(..written);
        }
        self.bytes.shrink_to(SPARE_CAPACITY);
        Ok(())
    }

    /// Whether the socket should now be polled for writing, if that has changed since the last call.
    ///
    /// On Windows, a poll never sleeps while it watches a socket that has room.
    pub fn take_interest_change(&mut self) -> Option<bool> {
        if self.awaits_room != self.is_empty() {
            return None;
        }
        self.awaits_room = !self.is_empty();
        Some(self.awaits_room)
    }
}

/// Whether an error only means that a non-blocking socket is not ready.
#[inline]
pub(crate) fn is_blocked(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::NotConnected)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_socket_does_not_take_goes_first_the_next_time() {
        let mut buffer = SendBuffer::default();
        let mut taken = [0; 8];
        let (first, second) = taken.split_at_mut(3);
        buffer.send(&mut &mut *first, b"hello").unwrap();
        assert_eq!(buffer.len(), 2);
        buffer.send(&mut &mut *second, b"you").unwrap();
        assert!(buffer.is_empty());
        assert_eq!(&taken, b"helloyou");
    }

    #[test]
    fn a_socket_is_polled_for_writing_only_while_bytes_wait() {
        let mut buffer = SendBuffer::default();
        buffer.send(&mut Vec::new(), b"taken").unwrap();
        assert_eq!(buffer.take_interest_change(), None);
        buffer.send(&mut &mut [0; 2][..], b"hello").unwrap();
        assert_eq!(buffer.take_interest_change(), Some(true));
        assert_eq!(buffer.take_interest_change(), None);
        buffer.flush(&mut Vec::new()).unwrap();
        assert_eq!(buffer.take_interest_change(), Some(false));
    }
}
