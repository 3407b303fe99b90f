//! The functions of `world` that load, find and delete saves.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use mlua::{Error, Function, Lua, MultiValue, Result, Table, Value};

use super::budget::OBJECT_COST;
use super::callback::{Callback, Controller};
use super::entity::Entity;
use super::interpreter::{State, lend, with_world};
use super::properties::{fresh_state, no_property};
use super::session::Session;
use super::values::{from_lua, to_lua};
use super::world_api::Api;
use crate::backend::Lookup;
use crate::{Query, Save, SaveError, World};

const QUERY_KEYS: [&str; 7] =
    ["highest", "lowest", "count", "skip", "at_least", "at_most", "equal_to"];

#[doc(hidden)]
impl From<SaveError> for Error {
    fn from(error: SaveError) -> Self {
        Self::runtime(error)
    }
}

pub(super) fn add(api: &Api<'_>) -> Result<()> {
    api.add(
        "load",
        |world, state, (owner, name, kind, fresh): (Option<Session>, String, String, _)| {
            state.budget.charge(OBJECT_COST + name.len())?;
            let fresh = fresh_state(state, state.types()?.find(&kind)?, fresh)?;
            let loaded = world.load_any(owner.map(|it| it.0), &name, fresh);
            Ok(loaded.map(|it| Entity::of(it.view())).map_err(|error| error.to_string()))
        },
    )?;
    api.add("saves", |world, _, owner: Option<Session>| {
        Ok(Vec::from_iter(world.saves(owner.map(|it| it.0)).map(|save| save.name.clone())))
    })?;
    api.add("delete_save", |world, _, (owner, name): (Option<Session>, String)| {
        Ok(world
            .delete_save(owner.map(|it| it.0), &name)
            .map(|()| true)
            .map_err(|error| error.to_string()))
    })?;
    api.add("find", |world, state, (kind, identifier, then): (String, Value, Callback)| {
        let kind = state.types()?.find(&kind)?;
        let index =
            world.definitions().kinds[kind].properties.iter().position(|it| it.is_identifier);
        let layout = index
            .map(|index| Ok::<_, Error>(&state.types()?.get(kind).properties.list[index].layout));
        let value =
            layout.map(|layout| from_lua(&identifier, layout?, &state.budget)).transpose()?;
        let lookup = world.by_identifier(kind, value.unwrap_or_default());
        look_up(world, kind, lookup, true, then)
    })?;
    api.add("query", |world, state, (kind, query, then): (String, Table, Callback)| {
        let kind = state.types()?.find(&kind)?;
        let lookup = world.by_query(kind, &read_query(state, kind, &query)?);
        look_up(world, kind, lookup, false, then)
    })?;
    api.add("find_in_account", |world, state, (kind, account, then): (String, String, Callback)| {
        look_up(world, state.types()?.find(&kind)?, Ok(Lookup::Account(account)), false, then)
    })
}

fn read_query(state: &State, kind: usize, table: &Table) -> Result<Query> {
    let usage = || {
        Error::runtime(format!(
            "a query needs `count`, and `highest` or `lowest`; its keys are {QUERY_KEYS:?}"
        ))
    };
    if !table
        .pairs::<String, Value>()
        .all(|it| it.is_ok_and(|(key, _)| QUERY_KEYS.contains(&&*key)))
    {
        return Err(usage());
    }
    let highest: Option<String> = table.raw_get("highest")?;
    let name = highest.clone().xor(table.raw_get("lowest")?).ok_or_else(usage)?;
    let count = table.raw_get::<Option<usize>>("count")?.ok_or_else(usage)?;
    let ty = state.types()?.get(kind);
    let (_, property) =
        ty.properties.find(name.as_bytes()).ok_or_else(|| no_property(ty, &name))?;
    let start = if highest.is_some() { Query::highest } else { Query::lowest };
    let mut query =
        start(&property.name, count).skip(table.raw_get::<Option<usize>>("skip")?.unwrap_or(0));
    type Bound = fn(Query, bw_runtime::Value) -> Query;
    let bounds: [(_, Bound); 3] =
        [("at_least", Query::at_least), ("at_most", Query::at_most), ("equal_to", Query::equal_to)];
    for (key, bound) in bounds {
        if let Some(value) = table.raw_get::<Option<Value>>(key)? {
            query = bound(query, from_lua(&value, &property.layout, &state.budget)?);
        }
    }
    Ok(query)
}

