//! Names of members and fields that cost nothing to copy.
//!
//! Each decoded dict holds its fields' names. Counting references to them slows decoding, most of all
//! when threads share a schema. So each distinct name is kept for the life of the process, up to a
//! limit. Names beyond it are counted.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use crate::stream::Name;

const MAX_NAMES: usize = 1 << 15;

static KEPT: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());

pub(super) fn intern(name: &str) -> Name {
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = kept.get(name) {
        return Name::Static(known);
    }
    if kept.len() == MAX_NAMES {
        return Name::Shared(name.into());
    }
    let name = String::leak(name.into());
    kept.insert(name);
    Name::Static(name)
}

/// A key for each field of a dict, in languages where no two may be alike. A field that repeats an
/// earlier one's name gets underscores after it.
pub fn field_keys<'n>(names: impl Iterator<Item = &'n str>) -> Vec<String> {
    let mut keys: Vec<String> = Vec::new();
    for name in names {
        let mut key = name.to_owned();
        while keys.contains(&key) {
            key.push('_');
        }
        keys.push(key);
    }
    keys
}
