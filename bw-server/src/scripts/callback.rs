//! A Lua function that the world calls later, and the controller that calls it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use mlua::{
    Error, FromLua, Function, IntoLuaMulti, Lua, Result, UserData, UserDataMethods, Value, WeakLua,
};

use super::budget::OBJECT_COST;
use super::code::FunctionName;
use super::interpreter::{Interpreter, State, with_world};
use crate::{ControllerId, World};

/// Timers that each start two more would otherwise fill the memory, tick by tick.
const MAX_CALLBACKS: usize = 200_000;

pub(super) struct Callback {
    /// An extension's interpreter ends at its reload, and its controllers with it.
    lua: WeakLua,
    function: Function,
    /// A function that is a field of a script's table follows that script's reloads.
    name: Option<Arc<FunctionName>>,
    controller: Arc<OnceLock<ControllerId>>,
    _counted: Arc<()>,
}

/// What a script gets for a controller.
pub(super) struct Controller(ControllerId);

/// A time in seconds, as an argument.
pub(super) struct Seconds(pub(super) Duration);

impl Callback {
    /// Gives it to `start`, which makes its controller.
    pub(super) fn start(self, start: impl FnOnce(Self) -> ControllerId) -> Controller {
        let controller = self.controller.clone();
        Controller(*controller.get_or_init(|| start(self)))
    }

    pub(super) fn call(&self, world: &mut World, args: impl IntoLuaMulti) {
        self.call_with(world, |_| Ok(args));
    }

    /// One that is over its limit would hold up every later tick too, so it is cancelled.
    pub(super) fn call_with<A: IntoLuaMulti>(
        &self,
        world: &mut World,
        args: impl FnOnce(&Lua) -> Result<A>,
    ) {
        let goes_on = self.lua.try_upgrade().is_some_and(|lua| {
            let outcome = Interpreter(lua).run_and_report(world, Some(&self.function), |lua| {
                let code = State::of(lua).current().code.clone();
                let latest =
                    self.name.as_ref().map(|name| code.function_named(name)).transpose()?;
                latest.flatten().as_ref().unwrap_or(&self.function).call::<()>(args(lua)?)
            });
            !outcome.is_err_and(|error| error.is_over_limit)
        });
        if let Some(&controller) = self.controller.get().filter(|_| !goes_on) {
            world.cancel(controller);
        }
    }
}

impl FromLua for Callback {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        let state = State::of(lua);
        state.budget.charge(OBJECT_COST)?;
        if Arc::strong_count(&state.callbacks) > MAX_CALLBACKS {
            return Err(Error::runtime(format!("at most {MAX_CALLBACKS} callbacks may wait")));
        }
        let function = Function::from_lua(value, lua)?;
        let code = state.current().code.clone();
        Ok(Self {
            lua: lua.weak(),
            name: code.name_of(&function),
            function,
            controller: Arc::default(),
            _counted: state.callbacks.clone(),
        })
    }
}

impl From<ControllerId> for Controller {
    fn from(id: ControllerId) -> Self {
        Self(id)
    }
}

impl UserData for Controller {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("cancel", |_, this, ()| {
            with_world(|world| {
                world.cancel(this.0);
                Ok(())
            })
        });
    }
}

impl FromLua for Seconds {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        let seconds = f64::from_lua(value, lua)?;
        if seconds >= 0.0 {
            return Ok(Self(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)));
        }
        Err(Error::runtime(format!("{seconds} is no time in seconds")))
    }
}
