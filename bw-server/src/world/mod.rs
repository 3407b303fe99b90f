//! The server's entities, spaces and clients, and what each client is told of them.

mod agent;
mod clients;
mod editor;
mod entities;
mod entity;
mod history;
mod inbound;
mod outbox;
mod parts;
mod placement;
mod players;
mod replication;
mod saves;
mod sight;
mod spaces;

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bw_runtime::protocol::packing::scale_for;
use bw_runtime::{EntityId, SpaceId, Vector3};

pub(crate) use self::clients::Identity;
pub use self::clients::{ClientId, ClientRef};
pub use self::editor::{Audience, ClientMailbox, Editor};
pub use self::entity::{EntityMut, EntityRef};
pub(crate) use self::inbound::Inbound;
pub use self::parts::{Field, PartMut, SomeMut};
pub use self::saves::{SaveError, SaveId};

use self::agent::Scratch;
use self::clients::Clients;
use self::entities::Entities;
use self::replication::PartChanges;
use self::saves::Saves;
use self::spaces::Space;
use crate::{Config, Definitions, EntityKind, State};

/// Everything in a running game. Changes reach clients at the end of the tick.
///
/// See the [crate](crate) for an example.
pub struct World {
    definitions: Arc<Definitions>,
    settings: Settings,
    entities: Entities,
    spaces: BTreeMap<SpaceId, Space>,
    last_space: SpaceId,
    last_entry: u64,
    /// The slots of the entities that are on a vehicle.
    riders: Vec<usize>,
    clients: Clients,
    saves: Saves,
    part_changes: PartChanges,
    /// The bytes of changes and calls since this was last cleared, once for each client that gets them.
    pub(crate) caused: usize,
    /// Whether ticks are running late, so that distant moves are shed.
    pub(crate) is_overloaded: bool,
    /// How often the game has panicked.
    pub(crate) panics: u64,
    scratch: Scratch,
    tick: u32,
}

/// What the world needs of the [`Config`].
#[derive(Clone, Copy, Debug)]
struct Settings {
    tick_rate: u8,
    radius: f32,
    hysteresis: f32,
    /// The scale of packed positions.
    scale: f32,
    /// Bytes for each client and tick.
    budget: usize,
    max_backlog: usize,
    mtu: usize,
}

impl World {
    pub(crate) fn new(definitions: Definitions, config: &Config) -> Self {
        /// What IP, UDP, Mercury and the cipher add to each tick's packet.
        const HEADERS: usize = 48;
        let budget = config.bandwidth as usize / 8 / usize::from(config.tick_rate);
        Self {
            definitions: Arc::new(definitions),
            settings: Settings {
                tick_rate: config.tick_rate,
                radius: config.radius,
                hysteresis: config.hysteresis,
                scale: scale_for(config.radius + config.hysteresis),
                budget: budget.saturating_sub(HEADERS),
                max_backlog: config.limits.max_backlog,
                mtu: config.mtu,
            },
            entities: Entities::default(),
            spaces: BTreeMap::new(),
            last_space: SpaceId::NONE,
            last_entry: 0,
            riders: Vec::new(),
            clients: Clients::default(),
            saves: Saves::default(),
            part_changes: PartChanges::default(),
            caused: 0,
            is_overloaded: false,
            panics: 0,
            scratch: Scratch::default(),
            tick: 0,
        }
    }

    /// The game's tables.
    pub fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    /// The number of the present tick.
    pub fn tick(&self) -> u32 {
        self.tick
    }

    /// The time between ticks.
    pub fn tick_length(&self) -> Duration {
        Duration::from_secs(1) / u32::from(self.settings.tick_rate)
    }

    /// The game time: the ticks so far, times their length.
    pub fn time(&self) -> Duration {
        self.tick_length() * self.tick
    }

    /// Makes an entity, which is nowhere until it is [placed](EntityMut::place).
    ///
    /// # Panics
    ///
    /// If a property takes more than 16 MiB. So does any change that would make it, and then
    /// nothing is changed.
    pub fn create<T: EntityKind>(&mut self, properties: T) -> T::Mut<'_> {
        Editor::new(self.create_any(Box::new(properties))).into()
    }

    /// The same for properties whose type is known only at run time.
    pub fn create_any(&mut self, state: Box<dyn State>) -> EntityMut<'_> {
        let count = self.definitions.kinds[state.kind()].properties.len();
        let slot = self.entities.insert(state, count);
        EntityMut::new(self, slot)
    }

    /// Saves an entity if it is bound to a save, and ends it. Calls that it has made are still
    /// delivered. A client whose player it is gets disconnected.
    pub fn destroy(&mut self, id: impl Into<EntityId>) {
        if let Some(slot) = self.entities.find(id.into()) {
            self.dismiss_client_of(slot);
            self.unplace(slot);
            self.unbind(slot);
            self.entities.remove(slot);
        }
    }

    /// An entity's properties, if it is a `T`.
    pub fn get<T: State>(&self, id: impl Into<EntityId>) -> Option<&T> {
        self.entity(id)?.props()
    }

    /// An entity with its setters and mailboxes, if it is a `T`.
    pub fn get_mut<T: EntityKind>(&mut self, id: impl Into<EntityId>) -> Option<T::Mut<'_>> {
        let id = id.into();
        self.get::<T>(id)?;
        Some(Editor::new(self.entity_mut(id)?).into())
    }

    /// An entity of any type.
    pub fn entity(&self, id: impl Into<EntityId>) -> Option<EntityRef<'_>> {
        Some(EntityRef::new(self, self.entities.find(id.into())?))
    }

    /// An entity of any type, to move or to give to a client.
    pub fn entity_mut(&mut self, id: impl Into<EntityId>) -> Option<EntityMut<'_>> {
        let slot = self.entities.find(id.into())?;
        Some(EntityMut::new(self, slot))
    }

    /// Every entity.
    pub fn entities(&self) -> impl Iterator<Item = EntityRef<'_>> {
        self.entities.live().map(|slot| EntityRef::new(self, slot))
    }

    /// Every entity that is a `T`, with its properties.
    pub fn of<T: State>(&self) -> impl Iterator<Item = (EntityRef<'_>, &T)> {
        self.entities().filter_map(|entity| Some((entity, entity.props()?)))
    }

    /// The entities within `radius` of a point, by level distance.
    pub fn near(&self, space: SpaceId, point: Vector3, radius: f32) -> Vec<EntityRef<'_>> {
        let mut found = Vec::new();
        if let Some(space) = self.spaces.get(&space) {
            space.grid.visit(point, radius, |slot| {
                if self.entities.spots[slot].distance_squared(point) <= radius * radius {
                    found.push(EntityRef::new(self, slot));
                }
            });
        }
        found.sort_unstable_by_key(|entity| entity.id());
        found
    }

    /// Gets ready to tell clients about the tick that is ending.
    pub(crate) fn settle(&mut self) {
        self.flush_part_changes();
        self.carry_riders();
    }

    /// Forgets what every client has been told, and moves on by `ticks`.
    pub(crate) fn advance(&mut self, ticks: u32) {
        self.entities.trim_histories(self.settings.max_backlog);
        self.tick = self.tick.wrapping_add(ticks);
    }
}

fn downcast_mut<T: State>(state: &mut dyn State) -> &mut T {
    (state as &mut dyn Any).downcast_mut().expect("an editor is made only for its own type")
}
