//! A game with scripts in front of it.

use std::path::PathBuf;
use std::sync::Arc;

use bw_runtime::{EntityId, Motion};
use mlua::{FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue};

use super::classes::{Classes, Main};
use super::entity::Entity;
use super::errors::ScriptError;
use super::interpreter::{Interpreter, State};
use super::rooms::lend_extensions;
use super::session::Session;
use super::sources::{SourceScanner, Sources};
use super::values::to_lua;
use super::vector::Vector;
use crate::extensions::{Extended, Extensions, Host};
use crate::modules::Module;
use crate::watcher::{Settling, Watcher};
use crate::world::Observer;
use crate::{
    Applicant, ClientId, DecodeError, Departure, Game, GameError, Migrations, Refusal, Request,
    SaveId, World,
};

/// A game whose entity types may have Lua scripts. The [module](super) has an example.
///
/// A script's function for an exposed method, and the `on_connect` of `main.lua`, replace the Rust
/// game's handlers. For all other hooks the game's runs first, and then the script's.
pub struct Scripted<G> {
    /// The game behind the scripts.
    pub game: G,
    scripts: Scripts,
    watcher: Watcher<SourceScanner>,
    extensions: Option<Extensions>,
}

struct Scripts {
    interpreter: Interpreter,
    classes: Arc<Classes>,
    /// Whether `on_tick` has been over its limit since the last reload.
    is_tick_stopped: bool,
    /// The error of an `allows_move`, which has no world to report it to.
    unreported: Option<(EntityId, ScriptError)>,
}

impl<G: Game> Scripted<G> {
    /// Puts the scripts in `folder` in front of a game. Nothing is read until the server starts.
    pub fn new(game: G, folder: impl Into<PathBuf>) -> Self {
        let interpreter =
            Interpreter::new(Module::Scripts).expect("there is memory for an interpreter");
        Self {
            game,
            scripts: Scripts {
                interpreter,
                classes: Arc::default(),
                is_tick_stopped: false,
                unreported: None,
            },
            watcher: Watcher::new(SourceScanner {
                folder: folder.into(),
                settling: Settling::default(),
            }),
            extensions: None,
        }
    }

    /// Runs these extensions too, which the scripts reach as the global `extensions`.
    pub fn with_extensions(self, extensions: Extensions) -> Extended<Self> {
        Extended(Self { extensions: Some(extensions), ..self })
    }

    /// Runs a part of the game, and then the hooks of the entities that it has made.
    #[inline]
    fn run<R>(
        &mut self,
        world: &mut World,
        work: impl FnOnce(&mut G, &mut Scripts, &mut World) -> R,
    ) -> R {
        let Self { game, scripts, extensions, .. } = self;
        lend_extensions(extensions.as_mut(), || {
            let result = work(game, scripts, world);
            scripts.interpreter.tell_entities(world);
            result
        })
    }

    /// One tick's share of reloading. It does not touch the disk.
    fn reload_changed(&mut self, world: &mut World) {
        let now = world.time();
        for sources in self.watcher.take_changes(now) {
            self.run(world, |_, scripts, world| {
                match sources.and_then(|it| scripts.load(&it, world)) {
                    Ok(()) => {
                        tracing::info!(target: "script", "the scripts are reloaded");
                        scripts.call_main::<()>(world, |it| &it.on_reload, ());
                    }
                    Err(error) => {
                        tracing::error!("the scripts are left as they were: {error}");
                        world.modules.note_load_error(Module::Scripts, error, false);
                    }
                }
            });
        }
        if self.watcher.is_due(now) {
            let is_asked = world.modules.reloads.remove(&Module::Scripts);
            world.background_jobs.push(self.watcher.next_job(now, move |scanner| {
                if is_asked {
                    scanner.settling.force();
                }
            }));
        }
    }
}

