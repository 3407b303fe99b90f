//! A user's type in the place of a generated one.

/// Streams `$user` by converting it to and from the generated type `$wire`.
#[doc(hidden)]
#[macro_export]
macro_rules! __stream_via {
    ($user:ty, $wire:ty) => {
        const _: () = {
            use ::std::convert::{From, TryFrom};
            use ::std::{boxed::Box, result::Result, string::ToString};
            use $crate::stream as __stream;

            #[allow(clippy::unnecessary_fallible_conversions)]
            fn __convert(wire: $wire) -> Result<$user, __stream::Problem> {
                <$user as TryFrom<$wire>>::try_from(wire)
                    .map_err(|reason| __stream::Problem::Refused(ToString::to_string(&reason)))
            }

            fn __wire(user: &$user) -> $wire {
                <$wire as From<&$user>>::from(user)
            }

            impl __stream::Encode for $user {
                fn encoded_len(&self) -> usize {
                    __stream::Encode::encoded_len(&__wire(self))
                }
                fn encode(&self, writer: &mut __stream::Writer<'_>) {
                    __stream::Encode::encode(&__wire(self), writer);
                }
            }

            impl __stream::Decode<'_> for $user {
                fn decode(
                    reader: &mut __stream::Reader<'_>,
                ) -> Result<Self, __stream::DecodeError> {
                    let start = *reader;
                    __convert(reader.read()?).map_err(|problem| start.error(problem))
                }
            }

            impl __stream::ToValue for $user {
                fn to_value(&self) -> __stream::Value {
                    __stream::ToValue::to_value(&__wire(self))
                }
            }

            impl $crate::support::DataType for $user {
                fn change(
                    &mut self,
                    path: &mut $crate::support::PathReader<'_>,
                ) -> Result<Box<dyn $crate::support::Part>, __stream::DecodeError> {
                    let mut wire = __wire(self);
                    let old = $crate::support::DataType::change(&mut wire, path)?;
                    *self = __convert(wire).map_err(|problem| path.error(problem))?;
                    Result::Ok(old)
                }
            }
        };
    };
}
