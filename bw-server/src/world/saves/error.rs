/// Why a save could not be loaded, found or changed. It has not been touched.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// The client is gone.
    #[error("the client is gone")]
    NoClient,
    /// A live entity is bound to the save with this name.
    #[error("the save {0:?} is in use by a live entity")]
    InUse(String),
    /// The save no longer fits the definitions.
    #[error("the save {name:?} does not fit the definitions, and is left as it is: {reason}")]
    Mismatch {
        /// The save's name.
        name: String,
        /// What does not fit.
        reason: String,
    },
    /// Another save has this value of the `Unique` property that is named.
    #[error("that value of {0} is taken")]
    Duplicate(String),
    /// There is no such save.
    #[error("there is no such save")]
    NotFound,
    /// The query does not fit the definitions. The text says how.
    #[error("{0}")]
    BadQuery(String),
    /// The storage has failed, is swamped or cannot do this. The text says which.
    #[error("storage failed: {0}")]
    Storage(String),
}

impl SaveError {
    pub(in crate::world) fn no_index() -> Self {
        Self::Storage("this needs a `Storage` that implements `indexed`".into())
    }
}
