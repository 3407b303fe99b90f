//! The values of a `UINT64` that are beyond Lua's own integers.

use mlua::{Error, FromLua, IntoLua, Lua, MetaMethod, Result, UserData, UserDataMethods, Value};

/// Floats beyond this skip whole numbers.
const MAX_EXACT_FLOAT: f64 = (1u64 << 53) as f64;

/// Any integer of the definitions. In Lua it is an ordinary one, unless it is 2^63 or more.
#[derive(Clone, Copy)]
pub(super) struct Integer(pub(super) i128);

struct Large(u64);

impl Integer {
    pub(super) fn of(value: &Value) -> Option<Self> {
        Some(Self(match *value {
            Value::Integer(number) => number.into(),
            Value::Number(it) if it.fract() == 0.0 && it.abs() <= MAX_EXACT_FLOAT => it as i128,
            Value::UserData(ref data) => data.borrow::<Large>().ok()?.0.into(),
            _ => return None,
        }))
    }
}

impl FromLua for Integer {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        Self::of(&value).ok_or_else(|| {
            Error::runtime(format!("expected an integer, not a {}", value.type_name()))
        })
    }
}

impl IntoLua for Integer {
    #[inline]
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        match (i64::try_from(self.0), u64::try_from(self.0)) {
            (Ok(number), _) => Ok(Value::Integer(number)),
            (_, Ok(number)) => Large(number).into_lua(lua),
            _ => Err(Error::runtime(format!("{} does not fit in 64 bits", self.0))),
        }
    }
}

impl UserData for Large {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        type Operation = fn(i128, i128) -> Option<i128>;
        let operations: [(MetaMethod, Operation); 10] = [
            (MetaMethod::Add, i128::checked_add),
            (MetaMethod::Sub, i128::checked_sub),
            (MetaMethod::Mul, i128::checked_mul),
            (MetaMethod::IDiv, i128::checked_div_euclid),
            (MetaMethod::Mod, i128::checked_rem_euclid),
            (MetaMethod::BAnd, |a, b| Some(a & b)),
            (MetaMethod::BOr, |a, b| Some(a | b)),
            (MetaMethod::BXor, |a, b| Some((a as u64 ^ b as u64).into())),
            (MetaMethod::Shl, |a, b| Some((a as u64).unbounded_shl(b.try_into().ok()?).into())),
            (MetaMethod::Shr, |a, b| Some((a as u64).unbounded_shr(b.try_into().ok()?).into())),
        ];
        for (name, operation) in operations {
            methods.add_meta_function(name, move |_, (Integer(a), Integer(b))| {
                operation(a, b)
                    .map(Integer)
                    .ok_or_else(|| Error::runtime("the result is no 64-bit integer"))
            });
        }
        methods.add_meta_function(MetaMethod::Lt, |_, (Integer(a), Integer(b))| Ok(a < b));
        methods.add_meta_function(MetaMethod::Le, |_, (Integer(a), Integer(b))| Ok(a <= b));
        methods.add_meta_function(MetaMethod::Eq, |_, (a, b): (Value, Value)| {
            Ok(Integer::of(&a).map(|it| it.0) == Integer::of(&b).map(|it| it.0))
        });
        methods.add_meta_function(MetaMethod::Concat, |_, (a, b): (Value, Value)| {
            Ok(a.to_string()? + &b.to_string()?)
        });
        methods.add_meta_method(MetaMethod::ToString, |_, this, ()| Ok(this.0.to_string()));
    }
}
