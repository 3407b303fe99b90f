//! The exchange with a LoginApp, for both ends: keys, parameters, replies and challenges.

mod address;
mod attempts;
mod challenge;
pub mod cuckoo;
mod error;
mod keys;
mod machine;
mod messages;
mod request;
mod secrets;
mod status;

pub use address::DEFAULT_PORT;
pub use challenge::{Cancellation, ChallengeSolver, Puzzle};
pub use error::LogOnError;
pub use keys::{KeyError, PrivateKey, PublicKey};
pub use messages::{LoginMessage, LoginParams, LoginReply, VERSION};
pub use request::{BaseAppLogin, LoginRequest};
pub use secrets::{Secrets, SystemSecrets};
pub use status::LoginStatus;

pub(crate) use address::split_address;
pub(crate) use attempts::Attempts;
#[cfg(feature = "replay")]
pub(crate) use keys::{read_key_file, tidy_pem};
pub(crate) use machine::{Login, Progress};
