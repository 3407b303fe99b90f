//! Typed values with names, of a component or of a user.

use std::collections::BTreeMap;

use crate::GameError;

/// One value. Each variant is a `type` of a manifest's `Variable`, in lower case.
#[derive(Clone, Debug, PartialEq)]
pub enum Variable {
    /// `true` or `false`.
    Boolean(bool),
    /// A whole number.
    Integer(i64),
    /// A finite number.
    Number(f64),
    /// Any text.
    Text(String),
}

impl Variable {
    pub(super) fn parse(ty: &str, text: &str) -> Result<Self, String> {
        let value = match ty {
            "boolean" => text.parse().ok().map(Self::Boolean),
            "integer" => text.parse().ok().map(Self::Integer),
            "number" => text.parse().ok().filter(|it: &f64| it.is_finite()).map(Self::Number),
            "text" => Some(text.into()),
            _ => {
                return Err(format!("the types are boolean, integer, number and text, not {ty:?}"));
            }
        };
        value.ok_or_else(|| format!("{text:?} is no {ty}"))
    }
}

macro_rules! conversions {
    ($($variant:ident $ty:ty, $words:literal;)+) => {$(
        impl From<$ty> for Variable {
            fn from(value: $ty) -> Self {
                Self::$variant(value)
            }
        }

        impl TryFrom<Variable> for $ty {
            type Error = &'static str;

            fn try_from(variable: Variable) -> Result<Self, Self::Error> {
                match variable {
                    Variable::$variant(value) => Ok(value),
                    _ => Err($words),
                }
            }
        }
    )+};
}

conversions! {
    Boolean bool, "boolean";
    Integer i64, "integer";
    Number f64, "number";
    Text String, "text";
}

impl From<&str> for Variable {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// Values by name.
///
/// ```
/// let mut variables = bw_server::extensions::Variables::default();
/// variables.set("lives", 3);
/// assert_eq!(variables.get::<i64>("lives").unwrap(), 3);
/// assert!(variables.get::<String>("lives").is_err());
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variables(pub(super) BTreeMap<String, Variable>);

impl Variables {
    /// A `bool`, an `i64`, an `f64` or a `String`, or an error that names the variable.
    pub fn get<T: TryFrom<Variable, Error = &'static str>>(
        &self,
        name: &str,
    ) -> Result<T, GameError> {
        let variable = self.0.get(name).ok_or_else(|| format!("there is no variable {name:?}"))?;
        T::try_from(variable.clone())
            .map_err(|ty| format!("the variable {name:?} must have the type {ty}").into())
    }

    /// Adds or replaces one.
    pub fn set(&mut self, name: &str, value: impl Into<Variable>) {
        self.0.insert(name.into(), value.into());
    }

    /// All of them, by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Variable)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }
}