impl Scripts {
    fn load(&mut self, sources: &Sources, world: &mut World) -> Result<(), String> {
        self.interpreter.meet(world);
        let state = State::of(&self.interpreter.0);
        let classes =
            self.interpreter.load_with(sources, |code| Classes::load(code, state.types()?));
        self.classes = classes.map_err(|error| error.to_string())?.into();
        state.current().classes = self.classes.clone();
        self.is_tick_stopped = false;
        world.modules.note_start(Module::Scripts);
        Ok(())
    }

    /// Calls a hook of `main.lua`, if there is one. An error is reported too.
    fn call_main<R: FromLuaMulti>(
        &self,
        world: &mut World,
        hook: fn(&Main) -> &Option<Function>,
        args: impl IntoLuaMulti,
    ) -> Option<Result<R, ScriptError>> {
        let function = hook(&self.classes.main).as_ref()?;
        self.interpreter.tell_entities(world);
        Some(self.interpreter.run_and_report(world, Some(function), |_| function.call(args)))
    }

    #[inline]
    fn handle(
        &self,
        world: &mut World,
        request: &Request<'_>,
        handler: &Function,
    ) -> Result<(), DecodeError> {
        let state = State::of(&self.interpreter.0);
        let types = state.types().expect("the scripts have been loaded");
        let method = &types.get(request.kind).exposed(request.side)[request.index];
        let bw_runtime::Value::Dict(args) = method.codec.decode(request.args)? else {
            unreachable!("arguments are read as a dict");
        };
        state.current().caller = Some((request.caller, request.client));
        let outcome = self.interpreter.run_and_report(world, Some(handler), |lua| {
            let mut values = MultiValue::with_capacity(1 + args.len());
            values.push_back(Entity { id: request.target, kind: request.kind }.handle(lua)?);
            for ((_, value), (_, arg)) in args.iter().zip(method.args()) {
                values.push_back(to_lua(lua, value, &arg.layout)?);
            }
            handler.call::<()>(values)
        });
        state.current().caller = None;
        if let Err(ScriptError { is_over_limit: true, .. }) = outcome {
            drop_client(world, request.client);
        }
        Ok(())
    }
}

/// A client that has driven a script over its limit could hold the server up again and again.
fn drop_client(world: &mut World, client: ClientId) {
    world.clients.disconnect(client, Departure::GameFailed("a script was stopped".into()));
}

impl<G: Game> Game for Scripted<G> {
    fn migrations(&self) -> Migrations {
        self.game.migrations()
    }

    fn on_start(&mut self, world: &mut World) -> Result<(), GameError> {
        let sources = self.watcher.start().read()?;
        world.modules.scripts_folder = Some(self.watcher.start().folder.clone());
        self.scripts.load(&sources, world)?;
        let interpreter = self.scripts.interpreter.clone();
        let on_destroy = Arc::new(move |world: &mut World, id| {
            interpreter.tell_entities(world);
            interpreter.call_hook(world, id, |it| &it.on_destroy, ());
        });
        world.observer =
            Some(Observer { pending: Default::default(), on_destroy, destroying: Vec::new() });
        self.run(world, |game, scripts, world| {
            game.on_start(world)?;
            let Some(on_start) = &scripts.classes.main.on_start else { return Ok(()) };
            scripts.interpreter.tell_entities(world);
            Ok(scripts.interpreter.run(world, Some(on_start), |_| on_start.call(()))?)
        })
    }

    fn admit(&mut self, world: &mut World, applicant: &mut Applicant<'_>) -> Result<(), Refusal> {
        self.run(world, |game, scripts, world| {
            game.admit(world, applicant)?;
            let args = (applicant.name, applicant.is_guest, applicant.address.ip().to_string());
            match scripts.call_main::<(Option<bool>, Option<String>)>(world, |it| &it.admit, args) {
                Some(Ok((Some(false), reason))) => {
                    Err(Refusal::because(reason.unwrap_or_default()))
                }
                Some(Err(_)) => Err(Refusal::because("")),
                _ => Ok(()),
            }
        })
    }

    fn on_connect(&mut self, world: &mut World, client: ClientId) -> Result<(), GameError> {
        self.run(world, |game, scripts, world| {
            match scripts.call_main(world, |it| &it.on_connect, Session(client)) {
                Some(outcome) => outcome.map_err(|_| "its script failed".into()),
                None => game.on_connect(world, client),
            }
        })
    }

