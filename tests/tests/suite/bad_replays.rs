//! Replay files that are cut off, damaged, hostile or still growing.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Cursor, Read};
use std::time::Duration;

use bw_runtime::replay::{MAX_BLOCK, Replay, ReplayError, ReplayFile, ReplayKey};
use bw_runtime::stream::{Encode, Rest};
use bw_runtime::support::MAX_LENGTH;
use bw_runtime::{Event, Limits, World, from_fn};
use bw_tests::arena::{DIGEST, Entities};
use p384::ecdsa::signature::hazmat::PrehashSigner;
use p384::pkcs8::{EncodePublicKey, LineEnding};
use sha2::{Digest, Sha256};

use crate::reference::replay::{key, path};

/// Where the recorded file has its number of ticks.
const COUNT: std::ops::Range<usize> = 107..111;
const FALCON: u16 = 6;

fn recorded() -> Vec<u8> {
    std::fs::read(path("arena.replay")).unwrap()
}

/// Plays to the end, and returns the number of ticks.
fn play(bytes: &[u8], key: Option<ReplayKey>) -> Result<u32, ReplayError> {
    let mut replay = Replay::new(Entities, ReplayFile::new(bytes, key)?)?;
    while replay.step(&mut ())? {}
    Ok(replay.position())
}

#[track_caller]
fn assert_fails(bytes: &[u8], words: &str) {
    let error = play(bytes, None).unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

/// A file of one chunk, signed by a function of each hash.
fn signed_file(ticks: &[(u32, &[u8])], length: u16, sign: impl Fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let sized = |bytes: &[u8]| (bytes.len() as u32, Rest(bytes)).to_bytes().unwrap();
    let chunk = ticks.iter().flat_map(|(time, bytes)| [time.to_le_bytes().into(), sized(bytes)]);
    let header = [&[0, 0, 9, 2][..], &DIGEST.0, &[10], &[0; 12], &length.to_le_bytes()].concat();
    let mut file = Vec::new();
    let mut signature = Vec::new();
    for (block, tail) in [(header, 4), (sized(&[]), 0), (sized(&Vec::from_iter(chunk).concat()), 0)]
    {
        signature = sign(&Sha256::digest([&signature[..], &block].concat()));
        signature.resize(length.into(), 0xAA);
        file.extend([&block[..], &signature, &vec![0; tail]].concat());
    }
    file
}

fn file(ticks: &[(u32, &[u8])]) -> Vec<u8> {
    signed_file(ticks, 0, |_| Vec::new())
}

/// A file of one tick that is not compressed.
fn with_records(records: &[u8]) -> Vec<u8> {
    file(&[(1, &[&[0], records].concat())])
}

fn zipped(plain: &[u8]) -> Vec<u8> {
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(plain, 1);
    let [a, b, c, _] = (plain.len() as u32).to_le_bytes();
    ([1, 0xFF, a, b, c], &packed[..]).to_bytes().unwrap()
}

/// A creation's content, with no properties.
fn falcon(id: i32) -> Vec<u8> {
    ((id, FALCON), [0u8; 25]).to_bytes().unwrap()
}

#[test]
fn a_cut_gives_the_whole_chunks_before_it() {
    let bytes = recorded();
    let mut counts = Vec::new();
    for length in 0..bytes.len() {
        match ReplayFile::new(&bytes[..length], None).and_then(ReplayFile::verify) {
            Err(ReplayError::CutOff { ticks }) => counts.push(ticks),
            other => panic!("{length} bytes give {other:?}"),
        }
    }
    counts.dedup();
    assert_eq!(counts, [0, 10, 20, 30, 40, 50, 60, 70]);

    let file = ReplayFile::new(Cursor::new(&bytes[..bytes.len() - 1]), key()).unwrap();
    let mut replay = Replay::new(Entities, file).unwrap();
    let error = replay.seek(75, &mut ()).unwrap_err();
    assert_eq!(error.to_string(), "the replay is cut off after 70 ticks");
    assert!(!replay.is_active() && replay.world().entities().count() > 0);
    replay.seek(5, &mut ()).unwrap();
    assert!(replay.step(&mut ()).unwrap());
}

#[test]
fn with_the_key_a_changed_byte_is_found() {
    let bytes = recorded();
    let key = key();
    // The last signature's padding is covered by nothing.
    for at in (0..bytes.len() - 3).step_by(41) {
        let mut bytes = bytes.clone();
        bytes[at] ^= 0x10;
        let outcome = ReplayFile::new(&*bytes, key.clone()).and_then(ReplayFile::verify);
        assert!(outcome.is_err(), "byte {at}");
    }
}

#[test]
fn with_no_key_damage_is_an_error_or_another_game() {
    let bytes = recorded();
    let mut random = fastrand::Rng::with_seed(4);
    let mut failures = 0;
    for _ in 0..400 {
        let mut bytes = bytes.clone();
        let at = random.usize(..bytes.len());
        bytes[at] ^= random.u8(1..);
        if play(&bytes, None).is_err() {
            failures += 1;
        }
    }
    // The rest fell on signatures, metadata and the like.
    assert!((200..400).contains(&failures));
}

#[test]
fn a_key_on_p384_verifies_its_own_files_only() {
    let secret = p384::ecdsa::SigningKey::from_slice(&[7; 48]).unwrap();
    let pem =
        p384::PublicKey::from(secret.verifying_key()).to_public_key_pem(LineEnding::LF).unwrap();
    let ours = ReplayKey::from_pem(&pem).ok();
    let bytes = signed_file(&[(1, &[]), (2, &[0, 9])], 104, |hash| {
        let signature: p384::ecdsa::Signature = secret.sign_prehash(hash).unwrap();
        signature.to_der().as_bytes().into()
    });
    assert_eq!(play(&bytes, ours.clone()).unwrap(), 2);
    for (bytes, key) in [(bytes, key()), (recorded(), ours), (file(&[(1, &[])]), key())] {
        assert!(matches!(play(&bytes, key), Err(ReplayError::BadSignature { offset: 0 })));
    }
    let error = ReplayKey::from_pem(&bw_tests::KEY.public_key().to_pem()).unwrap_err();
    assert!(error.to_string().contains("P-256 or P-384"));
}

#[test]
fn each_fault_of_the_container_is_named() {
    let changed = |at: usize, new: &[u8]| {
        let mut bytes = recorded();
        bytes[at..at + new.len()].copy_from_slice(new);
        bytes
    };
    assert_fails(b"PK\x03\x04", "no replay of protocol 2.9.0");
    assert_fails(&changed(4, &[0]), "bw defs diff");
    assert_fails(&changed(20, &[0]), "the tick rate is 0");
    assert_fails(&changed(COUNT.start, &[74]), "more ticks than the header says");
    assert_fails(&changed(COUNT.start, &[76]), "cut off after 75 ticks");
    assert_fails(&changed(COUNT.end, &[0xFF; 4]), "at byte 111 is damaged: its size is over");
    assert_fails(&changed(COUNT.end + 4, &[200]), "the metadata is not pairs");
    assert_fails(&file(&[(1, &[]), (3, &[])]), "does not follow");
    assert_fails(&file(&[]), "a tick is not whole");
    assert_eq!(play(&file(&[(u32::MAX, &[]), (0, &[0])]), None).unwrap(), 2);
}

#[test]
fn each_fault_of_a_record_is_named() {
    assert_fails(&file(&[(1, &[]), (2, &[1, 5, 1, 0])]), "tick 1 of the replay is damaged");
    assert_fails(&with_records(&[10]), "unknown kind");
    assert_fails(&with_records(&[1, 0, 0]), "at byte 1: needs 4 bytes, has 2");
    assert_fails(&with_records(&[3, 1, 0, 0, 0, 58, 0, 0, 0, 0]), "message 58 is no method");
    assert_fails(&with_records(&[4, 1, 0, 0, 0, 0, 0xFF, 0xFF, 0xFF, 0xFF]), "needs 4294967295");
    assert_fails(&with_records(&[6, 1, 0, 0, 0, 1, 0xFF, 0xFF, 0xFF, 0x3F]), "needs 4294967292");
    assert_fails(&with_records(&[&[0; 10][..], &[99; 27]].concat()), "no client type");
}

#[test]
fn a_record_that_cannot_be_applied_is_skipped() {
    let create = |content: &[u8]| [&[0; 5], content].concat();
    let records = [
        create(&[&[0], &falcon(1)[..]].concat()),
        create(&zipped(&falcon(1))),
        [&[1, 9][..], &[0; 31]].concat(),
        create(&zipped(&falcon(2))),
    ];
    let bytes = with_records(&records.concat());
    let mut replay = Replay::new(Entities, ReplayFile::new(&*bytes, None).unwrap()).unwrap();
    let mut skipped = 0;
    let count = |_: &World<Entities>, _, event: &Event<'_, Entities>| {
        if matches!(event, Event::Skipped(_)) {
            skipped += 1;
        }
    };
    replay.step(&mut from_fn(count)).unwrap();
    assert_eq!((skipped, replay.world().entities().count()), (2, 2));
}

