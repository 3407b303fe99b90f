//! A channel that is damaged, silent, full or moved.

use std::time::Duration;

use bw_runtime::mercury::{Blowfish, Bundle, Length, REPLY};
use bw_runtime::protocol::{Creation, ServerMessage, property_id};
use bw_runtime::schema::{EntityType, Schema};
use bw_runtime::stream::{Encode, Rest};
use bw_runtime::{Config, EntityId, Error, LogOffReason, Pose, SendError, Status, Way};
use bw_tests::arena::{Account, Entities, Monster};

use super::scripted::{SESSION_KEY, Scripted, TICK, base_app, cipher, plain_config};

const PING: u8 = 137;

fn ping(client: &Scripted, token: u32) -> Result<(), SendError> {
    client.session.world().player_as::<Account>().unwrap().base().ping(token)
}

fn sealed(cipher: &Blowfish, packet: &str) -> Vec<u8> {
    let mut datagram = hex::decode(packet.replace(' ', "")).unwrap();
    cipher.seal(&mut datagram);
    datagram
}

#[test]
fn damaged_and_foreign_datagrams_are_counted_and_change_nothing() {
    let mut client = Scripted::online(plain_config());
    let logged_off = "5800 3600 02000000";
    let mut flipped = sealed(&cipher(), logged_off);
    flipped[3] ^= 1;
    let junk = [
        vec![],
        vec![0; 7],
        vec![0; 1472],
        vec![0; 4000],
        flipped,
        sealed(&Blowfish::new(b"another key").unwrap(), logged_off),
        hex::decode("5800360002000000").unwrap(),
        // Off the channel, an internal flag, a number past 2^28, and a wrong checksum.
        sealed(&cipher(), "0000 3600"),
        sealed(&cipher(), "d800 3600 02000000"),
        sealed(&cipher(), "5800 3600 00000010"),
        sealed(&cipher(), "5801 3600 02000000 00000000"),
        // Acks of packets never sent, and a sound piggyback on a packet with such an ack.
        sealed(&cipher(), "5804 3600 02000000 63000000"),
        sealed(&cipher(), "5c00 3600 02000000 63000000 01"),
        sealed(&cipher(), "5a04 03000000 63000000 5800360002000000 f7ff"),
    ];
    client.deliver(junk.clone());
    assert_eq!((client.session.stats().dropped, &*client.log.take()), (junk.len() as u64, ""));

    client.deliver([sealed(&cipher(), logged_off)]);
    assert_eq!((&*client.log.take(), client.errors.len()), ("LoggedOff", 0));
}

#[test]
fn a_silent_server_times_out_whatever_junk_and_repeats_arrive() {
    let mut client = Scripted::online(plain_config());
    let mut noise = client.datagrams(|bundle| ServerMessage::TickSync { tick: 1 }.write(bundle));
    noise.extend([sealed(&cipher(), "4800 01000000"), vec![0; 16]]);
    let start = client.now;
    for _ in 0..59 {
        client.deliver(noise.clone());
        client.frame(TICK * 10);
    }
    assert_eq!(client.session.status(), Status::Online);
    assert!(matches!(client.run_to_end(), Error::Disconnected(LogOffReason::TimedOut)));
    assert_eq!((client.now - start, &*client.log.take()), (Duration::from_secs(60), "LoggedOff"));
    assert_eq!(ping(&client, 0), Err(SendError::Offline), "the entities stay");
}

#[test]
fn a_full_queue_refuses_calls_and_loses_none_that_it_took() {
    let mut client = Scripted::online(plain_config());
    client.loses_uplink = true;
    let mut taken = 0;
    let refusal = loop {
        match ping(&client, taken) {
            Ok(()) => taken += 1,
            Err(error) => break error,
        }
        if taken % 200 == 0 {
            client.tick();
        }
    };
    assert_eq!(refusal, SendError::QueueFull);

    client.loses_uplink = false;
    for _ in 0..100 {
        client.tick();
    }
    let tokens = client.sent.iter().filter(|(id, _)| *id == PING).map(|(_, body)| &body[..]);
    assert!(tokens.eq((0..taken).map(u32::to_le_bytes)));
    assert_eq!(ping(&client, 0), Ok(()));
}

#[test]
fn a_call_over_the_limit_is_refused_whole() {
    let mut client = Scripted::online(plain_config());
    let base = client.session.world().player_as::<Account>().unwrap().base();
    assert!(matches!(base.store_portrait([0; 4093]), Err(SendError::TooLong(_))));
    assert_eq!(base.store_portrait([0; 4092]), Ok(()));
    client.tick();
    assert_eq!(Vec::from_iter(client.sent.iter().map(|(_, body)| body.len())), [4, 4096]);
}

