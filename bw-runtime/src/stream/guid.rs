//! The id of a user data object.

use std::fmt;
use std::str::FromStr;

/// A `UDO_REF`: the id of a user data object. All zeros is None.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Guid(pub [u32; 4]);

impl Guid {
    /// Whether it refers to nothing.
    pub fn is_none(self) -> bool {
        self == Self::default()
    }
}

impl fmt::Display for Guid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b, c, d] = self.0;
        write!(f, "{a:08X}.{b:08X}.{c:08X}.{d:08X}")
    }
}

impl FromStr for Guid {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let words: Option<Vec<u32>> =
            text.split('.').map(|word| u32::from_str_radix(word, 16).ok()).collect();
        let words = words.and_then(|words| words.try_into().ok());
        words.map(Self).ok_or("a guid is four hexadecimal words joined by dots")
    }
}
