//! A server that asks for more memory, time or sockets than it should.

use bw_runtime::mercury::{Bundle, Length};
use bw_runtime::protocol::{Creation, ProtocolError, ServerMessage, Update};
use bw_runtime::schema::{EntityType, Schema};
use bw_runtime::stream::{Encode, Rest};
use bw_runtime::support::PathWriter;
use bw_runtime::{Config, EntityId, Error, Limits, LogOffReason, Pose, SpaceId, Status};
use bw_tests::arena::Monster;
use bw_tests::scene::Scene;

use super::scripted::{SESSION_KEY, Scripted, TICK, base_app, plain_config};

const SMALL: Limits =
    Limits { max_call: 64, max_queue: 64, max_bundle: 5000, max_entities: 8, max_stored: 10_000 };

/// What ends a session in which the server sends bundle after bundle.
fn end_of(mut write: impl FnMut(&mut Bundle, u16)) -> String {
    let mut client = Scripted::online(Config { limits: SMALL, ..plain_config() });
    for round in 0..1000 {
        client.send(|bundle| write(bundle, round));
        client.frame(TICK);
        if client.session.status() == Status::Offline {
            let Error::Disconnected(LogOffReason::Protocol(error)) = client.run_to_end() else {
                panic!("it was no protocol error")
            };
            return error.to_string();
        }
    }
    panic!("the session went on");
}

fn over(what: &'static str) -> String {
    ProtocolError::OverLimit(what).to_string()
}

#[test]
fn entities() {
    let create = |bundle: &mut Bundle, round| {
        let id = EntityId(i32::from(round) + 2);
        let type_id = Monster::TYPE_ID;
        Creation { id, type_id, pose: Pose::default(), is_detailed: false }.write(bundle, &());
    };
    assert_eq!(end_of(create), over("entities"));
}

#[test]
fn a_download_without_end() {
    let stream = |bundle: &mut Bundle, _| {
        ServerMessage::DownloadHeader { id: 1, description: "".into() }.write(bundle);
        let data = Rest(&[0; 1000]);
        ServerMessage::DownloadFragment { id: 1, counter: 0, is_last: false, data }.write(bundle);
    };
    assert_eq!(end_of(stream), over("stored bytes"));
}

#[test]
fn empty_space_data() {
    let add = |bundle: &mut Bundle, round: u16| {
        let space = SpaceId::NONE;
        let entry = round.into();
        ServerMessage::SpaceData { space, entry, key: 300, value: Rest(&[]) }.write(bundle);
    };
    assert_eq!(end_of(add), over("stored bytes"));
}

#[test]
fn a_long_bundle() {
    let voice =
        |bundle: &mut Bundle, _| ServerMessage::Voice { data: Rest(&[0; 5000]) }.write(bundle);
    assert_eq!(end_of(voice), "a bundle is over the limit of 5000 bytes");
}

#[test]
fn creations_that_inflate_and_are_then_skipped() {
    let mut creation = Bundle::new(bw_runtime::Transport::Udp);
    let id = EntityId(2);
    let type_id = Monster::TYPE_ID;
    Creation { id, type_id, pose: Pose::default(), is_detailed: false }.write(&mut creation, &());
    let mut content = creation.as_bytes()[4..].to_vec();
    content.resize(4000, 0xFF);
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(&content, 9);
    let wrapped = [&[9, 0xFF, 0xA0, 0x0F, 0][..], &packed.to_bytes().unwrap()].concat();
    let bombs = |bundle: &mut Bundle, _| {
        for _ in 0..3 {
            ServerMessage::CreateEntity { wrapped: Rest(&wrapped) }.write(bundle);
        }
    };
    assert_eq!(end_of(bombs), over("inflated bytes in a frame"));
}

#[test]
fn requests_whose_answers_it_does_not_take() {
    let enter = ServerMessage::Enter { id: EntityId(2), alias: 0 };
    for request in [enter, ServerMessage::ResetEntities { keep_player: true }] {
        let flood = |bundle: &mut Bundle, _| {
            for _ in 0..400 {
                request.write(bundle);
            }
        };
        assert_eq!(end_of(flood), over("requests whose answers it has not taken"));
    }
}

