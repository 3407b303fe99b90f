//! Blowfish with Mercury's chaining.
//!
//! Each block is mixed with the previous *plaintext* block, so the rounds of a packet's blocks do
//! not depend on each other in either direction, and several run side by side.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod pi;

use std::fmt;

use self::pi::PI;
use super::PacketError;

pub(super) const BLOCK: usize = 8;
const MAGIC: [u8; 4] = 0xDEAD_BEEF_u32.to_le_bytes();

/// The blocks in flight at once. Fewer leave the processor waiting for tables, and more spill.
const LANES: usize = 6;
/// Fewer blocks than this are done sooner without vectors.
#[cfg(target_arch = "x86_64")]
const MIN_FOR_VECTORS: usize = 28;

type Boxes = [[u32; 256]; 4];
type Keys = [u32; 18];

/// A Blowfish key, expanded.
///
/// ```
/// use bw_runtime::mercury::Blowfish;
///
/// let cipher = Blowfish::new(b"sixteen byte key")?;
/// let mut packet = b"hello".to_vec();
/// cipher.seal(&mut packet);
/// assert_eq!(cipher.open(&mut packet)?, b"hello");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Blowfish(pub(crate) Box<Tables>);

#[derive(Clone)]
pub(crate) struct Tables {
    boxes: Boxes,
    keys: Keys,
    reversed_keys: Keys,
}

impl Blowfish {
    /// Expands a key of 4 to 56 bytes.
    pub fn new(key: &[u8]) -> Result<Self, BadKeyLength> {
        if !(4..=56).contains(&key.len()) {
            return Err(BadKeyLength(key.len()));
        }
        let word = |at: usize| std::array::from_fn(|byte| key[(4 * at + byte) % key.len()]);
        let mut tables = Box::new(Tables {
            boxes: std::array::from_fn(|n| std::array::from_fn(|at| PI[18 + 256 * n + at])),
            keys: std::array::from_fn(|at| PI[at] ^ u32::from_be_bytes(word(at))),
            reversed_keys: [0; 18],
        });
        let mut block = [0];
        for at in (0..PI.len()).step_by(2) {
            block = tables.rounds(&tables.keys, block);
            let pair = match at.checked_sub(18) {
                None => &mut tables.keys[at..],
                Some(at) => &mut tables.boxes[at / 256][at % 256..],
            };
            pair[0] = (block[0] >> 32) as u32;
            pair[1] = block[0] as u32;
        }
        tables.reversed_keys = tables.keys;
        tables.reversed_keys.reverse();
        Ok(Self(tables))
    }

    /// Encrypts the whole blocks of `bytes` in place.
    ///
    /// `chain` is 0 at the start of a packet or a stream, and carries on from call to call.
    pub fn encrypt(&self, bytes: &mut [u8], chain: &mut u64) {
        self.run::<true>(bytes.as_chunks_mut().0, chain);
    }

    /// The reverse of [`Self::encrypt`].
    pub fn decrypt(&self, bytes: &mut [u8], chain: &mut u64) {
        self.run::<false>(bytes.as_chunks_mut().0, chain);
    }

    /// Pads a packet with zeros, marks it and encrypts it.
    pub fn seal(&self, packet: &mut Vec<u8>) {
        let wasted = BLOCK - (packet.len() + MAGIC.len()) % BLOCK;
        packet.resize(packet.len() + wasted - 1, 0);
        packet.extend_from_slice(&MAGIC);
        packet.push(wasted as u8);
        self.encrypt(packet, &mut 0);
    }

