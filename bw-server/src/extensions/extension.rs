//! One extension, and the order in which its components start and stop.

use std::path::PathBuf;
use std::sync::Arc;

use super::context::{Commons, Context};
use super::manifest::{Entry, Manifest};
use super::registry::{Body, Role};
use super::{Extensions, Room};
use crate::{GameError, World};

pub(super) struct Home {
    pub(super) name: String,
    pub(super) folder: PathBuf,
}

/// A component that has started.
pub(super) struct Part {
    pub(super) entry: Arc<Entry>,
    pub(super) body: Body,
}

pub(super) enum Stage {
    Running,
    /// Its users and rooms are leaving, and on the next tick it starts again like this.
    Draining(Manifest),
    Stopped,
}

pub(super) struct Extension {
    home: Home,
    pub(super) manifest: Manifest,
    pub(super) stage: Stage,
    /// Whether it has login handlers, or had some when it last ran.
    pub(super) guards_logins: bool,
    parts: Vec<Part>,
}

impl Extension {
    pub(super) fn new(name: String, folder: PathBuf) -> Self {
        let home = Home { name, folder };
        Self {
            home,
            manifest: Vec::new(),
            stage: Stage::Stopped,
            guards_logins: false,
            parts: Vec::new(),
        }
    }

    pub(super) fn is_running(&self) -> bool {
        matches!(self.stage, Stage::Running)
    }

    /// If a component fails, those before it are stopped again.
    pub(super) fn start(
        &mut self,
        manifest: Manifest,
        world: &mut World,
        commons: &Commons,
    ) -> Result<(), GameError> {
        let has_login_handlers = manifest.iter().any(|entry| entry.role == Role::LoginHandler);
        self.guards_logins |= has_login_handlers;
        for entry in manifest.iter().filter(|entry| entry.role != Role::RoomPlugin) {
            let started = self.context(entry, None, world, commons).attempt(&*entry.make);
            let body = started.inspect_err(|_| self.stop(world, commons))?;
            self.parts.push(Part { entry: entry.clone(), body });
        }
        self.manifest = manifest;
        self.stage = Stage::Running;
        self.guards_logins = has_login_handlers;
        Ok(())
    }

    pub(super) fn stop(&mut self, world: &mut World, commons: &Commons) {
        self.stage = Stage::Stopped;
        while let Some(Part { entry, mut body }) = self.parts.pop() {
            self.context(&entry, None, world, commons)
                .attempt_or_log(|cx| body.component().stop(cx));
        }
    }

    /// The context of a component that is younger than all of `parts`.
    pub(super) fn context<'a>(
        &'a mut self,
        entry: &'a Entry,
        room: Option<&'a Room>,
        world: &'a mut World,
        commons: &'a Commons,
    ) -> Context<'a> {
        Context { world, commons, home: &self.home, entry, elders: &mut self.parts, room }
    }

    /// Visits its components in order, until `visit` fails.
    pub(super) fn visit<E>(
        &mut self,
        world: &mut World,
        commons: &Commons,
        mut visit: impl FnMut(&mut Body, &mut Context<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        (0..self.parts.len()).try_for_each(|index| {
            let (elders, rest) = self.parts.split_at_mut(index);
            let Part { entry, body } = &mut rest[0];
            visit(
                body,
                &mut Context { world, commons, home: &self.home, entry, elders, room: None },
            )
        })
    }
}

impl Extensions {
    /// Visits the components of all extensions in order, until `visit` fails.
    pub(super) fn visit<E>(
        &mut self,
        world: &mut World,
        mut visit: impl FnMut(&mut Body, &mut Context<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.extensions.values_mut().try_for_each(|it| it.visit(world, &self.commons, &mut visit))
    }

    /// The same with no way to fail.
    pub(super) fn visit_all(
        &mut self,
        world: &mut World,
        mut visit: impl FnMut(&mut Body, &mut Context<'_>),
    ) {
        let Ok(()) = self.visit(world, |body, cx| {
            visit(body, cx);
            Ok::<_, std::convert::Infallible>(())
        });
    }
}
