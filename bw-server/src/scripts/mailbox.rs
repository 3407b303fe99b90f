//! `self.client` and the other ways from an entity to clients.

use bw_runtime::Value;
use bw_runtime::stream::Rest;
use mlua::{
    Error, Function, Lua, LuaString, MetaMethod, MultiValue, Result, UserData, UserDataMethods,
};

use super::entity::Entity;
use super::interpreter::{State, with_world};
use super::values::{encode, from_lua, within};
use crate::Audience;

#[derive(Clone, Copy)]
pub(super) struct Mailbox {
    pub(super) entity: Entity,
    pub(super) audience: Audience,
}

impl UserData for Mailbox {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::Index, |lua, this, name: LuaString| {
            let state = State::of(lua);
            let ty = state.types()?.get(this.entity.kind);
            let Some((index, method)) = ty.client_methods.find(&name.as_bytes()) else {
                return Err(Error::runtime(format!("{} has no client method {name:?}", ty.name)));
            };
            if let Some(sender) = method.sender.get() {
                return Ok(sender.clone());
            }
            let sender = sender(lua, this.entity.kind, index)?;
            Ok(method.sender.get_or_init(|| sender).clone())
        });
    }
}

fn sender(lua: &Lua, kind: usize, index: usize) -> Result<Function> {
    lua.create_function(move |lua, mut given: MultiValue| {
        let state = State::of(lua);
        let ty = state.types()?.get(kind);
        let method = &ty.client_methods.list[index];
        let mut send = || {
            let mailbox =
                given.pop_front().and_then(|it| Some(*it.as_userdata()?.borrow::<Mailbox>().ok()?));
            let mailbox = mailbox.filter(|it| it.entity.kind == kind);
            let Mailbox { entity, audience } =
                mailbox.ok_or_else(|| Error::runtime("call it with `:`"))?;
            if given.len() > method.args().len() {
                return Err(Error::runtime(format!("it takes {} arguments", method.args().len())));
            }
            let mut bytes = Vec::new();
            for ((name, arg), codec) in method.args().iter().zip(&method.arg_codecs) {
                let value =
                    from_lua(&given.pop_front().unwrap_or_default(), &arg.layout, &state.budget);
                bytes.extend(value.and_then(|it: Value| encode(&it, codec)).map_err(within(name))?);
            }
            if bytes.len() >= bw_runtime::support::MAX_LENGTH {
                return Err(Error::runtime("it is over 16 MiB"));
            }
            state.budget.charge(CALL_COST)?;
            with_world(|world| {
                entity.open(world)?.mailbox(audience).call(index, Rest(&bytes));
                Ok(())
            })
        };
        send().map_err(|error| within(format_args!("{}.{}", ty.name, method.name))(error))
    })
}

/// A call waits in memory until the tick ends.
const CALL_COST: usize = 32;
