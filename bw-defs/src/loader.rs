//! The entry point and its options.

use std::path::PathBuf;

use crate::options::Options;
use crate::resources::Root;
use crate::{Definitions, Dialect, Digest, Error, read};

/// Says where the definitions are and what their XML cannot tell, then loads them.
///
/// ```
/// use bw_defs::{Dialect, Loader};
///
/// let definitions = Loader::new()
///     .root("../defs-fixtures/arena/res")
///     .dialect(Dialect::Stock)
///     .load()?;
/// for warning in &definitions.warnings {
///     eprintln!("warning: {warning}");
/// }
/// assert!(definitions.entity("Avatar").is_some());
/// # Ok::<(), bw_defs::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a loader does nothing until `load` is called"]
pub struct Loader {
    options: Options,
}

impl Loader {
    /// A loader with no roots and no options yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a resource folder: one that holds `scripts`.
    ///
    /// Each file comes whole from the first root that has it, so add the game before the engine.
    pub fn root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.roots.push(Root::Folder(folder.into()));
        self
    }

    /// Adds several resource folders, highest priority first.
    pub fn roots(self, folders: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        folders.into_iter().fold(self, Self::root)
    }

    /// Adds a root that is held in memory, as pairs of a path below the root and its content.
    ///
    /// ```
    /// let definitions = bw_defs::Loader::new()
    ///     .files([
    ///         ("scripts/entities.xml", "<root><ClientServerEntities><Door/></ClientServerEntities></root>"),
    ///         ("scripts/entity_defs/Door.def", "<root><ClientMethods><creak/></ClientMethods></root>"),
    ///     ])
    ///     .load()?;
    /// assert_eq!(definitions.entities[0].client_methods[0].message_id, Some(59));
    /// # Ok::<(), bw_defs::Error>(())
    /// ```
    pub fn files(
        mut self,
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<u8>>)>,
    ) -> Self {
        let files = files.into_iter().map(|(name, bytes)| (name.into(), bytes.into()));
        self.options.roots.push(Root::Memory(files.collect()));
        self
    }

    /// Sets whose rules the definitions follow.
    ///
    /// Until this is called, the stock rules apply, and a set that is recognised as the game of
    /// another dialect is refused. Naming [`Dialect::Stock`] loads such a set all the same.
    pub fn dialect(mut self, dialect: Dialect) -> Self {
        self.options.dialect = Some(dialect);
        self
    }

    /// Names the types of a flat `entities.xml` that have a client script, in any order.
    ///
    /// The engine decides this by looking in `scripts/client`, and type ids follow from it. Without
    /// that folder, this list is required.
    ///
    /// ```
    /// let definitions = bw_defs::Loader::new()
    ///     .files([
    ///         ("scripts/entities.xml", "<root> <Spawner/> <Door/> </root>"),
    ///         ("scripts/entity_defs/Spawner.def", "<root/>"),
    ///         ("scripts/entity_defs/Door.def", "<root/>"),
    ///     ])
    ///     .client_types(["Door"])
    ///     .load()?;
    /// assert_eq!(definitions.entity("Door").unwrap().type_id, Some(0));
    /// # Ok::<(), bw_defs::Error>(())
    /// ```
    pub fn client_types(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.client_types = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Names the `implementedBy` converters, as `module.object`, that have both `addToStream` and
    /// `createFromStream`. Their dicts travel as opaque bytes, which changes sizes and ids.
    ///
    /// An empty list says that there are none. If this is never called, the stock dialect reads the
    /// answer from the Python source of each converter that reaches a client, and refuses the set
    /// if that cannot tell. Other dialects take such converters as plain, with a warning.
    pub fn self_streaming(
        mut self,
        converters: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.options.self_streaming = Some(converters.into_iter().map(Into::into).collect());
        self
    }

    /// Sets [`Definitions::digest`], for a server that computes another. Ids do not change.
    pub fn digest(mut self, digest: Digest) -> Self {
        self.options.digest = Some(digest);
        self
    }

    /// Reads and checks the definitions.
    ///
    /// # Errors
    ///
    /// Everything that is missing, malformed, against the dialect's rules, undecidable or past one
    /// of the [`limits`](crate::limits), as one [`Error`]. If other dialects would take the set,
    /// it names them.
    pub fn load(&self) -> Result<Definitions, Error> {
        let dialect = self.options.dialect.unwrap_or_default();
        read::definitions(&self.options, dialect)
            .map_err(|error| self.suggest_dialect(error, dialect))
    }

    fn suggest_dialect(&self, error: Error, tried: Dialect) -> Error {
        if !error.depends_on_dialect() {
            return error;
        }
        let accepting: Vec<_> = Dialect::ALL
            .into_iter()
            .filter(|&other| other != tried && read::definitions(&self.options, other).is_ok())
            .map(|other| format!("`{other}`"))
            .collect();
        if accepting.is_empty() {
            return error;
        }
        error.with_help(format!(
            "these definitions load with the `dialect` option set to {}; use it only for that \
             game's files, since a dialect also changes ids or encodings",
            accepting.join(" or ")
        ))
    }
}
