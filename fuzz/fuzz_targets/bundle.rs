//! Bundles in the frames of a TCP or WebSocket stream, and messages that we write read back.

#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use bw_runtime::Transport;
use bw_runtime::mercury::{Blowfish, Bundle, Channel, Length, REPLY, StreamChannel, UdpChannel};
use bw_runtime::stream::Rest;

const LIMIT: usize = 1 << 20;

static CIPHER: LazyLock<Blowfish> = LazyLock::new(|| Blowfish::new(b"fuzz").unwrap());

/// Every kind of length has some ids.
fn length(id: u8) -> Length {
    if id < 16 { Length::Fixed(id.into()) } else { Length::Variable(1 + id % 4) }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, input)) = input.split_first() else { return };
    let transport = if choice & 1 == 0 { Transport::Tcp } else { Transport::WebSocket };
    match choice >> 1 & 3 {
        0 => read(StreamChannel::passive(transport, false, LIMIT), input),
        1 => read(StreamChannel::accept(transport, LIMIT), input),
        2 => {
            let mut channel = StreamChannel::connect(transport, "host", [0; 16], LIMIT);
            channel.encrypt(Some(CIPHER.clone()));
            read(channel, input);
        }
        _ => read_back(if choice & 1 == 0 { Transport::Tcp } else { Transport::Udp }, input),
    }
});

fn read(channel: StreamChannel, input: &[u8]) {
    let mut channel = Channel::Stream(channel);
    for mut piece in bw_fuzz::pieces(input) {
        channel.transmit(Duration::ZERO, |_| {});
        let received = channel.receive(Duration::ZERO, &mut piece, |mut messages| {
            while let Ok(Some(_)) = messages.next(|id| Some(length(id))) {}
        });
        if received.is_err() {
            break;
        }
    }
}

/// Each piece is an id and a body. The first with an id of 128 or more is a request.
fn read_back(transport: Transport, input: &[u8]) {
    let mut bundle = Bundle::new(transport);
    let mut written = Vec::new();
    let mut request = Some(7);
    for piece in bw_fuzz::pieces(input) {
        let Some((&id, body)) = piece.split_first().filter(|it| *it.0 != REPLY) else { continue };
        let mut body = body.to_vec();
        if let Length::Fixed(size) = length(id) {
            body.resize(size as usize, 0);
        }
        let reply_id = if id >= 128 { request.take() } else { None };
        match reply_id {
            Some(reply_id) => bundle.request(id, length(id), reply_id, &Rest(&body)),
            None => bundle.message(id, length(id), &Rest(&body)),
        }
        written.push((id, reply_id, body));
    }

    let [mut near, mut far] = if transport.is_stream() {
        [
            StreamChannel::connect(transport, "", [0; 16], LIMIT),
            StreamChannel::accept(transport, LIMIT),
        ]
        .map(Channel::Stream)
    } else {
        [UdpChannel::new(None, LIMIT), UdpChannel::new(None, LIMIT)].map(Channel::Udp)
    };
    let mut received = Vec::new();
    near.send(&bundle);
    near.transmit(Duration::ZERO, |bytes| {
        let delivered = far.receive(Duration::ZERO, &mut bytes.to_vec(), |mut messages| {
            while let Some(message) = messages.next(|id| Some(length(id))).unwrap() {
                received.push((message.id, message.reply_id, message.body.to_vec()));
            }
        });
        delivered.unwrap();
    });
    assert_eq!(received, written);
}
