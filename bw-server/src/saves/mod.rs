//! What stored saves mean, and how they follow a change of the definitions.
//!
//! | File | Job |
//! | --- | --- |
//! | `catalog` | The layouts and indexes of the definitions that the last start had |
//! | `keys` | Values as bytes that sort as they do, for the index |
//! | `migrations` | What a game declares: renames, removals and conversions |
//! | `fitting` | A value of an old layout, as a value of the new one |
//! | `migrator` | All of that for one save |
//! | `survey` | The check of every save, which comes before any is changed |
//! | `store` | A data folder's saves, for tools |

mod catalog;
mod fitting;
mod keys;
mod migrations;
mod migrator;
#[cfg(feature = "sqlite")]
mod store;
mod survey;

pub(crate) use self::catalog::SavedTypes;
pub(crate) use self::keys::Index;
pub use self::migrations::Migrations;
pub(crate) use self::migrator::Migrator;
#[cfg(feature = "sqlite")]
pub use self::store::SaveStore;
pub use self::survey::SaveReport;
pub(crate) use self::survey::{StoredState, open};

/// No name in the definitions has this in it. It marks what the server keeps for itself: a place,
/// a ban, or a property as it was before it lost a field.
pub(crate) const RESERVED: char = '~';
