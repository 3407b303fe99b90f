//! Starting and stopping all extensions, and restarting one whose folder has changed.

use super::extension::{Extension, ExtensionState};
use super::manager::Extensions;
use super::manifest::Manifest;
use super::scanner::Change;
use crate::modules::Module;
use crate::{GameError, World};

impl Extensions {
    /// After an error, [`Self::stop`] stops those that had started.
    pub(super) fn start(&mut self, world: &mut World) -> Result<(), GameError> {
        world.modules.deployer = Some(self.deployer.clone());
        let manifests = self.watcher.start().read_all()?;
        for (name, manifest) in manifests {
            let fresh = Extension::new(name.clone(), self.deployer.root.join(&name));
            self.extensions.entry(name).or_insert(fresh).start(manifest, world, &self.shared)?;
        }
        Ok(())
    }

    pub(super) fn stop(&mut self, world: &mut World) {
        for room in Vec::from_iter(self.rooms.keys().rev().copied()) {
            self.close_room(world, room);
        }
        self.log_out_pending(world, |_| true);
        for extension in self.extensions.values_mut().rev() {
            extension.stop(world, &self.shared);
        }
    }

    /// One tick's share of reloading. It does not touch the disk.
    pub(super) fn reload_changed(&mut self, world: &mut World) {
        self.restart_drained(world);
        let now = world.time();
        for Change { name, manifest } in self.watcher.take_changes(now) {
            match manifest {
                Ok(manifest) => self.drain(world, &name, manifest),
                Err(error) => {
                    tracing::error!(extension = name, %error, "an extension is left as it was");
                    world.modules.note_load_error(Module::Extension(name), error, false);
                }
            }
        }
        if self.watcher.is_due(now) {
            let asked = world.modules.reloads.extract_if(.., |it| *it != Module::Scripts);
            let asked = Vec::from_iter(asked);
            world.background_jobs.push(self.watcher.next_job(now, |scanner| {
                for module in asked {
                    if let Module::Extension(name) = module {
                        scanner.force(&name);
                    }
                }
            }));
        }
    }

    /// Users leave at the end of the tick, so the old log-out handlers still see them go.
    fn drain(&mut self, world: &mut World, name: &str, manifest: Manifest) {
        let fresh = Extension::new(name.into(), self.deployer.root.join(name));
        let extension = self.extensions.entry(name.into()).or_insert(fresh);
        extension.state = ExtensionState::Draining(manifest);
        self.disconnect_users_of(world, name);
        self.close_rooms_of(world, name);
    }

    fn restart_drained(&mut self, world: &mut World) {
        for (name, extension) in &mut self.extensions {
            let ExtensionState::Draining(manifest) = &mut extension.state else { continue };
            let manifest = std::mem::take(manifest);
            extension.stop(world, &self.shared);
            match extension.start(manifest, world, &self.shared) {
                Ok(()) => tracing::info!(extension = name, "reloaded"),
                Err(error) => {
                    let refuses_logins = extension.guards_logins;
                    tracing::error!(%error, refuses_logins, "an extension did not restart");
                    let module = Module::Extension(name.clone());
                    world.modules.note_load_error(module, error.to_string(), true);
                }
            }
        }
    }
}