#[test]
fn switch_after_switch() {
    let mut client = Scripted::online(plain_config());
    for round in 1..20 {
        // The reply is never acknowledged, so the old link would linger.
        client.send(|bundle| bundle.request(51, Length::Fixed(9), round, &(base_app(), false)));
        client.open_channel(SESSION_KEY + round);
        assert_eq!((client.session.status(), client.links.len()), (Status::Online, 2));
    }
}

#[test]
fn a_tower_of_vehicles_needs_no_stack() {
    const TOP: i32 = 30_000;
    let mut scene = Scene::with_player();
    for id in 3..=TOP {
        scene.create(id, id - 1);
    }
    scene.create(2, 0);
    assert_eq!(scene.world.entities().count(), TOP as usize);
    assert_eq!(scene.world.entity(TOP).unwrap().position().x, 0.0);
    scene.leave(2);
    assert_eq!(scene.world.entities().count(), 1);
}

#[test]
fn a_ring_of_vehicles_ends() {
    let mut scene = Scene::with_player();
    scene.create(2, 0);
    scene.create(3, 2);
    scene.move_entity(2, 3, 1.0, false);
    scene.update();
    assert!(scene.world.entity(3).unwrap().position().x > 0.0);
    assert_eq!(
        scene.leave(2),
        "LeaveWorld:3 Left:3 LeaveAoi:3 LeaveWorld:2 Left:2 LeaveAoi:2 Destroyed:2"
    );
}

#[test]
fn a_crowd_of_passengers_cannot_come_and_go_for_a_few_bytes() {
    let mut scene = Scene::with_player();
    // Falling ids are the worst order for a sorted table.
    for id in (3..60_003).rev() {
        scene.create(id, 2);
    }
    let id = EntityId(2);
    let type_id = Monster::TYPE_ID;
    let vehicle = EntityId::NONE;
    let comes = Update::Create {
        id,
        type_id,
        vehicle,
        pose: Pose::default(),
        properties: [].as_slice().into(),
    };
    let updates = [comes, Update::Leave { id, stamps: &[] }].into_iter().cycle().take(800);
    let mut passed = 0;
    let mut refusal = None;
    for update in updates {
        if let Err(error) = scene.world.apply(update, &mut ()) {
            refusal = Some(error);
            break;
        }
        passed += 1;
    }
    assert_eq!(refusal, Some(ProtocolError::OverLimit("work for its bytes")));
    assert!((2..10).contains(&passed), "{passed}");
}

#[test]
fn a_full_ferry_may_come_and_go_in_every_frame() {
    let mut scene = Scene::with_player();
    for id in 3..1003 {
        scene.create(id, 2);
    }
    for _ in 0..200 {
        scene.create(2, 0);
        scene.leave(2);
        scene.update();
    }
    scene.create(2, 0);
    assert_eq!(scene.world.entities().count(), 1002);
}

#[test]
fn a_long_array_cannot_be_shifted_again_and_again_for_a_few_bytes() {
    const COUNT: usize = 4_000_000;
    let mut scene = Scene::with_player();
    scene.create(2, 0);
    let properties = &scene.world.schema().info().get(Monster::TYPE_ID).unwrap().properties;
    let index = properties.iter().position(|it| &*it.name == "scars").unwrap();
    let members = properties.len();
    let id = EntityId(2);
    scene.apply(Update::Property { id, index, value: &vec![0u16; COUNT].to_bytes().unwrap() });
    let refusal = (0..1000).find_map(|removed| {
        let path = PathWriter::default().enter(index, members).slice(0..1, COUNT - removed);
        let change = &path.to_bytes().unwrap();
        scene.world.apply(Update::Nested { id, is_slice: true, change }, &mut ()).err()
    });
    assert_eq!(refusal, Some(ProtocolError::OverLimit("work for its bytes")));
}
