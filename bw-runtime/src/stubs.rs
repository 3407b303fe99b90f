//! Behaviour as one object for each entity.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;

use crate::schema::{EntityType, Schema};
use crate::{AnyEntity, Entity, EntityId, Event, Handler, World};

/// What a stub's method is given: the user's game, and the stub's [`Entity`].
pub struct Context<'a, T: EntityType, G = ()> {
    /// The state that was lent to the update with [`Stubs::with`].
    pub game: &'a mut G,
    entity: Entity<'a, T>,
}

impl<'a, T: EntityType, G> Deref for Context<'a, T, G> {
    type Target = Entity<'a, T>;

    #[inline]
    fn deref(&self) -> &Entity<'a, T> {
        &self.entity
    }
}

/// A stub of any type.
trait Stub<S: Schema, G>: Any + Send + Sync {
    fn handle(&mut self, game: &mut G, entity: AnyEntity<'_, S>, event: &Event<'_, S>);
    fn inner(&self) -> &dyn Any;
    fn inner_mut(&mut self) -> &mut dyn Any;
}

type Dispatch<U, T, G> = fn(&mut U, &mut Context<'_, T, G>, &Event<'_, <T as EntityType>::Schema>);

/// A user's stub, with the generated function that calls its methods.
struct Typed<U, T: EntityType, G> {
    stub: U,
    dispatch: Dispatch<U, T, G>,
}

impl<U: Any + Send + Sync, T: EntityType, G: 'static> Stub<T::Schema, G> for Typed<U, T, G> {
    fn handle(
        &mut self,
        game: &mut G,
        entity: AnyEntity<'_, T::Schema>,
        event: &Event<'_, T::Schema>,
    ) {
        if let Some(entity) = entity.downcast() {
            (self.dispatch)(&mut self.stub, &mut Context { game, entity }, event);
        }
    }

    fn inner(&self) -> &dyn Any {
        &self.stub
    }

    fn inner_mut(&mut self) -> &mut dyn Any {
        &mut self.stub
    }
}

