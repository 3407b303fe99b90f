//! A script's error, as text that starts with its file and line.

use mlua::{Error, Function};

use super::budget::Budget;

const TRACEBACK: &str = "\nstack traceback:";

#[derive(Debug, thiserror::Error)]
#[error("{text}")]
pub(crate) struct ScriptError {
    pub(super) text: String,
    /// Whether it ran out of steps, time or memory. If it is called again, it may do so again.
    pub(crate) is_over_limit: bool,
}

impl ScriptError {
    /// `function` is the one that was called, whose place stands in for an unknown one.
    pub(super) fn new(error: &Error, function: Option<&Function>, budget: &Budget) -> Self {
        let (mut message, traceback) = split(error);
        let mut frames =
            Vec::from_iter(traceback.lines().map(str::trim).filter(|it| is_script(it)));
        let mut place = frames.first().and_then(|frame| frame.split(": ").next()).map(String::from);
        let is_out_of_memory = matches!(innermost(error), Error::MemoryError(_));
        if is_out_of_memory {
            let (last_place, text) = budget.out_of_memory();
            place = place.or(last_place);
            message = text;
        }
        let definition = function
            .map(Function::info)
            .and_then(|it| Some(format!("{}:{}", it.short_src?, it.line_defined?)));
        let called =
            definition.as_ref().map(|place| format!("{place}: in the function that was called"));
        if frames.is_empty() {
            frames.extend(called.as_deref());
        }
        let mut text = match place.or(definition) {
            Some(place) if !is_script(&message) => format!("{place}: {message}"),
            _ => message,
        };
        if !frames.is_empty() {
            text += &format!("{TRACEBACK}\n  {}", frames.join("\n  "));
        }
        Self { text, is_over_limit: is_out_of_memory || budget.is_spent() }
    }
}

/// An error's own words, and the traceback that was taken nearest to it.
pub(super) fn split(error: &Error) -> (String, String) {
    match error {
        Error::CallbackError { traceback, cause } => match split(cause) {
            (message, inner) if inner.is_empty() => (message, traceback.clone()),
            found => found,
        },
        Error::RuntimeError(text) | Error::SyntaxError { message: text, .. } => {
            let (message, traceback) = text.split_once(TRACEBACK).unwrap_or((text, ""));
            (message.into(), traceback.into())
        }
        Error::BadArgument { pos, cause, .. } => {
            (format!("argument {pos}: {}", split(cause).0), String::new())
        }
        other => (other.to_string(), String::new()),
    }
}

fn innermost(error: &Error) -> &Error {
    match error {
        Error::CallbackError { cause, .. } => innermost(cause),
        other => other,
    }
}

/// Whether a line starts with a place in a user's file. Our own chunks have no `.lua` in their names.
fn is_script(line: &str) -> bool {
    line.split_once(".lua:").is_some_and(|(file, rest)| {
        !file.contains(": ") && rest.starts_with(|c: char| c.is_ascii_digit())
    })
}
