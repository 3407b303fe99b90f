use std::time::Duration;

use super::frames::{FrameReader, FrameWriter, GREETING};
use super::transport::{Role, StreamFilter};
use super::{Blowfish, Bundle, Handshake, LinkError, LinkStats, Messages, Transport};

/// One end of a TCP or WebSocket connection.
///
/// ```
/// use std::time::Duration;
/// use bw_runtime::mercury::{Bundle, Length, StreamChannel, Transport};
///
/// let mut client = StreamChannel::connect(Transport::Tcp, "LoginApp", [0; 16], 1024);
/// let mut server = StreamChannel::accept(Transport::Tcp, 1024);
/// let mut bundle = Bundle::new(Transport::Tcp);
/// bundle.request(1, Length::Fixed(0), 77, &());
/// client.send(&bundle);
/// client.transmit(|bytes| server.push(Duration::ZERO, bytes));
///
/// let mut messages = server.next_bundle()?.expect("a whole frame");
/// assert_eq!(messages.next(|_| Some(Length::Fixed(0)))?.unwrap().reply_id, Some(77));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct StreamChannel {
    reader: FrameReader,
    writer: FrameWriter,
    filter: Option<Box<dyn StreamFilter>>,
    /// What ended the stream. It is reported after the frames that came before it.
    end: Option<LinkError>,
    cipher: Option<Blowfish>,
    awaits_greeting: bool,
    max_bundle: usize,
    last_heard: Option<Duration>,
    stats: LinkStats,
}

impl StreamChannel {
    /// A client's end. `host` and the random `nonce` go in a WebSocket handshake.
    pub fn connect(transport: Transport, host: &str, nonce: [u8; 16], max_bundle: usize) -> Self {
        let mut channel = Self::new(transport, Role::Client { host, nonce }, max_bundle);
        channel.writer.greeting();
        channel
    }

    /// A server's end.
    pub fn accept(transport: Transport, max_bundle: usize) -> Self {
        Self::new(transport, Role::Server, max_bundle)
    }

    /// A reader of one direction of a capture.
    pub fn passive(transport: Transport, is_from_client: bool, max_bundle: usize) -> Self {
        Self::new(transport, Role::Passive { is_from_client }, max_bundle)
    }

    fn new(transport: Transport, role: Role<'_>, max_bundle: usize) -> Self {
        let awaits_greeting = matches!(role, Role::Server | Role::Passive { is_from_client: true });
        Self {
            reader: FrameReader::default(),
            writer: FrameWriter::default(),
            filter: transport.filter(role, max_bundle),
            end: None,
            cipher: None,
            awaits_greeting,
            max_bundle,
            last_heard: None,
            stats: LinkStats::default(),
        }
    }

    /// Encrypts every frame that is sent or read from here on.
    pub fn encrypt(&mut self, cipher: Option<Blowfish>) {
        self.cipher = cipher;
    }

    /// Changes the longest frame, as a server does once a client has logged in.
    pub fn set_max_bundle(&mut self, max_bundle: usize) {
        self.max_bundle = max_bundle;
        if let Some(filter) = &mut self.filter {
            filter.set_max_bundle(max_bundle);
        }
    }

    /// Takes bytes from the socket. Call [`Self::next_bundle`] until it has none.
    pub fn push(&mut self, now: Duration, bytes: &[u8]) {
        self.stats.bytes_received += bytes.len() as u64;
        self.last_heard = Some(now);
        match &mut self.filter {
            Some(filter) => {
                self.end = filter.receive(bytes, &mut |frames| self.reader.push(frames)).err()
            }
            None => self.reader.push(bytes),
        }
    }

