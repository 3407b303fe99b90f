//! Reads from a converter's Python source whether it streams itself, without running it.
//!
//! The engine imports the module, takes the named object, and looks for two attributes on it. This
//! follows only the plain ways of making such an object. Anything else is [`Undecidable`].

mod converter;
mod import;
mod names;
mod side_effects;
mod statement;
#[cfg(test)]
mod tests;
mod tokens;
mod undecidable;

use self::import::{Importer, ModuleCache};
pub(crate) use self::undecidable::Undecidable;
use crate::resources::Resources;

/// A program that imports converters.
struct Process {
    name: &'static str,
    is_server: bool,
    /// The folders below `scripts` that it searches, its own first. Each is tried in every root
    /// before the next.
    path: &'static [&'static str],
}

const PROCESSES: [Process; 4] = [
    Process {
        name: "a BaseApp",
        is_server: true,
        path: &["base", "server_common", "common", "common/Lib"],
    },
    Process {
        name: "a CellApp",
        is_server: true,
        path: &["cell", "server_common", "common", "common/Lib"],
    },
    Process {
        name: "a DBApp",
        is_server: true,
        path: &["db", "server_common", "common", "common/Lib"],
    },
    Process { name: "a client", is_server: false, path: &["client", "common", "common/Lib"] },
];

/// The Python files of one load.
#[derive(Default)]
pub(crate) struct Scripts {
    modules: ModuleCache,
}

impl Scripts {
    /// Whether the converter `module.object` has both stream methods in every process.
    pub(crate) fn streams_itself(
        &mut self,
        resources: &mut Resources<'_>,
        converter: &str,
    ) -> Result<bool, Undecidable> {
        let (module_name, object) = converter.rsplit_once('.').unwrap_or_default();
        let mut streaming = None;
        let mut plain = None;
        let mut is_found = false;
        for process in &PROCESSES {
            let mut importer = Importer::new(resources, &mut self.modules, process.path);
            if let Some(module) = importer.import(module_name)? {
                is_found = true;
                if converter::has_stream_methods(importer, &module, object)? {
                    streaming.get_or_insert(process.name);
                } else {
                    plain.get_or_insert(process.name);
                }
            } else if process.is_server
                && resources.has_entry(&format!("scripts/{}", process.path[0]))?
            {
                // Its scripts are here and lack the module, so it sends the dict by its fields.
                plain.get_or_insert(process.name);
            }
        }
        if !is_found {
            return Err(Undecidable(format!(
                "the module `{module_name}` is not in `scripts/common` or another folder that the \
                 engine imports from"
            )));
        }
        if let Some(streaming) = streaming
            && let Some(plain) = plain
        {
            return Err(Undecidable(format!(
                "it streams itself in {streaming}, but not in {plain}"
            )));
        }
        Ok(streaming.is_some())
    }
}
