//! What a browser and a proxy need of the server's WebSockets.

use std::net::TcpStream;
use std::time::Duration;

use bw_runtime::session::{Output, Session};
use bw_runtime::{Status, Transport};
use bw_server::{Backend, Config, Running};
use tungstenite::handshake::client::Response;
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::{ClientRequestBuilder, Error, HandshakeError, Message, WebSocket};

use crate::lab::{Entities, Lab, SECOND};
use crate::sockets::spawn;

type Socket = WebSocket<TcpStream>;

/// The error is the HTTP status of a refusal.
fn open(server: &Running<Lab>, headers: &[(&str, &str)]) -> Result<(Socket, Response), u16> {
    let mut request =
        ClientRequestBuilder::new(format!("ws://{}/", server.address()).parse().unwrap());
    for &(name, value) in headers {
        request = request.with_header(name, value);
    }
    let stream = TcpStream::connect(server.address()).unwrap();
    stream.set_read_timeout(Some(60 * SECOND)).unwrap();
    tungstenite::client(request, stream).map_err(|error| match error {
        HandshakeError::Failure(Error::Http(response)) => response.status().as_u16(),
        other => panic!("{other}"),
    })
}

/// Logs on through a host's own WebSockets, and returns the one to the BaseApp.
fn log_on(server: &Running<Lab>, name: &str, headers: &[(&str, &str)]) -> Option<Socket> {
    let config = bw_runtime::Config::new(server.public_key());
    let mut session =
        Session::new(Entities, bw_runtime::Config { transport: Transport::Hosted, ..config });
    session.log_on("anywhere", name, "").unwrap();
    let mut current = None;
    loop {
        session.begin_frame(Duration::ZERO, Duration::ZERO);
        session.end_frame(&mut ()).ok()?;
        session.transmit(|output| match output {
            Output::Connect { link, .. } => {
                current = Some((link, open(server, headers).unwrap().0))
            }
            Output::Send { bytes, .. } => {
                current.as_mut().unwrap().1.send(Message::binary(bytes.to_vec())).unwrap();
            }
            _ => {}
        });
        if session.status() == Status::Online {
            return current.map(|(_, socket)| socket);
        }
        let (link, socket) = current.as_mut().unwrap();
        session.receive(*link, &mut socket.read().unwrap().into_data().to_vec(), &mut ());
    }
}

fn close_code(socket: &mut Socket) -> Option<CloseCode> {
    loop {
        if let Message::Close(frame) = socket.read().unwrap() {
            return frame.map(|frame| frame.code);
        }
    }
}

#[test]
fn a_page_from_another_site_is_refused_unless_it_is_listed() {
    let allowed_origins = vec!["https://game.example".into()];
    let server = spawn(Config { allowed_origins, ..Config::local() }, Backend::temporary());
    let refusal = |origin| open(&server, &[("Origin", origin)]).err();
    assert_eq!(refusal("https://other.example"), Some(403));
    assert_eq!(refusal("null"), Some(403));
    assert_eq!(refusal("https://game.example"), None);
    assert_eq!(refusal("http://localhost:8080"), None);
}

#[test]
fn an_offered_subprotocol_is_chosen() {
    let server = spawn(Config::local(), Backend::temporary());
    let (_, response) = open(&server, &[("Sec-WebSocket-Protocol", "base64, binary")]).unwrap();
    assert_eq!(response.headers()["Sec-WebSocket-Protocol"], "binary");
    let (_, response) = open(&server, &[]).unwrap();
    assert!(!response.headers().contains_key("Sec-WebSocket-Protocol"));
}

#[test]
fn a_close_is_answered_and_a_log_off_ends_with_one() {
    let server = spawn(Config::local(), Backend::temporary());
    let goodbye = tungstenite::protocol::CloseFrame { code: CloseCode::Away, reason: "".into() };
    for mut socket in [open(&server, &[]).unwrap().0, log_on(&server, "leaver", &[]).unwrap()] {
        socket.close(Some(goodbye.clone())).unwrap();
        assert_eq!(close_code(&mut socket), Some(CloseCode::Away));
    }
    let mut socket = log_on(&server, "stayer", &[]).unwrap();
    server.stop().unwrap();
    assert_eq!(close_code(&mut socket), Some(CloseCode::Normal));
}

#[test]
fn limits_apply_to_the_client_behind_a_trusted_proxy() {
    let mut config = Config::local();
    config.limits.clients_per_address = 1;
    let server = spawn(config.clone(), Backend::temporary());
    let from = |name, address| log_on(&server, name, &[("X-Forwarded-For", address)]);
    let first = from("first", "192.0.2.1");
    assert!(first.is_some());
    assert!(from("second", "127.0.0.1, 192.0.2.1").is_none());
    assert!(from("third", "192.0.2.2").is_some());
    assert_eq!(open(&server, &[("X-Forwarded-For", "nobody")]).err(), Some(400));
    let flood = (0..1000).map(|_| open(&server, &[("X-Forwarded-For", "192.0.2.3")]).err());
    assert_eq!(flood.flatten().next(), Some(429));

    config.trusted_proxies.clear();
    config.limits.trusts_loopback = false;
    let server = spawn(config, Backend::temporary());
    let from = |name, address| log_on(&server, name, &[("X-Forwarded-For", address)]);
    let first = from("first", "192.0.2.1");
    assert!(first.is_some() && from("second", "192.0.2.2").is_none());
}
