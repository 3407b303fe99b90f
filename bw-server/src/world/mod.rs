//! The server's entities, spaces and clients, and what each client is sent of them.
//!
//! These parts stand alone. They do not know [`World`], and their methods take what they need:
//!
//! | File | Job |
//! | --- | --- |
//! | `entities`, `history` | The table of entities, and the events that witnesses have yet to send |
//! | `spaces`, `grid` | Where entities are, and what is near |
//! | `clients`, `outbox` | The table of clients, and each one's next bundle |
//! | `witness`, `turns` | A client's area of interest (AoI), and whose turn it is there |
//! | `entity_cache`, `detail_levels` | What the client has of each entity in it |
//! | `replication`, `parts` | From a change or a call to an event, or to an outbox |
//! | `saves` | Entities that outlast their session |
//! | `controllers` | Timers, triggers, moves and background jobs, with their callbacks |
//! | `recorders` | From what happens in a space to the records of a replay |
//!
//! The other files are the methods of `World` and its handles, which put the parts together.

mod access;
mod bans;
mod client_id;
mod client_updates;
mod clients;
mod controllers;
mod detail_levels;
mod downloads;
mod editor;
mod entities;
mod entity;
mod entity_cache;
mod grid;
mod groups;
mod history;
mod inbound;
mod loading;
mod outbox;
mod parts;
mod placement;
mod players;
mod queries;
mod quiet_turns;
mod recorders;
mod replication;
mod saves;
mod sessions;
mod settings;
mod spaces;
mod speed;
mod transaction;
mod turns;
#[cfg_attr(not(feature = "scripts"), allow(dead_code))]
mod untyped;
mod witness;

use std::any::{Any, TypeId};
use std::collections::BTreeSet;
use std::time::Duration;

use bw_runtime::EntityId;
use foldhash::HashMap;

pub use self::client_id::ClientId;
pub(crate) use self::client_updates::{Outcome, Scene, Viewer};
pub(crate) use self::clients::{Identity, Leaving};
pub(crate) use self::controllers::BackgroundJob;
pub use self::controllers::{Arrival, ControllerId, Proximity, This};
pub use self::editor::{
    ClientMailbox, Editor, EntityKind, edit_property, set_property, try_set_property,
};
pub use self::entity::{EntityMut, EntityRef};
pub use self::inbound::Request;
pub(crate) use self::inbound::{CheckedMove, Inbound};
pub use self::parts::{Field, PartMut, SomeMut, new_field};
pub use self::queries::{Found, Query};
pub use self::replication::Audience;
pub use self::saves::SaveError;
pub(crate) use self::saves::UniqueKeys;
pub use self::sessions::ClientRef;
pub(crate) use self::witness::Scratch;

pub(crate) use self::parts::PartChange;
#[cfg(feature = "scripts")]
pub(crate) use self::untyped::Lifecycle;
pub(crate) use self::untyped::Observer;

use self::clients::Clients;
use self::controllers::Controllers;
use self::entities::Entities;
use self::groups::Groups;
use self::parts::PendingEdit;
use self::quiet_turns::Ranges;
use self::recorders::{Happening, Recorders};
use self::replication::Replicator;
use self::saves::Saves;
use self::settings::Settings;
use self::spaces::Spaces;
use self::speed::SpeedLimit;
use self::transaction::Journal;
use crate::backend::Lookup;
use crate::modules::Modules;
use crate::{Config, Definitions, Migrations, ServerError, Storage};

