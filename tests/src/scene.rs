//! A world that a test gives updates one by one, and a log of its events.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bw_runtime::protocol::{Move, Update};
use bw_runtime::schema::{EntityType, Schema};
use bw_runtime::{EntityId, EntryBlocker, Event, Handler, Pose, SpaceId, World};

use crate::arena::{Avatar, Entities, Monster};

/// Writes events down as `Name:id`, and blocks the entry of chosen entities.
#[derive(Default)]
pub struct Log {
    words: Vec<String>,
    /// The entities to block each time that they enter.
    pub blocks: BTreeSet<EntityId>,
    /// The blockers that it holds.
    pub blockers: BTreeMap<EntityId, EntryBlocker>,
}

impl Log {
    /// The events since the last call, with spaces between.
    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.words).join(" ")
    }
}

impl Handler<Entities> for Log {
    fn handle(&mut self, world: &World<Entities>, id: EntityId, event: &Event<'_, Entities>) {
        let name: String =
            format!("{event:?}").chars().take_while(char::is_ascii_alphabetic).collect();
        match event {
            // The original has no such callbacks.
            Event::ServerMove(_) | Event::Corrected | Event::PropertiesReset => return,
            Event::EnterAoi if self.blocks.contains(&id) => {
                self.blockers.insert(id, world.entity(id).unwrap().block_entry());
            }
            _ => {}
        }
        self.words.push(if id == EntityId::NONE { name } else { format!("{name}:{id}") });
    }
}

/// A world and its log. Ids are plain numbers, and vehicle 0 is none.
pub struct Scene {
    /// The world.
    pub world: World<Entities>,
    /// Its handler.
    pub log: Log,
}

impl Default for Scene {
    fn default() -> Self {
        Self { world: World::new(Entities), log: Log::default() }
    }
}

impl Scene {
    /// A scene whose player, entity 1, is in the world, with nothing logged yet.
    pub fn with_player() -> Self {
        let mut scene = Self::default();
        scene.world.play_offline(Avatar::default(), SpaceId(1), Pose::default(), &mut ());
        scene
    }

    /// Applies an update that must succeed, and returns its events.
    pub fn apply(&mut self, update: Update<'_>) -> String {
        self.world.apply(update, &mut self.log).unwrap();
        self.log.take()
    }

    /// Runs a frame of one tick, and returns its events.
    pub fn update(&mut self) -> String {
        self.world.update(Duration::from_millis(100), &mut self.log);
        self.log.take()
    }

    /// Creates a Monster at the origin.
    pub fn create(&mut self, id: i32, vehicle: i32) -> String {
        let id = EntityId(id);
        let vehicle = EntityId(vehicle);
        let type_id = Monster::TYPE_ID;
        let pose = Pose::default();
        let properties = Cow::default();
        self.apply(Update::Create { id, type_id, vehicle, pose, properties })
    }

    /// Moves an entity to `x`, as one of a stream of moves or as a teleport.
    pub fn move_entity(&mut self, id: i32, vehicle: i32, x: f32, is_volatile: bool) -> String {
        let pose = Pose::at([x, 0.0, 0.0]);
        self.apply(Update::Move(Move::exact(EntityId(id), EntityId(vehicle), pose, is_volatile)))
    }

    /// Takes an entity out of range.
    pub fn leave(&mut self, id: i32) -> String {
        self.apply(Update::Leave { id: EntityId(id), stamps: &[] })
    }

    /// Calls a Monster's `onDeath`.
    pub fn call(&mut self, id: i32) -> String {
        let methods = &Entities.info().get(Monster::TYPE_ID).unwrap().client_methods;
        let index = methods.iter().position(|it| &*it.name == "onDeath").unwrap();
        self.apply(Update::Method { id: EntityId(id), index, args: &[] })
    }

    /// Sets a Monster's `health`.
    pub fn set_health(&mut self, id: i32, health: i16) -> String {
        let properties = &Entities.info().get(Monster::TYPE_ID).unwrap().properties;
        let index = properties.iter().position(|it| &*it.name == "health").unwrap();
        self.apply(Update::Property { id: EntityId(id), index, value: &health.to_le_bytes() })
    }
}
