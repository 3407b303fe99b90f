//! Vectors, directions and poses. Y is up, and distances are in metres.

use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

macro_rules! vector {
    ($name:ident, $glam:ident, $size:literal, $($axis:ident)+) => {
        #[doc = concat!("A `VECTOR", $size, "`. It converts to and from arrays, and the types of")]
        /// mint and glam with the features of those names.
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C)]
        pub struct $name {
            $(
                #[doc = concat!("The ", stringify!($axis), " component.")]
                pub $axis: f32,
            )+
        }

        impl $name {
            /// All zeros.
            pub const ZERO: Self = Self { $($axis: 0.0),+ };

            /// A vector with these components.
            #[inline]
            pub const fn new($($axis: f32),+) -> Self {
                Self { $($axis),+ }
            }

            /// The components in order.
            #[inline]
            pub const fn to_array(self) -> [f32; $size] {
                [$(self.$axis),+]
            }

            /// The dot product.
            #[inline]
            pub fn dot(self, other: Self) -> f32 {
                0.0 $(+ self.$axis * other.$axis)+
            }

            /// The Euclidean length.
            #[inline]
            pub fn length(self) -> f32 {
                self.dot(self).sqrt()
            }

            /// The distance to another point.
            #[inline]
            pub fn distance(self, other: Self) -> f32 {
                (other - self).length()
            }
        }

        impl Add for $name {
            type Output = Self;
            #[inline]
            fn add(self, other: Self) -> Self {
                Self { $($axis: self.$axis + other.$axis),+ }
            }
        }

        impl Sub for $name {
            type Output = Self;
            #[inline]
            fn sub(self, other: Self) -> Self {
                Self { $($axis: self.$axis - other.$axis),+ }
            }
        }

        impl Mul<f32> for $name {
            type Output = Self;
            #[inline]
            fn mul(self, factor: f32) -> Self {
                Self { $($axis: self.$axis * factor),+ }
            }
        }

        impl Div<f32> for $name {
            type Output = Self;
            #[inline]
            fn div(self, divisor: f32) -> Self {
                Self { $($axis: self.$axis / divisor),+ }
            }
        }

        impl Neg for $name {
            type Output = Self;
            #[inline]
            fn neg(self) -> Self {
                self * -1.0
            }
        }

        impl AddAssign for $name {
            #[inline]
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl SubAssign for $name {
            #[inline]
            fn sub_assign(&mut self, other: Self) {
                *self = *self - other;
            }
        }

        impl From<[f32; $size]> for $name {
            #[inline]
            fn from([$($axis),+]: [f32; $size]) -> Self {
                Self { $($axis),+ }
            }
        }

        impl From<$name> for [f32; $size] {
            #[inline]
            fn from(vector: $name) -> Self {
                vector.to_array()
            }
        }

        /// Shows `(x, y, …)`, with the precision applied to each component.
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                for (index, component) in self.to_array().iter().enumerate() {
                    f.write_str(if index == 0 { "(" } else { ", " })?;
                    component.fmt(f)?;
                }
                f.write_str(")")
            }
        }

        #[cfg(feature = "mint")]
        vector!(@convert $name, mint::$name<f32>, $size);
        #[cfg(feature = "glam")]
        vector!(@convert $name, glam::$glam, $size);
        #[cfg(feature = "glam-032")]
        vector!(@convert $name, glam_032::$glam, $size);
    };
    (@convert $name:ident, $other:ty, $size:literal) => {
        impl From<$other> for $name {
            fn from(vector: $other) -> Self {
                <[f32; $size]>::from(vector).into()
            }
        }

        impl From<$name> for $other {
            fn from(vector: $name) -> Self {
                vector.to_array().into()
            }
        }
    };
}

vector!(Vector2, Vec2, 2, x y);
vector!(Vector3, Vec3, 3, x y z);
vector!(Vector4, Vec4, 4, x y z w);

/// Which way something faces, in radians.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Direction {
    /// The turn about the vertical axis: 0 faces +z and π/2 faces +x.
    pub yaw: f32,
    /// Positive looks down.
    pub pitch: f32,
    /// The turn about the line of sight.
    pub roll: f32,
}

impl Direction {
    /// A direction with these angles.
    #[inline]
    pub const fn new(yaw: f32, pitch: f32, roll: f32) -> Self {
        Self { yaw, pitch, roll }
    }

    /// The level direction that faces along `heading`.
    pub fn along(heading: Vector3) -> Self {
        Self::new(heading.x.atan2(heading.z), 0.0, 0.0)
    }
}

