//! One Lua state: its sandbox, its budget, its code, and its way to the world.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use bw_runtime::EntityId;
use mlua::{
    AppDataRef, Error, Function, Lua, LuaOptions, MultiValue, Result, StdLib, Table, Value,
};

use super::budget::{Budget, CHECK_INTERVAL};
use super::classes::Classes;
use super::code::Code;
use super::errors::{self, ScriptError};
use super::patterns::{self, Search};
use super::sources::Sources;
use super::types::Types;
use super::{entity_methods, hook, properties, rooms, world_api};
use crate::modules::Module;
use crate::rates::LogLimit;
use crate::{ClientId, World};

scoped_tls_hkt::scoped_thread_local!(static mut WORLD: World);

/// The longest line that `print` logs.
const MAX_PRINTED: usize = 4096;

/// Lends a script's call the world that its interpreter has been lent.
#[inline]
pub(crate) fn with_world<R>(work: impl FnOnce(&mut World) -> Result<R>) -> Result<R> {
    if !WORLD.is_set() {
        return Err(Error::runtime("the world cannot be used here, as while a file is loaded"));
    }
    WORLD.with(work)
}

/// Lends the world on, to Lua code that a script's call calls in turn.
pub(super) fn lend<R>(lua: &Lua, world: &mut World, work: impl FnOnce() -> Result<R>) -> Result<R> {
    let state = State::of(lua);
    let _call = state.budget.begin(lua)?;
    WORLD.set(world, work)
}

/// What an interpreter's functions share.
pub(super) struct State {
    module: Module,
    pub(super) budget: Budget,
    /// An extension is loaded with no world at hand, so these are made at the first call.
    types: OnceLock<Types>,
    pub(super) tables: Tables,
    /// Each callback that waits has a clone.
    pub(super) callbacks: Arc<()>,
    current: Mutex<Current>,
}

/// What changes.
#[derive(Default)]
pub(super) struct Current {
    pub(super) code: Arc<Code>,
    pub(super) classes: Arc<Classes>,
    /// Who has made the call that is being handled.
    pub(super) caller: Option<(EntityId, ClientId)>,
    /// How many entities have a `temp`, and at how many those that are gone are swept away.
    pub(super) temps: usize,
    pub(super) next_sweep: usize,
    error_log: LogLimit,
}

pub(super) struct Tables {
    /// One handle for each entity and each session, for as long as a script holds it.
    pub(super) entities: Table,
    pub(super) sessions: Table,
    /// Likewise, each property that has parts.
    pub(super) roots: Table,
    pub(super) temps: Table,
    pub(super) entity_methods: Table,
    /// From `parts.lua`.
    pub(super) wrap: Function,
}

impl State {
    #[inline]
    pub(super) fn of(lua: &Lua) -> AppDataRef<'_, Self> {
        lua.app_data_ref().expect("every interpreter has its state")
    }

    pub(super) fn is_for_entities(&self) -> bool {
        self.module == Module::Scripts
    }

    #[inline]
    pub(super) fn types(&self) -> Result<&Types> {
        self.types
            .get()
            .ok_or_else(|| Error::runtime("the world cannot be used while a file is loaded"))
    }

    #[inline]
    pub(super) fn current(&self) -> MutexGuard<'_, Current> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone)]
pub(crate) struct Interpreter(pub(crate) Lua);

impl Interpreter {
    pub(crate) fn new(module: Module) -> Result<Self> {
        let libraries = StdLib::MATH | StdLib::STRING | StdLib::TABLE | StdLib::UTF8;
        let lua = Lua::new_with(libraries, LuaOptions::default())?;
        let globals = lua.globals();
        let weak_table = || -> Result<Table> {
            let table = lua.create_table()?;
            table.set_metatable(Some(lua.create_table_from([("__mode", "v")])?))?;
            Ok(table)
        };
        let parts = lua.load(include_str!("parts.lua")).set_name("=[parts]");
        let tables = Tables {
            entities: weak_table()?,
            sessions: weak_table()?,
            roots: weak_table()?,
            temps: lua.create_table()?,
            entity_methods: entity_methods::table(&lua)?,
            wrap: parts.call(properties::host(&lua)?)?,
        };
        lua.load(include_str!("sandbox.lua"))
            .set_name("=[sandbox]")
            .call::<()>(sandbox_host(&lua)?)?;
        globals.set("print", lua.create_function(print)?)?;
        globals.set("require", lua.create_function(require)?)?;
        world_api::install(&lua)?;
        if module == Module::Scripts {
            globals.set("extensions", rooms::table(&lua)?)?;
        }
        let budget = Budget::default();
        lua.set_app_data(State {
            module,
            budget,
            types: OnceLock::new(),
            tables,
            callbacks: Arc::default(),
            current: Mutex::default(),
        });
        let check = lua.create_function(|lua, ()| State::of(lua).budget.check(lua))?;
        hook::install(&lua, CHECK_INTERVAL, check)?;
        Ok(Self(lua))
    }

    /// Compiles these sources and gives them to `start`. If either fails, the old code stays.
    pub(super) fn load_with<R>(
        &self,
        sources: &Sources,
        start: impl FnOnce(&Code) -> Result<R>,
    ) -> std::result::Result<R, ScriptError> {
        let state = State::of(&self.0);
        let old = state.current().code.clone();
        let outcome = self.guard(None, |lua| {
            let code = Arc::new(Code::compile(lua, sources)?);
            state.current().code = code.clone();
            start(&code)
        });
        if outcome.is_err() {
            state.current().code = old;
        }
        outcome
    }

