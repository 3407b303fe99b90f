//! The receivers of events.

use super::Event;
use crate::schema::Schema;
use crate::{AnyEntity, EntityId, World};

/// What receives the events of an update: [stubs](crate::Stubs), a [closure](from_fn), or several
/// [chained](Self::and).
///
/// ```
/// # bw_runtime::bw_entities!("doc-res");
/// use bw_runtime::{EntityId, Event, Handler, Pose, SpaceId, World};
///
/// struct Census(usize);
///
/// impl Handler<Entities> for Census {
///     fn handle(&mut self, _: &World<Entities>, _: EntityId, event: &Event<'_, Entities>) {
///         match event {
///             Event::Entered => self.0 += 1,
///             Event::Left => self.0 -= 1,
///             _ => {}
///         }
///     }
/// }
///
/// let mut census = Census(0);
/// World::new(Entities).play_offline(Avatar::default(), SpaceId(1), Pose::default(), &mut census);
/// assert_eq!(census.0, 1);
/// ```
pub trait Handler<S: Schema> {
    /// Takes one event. For an event of the session, `id` is [`EntityId::NONE`].
    fn handle(&mut self, world: &World<S>, id: EntityId, event: &Event<'_, S>);

    /// Whether it has any use for [`Event::ServerMove`], by far the most frequent event.
    /// If not, most are left out, which saves a little time.
    #[inline]
    fn wants_server_moves(&self) -> bool {
        true
    }

    /// Takes the bytes of a client method's arguments before its event, so that the call can be
    /// kept and decoded again later.
    #[doc(hidden)]
    #[inline]
    fn keep_call(&mut self, _entity: AnyEntity<'_, S>, _index: usize, _args: &[u8]) {}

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

    #[inline]
    fn keep_call(&mut self, entity: AnyEntity<'_, S>, index: usize, args: &[u8]) {
        self.0.keep_call(entity, index, args);
        self.1.keep_call(entity, index, args);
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

    #[inline]
    fn keep_call(&mut self, entity: AnyEntity<'_, S>, index: usize, args: &[u8]) {
        H::keep_call(self, entity, index, args);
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
