//! Reads BigWorld entity definitions into one checked model: types, wire ids, stream sizes,
//! defaults and the login digest, as BigWorld 14.4.1 computes them.
//!
//! Start with [`Loader`], which gives [`Definitions`] or an [`Error`] that points into a file.
//!
//! ```
//! use bw_defs::{Loader, StreamSize};
//!
//! let definitions = Loader::new().root("../defs-fixtures/arena/res").load()?;
//! assert_eq!(definitions.digest.to_string(), "1D05986063935D0D95E4793A26CA455B");
//!
//! let account = definitions.entity("Account").unwrap();
//! let ping = account.base_methods.iter().find(|method| method.name == "ping").unwrap();
//! assert_eq!(ping.message_id, Some(137));
//! assert_eq!(ping.stream_size, StreamSize::Fixed(4));
//! # Ok::<(), bw_defs::Error>(())
//! ```

mod diagnostic;
mod dialect;
mod digest;
mod fingerprint;
mod ids;
pub mod limits;
mod loader;
mod model;
mod options;
mod python;
mod read;
mod resources;
pub mod rust;
mod sort;
mod source;
pub mod tables;
#[cfg(test)]
mod testing;
mod xml;

pub use diagnostic::{Diagnostic, Error, Warning};
pub use dialect::{Dialect, ParseDialectError};
pub use digest::{Digest, ParseDigestError};
pub use ids::MessageRange;
pub use loader::Loader;
pub use model::*;
pub use source::Origin;