/// A position and a direction.
///
/// ```
/// use bw_runtime::{Pose, Vector3};
///
/// let start = Pose::at([10.0, 0.0, 20.0]);
/// let next = start.step_toward(Vector3::new(10.0, 0.0, 30.0), 4.0);
/// assert_eq!(next.position, Vector3::new(10.0, 0.0, 24.0));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    /// Where it is.
    pub position: Vector3,
    /// Which way it faces.
    pub direction: Direction,
}

impl Pose {
    /// The largest coordinate that a server accepts.
    pub const MAX_COORDINATE: f32 = 1e9;

    /// A pose at `position` that faces +z.
    pub fn at(position: impl Into<Vector3>) -> Self {
        Self { position: position.into(), direction: Direction::default() }
    }

    /// This pose turned to `target` and moved toward it by at most `distance`.
    pub fn step_toward(self, target: Vector3, distance: f32) -> Self {
        let heading = target - self.position;
        let length = heading.length();
        if length == 0.0 {
            return self;
        }
        let position =
            if length <= distance { target } else { self.position + heading * (distance / length) };
        Self { position, direction: Direction::along(heading) }
    }

    /// Whether every angle is finite and every coordinate within [`Self::MAX_COORDINATE`].
    #[inline]
    pub fn is_possible(&self) -> bool {
        let Direction { yaw, pitch, roll } = self.direction;
        self.position.to_array().iter().all(|axis| axis.abs() <= Self::MAX_COORDINATE)
            && [yaw, pitch, roll].iter().all(|angle| angle.is_finite())
    }

    /// Takes a passenger's pose out of the frame of a vehicle that has this pose.
    ///
    /// Only the yaw is added to the passenger's direction, as in BigWorld.
    pub fn to_outer(&self, passenger: Pose) -> Pose {
        let Vector3 { x, y, z } = passenger.position;
        let (x, y) = rotate(x, y, self.direction.roll);
        let (y, z) = rotate(y, z, self.direction.pitch);
        let (z, x) = rotate(z, x, self.direction.yaw);
        let yaw = passenger.direction.yaw + self.direction.yaw;
        Pose {
            position: Vector3::new(x, y, z) + self.position,
            direction: Direction { yaw, ..passenger.direction },
        }
    }

    /// Takes a passenger's pose into the frame of a vehicle that has this pose. It undoes
    /// [`Self::to_outer`].
    pub fn to_inner(&self, outer: Pose) -> Pose {
        let Vector3 { x, y, z } = outer.position - self.position;
        let (z, x) = rotate(z, x, -self.direction.yaw);
        let (y, z) = rotate(y, z, -self.direction.pitch);
        let (x, y) = rotate(x, y, -self.direction.roll);
        let yaw = outer.direction.yaw - self.direction.yaw;
        Pose { position: Vector3::new(x, y, z), direction: Direction { yaw, ..outer.direction } }
    }
}

fn rotate(a: f32, b: f32, angle: f32) -> (f32, f32) {
    let (sin, cos) = angle.sin_cos();
    (a * cos - b * sin, a * sin + b * cos)
}

#[cfg(test)]
mod tests {
    use std::f32::consts::FRAC_PI_2;

    use super::*;

    #[test]
    fn each_angle_turns_the_stated_way() {
        let turned = |yaw, pitch, roll, point: [f32; 3]| {
            let direction = Direction::new(yaw, pitch, roll);
            Pose { position: Vector3::ZERO, direction }.to_outer(Pose::at(point)).position
        };
        let near = |a: Vector3, b: [f32; 3]| a.distance(b.into()) < 1e-6;
        assert!(near(turned(FRAC_PI_2, 0.0, 0.0, [0.0, 0.0, 1.0]), [1.0, 0.0, 0.0]));
        assert!(near(turned(0.0, FRAC_PI_2, 0.0, [0.0, 0.0, 1.0]), [0.0, -1.0, 0.0]));
        assert!(near(turned(0.0, 0.0, FRAC_PI_2, [1.0, 0.0, 0.0]), [0.0, 1.0, 0.0]));
    }

    #[test]
    fn boarding_undoes_alighting() {
        let vehicle =
            Pose { position: [5.0, 1.0, -3.0].into(), direction: Direction::new(1.0, 0.4, -0.7) };
        let passenger = Pose::at([1.0, 2.0, 3.0]);
        let back = vehicle.to_inner(vehicle.to_outer(passenger));
        assert!(back.position.distance(passenger.position) < 1e-5);
        assert_eq!(back.direction, passenger.direction);
    }
}
