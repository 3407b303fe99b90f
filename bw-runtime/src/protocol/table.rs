//! Turns a table of messages into an enum that reads and writes them.

use crate::mercury::Length;

/// A message with fixed-size fields has no length header. All others have a two-byte one.
pub(super) const fn length_of(fields: &[Option<usize>]) -> Length {
    let mut total = 0;
    let mut index = 0;
    while index < fields.len() {
        match fields[index] {
            Some(size) => total += size,
            None => return Length::Variable(2),
        }
        index += 1;
    }
    Length::Fixed(total as u32)
}

macro_rules! pairs {
    () => { () };
    ($first:ident $($rest:ident)*) => { ($first, $crate::protocol::table::pairs!($($rest)*)) };
}

macro_rules! messages {
    (
        $(#[$attribute:meta])*
        $table:ident<$life:lifetime> {$(
            $(#[$doc:meta])*
            $id:literal $name:literal $variant:ident { $($field:ident: $type:ty),* }
        )+}
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[allow(missing_docs, reason = "each variant's text covers its fields")]
        pub enum $table<$life> {$(
            $(#[$doc])*
            #[doc = concat!("\n\nMessage ", $id, ", `", $name, "`.")]
            $variant { $($field: $type),* },
        )+}

        impl<$life> $table<$life> {
            /// Reads the body of message `id`, if that id is in this table.
            #[inline]
            pub fn decode(
                id: u8,
                body: &$life [u8],
            ) -> Result<Option<Self>, $crate::stream::DecodeError> {
                match id {
                    $($id => $crate::stream::Reader::whole(body, |_reader| {
                        Ok(Some(Self::$variant { $($field: _reader.field(stringify!($field))?),* }))
                    }),)+
                    _ => Ok(None),
                }
            }

            /// Adds the message to a bundle.
            #[inline]
            pub fn write(&self, bundle: &mut $crate::mercury::Bundle) {
                match self {$(
                    Self::$variant { $($field),* } => {
                        let body = $crate::protocol::table::pairs!($($field)*);
                        bundle.message($id, Self::length_in_table($id).expect("own id"), &body);
                    }
                )+}
            }

            /// Its id.
            #[inline]
            pub const fn id(&self) -> u8 {
                match self {
                    $(Self::$variant { .. } => $id,)+
                }
            }

            #[inline]
            const fn length_in_table(id: u8) -> Option<$crate::mercury::Length> {
                match id {
                    $($id => Some(const {
                        $crate::protocol::table::length_of(
                            &[$(<$type as $crate::stream::Encode>::SIZE),*],
                        )
                    }),)+
                    _ => None,
                }
            }

            fn name_in_table(id: u8) -> Option<&'static str> {
                match id {
                    $($id => Some($name),)+
                    _ => None,
                }
            }
        }
    };
}

pub(super) use {messages, pairs};
