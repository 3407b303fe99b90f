//! The lines that `bw connect` reads and that a bot's scenario holds: how they are parsed, and how
//! they are carried out. When a line runs, and what is printed of it, is up to each command.

mod command;
mod failure;
mod interpreter;
mod target;

pub(crate) use self::command::{Command, HELP};
pub(crate) use self::interpreter::{Effect, Interpreter, Progress};
pub(crate) use self::target::{Target, types_exposing};
