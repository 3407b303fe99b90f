//! Reading and assigning an entity's properties, and parts of them.

use bw_runtime::Value;
use bw_runtime::stream::{Encode, Rest};
use bw_runtime::support::PathWriter;
use mlua::{Error, Lua, Result, Table};

use super::entity::Entity;
use super::interpreter::{State, with_world};
use super::types::Type;
use super::values::{elements_from_lua, elements_to_lua, encode, from_lua, to_lua, within};
use crate::layout::Layout;
use crate::world::PartChange;

/// Where a part keeps its parent, which for a whole property is its root. `parts.lua` has the same key.
const PARENT: &str = "\0parent";

pub(super) fn read(lua: &Lua, state: &State, entity: Entity, index: usize) -> Result<mlua::Value> {
    let layout = &state.types()?.get(entity.kind).properties.list[index].layout;
    if matches!(layout, Layout::Scalar(_) | Layout::Opaque(_)) {
        return to_lua(lua, &decode(state, entity, index)?, layout);
    }
    let revision = entity.view(|it| it.revision(index))?;
    if let Some(root) = cached_root(state, entity, index)?
        && root.raw_get::<u32>("revision")? == revision
    {
        return root.raw_get("part");
    }
    let root = lua.create_table()?;
    let plain = to_lua(lua, &decode(state, entity, index)?, layout)?;
    let part: mlua::Value = state.tables.wrap.call((plain, &root))?;
    root.raw_set("entity", entity.handle(lua)?)?;
    root.raw_set("index", index)?;
    root.raw_set("revision", revision)?;
    root.raw_set("part", &part)?;
    state.tables.roots.raw_set(cache_key(entity, index), &part)?;
    Ok(part)
}

pub(super) fn write(
    state: &State,
    entity: Entity,
    index: usize,
    value: &mlua::Value,
) -> Result<()> {
    let ty = state.types()?.get(entity.kind);
    let property = &ty.properties.list[index];
    let bytes = from_lua(value, &property.layout, &state.budget)
        .and_then(|it| encode(&it, &property.codec));
    store(entity, index, &bytes.map_err(in_property(ty, index))?, None)?;
    // What a script still holds of the old value is now a copy of its own.
    if !matches!(property.layout, Layout::Scalar(_))
        && let Some(root) = cached_root(state, entity, index)?
        && root.raw_get::<mlua::Value>("part")? != *value
    {
        root.raw_set("part", mlua::Nil)?;
        state.tables.roots.raw_set(cache_key(entity, index), mlua::Nil)?;
    }
    Ok(())
}

/// The properties of a new entity: these, and the defaults for the rest.
pub(super) fn fresh_state(
    state: &State,
    kind: usize,
    given: Option<Table>,
) -> Result<Box<dyn crate::State>> {
    let ty = state.types()?.get(kind);
    let mut fresh = state.types()?.defaults(kind)?;
    for pair in given.iter().flat_map(Table::pairs::<String, mlua::Value>) {
        let (name, value) = pair?;
        let (index, property) =
            ty.properties.find(name.as_bytes()).ok_or_else(|| no_property(ty, &name))?;
        let bytes = from_lua(&value, &property.layout, &state.budget)
            .and_then(|it| encode(&it, &property.codec));
        fresh.read(index, &bytes.map_err(in_property(ty, index))?).map_err(Error::runtime)?;
    }
    Ok(fresh)
}

pub(super) fn no_property(ty: &Type, name: &str) -> Error {
    Error::runtime(format!(
        "{} has no property {name:?}; keep a script's own values in `self.temp`",
        ty.name
    ))
}

/// What `parts.lua` calls.
pub(super) fn host(lua: &Lua) -> Result<Table> {
    let set = lua.create_function(
        |lua, (root, path, key, value): (Table, Table, mlua::Value, mlua::Value)| {
            change_part(lua, &root, &path, |place, state| {
                let is_element = matches!(place.value, Value::List(_));
                let (count, at) = place.position_of(&key)?;
                let wire_path = place.path.clone().replace(at, count);
                let part = place.enter(&key)?;
                *part.value = from_lua(&value, part.layout, &state.budget)?;
                let bytes =
                    encode(part.value, &part.layout.codec(state.types()?.has_long_counts()))?;
                let fresh = match to_lua(lua, &reread(&bytes, part.layout, state)?, part.layout)? {
                    mlua::Nil if is_element => mlua::Value::Boolean(false),
                    fresh => fresh,
                };
                Ok((PartChange::Nested(body(wire_path, &bytes)?), fresh))
            })
        },
    )?;
    let splice = lua.create_function(
        |lua, (root, path, first, removed, added): (Table, Table, i64, usize, Table)| {
            change_part(lua, &root, &path, |place, state| {
                let (Value::List(elements), Layout::Sequence(element, None)) =
                    (place.value, place.layout)
                else {
                    return Err(Error::runtime(
                        "only an array with no fixed size can grow or shrink",
                    ));
                };
                let start = usize::try_from(first).ok().and_then(|it| it.checked_sub(1));
                let range =
                    start.map(|start| start..start + removed).filter(|it| it.end <= elements.len());
                let range =
                    range.ok_or_else(|| Error::runtime(format!("there is no position {first}")))?;
                let codec = element.layout.codec(state.types()?.has_long_counts());
                let mut bytes = Vec::new();
                let mut values = Vec::new();
                for value in elements_from_lua(&added, &element.layout, &state.budget)? {
                    let encoded = encode(&value, &codec)?;
                    values.push(reread(&encoded, &element.layout, state)?);
                    bytes.extend(encoded);
                }
                let change = PartChange::Slice(body(
                    place.path.slice(range.clone(), elements.len()),
                    &bytes,
                )?);
                let fresh = elements_to_lua(lua, &values, &element.layout)?;
                elements.splice(range, values);
                Ok((change, mlua::Value::Table(fresh)))
            })
        },
    )?;
    lua.create_table_from([("set", set), ("splice", splice)])
}

