//! Two ends of a UDP channel, with the test as the network.

use std::time::Duration;

use super::{Blowfish, Bundle, Channel, Length, Packet, Transport, UdpChannel};
use crate::stream::Rest;

const MILLISECOND: Duration = Duration::from_millis(1);
const TICK: Duration = Duration::from_millis(100);

fn plain() -> UdpChannel {
    UdpChannel::new(None, 1 << 20)
}

/// A message whose id is its first byte too, of this length in all.
fn add(bundle: &mut Bundle, id: u8, length: usize) {
    bundle.message(id, Length::Variable(2), &Rest(&vec![id; length - 3]));
}

fn add_unreliable(bundle: &mut Bundle, id: u8, length: usize) {
    let start = bundle.len();
    add(bundle, id, length);
    bundle.mark_unreliable(start);
}

fn bundle_of(length: usize) -> Bundle {
    let mut bundle = Bundle::new(Transport::Udp);
    add(&mut bundle, 1, length);
    bundle
}

fn transmit(channel: &mut UdpChannel, now: Duration) -> Vec<Vec<u8>> {
    let mut datagrams = Vec::new();
    channel.transmit(now, |bytes| datagrams.push(bytes.to_vec()));
    datagrams
}

/// Returns the ids of the messages that are delivered.
fn receive(channel: &mut UdpChannel, now: Duration, datagrams: Vec<Vec<u8>>) -> Vec<u8> {
    let mut ids = Vec::new();
    for mut datagram in datagrams {
        let received = channel.receive(now, &mut datagram, |mut messages| {
            while let Some(message) = messages.next(|_| Some(Length::Variable(2))).unwrap() {
                assert!(message.body.iter().all(|&byte| byte == message.id));
                ids.push(message.id);
            }
        });
        received.unwrap();
    }
    ids
}

fn acknowledge(from: &mut UdpChannel, to: &mut UdpChannel, now: Duration) {
    from.transmit_acks(|bytes| _ = receive(to, now, vec![bytes.to_vec()]));
}

fn seq_of(datagram: &[u8]) -> u32 {
    Packet::parse(datagram).unwrap().reliable_seq().unwrap().get()
}

#[test]
fn a_resend_keeps_its_number_and_leaves_unreliable_messages_out() {
    let mut near = plain();
    let mut far = plain();
    let mut bundle = Bundle::new(Transport::Udp);
    add(&mut bundle, 1, 10);
    add_unreliable(&mut bundle, 2, 10);
    add_unreliable(&mut bundle, 3, 10);
    add(&mut bundle, 4, 10);
    add_unreliable(&mut bundle, 5, 10);
    near.send(&bundle);
    let first = transmit(&mut near, Duration::ZERO);
    assert_eq!(receive(&mut plain(), TICK, first), [1, 2, 3, 4, 5]);

    let again = transmit(&mut near, 10 * TICK);
    assert_eq!(seq_of(&again[0]), 0);
    assert_eq!(receive(&mut far, 10 * TICK, again), [1, 4]);
}

#[test]
fn any_mix_of_first_and_resent_fragments_can_be_read() {
    let mut bundle = Bundle::new(Transport::Udp);
    for id in 0..100 {
        if id % 40 == 0 { add(&mut bundle, id, 47) } else { add_unreliable(&mut bundle, id, 47) }
    }
    for lost in 0..1 << 4 {
        let mut near = plain();
        let mut far = plain();
        near.send(&bundle);
        let mut datagrams = transmit(&mut near, Duration::ZERO);
        assert_eq!(datagrams.len(), 4);
        datagrams.retain(|datagram| lost >> seq_of(datagram) & 1 == 0);
        let mut ids = receive(&mut far, TICK, datagrams);
        for now in (1..20).map(|tick| tick * TICK) {
            acknowledge(&mut far, &mut near, now);
            ids.extend(receive(&mut far, now, transmit(&mut near, now)));
        }
        assert!(ids.is_sorted() && [0, 40, 80].iter().all(|id| ids.contains(id)), "{ids:?}");
        assert_eq!(ids.len() == 100, lost == 0);
    }
}

