//! What a stream's socket has not yet taken.

use std::io::{self, ErrorKind, Write};

/// How much memory an empty buffer keeps.
const SPARE_CAPACITY: usize = 4096;

/// The bytes that wait for a non-blocking socket, in order.
#[derive(Debug, Default)]
pub struct SendBuffer(Vec<u8>);

impl SendBuffer {
    /// How many bytes wait.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether the socket has taken everything.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Writes what was waiting and then `bytes`, and keeps what the socket does not take.
    pub fn send(&mut self, socket: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
        self.0.extend_from_slice(bytes);
        self.flush(socket)
    }

    /// Writes as much as the socket takes. One that is still connecting takes nothing.
    pub fn flush(&mut self, socket: &mut impl Write) -> io::Result<()> {
        while !self.0.is_empty() {
            let written = match socket.write(&self.0) {
                Ok(0) => return Ok(()),
                Ok(written) => written,
                Err(error) if is_blocked(&error) => return Ok(()),
                Err(error) => return Err(error),
            };
            self.0.drain(..written);
        }
        self.0.shrink_to(SPARE_CAPACITY);
        Ok(())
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
}
