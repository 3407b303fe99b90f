//! Links that are narrow, choked or picky about sizes, and what becomes of moves on them.

use std::time::Duration;

use bw_runtime::{
    BadLink, Bottleneck, EntityId, Error, LogOffReason, Motion, Pose, Transport, Way,
};
use bw_server::testing::Seat;
use bw_server::{Config, Departure};

use crate::lab::{Entities, Kit, KitExt, SECOND, enter, kit, kit_with, server};

const TICK: Duration = Duration::from_millis(100);
const WAYS: [Way; 2] = [Way::ToServer, Way::ToClient];
const DEAD: BadLink = BadLink { loss: 1.0, ..BadLink::PERFECT };

/// Players who walk about, and each say something once a second.
struct Bots {
    kit: Kit,
    seats: Vec<Seat>,
    ticks: usize,
}

impl Bots {
    fn new(count: usize) -> Self {
        let mut kit = kit();
        let seats = (0..count).map(|number| kit.join(&format!("bot{number}")).0).collect();
        Self { kit, seats, ticks: 0 }
    }

    /// Returns the bytes a second that were sent each way.
    fn play(&mut self, seconds: u64) -> [u64; 2] {
        let before = WAYS.map(|way| self.kit.bytes_sent(way));
        for _ in 0..seconds * 10 {
            self.ticks += 1;
            for (number, &seat) in self.seats.iter().enumerate() {
                let player = self.kit[seat].world().player_as::<arena::Avatar>().unwrap();
                player.move_to(Pose::at([number as f32, 0.0, self.ticks as f32 / 10.0])).unwrap();
                if (self.ticks + number).is_multiple_of(10) {
                    player.cell().say("hi").unwrap();
                }
            }
            self.kit.run_for(TICK);
        }
        [0, 1].map(|at| (self.kit.bytes_sent(WAYS[at]) - before[at]) / seconds)
    }
}

/// A link with twice the room that it needs is cut to `choked` percent of the need, for five seconds.
pub(crate) fn ride_out_a_hiccup(players: usize, choked: [u64; 2], queue_seconds: f64, seed: u64) {
    let case = format!("{choked:?}%, a queue of {queue_seconds} s, seed {seed}");
    let mut bots = Bots::new(players);
    bots.play(2);
    let normal = bots.play(3);
    let set = |bots: &mut Bots, percent: [u64; 2]| {
        let [up, down] = [0, 1].map(|at| BadLink {
            bottleneck: Some(Bottleneck {
                bytes_per_second: (normal[at] * percent[at] / 100) as u32,
                queue: (2.0 * normal[at] as f64 * queue_seconds) as usize,
            }),
            latency: TICK / 5,
            reordering: 0.1,
            jitter: TICK / 5,
            seed: seed + at as u64,
            ..BadLink::PERFECT
        });
        bots.kit.simulate_each_way(up, down);
    };
    set(&mut bots, [200; 2]);
    bots.play(2);
    set(&mut bots, choked);
    let during = bots.play(5);
    set(&mut bots, [200; 2]);
    bots.play(8);
    let after = bots.play(2);
    for at in 0..2 {
        // Selective acknowledgements and resends add a little, and nothing multiplies.
        assert!(during[at] <= normal[at] * 3 / 2, "{case}: {during:?} of {normal:?}");
        assert!(
            after[at].abs_diff(normal[at]) <= normal[at] / 8,
            "{case}: {after:?} of {normal:?}"
        );
        // One tick's packets leave together.
        assert!(bots.kit.queued(WAYS[at]) as u64 <= normal[at] / 8, "{case}");
    }
    bots.kit.settle();
    assert_eq!(bots.kit.game().departures, [], "{case}");
    assert_eq!(bots.kit.game().calls.len(), players * bots.ticks / 10, "{case}");
}

#[test]
fn traffic_is_normal_within_ten_seconds_of_a_hiccup() {
    for choked in [[0, 0], [10, 10], [50, 50], [5, 200], [200, 5]] {
        for queue_seconds in [0.2, 3.0] {
            ride_out_a_hiccup(30, choked, queue_seconds, 0);
        }
    }
}

fn say(kit: &Kit, seat: Seat, text: &str) {
    kit[seat].world().player_as::<arena::Avatar>().unwrap().cell().say(text).unwrap();
}

fn walk(kit: &Kit, seat: Seat, x: f32) {
    kit[seat].world().player().unwrap().move_to(Pose::at([x, 0.0, 0.0])).unwrap();
}

fn x_of(kit: &Kit, id: EntityId) -> f32 {
    kit.world().entity(id).unwrap().position().x
}

#[test]
fn long_calls_cross_a_path_of_1280_bytes() {
    let mut kit = kit();
    let (alice, _) = kit.join("alice");
    kit.simulate(BadLink { mtu: Some(1280), ..BadLink::PERFECT });
    say(&kit, alice, &"x".repeat(2000));
    kit.settle();
    assert!(kit[alice].has_heard(&"x".repeat(2000)));
}

