//! What comes out of a blob, and its form in JSON.

use serde::ser::{Error, SerializeMap};
use serde::{Serialize, Serializer};

use crate::Value;

/// The content of a pickle or of MessagePack.
///
/// It serialises as a [`Value`] does. A dict's key that is not text becomes its JSON, as text.
///
/// ```
/// use bw_runtime::game_replay::Data;
///
/// let data = Data::unpack(b"\x80\x02}K\x07\x88s.").unwrap();
/// assert_eq!(data, Data::Dict(vec![(Data::Int(7), Data::Bool(true))]));
/// assert_eq!(serde_json::to_string(&data)?, r#"{"7":true}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    /// Python's `None`.
    None,
    /// `True` or `False`.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// A float.
    Float(f64),
    /// A string that is UTF-8.
    Text(String),
    /// Any other string.
    Bytes(Vec<u8>),
    /// A list or a set.
    List(Vec<Data>),
    /// A tuple.
    Tuple(Vec<Data>),
    /// A dict, in its stored order.
    Dict(Vec<(Data, Data)>),
    /// What Python would have imported, and perhaps called.
    Global(Box<Global>),
}

/// A class or a function that a pickle names. It is never imported or called.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    /// Its module and its name, such as `Math.Vector3`.
    pub name: String,
    /// What it would have been called with.
    pub args: Vec<Data>,
    /// The attributes that the result would have been given.
    pub state: Option<Data>,
    /// The elements or the entries that would have been added to the result.
    pub items: Option<Data>,
}

impl Global {
    pub(super) fn named(name: String) -> Self {
        Self { name, args: Vec::new(), state: None, items: None }
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::None => serializer.serialize_none(),
            &Self::Bool(flag) => serializer.serialize_bool(flag),
            &Self::Int(number) => Value::Int(number).serialize(serializer),
            &Self::Float(number) => Value::Double(number).serialize(serializer),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Bytes(bytes) => serializer.collect_map([("hex", hex::encode(bytes))]),
            Self::List(elements) | Self::Tuple(elements) => serializer.collect_seq(elements),
            Self::Dict(pairs) => {
                // Each dict within a key would double the escapes in that key's text.
                if pairs.iter().any(|(key, _)| key.has_dict()) {
                    return serializer.collect_seq(pairs);
                }
                let mut map = serializer.serialize_map(Some(pairs.len()))?;
                for (key, value) in pairs {
                    match key {
                        Self::Text(text) => map.serialize_key(text)?,
                        _ => {
                            map.serialize_key(&serde_json::to_string(key).map_err(Error::custom)?)?
                        }
                    }
                    map.serialize_value(value)?;
                }
                map.end()
            }
            Self::Global(global) => {
                let mut map = serializer.serialize_map(None)?;
                map.serialize_entry("global", &global.name)?;
                map.serialize_entry("args", &global.args)?;
                if let Some(state) = &global.state {
                    map.serialize_entry("state", state)?;
                }
                if let Some(items) = &global.items {
                    map.serialize_entry("items", items)?;
                }
                map.end()
            }
        }
    }
}

impl Data {
    fn has_dict(&self) -> bool {
        match self {
            Self::Dict(_) | Self::Global(_) => true,
            Self::List(elements) | Self::Tuple(elements) => elements.iter().any(Self::has_dict),
            _ => false,
        }
    }
}
