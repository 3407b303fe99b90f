//! What the fuzz targets share.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use bw_runtime::dynamic::{Dynamic, Loader};
use bw_runtime::schema::Schema;
use bw_runtime::{EntityId, EntryBlocker, Event, Handler, Limits, Motion, Pose, World};

/// The arena game, as generated types.
pub mod arena {
    bw_runtime::bw_entities!("../defs-fixtures/arena/res");
}

/// The arena game, loaded at run time.
pub static DYNAMIC: LazyLock<Dynamic> = LazyLock::new(|| {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../defs-fixtures/arena/res");
    Dynamic::new(Loader::new().root(root).load().unwrap())
});

/// Low enough for a short input to reach them.
pub const LIMITS: Limits =
    Limits { max_call: 64, max_queue: 256, max_bundle: 4096, max_entities: 24, max_stored: 8192 };

/// Cuts an input into pieces, each behind a two-byte length.
pub fn pieces(mut input: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    std::iter::from_fn(move || {
        let (length, rest) = input.split_first_chunk()?;
        let length = rest.len().min(u16::from_le_bytes(*length).into());
        let (piece, rest) = rest.split_at(length);
        input = rest;
        Some(piece.to_vec())
    })
}

/// Where an entity is in its life.
#[derive(Clone, Copy, Debug, PartialEq)]
enum EntityState {
    Created,
    InAoi,
    InWorld,
    LeavingWorld,
}

/// A handler that uses the world as a game would, and holds each entity to the order of its life.
#[derive(Default)]
pub struct Game {
    states: BTreeMap<EntityId, EntityState>,
    /// Dropping these lets in the blocked entities: those whose id is a multiple of three.
    pub blockers: Vec<EntryBlocker>,
}

impl<S: Schema> Handler<S> for Game {
    fn handle(&mut self, world: &World<S>, id: EntityId, event: &Event<'_, S>) {
        use EntityState::{Created, InAoi, InWorld, LeavingWorld};
        if id == EntityId::NONE {
            if let Event::SpaceData { entry, .. } = event {
                std::hint::black_box(entry.value());
            }
            return;
        }
        let entity = world.entity(id).expect("an event's entity can be looked up");
        let pose = std::hint::black_box(entity.pose());
        let (from, to) = match event {
            Event::Created => (None, Some(Created)),
            Event::EnterAoi => (Some(Created), Some(InAoi)),
            Event::EnterWorld => (Some(InAoi), Some(InWorld)),
            Event::Entered | Event::Moved => (Some(InWorld), Some(InWorld)),
            Event::LeaveWorld => (Some(InWorld), Some(LeavingWorld)),
            Event::Left => (Some(LeavingWorld), Some(InAoi)),
            Event::LeaveAoi => (Some(InAoi), Some(Created)),
            Event::Destroyed => (Some(Created), None),
            Event::Corrected | Event::ChangeControl { .. } => {
                let pose = Pose::at(pose.position);
                let vehicle = EntityId(id.0 ^ 1);
                entity.move_to(Motion { pose, vehicle, on_ground: false }).ok();
                return;
            }
            _ => return,
        };
        let before = match to {
            Some(state) => self.states.insert(id, state),
            None => self.states.remove(&id),
        };
        assert_eq!(before, from, "an event of entity {id} is out of order");
        if matches!(event, Event::EnterAoi) && id.0 % 3 == 0 {
            self.blockers.push(entity.block_entry());
        }
    }
}
