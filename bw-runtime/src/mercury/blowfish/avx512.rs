//! Blowfish's rounds on 64 blocks at once, for processors with AVX-512 VBMI.
//!
//! The blocks are cut into planes: one vector holds the first byte of each, the next the second, and
//! so on. So are the S-boxes. A plane of a box then fits four vectors, and two permutations look up
//! 64 of its entries, with no read from memory that depends on the data.

#![allow(unsafe_code, reason = "the cipher and load benchmarks pay for it")]

use std::arch::x86_64::*;
use std::hint::black_box;
use std::mem::transmute;

use super::{BLOCK, Boxes, Keys};

pub(super) const LANES: usize = 64;

type Vector = __m512i;
/// 64 words, as their planes from the lowest byte up.
type Words = [Vector; 4];
/// The 256 entries of an S-box, in four runs.
type Planes = [Words; 4];

/// Shows that this processor has the instructions.
#[derive(Clone, Copy)]
pub(super) struct Avx512(());

impl Avx512 {
    #[inline]
    pub(super) fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vbmi"))
            .then_some(Self(()))
    }

    /// Puts each block through the rounds, with no chaining.
    #[inline]
    pub(super) fn run(self, boxes: &Boxes, keys: &Keys, blocks: &mut [[u8; BLOCK]]) {
        // SAFETY: only `detect` makes a `Self`.
        unsafe { run(boxes, keys, blocks) }
    }
}

#[target_feature(enable = "avx512bw,avx512vbmi")]
fn run(boxes: &Boxes, keys: &Keys, blocks: &mut [[u8; BLOCK]]) {
    let mut planes = [[[_mm512_setzero_si512(); 4]; 4]; 4];
    let runs = boxes.as_flattened().as_chunks::<LANES>().0;
    for (words, run) in planes.as_flattened_mut().iter_mut().zip(runs) {
        // SAFETY: any bytes are a valid vector, and the compiler checks the sizes.
        *words = unzip(unzip(unsafe { transmute::<[u32; LANES], Words>(*run) }));
    }
    let (groups, rest) = blocks.as_chunks_mut::<LANES>();
    for group in groups {
        rounds(&planes, keys, group);
    }
    if !rest.is_empty() {
        let mut group = [[0; BLOCK]; LANES];
        group[..rest.len()].copy_from_slice(rest);
        rounds(&planes, keys, &mut group);
        rest.copy_from_slice(&group[..rest.len()]);
    }
}

#[target_feature(enable = "avx512bw,avx512vbmi")]
fn rounds(boxes: &[Planes; 4], keys: &Keys, group: &mut [[u8; BLOCK]; LANES]) {
    // SAFETY: any bytes are a valid vector, and the compiler checks the sizes.
    let vectors = unsafe { transmute::<[[u8; BLOCK]; LANES], [Vector; BLOCK]>(*group) };
    // A block is two big-endian words.
    let [a, b, c, d, e, f, g, h] = unzip(unzip(unzip(vectors)));
    let (mut left, mut right) = (xor([d, c, b, a], splat(keys[0])), [h, g, f, e]);
    for &key in &keys[1..17] {
        // Otherwise the compiler loads all the boxes before the loop, only to spill them.
        let boxes = black_box(boxes);
        (left, right) = (xor(xor(right, splat(key)), mix(boxes, left)), left);
    }
    let ([d, c, b, a], [h, g, f, e]) = (xor(right, splat(keys[17])), left);
    let vectors = zip(zip(zip([a, b, c, d, e, f, g, h])));
    // SAFETY: a vector is any bytes.
    *group = unsafe { transmute::<[Vector; BLOCK], [[u8; BLOCK]; LANES]>(vectors) };
}

#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi")]
fn mix([first, second, third, fourth]: &[Planes; 4], [d, c, b, a]: Words) -> Words {
    add(xor(add(look_up(first, a), look_up(second, b)), look_up(third, c)), look_up(fourth, d))
}

#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi")]
fn look_up([a, b, c, d]: &Planes, indices: Vector) -> Words {
    let is_high = _mm512_movepi8_mask(indices);
    let mut found = [indices; 4];
    for plane in 0..4 {
        let low = _mm512_permutex2var_epi8(a[plane], indices, b[plane]);
        let high = _mm512_permutex2var_epi8(c[plane], indices, d[plane]);
        found[plane] = _mm512_mask_blend_epi8(is_high, low, high);
    }
    found
}

/// Wrapping addition, with the carries going from plane to plane.
#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi")]
fn add(mut a: Words, b: Words) -> Words {
    let ones = _mm512_set1_epi8(-1);
    let mut carry = 0;
    for plane in 0..4 {
        let sum = _mm512_add_epi8(a[plane], b[plane]);
        a[plane] = _mm512_mask_sub_epi8(sum, carry, sum, ones);
        carry = _mm512_cmplt_epu8_mask(sum, b[plane]) | carry & _mm512_cmpeq_epi8_mask(sum, ones);
    }
    a
}

#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi")]
fn xor(mut a: Words, b: Words) -> Words {
    for plane in 0..4 {
        a[plane] = _mm512_xor_si512(a[plane], b[plane]);
    }
    a
}

#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi")]
fn splat(word: u32) -> Words {
    let plane = |shift: u32| _mm512_set1_epi8((word >> shift) as i8);
    [plane(0), plane(8), plane(16), plane(24)]
}

/// Puts the even bytes of all the vectors before the odd ones.
#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi")]
fn unzip<const N: usize>(vectors: [Vector; N]) -> [Vector; N] {
    let mut unzipped = vectors;
    for pair in 0..N / 2 {
        let (a, b) = (vectors[2 * pair], vectors[2 * pair + 1]);
        unzipped[pair] = _mm512_permutex2var_epi8(a, const { indices(0, 2, 4) }, b);
        unzipped[N / 2 + pair] = _mm512_permutex2var_epi8(a, const { indices(1, 3, 4) }, b);
    }
    unzipped
}

/// The reverse of [`unzip`].
#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi")]
fn zip<const N: usize>(vectors: [Vector; N]) -> [Vector; N] {
    let mut zipped = vectors;
    for pair in 0..N / 2 {
        let (a, b) = (vectors[pair], vectors[N / 2 + pair]);
        zipped[2 * pair] = _mm512_permutex2var_epi8(a, const { indices(0, 64, 1) }, b);
        zipped[2 * pair + 1] = _mm512_permutex2var_epi8(a, const { indices(32, 96, 1) }, b);
    }
    zipped
}

/// Indices into the 128 bytes of two vectors: `first`, `second`, those plus `step`, and so on.
const fn indices(first: u8, second: u8, step: u8) -> Vector {
    let mut pairs = [[first, second]; LANES / 2];
    let mut at = 1;
    while at < pairs.len() {
        pairs[at] = [pairs[at - 1][0] + step, pairs[at - 1][1] + step];
        at += 1;
    }
    // SAFETY: any bytes are a valid vector, and the compiler checks the sizes.
    unsafe { transmute(pairs) }
}