#[test]
fn a_player_that_does_not_exist_has_no_events() {
    let bytes = with_records(&[6, 9, 0, 0, 0, 1, 1, 0, 0, 0, 2, 0, 0, 0]);
    let mut replay = Replay::new(Entities, ReplayFile::new(&*bytes, None).unwrap()).unwrap();
    let mut heard = Vec::new();
    replay.step(&mut from_fn(|_, id, event| heard.push(format!("{id} {event:?}")))).unwrap();
    assert_eq!(heard[0], "0 Skipped(UnknownEntity(EntityId(9)))");
    assert!(heard.iter().all(|line| line.starts_with("0 ")), "{heard:?}");
}

#[test]
fn what_a_file_can_make_us_hold_is_limited() {
    let bomb = [&[0; 5], &zipped(&vec![0; MAX_LENGTH])[..]].concat();
    assert_fails(&with_records(&bomb.repeat(MAX_BLOCK / MAX_LENGTH + 1)), "inflated bytes");

    let bytes = recorded();
    let file = ReplayFile::new(&*bytes, None).unwrap();
    let limits = Limits::default();
    let mut replay =
        Replay::with_limits(Entities, file, Limits { max_entities: 2, ..limits }).unwrap();
    assert!(replay.step(&mut ()).unwrap_err().to_string().contains("limit of entities"));
}

/// A download in progress.
struct Arriving<'a>(&'a RefCell<VecDeque<u8>>);

impl Read for Arriving<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.borrow_mut().read(buffer)
    }
}

#[test]
fn a_growing_file_plays_as_it_comes() {
    let mut bytes = recorded();
    bytes[COUNT].fill(0);
    let queue = RefCell::new(VecDeque::from(bytes[..300].to_vec()));
    let file = ReplayFile::new(Arriving(&queue), key()).unwrap();
    assert_eq!(file.header().ticks, None);
    let mut replay = Replay::new(Entities, file).unwrap();
    replay.set_growing(true);
    for piece in bytes[300..].chunks(13) {
        assert!(replay.is_active() && replay.position() % 10 <= 1);
        queue.borrow_mut().extend(piece);
        replay.update(Duration::from_secs(5), &mut ()).unwrap();
    }
    assert_eq!((replay.position(), replay.is_active()), (75, false));
}
