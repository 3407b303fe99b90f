//! Logins on the wire, where we differ from the original on purpose.

use std::net::UdpSocket;

use bw_runtime::login::{LoginMessage, LoginReply, LoginStatus};
use bw_runtime::mercury::{Bundle, Messages};
use bw_runtime::session::Session;
use bw_runtime::stream::Rest;
use bw_runtime::{Config, Connection, Error, LogOnError, Transport};
use bw_tests::KEY;
use bw_tests::arena::Entities;

use super::scripted::{TICK, plain_config};

#[test]
fn a_reply_from_another_address_is_not_heard() {
    let login_app = UdpSocket::bind("127.0.0.1:0").unwrap();
    let stranger = UdpSocket::bind("127.0.0.1:0").unwrap();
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
