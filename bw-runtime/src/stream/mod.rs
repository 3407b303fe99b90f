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
mod edit;
mod error;
mod fields;
#[cfg(feature = "serde")]
mod notation;
mod path;
mod plain;
mod reader;
mod scalars;
mod sequences;
mod text;
mod traits;
mod utf8;
mod value;
mod writer;
pub mod zip;

pub use bytes::{Blob, Pickle, Rest};
pub use change::{Change, Nested, Step};
pub use edit::Edit;
#[cfg(feature = "dynamic")]
pub(crate) use error::Location;
pub use error::{DecodeError, Problem, TooLong};
pub use path::{Descent, PathWriter, Target, index_bits};
pub use reader::Reader;
pub use scalars::{EntityAddress, Guid};
pub use sequences::{Long, LongVec};
pub use text::{Utf16, WideString};
#[cfg(feature = "dynamic")]
pub(crate) use traits::ALLOCATION_OVERHEAD;
pub use traits::{Decode, Encode, Part, ToValue, Wire};
pub use value::{Name, Value};
pub use writer::{MAX_LENGTH, Writer, length_size};
