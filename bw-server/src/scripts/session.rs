//! A client's session, as a script has it.

use mlua::{
    BString, Error, FromLua, IntoLua, Lua, MetaMethod, Result, UserData, UserDataFields,
    UserDataMethods, Value,
};

use super::entity::Entity;
use super::interpreter::{State, with_world};
use crate::{ClientId, ClientRef};

#[derive(Clone, Copy)]
pub(crate) struct Session(pub(crate) ClientId);

/// The one handle of a session, so that it can be compared and be a table's key.
struct Handle(ClientId);

impl Handle {
    /// `None` once the client is gone.
    fn view<R>(&self, look: impl FnOnce(ClientRef<'_>) -> R) -> Result<Option<R>> {
        with_world(|world| Ok(world.client(self.0).map(look)))
    }
}

impl IntoLua for Session {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        let handles = &State::of(lua).tables.sessions;
        if let Some(handle) = handles.raw_get(self.0.serial)? {
            return Ok(handle);
        }
        let handle = Handle(self.0).into_lua(lua)?;
        handles.raw_set(self.0.serial, &handle)?;
        Ok(handle)
    }
}

impl FromLua for Session {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        let handle = value.as_userdata().and_then(|data| data.borrow::<Handle>().ok());
        let expected =
            || Error::runtime(format!("expected a session, not a {}", value.type_name()));
        handle.map(|it| Self(it.0)).ok_or_else(expected)
    }
}

impl UserData for Handle {
    fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
        fields.add_field_method_get("id", |_, this| Ok(this.0.serial));
        fields.add_field_method_get("name", |_, this| this.view(|it| it.name().to_owned()));
        fields.add_field_method_get("is_guest", |_, this| this.view(|it| it.is_guest()));
        fields.add_field_method_get("address", |_, this| {
            this.view(|it| it.address().ip().to_string())
        });
        fields.add_field_method_get("player", |_, this| {
            with_world(|world| {
                Ok(world.client(this.0).and_then(|it| Entity::find(world, it.player()?)))
            })
        });
    }

    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("disconnect", |_, this, ()| {
            with_world(|world| {
                world.disconnect(this.0);
                Ok(())
            })
        });
        methods.add_method(
            "send_download",
            |lua, this, (id, description, data): (u16, BString, BString)| {
                if description.len() > 1 << 15 {
                    return Err(Error::runtime("a download's description is over 32 KiB"));
                }
                State::of(lua).budget.charge_bytes(description.len() + data.len())?;
                with_world(|world| {
                    world.send_download(this.0, id, description, &**data);
                    Ok(())
                })
            },
        );
        methods
            .add_meta_method(MetaMethod::ToString, |_, this, ()| Ok(format!("session {}", this.0)));
    }
}
