use crate::EntityId;
use crate::mercury::{BundleError, LinkError};
use crate::stream::{DecodeError, Problem};

/// Something that the server sent and should not have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProtocolError {
    /// A message's bytes are not what its id or the definitions say.
    #[error("{0}")]
    Decode(DecodeError),
    /// The rest of a bundle cannot be split into messages.
    #[error("{0}")]
    Bundle(BundleError),
    /// The link itself has failed.
    #[error("{0}")]
    Link(LinkError),
    /// A message is for an entity that does not exist.
    #[error("there is no entity {0}")]
    UnknownEntity(EntityId),
    /// A type id is not in the definitions.
    #[error("the definitions have no client type {0}")]
    UnknownType(u16),
    /// A method or property has no known length, because the selected entity or its member is
    /// unknown. Nothing after it can be read.
    #[error("message {id} is no method or property of entity {entity}")]
    UnknownMember {
        /// The selected entity.
        entity: EntityId,
        /// The message id.
        id: u8,
    },
    /// The player, or an entity of no known type, could not be created, for this reason. The
    /// messages that follow for it could not be read.
    #[error("an entity cannot be created: {0}")]
    Creation(Box<ProtocolError>),
    /// A message makes no sense at this point. The text says what it was.
    #[error("the server sent {0}")]
    Unexpected(&'static str),
    /// The server sent more of something than the client is set to keep. The text says what.
    #[error("the server sent more than the limit of {0}")]
    OverLimit(&'static str),
}

impl ProtocolError {
    /// Whether only one message is lost, so that the session can go on without it.
    pub fn is_skippable(&self) -> bool {
        matches!(self, Self::Decode(_) | Self::UnknownEntity(_) | Self::UnknownType(_))
    }
}

impl From<DecodeError> for ProtocolError {
    fn from(error: DecodeError) -> Self {
        match error.problem() {
            Problem::TooLarge => Self::OverLimit("stored bytes"),
            _ => Self::Decode(error),
        }
    }
}

impl From<BundleError> for ProtocolError {
    fn from(error: BundleError) -> Self {
        Self::Bundle(error)
    }
}

impl From<LinkError> for ProtocolError {
    fn from(error: LinkError) -> Self {
        Self::Link(error)
    }
}
