//! An entity, as the `self` of a script.

use bw_runtime::EntityId;
use mlua::{
    Error, FromLua, IntoLua, Lua, LuaString, MetaMethod, Result, Table, UserData, UserDataMethods,
    Value,
};

use super::interpreter::{State, with_world};
use super::mailbox::Mailbox;
use super::properties;
use super::session::Session;
use super::vector::Vector;
use crate::{Audience, EntityMut, EntityRef, World};

/// The fewest `temp` tables at which those of destroyed entities are looked for.
const FIRST_SWEEP: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Entity {
    pub(super) id: EntityId,
    pub(super) kind: usize,
}

/// The one handle of an entity, so that it can be compared and be a table's key.
struct Handle(Entity);

impl Entity {
    pub(super) fn of(entity: EntityRef<'_>) -> Self {
        Self { id: entity.id(), kind: entity.kind_index() }
    }

    pub(super) fn find(world: &World, id: EntityId) -> Option<Self> {
        world.entity(id).map(Self::of)
    }

    #[inline]
    pub(super) fn handle(self, lua: &Lua) -> Result<Value> {
        let handles = &State::of(lua).tables.entities;
        match handles.raw_get(self.id.0)? {
            mlua::Nil => {
                let handle = Handle(self).into_lua(lua)?;
                handles.raw_set(self.id.0, &handle)?;
                Ok(handle)
            }
            handle => Ok(handle),
        }
    }

    #[inline]
    pub(super) fn open(self, world: &mut World) -> Result<EntityMut<'_>> {
        if world.entity(self.id).is_none() {
            let name = &world.definitions().kinds[self.kind].name;
            return Err(Error::runtime(format!("{name} {} has been destroyed", self.id)));
        }
        Ok(world.entity_mut(self.id).expect("it has just been found"))
    }

    #[inline]
    pub(super) fn view<R>(self, look: impl FnOnce(EntityRef<'_>) -> R) -> Result<R> {
        with_world(|world| Ok(look(self.open(world)?.view())))
    }

    /// A property comes first, since the game has chosen its name.
    fn get(self, lua: &Lua, key: &LuaString) -> Result<Value> {
        let state = State::of(lua);
        let ty = state.types()?.get(self.kind);
        let name = key.as_bytes();
        if let Some((index, _)) = ty.properties.find(&name) {
            return properties::read(lua, &state, self, index);
        }
        let mailbox = |audience| Mailbox { entity: self, audience }.into_lua(lua);
        match &*name {
            b"client" => mailbox(Audience::Own),
            b"other_clients" => mailbox(Audience::Others),
            b"all_clients" => mailbox(Audience::All),
            b"id" => self.id.0.into_lua(lua),
            b"type" => (*ty.name).into_lua(lua),
            b"exists" => with_world(|world| Ok(world.entity(self.id).is_some()))?.into_lua(lua),
            b"position" => Vector::from(self.view(|it| it.position())?).into_lua(lua),
            b"yaw" => self.view(|it| it.pose().direction.yaw)?.into_lua(lua),
            b"pitch" => self.view(|it| it.pose().direction.pitch)?.into_lua(lua),
            b"roll" => self.view(|it| it.pose().direction.roll)?.into_lua(lua),
            b"space" => self.view(|it| it.space().map(|space| space.0))?.into_lua(lua),
            b"session" => self.view(|it| it.client().map(Session))?.into_lua(lua),
            b"temp" => self.temp(lua, &state).map(Value::Table),
            _ => {
                let classes = state.current().classes.clone();
                match classes.of(self.kind).map(|class| class.table.get(key)).transpose()? {
                    None | Some(mlua::Nil) => state.tables.entity_methods.raw_get(key),
                    Some(member) => Ok(member),
                }
            }
        }
    }

    fn temp(self, lua: &Lua, state: &State) -> Result<Table> {
        let temps = &state.tables.temps;
        if let Some(temp) = temps.raw_get(self.id.0)? {
            return Ok(temp);
        }
        let mut current = state.current();
        current.temps += 1;
        if current.temps > current.next_sweep.max(FIRST_SWEEP) {
            let ids = Vec::from_iter(temps.pairs::<i32, Value>().flatten().map(|(id, _)| id));
            current.temps = ids.len();
            for id in ids {
                if with_world(|world| Ok(!world.may_have_entity(EntityId(id))))? {
                    temps.raw_set(id, mlua::Nil)?;
                    current.temps -= 1;
                }
            }
            current.next_sweep = 2 * current.temps;
        }
        let temp = lua.create_table()?;
        temps.raw_set(self.id.0, &temp)?;
        Ok(temp)
    }
}

impl IntoLua for Entity {
    #[inline]
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        self.handle(lua)
    }
}

impl FromLua for Entity {
    #[inline]
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        let handle = value.as_userdata().and_then(|data| data.borrow::<Handle>().ok());
        handle.map(|it| it.0).ok_or_else(|| {
            Error::runtime(format!(
                "expected an entity, not a {}; a method needs `:`",
                value.type_name()
            ))
        })
    }
}

impl UserData for Handle {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Index, |lua, (this, key): (Entity, LuaString)| {
            this.get(lua, &key)
        });
        methods.add_meta_function(
            MetaMethod::NewIndex,
            |lua, (this, key, value): (Entity, LuaString, Value)| {
                let state = State::of(lua);
                let ty = state.types()?.get(this.kind);
                match ty.properties.find(&key.as_bytes()) {
                    Some((index, _)) => properties::write(&state, this, index, &value),
                    None => Err(properties::no_property(ty, &key.to_string_lossy())),
                }
            },
        );
        methods.add_meta_function(MetaMethod::ToString, |lua, this: Entity| {
            Ok(format!("{} {}", State::of(lua).types()?.get(this.kind).name, this.id))
        });
    }
}
