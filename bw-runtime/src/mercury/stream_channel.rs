use std::time::Duration;

use super::frames::{FrameReader, FrameWriter, GREETING};
#[cfg(feature = "websocket")]
use super::websocket::WebSocket;
use super::{Blowfish, Bundle, LinkError, LinkStats, Messages, Transport};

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
    #[cfg(feature = "websocket")]
    websocket: Option<Box<WebSocket>>,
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
    #[cfg_attr(not(feature = "websocket"), expect(unused_variables))]
    pub fn connect(transport: Transport, host: &str, nonce: [u8; 16], max_bundle: usize) -> Self {
        let mut channel = Self::new(false, max_bundle);
        channel.writer.greeting();
        #[cfg(feature = "websocket")]
        if transport == Transport::WebSocket {
            channel.websocket = Some(Box::new(WebSocket::connect(host, nonce, max_bundle)));
        }
        channel
    }

    /// A server's end.
    #[cfg_attr(not(feature = "websocket"), expect(unused_variables))]
    pub fn accept(transport: Transport, max_bundle: usize) -> Self {
        Self {
            #[cfg(feature = "websocket")]
            websocket: (transport == Transport::WebSocket)
                .then(|| Box::new(WebSocket::accept(max_bundle))),
            ..Self::new(true, max_bundle)
        }
    }

    /// A reader of one direction of a capture.
    #[cfg_attr(not(feature = "websocket"), expect(unused_variables))]
    pub fn passive(transport: Transport, is_from_client: bool, max_bundle: usize) -> Self {
        Self {
            #[cfg(feature = "websocket")]
            websocket: (transport == Transport::WebSocket)
                .then(|| Box::new(WebSocket::overhear(is_from_client, max_bundle))),
            ..Self::new(is_from_client, max_bundle)
        }
    }

    fn new(awaits_greeting: bool, max_bundle: usize) -> Self {
        Self {
            reader: FrameReader::default(),
            writer: FrameWriter::default(),
            #[cfg(feature = "websocket")]
            websocket: None,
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

    /// Changes the longest frame, as a server does once a stranger has logged in.
    pub fn set_max_bundle(&mut self, max_bundle: usize) {
        self.max_bundle = max_bundle;
        #[cfg(feature = "websocket")]
        self.websocket.iter_mut().for_each(|websocket| websocket.set_max_bundle(max_bundle));
    }

    /// Takes bytes from the socket. Call [`Self::next_bundle`] until it has none.
    pub fn push(&mut self, now: Duration, bytes: &[u8]) {
        self.stats.bytes_received += bytes.len() as u64;
        self.last_heard = Some(now);
        #[cfg(feature = "websocket")]
        if let Some(websocket) = &mut self.websocket {
            self.end = websocket.receive(bytes, |stream| self.reader.push(stream)).err();
            return;
        }
        self.reader.push(bytes);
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
        #[cfg(feature = "websocket")]
        if let Some(websocket) = &mut self.websocket {
            return websocket.transmit(&mut self.writer.bytes, emit);
        }
        if !self.writer.bytes.is_empty() {
            emit(&self.writer.bytes);
            self.writer.bytes.clear();
        }
    }

    /// Whether a sent bundle is ready for [`Self::transmit`].
    pub fn has_output(&self) -> bool {
        #[cfg(feature = "websocket")]
        if self.websocket.as_ref().is_some_and(|websocket| !websocket.is_open()) {
            return false;
        }
        !self.writer.bytes.is_empty()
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