/// Everything in a running game. Changes reach clients at the end of the tick.
///
/// ```
/// # bw_runtime::bw_entities!("../bw-runtime/doc-res", server);
/// fn open_cave(world: &mut bw_server::World) {
///     let cave = world.create_space();
///     let mut monster = world.create(server::Monster::default());
///     monster.set_health(50).place(cave, bw_runtime::Pose::default());
/// }
/// ```
pub struct World {
    definitions: Definitions,
    settings: Settings,
    /// By kind.
    ranges: Vec<Ranges>,
    entities: Entities,
    spaces: Spaces,
    pub(crate) clients: Clients,
    pub(crate) saves: Saves,
    /// What the storage is to be asked at the end of the tick.
    pub(crate) lookups: Vec<(ControllerId, Lookup)>,
    controllers: Controllers,
    groups: Groups,
    pub(crate) recorders: Recorders,
    /// By slot.
    speed_limits: HashMap<usize, SpeedLimit>,
    /// The entities that have been added to each player's AoI, by the player's slot.
    manual_aois: HashMap<usize, BTreeSet<EntityId>>,
    shared: HashMap<TypeId, Box<dyn Any + Send>>,
    #[cfg_attr(not(feature = "extensions"), expect(dead_code))]
    pub(crate) modules: Modules,
    pub(crate) observer: Option<Observer>,
    /// There is one while a transaction is open.
    journal: Option<Box<Journal>>,
    /// It is kept here so that a panic in the middle of an edit loses no change.
    pending_edit: PendingEdit,
    /// The bytes of changes and calls since this was last cleared, once for each client that gets them.
    pub(crate) caused_bytes: usize,
    /// Whether ticks are running late, so that distant moves are shed.
    pub(crate) is_overloaded: bool,
    /// How often the game has panicked.
    pub(crate) panics: u64,
    pub(crate) background_jobs: Vec<BackgroundJob>,
    tick: u32,
    time: Duration,
    /// When the server started, since 1970.
    started: Duration,
}

impl World {
    /// Checks and migrates the stored saves, and makes an empty world. `started` is since 1970.
    pub(crate) fn open(
        definitions: Definitions,
        config: &Config,
        storage: &mut dyn Storage,
        migrations: &Migrations,
        started: Duration,
    ) -> Result<Self, ServerError> {
        config.check()?;
        let stored = crate::saves::open(storage, &definitions, migrations)?;
        let settings = Settings::new(config);
        Ok(Self {
            ranges: definitions.kinds.iter().map(|kind| Ranges::new(kind, &settings)).collect(),
            definitions,
            settings,
            entities: Entities::default(),
            spaces: Spaces::new(config.radius),
            clients: Clients::default(),
            saves: Saves::new(stored),
            lookups: Vec::new(),
            controllers: Controllers::default(),
            groups: Groups::default(),
            recorders: Recorders::default(),
            speed_limits: HashMap::default(),
            manual_aois: HashMap::default(),
            shared: HashMap::default(),
            modules: Modules::default(),
            observer: None,
            journal: None,
            pending_edit: PendingEdit::default(),
            caused_bytes: 0,
            is_overloaded: false,
            panics: 0,
            background_jobs: Vec::new(),
            tick: 0,
            time: Duration::ZERO,
            started,
        })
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
        self.time
    }

    /// Whether a space exists.
    pub fn has_space(&self, space: bw_runtime::SpaceId) -> bool {
        self.spaces.get(space).is_some()
    }

    pub(crate) fn unix_time(&self) -> Duration {
        self.started + self.time
    }

    /// Drops the events that every witness has sent, and moves on by `ticks`.
    pub(crate) fn advance(&mut self, ticks: u32) {
        self.entities.histories.trim(self.settings.max_backlog);
        self.recorders.end_tick(ticks, &self.entities);
        self.tick = self.tick.wrapping_add(ticks);
        self.time += self.tick_length() * ticks;
    }

    /// Replicates the changes that have been made to parts of a property.
    pub(crate) fn flush_edit(&mut self) {
        let PendingEdit { slot, index, edit } = std::mem::take(&mut self.pending_edit);
        if !edit.changes.is_empty() {
            self.entities.record_mut(slot).sizes[index] = edit.size;
            self.property_changed(slot, index, Some(edit.changes));
        }
    }

    /// Passes on a change to a property: these parts of it, or else all of it.
    fn property_changed(&mut self, slot: usize, index: usize, parts: Option<Vec<PartChange>>) {
        if let Some(journal) = &mut self.journal {
            return journal.add_change(slot, index, parts);
        }
        if self.entities.headers[slot].kind(&self.definitions).properties[index].is_indexed {
            self.saves.note_index_change(slot);
        }
        self.record(slot, Happening::Changed { index, parts: parts.as_deref() });
        self.replicator().property_changed(slot, index, parts);
    }

    #[inline]
    fn replicator(&mut self) -> Replicator<'_> {
        Replicator {
            definitions: &self.definitions,
            entities: &mut self.entities,
            clients: &mut self.clients,
            caused_bytes: &mut self.caused_bytes,
            max_backlog: self.settings.max_backlog,
            tick: self.tick,
        }
    }
}