#[test]
fn a_lost_packet_is_sent_again_on_a_timer_and_counted() {
    let mut client = Scripted::online(Config { counts_traffic: true, ..plain_config() });
    client.loses_uplink = true;
    ping(&client, 7).unwrap();
    client.frame(TICK);
    client.loses_uplink = false;
    client.frame(client.session.deadline().unwrap() - client.now);
    assert_eq!(client.sent, [(1, SESSION_KEY.to_bytes().unwrap()), (PING, vec![7, 0, 0, 0])]);

    let tick = |bundle: &mut _| ServerMessage::TickSync { tick: 1 }.write(bundle);
    let first = client.datagrams(tick);
    let second = client.datagrams(tick);
    client.deliver([&second, &first, &second].into_iter().flatten().cloned());
    let stats = client.session.stats();
    assert_eq!((stats.reliable_sent, stats.resent), (2, 1));
    assert_eq!((stats.reliable_received, stats.missed, stats.duplicates), (4, 1, 1));

    let rows = client.session.traffic().unwrap().rows(Entities.info());
    let row =
        |name| rows.iter().find(|it| it.name == name).map(|it| (it.way, it.messages, it.bytes));
    assert_eq!(row("Account.base.ping"), Some((Way::ToServer, 1, 7)));
    assert_eq!(row("tickSync"), Some((Way::ToClient, 2, 4)));
}

#[test]
fn a_switch_is_answered_only_if_it_is_a_request() {
    let replies = |client: &Scripted| {
        Vec::from_iter(client.sent.iter().filter(|(id, _)| *id == REPLY).map(|it| it.1.clone()))
    };
    let mut asked = Scripted::online(plain_config());
    asked.send(|bundle| bundle.request(51, Length::Fixed(9), 77, &(base_app(), false)));
    assert_eq!(replies(&asked), [[77, 0, 0, 0]]);

    let mut told = Scripted::online(plain_config());
    told.say(ServerMessage::SwitchBaseApp { address: base_app(), resets: false });
    assert_eq!((replies(&told).len(), told.session.status()), (0, Status::Switching));
    assert_eq!(ping(&told, 0), Err(SendError::Switching));
    assert!(matches!(told.run_to_end(), Error::Disconnected(LogOffReason::SwitchFailed(_))));
}

#[test]
fn logging_off_is_repeated_and_is_an_error_unless_it_is_acknowledged() {
    for is_acknowledged in [true, false] {
        let mut client = Scripted::online(plain_config());
        client.loses_uplink = true;
        client.session.log_off();
        client.frame(TICK);
        client.loses_uplink = false;
        for _ in 0..10 {
            client.frame(TICK);
        }
        assert_eq!(client.sent.last(), Some(&(11, vec![0])));
        if is_acknowledged {
            client.tick();
        }
        for _ in 0..10 {
            client.frame(TICK);
        }
        assert_eq!(client.log.take(), "LoggedOff");
        match &client.errors[..] {
            [] => assert!(is_acknowledged),
            [Error::Disconnected(LogOffReason::Unconfirmed)] => assert!(!is_acknowledged),
            errors => panic!("{errors:?}"),
        }
    }
}

#[test]
fn a_call_that_crosses_with_the_end_of_the_session_is_known_to_be_lost() {
    for is_lost in [true, false] {
        let mut client = Scripted::online(plain_config());
        client.loses_uplink = is_lost;
        ping(&client, 7).unwrap();
        assert!(client.session.has_undelivered_calls());
        client.frame(TICK);
        client.say(ServerMessage::LoggedOff { reason: 0 });
        assert_eq!((client.session.has_undelivered_calls(), client.errors.len()), (is_lost, 0));
    }
}

#[test]
fn the_session_outlives_the_messages_of_an_entity_whose_creation_was_skipped() {
    let mut client = Scripted::online(plain_config());
    let id = EntityId(2);
    let type_id = Monster::TYPE_ID;
    let creation = Creation { id, type_id, pose: Pose::default(), is_detailed: false };
    let properties = &Entities.info().get(type_id).unwrap().properties;
    let health = properties.iter().position(|it| &*it.name == "health").unwrap();
    client.send(|bundle| {
        creation.write(bundle, &Rest(&[1, health as u8, 0]));
        ServerMessage::Select { id }.write(bundle);
        bundle.message(property_id(health).unwrap(), Length::Fixed(2), &5i16);
        ServerMessage::Leave { id, stamps: Rest(&[]) }.write(bundle);
        creation.write(bundle, &());
    });
    assert!(client.log.take().starts_with("Skipped Skipped Created:2"));
    assert_eq!((client.session.status(), client.errors.len()), (Status::Online, 0));
}

#[test]
fn a_creation_that_the_session_cannot_outlive_is_not_reported_as_skipped() {
    let unknown =
        Creation { id: EntityId(2), type_id: 999, pose: Pose::default(), is_detailed: false };
    let creations: [&dyn Fn(&mut Bundle); 2] = [&|bundle| unknown.write(bundle, &()), &|bundle| {
        ServerMessage::CreateEntity { wrapped: Rest(&[0, 1]) }.write(bundle)
    }];
    for write in creations {
        let mut client = Scripted::online(plain_config());
        client.send(write);
        assert_eq!(client.log.take(), "LoggedOff");
        assert!(client.run_to_end().to_string().contains("an entity cannot be created"));
    }
}
