//! The server's own recording, against what the original's replay controller made of it.

use std::io::Cursor;
use std::path::PathBuf;
use std::time::Duration;

use bw_runtime::replay::{Replay, ReplayFile, ReplayKey};
use bw_runtime::schema::Schema;
use bw_runtime::{Context, EntityId, Event, Handler, ReplayEvent, SendError, World, from_fn};
use bw_tests::arena::*;
use bw_tests::json::{self, Expect};
use bw_tests::recording::Recording;
use serde_json::{Value as Json, json};

use super::sessions::Checker;

const TICK: Duration = Duration::from_millis(100);

pub(crate) fn path(name: &str) -> PathBuf {
    bw_tests::fixture("reference/sessions/replay").join(name)
}

pub(crate) fn key() -> Option<ReplayKey> {
    Some(ReplayKey::from_file(path("replay.pubkey")).unwrap())
}

fn open<S: Schema>(schema: S) -> Replay<S> {
    Replay::new(schema, ReplayFile::open(path("arena.replay"), key()).unwrap()).unwrap()
}

fn report() -> Vec<Json> {
    json::read_lines(&path("playback.jsonl"))
}

/// Takes a replay's own events, and leaves the rest to the checker of live sessions.
struct Report<'r>(Checker<'r>);

impl<S: Schema> Handler<S> for Report<'_> {
    fn handle(&mut self, world: &World<S>, id: EntityId, event: &Event<'_, S>) {
        let &Event::Replay(event) = event else { return self.0.handle(world, id, event) };
        let ours = match event {
            ReplayEvent::Tick { index, .. } => {
                json!({"event": "onReplayPostTick", "game_time": world.tick(), "tick": index})
            }
            ReplayEvent::Player { has_client } => {
                json!({"event": "onReplayPlayerStateChange", "entity": id.0, "is_player": has_client})
            }
            ReplayEvent::Sight { entity, is_seen } => json!({
                "event": "onReplayAoIChange", "entity": entity.0, "entered": is_seen, "player": id.0
            }),
            _ => json!({"event": "onReplayFinish"}),
        };
        assert_eq!(Some(ours), self.0.expected.pop_front());
    }
}

fn play<S: Schema>(schema: S) {
    let mut replay = open(schema);
    replay.set_move_repeats(None);
    let mut report = Report(Checker::of("replay", report().iter().skip(2)));
    while replay.is_active() {
        replay.update(Duration::from_millis(37), &mut report).unwrap();
    }
    assert_eq!(report.0.expected.front(), None, "not reported");
}

/// Every entity with its pose and properties, the space's data, and who sees whom.
fn state(replay: &Replay<Entities>) -> String {
    let sights = replay.players().map(|id| (id, Vec::from_iter(replay.seen_by(id))));
    let world = replay.world();
    let poses = Vec::from_iter(world.entities().map(|it| (it.id(), it.local_pose(), it.values())));
    let data = Vec::from_iter(world.space_data());
    format!("{poses:?} {data:?} {:?} {}", Vec::from_iter(sights), world.tick())
}

#[test]
fn through_generated_types() {
    play(Entities);
}

#[test]
fn through_definitions_loaded_at_run_time() {
    play(bw_tests::dynamic_arena());
}

#[test]
fn the_header_and_the_signatures() {
    let file = ReplayFile::open(path("arena.replay"), key()).unwrap();
    let report = report();
    let header = file.header();
    let expected = &report[1];
    assert_eq!(header.digest.to_string(), expected["digest"]);
    assert_eq!(header.tick_rate, expected["hertz"]);
    assert_eq!(header.created, expected["timestamp"]);
    assert_eq!(header.ticks, Some(expected["ticks"].int()));
    let pairs = header.metadata.iter().map(|(key, value)| (key.to_string(), value.to_string()));
    assert_eq!(Json::from_iter(pairs), report[0]["meta_data"]);
    assert_eq!(file.verify().unwrap(), expected["ticks"]);
}

#[test]
fn stubs_hear_it_as_they_hear_a_server() {
    struct Wolf;
    impl MonsterStub<Vec<String>> for Wolf {
        fn howl(&mut self, cx: &mut Context<'_, Monster, Vec<String>>, sound: &bw_runtime::BStr) {
            assert_eq!(cx.cell().strike(1), Err(SendError::Offline));
            cx.game.push(sound.to_string());
        }
    }
    let mut stubs = EntityFactory::new().monster(|_| Wolf).build();
    let mut heard = Vec::new();
    open(Entities).seek(u32::MAX, &mut stubs.with(&mut heard)).unwrap();
    let howls = report().into_iter().filter(|event| event["method"] == "howl");
    assert_eq!(heard, Vec::from_iter(howls.map(|it| it["args"][0].text().to_owned())));
    assert!(!heard.is_empty());
}

