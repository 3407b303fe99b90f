//! The JSON of the vectors and recordings.

use std::fs;
use std::path::Path;

use bw_runtime::{Direction, Pose, Value, Vector3};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

/// A JSON file.
pub fn read(path: &Path) -> Json {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// A file of the original's vectors.
pub fn vectors(name: &str) -> Json {
    read(&crate::fixture("reference/vectors").join(name))
}

/// A file with a JSON value on each line.
pub fn read_lines(path: &Path) -> Vec<Json> {
    fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Reads JSON as what the test knows it to be.
pub trait Expect {
    /// A list, which must not be empty: a test that loops over it must test something.
    fn cases(&self) -> &[Json];
    /// A string.
    fn text(&self) -> &str;
    /// An integer.
    fn int<T: TryFrom<i64>>(&self) -> T;
    /// A number, or the name of one that is not finite.
    fn double(&self) -> f64;
    /// A number as an `f32`, or the name of one that is not finite.
    fn float(&self) -> f32;
    /// A list of `N` numbers.
    fn floats<const N: usize>(&self) -> [f32; N];
    /// Hex, or a head and a repeated tail.
    fn bytes(&self) -> Vec<u8>;
    /// An object's `position`, with its `direction` or its `yaw`, `pitch` and `roll`.
    fn pose(&self) -> Pose;
}

impl Expect for Json {
    fn cases(&self) -> &[Json] {
        self.as_array()
            .filter(|list| !list.is_empty())
            .unwrap_or_else(|| panic!("no cases in {self}"))
    }

    fn text(&self) -> &str {
        self.as_str().unwrap_or_else(|| panic!("{self} is no string"))
    }

    fn int<T: TryFrom<i64>>(&self) -> T {
        self.as_i64()
            .and_then(|it| it.try_into().ok())
            .unwrap_or_else(|| panic!("{self} does not fit"))
    }

    fn double(&self) -> f64 {
        self.as_f64().unwrap_or_else(|| self.text().parse().unwrap())
    }

    fn float(&self) -> f32 {
        self.double() as f32
    }

    fn floats<const N: usize>(&self) -> [f32; N] {
        Vec::from_iter(self.cases().iter().map(Self::float)).try_into().unwrap()
    }

    fn bytes(&self) -> Vec<u8> {
        match self.as_str() {
            Some(text) => hex::decode(text).unwrap(),
            None => {
                [self["head"].bytes(), self["repeat"].bytes().repeat(self["count"].int())].concat()
            }
        }
    }

    fn pose(&self) -> Pose {
        let named = || ["yaw", "pitch", "roll"].map(|angle| self[angle].float());
        let [yaw, pitch, roll] = self.get("direction").map_or_else(named, Self::floats);
        Pose {
            position: Vector3::from(self["position"].floats()),
            direction: Direction { yaw, pitch, roll },
        }
    }
}

/// Whether bytes are those that `expected` gives in hex, or by length and hash if they are long.
pub fn same_bytes(ours: &[u8], expected: &Json) -> bool {
    match expected.get("sha256") {
        Some(hash) => expected["length"] == ours.len() && Sha256::digest(ours)[..] == hash.bytes(),
        None => ours == expected.bytes(),
    }
}

/// Whether a value is the one that the original reported. Floats must match to the bit.
///
/// Where the original shows what Python made of some bytes, only the kind is compared. Callers
/// compare the bytes themselves.
pub fn same_value(ours: &Value, expected: &Json) -> bool {
    let repeated = expected.get("repeat").map(|unit| (unit, expected["count"].int::<usize>()));
    match ours {
        Value::None => expected.is_null(),
        Value::Int(number) => expected.as_number().and_then(|it| it.as_i128()) == Some(*number),
        Value::Float(it) => {
            it.to_bits() == expected.float().to_bits() || it.is_nan() && expected == "nan"
        }
        Value::Double(it) => {
            it.to_bits() == expected.double().to_bits() || it.is_nan() && expected == "nan"
        }
        Value::Guid(guid) => expected["guid"] == guid.to_string(),
        Value::List(elements) => {
            let (unit, count) = repeated.unwrap_or((expected, 1));
            unit.as_array().is_some_and(|unit| {
                elements.len() == unit.len() * count
                    && elements.iter().zip(unit.iter().cycle()).all(|(a, b)| same_value(a, b))
            })
        }
        Value::Dict(fields) => expected.as_object().is_some_and(|object| {
            fields
                .iter()
                .all(|(name, it)| object.get(&**name).is_some_and(|json| same_value(it, json)))
                && object.keys().all(|key| ours.get(key).is_some())
        }),
        Value::Text(_) | Value::String(_) | Value::Blob(_) => {
            let bytes = ours.as_bytes().unwrap();
            let (unit, count) = repeated.unwrap_or((expected, 1));
            match (unit, ours) {
                (Json::String(text), Value::Text(_) | Value::String(_)) => {
                    bytes == text.repeat(count).as_bytes()
                }
                _ if unit.get("hex").is_some() => bytes == unit["hex"].bytes().repeat(count),
                _ if unit.get("sha256").is_some() => same_bytes(bytes, unit),
                // The arena's banner: a big-endian emblem, then a motto.
                (Json::Array(banner), Value::Blob(_)) => {
                    bytes
                        == [&banner[0].int::<u16>().to_be_bytes(), banner[1].text().as_bytes()]
                            .concat()
                }
                (_, Value::Blob(_)) => unit.get("python").is_some(),
                _ => false,
            }
        }
    }
}
