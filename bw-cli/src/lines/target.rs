//! Finds the entity that a line is for.

use anyhow::anyhow;
use bw_defs::Entity;
use bw_runtime::dynamic::Dynamic;
use bw_runtime::protocol::Side;
use bw_runtime::{AnyEntity, EntityId, World};

use super::failure::Failure;

#[derive(Debug, PartialEq)]
pub(crate) enum Target {
    Player,
    Id(EntityId),
    /// The player if it is of this type, or else the nearest that is.
    Type(String),
}

impl Target {
    pub(super) fn parse(text: &str) -> Self {
        match text.parse() {
            _ if text.is_empty() => Self::Player,
            Ok(id) => Self::Id(EntityId(id)),
            Err(_) => Self::Type(text.into()),
        }
    }

    pub(super) fn find<'w>(
        &self,
        world: &'w World<Dynamic>,
    ) -> Result<AnyEntity<'w, Dynamic>, Failure> {
        let missing = |what: String| Failure::Transient(anyhow!("there is no {what}"));
        let player = world.player().ok_or_else(|| missing("player".into()))?;
        match self {
            Self::Player => Ok(player),
            Self::Id(id) => world.entity(*id).ok_or_else(|| missing(format!("entity {id}"))),
            Self::Type(name) if world.schema().entity(name).is_none() => {
                Err(Failure::Permanent(anyhow!("there is no client type {name:?}")))
            }
            Self::Type(name) => {
                let distance = |it: &AnyEntity<'_, _>| it.position().distance(player.position());
                let all = [player].into_iter().chain(world.entities());
                let nearest = all
                    .filter(|entity| *entity.type_info().name == **name)
                    .min_by(|a, b| distance(a).total_cmp(&distance(b)));
                nearest.ok_or_else(|| missing(format!("{name} in view")))
            }
        }
    }
}

/// How many client types expose this method.
pub(crate) fn types_exposing(world: &World<Dynamic>, side: Side, method: &str) -> usize {
    let exposes = |entity: &&Entity| {
        entity.methods(side.into()).iter().any(|it| it.is_exposed() && it.name == method)
    };
    world.schema().definitions().client_types().filter(exposes).count()
}
