//! One extension, and the order in which its components start and stop.

use std::path::PathBuf;
use std::sync::Arc;

use super::components::AnyComponent;
use super::context::{AnyFactory, Context, Factories, Shared};
use super::declaration::Role;
use super::manifest::{Entry, Manifest};
use super::room::Room;
use crate::modules::Module;
use crate::{GameError, World};

/// A component that has started.
pub(super) struct Instance {
    pub(super) entry: Arc<Entry>,
    pub(super) component: AnyComponent,
}

impl Instance {
    pub(super) fn handle(&self) -> &str {
        &self.entry.declaration.handle
    }
}

impl<T: AsMut<[Instance]>> Factories for T {
    fn find(&mut self, handle: &str) -> Option<&mut dyn AnyFactory> {
        let instance = self.as_mut().iter_mut().find(|instance| instance.handle() == handle)?;
        match &mut instance.component {
            AnyComponent::Factory(factory) => Some(&mut **factory),
            _ => None,
        }
    }
}

pub(super) enum ExtensionState {
    Running,
    /// Its users and rooms are leaving, and on the next tick it starts again with this manifest.
    Draining(Manifest),
    Stopped,
}

pub(super) struct Extension {
    name: String,
    folder: PathBuf,
    manifest: Manifest,
    pub(super) state: ExtensionState,
    /// Whether it has login handlers, or had some when it last ran.
    pub(super) guards_logins: bool,
    /// In the order in which they started. Room plug-ins are in their rooms.
    instances: Vec<Instance>,
}

impl Extension {
    pub(super) fn new(name: String, folder: PathBuf) -> Self {
        Self {
            name,
            folder,
            manifest: Vec::new(),
            state: ExtensionState::Stopped,
            guards_logins: false,
            instances: Vec::new(),
        }
    }

    pub(super) fn is_running(&self) -> bool {
        matches!(self.state, ExtensionState::Running)
    }

    /// If a component fails, those before it are stopped again.
    pub(super) fn start(
        &mut self,
        manifest: Manifest,
        world: &mut World,
        shared: &Shared,
    ) -> Result<(), GameError> {
        let has_login_handlers =
            manifest.iter().any(|entry| entry.declaration.role == Role::LoginHandler);
        self.guards_logins |= has_login_handlers;
        for entry in manifest.iter().filter(|entry| entry.declaration.role != Role::RoomPlugin) {
            match self.start_component(entry.clone(), None, world, shared) {
                Ok(instance) => self.instances.push(instance),
                Err(error) => {
                    self.stop(world, shared);
                    return Err(error);
                }
            }
        }
        self.manifest = manifest;
        self.state = ExtensionState::Running;
        world.modules.note_start(Module::Extension(self.name.clone()));
        self.guards_logins = has_login_handlers;
        Ok(())
    }

    pub(super) fn stop(&mut self, world: &mut World, shared: &Shared) {
        self.state = ExtensionState::Stopped;
        while let Some(instance) = self.instances.pop() {
            self.stop_component(instance, None, world, shared);
        }
    }

    pub(super) fn start_room_plugin(
        &mut self,
        handle: &str,
        room: &Room,
        world: &mut World,
        shared: &Shared,
    ) -> Result<Instance, GameError> {
        let entry = self.manifest.iter().find(|entry| {
            entry.declaration.role == Role::RoomPlugin && entry.declaration.handle == handle
        });
        let Some(entry) = entry.cloned() else {
            let name = &self.name;
            return Err(format!("the extension {name:?} has no RoomPlugin {handle:?}").into());
        };
        self.start_component(entry, Some(room), world, shared)
    }

    pub(super) fn stop_component(
        &mut self,
        mut instance: Instance,
        room: Option<&Room>,
        world: &mut World,
        shared: &Shared,
    ) {
        let mut cx = self.context(&instance.entry, room, world, shared);
        cx.run_or_log(|cx| instance.component.as_component().stop(cx));
    }

    /// The context of a component that started after all of `instances`.
    pub(super) fn context<'a>(
        &'a mut self,
        entry: &'a Entry,
        room: Option<&'a Room>,
        world: &'a mut World,
        shared: &'a Shared,
    ) -> Context<'a> {
        Context {
            world,
            shared,
            extension: &self.name,
            folder: &self.folder,
            declaration: &entry.declaration,
            factories: &mut self.instances,
            room,
        }
    }

    /// The index of the running component with this handle.
    pub(super) fn find_component(&self, handle: &str) -> Option<usize> {
        self.instances.iter().position(|instance| instance.handle() == handle)
    }

    /// Lends the component at `index` to `work`, with its context.
    pub(super) fn with_component<R>(
        &mut self,
        index: usize,
        world: &mut World,
        shared: &Shared,
        work: impl FnOnce(&mut AnyComponent, &mut Context<'_>) -> R,
    ) -> R {
        let (mut earlier, rest) = self.instances.split_at_mut(index);
        let Instance { entry, component } = &mut rest[0];
        let mut cx = Context {
            world,
            shared,
            extension: &self.name,
            folder: &self.folder,
            declaration: &entry.declaration,
            factories: &mut earlier,
            room: None,
        };
        work(component, &mut cx)
    }

    pub(super) fn component_count(&self) -> usize {
        self.instances.len()
    }

    fn start_component(
        &mut self,
        entry: Arc<Entry>,
        room: Option<&Room>,
        world: &mut World,
        shared: &Shared,
    ) -> Result<Instance, GameError> {
        let component = self.context(&entry, room, world, shared).run(&*entry.constructor)?;
        Ok(Instance { entry, component })
    }
}
