//! Tests of generated code and the runtime together.

mod bad_replays;
mod client;
mod readme;
mod reference;
