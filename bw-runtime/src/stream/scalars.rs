//! Types of a fixed size.

use std::net::{Ipv4Addr, SocketAddrV4};

use super::{DataType, Decode, DecodeError, Encode, Guid, Reader, ToValue, Value, Writer};
use crate::{Digest, Direction, EntityId, Pose, SpaceId, Vector2, Vector3, Vector4};

/// Streams `$type` as the fixed-size type `$raw`.
macro_rules! stream_as {
    ($type:ty, $raw:ty, $to_raw:expr, $from_raw:expr) => {
        impl Encode for $type {
            const SIZE: Option<usize> = <$raw>::SIZE;

            #[inline]
            fn encoded_len(&self) -> usize {
                size_of::<$raw>()
            }

            #[inline]
            fn encode(&self, writer: &mut Writer<'_>) {
                let to_raw: fn($type) -> $raw = $to_raw;
                to_raw(*self).encode(writer);
            }
        }

        impl Decode<'_> for $type {
            #[inline]
            fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
                reader.read::<$raw>().map($from_raw)
            }
        }
    };
}

macro_rules! numbers {
    ($($type:ty),+) => {$(
        impl Encode for $type {
            const SIZE: Option<usize> = Some(size_of::<Self>());

            #[inline]
            fn encoded_len(&self) -> usize {
                size_of::<Self>()
            }

            #[inline]
            fn encode(&self, writer: &mut Writer<'_>) {
                writer.put(&self.to_le_bytes());
            }

            crate::__plain!(encode, size_of::<$type>());
        }

        impl Decode<'_> for $type {
            #[inline]
            fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
                Ok(Self::from_le_bytes(*reader.array()?))
            }

            crate::__plain!(decode, size_of::<$type>());
        }

        impl ToValue for $type {
            fn to_value(&self) -> Value {
                (*self).into()
            }
        }

        impl DataType for $type {}
    )+};
}

numbers!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);

// Not as arrays, which the compiler would leave in memory where a struct's fields go in registers.
macro_rules! vectors {
    ($($type:ident { $($axis:ident)+ })+) => {$(
        impl Encode for $type {
            const SIZE: Option<usize> = Some(size_of::<Self>());

            #[inline]
            fn encoded_len(&self) -> usize {
                size_of::<Self>()
            }

            #[inline]
            fn encode(&self, writer: &mut Writer<'_>) {
                let writer = &mut writer.fixed::<{ size_of::<$type>() }>();
                $(self.$axis.encode(writer);)+
            }
        }

        impl Decode<'_> for $type {
            #[inline]
            fn decode(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
                Ok(Self::from_plain(reader.take(size_of::<Self>())?))
            }

            #[inline]
            fn from_plain(bytes: &[u8]) -> Self {
                let &[$($axis),+] = bytes.as_chunks().0 else { unreachable!("it has a SIZE") };
                Self { $($axis: f32::from_le_bytes($axis)),+ }
            }
        }

        impl ToValue for $type {
            fn to_value(&self) -> Value {
                self.to_array().to_value()
            }
        }

        impl DataType for $type {}
    )+};
}

vectors! { Vector2 { x y } Vector3 { x y z } Vector4 { x y z w } }

stream_as!(bool, u8, u8::from, |byte| byte != 0);
stream_as!(EntityId, i32, |id| id.0, EntityId);
stream_as!(SpaceId, i32, |id| id.0, SpaceId);
stream_as!(Digest, [u8; 16], |digest| digest.0, crate::ids::Hash);
stream_as!(Guid, [u32; 4], |guid| guid.0, Guid);
stream_as!(EntityAddress, [u8; 12], |address| address.0, EntityAddress);

// The angles go last to first.
stream_as!(
    Pose,
    [f32; 6],
    |Pose { position: at, direction: to }| [at.x, at.y, at.z, to.roll, to.pitch, to.yaw],
    |[x, y, z, roll, pitch, yaw]| Pose {
        position: Vector3 { x, y, z },
        direction: Direction { yaw, pitch, roll }
    }
);

// In network order, and followed by a salt that no client reads.
stream_as!(
    SocketAddrV4,
    [u8; 8],
    |address| {
        let [a, b, c, d] = address.ip().octets();
        let [high, low] = address.port().to_be_bytes();
        [a, b, c, d, high, low, 0, 0]
    },
    |[a, b, c, d, high, low, _, _]| {
        SocketAddrV4::new(Ipv4Addr::new(a, b, c, d), u16::from_be_bytes([high, low]))
    }
);

impl ToValue for Guid {
    fn to_value(&self) -> Value {
        if self.is_none() { Value::None } else { Value::Guid(*self) }
    }
}

impl DataType for Guid {}

/// A `MAILBOX`, as its bytes. Stock rules never let one reach a client.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct EntityAddress(pub [u8; 12]);

impl EntityAddress {
    /// The entity that it leads to.
    pub fn id(self) -> EntityId {
        let [a, b, c, d, ..] = self.0;
        EntityId(i32::from_le_bytes([a, b, c, d]))
    }
}

impl ToValue for EntityAddress {
    fn to_value(&self) -> Value {
        Value::Blob(self.0.to_vec())
    }
}

impl DataType for EntityAddress {}
