//! Tells a line that may yet work from one that cannot.

use anyhow::Error;
use bw_runtime::SendError;

/// Why a line was not carried out.
pub(super) enum Failure {
    /// It may work once the server has sent more.
    Transient(Error),
    Permanent(Error),
}

impl From<SendError> for Failure {
    fn from(error: SendError) -> Self {
        use SendError::{NoCell, NotControlled, QueueFull, Switching};
        match error {
            NoCell | NotControlled | QueueFull | Switching => Self::Transient(error.into()),
            _ => Self::Permanent(error.into()),
        }
    }
}
