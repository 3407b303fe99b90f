//! Values of the definitions' types, to Lua and back.

use bw_runtime::Value;
use bw_runtime::dynamic::Codec;
use bw_runtime::dynamic::defs::Encoding;
use mlua::{Error, IntoLua, Lua, Result, Table};

use super::budget::{Budget, VALUE_COST};
use super::large_integer::Integer;
use super::vector::Vector;
use crate::layout::{Layout, Part};

/// Where a part of a property keeps what it holds. `parts.lua` has the same key.
const CONTENT: &str = "\0content";

/// Arrays and dicts become plain tables. In an array, None is `false`, which leaves no hole.
pub(super) fn to_lua(lua: &Lua, value: &Value, layout: &Layout) -> Result<mlua::Value> {
    match (value, layout) {
        (Value::None, _) => Ok(mlua::Nil),
        (_, Layout::Optional(inner)) => to_lua(lua, value, inner),
        (&Value::Int(number), _) => Integer(number).into_lua(lua),
        (Value::Float(_) | Value::Double(_), _) => value.as_f64().into_lua(lua),
        (Value::Guid(guid), _) => guid.to_string().into_lua(lua),
        (Value::List(elements), Layout::Sequence(element, _)) => {
            elements_to_lua(lua, elements, &element.layout).map(mlua::Value::Table)
        }
        (Value::List(axes), _) => {
            Vector::new(axes.iter().map(|it| it.as_f64().unwrap_or_default() as f32)).into_lua(lua)
        }
        (Value::Dict(values), Layout::Dict(fields)) => {
            let table = lua.create_table_with_capacity(0, fields.len())?;
            for ((_, value), (name, field)) in values.iter().zip(fields) {
                table.raw_set(&**name, to_lua(lua, value, &field.layout)?)?;
            }
            Ok(mlua::Value::Table(table))
        }
        _ => lua.create_string(value.as_bytes().unwrap_or_default()).map(mlua::Value::String),
    }
}

pub(super) fn elements_to_lua(lua: &Lua, elements: &[Value], layout: &Layout) -> Result<Table> {
    let table = lua.create_table_with_capacity(elements.len(), 0)?;
    for element in elements {
        match to_lua(lua, element, layout)? {
            mlua::Nil => table.raw_push(false)?,
            element => table.raw_push(element)?,
        }
    }
    Ok(table)
}

/// Ranges, sizes and whether bytes are text are left for [`encode`] to check.
pub(super) fn from_lua(value: &mlua::Value, layout: &Layout, budget: &Budget) -> Result<Value> {
    use mlua::Value as Lua;
    budget.charge(VALUE_COST)?;
    let expected = |what: &str| Error::runtime(format!("expected {what}, not {}", show(value)));
    match (layout, value) {
        (Layout::Optional(_) | Layout::Scalar(Encoding::Guid), Lua::Nil | Lua::Boolean(false)) => {
            Ok(Value::None)
        }
        (Layout::Optional(inner), _) => from_lua(value, inner, budget),
        (Layout::Scalar(Encoding::Int(_) | Encoding::UInt(_)), &Lua::Boolean(flag)) => {
            Ok(u8::from(flag).into())
        }
        (Layout::Scalar(Encoding::Int(_) | Encoding::UInt(_)), _) => {
            Integer::of(value).map(|it| Value::Int(it.0)).ok_or_else(|| expected("an integer"))
        }
        (Layout::Scalar(Encoding::Float32 | Encoding::Float64), _) => match *value {
            Lua::Number(number) => Ok(number.into()),
            Lua::Integer(number) => Ok((number as f64).into()),
            _ => Err(expected("a number")),
        },
        (Layout::Scalar(Encoding::Vector(_)), _) => {
            let vector = Vector::of(value).ok_or_else(|| expected("a vector"))?;
            Ok(Value::List(vector.components().iter().map(|&axis| axis.into()).collect()))
        }
        (Layout::Scalar(Encoding::Guid), Lua::String(text)) => {
            text.to_str()?.parse().map(Value::Guid).map_err(|_| expected("a GUID"))
        }
        (Layout::Scalar(_) | Layout::Opaque(_), Lua::String(text)) => {
            budget.charge_bytes(text.as_bytes().len())?;
            Ok(Value::String(text.as_bytes().to_vec().into()))
        }
        (Layout::Scalar(_) | Layout::Opaque(_), _) => Err(expected("a string")),
        (Layout::Sequence(element, _), Lua::Table(table)) => {
            elements_from_lua(&content(table)?, &element.layout, budget).map(Value::List)
        }
        (Layout::Dict(fields), Lua::Table(table)) => {
            fields_from_lua(&content(table)?, fields, budget)
        }
        _ => Err(expected("a table")),
    }
}

pub(super) fn elements_from_lua(
    table: &Table,
    layout: &Layout,
    budget: &Budget,
) -> Result<Vec<Value>> {
    let mut elements = Vec::new();
    for index in 1..=table.raw_len() {
        let element = from_lua(&table.raw_get(index)?, layout, budget);
        elements.push(element.map_err(within(format_args!("element {index}")))?);
    }
    if table.pairs::<mlua::Value, mlua::Value>().nth(elements.len()).is_some() {
        return Err(Error::runtime("expected a list, whose keys count up from 1"));
    }
    Ok(elements)
}

/// A field that is left out has its default.
fn fields_from_lua(table: &Table, fields: &[(String, Part)], budget: &Budget) -> Result<Value> {
    table.for_each(|key: mlua::Value, _: mlua::Value| {
        let is_known =
            key.as_string().is_some_and(|key| fields.iter().any(|(name, _)| key == name));
        if is_known {
            Ok(())
        } else {
            Err(Error::runtime(format!("there is no field {}", show(&key))))
        }
    })?;
    let mut values = Vec::with_capacity(fields.len());
    for (name, field) in fields {
        let value = match table.raw_get(&**name)? {
            mlua::Nil if !matches!(field.layout, Layout::Optional(_)) => field.default_value(),
            given => from_lua(&given, &field.layout, budget).map_err(within(name))?,
        };
        values.push((name.clone().into(), value));
    }
    Ok(Value::Dict(values))
}

pub(super) fn encode(value: &Value, codec: &Codec) -> Result<Vec<u8>> {
    let bytes = codec.encode(value).map_err(|error| Error::runtime(error.problem()))?;
    if bytes.len() > bw_runtime::support::MAX_LENGTH - 1 {
        return Err(Error::runtime("it is over 16 MiB"));
    }
    Ok(bytes)
}

/// Says in front of an error what it is about.
pub(super) fn within(place: impl std::fmt::Display) -> impl FnOnce(Error) -> Error {
    move |error| match error {
        Error::RuntimeError(text) => Error::runtime(format!("{place}: {text}")),
        other => other,
    }
}

fn content(table: &Table) -> Result<Table> {
    Ok(table.raw_get::<Option<Table>>(CONTENT)?.unwrap_or_else(|| table.clone()))
}

fn show(value: &mlua::Value) -> String {
    match value {
        mlua::Value::Nil => "nil".into(),
        mlua::Value::Integer(number) => number.to_string(),
        mlua::Value::Number(number) => format!("{number:?}"),
        mlua::Value::String(text) if text.as_bytes().len() <= 60 => format!("{text:?}"),
        other => format!("a {}", other.type_name()),
    }
}
