//! Reads from a converter's Python source whether it streams itself, without running it.
//!
//! The engine imports the module, takes the named object, and looks for two attributes on it. This
//! follows only the plain ways of making such an object. Anything else is a [`Doubt`].

mod converter;
mod import;
mod names;
mod side_effects;
mod statement;
mod tokens;

use std::fmt;

use self::import::{Importer, ModuleCache};
use crate::Error;
use crate::resources::Resources;
use crate::source::Source;

/// A converter streams itself if it has both. The engine disregards one without the other.
const STREAM_METHODS: [&str; 2] = ["addToStream", "createFromStream"];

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

/// Why the source gives no sure answer.
pub(crate) struct Doubt(String);

impl Doubt {
    fn at(source: &Source, offset: usize, cause: impl fmt::Display) -> Self {
        Self(format!("{cause} ({})", source.origin(offset)))
    }
}

impl From<Error> for Doubt {
    fn from(error: Error) -> Self {
        Self(error.message().to_owned())
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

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
    ) -> Result<bool, Doubt> {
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
            return Err(Doubt(format!(
                "the module `{module_name}` is not in `scripts/common` or another folder that the \
                 engine imports from"
            )));
        }
        if let Some((streaming, plain)) = streaming.zip(plain) {
            return Err(Doubt(format!("it streams itself in {streaming}, but not in {plain}")));
        }
        Ok(streaming.is_some())
    }
}
