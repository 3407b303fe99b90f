//! What happens in a world, and who is told.

use bstr::BStr;

use crate::login::LogOnError;
use crate::protocol::{Move, ProtocolError};
use crate::schema::Schema;
use crate::world::SpaceEntry;
use crate::{EntityId, LogOffReason, SpaceId, World};

/// Something that has happened to an entity or to the session.
///
/// An entity's life runs `Created`, `EnterAoi`, `EnterWorld`, `Entered`, and later `LeaveWorld`,
/// `Left`, `LeaveAoi`, `Destroyed`. A passenger can go through the middle part several times.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a, S: Schema> {
    /// The server called a client method.
    Call(S::Call<'a>),
    /// A property changed. The entity holds the new value.
    Changed(S::Change),
    /// The server reported a move, which is about to go to the entity's filter.
    ServerMove(Move),
    /// The entity's pose was set. With a filter, that is every frame.
    Moved,
    /// The server overruled this client's moves of the entity, which has its new pose.
    Corrected,

    /// The entity exists, with its first properties and no place yet.
    Created,
    /// It is now the player.
    BecomePlayer,
    /// It has a place. This is the moment to [block its entry](crate::AnyEntity::block_entry).
    EnterAoi,
    /// It is in the world, and shows among [`World::entities`].
    EnterWorld,
    /// It and the passengers that were waiting for it are in the world.
    Entered,
    /// It is about to leave the world. Its passengers have left.
    LeaveWorld,
    /// It has left the world.
    Left,
    /// It no longer has a place.
    LeaveAoi,
    /// It is no longer the player.
    BecomeNonPlayer,
    /// It is about to be forgotten.
    Destroyed,
    /// This client gained or lost control of its movement.
    ChangeControl {
        /// Whether this client now moves it.
        is_controlled: bool,
        /// Whether it is neither the player nor yet in the world.
        is_initialising: bool,
    },
    /// The server began or ceased to stream its moves.
    ChangeVolatile(bool),
    /// It is in another space.
    ChangeSpace,

    /// The login succeeded.
    LoggedOn {
        /// The server's greeting, usually empty.
        message: &'a BStr,
    },
    /// The login failed.
    LogOnFailed(&'a LogOnError),
    /// The session ended. Its entities stay until the next login or [`World::clear`].
    LoggedOff(&'a LogOffReason),
    /// The server took every entity away, or all but the player's base.
    EntitiesReset,
    /// An entry of a space's data was added or deleted.
    SpaceData {
        /// The space.
        space: SpaceId,
        /// The entry.
        entry: &'a SpaceEntry,
        /// Whether it was added.
        is_added: bool,
    },
    /// A download is complete.
    Download {
        /// The id that the server's script gave it.
        id: u16,
        /// The description that came with it.
        description: &'a BStr,
        /// All of its bytes.
        data: &'a [u8],
    },
    /// Bytes for a voice chat.
    Voice(&'a [u8]),
    /// A message could not be applied. It changed nothing, and the session goes on.
    Skipped(&'a ProtocolError),
    /// Something that only a replay tells of.
    Replay(ReplayEvent),
}

/// What a replay reports beyond what a server would.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReplayEvent {
    /// A tick has been played.
    Tick {
        /// Its place in the file, from 0.
        index: u32,
        /// Whether it was played on the way to another.
        is_seeking: bool,
    },
    /// The entity gained or lost a client.
    Player {
        /// Whether it has one now.
        has_client: bool,
    },
    /// Another entity entered or left this player's area of interest.
    Sight {
        /// The other entity, which may not have been created yet.
        entity: EntityId,
        /// Whether it entered.
        is_seen: bool,
    },
    /// There are no more ticks.
    Finished,
}

/// The behaviour that is lent to an update: [stubs](crate::Stubs), a [closure](from_fn), or several
/// [chained](Self::and).
pub trait Handler<S: Schema> {
    /// Takes one event. For an event of the session, `id` is [`EntityId::NONE`].
    fn handle(&mut self, world: &World<S>, id: EntityId, event: &Event<'_, S>);

    /// Whether it has any use for [`Event::ServerMove`], by far the most frequent event.
    /// If not, most are left out, which saves a little time.
    #[inline]
    fn wants_server_moves(&self) -> bool {
        true
    }

    /// A handler that gives each event to this one and then to `next`.
    fn and<H: Handler<S>>(self, next: H) -> (Self, H)
    where
        Self: Sized,
    {
        (self, next)
    }
}

/// Ignores everything. The world is still kept up to date.
impl<S: Schema> Handler<S> for () {
    #[inline]
    fn handle(&mut self, _: &World<S>, _: EntityId, _: &Event<'_, S>) {}

    #[inline]
    fn wants_server_moves(&self) -> bool {
        false
    }
}

impl<S: Schema, A: Handler<S>, B: Handler<S>> Handler<S> for (A, B) {
    #[inline]
    fn handle(&mut self, world: &World<S>, id: EntityId, event: &Event<'_, S>) {
        self.0.handle(world, id, event);
        self.1.handle(world, id, event);
    }

    #[inline]
    fn wants_server_moves(&self) -> bool {
        self.0.wants_server_moves() || self.1.wants_server_moves()
    }
}

impl<S: Schema, H: Handler<S> + ?Sized> Handler<S> for &mut H {
    #[inline]
    fn handle(&mut self, world: &World<S>, id: EntityId, event: &Event<'_, S>) {
        H::handle(self, world, id, event);
    }

    #[inline]
    fn wants_server_moves(&self) -> bool {
        H::wants_server_moves(self)
    }
}

/// A handler made of a closure, which may borrow.
///
/// ```
/// # bw_runtime::bw_entities!("doc-res");
/// # let mut world = bw_runtime::World::new(Entities);
/// use bw_runtime::{Event, from_fn};
///
/// let mut heard = Vec::new();
/// let mut handler = from_fn(|_world, id, event| {
///     if let Event::Call(EntityCall::Avatar(avatar::Call::OnChat { text })) = event {
///         heard.push(format!("{id}: {text}"));
///     }
/// });
/// world.update(std::time::Duration::from_millis(16), &mut handler);
/// ```
pub fn from_fn<S: Schema>(
    handle: impl FnMut(&World<S>, EntityId, &Event<'_, S>),
) -> impl Handler<S> {
    struct FromFn<F>(F);

    impl<S: Schema, F: FnMut(&World<S>, EntityId, &Event<'_, S>)> Handler<S> for FromFn<F> {
        #[inline]
        fn handle(&mut self, world: &World<S>, id: EntityId, event: &Event<'_, S>) {
            self.0(world, id, event);
        }
    }

    FromFn(handle)
}
