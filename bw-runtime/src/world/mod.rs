//! The entities that a client knows, kept as the server says.
//!
//! Each update enters at `apply`, which hands it to `members`, `movement`, `lifecycle` or `player`.
//! Those run callbacks, which may read all of the world, so they are methods of [`World`]. The other
//! files are parts that stand alone.

mod apply;
mod cache;
mod clock;
mod downloads;
mod entity;
mod environment;
mod lifecycle;
mod local;
pub(crate) mod mailbox;
mod members;
mod memory;
mod movement;
mod outbox;
mod passengers;
mod player;
mod record;
mod records;
mod space_data;
mod traffic;
mod work;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use bstr::BStr;

pub use entity::{AnyEntity, Entity, EntryBlocker, Motion};
pub use mailbox::Mailbox;
pub use space_data::{SpaceEntry, SpaceValue};
pub use traffic::{Traffic, TrafficRow, Way};

pub(crate) use outbox::{Connectivity, Outbox};
pub(crate) use traffic::Subject;

use self::cache::Cache;
use self::clock::Clock;
use self::downloads::Downloads;
use self::environment::{Environment, Terrain};
use self::memory::Memory;
use self::passengers::Passengers;
use self::record::Presence;
use self::records::Records;
use self::space_data::SpaceData;
use self::work::WorkBudget;
use crate::filter::{AvatarFilter, Filter};
use crate::schema::{EntityType, Schema, TypeInfo};
use crate::{EntityId, Event, Handler, Limits, SpaceId};

type Smoothing = dyn Fn(&TypeInfo) -> Option<Box<dyn Filter>> + Send + Sync;

/// Everything that a client knows of the game.
///
/// A shared reference is enough to read entities, call the server and move what this client
/// controls, so all of that works inside callbacks and while iterating.
///
/// A [`Connection`](crate::Connection) has one. On its own, it is a game played offline:
///
/// ```
/// # bw_runtime::bw_entities!("doc-res");
/// use std::time::Duration;
/// use bw_runtime::{Pose, SpaceId, World};
///
/// let mut world = World::new(Entities);
/// world.play_offline(Avatar::default(), SpaceId(1), Pose::default(), &mut ());
/// world.spawn(Monster { health: 30 }, Pose::at([5.0, 0.0, 0.0]));
/// world.update(Duration::from_millis(16), &mut ());
///
/// let monster = world.of::<Monster>().next().unwrap();
/// assert_eq!((monster.props().health, monster.position().x), (30, 5.0));
/// ```
pub struct World<S: Schema> {
    schema: S,
    pub(crate) records: Records<S>,
    /// The types of the entities whose creation was skipped, so that their messages can be too.
    skipped: BTreeMap<EntityId, u16>,
    passengers: Passengers,
    /// What the application has been given to hold entities back with.
    blockers: BTreeMap<EntityId, Weak<()>>,
    /// Whether any entity may have a filter or be blocked. If none does, a frame visits none.
    needs_frames: bool,
    player: EntityId,
    space: SpaceId,
    clock: Clock,
    space_data: SpaceData,
    pub(crate) downloads: Downloads,
    cache: Cache<S>,
    memory: Memory,
    pub(crate) work: WorkBudget,
    limits: Limits,
    terrain: Option<Box<Terrain>>,
    smoothing: Option<Box<Smoothing>>,
    outbox: Mutex<Outbox<S>>,
}

impl<S: Schema> World<S> {
    /// An empty world with no server.
    pub fn new(schema: S) -> Self {
        Self::with_limits(schema, Limits::default())
    }

    /// An empty world with no server, and these limits on what it keeps.
    pub fn with_limits(schema: S, limits: Limits) -> Self {
        Self {
            schema,
            records: Records::default(),
            skipped: BTreeMap::new(),
            passengers: Passengers::default(),
            blockers: BTreeMap::new(),
            needs_frames: false,
            player: EntityId::NONE,
            space: SpaceId::NONE,
            clock: Clock::default(),
            space_data: SpaceData::default(),
            downloads: Downloads::default(),
            cache: Cache::default(),
            memory: Memory::default(),
            work: WorkBudget::default(),
            limits,
            terrain: None,
            smoothing: None,
            outbox: Mutex::default(),
        }
    }

    /// The game's definitions.
    pub fn schema(&self) -> &S {
        &self.schema
    }

