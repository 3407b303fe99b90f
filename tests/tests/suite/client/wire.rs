//! Where our bytes differ from the original's on purpose.

use std::net::UdpSocket;
use std::time::Duration;

use bw_runtime::login::{LoginMessage, LoginReply, LoginStatus};
use bw_runtime::mercury::{Bundle, Length, Message, Messages, StreamChannel, UdpChannel};
use bw_runtime::protocol::{ClientMessage, Resolver};
use bw_runtime::schema::Schema;
use bw_runtime::session::Session;
use bw_runtime::stream::{Decode, Rest};
use bw_runtime::{Config, Connection, EntityId, Error, LogOnError, Pose, SpaceId, Transport};
use bw_tests::KEY;
use bw_tests::arena::Entities;

use super::scripted::{TICK, plain_config};

fn bundle(transport: Transport, length: usize) -> Bundle {
    let mut bundle = Bundle::new(transport);
    bundle.message(1, Length::Fixed(length as u32 - 1), &Rest(&vec![7; length - 1]));
    bundle
}

#[test]
fn a_lost_packet_is_sent_again_and_rides_on_none() {
    let mut channel = UdpChannel::new(None, 1000);
    let mut sent = Vec::new();
    for now in [Duration::ZERO, TICK * 10] {
        channel.send(&bundle(Transport::Udp, 2));
        channel.transmit(now, |bytes| sent.push(hex::encode(bytes)));
    }
    let first = "580401070000000000000000";
    let second = "580401070100000000000000";
    assert_eq!(sent, [first, first, second]);
}

#[test]
fn alighting_is_explicit_even_before_the_server_has_confirmed_the_boarding() {
    let mut resolver = Resolver::new(&Entities.info().constants);
    resolver.resolve(Message { id: 5, reply_id: None, body: &[1, 0, 0, 0, 1, 0] }).unwrap();
    let names = [0, 0, 9, 9, 0, 0].map(|vehicle| {
        let frame = (SpaceId(1), EntityId(vehicle));
        let pose = Pose::default();
        let message = resolver.encode_move(EntityId(1), frame, pose, false, pose.position);
        ClientMessage::name(message.id()).replace("avatarUpdate", "")
    });
    assert_eq!(names.join(" "), "Explicit Implicit Explicit Explicit Explicit Implicit");
}

#[test]
fn text_is_not_cut_at_a_nul() {
    assert_eq!(String::from_bytes(b"\x03a\0b").unwrap(), "a\0b");
}

#[test]
fn a_frame_of_65534_bytes_has_the_long_header() {
    let mut channel = StreamChannel::accept(Transport::Tcp, 0);
    for (length, header) in [(65_533, "fdff"), (65_534, "fffffeff0000")] {
        let mut sent = String::new();
        channel.send(&bundle(Transport::Tcp, length - 1));
        channel.transmit(|bytes| sent = hex::encode(&bytes[..bytes.len() - length]));
        assert_eq!(sent, header);
    }
}

#[test]
fn no_websocket_message_has_a_length_that_the_original_misreads() {
    let mut client = StreamChannel::connect(Transport::WebSocket, "host", [0; 16], 0);
    let mut server = StreamChannel::accept(Transport::WebSocket, 0);
    client.transmit(|bytes| server.push(Duration::ZERO, bytes));
    server.transmit(|_| {});
    // A frame's own header takes 3 bytes, or 7.
    for (length, expected) in [(121, vec![124]), (122, vec![1, 124]), (65_553, vec![65_535, 25])] {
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

#[test]
fn a_reply_from_another_address_is_not_heard() {
    let [login_app, stranger] = [(); 2].map(|()| UdpSocket::bind("127.0.0.1:0").unwrap());
    let mut connection = Connection::new(Entities, plain_config()).unwrap();
    connection.log_on(&login_app.local_addr().unwrap().to_string(), "alice", "").unwrap();
    connection.update(TICK, &mut ()).unwrap();

    let mut request = [0; 1472];
    let (length, client) = login_app.recv_from(&mut request).unwrap();
    let mut messages = Messages::off_channel(&mut request[..length]).unwrap();
    let reply_id = messages.next(LoginMessage::length).unwrap().unwrap().reply_id.unwrap();
    for (socket, status) in [(stranger, LoginStatus(84)), (login_app, LoginStatus(67))] {
        let mut reply = Bundle::new(Transport::Udp);
        let refusal = LoginReply::Refused { status, message: "".into() };
        reply.reply(reply_id, &Rest(&refusal.encode(None).unwrap()));
        socket.send_to(&reply.to_datagram().unwrap(), client).unwrap();
    }
    let error = loop {
        let dt = connection.wait(TICK).unwrap();
        if let Err(Error::LogOn(error)) = connection.update(dt, &mut ()) {
            break error;
        }
    };
    assert_eq!(error.status(), Some(LoginStatus(67)));
}

#[test]
fn a_login_that_would_not_fit_in_a_datagram_is_refused() {
    let mut session = Session::new(Entities, Config::new(KEY.public_key()));
    assert_eq!(session.log_on("127.0.0.1", [1; 400], [1; 411]), Err(LogOnError::TooLong));
    assert_eq!(session.log_on("127.0.0.1", [1; 400], [1; 410]), Ok(()));
}
