//! A server that is late, paused or panicking.

use std::time::Duration;

use bw_runtime::{BadLink, EntityId, Error, Event, LogOffReason, SendError, Transport, from_fn};
use bw_server::testing::{Seat, TestKit};
use bw_server::{Config, Departure};

use crate::lab::{Entities, Kit, KitExt, Lab, SECOND, enter, kit, kit_with, server};

const TICK: Duration = Duration::from_millis(100);

fn join_over(kit: &mut Kit, transport: Transport) -> Seat {
    let config = bw_runtime::Config { transport, ..Default::default() };
    let seat = kit.connect_with(Entities, "alice", "", (), config);
    enter(kit, seat);
    seat
}

fn say(kit: &Kit, seat: Seat, text: &str) -> Result<(), SendError> {
    kit[seat].world().player_as::<arena::Avatar>().unwrap().cell().say(text)
}

#[test]
fn an_overloaded_server_sheds_distant_moves_and_recovers() {
    let moves = std::cell::RefCell::new(Vec::<EntityId>::new());
    let count = from_fn(|_, id, event| {
        if matches!(event, Event::ServerMove(_)) {
            moves.borrow_mut().push(id);
        }
    });
    let mut kit = TestKit::new(server::definitions(), Lab::default());
    let alice = kit.connect_with(Entities, "alice", "", count, Default::default());
    enter(&mut kit, alice);
    let wolves = [10.0, 150.0, 450.0].map(|x| {
        let (lab, world) = kit.server();
        let pose = bw_runtime::Pose::at([x, 0.0, 0.0]);
        world.create(server::Monster::default()).place(lab.space, pose).id()
    });
    let counts = || {
        let moves = moves.take();
        wolves.map(|wolf| moves.iter().filter(|&&id| id == wolf).count())
    };
    kit.run_for(SECOND);
    for _ in 0..20 {
        kit.stall(TICK * 8 / 5);
    }
    counts();
    for _ in 0..20 {
        kit.stall(TICK * 8 / 5);
    }
    assert_eq!((kit.stats().is_overloaded, counts()), (true, [20, 10, 4]));

    kit.run_for(5 * SECOND);
    counts();
    kit.run_for(SECOND);
    assert_eq!((kit.stats().is_overloaded, counts()), (false, [10; 3]));
}

#[test]
fn what_piles_up_in_a_pause_of_the_server_is_no_flood() {
    for transport in [Transport::Udp, Transport::Tcp] {
        let mut kit = kit();
        let alice = join_over(&mut kit, transport);
        // Eight seconds' worth, at 400 a second.
        for _ in 0..3200 {
            say(&kit, alice, "").unwrap();
        }
        kit.stall(8 * SECOND);
        kit.run_for(3 * SECOND);
        assert_eq!((kit.game().calls.len(), &*kit.game().departures), (3200, &[][..]));

        kit.run_for(15 * SECOND);
        for _ in 0..3200 {
            say(&kit, alice, "").unwrap();
        }
        kit.run_for(3 * SECOND);
        assert_eq!(kit.game().departures, [("alice".into(), Departure::Flooding)]);
        assert!(matches!(kit[alice].error, Some(Error::Disconnected(LogOffReason::Dropped))));
    }
}

#[test]
fn what_piles_up_behind_a_dead_link_is_no_flood() {
    let mut kit = kit();
    let (alice, _) = kit.join("alice");
    kit.simulate(BadLink { loss: 1.0, ..BadLink::PERFECT });
    for _ in 0..50 {
        for _ in 0..40 {
            say(&kit, alice, "").unwrap();
        }
        kit.run_for(TICK);
    }
    kit.simulate(BadLink::PERFECT);
    kit.run_for(5 * SECOND);
    assert_eq!((kit.game().calls.len(), &*kit.game().departures), (2000, &[][..]));
}

#[test]
fn a_flood_is_told_even_if_the_log_off_is_in_the_same_bundle() {
    for transport in [Transport::Udp, Transport::Tcp] {
        let mut kit = kit();
        let alice = join_over(&mut kit, transport);
        for _ in 0..1100 {
            say(&kit, alice, "").unwrap();
        }
        kit[alice].session.log_off();
        kit.settle();
        assert!(matches!(kit[alice].error, Some(Error::Disconnected(LogOffReason::Dropped))));
    }
}

#[test]
fn every_panic_of_the_tick_is_counted_and_play_goes_on() {
    let mut kit = kit();
    let (alice, _) = kit.join("alice");
    kit.server().0.panics_each_tick = true;
    say(&kit, alice, "still here").unwrap();
    kit.run_for(3 * SECOND);
    assert_eq!((kit.stats().panics, kit[alice].has_heard("still here")), (30, true));
}

#[test]
fn the_longest_call_follows_the_tick_rate() {
    for (tick_rate, longest) in [(5, 8192), (10, 4096), (20, 2048), (30, 1365)] {
        let mut kit = kit_with(Config { tick_rate, ..Config::local() });
        let (alice, _) = kit.join("alice");
        // The target and the text's length take eight bytes.
        let text = "x".repeat(longest - 8);
        assert!(matches!(say(&kit, alice, &format!("{text}x")), Err(SendError::TooLong(_))));
        say(&kit, alice, &text).unwrap();
        kit.run_for(2 * SECOND);
        assert!(kit[alice].has_heard(&text), "{tick_rate}");
    }
}