type Maker<S, G> = Box<dyn FnMut(AnyEntity<'_, S>) -> Option<Box<dyn Stub<S, G>>> + Send + Sync>;
type Listener<S, G> = Box<dyn FnMut(&mut G, &World<S>, EntityId, &Event<'_, S>) + Send + Sync>;

/// The stub of each entity that has one. The generated `EntityFactory` builds it.
///
/// ```
/// # bw_runtime::bw_entities!("doc-res");
/// use bw_runtime::{Context, Pose, SpaceId, World};
///
/// #[derive(Default)]
/// struct Player {
///     arrivals: u32,
/// }
///
/// impl AvatarStub<Vec<String>> for Player {
///     fn on_enter_world(&mut self, cx: &mut Context<'_, Avatar, Vec<String>>) {
///         self.arrivals += 1;
///         cx.game.push(format!("at {}", cx.position()));
///     }
/// }
///
/// let mut stubs = EntityFactory::new().avatar(|_| Player::default()).build();
/// let mut world = World::new(Entities);
/// let mut log = Vec::new();
/// world.play_offline(Avatar::default(), SpaceId(1), Pose::default(), &mut stubs.with(&mut log));
/// assert_eq!(log, ["at (0, 0, 0)"]);
/// assert_eq!(stubs.get::<Player>(1).unwrap().arrivals, 1);
/// ```
pub struct Stubs<S: Schema, G = ()> {
    makers: BTreeMap<u16, Maker<S, G>>,
    stubs: BTreeMap<EntityId, Box<dyn Stub<S, G>>>,
    listeners: Vec<Listener<S, G>>,
}

impl<S: Schema, G: 'static> Default for Stubs<S, G> {
    fn default() -> Self {
        Self { makers: BTreeMap::new(), stubs: BTreeMap::new(), listeners: Vec::new() }
    }
}

impl<S: Schema, G: 'static> Stubs<S, G> {
    /// A handler that runs the stubs with `game` as their [`Context::game`].
    pub fn with<'a>(&'a mut self, game: &'a mut G) -> impl Handler<S> + 'a {
        WithGame { stubs: self, game }
    }

    /// The stub of an entity, if it is a `U`.
    pub fn get<U: Any>(&self, id: impl Into<EntityId>) -> Option<&U> {
        self.stubs.get(&id.into())?.inner().downcast_ref()
    }

    /// The stub of an entity, to change, if it is a `U`.
    pub fn get_mut<U: Any>(&mut self, id: impl Into<EntityId>) -> Option<&mut U> {
        self.stubs.get_mut(&id.into())?.inner_mut().downcast_mut()
    }

    /// Every stub that is a `U`, by rising id.
    pub fn iter_mut<U: Any>(&mut self) -> impl Iterator<Item = (EntityId, &mut U)> {
        self.stubs.iter_mut().filter_map(|(&id, stub)| Some((id, stub.inner_mut().downcast_mut()?)))
    }

    #[doc(hidden)]
    pub fn register<T: EntityType<Schema = S>, U: Any + Send + Sync>(
        &mut self,
        mut make: impl FnMut(Entity<'_, T>) -> U + Send + Sync + 'static,
        dispatch: Dispatch<U, T, G>,
    ) {
        let maker: Maker<S, G> = Box::new(move |entity| {
            let stub = make(entity.downcast()?);
            Some(Box::new(Typed { stub, dispatch }))
        });
        self.makers.insert(T::TYPE_ID, maker);
    }

    #[doc(hidden)]
    pub fn listen(
        &mut self,
        listener: impl FnMut(&mut G, &World<S>, EntityId, &Event<'_, S>) + Send + Sync + 'static,
    ) {
        self.listeners.push(Box::new(listener));
    }

    #[inline]
    fn dispatch(&mut self, game: &mut G, world: &World<S>, id: EntityId, event: &Event<'_, S>) {
        // Stubs have no method for a raw move. Only listeners get it.
        if !matches!(event, Event::ServerMove(_))
            && let Some(entity) = world.entity(id)
        {
            if matches!(event, Event::Created)
                && let Some(make) = self.makers.get_mut(&entity.type_info().id)
                && let Some(stub) = make(entity)
            {
                self.stubs.insert(id, stub);
            }
            if let Some(stub) = self.stubs.get_mut(&id) {
                stub.handle(game, entity, event);
            }
        }
        for listener in &mut self.listeners {
            listener(game, world, id, event);
        }
        if matches!(event, Event::Destroyed) {
            self.stubs.remove(&id);
        }
    }
}

/// Stubs that need no game are a handler as they are.
impl<S: Schema> Handler<S> for Stubs<S> {
    fn handle(&mut self, world: &World<S>, id: EntityId, event: &Event<'_, S>) {
        self.dispatch(&mut (), world, id, event);
    }

    #[inline]
    fn wants_server_moves(&self) -> bool {
        !self.listeners.is_empty()
    }
}

struct WithGame<'a, S: Schema, G> {
    stubs: &'a mut Stubs<S, G>,
    game: &'a mut G,
}

impl<S: Schema, G: 'static> Handler<S> for WithGame<'_, S, G> {
    fn handle(&mut self, world: &World<S>, id: EntityId, event: &Event<'_, S>) {
        self.stubs.dispatch(self.game, world, id, event);
    }

    #[inline]
    fn wants_server_moves(&self) -> bool {
        !self.stubs.listeners.is_empty()
    }
}

impl<S: Schema, G> fmt::Debug for Stubs<S, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.stubs.keys()).finish()
    }
}

/// The methods of a generated factory that do not depend on the definitions.
#[doc(hidden)]
#[macro_export]
macro_rules! __factory {
    ($schema:ty, $game:ty) => {
        /// A factory with no stubs. Entities without one are kept up to date all the same.
        pub fn new() -> Self {
            Self(::std::default::Default::default())
        }

        /// Adds a listener for every event, which runs after the entity's stub.
        pub fn on_event(
            mut self,
            listener: impl ::std::ops::FnMut(
                &mut $game,
                &$crate::World<$schema>,
                $crate::EntityId,
                &$crate::Event<'_, $schema>,
            ) + ::std::marker::Send
            + ::std::marker::Sync
            + 'static,
        ) -> Self {
            self.0.listen(listener);
            self
        }

        $crate::__factory!(@listener $schema, $game, on_enter, Entered, "entered");
        $crate::__factory!(@listener $schema, $game, on_leave, Left, "left");

        /// The stubs, to lend to each update.
        pub fn build(self) -> $crate::Stubs<$schema, $game> {
            self.0
        }
    };
    (@listener $schema:ty, $game:ty, $name:ident, $event:ident, $what:literal) => {
        #[doc = ::std::concat!("Adds a listener for each entity that has ", $what, " the world.")]
        pub fn $name(
            self,
            mut listener: impl ::std::ops::FnMut(&mut $game, $crate::AnyEntity<'_, $schema>)
            + ::std::marker::Send
            + ::std::marker::Sync
            + 'static,
        ) -> Self {
            self.on_event(move |game, world, id, event| {
                if let $crate::Event::$event = event {
                    if let ::std::option::Option::Some(entity) = world.entity(id) {
                        listener(game, entity);
                    }
                }
            })
        }
    };
}