    /// Decrypts a datagram in place, and returns the packet in it.
    pub fn open<'a>(&self, datagram: &'a mut [u8]) -> Result<&'a mut [u8], PacketError> {
        if !datagram.len().is_multiple_of(BLOCK) {
            return Err(PacketError::Undecryptable);
        }
        self.decrypt(datagram, &mut 0);
        let length = match *datagram {
            [.., a, b, c, d, wasted @ 1..=8] if [a, b, c, d] == MAGIC => {
                datagram.len().checked_sub(usize::from(wasted) + MAGIC.len())
            }
            _ => None,
        };
        Ok(&mut datagram[..length.ok_or(PacketError::Undecryptable)?])
    }

    #[inline(always)]
    fn run<const ENCRYPT: bool>(&self, blocks: &mut [[u8; BLOCK]], chain: &mut u64) {
        #[cfg(target_arch = "x86_64")]
        let blocks = if blocks.len() >= MIN_FOR_VECTORS {
            self.run_in_vectors::<ENCRYPT>(blocks, chain)
        } else {
            blocks
        };
        let (groups, rest) = blocks.as_chunks_mut::<LANES>();
        for group in groups {
            self.group::<ENCRYPT, LANES>(group, chain);
        }
        if let Some(group) = rest.first_chunk_mut::<5>() {
            self.group::<ENCRYPT, 5>(group, chain);
        } else if let Some(group) = rest.first_chunk_mut::<4>() {
            self.group::<ENCRYPT, 4>(group, chain);
        } else if let Some(group) = rest.first_chunk_mut::<3>() {
            self.group::<ENCRYPT, 3>(group, chain);
        } else if let Some(group) = rest.first_chunk_mut::<2>() {
            self.group::<ENCRYPT, 2>(group, chain);
        } else if let Some(group) = rest.first_chunk_mut::<1>() {
            self.group::<ENCRYPT, 1>(group, chain);
        }
    }

    /// Returns the blocks at the end that it has left: all of them, if the processor lacks the means.
    #[cfg(target_arch = "x86_64")]
    #[inline(never)]
    fn run_in_vectors<'b, const ENCRYPT: bool>(
        &self,
        blocks: &'b mut [[u8; BLOCK]],
        chain: &mut u64,
    ) -> &'b mut [[u8; BLOCK]] {
        let Some(vectors) = avx512::Avx512::detect() else { return blocks };
        let odd = blocks.len() % avx512::LANES;
        let (blocks, rest) =
            blocks.split_at_mut(blocks.len() - if odd < MIN_FOR_VECTORS { odd } else { 0 });
        if !ENCRYPT {
            vectors.run(&self.0.boxes, &self.0.reversed_keys, blocks);
        }
        let mut previous = chain.to_be();
        for block in &mut *blocks {
            let given = u64::from_ne_bytes(*block);
            let mixed = given ^ previous;
            *block = mixed.to_ne_bytes();
            previous = if ENCRYPT { given } else { mixed };
        }
        *chain = u64::from_be(previous);
        if ENCRYPT {
            vectors.run(&self.0.boxes, &self.0.keys, blocks);
        }
        rest
    }

    #[inline(always)]
    fn group<const ENCRYPT: bool, const N: usize>(
        &self,
        group: &mut [[u8; BLOCK]; N],
        chain: &mut u64,
    ) {
        let mut blocks = group.map(u64::from_be_bytes);
        if ENCRYPT {
            for block in &mut blocks {
                *block ^= std::mem::replace(chain, *block);
            }
            blocks = self.0.rounds(&self.0.keys, blocks);
        } else {
            blocks = self.0.rounds(&self.0.reversed_keys, blocks);
            for block in &mut blocks {
                *block ^= *chain;
                *chain = *block;
            }
        }
        *group = blocks.map(u64::to_be_bytes);
    }
}

impl Tables {
    #[inline(always)]
    fn mix(&self, half: u32) -> u32 {
        let entry = |n: usize| self.boxes[n][(half >> (24 - 8 * n)) as usize & 0xFF];
        (entry(0).wrapping_add(entry(1)) ^ entry(2)).wrapping_add(entry(3))
    }

    #[inline(always)]
    fn rounds<const N: usize>(&self, keys: &Keys, blocks: [u64; N]) -> [u64; N] {
        let mut left = blocks.map(|block| (block >> 32) as u32 ^ keys[0]);
        let mut right = blocks.map(|block| block as u32);
        for &[first, second] in keys[1..17].as_chunks().0 {
            for lane in 0..N {
                right[lane] = right[lane] ^ first ^ self.mix(left[lane]);
            }
            for lane in 0..N {
                left[lane] = left[lane] ^ second ^ self.mix(right[lane]);
            }
        }
        std::array::from_fn(|lane| u64::from(right[lane] ^ keys[17]) << 32 | u64::from(left[lane]))
    }
}

impl fmt::Debug for Blowfish {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Blowfish").finish_non_exhaustive()
    }
}

/// A Blowfish key of this length, which is not from 4 to 56 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a Blowfish key has 4 to 56 bytes, not {0}")]
pub struct BadKeyLength(pub usize);
