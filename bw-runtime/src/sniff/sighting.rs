use std::net::SocketAddrV4;

use bstr::BStr;

use crate::login::LoginStatus;
use crate::protocol::ServerCall;
use crate::schema::{Schema, TypeInfo};
use crate::{AnyEntity, Digest, EntityId, Event, Motion, Traffic, Way, World};

/// Takes a client's number and what was seen of it.
pub(super) type Observer<'t, S> = dyn FnMut(u32, Sighting<'_, '_, S>) + 't;

/// One thing that a capture shows of a client. It never holds a password or a key.
#[non_exhaustive]
pub enum Sighting<'a, 'e, S: Schema> {
    /// A new client. Its name and digest are known if its request could be read.
    Login {
        /// Where it is.
        address: SocketAddrV4,
        /// The account that it asked for.
        user: Option<&'a BStr>,
        /// The digest of its definitions.
        digest: Option<Digest>,
    },
    /// The LoginApp said no.
    Refused {
        /// Its reason.
        status: LoginStatus,
        /// Its words for the user, often none.
        message: &'a BStr,
    },
    /// What the client's own [`Handler`](crate::Handler) would be given.
    Event {
        /// All that the client knows.
        world: &'a World<S>,
        /// The entity, or [`EntityId::NONE`].
        id: EntityId,
        /// What happened.
        event: &'a Event<'e, S>,
    },
    /// The client called the server.
    Call {
        /// The target's type, which exposes the method. The entity itself may be gone by now.
        info: &'a TypeInfo,
        /// The call, with its target's own id and the bytes of its arguments.
        call: ServerCall<&'a [u8]>,
    },
    /// The client moved an entity.
    Move {
        /// The entity.
        entity: AnyEntity<'a, S>,
        /// Where to.
        motion: Motion,
    },
    /// The capture lacks some of what went this way. Over UDP the sniffer reads on, but messages
    /// that depend on the missing ones may be wrong or skipped. Over TCP it can read nothing more.
    Gap(Way),
    /// None of the keys opens its session.
    Locked,
}

/// The counts of a whole capture.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Totals {
    /// The clients that tried to log on.
    pub logins: u32,
    /// The sessions that were read.
    pub sessions: u64,
    /// The sessions that no key opened.
    pub locked: u64,
    /// The logins that were accepted, but whose sessions do not begin in the capture.
    pub missing: u64,
    /// The places where the capture lacks packets.
    pub gaps: u64,
    /// The reliable UDP packets that were seen again.
    pub duplicates: u64,
    /// The datagrams of sessions that were damaged.
    pub damaged: u64,
    /// The datagrams that a cipher key opens, but whose session began before the capture.
    pub midway: u64,
    /// The links that were passed over because [too many](super::MAX_LINKS) were open.
    pub over_limit: u64,
    /// The messages of all sessions.
    pub traffic: Traffic,
}