#[test]
fn a_silent_peer_gets_one_window_and_then_only_ever_rarer_probes() {
    let mut near = plain();
    let mut far = plain();
    near.send(&bundle_of(10));
    receive(&mut far, Duration::ZERO, transmit(&mut near, Duration::ZERO));
    acknowledge(&mut far, &mut near, 10 * MILLISECOND);

    near.send(&bundle_of(60_000));
    assert_eq!((transmit(&mut near, TICK).len(), near.is_congested()), (11, true));
    let mut last = TICK;
    let intervals = [(); 5].map(|()| {
        let now = near.deadline().unwrap();
        assert_eq!(transmit(&mut near, now - MILLISECOND).len(), 0);
        assert_eq!(Vec::from_iter(transmit(&mut near, now).iter().map(|it| seq_of(it))), [1]);
        (now - std::mem::replace(&mut last, now)).as_millis()
    });
    assert_eq!(intervals, [130, 260, 500, 500, 500]);
}

#[test]
fn the_window_opens_on_a_sound_link() {
    let mut near = plain();
    let mut far = plain();
    (0..30).for_each(|_| near.send(&bundle_of(60_000)));
    let flights = [0, 1, 2, 3, 4, 5].map(|round| {
        let datagrams = transmit(&mut near, round * TICK);
        let count = datagrams.len();
        receive(&mut far, round * TICK, datagrams);
        acknowledge(&mut far, &mut near, round * TICK + TICK / 2);
        count
    });
    assert!(flights.windows(2).take(4).all(|pair| pair[1] >= pair[0] * 19 / 10), "{flights:?}");
    assert_eq!((flights[5], near.stats().resent), (255, 0));
}

#[test]
fn no_datagram_is_longer_than_its_path_carries() {
    for (mtu, longest) in [(576, 544), (1280, 1248), (1500, 1472)] {
        let end = || UdpChannel::new(Blowfish::new(b"secret").ok(), 1 << 20).with_mtu(mtu);
        let mut near = end();
        let mut far = end();
        // With a packet missing, there are selective acks to fill any room.
        (0..25).for_each(|_| far.send(&bundle_of(10)));
        receive(&mut near, TICK, transmit(&mut far, TICK).split_off(1));
        let mut bundle = Bundle::with_mtu(Transport::Udp, mtu);
        add(&mut bundle, 1, 4000);
        near.send(&bundle);
        assert_eq!(transmit(&mut near, TICK).iter().map(Vec::len).max(), Some(longest));
    }
}

#[test]
fn only_a_peer_that_is_still_heard_counts_as_stalled() {
    let timeout = 40 * TICK;
    for (last_heard, expected) in [(5 * TICK, None), (20 * TICK, Some(TICK + timeout))] {
        let mut near = plain();
        let mut far = plain();
        near.send(&bundle_of(10));
        transmit(&mut near, TICK);
        far.send(&bundle_of(10));
        receive(&mut near, last_heard, transmit(&mut far, last_heard));
        assert_eq!(Channel::Udp(near).stall_deadline(timeout), expected);
    }
}

#[cfg(feature = "websocket")]
#[test]
fn pongs_that_are_never_taken_end_the_stream() {
    use super::{LinkError, StreamChannel};

    let mut client = StreamChannel::connect(Transport::WebSocket, "host", [0; 16], 0);
    let mut server = StreamChannel::accept(Transport::WebSocket, 0);
    client.transmit(|bytes| server.push(TICK, bytes));
    let ping = [&[0x89, 0x80 | 125, 0, 0, 0, 0][..], &[7; 125]].concat();
    for _ in 0..10 {
        server.push(TICK, &ping.repeat(500));
        assert!(server.next_bundle().is_ok());
        server.transmit(|_| {});
    }
    server.push(TICK, &ping.repeat(600));
    assert_eq!(server.next_bundle().err(), Some(LinkError::TooManyPings));
}

#[test]
fn a_lost_packet_is_sent_again_and_rides_on_none() {
    let mut channel = plain();
    let mut bundle = Bundle::default();
    bundle.message(1, Length::Fixed(1), &7_u8);
    let mut sent = Vec::new();
    for now in [Duration::ZERO, TICK * 10] {
        channel.send(&bundle);
        sent.extend(transmit(&mut channel, now));
    }
    let packet = |seq| [0x58, 0x04, 1, 7, seq, 0, 0, 0, 0, 0, 0, 0];
    assert_eq!(sent, [packet(0), packet(0), packet(1)]);
}
