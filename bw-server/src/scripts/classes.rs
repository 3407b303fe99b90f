//! The scripts of entity types, and `main.lua`: which of their functions the server calls.

use bw_runtime::EntityId;
use bw_runtime::protocol::Side;
use heck::ToSnakeCase;
use mlua::{Error, Function, IntoLuaMulti, Lua, Result, Table};

use super::code::Code;
use super::entity::Entity;
use super::interpreter::{Interpreter, State, with_world};
use super::session::Session;
use super::types::{Type, Types};
use crate::World;
use crate::world::Lifecycle;

const MAIN: &str = "main";

#[derive(Default)]
pub(super) struct Classes {
    /// By kind.
    classes: Vec<Option<Class>>,
    pub(super) main: Main,
}

pub(super) struct Class {
    pub(super) table: Table,
    /// By exposed index.
    base_handlers: Vec<Option<Function>>,
    cell_handlers: Vec<Option<Function>>,
    pub(super) on_create: Option<Function>,
    pub(super) on_client: Option<Function>,
    pub(super) on_client_lost: Option<Function>,
    pub(super) on_destroy: Option<Function>,
    pub(super) allows_move: Option<Function>,
}

/// The hooks of the whole game.
#[derive(Default)]
pub(super) struct Main {
    pub(super) on_start: Option<Function>,
    pub(super) on_reload: Option<Function>,
    pub(super) admit: Option<Function>,
    pub(super) on_connect: Option<Function>,
    pub(super) on_tick: Option<Function>,
    pub(super) on_disconnect: Option<Function>,
    pub(super) on_left_room: Option<Function>,
    pub(super) on_stop: Option<Function>,
}

impl Classes {
    /// Runs the files that are named after types, and `main.lua`.
    pub(super) fn load(code: &Code, types: &Types) -> Result<Self> {
        let mut loaded =
            Self { classes: types.names().map(|_| None).collect(), main: Main::default() };
        for file in code.names() {
            if let Ok(kind) = types.find(file) {
                loaded.classes[kind] =
                    Some(Class::new(code.require_table(file)?, types.get(kind))?);
            } else if file == MAIN {
                loaded.main = Main::new(&code.require_table(file)?)?;
            } else if let Some(meant) =
                types.names().chain([MAIN]).find(|it| it.eq_ignore_ascii_case(file))
            {
                return Err(Error::runtime(format!("{file}.lua:1: it must be called {meant}.lua")));
            }
        }
        Ok(loaded)
    }

    #[inline]
    pub(super) fn of(&self, kind: usize) -> Option<&Class> {
        self.classes.get(kind)?.as_ref()
    }
}

impl Class {
    fn new(table: Table, ty: &Type) -> Result<Self> {
        let mut known = Vec::new();
        let mut handlers = |side: Side| {
            let mut handlers = Vec::new();
            for method in ty.exposed(side) {
                let names = [&*method.name, &method.name.to_snake_case()]
                    .map(|name| format!("{side}_{name}"));
                handlers
                    .push(table.get::<Option<Function>>(&*names[0])?.or(table.get(&*names[1])?));
                known.extend(names);
            }
            Ok::<_, Error>(handlers)
        };
        let base_handlers = handlers(Side::Base)?;
        let cell_handlers = handlers(Side::Cell)?;
        for (name, _) in table.pairs::<String, Function>().flatten() {
            if (name.starts_with("base_") || name.starts_with("cell_")) && !known.contains(&name) {
                tracing::warn!(
                    "{0}.lua: {name} is no exposed method of {0}, so no client can call it",
                    ty.name
                );
            }
        }
        Ok(Self {
            base_handlers,
            cell_handlers,
            on_create: table.get("on_create")?,
            on_client: table.get("on_client")?,
            on_client_lost: table.get("on_client_lost")?,
            on_destroy: table.get("on_destroy")?,
            allows_move: table.get("allows_move")?,
            table,
        })
    }

    #[inline]
    pub(super) fn handler(&self, side: Side, index: usize) -> Option<&Function> {
        match side {
            Side::Base => self.base_handlers.get(index)?.as_ref(),
            Side::Cell => self.cell_handlers.get(index)?.as_ref(),
        }
    }
}

impl Main {
    fn new(table: &Table) -> Result<Self> {
        Ok(Self {
            on_start: table.get("on_start")?,
            on_reload: table.get("on_reload")?,
            admit: table.get("admit")?,
            on_connect: table.get("on_connect")?,
            on_tick: table.get("on_tick")?,
            on_disconnect: table.get("on_disconnect")?,
            on_left_room: table.get("on_left_room")?,
            on_stop: table.get("on_stop")?,
        })
    }
}

impl Interpreter {
    /// Calls one hook of an entity, if its script has that. An error is reported.
    pub(super) fn call_hook(
        &self,
        world: &mut World,
        id: EntityId,
        hook: fn(&Class) -> &Option<Function>,
        args: impl IntoLuaMulti,
    ) {
        let Some(entity) = Entity::find(world, id) else { return };
        let classes = State::of(&self.0).current().classes.clone();
        if let Some(function) = classes.of(entity.kind).and_then(|class| hook(class).as_ref()) {
            self.run_and_report(world, Some(function), |_| function.call::<()>((entity, args)))
                .ok();
        }
    }

    /// Tells entities that they have been made, or given a client.
    pub(super) fn tell_entities(&self, world: &mut World) {
        while let Some(event) = world.observer.as_mut().and_then(|it| it.pending.pop_front()) {
            match event {
                Lifecycle::Created(id) => self.call_hook(world, id, |it| &it.on_create, ()),
                Lifecycle::GivenClient(id, client) => {
                    self.call_hook(world, id, |it| &it.on_client, Session(client));
                }
            }
        }
    }
}

/// So that a script finds the hooks of what it has just done already run.
pub(super) fn run_pending_hooks(lua: &Lua) -> Result<()> {
    with_world(|world| {
        // An extension's interpreter leaves them to that of the entities.
        if State::of(lua).is_for_entities() {
            Interpreter(lua.clone()).tell_entities(world);
        }
        Ok(())
    })
}
