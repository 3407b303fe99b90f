//! What a client that ignores the rules can do, which is nothing.

use bw_runtime::mercury::Bundle;
use bw_runtime::protocol::{ClientMessage, ServerCall, Side};
use bw_runtime::schema::Schema;
use bw_runtime::stream::{Encode, Rest};
use bw_runtime::{EntityId, Motion, Pose, Transport};
use bw_server::testing::Seat;
use bw_server::{Config, Departure, Limits};

use crate::lab::{Entities, Kit, KitExt, SECOND, enter, kit, kit_with, server};

fn send(kit: &mut Kit, seat: Seat, write: impl FnOnce(&mut Bundle)) {
    kit[seat].session.send_unchecked(write).unwrap();
    kit.settle();
}

fn cell_call<A: Encode>(
    method: (&str, &str),
    target: EntityId,
    args: A,
) -> impl Fn(&mut Bundle) + use<A> {
    let methods = Entities.info().find(method.0).unwrap().exposed(Side::Cell);
    let index = methods.iter().position(|it| &*it.name == method.1).unwrap();
    let call = ServerCall { side: Side::Cell, target, index, args };
    move |bundle| call.write(bundle, &arena::CONSTANTS)
}

type Violation<'a> = &'a dyn Fn(&mut Bundle);

const SAY: (&str, &str) = ("Avatar", "say");
const STRIKE: (&str, &str) = ("Monster", "strike");

#[test]
fn a_method_for_the_own_client_is_refused_to_others() {
    let mut kit = kit();
    let (mallory, own) = kit.join("mallory");
    let (_, other) = kit.join("bob");
    kit.settle();
    for target in [other, own, EntityId::NONE] {
        send(&mut kit, mallory, cell_call(SAY, target, "hi"));
    }
    assert_eq!(kit.game().calls, ["1 says hi as 1"; 2]);
    assert_eq!(kit.stats().refused, 1);
}

#[test]
fn a_target_must_be_in_view() {
    let mut kit = kit();
    let (mallory, _) = kit.join("mallory");
    let [near, far] = [10.0, 600.0].map(|x| kit.spawn(server::Monster::default(), x));
    let world = kit.server().1;
    let cave = world.create_space();
    let elsewhere = world.create(server::Monster::default()).place(cave, Pose::default()).id();
    kit.settle();
    for target in [far, elsewhere, EntityId(999), EntityId(-1), near] {
        send(&mut kit, mallory, cell_call(STRIKE, target, 3u8));
    }
    assert_eq!(kit.game().calls, ["1 strikes 2 for 3"]);
    assert_eq!(kit.stats().refused, 4);
}

