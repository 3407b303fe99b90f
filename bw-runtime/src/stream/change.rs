//! What a property's hook is told.

use std::any::Any;

use super::{Part, Step, Value};

/// How an array or dict property changed. The entity already holds the new value.
#[derive(Debug)]
pub enum Change<T> {
    /// It was replaced whole. This is the old value.
    Replaced(T),
    /// Something inside it changed.
    Nested(Nested),
}

impl<T> Change<T> {
    /// The details, if only a part changed.
    pub fn nested(&self) -> Option<&Nested> {
        match self {
            Self::Replaced(_) => None,
            Self::Nested(nested) => Some(nested),
        }
    }
}

/// A change to one element, one field or a run of elements.
#[derive(Debug)]
pub struct Nested {
    pub(super) path: Vec<Step>,
    pub(super) old: Box<dyn Part>,
}

impl Nested {
    /// The fields and indices that lead from the property to what changed.
    pub fn path(&self) -> &[Step] {
        &self.path
    }

    /// Whether a run of elements was inserted, removed or replaced.
    pub fn is_slice(&self) -> bool {
        matches!(self.path.last(), Some(Step::Slice(_)))
    }

    /// What was replaced, if it is a `T`. A slice replaces a `Vec` of the elements.
    pub fn old<T: Any>(&self) -> Option<&T> {
        (&*self.old as &dyn Any).downcast_ref()
    }

    /// What was replaced, whatever its type.
    pub fn old_value(&self) -> Value {
        self.old.to_value()
    }
}
