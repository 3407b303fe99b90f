use std::any::Any;
use std::fmt::Debug;

use super::sequences::{decode_elements, encode_elements};
use super::{DecodeError, Descent, MAX_LENGTH, Name, Problem, Reader, TooLong, Value, Writer};

/// Something that can be written as BigWorld writes it.
///
/// The length is known first, so a message header needs no patching and a value that is too long
/// is refused before any of it is written.
pub trait Encode {
    /// Set if every value takes this many bytes and any such bytes are a value.
    const SIZE: Option<usize> = None;

    /// The number of bytes that [`Self::encode`] writes.
    fn encoded_len(&self) -> usize;

    /// Writes the value. The writer must have room for [`Self::encoded_len`] bytes.
    fn encode(&self, writer: &mut Writer<'_>);

    /// Writes the elements of an array, without their count.
    #[doc(hidden)]
    #[inline]
    fn encode_all(elements: &[Self], writer: &mut Writer<'_>)
    where
        Self: Sized,
    {
        encode_elements(elements, writer);
    }

    /// Writes the value at the start of `buffer`, and returns its length.
    #[inline(always)]
    fn encode_into(&self, buffer: &mut [u8]) -> Result<usize, TooLong> {
        let length = TooLong::check(self.encoded_len(), buffer.len().min(MAX_VALUE))?;
        self.encode(&mut Writer::new(&mut buffer[..length]));
        Ok(length)
    }

    /// Appends the value to `bytes`.
    #[inline]
    fn append_to(&self, bytes: &mut Vec<u8>) -> Result<(), TooLong> {
        let start = bytes.len();
        bytes.resize(start + TooLong::check(self.encoded_len(), MAX_VALUE)?, 0);
        self.encode(&mut Writer::new(&mut bytes[start..]));
        Ok(())
    }

    /// The value's bytes.
    fn to_bytes(&self) -> Result<Vec<u8>, TooLong> {
        let mut bytes = Vec::new();
        self.append_to(&mut bytes).map(|()| bytes)
    }
}

/// What an allocator takes beyond the bytes that it is asked for, at most.
pub(crate) const ALLOCATION_OVERHEAD: usize = 24;

/// The longest string with its length. Nothing this short can hold a length that overflows.
const MAX_VALUE: usize = MAX_LENGTH + 4;

/// Something that can be read from BigWorld's bytes, possibly borrowing them.
pub trait Decode<'a>: Encode + Sized {
    /// Reads one value and leaves the reader after it.
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError>;

    /// Reads a type with a [`SIZE`](Encode::SIZE) from that many bytes.
    ///
    /// With no `Result` around them, the parts of a struct stay in registers.
    #[doc(hidden)]
    #[inline]
    fn from_plain(bytes: &'a [u8]) -> Self {
        match Self::decode(&mut Reader::new(bytes)) {
            Ok(value) => value,
            Err(_) => unreachable!("a type with a SIZE accepts any bytes of that size"),
        }
    }

    /// Reads the elements of an array, after their count.
    #[doc(hidden)]
    #[inline]
    fn decode_all(count: usize, reader: &mut Reader<'a>) -> Result<Vec<Self>, DecodeError> {
        decode_elements(count, reader)
    }

    /// Reads a value that fills `bytes` exactly.
    #[inline]
    fn from_bytes(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        Reader::whole(bytes, Self::decode)
    }
}

/// Something that can be shown as an untyped [`Value`].
pub trait ToValue {
    /// A copy as a tree, with the definitions' own field names.
    fn to_value(&self) -> Value;
}

/// The type of a property, or of a part of one.
pub trait Wire: for<'a> Decode<'a> + ToValue + Debug + Send + Sync + 'static {
    /// Applies a change to something inside this value, and returns what it replaced.
    ///
    /// On an error the value is as it was.
    fn change(&mut self, descent: &mut Descent<'_>) -> Result<Box<dyn Part>, DecodeError> {
        Err(descent.error(Problem::NotAContainer))
    }
}

/// A property or a part of one, with its type erased.
pub trait Part: ToValue + Any + Debug + Send + Sync {
    /// About how many bytes of memory it takes. This is slow: it visits every part.
    fn weight(&self) -> usize;
}

impl<T: Wire> Part for T {
    /// Only the decoder knows a generated type's parts, so it is asked what a copy takes.
    fn weight(&self) -> usize {
        if T::SIZE.is_some() {
            return size_of::<T>();
        }
        let mut bytes = vec![0; self.encoded_len()];
        self.encode(&mut Writer::new(&mut bytes));
        let mut reader = Reader::new(&bytes);
        T::decode(&mut reader).ok();
        size_of::<T>() + bytes.len() + (usize::MAX - reader.memory_left())
    }
}

impl Part for Value {
    fn weight(&self) -> usize {
        let parts = match self {
            Self::List(elements) => elements.iter().map(Self::weight).sum(),
            Self::Dict(fields) => {
                fields.iter().map(|(_, value)| size_of::<Name>() + value.weight()).sum()
            }
            other => other.as_bytes().map_or(0, <[u8]>::len),
        };
        size_of::<Self>() + if parts == 0 { 0 } else { ALLOCATION_OVERHEAD + parts }
    }
}

impl<T: Encode + ?Sized> Encode for &T {
    const SIZE: Option<usize> = T::SIZE;

    #[inline]
    fn encoded_len(&self) -> usize {
        T::encoded_len(self)
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>) {
        T::encode(self, writer);
    }
}

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Value {
        T::to_value(self)
    }
}

/// No arguments.
impl Encode for () {
    const SIZE: Option<usize> = Some(0);

    #[inline]
    fn encoded_len(&self) -> usize {
        0
    }

    #[inline]
    fn encode(&self, _: &mut Writer<'_>) {}
}

/// Two values back to back. Nested pairs make an argument list of any length.
impl<A: Encode, B: Encode> Encode for (A, B) {
    const SIZE: Option<usize> = match (A::SIZE, B::SIZE) {
        (Some(a), Some(b)) => Some(a + b),
        _ => None,
    };

    #[inline]
    fn encoded_len(&self) -> usize {
        self.0.encoded_len() + self.1.encoded_len()
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>) {
        self.0.encode(writer);
        self.1.encode(writer);
    }
}

/// A dict with `AllowNone`.
impl<T: Encode> Encode for Option<T> {
    #[inline]
    fn encoded_len(&self) -> usize {
        1 + self.as_ref().map_or(0, T::encoded_len)
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>) {
        self.is_some().encode(writer);
        if let Some(value) = self {
            value.encode(writer);
        }
    }
}

impl<'a, T: Decode<'a>> Decode<'a> for Option<T> {
    #[inline]
    fn decode(reader: &mut Reader<'a>) -> Result<Self, DecodeError> {
        reader.read::<bool>()?.then(|| reader.read()).transpose()
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::None, T::to_value)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn change(&mut self, descent: &mut Descent<'_>) -> Result<Box<dyn Part>, DecodeError> {
        match self {
            Some(value) => value.change(descent),
            None => Err(descent.error(Problem::NotAContainer)),
        }
    }
}
