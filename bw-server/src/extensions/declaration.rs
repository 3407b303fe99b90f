//! What a manifest says about one component.

use super::variables::Variables;

/// The tags of a manifest, in the order in which they start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    LifecycleHandler,
    ObjectFactory,
    ServerPlugin,
    LoginHandler,
    LogoutHandler,
    UserVariableHandler,
    PrivateMessageHandler,
    BuddyListHandler,
    StreamHandler,
    /// It starts with each room that has it.
    RoomPlugin,
}

impl Role {
    pub(super) const ALL: [Self; 10] = [
        Self::LifecycleHandler,
        Self::ObjectFactory,
        Self::ServerPlugin,
        Self::LoginHandler,
        Self::LogoutHandler,
        Self::UserVariableHandler,
        Self::PrivateMessageHandler,
        Self::BuddyListHandler,
        Self::StreamHandler,
        Self::RoomPlugin,
    ];
}

pub(super) struct Declaration {
    pub(super) role: Role,
    pub(super) handle: String,
    /// Its own, over those of its extension.
    pub(super) variables: Variables,
}
