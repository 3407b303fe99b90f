//! The tree that both parsers build, and the limits that both report.

use std::sync::Arc;

use crate::limits;

#[derive(Default)]
pub(super) struct Node {
    pub(super) name: String,
    pub(super) value: Vec<u8>,
    pub(super) children: Vec<Node>,
    /// Where its tag begins in a text file.
    pub(super) offset: usize,
    /// Where its value begins in a text file.
    pub(super) value_offset: Option<usize>,
    /// The comment before it; for the root, the one that opens it.
    pub(super) comment: Option<Arc<str>>,
}

pub(super) fn name_too_long() -> String {
    format!("a name is longer than the limit of {} bytes", limits::NAME_BYTES)
}

pub(super) fn nested_too_deep() -> String {
    format!("elements are nested deeper than the limit of {}", limits::XML_DEPTH)
}
