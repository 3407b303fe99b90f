//! Replays that the server writes.

use std::collections::BTreeSet;
use std::path::Path;

use bw_runtime::replay::{Replay, ReplayFile, ReplayKey, ReplaySigningKey};
use bw_runtime::{Event, Motion, Pose, from_fn};

use crate::rpg::server::Wolf;
use crate::rpg::{Entities, KitExt, SECOND, accounts, generated, start};

/// Returns how many ticks the server has run meanwhile.
fn record(path: &Path, key: &ReplaySigningKey) -> u32 {
    let mut kit = start(accounts());
    let wolf = kit.spawn(Wolf { story: "old".into(), scars: vec![1], mood: 9 }, 1.0);
    kit.run_for(SECOND);
    let field = kit.world_mut().named_space("field");
    let first_tick = kit.world().tick();
    kit.world_mut()
        .start_recording(field, path, key, &[("match", "final"), ("game", "rpg")])
        .unwrap();
    let taken = kit.world_mut().start_recording(field, path, key, &[]);
    assert!(taken.unwrap_err().to_string().contains("is being recorded"));

    let (_, alice) = kit.enter("alice");
    kit.world_mut().add_space_data(field, 300, "rain");
    kit.hero_mut(alice).set_level(2).set_gold(5).own_client().on_chat("private");
    kit.hero_mut(alice).move_to(Motion { vehicle: wolf, ..Pose::at([0.0, 1.0, 0.0]).into() });
    kit.run_for(SECOND);
    let mut wolf_mut = kit.wolf_mut(wolf);
    wolf_mut.set_story("new".into()).set_mood(1).edit_scars(|it| it.push(2));
    wolf_mut.all_clients().howl(3);
    wolf_mut.all_clients().sniff();
    wolf_mut.move_to_point([5.0, 0.0, 0.0], 4.0, |this, _| this.world.destroy(this.id));
    kit.stall(SECOND / 2);
    kit.run_for(2 * SECOND);
    let ticks = kit.world().tick() - first_tick;
    kit.stop();
    ticks
}

#[test]
fn a_recorded_space_plays_back_with_what_is_exposed_for_replay() {
    let folder = tempfile::tempdir().unwrap();
    let path =
        std::env::var_os("BW_TEST_REPLAY").map_or(folder.path().join("match.replay"), Into::into);
    let key = ReplaySigningKey::from_pem(&ReplaySigningKey::generate().to_pem()).unwrap();
    let ticks = record(&path, &key);
    std::fs::write(path.with_extension("pubkey"), key.public_pem()).unwrap();

    let public = ReplayKey::from_file(path.with_extension("pubkey")).unwrap();
    let file = ReplayFile::open(&path, Some(public)).unwrap();
    assert_eq!(file.header().ticks, Some(ticks + 1));
    assert_eq!(
        file.header().metadata,
        [("game".into(), "rpg".into()), ("match".into(), "final".into())]
    );
    let mut replay = Replay::new(Entities, file).unwrap();
    let mut log = Vec::new();
    let mut handler = from_fn(|world, id, event| {
        if let Event::Entered
        | Event::Left
        | Event::Call(_)
        | Event::Changed(_)
        | Event::Skipped(_) = event
        {
            log.push(event.describe(world, id).to_string());
        }
    });
    replay.step(&mut handler).unwrap();
    let wolf = replay.world().of::<generated::Wolf>().next().unwrap().props().clone();
    assert_eq!((&*wolf.story, wolf.scars, wolf.mood), ("old", vec![1], 0));
    while replay.world().of::<generated::Wolf>().next().is_some() {
        replay.step(&mut handler).unwrap();
    }
    let hero = replay.world().of::<generated::Hero>().next().unwrap();
    assert_eq!((hero.props().gold, hero.position().to_array()), (0, [5.0, 1.0, 0.0]));
    while replay.step(&mut handler).unwrap() {}
    drop(handler);
    let expected = [
        "Wolf 1 entered",
        "Hero 2 entered",
        "Hero 2 level = 2",
        r#"Wolf 1 story = "new""#,
        "Wolf 1 scars[1..1] = [2]",
        "Wolf 1 howl(3)",
        // A client keeps a passenger on its vehicle until its filter has played the next move.
        "Hero 2 left",
        "Wolf 1 left",
        "Hero 2 entered",
        "Hero 2 left",
    ];
    assert_eq!(log, expected);
}

/// Two signatures with one nonce have the same `r`, and give the private key away.
#[test]
fn each_block_is_signed_with_a_nonce_of_its_own() {
    const SIGNATURE: usize = 72;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("match.replay");
    record(&path, &ReplaySigningKey::generate());
    let bytes = std::fs::read(&path).unwrap();
    let mut starts = vec![35];
    let mut block = 35 + SIGNATURE + 4;
    while let Some(&size) = bytes[block..].first_chunk() {
        starts.push(block + 4 + u32::from_le_bytes(size) as usize);
        block = starts[starts.len() - 1] + SIGNATURE;
    }
    let r = |&start: &usize| {
        let der = &bytes[start..][..2 + usize::from(bytes[start + 1])];
        p256::ecdsa::Signature::from_der(der).unwrap().r().to_string()
    };
    assert!(starts.len() > 5);
    assert_eq!(BTreeSet::from_iter(starts.iter().map(r)).len(), starts.len());
}
