//! The state of the code that can reload, for the admin page: entity scripts, and each extension.

#![cfg_attr(not(all(feature = "admin", feature = "scripts")), allow(dead_code))]

use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Module {
    Scripts,
    Extension(String),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ModuleStatus {
    pub(crate) is_running: bool,
    /// How often it has started.
    pub(crate) loads: u64,
    /// Why its latest version was not taken, or did not start.
    pub(crate) load_error: Option<String>,
    /// The errors since it last started, and the latest of them.
    pub(crate) errors: u64,
    pub(crate) last_error: Option<String>,
}

#[derive(Default)]
pub(crate) struct Modules {
    pub(crate) statuses: BTreeMap<Module, ModuleStatus>,
    /// Those that an operator has asked to reload.
    pub(crate) reloads: BTreeSet<Module>,
    pub(crate) scripts_folder: Option<std::path::PathBuf>,
    #[cfg(feature = "extensions")]
    pub(crate) deployer: Option<crate::extensions::Deployer>,
}

impl Modules {
    pub(crate) fn note_start(&mut self, module: Module) {
        let status = self.statuses.entry(module).or_default();
        *status =
            ModuleStatus { is_running: true, loads: status.loads + 1, ..ModuleStatus::default() };
    }

    pub(crate) fn note_load_error(&mut self, module: Module, error: String, has_stopped: bool) {
        let status = self.statuses.entry(module).or_default();
        status.is_running &= !has_stopped;
        status.load_error = Some(error);
    }

    pub(crate) fn note_error(&mut self, module: Module, error: String) {
        let status = self.statuses.entry(module).or_default();
        status.errors += 1;
        status.last_error = Some(error);
    }
}
