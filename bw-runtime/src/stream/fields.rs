//! A run of fields or arguments, read in one step.
//!
//! Generated code could read them one by one, but each `?` in it adds to a user's compile time.

use super::{Decode, DecodeError, Reader};

/// A tuple of 1 to 16 values.
pub trait Fields<'a>: Sized {
    fn read(reader: &mut Reader<'a>, names: &[&'static str]) -> Result<Self, DecodeError>;
}

impl<'a> Reader<'a> {
    /// Reads a value for each of the first names, behind one bounds check if their size is fixed.
    #[doc(hidden)]
    #[inline(always)]
    pub fn fields<T: Fields<'a>>(&mut self, names: &[&'static str]) -> Result<T, DecodeError> {
        T::read(self, names)
    }
}

const fn total(sizes: &[Option<usize>]) -> Option<usize> {
    match sizes {
        [] => Some(0),
        [first, rest @ ..] => match (first, total(rest)) {
            (Some(first), Some(rest)) => Some(*first + rest),
            _ => None,
        },
    }
}

#[inline(always)]
fn next<'a, T: Decode<'a>>(bytes: &mut &'a [u8]) -> T {
    let (own, rest) = bytes.split_at(T::SIZE.unwrap_or_default());
    *bytes = rest;
    T::from_plain(own)
}

/// The error for the first of these fixed-size fields that is cut short.
#[cold]
fn first_short(bytes: &[u8], names: &[&'static str], sizes: &[Option<usize>]) -> DecodeError {
    let mut reader = Reader::new(bytes);
    for (&name, &size) in names.iter().zip(sizes.iter().flatten()) {
        if let Err(error) = reader.take(size) {
            return error.in_field(name);
        }
    }
    unreachable!("the fields take more bytes than there are")
}

macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$($type:ident $at:tt)*] $next:ident $next_at:tt $($later:tt)*) => {
        tuples!(@one $($type $at)* $next $next_at);
        tuples!([$($type $at)* $next $next_at] $($later)*);
    };
    (@one $($type:ident $at:tt)+) => {
        impl<'a, $($type: Decode<'a>),+> Fields<'a> for ($($type,)+) {
            #[inline(always)]
            fn read(reader: &mut Reader<'a>, names: &[&'static str]) -> Result<Self, DecodeError> {
                let Some(size) = (const { total(&[$($type::SIZE),+]) }) else {
                    return Ok(($(reader.field::<$type>(names[$at])?,)+));
                };
                let Some(mut taken) = reader.try_take(size) else {
                    return Err(first_short(reader.rest(), names, const { &[$($type::SIZE),+] }));
                };
                Ok(($(next::<$type>(&mut taken),)+))
            }
        }
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15);