    /// The entity that this client plays, whether or not it is in a space.
    pub fn player(&self) -> Option<AnyEntity<'_, S>> {
        self.entity(self.player)
    }

    /// The player, if it is a `T`.
    pub fn player_as<T: EntityType<Schema = S>>(&self) -> Option<Entity<'_, T>> {
        self.get(self.player)
    }

    /// The entity with this id, [in the world](AnyEntity::is_in_world) or not.
    #[inline]
    pub fn entity(&self, id: impl Into<EntityId>) -> Option<AnyEntity<'_, S>> {
        self.records.get(id.into()).map(|record| AnyEntity::new(self, record))
    }

    /// The entity with this id, if it is a `T`.
    #[inline]
    pub fn get<T: EntityType<Schema = S>>(&self, id: impl Into<EntityId>) -> Option<Entity<'_, T>> {
        self.entity(id)?.downcast()
    }

    /// The entities in the world, the player included, by rising id.
    pub fn entities(&self) -> impl Iterator<Item = AnyEntity<'_, S>> {
        let in_world = self.records.iter().filter(|record| record.presence == Presence::InWorld);
        in_world.map(|record| AnyEntity::new(self, record))
    }

    /// The entities in the world that are a `T`.
    pub fn of<T: EntityType<Schema = S>>(&self) -> impl Iterator<Item = Entity<'_, T>> {
        self.entities().filter_map(AnyEntity::downcast)
    }

    /// The space that the player is in.
    pub fn space(&self) -> SpaceId {
        self.space
    }

    /// The data of that space.
    pub fn space_data(&self) -> impl Iterator<Item = &SpaceEntry> {
        self.space_data.iter()
    }

    /// The unfinished downloads: each one's id, description and bytes so far.
    pub fn downloads(&self) -> impl Iterator<Item = (u16, &BStr, &[u8])> {
        self.downloads.iter()
    }

    /// The sum of every update's `dt`, in seconds. Filters run on it.
    pub fn client_time(&self) -> f64 {
        self.clock.now()
    }

    /// The server's game time in seconds, estimated between ticks. It never goes back.
    pub fn server_time(&self) -> f64 {
        self.clock.server_time()
    }

    /// The number of the server's latest tick.
    pub fn tick(&self) -> u32 {
        self.clock.tick()
    }

    /// The server's ticks a second.
    pub fn tick_rate(&self) -> u8 {
        self.clock.frequency()
    }

    /// Says how high the ground is at x and z, for entities that the server sends without a height.
    ///
    /// Where this gives `None`, or is not set, such an entity keeps the last height that it had.
    pub fn set_terrain(
        &mut self,
        height: impl Fn(SpaceId, f32, f32) -> Option<f32> + Send + Sync + 'static,
    ) {
        self.terrain = Some(Box::new(height));
    }

    /// Chooses the filter that an entity gets when the server starts to stream its moves.
    ///
    /// The default is an [`AvatarFilter`]. With `|_| None`, as bots may like, an
    /// entity is wherever the server last said.
    pub fn set_smoothing(
        &mut self,
        filter_for: impl Fn(&TypeInfo) -> Option<Box<dyn Filter>> + Send + Sync + 'static,
    ) {
        self.smoothing = Some(Box::new(filter_for));
    }

    /// Keeps the properties of up to `count` entities that have left, so that the server need only
    /// send what has changed when they return. The default is none.
    pub fn set_entity_cache(&mut self, count: usize) {
        self.cache.set_capacity(count);
    }

    /// Runs one frame of a world that has no session: adds `dt` to the time and moves entities.
    pub fn update(&mut self, dt: Duration, handler: &mut impl Handler<S>) {
        self.begin_frame(dt);
        self.end_frame(handler);
    }

    pub(crate) fn begin_frame(&mut self, dt: Duration) {
        self.clock.advance(dt);
        self.work.add_frame();
    }

    pub(crate) fn end_frame(&mut self, handler: &mut impl Handler<S>) {
        self.apply_deferred(handler);
        self.run_filters(handler);
        self.withdraw_stranded(handler);
        self.apply_deferred(handler);
    }

    /// Tells the handler of something that concerns no entity.
    pub(crate) fn announce(&self, handler: &mut impl Handler<S>, event: Event<'_, S>) {
        handler.handle(self, EntityId::NONE, &event);
    }

    #[inline]
    fn emit(&mut self, handler: &mut impl Handler<S>, slot: usize, event: Event<'_, S>) {
        self.records.focus(slot);
        handler.handle(self, self.records[slot].id, &event);
    }

    /// A panic in a user's `Encode` leaves at worst a message of zeros, so poison is ignored.
    #[inline]
    pub(crate) fn outbox(&self) -> MutexGuard<'_, Outbox<S>> {
        self.outbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub(crate) fn outbox_mut(&mut self) -> &mut Outbox<S> {
        self.outbox.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    fn type_info(&self, type_id: u16) -> &TypeInfo {
        self.schema.info().get(type_id).expect("only known types are created")
    }

    #[inline]
    fn environment(&self) -> Environment<'_, S> {
        Environment { records: &self.records, terrain: self.terrain.as_deref() }
    }

    fn new_filter(&self, type_id: u16) -> Option<Box<dyn Filter>> {
        match &self.smoothing {
            Some(filter_for) => filter_for(self.type_info(type_id)),
            None => Some(Box::new(AvatarFilter::default())),
        }
    }
}

impl<S: Schema> fmt::Debug for World<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.records.iter().map(|r| AnyEntity::new(self, r))).finish()
    }
}
