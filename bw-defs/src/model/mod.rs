//! What a set of definitions says, with every id and size worked out.

mod entity;
mod member;
mod scalar;
mod types;
mod value;

use std::path::PathBuf;

pub use entity::{Compression, Entity, LodLevel, Members, Part, PartKind, Reach, Volatile};
pub use member::{Arg, Exposure, Flags, Method, MethodKind, Property, ReplayExposure, StreamSize};
pub use scalar::{Encoding, Scalar};
pub(crate) use types::Measure;
pub use types::{Alias, Dict, DictKind, Field, Sequence, SequenceKind, Type};
pub use value::{List, Value};

use crate::{Dialect, Digest, Warning};

/// A checked set of definitions, as given by [`Loader::load`](crate::Loader::load).
///
/// ```
/// let definitions = bw_defs::Loader::new().root("../defs-fixtures/arena/res").load()?;
/// for entity in definitions.client_types() {
///     println!("{}: {} client properties", entity.name, entity.client_properties().count());
/// }
/// assert_eq!(definitions.client_type(0).unwrap().name, "Account");
/// # Ok::<(), bw_defs::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Definitions {
    /// Entity types and then services, each at its [`Entity::index`].
    pub entities: Vec<Entity>,
    /// The usable aliases, in the order of their definition.
    pub aliases: Vec<Alias>,
    /// The longest member lists, which decide where message ids take a second byte.
    pub constants: Constants,
    /// What a client presents at login: the MD5 of the client types, or the `digest` option.
    pub digest: Digest,
    /// SHA-256 of everything that decides the bytes, including what [`digest`](Self::digest) leaves
    /// out: the dialect, type ids, message ids, sizes and which dicts stream themselves.
    pub fingerprint: [u8; 32],
    /// The rules that the set was read by.
    pub dialect: Dialect,
    /// Each warning once, in the order found.
    pub warnings: Vec<Warning>,
    /// The files on disk that the result depends on, sorted. Each begins with its root as given.
    pub files: Vec<PathBuf>,
}

impl Definitions {
    /// The entity type or service of this name.
    pub fn entity(&self, name: &str) -> Option<&Entity> {
        self.entities.iter().find(|entity| entity.name == name)
    }

    /// The types that a client can meet, in the order of their type ids.
    pub fn client_types(&self) -> impl Iterator<Item = &Entity> {
        self.entities.iter().filter(|entity| entity.is_client_type())
    }

    /// The types that a server can create: the client types by id, then the other entity types.
    /// Services are left out.
    pub fn server_types(&self) -> impl Iterator<Item = &Entity> {
        let others = self.entities.iter().filter(|it| !it.is_client_type() && !it.is_service);
        self.client_types().chain(others)
    }

    /// The client type that has this id on the wire.
    pub fn client_type(&self, type_id: u16) -> Option<&Entity> {
        let index = type_id.checked_sub(self.dialect.first_type_id())?;
        self.entities.get(usize::from(index)).filter(|entity| entity.is_client_type())
    }
}

/// The longest list of each kind among all types, server-only types and services included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Constants {
    /// `maxExposedClientMethodCount`.
    pub max_client_methods: usize,
    /// `maxExposedBaseMethodCount`.
    pub max_base_methods: usize,
    /// `maxExposedCellMethodCount`.
    pub max_cell_methods: usize,
    /// `maxClientServerPropertyCount`.
    pub max_client_properties: usize,
}

impl Constants {
    /// The most exposed methods of this kind that any type has.
    pub fn max_methods(&self, kind: MethodKind) -> usize {
        match kind {
            MethodKind::Client => self.max_client_methods,
            MethodKind::Base => self.max_base_methods,
            MethodKind::Cell => self.max_cell_methods,
        }
    }
}
