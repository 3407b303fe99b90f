//! One version of a folder's scripts, and `require`.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mlua::chunk::ChunkMode;
use mlua::{Error, Function, Lua, Result, Table, Value};

use super::sources::Sources;

#[derive(Default)]
pub(super) struct Code {
    chunks: BTreeMap<String, Function>,
    modules: Mutex<Modules>,
}

#[derive(Default)]
struct Modules {
    /// What each file has returned, or `None` while it is running.
    values: HashMap<String, Option<Value>>,
    /// Each function that is a field of a module, by its address.
    functions: HashMap<usize, Arc<FunctionName>>,
}

/// The way to a function's latest version.
pub(super) struct FunctionName {
    module: String,
    field: String,
    /// It keeps the address from being used again.
    _function: Function,
}

impl Code {
    /// Compiles every file, and runs none.
    pub(super) fn compile(lua: &Lua, sources: &Sources) -> Result<Self> {
        let mut chunks = BTreeMap::new();
        for (name, text) in &sources.0 {
            // Lua does not check compiled chunks, and a forged one could do anything.
            let chunk = lua.load(text).set_name(format!("@{name}.lua")).set_mode(ChunkMode::Text);
            chunks.insert(name.clone(), chunk.into_function()?);
        }
        Ok(Self { chunks, modules: Mutex::default() })
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.chunks.keys().map(String::as_str)
    }

    /// Runs a file, unless it has run, and gives what it has returned.
    pub(super) fn require(&self, name: &str) -> Result<Value> {
        let name =
            if self.chunks.contains_key(name) { name.into() } else { name.replace('.', "/") };
        let Some(chunk) = self.chunks.get(&name) else {
            return Err(Error::runtime(format!("there is no script {name}.lua")));
        };
        let earlier = self.modules().values.get(&name).cloned();
        if let Some(value) = earlier {
            return value.ok_or_else(|| Error::runtime(format!("{name}.lua requires itself")));
        }
        self.modules().values.insert(name.clone(), None);
        let outcome = chunk.call::<Value>(());
        let mut modules = self.modules();
        modules.values.remove(&name);
        let value = outcome?;
        for (field, function) in
            value.as_table().iter().flat_map(|it| it.pairs::<String, Function>().flatten())
        {
            let address = function.to_pointer().addr();
            let found = FunctionName { module: name.clone(), field, _function: function };
            modules.functions.insert(address, found.into());
        }
        modules.values.insert(name, Some(value.clone()));
        Ok(value)
    }

    /// The table that a file must return.
    pub(super) fn require_table(&self, name: &str) -> Result<Table> {
        match self.require(name)? {
            Value::Table(table) => Ok(table),
            _ => Err(Error::runtime(format!(
                "{name}.lua:1: it must end by returning its table of functions"
            ))),
        }
    }

    pub(super) fn name_of(&self, function: &Function) -> Option<Arc<FunctionName>> {
        self.modules().functions.get(&function.to_pointer().addr()).cloned()
    }

    pub(super) fn function_named(&self, name: &FunctionName) -> Result<Option<Function>> {
        if !self.chunks.contains_key(&name.module) {
            return Ok(None);
        }
        self.require_table(&name.module)?.get(&*name.field)
    }

    fn modules(&self) -> MutexGuard<'_, Modules> {
        self.modules.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
