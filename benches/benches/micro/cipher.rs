//! Blowfish with Mercury's chaining, on a full packet.

use std::hint::black_box;

use blowfish::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use bw_runtime::mercury::{Blowfish, MAX_DATAGRAM};
use criterion::Throughput;

use crate::Criterion;

const KEY: &[u8] = b"sixteen byte key";

fn peer_encrypt(cipher: &blowfish::Blowfish, packet: &mut [u8]) {
    let mut previous = 0;
    for block in packet.as_chunks_mut::<8>().0 {
        let plain = u64::from_le_bytes(*block);
        *block = (plain ^ previous).to_le_bytes();
        previous = plain;
    }
    cipher.encrypt_blocks(blowfish::cipher::Array::cast_slice_from_core_mut(blocks(packet)));
}

fn peer_decrypt(cipher: &blowfish::Blowfish, packet: &mut [u8]) {
    cipher.decrypt_blocks(blowfish::cipher::Array::cast_slice_from_core_mut(blocks(packet)));
    let mut previous = 0;
    for block in blocks(packet) {
        previous ^= u64::from_le_bytes(*block);
        *block = previous.to_le_bytes();
    }
}

fn blocks(packet: &mut [u8]) -> &mut [[u8; 8]] {
    packet.as_chunks_mut().0
}

pub(crate) fn groups(criterion: &mut Criterion) {
    let ours = Blowfish::new(KEY).unwrap();
    let peer = KeyInit::new_from_slice(KEY).unwrap();
    let mut compare = |name, ours: &dyn Fn(&mut [u8]), peer: &dyn Fn(&mut [u8])| {
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Bytes(MAX_DATAGRAM as u64));
        let mut results = Vec::new();
        for (id, run) in [("bw", ours), ("blowfish", peer)] {
            let mut packet = Vec::from_iter((0..MAX_DATAGRAM).map(|at| at as u8));
            run(&mut packet);
            results.push(packet.clone());
            group.bench_function(id, |bencher| bencher.iter(|| run(black_box(&mut packet))));
        }
        assert_eq!(results[0], results[1]);
    };
    compare("cipher-encrypt", &|it| ours.encrypt(it, &mut 0), &|it| peer_encrypt(&peer, it));
    compare("cipher-decrypt", &|it| ours.decrypt(it, &mut 0), &|it| peer_decrypt(&peer, it));
}