#[test]
fn what_no_client_sends_ends_that_session_alone() {
    let unexposed = ServerCall { side: Side::Base, target: EntityId::NONE, index: 40, args: () };
    let long = "x".repeat(5000);
    let violations: [(&str, Violation<'_>); 5] = [
        ("exposes no base method 40", &|bundle| unexposed.write(bundle, &arena::CONSTANTS)),
        ("", &cell_call(SAY, EntityId::NONE, Rest(&[9, b'x']))),
        ("", &cell_call(SAY, EntityId::NONE, ("hi", 0u8))),
        ("", &cell_call(SAY, EntityId::NONE, &[0xFFu8][..])),
        ("over the limit of 4096", &cell_call(SAY, EntityId::NONE, &*long)),
    ];
    let mut kit = kit();
    let (bob, _) = kit.join("bob");
    for (cause, write) in violations {
        let (mallory, _) = kit.join("mallory");
        send(&mut kit, mallory, write);
        let departure = kit.server().0.departures.pop();
        assert!(
            matches!(&departure, Some((_, Departure::Broken(what))) if what.contains(cause)),
            "{departure:?}"
        );
        assert!(!kit[mallory].is_active() && kit[bob].is_active());
    }
    assert!(kit.game().calls.is_empty());
}

#[test]
fn only_its_controller_moves_an_entity() {
    let mut kit = kit();
    let (mallory, own) = kit.join("mallory");
    let (_, other) = kit.join("bob");
    let falcon = kit.spawn(server::Falcon::default(), 0.0);
    kit.settle();
    let pose = Pose::at([7.0, 0.0, 0.0]);
    let move_ward = |id| {
        move |bundle: &mut Bundle| ClientMessage::WardMove { id, pose: pose.into() }.write(bundle)
    };
    send(&mut kit, mallory, move_ward(other));
    send(&mut kit, mallory, move_ward(falcon));
    kit.edit::<server::Avatar>(own).control_by(None);
    send(&mut kit, mallory, |bundle| {
        ClientMessage::Move { pose: pose.into(), number: 0 }.write(bundle)
    });
    assert!(kit.world().entities().all(|it| it.position().x == 0.0));

    let client = kit.world().entity(own).unwrap().client();
    kit.edit::<server::Falcon>(falcon).control_by(client);
    kit.settle();
    kit[mallory].world().entity(falcon).unwrap().move_to(pose).unwrap();
    kit.settle();
    assert_eq!(kit.world().entity(falcon).unwrap().position().x, 7.0);
}

#[test]
fn an_impossible_or_forbidden_move_is_corrected() {
    let mut kit = kit();
    let (mallory, id) = kit.join("mallory");
    let unseen = kit.spawn(server::Ferry::default(), 900.0);
    kit.server().0.wall = Some(50.0);
    let at = |x: f32| Motion::from(Pose::at([x, 0.0, 0.0]));
    let riding = |vehicle| Motion { vehicle, ..at(1.0) };
    for Motion { pose, vehicle, .. } in [
        at(f32::NAN),
        at(f32::NEG_INFINITY),
        at(-2e9),
        at(51.0),
        riding(id),
        riding(unseen),
        riding(EntityId(77)),
    ] {
        kit[mallory].log.clear();
        send(&mut kit, mallory, |bundle| {
            ClientMessage::MoveExplicit { vehicle, pose: pose.into(), on_ground: false, number: 0 }
                .write(bundle)
        });
        assert_eq!(kit.world().entity(id).unwrap().motion(), at(0.0));
        assert_eq!(kit[mallory].log, ["Avatar 1 corrected"]);
    }
    kit[mallory].world().player().unwrap().move_to(at(49.0)).unwrap();
    kit.settle();
    assert_eq!(kit.world().entity(id).unwrap().motion(), at(49.0));
}

#[test]
fn a_panic_in_a_handler_drops_its_caller_only() {
    let mut kit = kit();
    let (mallory, _) = kit.join("mallory");
    let (bob, _) = kit.join("bob");
    send(&mut kit, mallory, cell_call(SAY, EntityId::NONE, "panic"));
    send(&mut kit, bob, cell_call(SAY, EntityId::NONE, "still here"));
    assert_eq!(
        kit.game().departures,
        [("mallory".into(), Departure::GameFailed("the handler was told to".into()))]
    );
    assert!(!kit[mallory].is_active() && kit[bob].has_heard("still here"));
}

#[test]
fn a_flood_is_cut_off_at_the_limit() {
    let mut kit = kit();
    let (mallory, _) = kit.join("mallory");
    let say = cell_call(SAY, EntityId::NONE, "");
    send(&mut kit, mallory, |bundle| {
        for _ in 0..5000 {
            say(bundle);
        }
    });
    assert_eq!(kit.game().departures, [("mallory".into(), Departure::Flooding)]);
    assert_eq!(kit.game().calls.len(), 1000);
}

#[test]
fn a_client_that_stops_reading_is_dropped_at_its_backlog() {
    for transport in [Transport::Udp, Transport::Tcp] {
        let limits = Limits { max_backlog: 100_000, ..Limits::default() };
        let mut kit = kit_with(Config { limits, ..Config::local() });
        let slow = kit.connect_with(
            Entities,
            "slow",
            "",
            (),
            bw_runtime::Config { transport, ..Default::default() },
        );
        let id = enter(&mut kit, slow);
        let (bob, _) = kit.join("bob");
        kit[slow].is_frozen = true;
        for _ in 0..200 {
            if let Some(mut avatar) = kit.server().1.get_mut::<server::Avatar>(id) {
                avatar.own_client().on_chronicle([0; 10_000]);
            }
            kit.run_for(SECOND / 10);
        }
        assert_eq!(kit.game().departures, [("slow".into(), Departure::TooSlow)], "{transport}");
        assert!(kit[bob].is_active());
    }
}

#[test]
fn a_change_of_control_leaves_both_sides_with_one_position() {
    let mut kit = kit();
    let (alice, own) = kit.join("alice");
    let client = kit.world().entity(own).unwrap().client();
    let falcon = kit.spawn(server::Falcon::default(), 0.0);
    kit.edit::<server::Falcon>(falcon).control_by(client);
    kit.settle();
    let seen_x = |kit: &Kit, id| kit[alice].world().entity(id).unwrap().position().x;
    for id in [own, falcon] {
        let mut entity = kit.server().1.entity_mut(id).unwrap();
        entity.control_by(None).move_to(Pose::at([7.0, 0.0, 0.0])).control_by(client);
        kit.settle();
        assert_eq!(seen_x(&kit, id), 7.0);
    }

    // Nothing is streamed of this type, so only a correction can undo a move that came too late.
    let (lab, world) = kit.server();
    let mut item = world.create(server::DroppedItem::default());
    let id = item.give_client(client.unwrap()).place(lab.space, Pose::default()).id();
    kit.settle();
    kit[alice].world().player().unwrap().move_to(Pose::at([3.0, 0.0, 0.0])).unwrap();
    kit.edit::<server::DroppedItem>(id).control_by(None);
    kit.settle();
    assert_eq!(seen_x(&kit, id), 0.0);
}
