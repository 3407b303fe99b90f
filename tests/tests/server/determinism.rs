//! The test kit plays the same game the same way each time.

use bw_runtime::login::LoginReply;
use bw_runtime::mercury::{Blowfish, Messages};
use bw_runtime::{BadLink, Pose};
use bw_server::testing::Seat;
use bw_server::{Challenge, Config};

use crate::capture::{captured, join_captured};
use crate::lab::{Kit, KitExt, SECOND, kit_with, server};

/// The challenge, the login key and the session key that a client was sent.
fn secrets(kit: &Kit, seat: Seat) -> Vec<Vec<u8>> {
    let cipher = Blowfish::new(&kit[seat].cipher_key).unwrap();
    let mut secrets = Vec::new();
    for mut datagram in kit[seat].datagrams.clone().unwrap() {
        let mut messages = Messages::off_channel(&mut datagram).unwrap();
        let (_, body) = messages.next(|_| None).unwrap().unwrap().as_reply().unwrap();
        match LoginReply::decode(body, Some(&cipher)).unwrap() {
            LoginReply::Challenged { data, .. } => secrets.push(data),
            LoginReply::Accepted { login_key, .. } => {
                secrets.push(login_key.to_le_bytes().into());
                break;
            }
            LoginReply::Refused { status, .. } => panic!("{status}"),
        }
    }
    // The reply begins with the id that the client chose.
    let reply = &captured(kit, seat)[0];
    assert_eq!(reply.name, "reply");
    secrets.push(reply.body.last_chunk::<4>().unwrap().into());
    secrets
}

/// Returns each client's secrets, its datagrams, and its log.
fn play() -> Vec<String> {
    let mut kit = kit_with(Config { challenge: Challenge::Delay, ..Config::local() });
    let mut seats = Vec::new();
    let mut trace = Vec::new();
    for number in 0..12 {
        let (seat, _) = join_captured(&mut kit, &format!("bot{number}"));
        trace.push(format!("{:?}", secrets(&kit, seat)));
        seats.push(seat);
    }
    // Which datagrams are lost depends on the order of all that are sent.
    kit.simulate(BadLink { loss: 0.4, seed: 7, ..BadLink::POOR });
    for step in 0..10 {
        let x = step as f32 * 90.0;
        kit.spawn(server::Monster::default(), x);
        let player = kit[seats[step]].world().player_as::<arena::Avatar>().unwrap();
        player.move_to(Pose::at([x, 0.0, 0.0])).unwrap();
        player.cell().say("here").unwrap();
        kit.run_for(SECOND / 2);
    }
    // All sessions end at once, and their last bundles are resent side by side.
    kit.stop();
    for seat in seats {
        trace.push(format!("{:?} {:?}", kit[seat].datagrams, kit[seat].log));
    }
    trace
}

#[test]
fn every_run_has_the_same_keys_datagrams_and_events() {
    let first = play();
    assert_ne!(first[0], first[1], "each client has secrets of its own");
    for _ in 0..3 {
        assert_eq!(play(), first);
    }
}
