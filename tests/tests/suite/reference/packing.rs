use bw_runtime::mercury::{Bundle, Message, Messages};
use bw_runtime::protocol::packing::*;
use bw_runtime::protocol::{Move, ON_GROUND, PackedMove, ServerMessage, Update};
use bw_runtime::stream::Rest;
use bw_runtime::support::Resolver;
use bw_runtime::{Constants, Direction, EntityId, SpaceId, Transport, Vector3};
use bw_tests::json::{Expect, vectors};
use serde_json::Value as Json;

#[track_caller]
fn assert_bits<const N: usize>(ours: [f32; N], expected: &Json) {
    assert_eq!(
        ours.map(f32::to_bits),
        expected.floats::<N>().map(f32::to_bits),
        "{ours:?} is not {expected}"
    );
}

#[test]
fn positions() {
    let vectors = vectors("packing.json");
    assert_eq!(scale_for(500.0), vectors["defaultScale"].float());
    for case in ["xz", "xyz", "xzDecode", "xyzDecode"].iter().flat_map(|&key| vectors[key].cases())
    {
        let scale = case["scale"].float();
        let bytes = case["bytes"].bytes();
        let (xz, y) = bytes.split_first_chunk().unwrap();
        let ([x, z], [x_error, z_error]) = unpack_xz(*xz, scale);
        let y = y.try_into().ok().map(u16::from_le_bytes);
        if let Some((y, y_error)) = y.map(unpack_y) {
            assert_bits([x, y, z], &case["unpacked"]);
            assert_bits([x_error, y_error, z_error], &case["error"]);
        } else {
            assert_bits([x, z], &case["unpacked"]);
            assert_bits([x_error, z_error], &case["error"]);
        }
        if let Some(value) = case["value"].as_array() {
            assert_eq!(
                pack_xz(value[0].float(), value[value.len() - 1].float(), scale),
                *xz,
                "{case}"
            );
            assert_eq!((value.len() == 3).then(|| pack_y(value[1].float())), y, "{case}");
        }
    }
}

#[test]
fn what_fits() {
    for limits in vectors("packing.json")["limits"].cases() {
        for (axis, name) in [(0, "xyz"), (1, "y"), (2, "xz")] {
            let fits = |offset: f32| {
                let offset = std::array::from_fn(|at| if at == axis { offset } else { 0.0 });
                fits(offset.into(), limits["scale"].float())
            };
            let least = limits[format!("{name}Min")].float();
            let most = limits[format!("{name}Max")].float();
            assert!(
                fits(least) && !fits(least.next_down()) && fits(most.next_down()) && !fits(most)
            );
        }
    }
}

#[test]
fn reference_positions() {
    for case in vectors("packing.json")["referencePosition"].cases() {
        assert_bits(reference_for(case["position"].floats().into()).to_array(), &case["reference"]);
    }
}

#[test]
fn angles() {
    let vectors = vectors("packing.json");
    for case in
        ["yaw", "yawPitch", "yawPitchRollFullPitch"].iter().flat_map(|&key| vectors[key].cases())
    {
        for (at, byte) in case["bytes"].bytes().into_iter().enumerate() {
            assert_eq!(pack_angle(case["value"][at].float()), byte, "{case}");
            assert_eq!(unpack_angle(byte), case["unpacked"][at].float(), "{case}");
        }
    }
    for case in vectors["yawPitchRoll"].cases() {
        let [yaw, pitch, roll] = case["value"].floats();
        let bytes = pack_angles(Direction { yaw, pitch, roll });
        assert_eq!(bytes[..], case["bytes"].bytes(), "{case}");
        let Direction { yaw, pitch, roll } = unpack_angles(bytes);
        assert_bits([yaw, pitch, roll], &case["unpacked"]);
    }
    for byte in 0..=255 {
        assert_eq!(unpack_angle(byte), vectors["angleByByte"][usize::from(byte)].float());
        assert_eq!(
            unpack_angles([0, byte, 0]).pitch,
            vectors["halfAngleByByte"][usize::from(byte)].float()
        );
    }
}

/// A move's position and angles, with the original's markers for what was not sent.
pub(crate) fn with_markers(moved: &Move) -> ([f32; 3], [f32; 3]) {
    (
        moved.position.map_or([ON_GROUND; 3], Vector3::to_array),
        moved.angles.map(|it| it.unwrap_or(f32::MAX)),
    )
}

#[test]
fn movement_messages() {
    let vectors = vectors("packing.json");
    let state = &vectors["connectionState"];
    let player = EntityId(state["player"].int());
    let scale = state["scale"].float();
    let space = SpaceId(1);
    let vehicle = EntityId::NONE;
    let position = Vector3::ZERO;
    let properties = Rest(&[]);
    let mut setup = Bundle::new(Transport::Udp);
    ServerMessage::CreateBasePlayer { id: player, type_id: 0, properties }.write(&mut setup);
    ServerMessage::CreateCellPlayer {
        space,
        vehicle,
        position,
        scale,
        roll: 0.0,
        pitch: 0.0,
        yaw: 0.0,
        properties,
    }
    .write(&mut setup);
    ServerMessage::Control { id: player, is_on: false }.write(&mut setup);
    let mut resolver = Resolver::new(&Constants::default());
    for pair in state["aliases"].cases() {
        ServerMessage::Enter { id: EntityId(pair[1].int()), alias: pair[0].int() }
            .write(&mut setup);
    }
    for pair in state["sentPositions"].cases() {
        resolver.note_move(pair[0].int(), pair[1].floats().into());
    }
    let mut setup = setup.as_bytes().to_vec();
    let mut setup = Messages::new(&mut setup);
    while let Some(message) = setup.next(ServerMessage::length).unwrap() {
        resolver.resolve(message).unwrap();
    }

    for case in vectors["connectionMessages"].cases() {
        let id = case["messageId"].int();
        let body = &case["bytes"].bytes();
        match resolver.resolve(Message { id, reply_id: None, body }).unwrap() {
            Some(Update::Move(moved)) => {
                let expected = &case["move"];
                let (position, angles) = with_markers(&moved);
                assert_eq!(
                    (moved.id.0, moved.vehicle.0),
                    (expected["entity"].int(), expected["vehicle"].int())
                );
                assert_bits(position, &expected["position"]);
                assert_bits(moved.error.to_array(), &expected["error"]);
                assert_bits(angles, &expected["direction"]);
            }
            other => assert!(other.is_none() && case["move"].is_null(), "{case}"),
        }
        assert_bits(resolver.reference().to_array(), &case["referenceAfter"]);

        let mut written = Bundle::new(Transport::Udp);
        match PackedMove::decode(id, body).unwrap() {
            Some(packed) => packed.write(&mut written),
            None => ServerMessage::decode(id, body).unwrap().unwrap().write(&mut written),
        }
        assert_eq!(written.as_bytes(), [&[id], &body[..]].concat());
    }
}
