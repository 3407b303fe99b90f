//! The member tables that a client and a server run on.
//!
//! They are worked out here, once. The macro prints them as constants, and the run-time schema
//! copies them, so the two cannot disagree.
//!
//! ```
//! use bw_defs::tables;
//!
//! let definitions = bw_defs::Loader::new().root("../defs-fixtures/arena/res").load()?;
//! let account = tables::client_tables(&definitions).remove(0).unwrap();
//! assert_eq!(account.name, "Account");
//! assert!(account.base_methods.iter().any(|method| method.name == "ping"));
//! assert_eq!(tables::server_tables(&definitions)[0].type_id, Some(account.id));
//! # Ok::<(), bw_defs::Error>(())
//! ```

mod client;
mod server;

pub use client::{ClientMember, ClientTable, ExposedMethod, client_tables};
pub use server::{ServerMethod, ServerProperty, ServerSignature, ServerTable, server_tables};