    #[inline]
    fn on_call(&mut self, world: &mut World, request: &Request<'_>) -> Result<(), DecodeError> {
        self.run(world, |game, scripts, world| {
            let class = scripts.classes.of(request.kind);
            match class.and_then(|class| class.handler(request.side, request.index)) {
                Some(handler) => scripts.handle(world, request, handler),
                None => game.on_call(world, request),
            }
        })
    }

    fn allows_move(&mut self, world: &World, id: EntityId, motion: &Motion) -> bool {
        if !self.game.allows_move(world, id, motion) {
            return false;
        }
        let Scripts { interpreter, classes, unreported, .. } = &mut self.scripts;
        let Some(entity) = world.entity(id) else { return true };
        let Some(hook) = classes.of(entity.kind_index()).and_then(|it| it.allows_move.as_ref())
        else {
            return true;
        };
        if unreported.as_ref().is_some_and(|(_, error)| error.is_over_limit) {
            return false;
        }
        let [to, from] = [motion, &entity.motion()].map(|it| Vector::from(it.pose.position));
        let vehicle = Some(motion.vehicle.0).filter(|_| motion.vehicle != EntityId::NONE);
        let ask = |_: &Lua| hook.call::<Option<bool>>((to, from, vehicle));
        match interpreter.guard(Some(hook), ask) {
            Ok(answer) => answer != Some(false),
            Err(error) => {
                *unreported = Some((id, error));
                false
            }
        }
    }

    fn on_tick(&mut self, world: &mut World) {
        self.reload_changed(world);
        self.run(world, |game, scripts, world| {
            if let Some((id, error)) = scripts.unreported.take() {
                scripts.interpreter.report(world, &error);
                let mover = world.entity(id).and_then(|entity| entity.controller());
                if let Some(client) = mover.filter(|_| error.is_over_limit) {
                    drop_client(world, client);
                }
            }
            game.on_tick(world);
            if !scripts.is_tick_stopped {
                let outcome = scripts.call_main::<()>(world, |it| &it.on_tick, ());
                scripts.is_tick_stopped =
                    matches!(outcome, Some(Err(ScriptError { is_over_limit: true, .. })));
            }
        });
    }

    fn on_disconnect(&mut self, world: &mut World, client: ClientId, reason: &Departure) {
        self.run(world, |game, scripts, world| {
            game.on_disconnect(world, client, reason);
            let is_lost = !reason.is_orderly() || *reason == Departure::Replaced;
            if let Some(player) = world.client(client).and_then(|it| it.player()) {
                scripts.interpreter.call_hook(
                    world,
                    player,
                    |it| &it.on_client_lost,
                    (reason.to_string(), is_lost),
                );
            }
            scripts.call_main::<()>(
                world,
                |it| &it.on_disconnect,
                (Session(client), reason.to_string(), is_lost),
            );
        });
    }

    fn on_saved(&mut self, world: &mut World, save: SaveId) {
        self.run(world, |game, _, world| game.on_saved(world, save));
    }

    fn on_stop(&mut self, world: &mut World) {
        self.run(world, |game, scripts, world| {
            game.on_stop(world);
            scripts.call_main::<()>(world, |it| &it.on_stop, ());
        });
    }

    fn run_callback(&mut self, world: &mut World) {
        self.run(world, |game, _, world| game.run_callback(world));
    }
}

/// Only [`Scripted::with_extensions`] makes one that has extensions.
impl<G: Game> Host for Scripted<G> {
    fn extensions(&mut self) -> &mut Extensions {
        self.extensions
            .as_mut()
            .expect("a scripted game gets its extensions from `with_extensions`")
    }

    fn on_left_room(&mut self, world: &mut World, client: ClientId) {
        self.run(world, |_, scripts, world| {
            scripts.call_main::<()>(world, |it| &it.on_left_room, Session(client));
        });
    }
}
