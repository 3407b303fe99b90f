//! A replay file with no key, played to its end and again after a seek.

#![no_main]

use std::io::Cursor;
use std::time::Duration;

use bw_fuzz::arena::{DIGEST, Entities};
use bw_fuzz::{Game, LIMITS};
use bw_runtime::replay::{Replay, ReplayError, ReplayFile};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // Half of the inputs are the ticks' own records, which a real file would hold compressed.
    let file = match input.split_first() {
        Some((choice, ticks)) if choice & 1 == 1 => file_of(ticks),
        _ => input.to_vec(),
    };
    if let Err(error) = play(&file) {
        std::hint::black_box(error.to_string());
    }
});

fn play(file: &[u8]) -> Result<(), ReplayError> {
    let file = ReplayFile::new(Cursor::new(file), None)?;
    let mut replay = Replay::with_limits(Entities, file, LIMITS)?;
    let mut game = Game::default();
    while replay.is_active() {
        replay.update(Duration::from_millis(250), &mut game)?;
        game.blockers.clear();
    }
    replay.seek(replay.position() / 2, &mut game)
}

/// A file with empty signatures, no metadata and one chunk.
fn file_of(ticks: &[u8]) -> Vec<u8> {
    let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
    let tick = |(records, time): (Vec<u8>, u32)| {
        [time.to_le_bytes().into(), sized(&[&[0], &records[..]].concat())].concat()
    };
    let chunk: Vec<u8> = bw_fuzz::pieces(ticks).zip(1..).flat_map(tick).collect();
    [&[0, 0, 9, 2][..], &DIGEST.0, &[10], &[0; 18], &sized(&[]), &sized(&chunk)].concat()
}
