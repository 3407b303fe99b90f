//! WebSocket around the byte stream, within what a stock peer can read.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::{Arc, OnceLock};

use tungstenite::handshake::server::{Callback, ErrorResponse, Request, Response};
use tungstenite::handshake::{HandshakeError, HandshakeRole, MidHandshake};
use tungstenite::http::HeaderValue;
use tungstenite::http::header::SEC_WEBSOCKET_PROTOCOL;
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::protocol::{self, CloseFrame, WebSocketConfig};
use tungstenite::{ClientHandshake, Message, ServerHandshake};

use super::{Handshake, MAX_MESSAGE, Role, StreamFilter, split_into_messages};
use crate::mercury::LinkError;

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
    state: HandshakeState,
    config: WebSocketConfig,
    handshake: Arc<OnceLock<Handshake>>,
    is_closing: bool,
    /// What ended the stream. The socket is kept, since it may have a close frame to send.
    end: Option<LinkError>,
}

/// Notes a client's handshake, and agrees on a subprotocol.
#[derive(Debug)]
struct Greeter(Arc<OnceLock<Handshake>>);

impl Callback for Greeter {
    fn on_request(self, request: &Request, mut reply: Response) -> Result<Response, ErrorResponse> {
        let header = |name: &str| {
            let values = request.headers().get_all(name).iter();
            let values = values.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned());
            values.reduce(|all, next| format!("{all},{next}"))
        };
        // A browser that has offered subprotocols fails unless one of them is chosen.
        if let Some(offered) = header(SEC_WEBSOCKET_PROTOCOL.as_str()) {
            let mut offered = offered.split(',').map(str::trim);
            let chosen = offered.clone().find(|&name| name == "binary").or(offered.next());
            if let Some(chosen) = chosen.and_then(|name| HeaderValue::from_str(name).ok()) {
                reply.headers_mut().insert(SEC_WEBSOCKET_PROTOCOL, chosen);
            }
        }
        let origin = header("origin");
        self.0.get_or_init(|| Handshake { origin, forwarded_for: header("x-forwarded-for") });
        Ok(reply)
    }
}

#[derive(Debug)]
enum HandshakeState {
    Connecting(MidHandshake<ClientHandshake<Pipe>>),
    Accepting(MidHandshake<ServerHandshake<Pipe, Greeter>>),
    /// Skipping the handshake in a capture.
    Skipping(protocol::Role, Pipe),
    Open(tungstenite::WebSocket<Pipe>),
    Failed(LinkError),
}

impl StreamFilter for WebSocket {
    fn receive(&mut self, bytes: &[u8], deliver: &mut dyn FnMut(&[u8])) -> Result<(), LinkError> {
        if let Some(end) = &self.end {
            return Err(end.clone());
        }
        if let Some(pipe) = self.pipe() {
            pipe.received.extend(bytes);
        }
        self.state =
            match std::mem::replace(&mut self.state, HandshakeState::Failed(LinkError::Closed)) {
                HandshakeState::Connecting(handshake) => {
                    advance(handshake, HandshakeState::Connecting, |(socket, _)| socket)
                }
                HandshakeState::Accepting(handshake) => {
                    advance(handshake, HandshakeState::Accepting, |socket| socket)
                }
                HandshakeState::Skipping(role, pipe) => self.skip_handshake(role, pipe),
                settled => settled,
            };
        let socket = match &mut self.state {
            HandshakeState::Open(socket) => socket,
            HandshakeState::Failed(error) => return Err(error.clone()),
            _ => return Ok(()),
        };
        let end = loop {
            match socket.read() {
                Ok(Message::Binary(payload)) => deliver(&payload),
                Ok(Message::Ping(_)) if socket.get_ref().to_send.len() > MAX_UNSENT_PONGS => {
                    break LinkError::TooManyPings;
                }
                Ok(Message::Ping(_) | Message::Pong(_)) => {}
                Err(tungstenite::Error::Io(_)) => return Ok(()),
                Ok(Message::Text(_)) | Err(tungstenite::Error::Capacity(_)) => {
                    break LinkError::BadFrame;
                }
                // A stock close frame is malformed, so it comes as an error.
                Ok(_) | Err(_) => break LinkError::Closed,
            }
        };
        Err(self.end.insert(end).clone())
    }