#[test]
fn time_and_speed_decide_the_position() {
    let mut replay = open(Entities);
    let mut after = |speed, dt| {
        replay.set_speed(speed);
        replay.update(dt, &mut ()).unwrap();
        (replay.position(), (replay.world().server_time() * 1000.0).round() as u32)
    };
    // The first tick, number 41, plays alone.
    assert_eq!(after(1.0, TICK * 50), (1, 4100));
    assert_eq!(after(1.0, TICK / 2), (1, 4150));
    assert_eq!(after(1.0, TICK / 2), (2, 4200));
    assert_eq!(after(4.0, TICK), (6, 4600));
    assert_eq!(after(0.25, TICK * 5), (7, 4725));
    for paused in [0.0, -1.0, f64::NAN] {
        assert_eq!(after(paused, TICK * 50), (7, 4725));
    }
    assert_eq!(after(f64::INFINITY, TICK).0, 75);
    assert!(!replay.is_active());
}

#[test]
fn a_seek_either_way_gives_the_world_that_playing_gives() {
    let mut played = open(Entities);
    let mut sought = open(Entities);
    played.world_mut().set_smoothing(|_| None);
    let mut states = vec![state(&played)];
    while played.step(&mut ()).unwrap() {
        states.push(state(&played));
    }
    assert_eq!(states.len(), 76);
    for position in [30, 31, 12, 75, 0, 200, 44, 1, 60] {
        sought.seek(position, &mut ()).unwrap();
        assert_eq!(sought.position(), position.min(75));
        assert_eq!(state(&sought), states[position.min(75) as usize], "at {position}");
        assert_eq!(sought.is_active(), position <= 75);
    }
}

#[test]
fn a_seek_teleports_and_going_back_resets() {
    let mut replay = open(Entities);
    let mut moves = 0;
    let mut resets = 0;
    let mut alive = 0;
    let mut handler = from_fn(|_, _, event| match event {
        Event::ServerMove(moved) => {
            assert!(!moved.is_volatile);
            moves += 1;
        }
        Event::EntitiesReset => resets += 1,
        Event::Created => alive += 1,
        Event::Destroyed => alive -= 1,
        _ => {}
    });
    replay.seek(75, &mut handler).unwrap();
    replay.seek(0, &mut handler).unwrap();
    drop(handler);
    let recorded = report().iter().filter(|it| it["event"] == "onEntityMoveWithError").count();
    assert_eq!((moves, resets, alive), (recorded, 1, 0));
}

#[test]
fn an_idle_entity_gets_its_last_move_every_sixth_tick() {
    let mut replay = open(Entities);
    let mut moves = Vec::new();
    let mut handler = from_fn(|world, id, event| {
        if id.0 == 2402
            && let Event::ServerMove(moved) = event
        {
            moves.push((world.tick(), *moved));
        }
    });
    while replay.step(&mut handler).unwrap() {}
    drop(handler);
    // The file has its last two moves in ticks 80 and 104, and ends with tick 115.
    let repeats = moves.windows(2).filter(|pair| pair[0].1 == pair[1].1).map(|pair| pair[1].0);
    assert_eq!(Vec::from_iter(repeats), [86, 92, 98, 110]);
}

#[test]
fn it_need_not_be_at_the_start_of_its_source() {
    let bytes = [b"archive".to_vec(), std::fs::read(path("arena.replay")).unwrap()].concat();
    let mut source = Cursor::new(bytes);
    source.set_position(7);
    let mut replay = Replay::new(Entities, ReplayFile::new(source, key()).unwrap()).unwrap();
    for position in [25, 3, 75] {
        replay.seek(position, &mut ()).unwrap();
        assert_eq!(replay.position(), position);
    }
}

/// `sessions` plays each recording that has a login, and `discovery` the one that has none.
#[test]
fn no_recording_is_left_out() {
    let folders = bw_tests::fixture("reference/sessions").read_dir().unwrap();
    let names = Vec::from_iter(folders.map(|it| it.unwrap().file_name().into_string().unwrap()));
    let no_login = names.iter().filter(|name| !Recording::named(name).has_login());
    assert_eq!(Vec::from_iter(no_login), ["discovery"]);
    assert_eq!(names.len(), 44);
}
