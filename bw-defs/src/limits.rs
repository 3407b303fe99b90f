//! The bounds within which a set of definitions is read. Passing one is an [`Error`](crate::Error).
//!
//! They keep loading quick on any input, and let code that walks the model recurse without checks.

/// Bytes in one file.
pub const FILE_BYTES: usize = 16 << 20;

/// Bytes in the name of a tag or of an `implementedBy` converter.
pub const NAME_BYTES: usize = 255;

/// Elements inside one another, in a text or packed file.
pub const XML_DEPTH: usize = 128;

/// Types inside one another, counted through aliases.
pub const TYPE_DEPTH: usize = 32;

/// The length of a chain of `Parent` and `Implements`, the entity's own file included.
pub const INCLUDE_DEPTH: usize = 32;

/// Uses of parent, interface and component files by one entity.
pub const INCLUDES: usize = 1024;

/// The size of one type, or one default, with every alias written out. Each type or value in it
/// counts as 16 bytes, and names and strings count as their length.
pub const EXPANDED_TYPE_BYTES: usize = 256 << 10;

/// The size of the whole set with each file, member, type and default counted each time that it is used.
pub const EXPANDED_SET_BYTES: usize = 128 << 20;

/// Bytes in the shortest encoding of one value or argument list, and values in one default.
/// This is the largest length that the wire can state.
pub const VALUE_BYTES: usize = 0xFF_FFFF;

/// Client properties of one entity type: the wire gives their index one byte.
pub const CLIENT_PROPERTIES: usize = 256;

/// Entity types and services: the wire gives a type id two bytes, and 65535 means none.
pub const ENTITY_TYPES: usize = 65_534;

/// Labelled detail levels of one entity type.
pub const LOD_LEVELS: usize = 6;

/// Errors that one load reports before it stops.
pub const ERRORS: usize = 100;

/// What one type or value adds to an expanded size.
pub(crate) const NODE_BYTES: usize = 16;
