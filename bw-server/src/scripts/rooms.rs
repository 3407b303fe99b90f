//! The global `extensions` of entity scripts: rooms, plug-ins, users and streams.

use bw_runtime::SpaceId;
use mlua::{BString, Error, FromLuaMulti, IntoLua, IntoLuaMulti, Lua, Result, Table, Value};

use super::budget::OBJECT_COST;
use super::session::Session;
use super::world_api::Api;
use crate::extensions::{Extensions, User, Variable, Variables};
use crate::{GameError, World};

scoped_tls_hkt::scoped_thread_local!(static mut EXTENSIONS: Extensions);

#[inline]
pub(super) fn lend_extensions<R>(
    extensions: Option<&mut Extensions>,
    work: impl FnOnce() -> R,
) -> R {
    match extensions {
        Some(extensions) => EXTENSIONS.set(extensions, work),
        None => work(),
    }
}

fn with_extensions<R>(work: impl FnOnce(&mut Extensions) -> R) -> Result<R> {
    if !EXTENSIONS.is_set() {
        return Err(Error::runtime("the game has no extensions, or one of them is running now"));
    }
    Ok(EXTENSIONS.with(work))
}

/// Adds a function that returns nil and a message if it is refused.
fn add<A: FromLuaMulti, R: IntoLua>(
    api: &Api<'_>,
    name: &str,
    function: impl Fn(&mut Extensions, &mut World, A) -> std::result::Result<R, GameError>
    + Send
    + 'static,
) -> Result<()>
where
    std::result::Result<R, String>: IntoLuaMulti,
{
    api.add(name, move |world, state, args| {
        state.budget.charge(OBJECT_COST)?;
        with_extensions(|extensions| {
            function(extensions, world, args).map_err(|error| error.to_string())
        })
    })
}

pub(super) fn table(lua: &Lua) -> Result<Table> {
    let api = Api { lua, table: lua.create_table()? };
    add_rooms(&api)?;
    add_users(&api)?;
    add_streams(&api)?;
    Ok(api.table)
}

fn add_rooms(api: &Api<'_>) -> Result<()> {
    add(api, "open_room", |extensions, world, plugins: mlua::Variadic<String>| {
        let plugins =
            plugins.iter().map(|it| plugin(it)).collect::<std::result::Result<Vec<_>, _>>()?;
        Ok(extensions.open_room(world, &plugins)?.0)
    })?;
    add(api, "join", |extensions, world, (room, Session(client))| {
        extensions.join(world, SpaceId(room), client).map(|()| true)
    })?;
    add(api, "leave", |extensions, world, Session(client)| {
        extensions.leave(world, client);
        Ok(true)
    })?;
    add(api, "close_room", |extensions, world, room| {
        extensions.close_room(world, SpaceId(room));
        Ok(true)
    })?;
    add(
        api,
        "request",
        |extensions, world, (Session(client), name, message): (_, String, Option<BString>)| {
            extensions
                .request(world, client, plugin(&name)?, &message.unwrap_or_default())
                .map(BString::from)
        },
    )
}

fn add_users(api: &Api<'_>) -> Result<()> {
    let user = |lua: &Lua, Session(client)| {
        with_extensions(|extensions| {
            extensions.user(client).map(|it| user_table(lua, it)).transpose()
        })?
    };
    api.table.raw_set("user", api.lua.create_function(user)?)?;
    add(
        api,
        "set_variable",
        |extensions, world, (Session(client), name, value): (_, String, Value)| {
            extensions.set_variable(world, client, &name, variable_from_lua(&value)?).map(|()| true)
        },
    )?;
    add(
        api,
        "set_buddy",
        |extensions, world, (Session(client), buddy, is_added): (_, String, bool)| {
            extensions.set_buddy(world, client, &buddy, is_added).map(|()| true)
        },
    )?;
    api.add("private_message", |world, _, (Session(from), to, text): (_, String, String)| {
        Ok(
            match with_extensions(|extensions| extensions.private_message(world, from, &to, &text))?
            {
                Ok((client, text)) => (Some(Session(client)), text),
                Err(error) => (None, error.to_string()),
            },
        )
    })
}

fn add_streams(api: &Api<'_>) -> Result<()> {
    add(api, "publish", |extensions, world, (Session(client), stream): (_, String)| {
        extensions.publish(world, client, &stream).map(|()| true)
    })?;
    add(api, "subscribe", |extensions, world, (Session(client), stream): (_, String)| {
        extensions.subscribe(world, client, &stream).map(|()| true)
    })?;
    add(api, "unpublish", |extensions, world, (Session(client), stream): (_, String)| {
        extensions.unpublish(world, client, &stream);
        Ok(true)
    })?;
    add(api, "unsubscribe", |extensions, world, (Session(client), stream): (_, String)| {
        extensions.unsubscribe(world, client, &stream);
        Ok(true)
    })?;
    add(api, "subscribers", |extensions, _, (Session(client), stream): (_, String)| {
        Ok(Vec::from_iter(extensions.subscribers(client, &stream)?.into_iter().map(Session)))
    })
}

fn plugin(name: &str) -> std::result::Result<(&str, &str), String> {
    name.split_once('/')
        .ok_or_else(|| format!("a plug-in is named as \"extension/handle\", not {name:?}"))
}

/// A copy of a user.
pub(crate) fn user_table(lua: &Lua, user: &User) -> Result<Table> {
    let table = lua.create_table_from([("name", &*user.name)])?;
    table.raw_set("variables", variables_table(lua, &user.variables)?)?;
    table.raw_set("buddies", lua.create_sequence_from(user.buddies.iter().map(String::as_str))?)?;
    table.raw_set("room", user.room.map(|room| room.0))?;
    Ok(table)
}

pub(crate) fn variables_table(lua: &Lua, variables: &Variables) -> Result<Table> {
    let table = lua.create_table()?;
    for (name, value) in variables.iter() {
        table.raw_set(name, variable_to_lua(lua, value)?)?;
    }
    Ok(table)
}

pub(crate) fn variable_to_lua(lua: &Lua, variable: &Variable) -> Result<Value> {
    match *variable {
        Variable::Boolean(value) => value.into_lua(lua),
        Variable::Integer(value) => value.into_lua(lua),
        Variable::Number(value) => value.into_lua(lua),
        Variable::Text(ref value) => value.as_str().into_lua(lua),
    }
}

pub(crate) fn variable_from_lua(value: &Value) -> Result<Option<Variable>> {
    Ok(Some(match *value {
        Value::Nil => return Ok(None),
        Value::Boolean(value) => value.into(),
        Value::Integer(value) => value.into(),
        Value::Number(value) if value.is_finite() => value.into(),
        Value::String(ref text) => (*text.to_str()?).into(),
        _ => return Err(Error::runtime("a variable is a boolean, a finite number or text")),
    }))
}
