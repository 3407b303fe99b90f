//! Random scenes of vehicles, blocking, resets and restores, against the original's entity model.
//!
//! Each line of the log is a step, `->`, and the callbacks that the original made for it.

use bw_runtime::dynamic::Dynamic;
use bw_runtime::protocol::Update;
use bw_runtime::schema::{EntityType, Schema};
use bw_runtime::{EntityId, Pose, SpaceId};
use bw_tests::arena::Avatar;
use bw_tests::scene::Scene;

/// An Avatar's default properties as they come with its base, and with its cell.
fn player_properties(schema: &Dynamic) -> [Vec<u8>; 2] {
    let id = Avatar::TYPE_ID;
    let info = schema.info().get(Avatar::TYPE_ID).unwrap();
    let codec = schema.entity_at(id).unwrap();
    let defaults = schema.create(id).unwrap();
    let bytes = |&index: &u8| {
        let value = schema.property(&defaults, index.into()).unwrap().to_value();
        codec.property_at(index.into()).unwrap().codec().encode(&value).unwrap()
    };
    [&info.base_properties, &info.cell_properties].map(|part| part.iter().flat_map(bytes).collect())
}

fn play(scene: &mut Scene, step: &str, [base, cell]: &[Vec<u8>; 2]) -> String {
    let mut words = step.split(' ');
    let verb = words.next().unwrap();
    let first = words.next().map_or(0, |it| it.parse().unwrap());
    let second = words.next().map_or(0, |it| it.parse().unwrap());
    let id = EntityId(first);
    let space = SpaceId(1);
    let pose = Pose::default();
    match verb {
        "base" => {
            scene.apply(Update::CreateBasePlayer { id, type_id: Avatar::TYPE_ID, properties: base })
        }
        "cell" => {
            scene.apply(Update::CreateCellPlayer { space, vehicle: id, pose, properties: cell })
        }
        "restore" => {
            let vehicle = id;
            let id = scene.world.player().unwrap().id();
            let properties = &[&base[..], cell].concat();
            scene.apply(Update::Restore { id, space, vehicle, pose, properties })
        }
        "force" => {
            scene.apply(Update::ForcedPosition { id, space, vehicle: EntityId(second), pose })
        }
        "reset" => scene.apply(Update::Reset { keep_player: first == 1 }),
        "create" => scene.create(first, second),
        "move" | "teleport" => scene.move_entity(first, second, 0.0, verb == "move"),
        "leave" => scene.leave(first),
        "call" => scene.call(first),
        "set" => scene.set_health(first, 1),
        "update" => scene.update(),
        "block" => {
            scene.log.blocks.insert(id);
            String::new()
        }
        "release" => {
            scene.log.blocks.remove(&id);
            scene.log.blockers.remove(&id);
            scene.update()
        }
        _ => panic!("unknown step {step:?}"),
    }
}

#[test]
fn callbacks_come_in_the_same_order() {
    let paths = bw_tests::list_reference("vectors");
    let path = paths.into_iter().find(|path| path.ends_with("entity-model.txt"));
    let path = path.unwrap_or_else(|| bw_tests::fixture("reference/vectors/entity-model.txt"));
    let log = std::fs::read_to_string(path).unwrap();
    let properties = player_properties(&bw_tests::dynamic_arena());
    let mut scene = Scene::default();
    let mut scenes = 0;
    for (line, number) in log.lines().zip(1..) {
        let Some((step, theirs)) = line.split_once(" ->") else {
            scene = Scene::default();
            scenes += 1;
            continue;
        };
        scene.world.set_smoothing(|_| None);
        assert_eq!(play(&mut scene, step, &properties), theirs.trim(), "line {number}: {step}");
    }
    assert!(scenes >= 60, "{scenes} scenes");
}

/// The original fails an assertion here, so no scene of the log does this.
#[test]
fn a_restore_can_take_the_player_off_its_vehicle() {
    let mut scene = Scene::default();
    let properties = player_properties(&bw_tests::dynamic_arena());
    for step in ["base 1", "create 2 0", "cell 2"] {
        play(&mut scene, step, &properties);
    }
    assert_eq!(
        play(&mut scene, "restore 0", &properties),
        "LeaveWorld:1 Left:1 LeaveAoi:1 LeaveWorld:2 Left:2 LeaveAoi:2 Destroyed:2 \
         EnterAoi:1 EnterWorld:1 Entered:1"
    );
}
