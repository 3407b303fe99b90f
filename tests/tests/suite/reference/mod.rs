//! Everything here takes its expected values from BigWorld 14.4.1 itself.

mod callbacks;
mod cipher;
mod discovery;
mod entity_model;
mod filter;
mod login;
mod nested_changes;
mod packing;
pub(crate) mod replay;
mod sessions;
mod values;
