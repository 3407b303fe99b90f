//! Decrypted datagrams: into a channel with packets in flight, and as those outside any channel.

#![no_main]

use std::time::Duration;

use bw_runtime::Transport;
use bw_runtime::discovery::{Answer, ProbeReply, Query};
use bw_runtime::login::{LoginMessage, LoginParams, LoginReply, cuckoo};
use bw_runtime::mercury::{Bundle, Length, MAX_DATAGRAM, Messages, UdpChannel};
use bw_runtime::protocol::ClientMessage;
use bw_runtime::stream::Decode;
use bw_runtime::support::Packet;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut channel = UdpChannel::new(None, bw_fuzz::LIMITS.max_bundle);
    let mut bundle = Bundle::new(Transport::Udp);
    bundle.message(1, Length::Fixed(4), &0u32);
    for _ in 0..40 {
        channel.send(&bundle);
    }
    let check = |datagram: &[u8]| {
        assert!(datagram.len() <= MAX_DATAGRAM && Packet::parse(datagram).is_ok());
    };

    for (mut datagram, tick) in bw_fuzz::pieces(input).zip(0..) {
        read_off_channel(&datagram);
        let now = Duration::from_millis(100) * tick;
        channel.transmit(now, check);
        channel.transmit_acks(check);
        assert!(channel.deadline().is_none() || channel.unacknowledged() > 0);
        let split = |mut messages: Messages<'_>| {
            while let Ok(Some(_)) = messages.next(|id| Some(ClientMessage::length(id))) {}
        };
        if channel.receive(now, &mut datagram, split).is_err() {
            break;
        }
    }
});

fn read_off_channel(datagram: &[u8]) {
    Query::decode(datagram);
    Answer::decode(datagram);
    let mut copy = datagram.to_vec();
    let Ok(mut messages) = Messages::off_channel(&mut copy) else { return };
    while let Ok(Some(message)) = messages.next(LoginMessage::length) {
        if let Some((reply_id, answer)) = message.as_reply() {
            LoginReply::decode(answer, None).ok();
            ProbeReply::from_datagram(&mut datagram.to_vec(), reply_id);
        }
        match LoginMessage::decode(message) {
            Some(LoginMessage::Login { params, .. }) => {
                LoginParams::from_bytes(params).ok();
            }
            Some(LoginMessage::Solution { solution, .. }) => {
                cuckoo::verify(&cuckoo::challenge("", cuckoo::DEFAULT_EDGES), solution);
            }
            _ => {}
        }
    }
}