#[test]
fn a_packet_that_never_gets_through_ends_the_session_at_either_end() {
    let narrow = BadLink { mtu: Some(1400), ..BadLink::PERFECT };
    let mut kit = kit();
    let config = bw_runtime::Config { mtu: 1500, ..Default::default() };
    let alice = kit.connect_with(Entities, "alice", "", (), config);
    enter(&mut kit, alice);
    kit.simulate(narrow);
    let start = kit.now();
    say(&kit, alice, &"x".repeat(2000));
    kit.run_until(|kit| !kit[alice].is_active());
    assert!(matches!(kit[alice].error, Some(Error::Disconnected(LogOffReason::Stalled))));
    assert_eq!((kit.now() - start).as_secs(), 60);
    assert!(kit[alice].session.has_undelivered_calls());

    let mut kit = kit_with(Config { mtu: 1500, ..Config::local() });
    let (alice, _) = kit.join("alice");
    kit.simulate(narrow);
    say(&kit, alice, &"x".repeat(2000));
    kit.run_for(31 * SECOND);
    assert_eq!(kit.game().departures, [("alice".into(), Departure::Stalled)]);
}

#[test]
fn stale_moves_are_not_resent_and_what_rests_ends_at_its_place() {
    let mut kit = kit();
    let (alice, own) = kit.join("alice");
    let wolf = kit.spawn(server::Monster::default(), 0.0);
    walk(&kit, alice, 0.0);
    kit.settle();
    kit[alice].session.world_mut().entity(wolf).unwrap().set_filter(None);
    kit.simulate(DEAD);
    for step in 1..=30 {
        walk(&kit, alice, step as f32);
        kit.put(wolf, -step as f32);
        kit.run_for(TICK);
    }
    kit.simulate(BadLink::PERFECT);
    kit.server().0.moves.clear();
    for _ in 0..100 {
        kit.step();
        let seen = kit[alice].world().entity(wolf).unwrap().position().x;
        assert!(seen.abs() < 0.2 || (seen + 30.0).abs() < 0.3, "a stale move to {seen}");
    }
    assert!(kit.game().moves.iter().all(|motion| motion.pose.position.x == 30.0));
    assert_eq!(x_of(&kit, own), 30.0);
    assert!(kit[alice].world().entity(wolf).unwrap().position().x < -29.0);
}

#[test]
fn a_lost_move_that_is_not_repeated_is_resent() {
    let mut kit = kit();
    let config = bw_runtime::Config { repeats_moves: false, ..Default::default() };
    let alice = kit.connect_with(Entities, "alice", "", (), config);
    let own = enter(&mut kit, alice);
    for (x, link) in [(1.0, BadLink::PERFECT), (2.0, DEAD)] {
        kit.simulate(link);
        walk(&kit, alice, x);
        kit.settle();
    }
    kit.simulate(BadLink::PERFECT);
    kit.settle();
    assert_eq!(x_of(&kit, own), 2.0);
}

#[test]
fn a_lost_change_of_footing_still_arrives() {
    let mut kit = kit();
    let (alice, own) = kit.join("alice");
    walk(&kit, alice, 0.0);
    kit.settle();
    kit.simulate(DEAD);
    let landed = Motion { on_ground: true, ..Pose::default().into() };
    kit[alice].world().player().unwrap().move_to(landed).unwrap();
    kit.run_for(TICK * 2);
    kit.simulate(BadLink::PERFECT);
    kit.settle();
    assert!(kit.world().entity(own).unwrap().motion().on_ground);
}

#[test]
fn only_unreliable_members_are_lost_and_only_to_others() {
    let mut kit = kit();
    let (alice, own) = kit.join("alice");
    let (bob, _) = kit.join("bob");
    kit.settle();
    kit.simulate(DEAD);
    let mut avatar = kit.edit::<server::Avatar>(own);
    avatar.set_aim([1.0, 2.0].into()).all_clients().glance_at([1.0, 2.0, 3.0].into());
    avatar.all_clients().on_chat("", "after");
    kit.run_for(TICK);
    kit.simulate(BadLink::PERFECT);
    kit.settle();
    let heard = |seat: Seat| ["aim", "glanceAt", "1 onChat"].map(|it| kit[seat].has_heard(it));
    assert_eq!((heard(alice), heard(bob)), ([true; 3], [false, false, true]));
}

#[test]
fn a_call_never_overtakes_a_move_made_before_it() {
    let links = [BadLink::PERFECT, BadLink { loss: 0.4, ..BadLink::POOR }];
    for (transport, link) in
        [(Transport::Udp, links[0]), (Transport::Udp, links[1]), (Transport::Tcp, links[0])]
    {
        let mut kit = kit();
        let config = bw_runtime::Config { transport, ..Default::default() };
        let alice = kit.connect_with(Entities, "alice", "", (), config);
        enter(&mut kit, alice);
        kit.simulate(link);
        for step in 0..60 {
            walk(&kit, alice, step as f32);
            // Some moves have left before the call, and some share its bundle.
            kit.run_for(TICK * (step % 3));
            say(&kit, alice, "here");
        }
        kit.run_until(|kit| kit.game().speakers.len() == 60);
        assert_eq!(kit.game().speakers, Vec::from_iter((0..60).map(|step| step as f32)));
    }
}

#[test]
fn logging_off_sends_the_last_move() {
    let mut kit = kit();
    let (alice, _) = kit.join("alice");
    walk(&kit, alice, 1.0);
    kit.settle();
    walk(&kit, alice, 7.0);
    kit[alice].session.log_off();
    kit.simulate(DEAD);
    kit.run_for(TICK);
    kit.simulate(BadLink::PERFECT);
    kit.settle();
    assert_eq!(kit.game().moves.last().unwrap().pose.position.x, 7.0);
    assert!(kit[alice].has_heard("the client logged off") && kit[alice].error.is_none());
}
