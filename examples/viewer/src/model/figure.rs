//! What an entity looks like from above, and how one is found.

use arena::{DroppedItem, Entities, EntityProperties};
use bw_runtime::{ByteSlice, Vector3, World};

use super::{ArenaEntity, printable};

/// In the order of drawing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Ferry,
    Signpost,
    Other,
    Item,
    Wolf,
    Avatar,
    Player,
}

impl Kind {
    pub(crate) fn of(entity: ArenaEntity<'_>) -> Self {
        match entity.properties() {
            _ if entity.is_player() => Self::Player,
            EntityProperties::Avatar(_) => Self::Avatar,
            EntityProperties::Monster(_) => Self::Wolf,
            EntityProperties::DroppedItem(_) => Self::Item,
            EntityProperties::Ferry(_) => Self::Ferry,
            EntityProperties::Signpost(_) => Self::Signpost,
            _ => Self::Other,
        }
    }
}

pub(crate) struct Figure {
    pub(crate) kind: Kind,
    /// Printable, and never empty.
    pub(crate) name: String,
    /// What it has, and the most that it can have.
    pub(crate) health: Option<(i16, i16)>,
    pub(crate) is_enraged: bool,
}

impl Figure {
    pub(crate) fn of(entity: ArenaEntity<'_>) -> Self {
        let (name, health, is_enraged) = match entity.properties() {
            EntityProperties::Avatar(it) => (&*it.name, Some((it.health, it.max_health)), false),
            EntityProperties::Monster(it) => {
                (&*it.name, Some((it.health, it.max_health)), it.enraged != 0)
            }
            _ => ("", None, false),
        };
        let name = match entity.downcast::<DroppedItem>() {
            Some(it) => it.props().item.label.to_str_lossy(),
            None => name.into(),
        };
        let name = printable(if name.is_empty() { &entity.type_info().name } else { &name });
        Self { kind: Kind::of(entity), name, health, is_enraged }
    }

    /// From 0 to 1.
    pub(crate) fn health_share(&self) -> Option<f32> {
        self.health.map(|(now, most)| (f32::from(now) / f32::from(most.max(1))).clamp(0.0, 1.0))
    }
}

/// Whether the word is its name, its type or its id.
pub(super) fn answers_to(entity: ArenaEntity<'_>, word: &str) -> bool {
    let name = Figure::of(entity).name;
    let id = entity.id().to_string();
    [&*name, &entity.type_info().name, &id].iter().any(|name| name.eq_ignore_ascii_case(word))
}

/// The nearest entity within `radius` of a point of the map.
pub(super) fn at(world: &World<Entities>, point: Vector3, radius: f32) -> Option<ArenaEntity<'_>> {
    nearest(point, world.entities()).filter(|it| map_distance(it.position(), point) <= radius)
}

pub(crate) fn nearest<'w>(
    to: Vector3,
    among: impl Iterator<Item = ArenaEntity<'w>>,
) -> Option<ArenaEntity<'w>> {
    among.min_by(|a, b| map_distance(a.position(), to).total_cmp(&map_distance(b.position(), to)))
}

/// The distance with heights left out.
pub(super) fn map_distance(a: Vector3, b: Vector3) -> f32 {
    (a.x - b.x).hypot(a.z - b.z)
}
