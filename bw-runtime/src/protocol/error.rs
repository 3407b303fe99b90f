use std::error::Error;
use std::fmt;

use crate::EntityId;
use crate::mercury::{BundleError, LinkError};
use crate::stream::{DecodeError, Problem};

/// Something that the server sent and should not have.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProtocolError {
    /// A message's bytes are not what its id or the definitions say.
    Decode(DecodeError),
    /// The rest of a bundle cannot be split into messages.
    Bundle(BundleError),
    /// The link itself has failed.
    Link(LinkError),
    /// A message is for an entity that does not exist.
    UnknownEntity(EntityId),
    /// A type id is not in the definitions.
    UnknownType(u16),
    /// A method or property has no known length, because the selected entity or its member is
    /// unknown. Nothing after it can be read.
    UnknownMember {
        /// The selected entity.
        entity: EntityId,
        /// The message id.
        id: u8,
    },
    /// The player, or an entity of no known type, could not be created, for this reason. The
    /// messages that follow for it could not be read.
    Creation(Box<ProtocolError>),
    /// A message makes no sense at this point. The text says what it was.
    Unexpected(&'static str),
    /// The server sent more of something than the client is set to keep. The text says what.
    OverLimit(&'static str),
}

impl ProtocolError {
    /// Whether only one message is lost, so that the session can go on without it.
    pub fn is_skippable(&self) -> bool {
        matches!(self, Self::Decode(_) | Self::UnknownEntity(_) | Self::UnknownType(_))
    }
}

impl fmt::Display for ProtocolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decode(error) => error.fmt(f),
            Self::Bundle(error) => error.fmt(f),
            Self::Link(error) => error.fmt(f),
            Self::UnknownEntity(id) => write!(f, "there is no entity {id}"),
            Self::UnknownType(id) => write!(f, "the definitions have no client type {id}"),
            Self::UnknownMember { entity, id } => {
                write!(f, "message {id} is no method or property of entity {entity}")
            }
            Self::Creation(cause) => write!(f, "an entity cannot be created: {cause}"),
            Self::Unexpected(what) => write!(f, "the server sent {what}"),
            Self::OverLimit(what) => write!(f, "the server sent more than the limit of {what}"),
        }
    }
}

impl Error for ProtocolError {}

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
