//! Runs the `bw` binary as a user would.

mod decode;
mod describe;
mod diff;
mod discovery;
mod render;
mod scaffold;
mod support;