    pub(crate) fn load(&self, sources: &Sources) -> std::result::Result<(), ScriptError> {
        self.load_with(sources, |_| Ok(()))
    }

    /// Runs a file, unless it has run, and gives the table that it returns.
    pub(crate) fn table_of(&self, name: &str) -> std::result::Result<Table, ScriptError> {
        let code = State::of(&self.0).current().code.clone();
        self.guard(None, |_| code.require_table(name))
    }

    /// Learns the game's types. It does nothing the second time.
    pub(super) fn meet(&self, world: &World) {
        State::of(&self.0).types.get_or_init(|| {
            // So the test kit, whose date is fixed, gets the same random numbers each time.
            let seed = self
                .0
                .globals()
                .get::<Table>("math")
                .and_then(|it| it.get::<Function>("randomseed"));
            let now = world.unix_time().as_nanos() as i64;
            self.guard(None, |_| seed?.call::<()>(now)).ok();
            Types::new(world.definitions())
        });
    }

    /// Runs Lua code with the world, within the budget. `function` is what it is going to call.
    #[inline]
    pub(crate) fn run<R>(
        &self,
        world: &mut World,
        function: Option<&Function>,
        work: impl FnOnce(&Lua) -> Result<R>,
    ) -> std::result::Result<R, ScriptError> {
        self.meet(world);
        WORLD.set(world, || self.guard(function, work))
    }

    /// Does what [`Self::run`] does, and reports an error as well as returning it.
    #[inline]
    pub(crate) fn run_and_report<R>(
        &self,
        world: &mut World,
        function: Option<&Function>,
        work: impl FnOnce(&Lua) -> Result<R>,
    ) -> std::result::Result<R, ScriptError> {
        let outcome = self.run(world, function, work);
        if let Err(error) = &outcome {
            self.report(world, error);
        }
        outcome
    }

    #[cold]
    pub(crate) fn report(&self, world: &mut World, error: &ScriptError) {
        let state = State::of(&self.0);
        if state.current().error_log.allows(world.time()) {
            match &state.module {
                Module::Scripts => tracing::error!("{error}"),
                Module::Extension(name) => tracing::error!("extension {name:?}: {error}"),
            }
        }
        // A client whose calls keep doing this is then dropped for flooding.
        if error.is_over_limit {
            world.caused_bytes = usize::MAX;
        }
        world.modules.note_error(state.module.clone(), error.to_string());
    }

    /// Runs Lua code within the budget.
    #[inline]
    pub(crate) fn guard<R>(
        &self,
        function: Option<&Function>,
        work: impl FnOnce(&Lua) -> Result<R>,
    ) -> std::result::Result<R, ScriptError> {
        let state = State::of(&self.0);
        let outcome = state.budget.begin(&self.0).and_then(|_call| work(&self.0));
        outcome.map_err(|error| {
            let error = ScriptError::new(&error, function, &state.budget);
            if error.is_over_limit {
                self.0.gc_collect().ok();
            }
            error
        })
    }
}

fn sandbox_host(lua: &Lua) -> Result<Table> {
    let charge =
        lua.create_function(|lua, steps: f64| State::of(lua).budget.charge(steps as usize))?;
    // An error of ours is no string, though scripts expect one from `pcall`.
    let describe = lua.create_function(|lua, problem: Value| match problem {
        Value::Error(error) => lua.pack(errors::split(&error).0),
        other => Ok(other),
    })?;
    let charge_search = lua.create_function(charge_search)?;
    lua.create_table_from([
        ("charge", charge),
        ("charge_search", charge_search),
        ("describe", describe),
    ])
}

/// Takes a function's name and its arguments. Lua itself refuses those that are wrong.
fn charge_search(lua: &Lua, args: (String, Value, Value, Value, Value)) -> Result<()> {
    let (function, text, pattern, third, fourth) = args;
    let Some((text, pattern)) = lua.coerce_string(text)?.zip(lua.coerce_string(pattern)?) else {
        return Ok(());
    };
    let [text, pattern] = [text.as_bytes(), pattern.as_bytes()];
    let is_plain = !matches!(fourth, Value::Nil | Value::Boolean(false))
        || !pattern.iter().any(|byte| b"^$*+?.([%-".contains(byte));
    let search = match &*function {
        "gsub" => Search::All,
        "gmatch" => Search::Each,
        "find" if is_plain => Search::Plain,
        _ => Search::First,
    };
    let start = match lua.coerce_integer(third)?.filter(|_| search != Search::All) {
        Some(index @ 1..) => index as usize - 1,
        Some(index @ ..=-1) => text.len().saturating_sub(index.unsigned_abs() as usize),
        _ => 0,
    };
    let state = State::of(lua);
    let steps = patterns::steps(&text, &pattern, start, search, state.budget.steps_left());
    state.budget.charge(steps + pattern.len())
}

fn require(lua: &Lua, name: String) -> Result<Value> {
    let code = State::of(lua).current().code.clone();
    code.require(&name)
}

fn print(lua: &Lua, values: MultiValue) -> Result<()> {
    let state = State::of(lua);
    // A `__tostring` may print in turn.
    let _call = state.budget.begin(lua)?;
    let words = values.iter().map(|value| match value {
        Value::String(text) => Ok(text.to_string_lossy()),
        other => other.to_string(),
    });
    let line = words.collect::<Result<Vec<_>>>()?.join(" ");
    state.budget.charge(line.len() + 10_000)?;
    let line = line[..line.floor_char_boundary(MAX_PRINTED)].replace(char::is_control, " ");
    tracing::info!(target: "script", "{line}");
    Ok(())
}
