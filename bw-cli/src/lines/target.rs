//! Finds the entity that a line is for, and tells what may still come from what cannot.

use anyhow::{Error, anyhow};
use bw_defs::Entity;
use bw_runtime::dynamic::{CallError, Dynamic};
use bw_runtime::protocol::Side;
use bw_runtime::{AnyEntity, EntityId, SendError, Value, World};

/// Why a line was not carried out.
pub(crate) enum Refusal {
    /// It may work once the server has sent more.
    NotYet(Error),
    Never(Error),
}

impl From<SendError> for Refusal {
    fn from(error: SendError) -> Self {
        use SendError::{NoCell, NotControlled, QueueFull, Switching};
        match error {
            NoCell | NotControlled | QueueFull | Switching => Self::NotYet(error.into()),
            _ => Self::Never(error.into()),
        }
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Target {
    Player,
    Id(EntityId),
    /// The player if it is of this type, or else the nearest that is.
    Type(String),
}

impl Target {
    pub(crate) fn parse(text: &str) -> Self {
        match text.parse() {
            _ if text.is_empty() => Self::Player,
            Ok(id) => Self::Id(EntityId(id)),
            Err(_) => Self::Type(text.into()),
        }
    }

    pub(crate) fn find<'w>(
        &self,
        world: &'w World<Dynamic>,
    ) -> Result<AnyEntity<'w, Dynamic>, Refusal> {
        let missing = |what: String| Refusal::NotYet(anyhow!("there is no {what}"));
        let player = world.player().ok_or_else(|| missing("player".into()))?;
        match self {
            Self::Player => Ok(player),
            Self::Id(id) => world.entity(*id).ok_or_else(|| missing(format!("entity {id}"))),
            Self::Type(name) if world.schema().entity(name).is_none() => {
                Err(Refusal::Never(anyhow!("there is no client type {name:?}")))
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

/// The client types that expose this method.
pub(crate) fn exposers<'w>(
    world: &'w World<Dynamic>,
    side: Side,
    method: &'w str,
) -> impl Iterator<Item = &'w Entity> {
    let exposes = move |entity: &&Entity| {
        entity.methods(side.into()).iter().any(|it| it.is_exposed() && it.name == method)
    };
    world.schema().definitions().client_types().filter(exposes)
}

/// Makes a call, and returns the arguments as the server will read them, with their length in bytes.
pub(crate) fn call(
    target: &Target,
    entity: AnyEntity<'_, Dynamic>,
    (side, name): (Side, &str),
    args: &[Value],
) -> Result<(Vec<Value>, usize), Refusal> {
    let schema = entity.world().schema();
    let info = entity.type_info();
    let Some(codec) = schema.entity_at(info.id).and_then(|it| it.method(side.into(), name)) else {
        let known = Vec::from_iter(info.exposed(side).iter().map(|it| &*it.name)).join(", ");
        let known = if known.is_empty() { "none" } else { &known };
        let error = anyhow!("{entity} exposes no {side} method {name:?}; it has {known}");
        let may_come =
            *target == Target::Player && exposers(entity.world(), side, name).count() > 0;
        return Err(if may_come { Refusal::NotYet(error) } else { Refusal::Never(error) });
    };
    entity.call(side, name, args).map_err(|error| match error {
        CallError::Send(error) => error.into(),
        error => Refusal::Never(error.into()),
    })?;
    let bytes = codec.encode(args).unwrap_or_default();
    Ok((codec.decode(&bytes).unwrap_or_else(|_| args.into()), bytes.len()))
}