    /// The next bundle that has arrived whole.
    pub fn next_bundle(&mut self) -> Result<Option<Messages<'_>>, LinkError> {
        if self.awaits_greeting {
            match self.reader.next(None, GREETING.len()) {
                Ok(None) => return self.end.clone().map_or(Ok(None), Err),
                Ok(Some(frame)) if self.reader.frame(frame.clone()) == GREETING => {}
                _ => return Err(LinkError::BadFrame),
            }
            self.awaits_greeting = false;
        }
        let Some(frame) = self.reader.next(self.cipher.as_ref(), self.max_bundle)? else {
            return self.end.clone().map_or(Ok(None), Err);
        };
        self.stats.packets_received += 1;
        Messages::of_frame(self.reader.frame(frame)).map(Some).ok_or(LinkError::BadFrame)
    }

    /// Queues a bundle for the next [`Self::transmit`].
    pub fn send(&mut self, bundle: &Bundle) {
        self.stats.packets_sent += 1;
        self.writer.bundle(bundle, self.cipher.as_ref());
    }

    /// Emits the bytes to write to the socket.
    pub fn transmit(&mut self, mut emit: impl FnMut(&[u8])) {
        let mut emit = |bytes: &[u8]| {
            self.stats.bytes_sent += bytes.len() as u64;
            emit(bytes);
        };
        if let Some(filter) = &mut self.filter {
            filter.transmit(&mut self.writer.bytes, &mut emit);
        } else if !self.writer.bytes.is_empty() {
            emit(&self.writer.bytes);
            self.writer.bytes.clear();
        }
    }

    /// What a WebSocket client said in its handshake, once a server's end has read all of that.
    ///
    /// To refuse the client, close the connection without a [`Self::transmit`].
    pub fn handshake(&self) -> Option<&Handshake> {
        self.filter.as_ref()?.handshake()
    }

    /// Whether any handshake is over, and the peer has not ended the stream.
    pub fn is_open(&self) -> bool {
        self.filter.as_ref().is_none_or(|filter| filter.is_open())
    }

    /// Makes the next [`Self::transmit`] the last. It ends with a WebSocket's close frame, without
    /// which a browser reports a failure.
    pub fn close(&mut self) {
        if let Some(filter) = &mut self.filter {
            filter.close();
        }
    }

    /// Whether a sent bundle is ready for [`Self::transmit`].
    pub fn has_output(&self) -> bool {
        !self.writer.bytes.is_empty() && self.is_open()
    }

    /// When bytes last arrived.
    pub fn last_heard(&self) -> Option<Duration> {
        self.last_heard
    }

    /// The counts so far.
    pub fn stats(&self) -> LinkStats {
        self.stats
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mercury::Length;
    use crate::stream::Rest;

    fn bundle(transport: Transport, length: usize) -> Bundle {
        let mut bundle = Bundle::new(transport);
        bundle.message(1, Length::Fixed(length as u32 - 1), &Rest(&vec![7; length - 1]));
        bundle
    }

    #[test]
    fn a_frame_of_65534_bytes_has_the_long_header() {
        let mut channel = StreamChannel::accept(Transport::Tcp, 0);
        for (length, header) in [(65_533, &b"\xFD\xFF"[..]), (65_534, b"\xFF\xFF\xFE\xFF\0\0")] {
            let mut sent = Vec::new();
            channel.send(&bundle(Transport::Tcp, length - 1));
            channel.transmit(|bytes| sent = bytes[..bytes.len() - length].to_vec());
            assert_eq!(sent, header);
        }
    }

    #[cfg(feature = "websocket")]
    #[test]
    fn no_websocket_message_has_a_length_that_the_original_misreads() {
        let mut client = StreamChannel::connect(Transport::WebSocket, "host", [0; 16], 0);
        let mut server = StreamChannel::accept(Transport::WebSocket, 0);
        client.transmit(|bytes| server.push(Duration::ZERO, bytes));
        server.transmit(|_| {});
        // A frame's own header takes 3 bytes, or 7.
        for (length, expected) in
            [(121, vec![124]), (122, vec![1, 124]), (65_553, vec![65_535, 25])]
        {
            let mut sent = Vec::new();
            let mut lengths = Vec::new();
            server.send(&bundle(Transport::WebSocket, length));
            server.transmit(|bytes| sent.extend_from_slice(bytes));
            while !sent.is_empty() {
                let (header, length) = match sent[..] {
                    [0x82, 126, high, low, ..] => (4, u16::from_be_bytes([high, low]).into()),
                    [0x82, length @ ..126, ..] => (2, usize::from(length)),
                    _ => panic!("{:?} is no short binary message", &sent[..2]),
                };
                sent.drain(..header + length);
                lengths.push(length);
            }
            assert_eq!(lengths, expected);
        }
    }
}
