//! The `cuckoo_cycle` challenge: find a key whose pseudo-random graph has a cycle of 42 edges.
//!
//! ```no_run
//! use bw_runtime::login::{Cancellation, cuckoo};
//!
//! let challenge = cuckoo::challenge("ab:", cuckoo::DEFAULT_EDGES);
//! let solution = cuckoo::solve(&challenge, &Cancellation::default()).unwrap();
//! assert!(cuckoo::verify(&challenge, &solution));
//! ```

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::Cancellation;
use crate::stream::{Encode, Reader};

/// The edges of a stock server's graph. More edges make a challenge easier.
pub const DEFAULT_EDGES: u32 = SIDE;

/// The nodes on each side of the graph.
const SIDE: u32 = 1 << 19;
const CYCLE: usize = 42;
const MAX_PREFIX: usize = 1024;
const NO_PARENT: u32 = u32::MAX;

/// The data of a challenge: keys must start with `prefix`, and graphs have `edges` edges.
pub fn challenge(prefix: &str, edges: u32) -> Vec<u8> {
    (prefix, u64::from(edges)).to_bytes().unwrap_or_default()
}

/// Tries one key after another until one has a solution.
pub fn solve(challenge: &[u8], cancellation: &Cancellation) -> Result<Vec<u8>, String> {
    let (prefix, edges) = parse(challenge).ok_or("its data is malformed or past the limits")?;
    let mut parents = vec![NO_PARENT; 2 * SIDE as usize];
    for attempt in (0u64..).take_while(|_| !cancellation.is_cancelled()) {
        let key = [prefix, attempt.to_string().as_bytes()].concat();
        parents.fill(NO_PARENT);
        if let Some(cycle) = Graph::new(&key).find_cycle(edges, &mut parents) {
            return (key, cycle).to_bytes().map_err(|error| error.to_string());
        }
    }
    Err("it was cancelled".into())
}

/// Whether `solution` solves `challenge`.
pub fn verify(challenge: &[u8], solution: &[u8]) -> bool {
    let mut reader = Reader::new(solution);
    let Ok(key) = reader.bytes() else { return false };
    let Ok(cycle) = reader.read::<[u32; CYCLE]>() else { return false };
    let Some((prefix, edges)) = parse(challenge) else { return false };
    reader.is_empty()
        && key.starts_with(prefix)
        && cycle.is_sorted_by(|a, b| a < b)
        && cycle[CYCLE - 1] < edges
        && Graph::new(key).is_one_cycle(&cycle)
}

fn parse(challenge: &[u8]) -> Option<(&[u8], u32)> {
    let mut reader = Reader::new(challenge);
    let prefix = reader.bytes().ok()?;
    let edges = reader.read::<u64>().ok()?;
    let is_sane =
        prefix.len() <= MAX_PREFIX && (CYCLE as u64..=u64::from(2 * SIDE)).contains(&edges);
    is_sane.then_some((prefix, edges as u32))
}

/// The graph of one key, held as SipHash's state after keying.
struct Graph([u64; 4]);

impl Graph {
    fn new(key: &[u8]) -> Self {
        // A stock server hashes the key as a C string.
        let hash = Sha256::digest(key.split(|&byte| byte == 0).next().unwrap_or_default());
        let [k0, k1] = [0, 1].map(|at| u64::from_le_bytes(hash.as_chunks().0[at]));
        let word = |text: &[u8; 8]| u64::from_be_bytes(*text);
        Self([
            k0 ^ word(b"somepseu"),
            k1 ^ word(b"dorandom"),
            k0 ^ word(b"lygenera"),
            k1 ^ word(b"tedbytes"),
        ])
    }

    /// SipHash-2-4 of one word, without the final block that holds the length.
    fn hash(&self, word: u64) -> u64 {
        let [a, b, c, d] = self.0;
        let [a, b, c, d] = sip_round(sip_round([a, b, c, d ^ word]));
        let [a, b, c, d] = sip_round(sip_round(sip_round(sip_round([a ^ word, b, c ^ 0xFF, d]))));
        a ^ b ^ c ^ d
    }

    /// The left and right ends of an edge. Right nodes are numbered after the left ones.
    fn ends(&self, edge: u32) -> [u32; 2] {
        let node = |side: u32| self.hash(u64::from(2 * edge + side)) as u32 % SIDE + side * SIDE;
        [node(0), node(1)]
    }

    /// Grows a forest edge by edge. An edge within one tree closes a cycle, and is left out.
    fn find_cycle(&self, edges: u32, parents: &mut [u32]) -> Option<[u32; CYCLE]> {
        let mut near = Vec::new();
        let mut far = Vec::new();
        for edge in 0..edges {
            let [left, right] = self.ends(edge);
            path_to_root(parents, left, &mut near);
            path_to_root(parents, right, &mut far);
            if near.last() != far.last() {
                let (shorter, other) =
                    if near.len() < far.len() { (&near, right) } else { (&far, left) };
                // Turn the shorter path round, so that its start can hang from the other tree.
                let mut parent = other;
                for &node in shorter {
                    parents[node as usize] = parent;
                    parent = node;
                }
                continue;
            }
            let shared =
                near.iter().rev().zip(far.iter().rev()).take_while(|(a, b)| a == b).count();
            if near.len() + far.len() + 1 - 2 * shared == CYCLE {
                near.truncate(near.len() + 1 - shared);
                near.extend(far.iter().rev().skip(shared));
                return self.edges_along(&near, edge);
            }
        }
        None
    }

    /// The numbers of the edges that join a ring of nodes, of which `last` is the highest.
    fn edges_along(&self, ring: &[u32], last: u32) -> Option<[u32; CYCLE]> {
        let steps = ring.iter().zip(ring.iter().cycle().skip(1));
        let mut wanted: BTreeSet<_> = steps.map(|(&a, &b)| [a.min(b), a.max(b)]).collect();
        let mut edges = Vec::new();
        for edge in 0..=last {
            // Of two edges with the same ends, only the first counts.
            if wanted.remove(&self.ends(edge)) {
                edges.push(edge);
            }
        }
        edges.try_into().ok()
    }

    fn is_one_cycle(&self, cycle: &[u32; CYCLE]) -> bool {
        let ends = cycle.map(|edge| self.ends(edge));
        let mut at = 0;
        for step in 1..=CYCLE {
            let side = step % 2;
            let mut others = (0..CYCLE).filter(|&it| it != at && ends[it][side] == ends[at][side]);
            let Some(next) = others.next() else { return false };
            if others.next().is_some() {
                return false;
            }
            if next == 0 {
                return step == CYCLE;
            }
            at = next;
        }
        false
    }
}

fn path_to_root(parents: &[u32], start: u32, path: &mut Vec<u32>) {
    path.clear();
    let mut node = start;
    while node != NO_PARENT {
        path.push(node);
        node = parents[node as usize];
    }
}

#[inline(always)]
fn sip_round([a, b, c, d]: [u64; 4]) -> [u64; 4] {
    let a = a.wrapping_add(b);
    let c = c.wrapping_add(d);
    let b = b.rotate_left(13) ^ a;
    let d = d.rotate_left(16) ^ c;
    let a = a.rotate_left(32).wrapping_add(d);
    let c = c.wrapping_add(b);
    [a, b.rotate_left(17) ^ c, c.rotate_left(32), d.rotate_left(21) ^ a]
}