/// A container inside a property, and the way to it on the wire.
struct Place<'a> {
    value: &'a mut Value,
    layout: &'a Layout,
    path: PathWriter,
}

impl<'a> Place<'a> {
    /// How many parts it has, and which of them a key means.
    fn position_of(&self, key: &mlua::Value) -> Result<(usize, usize)> {
        let found = match (&*self.value, key) {
            (Value::List(elements), &mlua::Value::Integer(index)) => (1..=elements.len() as i64)
                .contains(&index)
                .then(|| (elements.len(), index as usize - 1)),
            (Value::Dict(fields), mlua::Value::String(name)) => {
                fields.iter().position(|(other, _)| name == &**other).map(|at| (fields.len(), at))
            }
            _ => None,
        };
        found.ok_or_else(|| {
            Error::runtime(format!("there is no part {}", key.to_string().unwrap_or_default()))
        })
    }

    fn enter(self, key: &mlua::Value) -> Result<Self> {
        let (count, at) = self.position_of(key)?;
        let path = self.path.enter(at, count);
        match (self.value, self.layout) {
            (Value::List(elements), Layout::Sequence(element, _)) => {
                Ok(Self { value: &mut elements[at], layout: &element.layout, path })
            }
            (Value::Dict(values), Layout::Dict(fields)) => {
                Ok(Self { value: &mut values[at].1, layout: &fields[at].1.layout, path })
            }
            _ => Err(Error::runtime("it has no parts")),
        }
    }

    /// A dict that may be None has the same parts as one that may not.
    fn unwrapped(self) -> Self {
        match self.layout {
            Layout::Optional(inner) => Self { layout: inner, ..self },
            _ => self,
        }
    }
}

/// Lets `change` alter the container at `path`, and replicates that. Returns the new part for Lua.
fn change_part(
    lua: &Lua,
    root: &Table,
    path: &Table,
    change: impl FnOnce(Place<'_>, &State) -> Result<(PartChange, mlua::Value)>,
) -> Result<mlua::Value> {
    let state = State::of(lua);
    let entity: Entity = root.raw_get("entity")?;
    let index: usize = root.raw_get("index")?;
    let ty = state.types()?.get(entity.kind);
    let property =
        ty.properties.list.get(index).ok_or_else(|| Error::runtime("no such property"))?;
    let edit = || {
        if entity.view(|it| it.revision(index))? != root.raw_get::<u32>("revision")? {
            return Err(Error::runtime(
                "it has changed since this part was read, so read it again",
            ));
        }
        let mut whole = decode(&state, entity, index)?;
        let start = PathWriter::default()
            .enter(property.client_index.map_or(0, usize::from), ty.client_count);
        let mut place =
            Place { value: &mut whole, layout: &property.layout, path: start }.unwrapped();
        for key in path.sequence_values() {
            place = place.enter(&key?)?.unwrapped();
        }
        let (part, fresh) = change(place, &state)?;
        store(entity, index, &encode(&whole, &property.codec)?, Some(part))?;
        root.raw_set("revision", entity.view(|it| it.revision(index))?)?;
        Ok(fresh)
    };
    edit().map_err(in_property(ty, index))
}

fn decode(state: &State, entity: Entity, index: usize) -> Result<Value> {
    let bytes = entity.view(|it| it.property_bytes(index))?;
    state.budget.charge_bytes(bytes.len())?;
    state.types()?.get(entity.kind).properties.list[index]
        .codec
        .decode(&bytes)
        .map_err(Error::runtime)
}

/// A value as the property will give it back, with its floats rounded.
fn reread(bytes: &[u8], layout: &Layout, state: &State) -> Result<Value> {
    layout.codec(state.types()?.has_long_counts()).decode(bytes).map_err(Error::runtime)
}

fn store(entity: Entity, index: usize, bytes: &[u8], part: Option<PartChange>) -> Result<()> {
    with_world(|world| {
        entity.open(world)?.write_property(index, bytes, part).map_err(Error::runtime)
    })
}

fn body(path: PathWriter, value: &[u8]) -> Result<Vec<u8>> {
    (path, Rest(value)).to_bytes().map_err(Error::runtime)
}

fn cached_root(state: &State, entity: Entity, index: usize) -> Result<Option<Table>> {
    let part: Option<Table> = state.tables.roots.raw_get(cache_key(entity, index))?;
    part.map(|part| part.raw_get(PARENT)).transpose()
}

fn cache_key(entity: Entity, index: usize) -> i64 {
    i64::from(entity.id.0) << 32 | index as i64
}

fn in_property(ty: &Type, index: usize) -> impl FnOnce(Error) -> Error {
    move |error| within(format_args!("{}.{}", ty.name, ty.properties.list[index].name))(error)
}
