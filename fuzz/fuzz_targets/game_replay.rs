//! A game's replay file, played to its end and again after a seek.

#![no_main]

use std::time::Duration;

use bw_fuzz::Game;
use bw_fuzz::arena::Entities;
use bw_runtime::game_replay::{GameReplay, GameReplayError, GameReplayFile, MAGIC};
use bw_runtime::mercury::Blowfish;

const WARSHIPS_KEY: u128 = 0x29B7C909_383F8488_FA98EC4E_131979FB;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // Half of the inputs are packets, which a real file would hold compressed and encrypted.
    let file = match input.split_first() {
        Some((choice, packets)) if choice & 1 == 1 => file_of(packets),
        _ => [&MAGIC, input].concat(),
    };
    if let Err(error) = play(&file) {
        std::hint::black_box(error.to_string());
    }
});

fn play(file: &[u8]) -> Result<(), GameReplayError> {
    let mut replay = GameReplay::new(Entities, GameReplayFile::from_bytes(file)?)?;
    let mut game = Game::default();
    // The file lacks zlib's checksum, so it always ends in an error.
    while replay.is_active() && replay.step(&mut game).is_ok() {
        game.blockers.clear();
    }
    replay.seek(Duration::ZERO, &mut game)
}

/// A file of Warships whose packets are one block of zlib that is stored as it is.
fn file_of(packets: &[u8]) -> Vec<u8> {
    let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
    let length = packets.len() as u16;
    let mut packed =
        [&[0x78, 0xDA, 1][..], &length.to_le_bytes(), &(!length).to_le_bytes(), packets].concat();
    packed.resize(packed.len().next_multiple_of(8), 0);
    Blowfish::new(&WARSHIPS_KEY.to_be_bytes()).unwrap().encrypt(&mut packed, &mut 0);
    let metadata = sized(br#"{"clientVersionFromExe":"15,4,0,1","vehicles":[]}"#);
    [&MAGIC[..], &[1, 0, 0, 0], &metadata, &u32::from(length).to_le_bytes(), &sized(&packed)]
        .concat()
}
