//! The server's entities, spaces and clients, and what each client is sent of them.
//!
//! These parts stand alone. They do not know [`World`], and their methods take what they need:
//!
//! | File | Job |
//! | --- | --- |
//! | `entities`, `history` | The table of entities, and the events that witnesses have yet to send |
//! | `spaces`, `grid` | Where entities are, and what is near |
//! | `clients`, `outbox` | The table of clients, and each one's next bundle |
//! | `witness`, `entity_cache` | A client's area of interest (AoI), and each entity in it |
//! | `replication`, `parts` | From a change or a call to an event, or to an outbox |
//! | `saves` | Entities that outlast their session |
//!
//! The other files are the methods of `World` and its handles, which put the parts together.

mod access;
mod client_id;
mod client_updates;
mod clients;
mod editor;
mod entities;
mod entity;
mod entity_cache;
mod grid;
mod history;
mod inbound;
mod outbox;
mod parts;
mod placement;
mod players;
mod replication;
mod saves;
mod settings;
mod spaces;
mod witness;

use std::time::Duration;

pub use self::client_id::ClientId;
pub use self::client_updates::ClientRef;
pub(crate) use self::clients::{Identity, Leaving};
pub use self::editor::{ClientMailbox, Editor, EntityKind, edit_property, set_property};
pub use self::entity::{EntityMut, EntityRef};
pub(crate) use self::inbound::Inbound;
pub use self::inbound::Request;
pub use self::parts::{Field, PartMut, SomeMut, new_field};
pub use self::replication::Audience;
pub use self::saves::SaveError;

use self::clients::Clients;
use self::entities::Entities;
use self::parts::PendingEdit;
use self::replication::Replicator;
use self::saves::Saves;
use self::settings::Settings;
use self::spaces::Spaces;
use self::witness::Scratch;
use crate::{Config, Definitions};

/// Slow work that the engine gives its host at the end of the tick, to do on another thread.
pub(crate) type BackgroundJob = Box<dyn FnOnce() + Send>;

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
    entities: Entities,
    spaces: Spaces,
    pub(crate) clients: Clients,
    pub(crate) saves: Saves,
    /// It is kept here so that a panic in the middle of an edit loses no change.
    pending_edit: PendingEdit,
    /// The bytes of changes and calls since this was last cleared, once for each client that gets them.
    pub(crate) caused_bytes: usize,
    /// Whether ticks are running late, so that distant moves are shed.
    pub(crate) is_overloaded: bool,
    /// How often the game has panicked.
    pub(crate) panics: u64,
    pub(crate) background_jobs: Vec<BackgroundJob>,
    scratch: Scratch,
    tick: u32,
}

impl World {
    pub(crate) fn new(definitions: Definitions, config: &Config) -> Self {
        Self {
            definitions,
            settings: Settings::new(config),
            entities: Entities::default(),
            spaces: Spaces::new(config.radius),
            clients: Clients::default(),
            saves: Saves::default(),
            pending_edit: PendingEdit::default(),
            caused_bytes: 0,
            is_overloaded: false,
            panics: 0,
            background_jobs: Vec::new(),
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

    /// Finishes the tick's changes, before clients are sent them.
    pub(crate) fn prepare_updates(&mut self) {
        self.flush_edit();
        self.spaces.carry_passengers(&mut self.entities);
    }

    /// Drops the events that every witness has sent, and moves on by `ticks`.
    pub(crate) fn advance(&mut self, ticks: u32) {
        self.entities.histories.trim(self.settings.max_backlog);
        self.tick = self.tick.wrapping_add(ticks);
    }

    /// Replicates the changes that have been made to parts of a property.
    pub(crate) fn flush_edit(&mut self) {
        let PendingEdit { slot, index, edit } = std::mem::take(&mut self.pending_edit);
        if !edit.changes.is_empty() {
            self.entities.record_mut(slot).sizes[index] = edit.size;
            self.replicator().property_changed(slot, index, Some(edit.changes));
        }
    }

    /// Saves what has changed in one of `rounds` equal shares of the entities.
    pub(crate) fn save_share(&mut self, round: usize, rounds: usize) {
        for slot in (round..self.entities.headers.len()).step_by(rounds) {
            if self.entities.is_live(slot) {
                self.saves.save_if_changed(slot, &mut self.entities, &self.definitions);
            }
        }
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
