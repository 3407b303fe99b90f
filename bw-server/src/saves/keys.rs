//! The keys of the index: a type, a property, and a value as bytes that sort as values do.

use bw_runtime::Value;
use bw_runtime::dynamic::Codec;
use bw_runtime::dynamic::defs::Encoding;

use crate::backend::KeyRange;
use crate::layout::Layout;

/// The part of the index that belongs to one `Indexed` property.
#[derive(Clone, Debug)]
pub(crate) struct Index {
    prefix: Vec<u8>,
    codec: Codec,
    /// The key of zero or of empty text, which any number of saves may share.
    empty: Vec<u8>,
}

impl Index {
    /// Only a number or a string has an order, and so an index.
    pub(super) fn new(kind: &str, property: &str, layout: &Layout) -> Option<Self> {
        let empty = match layout {
            Layout::Scalar(Encoding::Int(_) | Encoding::UInt(_)) => Value::Int(0),
            Layout::Scalar(Encoding::Float32 | Encoding::Float64) => Value::Double(0.0),
            Layout::Scalar(
                Encoding::String | Encoding::Utf8 | Encoding::Utf16 | Encoding::Blob,
            ) => Value::Blob(Vec::new()),
            _ => return None,
        };
        let prefix = format!("{kind}\0{property}\0").into_bytes();
        let mut index = Self { prefix, codec: layout.codec(false), empty: Vec::new() };
        index.empty = index.key_of_value(&empty);
        Some(index)
    }

    /// The key of a value as it is stored.
    pub(crate) fn key(&self, bytes: &[u8]) -> Vec<u8> {
        self.key_of_value(&self.codec.decode(bytes).unwrap_or_default())
    }

    /// The key of a value that a game gives. The error says why the property cannot hold it.
    pub(crate) fn key_for(&self, value: &Value) -> Result<Vec<u8>, String> {
        Ok(self.key(&self.codec.encode(value).map_err(|error| error.to_string())?))
    }

    pub(crate) fn is_empty(&self, key: &[u8]) -> bool {
        key == self.empty
    }

    /// The keys from `first` to `last`, each included, or to the ends of this property's.
    pub(crate) fn range(&self, first: Option<Vec<u8>>, last: Option<Vec<u8>>) -> KeyRange {
        let after_all = || [&self.prefix[..self.prefix.len() - 1], &[1]].concat();
        KeyRange {
            start: first.unwrap_or_else(|| self.prefix.clone()),
            end: last.map_or_else(after_all, |last| [&last[..], &[0]].concat()),
        }
    }

    fn key_of_value(&self, value: &Value) -> Vec<u8> {
        let mut key = self.prefix.clone();
        if let &Value::Int(number) = value {
            key.extend(&(number + (1 << 64)).to_be_bytes()[7..]);
        } else if let Some(number) = value.as_f64() {
            // Adding zero makes -0 into 0. A negative float's bits grow as it falls.
            let bits = (number + 0.0).to_bits();
            key.extend(if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }.to_be_bytes());
        } else {
            key.extend(value.as_bytes().unwrap_or_default());
        }
        key
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(layout: &str, values: &[Value]) -> Vec<Vec<u8>> {
        let index = Index::new("Hero", "gold", &Layout::parse(layout, "").unwrap()).unwrap();
        let keys = Vec::from_iter(values.iter().map(|value| index.key_for(value).unwrap()));
        let all = index.range(None, None);
        assert!(keys.iter().all(|key| all.start <= *key && *key < all.end));
        keys
    }

    #[test]
    fn keys_sort_as_their_values_do() {
        let is_rising = |keys: Vec<Vec<u8>>| keys.is_sorted_by(|a, b| a < b);
        assert!(is_rising(keys("INT64", &[i64::MIN, -256, -1, 0, 255, 256].map(Value::from))));
        assert!(is_rising(keys("UINT64", &[0, 1 << 63, u64::MAX].map(Value::from))));
        assert!(is_rising(keys("FLOAT32", &[-9.0, -0.5, 0.0, 0.5, 9.0f32].map(Value::from))));
        assert!(is_rising(keys("UNICODE_STRING", &["", "a", "a\0", "ab", "b"].map(Value::from))));
    }
}
