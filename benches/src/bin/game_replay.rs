//! The time from a game's replay on disk to its last callback, in turns with a peer.
//!
//! `cargo run --profile bench -p bw-benches --bin game_replay -- RES FILE [PEER...]`
//!
//! `PEER` is a command that is run with `RES` and `FILE` after it. It reads that file ten times, and
//! prints its best time in milliseconds. Neither side counts the loading of definitions.

use std::error::Error;
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use bw_runtime::from_fn;
use bw_runtime::game_replay::{GameReplay, GameReplayFile, Versions};

const TURNS: usize = 5;
const READS_PER_TURN: usize = 10;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [res, file, peer @ ..] = &arguments[..] else {
        return Err("usage: game_replay RES FILE [PEER...]".into());
    };
    let versions = Versions::one_set([res]);
    let mut ours = f64::INFINITY;
    let mut theirs = f64::INFINITY;
    for _ in 0..TURNS {
        for _ in 0..READS_PER_TURN {
            let start = Instant::now();
            play(file, &versions)?;
            ours = ours.min(start.elapsed().as_secs_f64() * 1e3);
        }
        if let [program, options @ ..] = peer {
            let output = Command::new(program).args(options).args([res, file]).output()?;
            theirs = theirs.min(str::from_utf8(&output.stdout)?.trim().parse()?);
        }
    }
    print!("bw {ours:.1} ms");
    if !peer.is_empty() {
        print!(", the peer {theirs:.1} ms: {:.2} times as fast", theirs / ours);
    }
    println!();
    Ok(())
}

fn play(path: &str, versions: &Versions) -> Result<(), Box<dyn Error>> {
    let file = GameReplayFile::open(path)?;
    let mut replay = GameReplay::new(versions.schema_for(&file)?, file)?;
    replay.world_mut().set_smoothing(|_| None);
    let mut handler = from_fn(|_, id, event| _ = black_box((id, event)));
    while replay.is_active() {
        replay.step(&mut handler)?;
    }
    Ok(())
}
