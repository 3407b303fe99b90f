//! Values to bytes and back, and changes to parts of them.
//!
//! Every generated type implements these traits, with no socket involved:
//!
//! ```
//! use bw_runtime::stream::{Decode, Encode};
//!
//! let bytes = vec![1i16, 2].to_bytes()?;
//! assert_eq!(bytes, [2, 1, 0, 2, 0]);
//! assert_eq!(Vec::<i16>::from_bytes(&bytes)?, [1, 2]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bytes;
mod change;
mod convert;
mod copy;
mod decode;
pub(crate) mod edit;
mod encode;
mod error;
mod fields;
mod guid;
mod name;
#[cfg(feature = "serde")]
mod notation;
mod optional;
pub(crate) mod part;
pub(crate) mod path_reader;
pub(crate) mod path_writer;
mod plain;
mod reader;
mod scalars;
mod sequences;
mod step;
mod text;
mod utf8;
mod value;
pub(crate) mod writer;
pub(crate) mod zip;

pub use bytes::{Blob, Pickle, Rest};
pub use change::{Change, Nested};
pub use decode::Decode;
pub(crate) use edit::Edit;
pub use encode::Encode;
#[cfg(feature = "dynamic")]
pub(crate) use error::Location;
pub use error::{DecodeError, Problem, TooLong};
pub use guid::Guid;
pub use name::Name;
#[cfg(feature = "dynamic")]
pub(crate) use part::ALLOCATION_OVERHEAD;
pub(crate) use part::Part;
pub(crate) use path_reader::{DataType, PathReader, Target};
pub use reader::Reader;
pub use scalars::EntityAddress;
pub use sequences::{Long, LongVec};
pub use step::Step;
pub use text::{Utf16, WideString};
pub use value::{ToValue, Value};
pub use writer::Writer;
pub(crate) use writer::{MAX_LENGTH, length_size};
