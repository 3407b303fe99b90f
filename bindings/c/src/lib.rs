//! The C library. Its manual is `docs/c.md`, and the comments on these items become `bigworld.h`.
//!
//! A pointer from C is taken as an `Option` of a reference wherever it can be, so that NULL is an
//! error and little is `unsafe`.

#![expect(unsafe_code, reason = "this is the boundary to C")]
#![expect(non_camel_case_types, reason = "the variants of enums are C's constants")]
#![expect(clippy::missing_safety_doc, reason = "the header's rules cover every function")]

pub mod args;
pub mod client;
pub mod config;
pub mod entity;
pub mod error;
pub mod event;
pub mod filter;
pub mod math;
mod names;
mod pointers;
pub mod value;
