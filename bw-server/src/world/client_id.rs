use std::fmt;

use slotmap::DefaultKey;

/// One session of one client. A later session of the same account has another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId {
    /// Sessions count up from 1. It comes first, so that ids sort as their sessions began.
    pub(crate) serial: u32,
    pub(crate) key: DefaultKey,
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serial.fmt(f)
    }
}
