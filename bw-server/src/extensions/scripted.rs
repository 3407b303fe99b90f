//! Components that are Lua scripts. All those of one load of an extension share an interpreter.

use std::path::Path;
use std::sync::Arc;

use mlua::{BString, FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue, Table, Value};

use super::components::*;
use super::context::{Context, Factories, RoomCommand, Shared};
use super::declaration::Role;
use super::registry::Constructor;
use super::room::Room;
use super::user::{Login, User};
use super::variables::{Variable, Variables};
use crate::modules::Module;
use crate::scripts::{
    Interpreter, ScriptError, Session, Sources, user_table, variable_from_lua, variable_to_lua,
    variables_table, with_world,
};
use crate::{ClientId, GameError, Refusal, World};

/// What a client may be told of a script's error. The log has the rest.
const FAILED: &str = "the extension has failed";

/// A [`Context`] without its world, which the interpreter is lent apart.
struct Surroundings<'a> {
    shared: &'a Shared,
    room: Option<&'a Room>,
    factories: &'a mut dyn Factories,
}

/// [`Surroundings`] of any lifetime.
trait Scope {
    fn open(&mut self) -> Surroundings<'_>;
}

impl Scope for Surroundings<'_> {
    fn open(&mut self) -> Surroundings<'_> {
        Surroundings { shared: self.shared, room: self.room, factories: self.factories }
    }
}

