//! The globals `world`, `vector` and `uint64`.

use bw_runtime::{EntityId, SpaceId};
use mlua::{
    BString, Error, FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue, Result, Table, Value,
    Variadic,
};

use super::budget::OBJECT_COST;
use super::callback::{Callback, Seconds};
use super::classes::run_pending_hooks;
use super::entity::Entity;
use super::interpreter::{State, lend, with_world};
use super::large_integer::Integer;
use super::properties::fresh_state;
use super::saves;
use super::session::Session;
use super::vector::{Point, Vector};
use crate::World;

/// A table of functions that are given the world.
pub(super) struct Api<'a> {
    pub(super) lua: &'a Lua,
    pub(super) table: Table,
}

impl Api<'_> {
    pub(super) fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        function: impl Fn(&mut World, &State, A) -> Result<R> + Send + 'static,
    ) -> Result<()> {
        let function = self.lua.create_function(move |lua, args: A| {
            let result = with_world(|world| function(world, &State::of(lua), args))?;
            run_pending_hooks(lua)?;
            Ok(result)
        })?;
        self.table.raw_set(name, function)
    }
}

pub(super) fn install(lua: &Lua) -> Result<()> {
    let api = Api { lua, table: lua.create_table()? };
    add_entities(&api)?;
    add_spaces(&api)?;
    add_time(&api)?;
    saves::add(&api)?;
    api.table.raw_set("transaction", lua.create_function(transaction)?)?;
    let globals = lua.globals();
    globals.raw_set("world", api.table)?;
    let vector = |_: &Lua, axes: Variadic<f32>| match axes.len() {
        2..=4 => Ok(Vector::new(axes)),
        _ => Err(Error::runtime("a vector has 2, 3 or 4 numbers")),
    };
    globals.raw_set("vector", lua.create_function(vector)?)?;
    let uint64 = |_: &Lua, digits: String| {
        digits.parse::<u64>().map(|number| Integer(number.into())).map_err(Error::runtime)
    };
    globals.raw_set("uint64", lua.create_function(uint64)?)
}

fn add_entities(api: &Api<'_>) -> Result<()> {
    api.add("create", |world, state, (kind, properties): (String, Option<Table>)| {
        state.budget.charge(OBJECT_COST)?;
        let fresh = fresh_state(state, state.types()?.find(&kind)?, properties)?;
        Ok(Entity::of(world.create_any(fresh).view()))
    })?;
    api.add("get", |world, _, id: i32| Ok(Entity::find(world, EntityId(id))))?;
    api.add("entities", |world, state, kind: Option<String>| {
        let kind = kind.map(|name| state.types()?.find(&name)).transpose()?;
        let all = listed(state, world.entities().map(Entity::of))?;
        Ok(Vec::from_iter(all.into_iter().filter(|it| kind.is_none_or(|kind| it.kind == kind))))
    })?;
    api.add("near", |world, state, (space, Point(point), radius): (i32, _, f32)| {
        listed(state, world.near(SpaceId(space), point, radius).into_iter().map(Entity::of))
    })?;
    api.add("group", |world, state, name: String| {
        listed(state, world.group(&name).filter_map(|id| Entity::find(world, id)))
    })?;
    api.add("sessions", |world, state, ()| {
        listed(state, world.clients().map(|it| Session(it.id())))
    })?;
    api.add("caller", |world, state, ()| {
        let caller = state.current().caller;
        Ok((
            caller.and_then(|(id, _)| Entity::find(world, id)),
            caller.map(|(_, client)| Session(client)),
        ))
    })?;
    api.add("ban", |world, state, (name, Seconds(time), reason): (String, _, Option<String>)| {
        let reason = reason.unwrap_or_default();
        state.budget.charge(100 * OBJECT_COST + name.len() + 2 * reason.len())?;
        world.ban(&name, time, &reason);
        Ok(())
    })?;
    api.add("unban", |world, _, name: String| {
        world.unban(&name);
        Ok(())
    })
}

fn add_spaces(api: &Api<'_>) -> Result<()> {
    api.add("space", |world, state, name: String| {
        state.budget.charge(OBJECT_COST + 2 * name.len())?;
        Ok(world.named_space(&name).0)
    })?;
    api.add("create_space", |world, state, ()| {
        state.budget.charge(OBJECT_COST)?;
        Ok(world.create_space().0)
    })?;
    api.add("destroy_space", |world, _, space: i32| {
        world.destroy_space(SpaceId(space));
        Ok(())
    })?;
    api.add("add_space_data", |world, state, (space, key, value): (i32, u16, BString)| {
        state.budget.charge(OBJECT_COST + 2 * value.len())?;
        if !world.has_space(SpaceId(space)) {
            return Err(Error::runtime(format!("there is no space {space}")));
        }
        Ok(world.add_space_data(SpaceId(space), key, value))
    })?;
    api.add("remove_space_data", |world, _, (space, entry): (i32, u64)| {
        world.remove_space_data(SpaceId(space), entry);
        Ok(())
    })
}

fn add_time(api: &Api<'_>) -> Result<()> {
    api.add("time", |world, _, ()| Ok(world.time().as_secs_f64()))?;
    api.add("tick", |world, _, ()| Ok(world.tick()))?;
    api.add("after", |world, _, (Seconds(delay), then): (_, Callback)| {
        Ok(then.start(|then| world.after(delay, move |world| then.call(world, ()))))
    })?;
    api.add("every", |world, _, (Seconds(period), then): (_, Callback)| {
        Ok(then.start(|then| world.every(period, move |world| then.call(world, ()))))
    })
}

/// An error, or a first result of `false`, undoes it. Either is passed on.
fn transaction(lua: &Lua, (change, args): (Function, MultiValue)) -> Result<MultiValue> {
    let outcome = with_world(|world| {
        Ok(world.transaction(|world| match lend(lua, world, || change.call::<MultiValue>(args)) {
            Ok(results) if results.front() != Some(&Value::Boolean(false)) => Ok(results),
            failure => Err(failure),
        }))
    })?;
    run_pending_hooks(lua)?;
    outcome.or_else(|failure| failure)
}

fn listed<T>(state: &State, items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let items = Vec::from_iter(items);
    state.budget.charge(4 * items.len())?;
    Ok(items)
}