/// The callback gets the saves, or with `wants_one` the first. For an error it gets nil and the text.
fn look_up(
    world: &mut World,
    kind: usize,
    lookup: std::result::Result<Lookup, SaveError>,
    wants_one: bool,
    then: Callback,
) -> Result<Controller> {
    if let Err(SaveError::BadQuery(mistake)) = lookup {
        return Err(Error::runtime(mistake));
    }
    let answer = move |world: &mut World, saves: std::result::Result<Vec<Arc<Save>>, SaveError>| {
        let is_current = Arc::new(AtomicBool::new(true));
        then.call_with(world, |lua| {
            let found = |save: &Arc<Save>| found_table(lua, kind, save, &is_current);
            Ok(match saves.as_deref() {
                Err(error) => Err(error.to_string()),
                Ok([]) if wants_one => Err(SaveError::NotFound.to_string()),
                Ok([first, ..]) if wants_one => Ok(found(first)?),
                Ok(all) => {
                    Ok(lua
                        .create_sequence_from(all.iter().map(found).collect::<Result<Vec<_>>>()?)?)
                }
            })
        });
        is_current.store(false, Relaxed);
    };
    Ok(world.look_up(kind, lookup, answer).into())
}

fn found_table(
    lua: &Lua,
    kind: usize,
    save: &Arc<Save>,
    is_current: &Arc<AtomicBool>,
) -> Result<Table> {
    let state = State::of(lua);
    state.budget.charge(OBJECT_COST)?;
    let mut latest = state.types()?.defaults(kind)?;
    let entity = with_world(|world| {
        Ok(world.read_latest(save, &mut *latest)?.and_then(|id| Entity::find(world, id)))
    })?;
    let props = lua.create_table()?;
    for (index, property) in state.types()?.get(kind).properties.list.iter().enumerate() {
        let mut bytes = Vec::new();
        latest.write(index, &mut bytes);
        let value = property.codec.decode(&bytes).map_err(Error::runtime)?;
        props.raw_set(&*property.name, to_lua(lua, &value, &property.layout)?)?;
    }
    let table = lua.create_table_from([("account", &*save.account), ("name", &*save.name)])?;
    table.raw_set("props", props)?;
    table.raw_set("entity", entity)?;

    let found = Found { save: save.clone(), is_current: is_current.clone() };
    let deleted = found.clone();
    let delete = move |_: &Lua, ()| with_world(|world| Ok(world.delete_found(deleted.save()?)?));
    table.raw_set("delete", lua.create_function(delete)?)?;
    let edit = move |lua: &Lua, (_, change): (Table, Function)| {
        let defaults = State::of(lua).types()?.defaults(kind)?;
        with_world(|world| {
            world.edit_found(found.save()?, defaults, |entity| {
                let handle = Entity::of(entity.view());
                lend(lua, entity.into_world(), || change.call::<MultiValue>(handle))
            })
        })
    };
    table.raw_set("edit", lua.create_function(edit)?)?;
    Ok(table)
}

#[derive(Clone)]
struct Found {
    save: Arc<Save>,
    is_current: Arc<AtomicBool>,
}

impl Found {
    /// After its callback, its owner may have logged in and changed it.
    fn save(&self) -> Result<&Arc<Save>> {
        let is_current = self.is_current.load(Relaxed);
        is_current
            .then_some(&self.save)
            .ok_or_else(|| Error::runtime("a found save lasts only for its callback"))
    }
}
