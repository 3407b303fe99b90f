//! A property or a part of one, with its type erased.

use std::any::Any;
use std::fmt::Debug;

use super::{Name, Step, ToValue, Value};

/// What an allocator takes beyond the bytes that it is asked for, at most.
pub(crate) const ALLOCATION_OVERHEAD: usize = 24;

/// A property or a part of one, with its type erased.
pub trait Part: ToValue + Any + Debug + Send + Sync {
    /// About how many bytes of memory it takes. This is slow: it visits every part.
    fn weight(&self) -> usize;

    /// A copy of what is at the end of a nested change's path.
    fn value_at(&self, path: &[Step]) -> Option<Value> {
        self.to_value().value_at(path)
    }
}

impl Part for Value {
    /// It copies only that part, so that a change costs no more in a long array.
    fn value_at(&self, path: &[Step]) -> Option<Value> {
        match path.split_first() {
            None => Some(self.clone()),
            Some((Step::Field(name), rest)) => self.get(name)?.value_at(rest),
            Some((Step::Index(index), rest)) => self.as_list()?.get(*index)?.value_at(rest),
            Some((Step::Slice(range), _)) => {
                Some(self.as_list()?.get(range.clone())?.to_vec().into())
            }
        }
    }

    fn weight(&self) -> usize {
        let parts = match self {
            Self::List(elements) => elements.iter().map(Self::weight).sum(),
            Self::Dict(fields) => {
                fields.iter().map(|(_, value)| size_of::<Name>() + value.weight()).sum()
            }
            other => other.as_bytes().map_or(0, <[u8]>::len),
        };
        size_of::<Self>() + if parts == 0 { 0 } else { ALLOCATION_OVERHEAD + parts }
    }
}
