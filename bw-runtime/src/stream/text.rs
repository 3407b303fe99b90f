//! `UNICODE_STRING`, `STRING` and `WSTRING`.

use std::fmt;
use std::ops::Deref;

use bstr::{BStr, BString};

use super::{
    DataType, Decode, DecodeError, Encode, Problem, Reader, ToValue, Value, Writer, length_size,
};

macro_rules! text {
    ($borrowed:ty, $owned:ty, $variant:ident) => {
        text!(@either $borrowed, $variant);
        text!(@either $owned, $variant);

        impl Decode<'_> for $owned {
            #[inline]
            fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
                reader.read::<&$borrowed>().map(Self::from)
            }
        }

        impl DataType for $owned {}
    };
    (@either $type:ty, $variant:ident) => {
        impl Encode for $type {
            #[inline]
            fn encoded_len(&self) -> usize {
                length_size(self.len()) + self.len()
            }

            #[inline]
            fn encode(&self, writer: &mut Writer<'_>) {
                writer.bytes(self.as_ref());
            }
        }

        impl ToValue for $type {
            fn to_value(&self) -> Value {
                Value::$variant(self.to_owned())
            }
        }
    };
}

text!(str, String, Text);
text!(BStr, BString, String);

impl<'a> Decode<'a> for &'a str {
    #[inline]
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        let bytes = reader.bytes()?;
        super::utf8::check(bytes).ok_or_else(|| DecodeError::at(bytes, Problem::NotUnicode))
    }
}

impl<'a> Decode<'a> for &'a BStr {
    #[inline]
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        reader.bytes().map(BStr::new)
    }
}

/// Text that travels as a `WSTRING`: a four-byte count, then UTF-16.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Utf16<T>(pub T);

/// A `WSTRING` of the stargate dialect.
pub type WideString = Utf16<String>;

impl<T: AsRef<str>> Deref for Utf16<T> {
    type Target = str;

    fn deref(&self) -> &str {
        self.0.as_ref()
    }
}

impl From<&str> for WideString {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl<T: AsRef<str>> fmt::Display for Utf16<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

impl<T: AsRef<str>> Encode for Utf16<T> {
    fn encoded_len(&self) -> usize {
        4 + 2 * self.encode_utf16().count()
    }

    fn encode(&self, writer: &mut Writer<'_>) {
        (self.encode_utf16().count() as u32).encode(writer);
        for unit in self.encode_utf16() {
            unit.encode(writer);
        }
    }
}

impl Decode<'_> for WideString {
    fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let count = reader.read::<u32>()? as usize;
        let bytes = reader.take(count.saturating_mul(2))?;
        let units = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair));
        let text: Result<String, _> = char::decode_utf16(units).collect();
        text.map(Self).map_err(|_| DecodeError::at(bytes, Problem::NotUnicode))
    }
}

impl<T: AsRef<str>> ToValue for Utf16<T> {
    fn to_value(&self) -> Value {
        (**self).to_value()
    }
}

impl DataType for WideString {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_not_cut_at_a_nul() {
        assert_eq!(String::from_bytes(b"\x03a\0b").unwrap(), "a\0b");
    }
}