    fn transmit(&mut self, frames: &mut Vec<u8>, emit: &mut dyn FnMut(&[u8])) {
        if let HandshakeState::Open(socket) = &mut self.state {
            for message in split_into_messages(frames) {
                // The pipe takes everything, and a closed socket is reported on reading.
                socket.send(Message::binary(message.to_vec())).ok();
            }
            frames.clear();
            if self.is_closing {
                socket.close(Some(CloseFrame { code: CloseCode::Normal, reason: "".into() })).ok();
            }
        }
        if let Some(pipe) = self.pipe().filter(|pipe| !pipe.to_send.is_empty()) {
            emit(&std::mem::take(&mut pipe.to_send));
        }
    }

    fn is_open(&self) -> bool {
        matches!(self.state, HandshakeState::Open(_)) && self.end.is_none()
    }

    fn handshake(&self) -> Option<&Handshake> {
        self.handshake.get()
    }

    fn close(&mut self) {
        self.is_closing = true;
    }

    fn set_max_bundle(&mut self, max_bundle: usize) {
        self.config = config(max_bundle);
        if let HandshakeState::Open(socket) = &mut self.state {
            socket.set_config(|config| *config = self.config);
        }
    }
}

impl WebSocket {
    pub(super) fn new(role: Role<'_>, max_bundle: usize) -> Self {
        let config = config(max_bundle);
        let pipe = Pipe::default();
        let handshake = Arc::new(OnceLock::new());
        let state = match role {
            Role::Client { host, nonce } => connect(host, nonce, config),
            Role::Server => {
                let greeter = Greeter(handshake.clone());
                HandshakeState::Accepting(ServerHandshake::start(pipe, greeter, Some(config)))
            }
            Role::Passive { is_from_client: true } => {
                HandshakeState::Skipping(protocol::Role::Server, pipe)
            }
            Role::Passive { is_from_client: false } => {
                HandshakeState::Skipping(protocol::Role::Client, pipe)
            }
        };
        Self { state, config, handshake, is_closing: false, end: None }
    }

    fn pipe(&mut self) -> Option<&mut Pipe> {
        match &mut self.state {
            HandshakeState::Connecting(handshake) => Some(handshake.get_mut().get_mut()),
            HandshakeState::Accepting(handshake) => Some(handshake.get_mut().get_mut()),
            HandshakeState::Skipping(_, pipe) => Some(pipe),
            HandshakeState::Open(socket) => Some(socket.get_mut()),
            HandshakeState::Failed(_) => None,
        }
    }

    fn skip_handshake(&self, role: protocol::Role, mut pipe: Pipe) -> HandshakeState {
        match bstr::ByteSlice::find(&*pipe.received.make_contiguous(), "\r\n\r\n") {
            Some(end) => {
                pipe.received.drain(..end + 4);
                HandshakeState::Open(tungstenite::WebSocket::from_raw_socket(
                    pipe,
                    role,
                    Some(self.config),
                ))
            }
            None if pipe.received.len() > MAX_HANDSHAKE => {
                HandshakeState::Failed(LinkError::BadFrame)
            }
            None => HandshakeState::Skipping(role, pipe),
        }
    }
}

fn connect(host: &str, nonce: [u8; 16], config: WebSocketConfig) -> HandshakeState {
    let request = tungstenite::http::Request::get(format!("ws://{host}/"))
        .header("Host", host)
        .header("Connection", "Upgrade")
        .header("Upgrade", "websocket")
        .header("Sec-WebSocket-Version", "13")
        .header("Sec-WebSocket-Key", data_encoding::BASE64.encode(&nonce))
        .body(())
        .map_err(tungstenite::Error::from);
    match request.and_then(|request| ClientHandshake::start(Pipe::default(), request, Some(config)))
    {
        Ok(handshake) => advance(handshake, HandshakeState::Connecting, |(socket, _)| socket),
        Err(error) => HandshakeState::Failed(LinkError::Handshake(error.to_string())),
    }
}

fn config(max_bundle: usize) -> WebSocketConfig {
    let limit = Some(max_bundle.saturating_add(64).max(MAX_MESSAGE));
    WebSocketConfig::default().read_buffer_size(4096).max_message_size(limit).max_frame_size(limit)
}

fn advance<R: HandshakeRole>(
    handshake: MidHandshake<R>,
    unfinished: fn(MidHandshake<R>) -> HandshakeState,
    socket: fn(R::FinalResult) -> tungstenite::WebSocket<Pipe>,
) -> HandshakeState {
    match handshake.handshake() {
        Ok(done) => HandshakeState::Open(socket(done)),
        Err(HandshakeError::Interrupted(handshake)) => unfinished(handshake),
        Err(HandshakeError::Failure(error)) => {
            HandshakeState::Failed(LinkError::Handshake(error.to_string()))
        }
    }
}
