//! Types that are only bytes to a client: `BLOB`, `PYTHON` and `USER_TYPE`.

use super::{Decode, DecodeError, Encode, Problem, Reader, Writer};

/// Streams a named wrapper of bytes, which owns them or, as a method's argument, borrows them.
#[doc(hidden)]
#[macro_export]
macro_rules! __byte_wrapper {
    ($name:ident $(, $check:path)?) => {
        const _: () = {
            use ::std::{convert::{AsRef, From}, result::Result};
            use $crate::stream as __stream;

            impl<__B: AsRef<[u8]>> ::std::ops::Deref for $name<__B> {
                type Target = [u8];
                fn deref(&self) -> &[u8] {
                    self.0.as_ref()
                }
            }

            impl<__B: AsRef<[u8]>> AsRef<[u8]> for $name<__B> {
                fn as_ref(&self) -> &[u8] {
                    self.0.as_ref()
                }
            }

            impl From<&[u8]> for $name {
                fn from(bytes: &[u8]) -> Self {
                    Self(bytes.to_vec())
                }
            }

            impl<__B: AsRef<[u8]>> __stream::Encode for $name<__B> {
                #[inline]
                fn encoded_len(&self) -> usize {
                    $crate::support::length_size(self.len()) + self.len()
                }
                #[inline]
                fn encode(&self, writer: &mut __stream::Writer<'_>) {
                    writer.bytes(self);
                }
            }

            impl<'a, __B: AsRef<[u8]> + From<&'a [u8]>> __stream::Decode<'a> for $name<__B> {
                #[inline]
                fn decode(
                    reader: &mut __stream::Reader<'a>,
                ) -> Result<Self, __stream::DecodeError> {
                    let bytes = reader.bytes()?;
                    $($check(bytes)?;)?
                    Result::Ok(Self(__B::from(bytes)))
                }
            }

            impl<__B: AsRef<[u8]>> __stream::ToValue for $name<__B> {
                fn to_value(&self) -> __stream::Value {
                    __stream::Value::Blob(self.to_vec())
                }
            }

            impl $crate::support::DataType for $name {}
        };
    };
}

/// A `BLOB`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Blob<B = Vec<u8>>(pub B);

/// A `PYTHON` value: a Python 2 pickle, which this crate never runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pickle<B = Vec<u8>>(pub B);

__byte_wrapper!(Blob);
__byte_wrapper!(Pickle, refuse_empty);

/// The pickle of `None`.
impl Default for Pickle {
    fn default() -> Self {
        Self(b"\x80\x02N.".to_vec())
    }
}

fn refuse_empty(bytes: &[u8]) -> Result<(), DecodeError> {
    if bytes.is_empty() { Err(DecodeError::at(bytes, Problem::EmptyPickle)) } else { Ok(()) }
}

/// Bytes with no length of their own, which run to the end of their message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rest<'a>(pub &'a [u8]);

impl Encode for Rest<'_> {
    #[inline]
    fn encoded_len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>) {
        writer.put(self.0);
    }
}

impl<'a> Decode<'a> for Rest<'a> {
    #[inline]
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        reader.take(reader.rest().len()).map(Self)
    }
}
