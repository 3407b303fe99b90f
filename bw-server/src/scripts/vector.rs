//! Vectors. They cannot be changed, so `self.aim.x = 1` is an error and not a lost change.

use bw_runtime::Vector3;
use mlua::{Error, FromLua, Lua, MetaMethod, Result, UserData, UserDataMethods, Value};

const AXES: [&str; 4] = ["x", "y", "z", "w"];

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Vector {
    /// Those beyond `count` are zero.
    axes: [f32; 4],
    count: usize,
}

/// A vector of three, as an argument.
pub(super) struct Point(pub(super) Vector3);

impl Vector {
    pub(super) fn new(components: impl IntoIterator<Item = f32>) -> Self {
        let mut vector = Self { axes: [0.0; 4], count: 0 };
        for (axis, component) in vector.axes.iter_mut().zip(components) {
            *axis = component;
            vector.count += 1;
        }
        vector
    }

    /// A vector, or a table such as `{1, 2, 3}` or `{x = 1, y = 2, z = 3}`.
    pub(super) fn of(value: &Value) -> Option<Self> {
        match value {
            Value::UserData(data) => data.borrow::<Self>().ok().map(|it| *it),
            Value::Table(table) => {
                let axis = |(name, index): (&str, i64)| {
                    let by_index = table.raw_get::<Option<f32>>(index).ok()?;
                    by_index.or_else(|| table.raw_get(name).ok())
                };
                let vector = Self::new(AXES.into_iter().zip(1..).map_while(axis));
                (vector.count >= 2 && table.raw_len() <= vector.count).then_some(vector)
            }
            _ => None,
        }
    }

    pub(super) fn components(&self) -> &[f32] {
        &self.axes[..self.count]
    }

    fn scaled(self, factor: f32) -> Self {
        Self::new(self.components().iter().map(|axis| axis * factor))
    }

    fn plus(self, other: Self) -> Result<Self> {
        if self.count != other.count {
            return Err(Error::runtime("the vectors have different sizes"));
        }
        Ok(Self::new(self.components().iter().zip(other.axes).map(|(a, b)| a + b)))
    }

    fn length(self) -> f32 {
        self.axes.iter().map(|axis| axis * axis).sum::<f32>().sqrt()
    }
}

impl From<Vector3> for Vector {
    fn from(vector: Vector3) -> Self {
        Self::new(vector.to_array())
    }
}

impl FromLua for Vector {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        Self::of(&value).ok_or_else(|| {
            Error::runtime(format!("expected a vector, not this {}", value.type_name()))
        })
    }
}

impl FromLua for Point {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        match *Vector::from_lua(value, lua)?.components() {
            [x, y, z] if bw_runtime::Pose::at([x, y, z]).is_possible() => {
                Ok(Self(Vector3::new(x, y, z)))
            }
            ref other => Err(Error::runtime(format!("{other:?} is no position"))),
        }
    }
}

impl UserData for Vector {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("length", |_, this, ()| Ok(this.length()));
        methods.add_method("distance", |_, this, other: Self| {
            Ok(this.plus(other.scaled(-1.0))?.length())
        });
        methods.add_meta_method(MetaMethod::Index, |_, this, key: Value| {
            let at = match key {
                Value::Integer(index) => {
                    usize::try_from(index).ok().and_then(|it| it.checked_sub(1))
                }
                Value::String(name) => AXES.iter().position(|&axis| name == axis),
                _ => None,
            };
            Ok(at.and_then(|at| this.components().get(at).copied()))
        });
        methods.add_meta_function(MetaMethod::NewIndex, |_, ()| -> Result<()> {
            Err(Error::runtime("a vector cannot be changed; assign a new one"))
        });
        methods.add_meta_function(MetaMethod::Add, |_, (a, b): (Self, Self)| a.plus(b));
        methods
            .add_meta_function(MetaMethod::Sub, |_, (a, b): (Self, Self)| a.plus(b.scaled(-1.0)));
        methods.add_meta_function(MetaMethod::Mul, |lua, (a, b): (Value, Value)| {
            let (vector, factor) = if a.is_userdata() { (a, b) } else { (b, a) };
            Ok(Self::from_lua(vector, lua)?.scaled(lua.unpack(factor)?))
        });
        methods.add_meta_function(MetaMethod::Div, |_, (a, b): (Self, f32)| {
            Ok(Self::new(a.components().iter().map(|axis| axis / b)))
        });
        methods.add_meta_method(MetaMethod::Unm, |_, this, ()| Ok(this.scaled(-1.0)));
        methods.add_meta_method(MetaMethod::Len, |_, this, ()| Ok(this.count));
        methods.add_meta_method(MetaMethod::Eq, |_, this, other: Value| {
            Ok(Self::of(&other) == Some(*this))
        });
        methods.add_meta_method(MetaMethod::ToString, |_, this, ()| {
            Ok(format!("{:?}", this.components()))
        });
    }
}
