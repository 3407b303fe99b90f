//! What everything in a set of definitions is called in Rust.
//!
//! The macro and `bw defs scaffold` both take their names and types from here, so they agree.
//!
//! ```
//! use bw_defs::rust::Names;
//!
//! let definitions = bw_defs::Loader::new().root("../defs-fixtures/arena/res").load()?;
//! let names = Names::new(&definitions);
//! let avatar = &names.entities[1];
//! assert_eq!((&*avatar.module, &*avatar.stub), ("avatar", "AvatarStub"));
//! assert_eq!(avatar.properties[2].hook, "set_max_health");
//! # Ok::<(), bw_defs::Error>(())
//! ```

mod case;
mod entities;
mod interfaces;
mod lifecycle;
mod spelling;
mod types;

pub use entities::{EntityNames, MethodNames, PropertyNames, likely_names};
pub use interfaces::{Implementer, InterfaceNames};
pub use lifecycle::{LIFECYCLE_METHODS, LifecycleMethod};
pub use spelling::{Passing, Speller};
pub use types::{Shape, TypeNames};

use self::types::TypeTable;
use crate::Definitions;

/// The Rust names of one set of definitions.
#[derive(Debug)]
pub struct Names<'d> {
    /// The definitions.
    pub definitions: &'d Definitions,
    /// The client types by id, then the other entity types. Services are left out.
    pub entities: Vec<EntityNames<'d>>,
    /// The parents and interfaces of the client types.
    pub interfaces: Vec<InterfaceNames<'d>>,
    table: TypeTable,
}

impl<'d> Names<'d> {
    /// Names everything. Those declared first, and on the client, get the plain names.
    pub fn new(definitions: &'d Definitions) -> Self {
        let entities = entities::name(definitions);
        let table = TypeTable::new(&entities);
        let mut names = Self { definitions, entities, interfaces: Vec::new(), table };
        names.interfaces = interfaces::name(&names);
        names
    }

    /// The client types, by id.
    pub fn client_types(&self) -> impl Iterator<Item = &EntityNames<'d>> + Clone {
        self.entities.iter().filter(|entity| entity.def.is_client_type())
    }

    /// The dicts and user types, each after those that it holds.
    pub fn types(&self) -> &[TypeNames] {
        &self.table.types
    }

    /// Puts a user's type, at `path`, in the place of the generated type called `name`. Returns
    /// whether there is such a type.
    pub fn replace(&mut self, name: &str, path: String) -> bool {
        let Some(named) = self.table.types.iter_mut().find(|named| named.name == name) else {
            return false;
        };
        named.replacement = Some(path);
        true
    }
}
