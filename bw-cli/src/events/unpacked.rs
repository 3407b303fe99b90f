//! A value in JSON, with or without the content of its blobs.

use bw_runtime::Value;
use bw_runtime::game_replay::Data;
use serde::{Serialize, Serializer};

pub(super) struct Shown<'v> {
    pub(super) value: &'v Value,
    pub(super) is_unpacked: bool,
}

impl Serialize for Shown<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let part = |value| Shown { value, is_unpacked: true };
        match self.value {
            value if !self.is_unpacked => value.serialize(serializer),
            Value::List(elements) => serializer.collect_seq(elements.iter().map(part)),
            Value::Dict(fields) => {
                serializer.collect_map(fields.iter().map(|(name, value)| (name, part(value))))
            }
            value => match Data::inside(value) {
                Some(data) => data.serialize(serializer),
                None => value.serialize(serializer),
            },
        }
    }
}
