//! What one load is told, beside what its files say.

use std::collections::BTreeSet;

use crate::resources::Root;
use crate::{Dialect, Digest};

/// The method of `Loader` that sets each field documents it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub(crate) roots: Vec<Root>,
    pub(crate) dialect: Option<Dialect>,
    pub(crate) client_types: Option<BTreeSet<String>>,
    pub(crate) self_streaming: Option<BTreeSet<String>>,
    pub(crate) digest: Option<Digest>,
}
