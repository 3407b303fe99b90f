//! Who is logged in.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddrV4;
use std::time::Duration;

use bw_runtime::{BStr, SpaceId};

use super::variables::Variables;
use crate::{ClientId, GameError};

/// Someone whom the login handlers have let in.
#[derive(Debug)]
pub struct User {
    /// The name that they logged in with.
    pub name: String,
    /// Their variables, which last as long as the session.
    pub variables: Variables,
    /// The names on their buddy list, which lasts as long as the session.
    pub buddies: BTreeSet<String>,
    /// The space of the room that they are in.
    pub room: Option<SpaceId>,
    /// The names of the streams that they publish in that room.
    pub publishes: BTreeSet<String>,
    /// The names of those that they subscribe to.
    pub subscribes: BTreeSet<String>,
    /// The extensions whose login handlers they came through.
    pub(super) admitted_by: Vec<String>,
}

/// A login, as its handlers see it.
#[non_exhaustive]
pub struct Login<'a> {
    /// The account's name.
    pub name: &'a str,
    /// The password that was given.
    pub password: &'a BStr,
    /// Where the login came from.
    pub address: SocketAddrV4,
    /// Whether there is no such account.
    pub is_guest: bool,
    /// The user's first variables, as earlier handlers have set them.
    pub variables: Variables,
    /// The user's first buddies, as earlier handlers have set them.
    pub buddies: BTreeSet<String>,
}

/// A user that has been admitted and has yet to connect.
pub(super) struct PendingUser {
    pub(super) user: User,
    pub(super) deadline: Duration,
}

#[derive(Default)]
pub(super) struct Users {
    pub(super) connected: BTreeMap<ClientId, User>,
    /// By name.
    pub(super) pending: BTreeMap<String, PendingUser>,
}

impl Users {
    pub(super) fn get(&self, client: ClientId) -> Result<&User, GameError> {
        self.connected.get(&client).ok_or_else(|| "the client is gone".into())
    }

    pub(super) fn get_mut(&mut self, client: ClientId) -> Result<&mut User, GameError> {
        self.connected.get_mut(&client).ok_or_else(|| "the client is gone".into())
    }
}
