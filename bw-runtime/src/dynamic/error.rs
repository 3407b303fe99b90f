//! Why a value could not be written.

use std::fmt;

use crate::Value;
use crate::stream::{Location, Name, Step};

/// How much of a wrong value a message shows, in bytes.
const MAX_SHOWN: usize = 40;

/// A value that does not fit its type.
///
/// It displays as `Avatar.equip.weapon.kind: expected an integer from 0 to 65535, not -1`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{location}: {problem}")]
pub struct EncodeError {
    location: Location,
    problem: String,
}

impl EncodeError {
    pub(super) fn new(problem: impl fmt::Display) -> Self {
        Self { location: Location::default(), problem: problem.to_string() }
    }

    /// The error for a value that is not `what` its type needs.
    pub(super) fn expected(what: &str, found: &Value) -> Self {
        let text = found.to_string();
        let shown = &text[..text.floor_char_boundary(MAX_SHOWN)];
        let cut = if text.len() > MAX_SHOWN { "..." } else { "" };
        Self::new(format!("expected {what}, not {shown}{cut}"))
    }

    /// What is wrong with the faulty part.
    pub fn problem(&self) -> &str {
        &self.problem
    }

    /// The fields and indices that lead from the member to the faulty part.
    pub fn path(&self) -> &[Step] {
        &self.location.path
    }

    pub(super) fn under(mut self, step: Step) -> Self {
        self.location.path.insert(0, step);
        self
    }

    pub(super) fn in_member(mut self, entity: &Name, member: &Name) -> Self {
        self.location.member = Some((entity.clone(), member.clone()));
        self
    }
}
