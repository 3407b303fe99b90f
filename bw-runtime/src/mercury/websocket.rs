//! WebSocket around the byte stream, within what a stock peer can read.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};

use tungstenite::handshake::server::NoCallback;
use tungstenite::handshake::{HandshakeError, HandshakeRole, MidHandshake};
use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{ClientHandshake, Message, ServerHandshake};

use super::LinkError;

/// A stock peer misreads the 64-bit form of a length.
const MAX_MESSAGE: usize = 0xFFFF;
/// A stock peer hangs on a message of this length.
const FATAL_LENGTH: usize = 125;
const MAX_HANDSHAKE: usize = 4096;
/// The most bytes of pongs that may wait for a peer that pings and does not read.
const MAX_UNSENT_PONGS: usize = 64 << 10;

/// Stands in for the socket, so that the library does no I/O.
#[derive(Debug, Default)]
struct Pipe {
    received: VecDeque<u8>,
    to_send: Vec<u8>,
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.received.is_empty() {
            return Err(ErrorKind::WouldBlock.into());
        }
        self.received.read(buffer)
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.to_send.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Debug)]
pub(super) struct WebSocket {
    stage: Stage,
    config: WebSocketConfig,
}

#[derive(Debug)]
enum Stage {
    Asking(MidHandshake<ClientHandshake<Pipe>>),
    Answering(MidHandshake<ServerHandshake<Pipe, NoCallback>>),
    /// Skipping the handshake in a capture.
    Overhearing(Role, Pipe),
    Open(tungstenite::WebSocket<Pipe>),
    Ended(LinkError),
}

impl WebSocket {
    /// `key` is the handshake's nonce.
    pub(super) fn connect(host: &str, key: [u8; 16], max_bundle: usize) -> Self {
        let config = config(max_bundle);
        let request = tungstenite::http::Request::get(format!("ws://{host}/"))
            .header("Host", host)
            .header("Connection", "Upgrade")
            .header("Upgrade", "websocket")
            .header("Sec-WebSocket-Version", "13")
            .header("Sec-WebSocket-Key", data_encoding::BASE64.encode(&key));
        let started = request.body(()).map_err(tungstenite::Error::from);
        let started =
            started.and_then(|r| ClientHandshake::start(Pipe::default(), r, Some(config)));
        let stage = match started {
            Ok(asking) => advance(asking, Stage::Asking, |(socket, _)| socket),
            Err(error) => Stage::Ended(LinkError::Handshake(error.to_string())),
        };
        Self { stage, config }
    }

    pub(super) fn accept(max_bundle: usize) -> Self {
        let config = config(max_bundle);
        let answering = ServerHandshake::start(Pipe::default(), NoCallback, Some(config));
        Self { stage: Stage::Answering(answering), config }
    }

    pub(super) fn overhear(is_from_client: bool, max_bundle: usize) -> Self {
        let role = if is_from_client { Role::Server } else { Role::Client };
        Self { stage: Stage::Overhearing(role, Pipe::default()), config: config(max_bundle) }
    }

    /// Takes bytes from the socket, and hands over the stream's bytes in them.
    pub(super) fn receive(
        &mut self,
        bytes: &[u8],
        mut deliver: impl FnMut(&[u8]),
    ) -> Result<(), LinkError> {
        if let Some(pipe) = self.pipe() {
            pipe.received.extend(bytes);
        }
        self.stage = match std::mem::replace(&mut self.stage, Stage::Ended(LinkError::Closed)) {
            Stage::Asking(asking) => advance(asking, Stage::Asking, |(socket, _)| socket),
            Stage::Answering(answering) => advance(answering, Stage::Answering, |socket| socket),
            Stage::Overhearing(role, pipe) => self.skip_handshake(role, pipe),
            settled => settled,
        };
        loop {
            match &mut self.stage {
                Stage::Open(socket) => match socket.read() {
                    Ok(Message::Binary(payload)) => deliver(&payload),
                    Ok(Message::Ping(_)) if socket.get_ref().to_send.len() > MAX_UNSENT_PONGS => {
                        self.stage = Stage::Ended(LinkError::TooManyPings);
                    }
                    Ok(Message::Ping(_) | Message::Pong(_)) => {}
                    Err(tungstenite::Error::Io(_)) => return Ok(()),
                    Ok(Message::Text(_)) | Err(tungstenite::Error::Capacity(_)) => {
                        self.stage = Stage::Ended(LinkError::BadFrame);
                    }
                    // A stock close frame is malformed, so it comes as an error.
                    Ok(_) | Err(_) => self.stage = Stage::Ended(LinkError::Closed),
                },
                Stage::Ended(error) => return Err(error.clone()),
                _ => return Ok(()),
            }
        }
    }

