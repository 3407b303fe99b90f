use blowfish::cipher::{BlockCipherEncrypt, KeyInit};
use bw_runtime::mercury::Blowfish;
use bw_runtime::stream::Reader;
use bw_runtime::support::{Packet, read_zip};
use bw_tests::json::{Expect, vectors};
use serde_json::Value as Json;

fn cipher(case: &Json) -> Blowfish {
    Blowfish::new(&case["key"].bytes()).unwrap()
}

#[test]
fn key_lengths() {
    for case in vectors("crypto.json")["keyLengths"].cases() {
        assert_eq!(Blowfish::new(&vec![7; case["length"].int()]).is_ok(), case["accepted"]);
    }
}

#[test]
fn blocks_and_streams() {
    let vectors = vectors("crypto.json");
    for case in vectors["block"].cases().iter().chain(vectors["streams"].cases()) {
        let mut bytes = case["clear"].bytes();
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        cipher(case).encrypt(&mut bytes, &mut 0);
        assert_eq!(bytes, case["encrypted"].bytes());
        cipher(case).decrypt(&mut bytes, &mut 0);
        assert_eq!(bytes, case.get("decrypted").unwrap_or(&case["clear"]).bytes());
    }
}

#[test]
fn packets() {
    for case in vectors("crypto.json")["packets"].cases() {
        let clear = case["clear"].bytes();
        let mut encrypted = case["encrypted"].bytes();
        let mut sealed = clear.clone();
        cipher(case).seal(&mut sealed);
        if case["padByte"] == 0 {
            assert_eq!(sealed, encrypted);
        } else {
            // The original pads with whatever was in memory.
            cipher(case).decrypt(&mut sealed, &mut 0);
            assert!(sealed[clear.len()..sealed.len() - 5].iter().all(|&byte| byte == 0));
        }
        assert_eq!(*cipher(case).open(&mut encrypted).unwrap(), clear);
    }
}

#[test]
fn damaged_packets() {
    for case in vectors("crypto.json")["packetsReceived"].cases() {
        let opened =
            cipher(case).open(&mut case["encrypted"].bytes()).map(|clear| clear.to_vec()).ok();
        // The original takes a padding count of 0, which no sender writes.
        let is_sound = case["accepted"] == true && case["about"] != "wastage 0";
        assert_eq!(opened, is_sound.then(|| case["clear"].bytes()), "{case}");
    }
}

#[test]
fn checksums() {
    let vectors = vectors("crypto.json");
    for case in vectors["checksums"].cases() {
        let packet = case["withChecksum"].bytes();
        let mut damaged = packet.clone();
        *damaged.last_mut().unwrap() ^= 1;
        // Some of these have random bytes for their other footers, which are read later.
        let is_bad = |packet| {
            Packet::parse(packet).err() == Some(bw_runtime::mercury::PacketError::BadChecksum)
        };
        assert!(!is_bad(&packet) && is_bad(&damaged), "{case}");
    }
    for case in vectors["checksumsReceived"].cases() {
        assert_eq!(Packet::parse(&case["packet"].bytes()).is_ok(), case["accepted"], "{case}");
    }
}

#[test]
fn compression() {
    let vectors = vectors("crypto.json");
    for case in vectors["compression"].cases().iter().chain(vectors["compressionReceived"].cases())
    {
        let stream = case["stream"].bytes();
        let mut reader = Reader::new(&stream);
        let content =
            read_zip(&mut reader).ok().map(|content| (content.to_vec(), reader.rest().len()));
        let unread = case.get("unread").map_or(0, Expect::int);
        assert_eq!(
            content,
            (case["accepted"] != false).then(|| (case["clear"].bytes(), unread)),
            "{case}"
        );
    }
}

/// Every length, so that each width of interleaving meets each tail.
#[test]
fn agrees_with_the_blowfish_crate() {
    let mut random = fastrand::Rng::with_seed(1);
    for blocks in 0..200 {
        let mut bytes =
            |count| Vec::from_iter(std::iter::repeat_with(|| random.u8(..)).take(count));
        let key = bytes(4 + blocks % 53);
        let clear = bytes(8 * blocks);
        let oracle: blowfish::Blowfish = KeyInit::new_from_slice(&key).unwrap();
        let mut expected = Vec::new();
        let mut previous = 0;
        for &block in clear.as_chunks::<8>().0 {
            let block = u64::from_le_bytes(block);
            let mut mixed = (block ^ previous).to_le_bytes().into();
            previous = block;
            oracle.encrypt_block(&mut mixed);
            expected.extend(mixed);
        }

        let cipher = Blowfish::new(&key).unwrap();
        let mut ours = clear.clone();
        let mut chain = 0;
        let (head, tail) = ours.split_at_mut(8 * (blocks / 5));
        cipher.encrypt(head, &mut chain);
        cipher.encrypt(tail, &mut chain);
        assert_eq!(ours, expected);
        cipher.decrypt(&mut ours, &mut 0);
        assert_eq!(ours, clear);
    }
}
