//! One tick of a reliable, ordered channel in memory: one end sends 60 messages of 16 bytes, the
//! other reads them and acknowledges, and the first takes the acknowledgement.
//!
//! Mercury numbers a packet, and not each message in it. So in `channel-bundled` the peers too get
//! the 60 as one message, which is like for like. In the other groups they get 60.
//!
//! The peers never encrypt. They are lent their messages, which spares them a copy.

use std::convert::Infallible;
use std::hint::black_box;
use std::time::Duration;

use bw_runtime::mercury::{Blowfish, Bundle, Length, Transport, UdpChannel};
use bw_runtime::stream::Rest;
use criterion::Throughput;
use renet::{Bytes, ChannelConfig, ConnectionConfig, RenetClient, SendType};
use rusty_enet::{Event, Host, HostSettings, Packet, PeerID, ReadWrite};

use crate::{Criterion, Group};

const TICK: Duration = Duration::from_millis(100);
static MESSAGES: [[u8; 16]; 60] = [[7; 16]; 60];

fn messages() -> &'static [[u8; 16]] {
    black_box(&MESSAGES)
}

fn read(message: &[u8], count: &mut usize) {
    black_box(<[u8; 16]>::try_from(message).unwrap());
    *count += 1;
}

/// How a peer is given a tick's messages.
#[derive(Clone, Copy)]
enum Packing {
    OneByOne,
    /// As the bytes of our bundle: each message behind its id.
    Bundled,
}

impl Packing {
    fn write_bundle() -> Vec<u8> {
        let mut bundle = Vec::with_capacity(17 * MESSAGES.len());
        for message in messages() {
            bundle.push(7);
            bundle.extend_from_slice(message);
        }
        bundle
    }

    fn read(self, bytes: &[u8], count: &mut usize) {
        match self {
            Self::OneByOne => read(bytes, count),
            Self::Bundled => {
                for [id, message @ ..] in bytes.as_chunks::<17>().0 {
                    assert_eq!(*id, 7);
                    read(message, count);
                }
            }
        }
    }
}

fn bw(cipher: Option<Blowfish>) -> impl FnMut() -> usize {
    const LENGTH: Length = Length::Fixed(16);
    let [mut near, mut far] = [cipher.clone(), cipher].map(|it| UdpChannel::new(it, 1 << 20));
    let mut bundle = Bundle::new(Transport::Udp);
    let mut now = Duration::ZERO;
    let mut wire = Vec::new();
    move || {
        now += TICK;
        bundle.clear();
        for message in messages() {
            bundle.message(7, LENGTH, &Rest(message));
        }
        near.send(&bundle);
        let mut count = 0;
        near.transmit(now, |datagram| {
            datagram.clone_into(&mut wire);
            let received = far.receive(now, &mut wire, |mut messages| {
                while let Some(message) = messages.next(|_| Some(LENGTH)).unwrap() {
                    read(message.body, &mut count);
                }
            });
            received.unwrap();
        });
        far.transmit_acks(|datagram| {
            datagram.clone_into(&mut wire);
            near.receive(now, &mut wire, |_| {}).unwrap();
        });
        assert_eq!(near.unacknowledged(), 0);
        count
    }
}

fn renet(packing: Packing) -> impl FnMut() -> usize {
    let channels = vec![ChannelConfig {
        channel_id: 0,
        max_memory_usage_bytes: 1 << 20,
        send_type: SendType::ReliableOrdered { resend_time: 3 * TICK },
    }];
    let [mut near, mut far] = [(); 2].map(|()| {
        let mut end = RenetClient::new(ConnectionConfig {
            server_channels_config: channels.clone(),
            client_channels_config: channels.clone(),
            ..ConnectionConfig::default()
        });
        end.set_connected();
        end
    });
    move || {
        near.update(TICK);
        far.update(TICK);
        match packing {
            Packing::OneByOne => {
                for message in messages() {
                    near.send_message(0, Bytes::from_static(message));
                }
            }
            Packing::Bundled => near.send_message(0, Packing::write_bundle()),
        }
        for packet in &near.get_packets_to_send() {
            far.process_packet(packet);
        }
        let mut count = 0;
        while let Some(message) = far.receive_message(0) {
            packing.read(&message, &mut count);
        }
        for packet in &far.get_packets_to_send() {
            near.process_packet(packet);
        }
        count
    }
}

type Enet = Host<ReadWrite<(), Infallible>>;

/// Runs one host until it has nothing left to do, and carries what it sent to the other.
fn service(host: &mut Enet, other: &mut Enet, packing: Packing) -> usize {
    let mut count = 0;
    while let Some(event) = host.service().unwrap() {
        if let Event::Receive { packet, .. } = event {
            packing.read(packet.data(), &mut count);
        }
    }
    while let Some(((), datagram)) = host.socket_mut().read() {
        other.socket_mut().write((), datagram);
    }
    count
}

fn rusty_enet(packing: Packing) -> impl FnMut() -> usize {
    let now = std::rc::Rc::new(std::cell::Cell::new(Duration::ZERO));
    let [mut near, mut far] = [now.clone(), now.clone()].map(|now| {
        let time = Box::new(move || now.get());
        let settings = HostSettings { peer_limit: 1, channel_limit: 1, time, ..Default::default() };
        Host::new(ReadWrite::new(), settings).unwrap()
    });
    near.connect((), 1, 0).unwrap();
    for _ in 0..3 {
        service(&mut near, &mut far, packing);
        service(&mut far, &mut near, packing);
    }
    move || {
        now.set(now.get() + TICK);
        let peer = near.peer_mut(PeerID(0));
        match packing {
            Packing::OneByOne => {
                for message in messages() {
                    peer.send(0, &Packet::reliable(Box::new(message))).unwrap();
                }
            }
            Packing::Bundled => peer.send(0, &Packet::reliable(Packing::write_bundle())).unwrap(),
        }
        service(&mut near, &mut far, packing);
        let count = service(&mut far, &mut near, packing);
        service(&mut near, &mut far, packing);
        count
    }
}

fn measure(group: &mut Group<'_>, id: &str, mut tick: impl FnMut() -> usize) {
    group.bench_function(id, |bencher| bencher.iter(|| assert_eq!(tick(), MESSAGES.len())));
}

pub(crate) fn groups(criterion: &mut Criterion) {
    let cipher = Blowfish::new(b"sixteen byte key").unwrap();
    for (name, cipher, packing) in [
        ("channel-bundled", None, Packing::Bundled),
        ("channel-plain", None, Packing::OneByOne),
        ("channel-encrypted", Some(cipher), Packing::OneByOne),
    ] {
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(MESSAGES.len() as u64));
        measure(&mut group, "bw", bw(cipher));
        measure(&mut group, "renet", renet(packing));
        measure(&mut group, "rusty_enet", rusty_enet(packing));
    }
}
