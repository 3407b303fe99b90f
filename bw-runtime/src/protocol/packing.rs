//! Positions and angles in few bytes. The order of the arithmetic decides the last bit.
//!
//! ```
//! use bw_runtime::protocol::packing::{pack_xz, unpack_xz};
//!
//! let ([x, z], _error) = unpack_xz(pack_xz(10.0, -3.3, 1.0), 1.0);
//! assert_eq!((x, z), (10.0, -3.296875));
//! ```

use std::f32::consts::PI;

use crate::{Direction, Vector3};

/// The bits of 2.0. A coordinate is kept as the top bits of its magnitude plus 2.
const TWO: u32 = 0x4000_0000;

/// The scale at which offsets of up to `radius` fit.
pub fn scale_for(radius: f32) -> f32 {
    radius / 509.0
}

/// Whether an offset from the reference position can be packed.
#[inline]
pub fn fits(offset: Vector3, scale: f32) -> bool {
    let limit = 509.5 * scale;
    (-limit..limit).contains(&offset.x)
        && (-limit..limit).contains(&offset.z)
        && (-131_054.0..131_054.0).contains(&offset.y)
}

/// A position rounded to whole metres, as a reference for packed ones.
#[inline]
pub fn reference_for(position: Vector3) -> Vector3 {
    position.to_array().map(|axis| (axis + 0.5).floor()).into()
}

/// An angle in 256ths of a turn.
#[inline]
pub fn pack_angle(angle: f32) -> u8 {
    floor(angle * 128.0 / PI + 0.5) as u8
}

/// The reverse of [`pack_angle`], from −π up to π.
#[inline]
pub fn unpack_angle(byte: u8) -> f32 {
    f32::from(byte as i8) * (PI / 128.0)
}

/// Yaw, pitch and roll. The pitch covers only half a turn, at twice the precision.
#[inline]
pub fn pack_angles(Direction { yaw, pitch, roll }: Direction) -> [u8; 3] {
    [pack_angle(yaw), (pitch * 254.0 / PI + 0.5).floor() as i8 as u8, pack_angle(roll)]
}

/// The reverse of [`pack_angles`].
#[inline]
pub fn unpack_angles([yaw, pitch, roll]: [u8; 3]) -> Direction {
    Direction::new(unpack_angle(yaw), f32::from(pitch as i8) * (PI / 254.0), unpack_angle(roll))
}

/// The offsets x and z in twelve bits each, rounded to nearest and saturating.
#[inline]
pub fn pack_xz(x: f32, z: f32, scale: f32) -> [u8; 3] {
    let code = |offset: f32| {
        let scaled = offset / scale;
        let magnitude =
            ((scaled.abs() + 2.0).to_bits().wrapping_sub(TWO - 0x4000) >> 15).min(0x7FF);
        magnitude | u32::from(scaled.is_sign_negative()) << 11
    };
    let [low, middle, high, _] = (code(x) << 12 | code(z)).to_le_bytes();
    [low, middle, high]
}

/// The offsets x and z, and how far each may be from the truth.
#[inline]
pub fn unpack_xz([low, middle, high]: [u8; 3], scale: f32) -> ([f32; 2], [f32; 2]) {
    let both = u32::from_le_bytes([low, middle, high, 0]);
    let codes = [both >> 12, both & 0xFFF];
    let offset = |code: u32| signed(f32::from_bits(TWO + ((code & 0x7FF) << 15)) - 2.0, code >> 11);
    let error = |code: u32| power_of_two(code >> 8 & 7, 8);
    (codes.map(|code| offset(code) * scale), codes.map(|code| error(code) * scale))
}

/// A height in sixteen bits, unscaled and cut toward zero.
#[inline]
pub fn pack_y(y: f32) -> u16 {
    ((y.abs() + 2.0).to_bits() >> 12) as u16 & 0x7FFF | u16::from(y.is_sign_negative()) << 15
}

/// The height, and how far it may be from the truth.
#[inline]
pub fn unpack_y(code: u16) -> (f32, f32) {
    let code = u32::from(code);
    let magnitude = f32::from_bits(TWO + ((code & 0x7FFF) << 12)) - 2.0;
    (signed(magnitude, code >> 15), power_of_two(code >> 11 & 15, 10))
}

/// `f32::floor` is a library call on plain x86-64.
#[inline]
fn floor(value: f32) -> i32 {
    let toward_zero = value as i32;
    toward_zero.saturating_sub((value < toward_zero as f32).into())
}

#[inline]
fn signed(magnitude: f32, sign: u32) -> f32 {
    f32::from_bits(magnitude.to_bits() | sign << 31)
}

/// 2 to the power of `up - down`.
#[inline]
fn power_of_two(up: u32, down: u32) -> f32 {
    f32::from_bits((127 + up - down) << 23)
}
