//! Definitions loaded at run time, for tools that serve any game or many versions of one.
//!
//! [`Dynamic`] is a [`Schema`](crate::schema::Schema) like a generated one, over
//! [`Value`](crate::Value)s. It also reads and writes single messages, with no world and no socket:
//!
//! ```
//! use bw_runtime::dynamic::{Dynamic, Loader, MethodKind};
//!
//! let schema = Dynamic::new(Loader::new().root("doc-res").load()?);
//! let avatar = schema.entity("Avatar").unwrap();
//!
//! let on_chat = avatar.method(MethodKind::Client, "onChat").unwrap();
//! assert_eq!(on_chat.decode(b"\x02hi")?, ["hi".into()]);
//! assert_eq!(on_chat.encode(&["hi".into()])?, b"\x02hi");
//!
//! let error = on_chat.decode(b"\x05hi").unwrap_err();
//! assert_eq!(error.to_string(), "Avatar.onChat.text at byte 1: needs 5 bytes, has 2");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod call_by_name;
pub(crate) mod codec;
mod decoding;
mod embedded;
mod encoding;
mod error;
mod members;
pub(crate) mod names;
mod scalar;
mod schema;
mod tables;

pub use bw_defs::{self as defs, Definitions, Dialect, Loader, MethodKind};
pub use call_by_name::CallError;
pub use codec::Codec;
pub use embedded::{Embedded, EmbeddedError};
pub use error::EncodeError;
pub use members::{EntityCodec, MethodCodec, PropertyCodec};
pub use schema::{Call, Changed, Dynamic, Properties};