    /// Wraps `stream` and empties it, once the handshake is over. Emits what there is to send.
    pub(super) fn transmit(&mut self, stream: &mut Vec<u8>, mut emit: impl FnMut(&[u8])) {
        if let Stage::Open(socket) = &mut self.stage {
            for chunk in stream.chunks(MAX_MESSAGE) {
                let (head, tail) = chunk.split_at(usize::from(chunk.len() == FATAL_LENGTH));
                for message in [head, tail].into_iter().filter(|message| !message.is_empty()) {
                    // The pipe takes everything, and a closed socket is reported on reading.
                    socket.send(Message::binary(message.to_vec())).ok();
                }
            }
            stream.clear();
        }
        if let Some(pipe) = self.pipe().filter(|pipe| !pipe.to_send.is_empty()) {
            emit(&std::mem::take(&mut pipe.to_send));
        }
    }

    pub(super) fn set_max_bundle(&mut self, max_bundle: usize) {
        self.config = config(max_bundle);
        if let Stage::Open(socket) = &mut self.stage {
            socket.set_config(|config| *config = self.config);
        }
    }

    pub(super) fn is_open(&self) -> bool {
        matches!(self.stage, Stage::Open(_))
    }

    fn pipe(&mut self) -> Option<&mut Pipe> {
        match &mut self.stage {
            Stage::Asking(asking) => Some(asking.get_mut().get_mut()),
            Stage::Answering(answering) => Some(answering.get_mut().get_mut()),
            Stage::Overhearing(_, pipe) => Some(pipe),
            Stage::Open(socket) => Some(socket.get_mut()),
            Stage::Ended(_) => None,
        }
    }

    fn skip_handshake(&self, role: Role, mut pipe: Pipe) -> Stage {
        match bstr::ByteSlice::find(&*pipe.received.make_contiguous(), "\r\n\r\n") {
            Some(end) => {
                pipe.received.drain(..end + 4);
                Stage::Open(tungstenite::WebSocket::from_raw_socket(pipe, role, Some(self.config)))
            }
            None if pipe.received.len() > MAX_HANDSHAKE => Stage::Ended(LinkError::BadFrame),
            None => Stage::Overhearing(role, pipe),
        }
    }
}

fn config(max_bundle: usize) -> WebSocketConfig {
    let limit = Some(max_bundle.saturating_add(64).max(MAX_MESSAGE));
    WebSocketConfig::default().read_buffer_size(4096).max_message_size(limit).max_frame_size(limit)
}

fn advance<R: HandshakeRole>(
    handshake: MidHandshake<R>,
    unfinished: fn(MidHandshake<R>) -> Stage,
    socket: fn(R::FinalResult) -> tungstenite::WebSocket<Pipe>,
) -> Stage {
    match handshake.handshake() {
        Ok(done) => Stage::Open(socket(done)),
        Err(HandshakeError::Interrupted(handshake)) => unfinished(handshake),
        Err(HandshakeError::Failure(error)) => {
            Stage::Ended(LinkError::Handshake(error.to_string()))
        }
    }
}