scoped_tls_hkt::scoped_thread_local!(static mut SCOPE: for<'a> &'a mut (dyn Scope + 'a));

fn with_scope<R>(work: impl FnOnce(Surroundings<'_>) -> mlua::Result<R>) -> mlua::Result<R> {
    if !SCOPE.is_set() {
        return Err(mlua::Error::runtime(
            "`cx` can be used only during the call that was given it",
        ));
    }
    SCOPE.with(|scope| work(scope.open()))
}

/// Gives the constructors of an extension's scripted components. It loads the scripts at the first.
pub(super) fn loader(
    name: &str,
    folder: &Path,
) -> impl FnMut(Role, &str) -> Result<Constructor, String> {
    let mut loaded: Option<Interpreter> = None;
    move |role, script| {
        let interpreter = match &loaded {
            Some(interpreter) => interpreter.clone(),
            None => {
                let interpreter = Interpreter::new(Module::Extension(name.into()));
                let interpreter = interpreter.map_err(|error| error.to_string())?;
                interpreter
                    .load(&Sources::read(&folder.join("scripts"))?)
                    .map_err(|error| error.to_string())?;
                loaded.insert(interpreter).clone()
            }
        };
        let class = interpreter.table_of(script.strip_suffix(".lua").unwrap_or(script));
        let class = class.map_err(|error| error.to_string())?;
        if let Some(needed) = needed_function(role)
            && interpreter.guard(None, |_| class.get::<Function>(needed)).is_err()
        {
            return Err(format!("{script} has no function {needed}"));
        }
        Ok(Arc::new(move |cx| {
            let script = Box::new(Script::start(&interpreter, &class, cx)?);
            Ok(match role {
                Role::LifecycleHandler => AnyComponent::Lifecycle(script),
                Role::ObjectFactory => AnyComponent::Factory(script),
                Role::ServerPlugin | Role::RoomPlugin => AnyComponent::Plugin(script),
                Role::LoginHandler => AnyComponent::Login(script),
                Role::LogoutHandler => AnyComponent::Logout(script),
                Role::UserVariableHandler => AnyComponent::UserVariable(script),
                Role::PrivateMessageHandler => AnyComponent::PrivateMessage(script),
                Role::BuddyListHandler => AnyComponent::BuddyList(script),
                Role::StreamHandler => AnyComponent::Stream(script),
            })
        }))
    }
}

/// A handler whose one function is misspelt would let everything through.
fn needed_function(role: Role) -> Option<&'static str> {
    match role {
        Role::ObjectFactory => Some("acquire"),
        Role::LoginHandler => Some("on_login"),
        Role::LogoutHandler => Some("on_logout"),
        Role::UserVariableHandler => Some("on_variable"),
        Role::PrivateMessageHandler => Some("on_message"),
        Role::BuddyListHandler => Some("on_buddy"),
        _ => None,
    }
}

struct Script {
    interpreter: Interpreter,
    /// Its `self`, which finds its functions in the table that its file has returned.
    instance: Table,
    cx: Table,
    /// Whether `on_tick` has been over its limit.
    is_tick_stopped: bool,
}

/// What a handler returns: `false` and a reason to refuse, or anything else to allow.
type Verdict = (Value, Option<String>);

impl Script {
    fn start(
        interpreter: &Interpreter,
        class: &Table,
        cx: &mut Context<'_>,
    ) -> Result<Self, GameError> {
        let (instance, table) = interpreter.guard(None, |lua| {
            let instance = lua.create_table()?;
            instance.set_metatable(Some(lua.create_table_from([("__index", class)])?))?;
            Ok((instance, context_table(lua, cx)?))
        })?;
        let script =
            Self { interpreter: interpreter.clone(), instance, cx: table, is_tick_stopped: false };
        script.try_call::<_, ()>(cx, "start", |_| Ok(()))?;
        Ok(script)
    }

    /// Calls a function with `self`, `cx` and `args`. One that the script lacks returns nothing.
    fn try_call<A: IntoLuaMulti, R: FromLuaMulti>(
        &self,
        cx: &mut Context<'_>,
        name: &str,
        args: impl FnOnce(&Lua) -> mlua::Result<A>,
    ) -> Result<R, ScriptError> {
        let function =
            self.interpreter.guard(None, |_| self.instance.get::<Option<Function>>(name))?;
        let Context { world, shared, room, factories, .. } = cx;
        SCOPE.set(&mut Surroundings { shared, room: *room, factories: *factories }, || {
            self.interpreter.run(world, function.as_ref(), |lua| match &function {
                Some(function) => function.call((&self.instance, &self.cx, args(lua)?)),
                None => R::from_lua_multi(MultiValue::new(), lua),
            })
        })
    }

    /// Calls a function whose error may be passed on to a client, and so is only logged.
    fn call<A: IntoLuaMulti, R: FromLuaMulti>(
        &self,
        cx: &mut Context<'_>,
        name: &str,
        args: impl FnOnce(&Lua) -> mlua::Result<A>,
    ) -> Result<R, GameError> {
        self.try_call(cx, name, args).map_err(|error| {
            self.interpreter.report(cx.world, &error);
            FAILED.into()
        })
    }

    fn ask<A: IntoLuaMulti>(
        &self,
        cx: &mut Context<'_>,
        name: &str,
        args: impl FnOnce(&Lua) -> mlua::Result<A>,
    ) -> Result<Value, GameError> {
        match self.call::<_, Verdict>(cx, name, args)? {
            (Value::Boolean(false), reason) => {
                Err(reason.unwrap_or_else(|| "refused".into()).into())
            }
            (answer, _) => Ok(answer),
        }
    }

    fn ask_about_stream(
        &self,
        cx: &mut Context<'_>,
        name: &str,
        user: &User,
        stream: &str,
    ) -> Result<(), GameError> {
        self.ask(cx, name, |lua| Ok((user_table(lua, user)?, stream))).map(drop)
    }

    fn call_alone<R: FromLuaMulti>(
        &self,
        world: &mut World,
        name: &str,
        object: Value,
    ) -> Result<R, ScriptError> {
        self.interpreter.run_and_report(world, None, |lua| {
            match self.instance.get::<Option<Function>>(name)? {
                Some(function) => function.call((&self.instance, object)),
                None => R::from_lua_multi(MultiValue::new(), lua),
            }
        })
    }
}

fn context_table(lua: &Lua, cx: &Context<'_>) -> mlua::Result<Table> {
    let table = lua.create_table_from([("extension", cx.extension()), ("handle", cx.handle())])?;
    table.raw_set("variables", variables_table(lua, cx.variables())?)?;
    table.raw_set("room", cx.room().map(|room| room.space.0))?;
    let user = |lua: &Lua, (_, Session(client)): (Table, _)| {
        with_scope(|it| {
            it.shared.users.connected.get(&client).map(|user| user_table(lua, user)).transpose()
        })
    };
    table.raw_set("user", lua.create_function(user)?)?;
    let members = |_: &Lua, ()| {
        with_scope(|it| {
            Ok(Vec::from_iter(it.room.iter().flat_map(|room| room.members()).copied().map(Session)))
        })
    };
    table.raw_set("members", lua.create_function(members)?)?;
    let send_out = |_: &Lua, (_, Session(client)): (Table, _)| {
        command(|room| RoomCommand::SendOut(room.space, client))
    };
    table.raw_set("send_out", lua.create_function(send_out)?)?;
    table.raw_set(
        "close_room",
        lua.create_function(|_, ()| command(|room| RoomCommand::Close(room.space)))?,
    )?;
    table.raw_set("with_object", lua.create_function(with_object)?)?;
    Ok(table)
}

fn command(make: impl FnOnce(&Room) -> RoomCommand) -> mlua::Result<()> {
    with_scope(|it| {
        it.shared.room_commands.borrow_mut().extend(it.room.map(make));
        Ok(())
    })
}

fn with_object(_: &Lua, (_, handle, work): (Table, String, Function)) -> mlua::Result<MultiValue> {
    let missing = || {
        mlua::Error::runtime(format!("no scripted factory {handle:?} of its extension has started"))
    };
    let object = with_scope(|it| {
        let factory = it.factories.find(&handle).ok_or_else(missing)?;
        with_world(|world| factory.acquire_any(world).map_err(mlua::Error::runtime))
    })?;
    let outcome =
        object.downcast_ref::<Value>().ok_or_else(missing).and_then(|object| work.call(object));
    with_scope(|it| {
        let factory = it.factories.find(&handle).ok_or_else(missing)?;
        with_world(|world| {
            factory.release_any(world, object);
            Ok(())
        })
    })?;
    outcome
}

impl Component for Script {
    fn stop(&mut self, cx: &mut Context<'_>) -> Result<(), GameError> {
        Ok(self.try_call(cx, "stop", |_| Ok(()))?)
    }
}

impl ObjectFactory for Script {
    type Object = Value;

    fn acquire(&mut self, world: &mut World) -> Result<Value, GameError> {
        self.call_alone(world, "acquire", mlua::Nil).map_err(|_| FAILED.into())
    }

    fn release(&mut self, world: &mut World, object: Value) {
        self.call_alone::<()>(world, "release", object).ok();
    }
}

impl Plugin for Script {
    fn on_request(
        &mut self,
        cx: &mut Context<'_>,
        client: ClientId,
        message: &[u8],
    ) -> Result<Vec<u8>, GameError> {
        let args = |_: &Lua| Ok((Session(client), BString::from(message)));
        let answer = self.ask(cx, "on_request", args)?;
        Ok(self
            .interpreter
            .guard(None, |lua| lua.unpack::<Option<BString>>(answer))?
            .unwrap_or_default()
            .into())
    }

    fn on_tick(&mut self, cx: &mut Context<'_>) -> Result<(), GameError> {
        if self.is_tick_stopped {
            return Ok(());
        }
        let Err(error) = self.try_call::<_, ()>(cx, "on_tick", |_| Ok(())) else { return Ok(()) };
        self.is_tick_stopped = error.is_over_limit;
        Err(error.into())
    }

    fn on_enter(&mut self, cx: &mut Context<'_>, client: ClientId) {
        self.call::<_, ()>(cx, "on_enter", |_| Ok(Session(client))).ok();
    }

    fn on_leave(&mut self, cx: &mut Context<'_>, client: ClientId) {
        self.call::<_, ()>(cx, "on_leave", |_| Ok(Session(client))).ok();
    }
}

impl LoginHandler for Script {
    fn on_login(&mut self, cx: &mut Context<'_>, login: &mut Login<'_>) -> Result<(), Refusal> {
        let failed = |_| Refusal::because(FAILED);
        let table = self.interpreter.guard(None, |lua| login_table(lua, login)).map_err(failed)?;
        self.ask(cx, "on_login", |_| Ok(&table))
            .map_err(|reason| Refusal::because(reason.to_string()))?;
        let read_back = |_: &Lua| {
            login.variables = Variables::default();
            for pair in table.raw_get::<Table>("variables")?.pairs::<String, Value>() {
                let (name, value) = pair?;
                login.variables.0.extend(variable_from_lua(&value)?.map(|value| (name, value)));
            }
            login.buddies = table.raw_get::<Vec<String>>("buddies")?.into_iter().collect();
            Ok(())
        };
        self.interpreter.run_and_report(cx.world, None, read_back).map_err(failed)
    }
}

fn login_table(lua: &Lua, login: &Login<'_>) -> mlua::Result<Table> {
    let table = lua
        .create_table_from([("name", login.name), ("address", &login.address.ip().to_string())])?;
    table.raw_set("password", lua.create_string(login.password)?)?;
    table.raw_set("is_guest", login.is_guest)?;
    table.raw_set("variables", variables_table(lua, &login.variables)?)?;
    table
        .raw_set("buddies", lua.create_sequence_from(login.buddies.iter().map(String::as_str))?)?;
    Ok(table)
}

impl LogoutHandler for Script {
    fn on_logout(&mut self, cx: &mut Context<'_>, user: &User) -> Result<(), GameError> {
        Ok(self.try_call(cx, "on_logout", |lua| user_table(lua, user))?)
    }
}

impl UserVariableHandler for Script {
    fn on_variable(
        &mut self,
        cx: &mut Context<'_>,
        user: &User,
        name: &str,
        value: Option<&Variable>,
    ) -> Result<(), GameError> {
        let args = |lua: &Lua| {
            Ok((
                user_table(lua, user)?,
                name,
                value.map(|it| variable_to_lua(lua, it)).transpose()?,
            ))
        };
        self.ask(cx, "on_variable", args).map(drop)
    }
}

impl PrivateMessageHandler for Script {
    fn on_message(
        &mut self,
        cx: &mut Context<'_>,
        from: &User,
        to: &User,
        text: &mut String,
    ) -> Result<(), GameError> {
        let args = |lua: &Lua| Ok((user_table(lua, from)?, user_table(lua, to)?, text.as_str()));
        if let Value::String(rewritten) = self.ask(cx, "on_message", args)? {
            *text = rewritten.to_string_lossy();
        }
        Ok(())
    }
}

impl BuddyListHandler for Script {
    fn on_buddy(
        &mut self,
        cx: &mut Context<'_>,
        user: &User,
        buddy: &str,
        is_added: bool,
    ) -> Result<(), GameError> {
        self.ask(cx, "on_buddy", |lua| Ok((user_table(lua, user)?, buddy, is_added))).map(drop)
    }
}

impl StreamHandler for Script {
    fn on_publish(
        &mut self,
        cx: &mut Context<'_>,
        user: &User,
        stream: &str,
    ) -> Result<(), GameError> {
        self.ask_about_stream(cx, "on_publish", user, stream)
    }

    fn on_subscribe(
        &mut self,
        cx: &mut Context<'_>,
        user: &User,
        stream: &str,
    ) -> Result<(), GameError> {
        self.ask_about_stream(cx, "on_subscribe", user, stream)
    }

    fn on_unpublish(&mut self, cx: &mut Context<'_>, user: &User, stream: &str) {
        self.ask_about_stream(cx, "on_unpublish", user, stream).ok();
    }

    fn on_unsubscribe(&mut self, cx: &mut Context<'_>, user: &User, stream: &str) {
        self.ask_about_stream(cx, "on_unsubscribe", user, stream).ok();
    }
}
